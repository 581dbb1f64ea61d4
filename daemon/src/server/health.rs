//! What `/healthz` and `/metrics` say. Both are put together at the door, so they answer whatever state the gate is in.

use std::time::Duration;

use remit_shared::visible::Visible;
use tokio::runtime;
use tokio::time::timeout;

use super::Services;
use crate::gate::{Command, Reply};
use crate::monitor::Standing;
use crate::runner::Handle;

/// A gate that keeps a caller waiting this long is stuck.
const PATIENCE: Duration = Duration::from_secs(3);

/// Says why calls cannot be decided, if they cannot. `runtime` is that of the gate's thread.
pub async fn check(gate: &Handle, runtime: &runtime::Handle) -> Result<(), String> {
    if let Some((_, cause)) = gate.monitor.outage() {
        return Err(format!("the store cannot commit: {}", Visible(cause)));
    }
    knock(runtime, || gate.is_running()).await
}

async fn knock(runtime: &runtime::Handle, is_running: impl FnOnce() -> bool) -> Result<(), String> {
    match timeout(PATIENCE, runtime.spawn(async {})).await {
        Ok(Ok(())) if is_running() => Ok(()),
        Ok(_) => Err("the gate has stopped".into()),
        Err(_) => Err(format!("the gate has not answered for {} seconds", PATIENCE.as_secs())),
    }
}

pub async fn metrics(services: &Services) -> String {
    let gate = &services.gate;
    let (health, census) =
        tokio::join!(check(gate, &services.runtime), timeout(PATIENCE, gate.submit(Command::Census)));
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
        let (here, stopped) = (runtime::Handle::current(), Err("the gate has stopped".into()));
        assert_eq!(knock(&here, || true).await, Ok(()));
        assert_eq!(knock(&here, || false).await, stopped);

        let undriven = runtime::Builder::new_current_thread().build().unwrap();
        let there = undriven.handle().clone();
        assert_eq!(knock(&there, || true).await, Err("the gate has not answered for 3 seconds".into()));
        undriven.shutdown_background();
        assert_eq!(knock(&there, || true).await, stopped);
    }
}
