//! Held calls and what their answers lift: `approval.list`, `approval.resolve` and `lift.revoke`.

use remit_shared::engine::Turn;
use remit_shared::protocol::rpc::{FORBIDDEN, RpcError};
use remit_shared::protocol::{Approvals, Done, ListApprovals, Resolve, Resolved, RevokeLift};

use crate::gate::{Scope, Task, execute};
use crate::rpc::access::{Approver, Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::session_turn;

impl Handler for ListApprovals {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Approvals>, RpcError> {
        Ok(query(|services| async move { services.views.approvals(self.sessions.into_iter().collect()).await }))
    }
}

impl Handler for Resolve {
    type Caller = Approver;

    fn plan(self, Approver(key): Approver) -> Result<impl Plan<Resolved>, RpcError> {
        Ok(Task::new(Scope::Session(self.approval.session.clone()), move |state| {
            // The key may have been revoked while the request waited, and its name given to another.
            if !state.keyring.has(&key) {
                return Err(RpcError::new(FORBIDDEN, "this key was revoked").into());
            }
            let resolve = |turn: &mut Turn| turn.resolve_as(self.clone(), &key.name, key.answers_as());
            Ok(Resolved { needs: execute::turn(state, &self.approval.session, resolve)? })
        }))
    }
}

impl Handler for RevokeLift {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(session_turn(self.session, move |turn| turn.revoke_lift(self.lift, &key.name)))
    }
}
