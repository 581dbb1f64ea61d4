//! What `/healthz` and `/metrics` say. Both are put together on the acceptor's thread, so they answer whatever
//! state the gate is in.

use std::time::Duration;

use remit_shared::engine::Session;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::visible::Visible;
use tokio::time::timeout;

use super::context::Context;
use crate::gate::{Scope, State, Task};
use crate::monitor::{Counts, Gauges};
use crate::runner::Handle;

/// A gate that keeps a caller waiting this long is stuck.
const STUCK_AFTER: Duration = Duration::from_secs(3);

/// Says why calls cannot be decided, if they cannot.
pub async fn check(gate: &Handle) -> Result<(), String> {
    if let Some((_, cause)) = gate.monitor.outage() {
        return Err(format!("the store cannot commit: {}", Visible(cause)));
    }
    if let Some(trouble) = gate.status.borrow().trouble.clone() {
        return Err(Visible(trouble).to_string());
    }
    answers(gate.submit(Task::new(Scope::Memory, |_| Ok(())))).await
}

async fn answers(ping: impl Future<Output = Result<(), RpcError>>) -> Result<(), String> {
    let reply = timeout(STUCK_AFTER, ping).await;
    let reply = reply.map_err(|_| format!("the gate has not answered for {} seconds", STUCK_AFTER.as_secs()))?;
    reply.map_err(|error| Visible(error).to_string())
}

pub async fn metrics(context: &Context) -> String {
    let gate = &context.services.gate;
    let count = Task::new(Scope::Memory, |state| Ok(count(state)));
    let (health, counts) = tokio::join!(check(gate), timeout(STUCK_AFTER, gate.submit(count)));
    gate.monitor.render(Gauges {
        status: gate.status.borrow().policy.clone(),
        counts: counts.ok().and_then(Result::ok).flatten(),
        connections: context.quotas.connections(),
        is_healthy: health.is_ok(),
    })
}

/// None while sessions are being loaded.
fn count(state: &mut State) -> Option<Counts> {
    let sessions = state.sessions.all()?.live_count();
    Some(Counts { sessions, approvals: state.sessions.held()?.into_iter().map(Session::approvals_waiting).sum() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_gate_that_is_stuck_or_gone_is_unhealthy() {
        assert_eq!(answers(async { Ok(()) }).await, Ok(()));
        assert_eq!(answers(async { Err(RpcError::unavailable("gone")) }).await, Err("gone".into()));
        assert_eq!(answers(std::future::pending()).await, Err("the gate has not answered for 3 seconds".into()));
    }
}
