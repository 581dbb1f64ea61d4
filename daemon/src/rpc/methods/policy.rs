//! What holds for the whole gate: `policy.status`, `policy.read`, `policy.publish` and `gate.pause`.

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Done, GetStatus, PauseGate, PolicyFile, PublishPolicy, ReadPolicy, Status};
use remit_shared::record::Change;

use crate::rpc::access::{Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::gate_change;
use crate::store::Write;

impl Handler for GetStatus {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Status>, RpcError> {
        Ok(query(|services| std::future::ready(Ok(services.gate.status.borrow().policy.clone()))))
    }
}

impl Handler for ReadPolicy {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<PolicyFile>, RpcError> {
        Ok(query(|services| async move { services.publisher.read().await }))
    }
}

impl Handler for PublishPolicy {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(query(|services| async move { services.publisher.publish(self, key.name.clone()).await.map(|()| Done {}) }))
    }
}

impl Handler for PauseGate {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        let Self { paused } = self;
        Ok(gate_change(move |state| {
            if paused != state.policy.status().paused {
                state.store.stage(Write::Paused(paused));
                state.record(Change::Paused { paused, by: key.name.clone() })?;
                state.policy.set_paused(paused);
            }
            Ok(())
        }))
    }
}
