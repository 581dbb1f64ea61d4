//! `stats`.

use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{GetStats, Stats};

use crate::rpc::access::Viewer;
use crate::rpc::handler::{Handler, Plan, query};
use crate::store::review;

impl Handler for GetStats {
    type Caller = Viewer;

    fn plan(self, _: Viewer) -> Result<impl Plan<Stats>, RpcError> {
        Ok(query(|services| async move { services.views.read(move |reader| review::stats(reader, self)).await }))
    }
}
