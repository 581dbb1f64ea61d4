//! What holds for the whole gate: the `policy.` methods, and `gate.pause`.

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{
    Done, GetPolicy, GetStatus, ListPolicies, PauseGate, Policies, PolicyFile, PublishPolicy, Published, ReadPolicy,
    RestorePolicy, Status, StoredPolicy,
};
use remit_shared::record::Change;

use crate::rpc::access::{Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::gate_change;
use crate::rpc::publisher::no_such_policy;
use crate::store::{Write, policies};

const DEFAULT_PERIODS: u32 = 100;
const MAX_PERIODS: u32 = 1000;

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

impl Handler for ListPolicies {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Policies>, RpcError> {
        let most = self.limit.unwrap_or(DEFAULT_PERIODS).clamp(1, MAX_PERIODS) as usize;
        Ok(query(move |services| async move {
            Ok(Policies { policies: services.views.read(move |reader| policies::periods(reader, most)).await? })
        }))
    }
}

impl Handler for GetPolicy {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<StoredPolicy>, RpcError> {
        let Self { hash } = self;
        Ok(query(move |services| async move {
            let found = services.views.read(move |reader| policies::find(reader, hash)).await?;
            let loaded = found.ok_or_else(|| no_such_policy(hash))?;
            let files = loaded.files.into_iter().map(|file| PolicyFile::new(file.name, file.text)).collect();
            Ok(StoredPolicy { hash: loaded.hash, files })
        }))
    }
}

impl Handler for PublishPolicy {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Published>, RpcError> {
        Ok(query(|services| async move { services.publisher.publish(self, key.name.clone()).await }))
    }
}

impl Handler for RestorePolicy {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Published>, RpcError> {
        Ok(query(|services| async move { services.publisher.restore(self, key.name.clone()).await }))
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
