//! Held calls and what an operator's answers lift: `approval.list`, `approval.resolve` and `lift.revoke`.

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Approvals, Done, ListApprovals, Resolve, RevokeLift};

use crate::rpc::access::{Operator, Viewer};
use crate::rpc::handler::{Handler, Plan, query};
use crate::rpc::plans::session_turn;

impl Handler for ListApprovals {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Approvals>, RpcError> {
        Ok(query(|services| async move { services.views.approvals().await }))
    }
}

impl Handler for Resolve {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(session_turn(self.approval.session.clone(), move |turn| turn.resolve(self.clone(), &key.name)))
    }
}

impl Handler for RevokeLift {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        Ok(session_turn(self.session, move |turn| turn.revoke_lift(self.lift, &key.name)))
    }
}
