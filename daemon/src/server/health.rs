//! What `/healthz` and `/metrics` say. Both are put together at the door, so they answer whatever state the gate is in.

use std::time::Duration;

use remit_shared::protocol::rpc::RpcError;
use remit_shared::visible::Visible;
use tokio::time::timeout;

use super::Services;
use crate::gate::{Command, Reply};
use crate::monitor::Standing;
use crate::runner::Handle;

/// A gate that keeps a caller waiting this long is stuck.
const PATIENCE: Duration = Duration::from_secs(3);

/// Says why calls cannot be decided, if they cannot.
pub async fn check(gate: &Handle) -> Result<(), String> {
    if let Some((_, cause)) = gate.monitor.outage() {
        return Err(format!("the store cannot commit: {}", Visible(cause)));
    }
    if let Some(trouble) = gate.pulse.borrow().trouble.clone() {
        return Err(Visible(trouble).to_string());
    }
    answers(gate.submit(Command::Knock)).await
}

async fn answers(knock: impl Future<Output = Result<Reply, RpcError>>) -> Result<(), String> {
    let reply = timeout(PATIENCE, knock).await;
    let reply = reply.map_err(|_| format!("the gate has not answered for {} seconds", PATIENCE.as_secs()))?;
    reply.map(drop).map_err(|error| Visible(error).to_string())
}

pub async fn metrics(services: &Services) -> String {
    let gate = &services.gate;
    let (health, census) = tokio::join!(check(gate), timeout(PATIENCE, gate.submit(Command::Census)));
    gate.monitor.render(Standing {
        status: gate.pulse.borrow().status.clone(),
        census: if let Ok(Ok(Reply::Census(census))) = census { census } else { None },
        connections: services.shares.connections(),
        is_healthy: health.is_ok(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_gate_that_is_stuck_or_gone_is_unhealthy() {
        assert_eq!(answers(async { Ok(Reply::Done) }).await, Ok(()));
        assert_eq!(answers(async { Err(RpcError::unavailable("gone")) }).await, Err("gone".into()));
        assert_eq!(answers(std::future::pending()).await, Err("the gate has not answered for 3 seconds".into()));
    }
}
