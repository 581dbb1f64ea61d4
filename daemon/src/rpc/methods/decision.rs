//! Past decisions: `decision.list` and `decision.describe`.

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DecisionDetail, Decisions, DescribeDecision, ListDecisions};

use crate::rpc::access::Viewer;
use crate::rpc::handler::{Handler, Plan, query};
use crate::store::search;

impl Handler for ListDecisions {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Decisions>, RpcError> {
        Ok(query(|services| async move { services.views.read(move |reader| search::decisions(reader, &self)).await }))
    }
}

impl Handler for DescribeDecision {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<DecisionDetail>, RpcError> {
        let id = self.decision;
        Ok(query(move |services| async move {
            let detail = services.views.read(move |reader| search::decision(reader, id)).await?;
            detail.ok_or_else(|| RpcError::refused(format!("there is no decision {id}")))
        }))
    }
}
