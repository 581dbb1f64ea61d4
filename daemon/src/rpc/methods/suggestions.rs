//! The edits that are offered to a person: `policy.suggest` and `policy.changes`.

use remit_shared::learning::{Learner, acceptances};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{ListChanges, PolicyFile, Selection, Suggest, Suggestions};
use tokio::task::spawn_blocking;

use crate::gate::{Scope, Task};
use crate::rpc::access::{Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, Services, query};
use crate::store::learning;

/// The daemon has calls to decide, and must not run out of memory over this.
const MAX_LEARNED_BYTES: usize = 256 << 20;

impl Handler for Suggest {
    type Caller = Operator;

    fn plan(self, _: Operator) -> Result<impl Plan<Suggestions>, RpcError> {
        let Self { since, approval } = self;
        let selection = match &approval {
            Some(approval) => Selection { sessions: vec![approval.session.clone()], ..Selection::default() },
            None => Selection { since, ..Selection::default() },
        };
        Ok(query(|services| async move {
            let active =
                services.gate.submit(Task::new(Scope::Read, |state| Ok(state.policy.active().clone()))).await?;
            let base = unedited_file(&services).await?;
            let learn = move |reader: &_| {
                let Some(recorded) = learning::recorded(reader, selection, MAX_LEARNED_BYTES)? else {
                    return Ok(Err(RpcError::refused("these sessions are too large; use `remit policy suggest`")));
                };
                let (records, included) = ([recorded], active.policy.files.get(1..).unwrap_or_default());
                let learner = Learner::new(base, included, active.protected.clone(), &records);
                let learned = match &approval {
                    Some(approval) => learner.suggest_for(approval),
                    None => learner.suggest(false).map(|learned| learned.suggestions),
                };
                Ok(learned.map_err(RpcError::refused))
            };
            services.views.read(learn).await?
        }))
    }
}

impl Handler for ListChanges {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Suggestions>, RpcError> {
        Ok(query(|services| async move {
            let read =
                Task::new(Scope::Read, |state| Ok((state.policy.active().policy.clone(), state.policy.changes())));
            let (policy, changes) = services.gate.submit(read).await?;
            let base = unedited_file(&services).await?;
            spawn_blocking(move || acceptances(&policy, base, &changes)).await.map_err(RpcError::refused)
        }))
    }
}

/// Publishing an edit of a file with other edits would put those in force unseen.
async fn unedited_file(services: &Services) -> Result<PolicyFile, RpcError> {
    let error = services.gate.status.borrow().policy.error.clone();
    match error {
        Some(error) => Err(RpcError::refused(format!("the policy's file has edits that are not in force: {error}"))),
        None => services.publisher.read().await,
    }
}
