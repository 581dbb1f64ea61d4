//! Tells the daemons that share a store how this one stands, and learns how they do and what time it is.
//!
//! It works apart from the gate, so that a gate that is stuck or behind still shows.

use std::net::SocketAddr;
use std::time::Duration;

use remit_shared::Text;
use remit_shared::protocol::DaemonView;
use tokio::task::JoinHandle;

use crate::runner::Handle;
use crate::store::{Reader, ReaderPool, roster};

const REPORT_EVERY: Duration = Duration::from_secs(1);

/// This daemon's entry in the store's list of daemons.
pub struct Membership {
    name: Text,
    readers: ReaderPool,
    reporting: JoinHandle<()>,
}

impl Membership {
    /// Starts a task that keeps the entry current.
    pub fn join(address: SocketAddr, gate: Handle, readers: ReaderPool) -> Self {
        let name = Text::from(format!("{}:{}", gethostname::gethostname().display(), address.port()));
        Self { reporting: tokio::spawn(report(name.clone(), gate, readers.clone())), name, readers }
    }

    pub async fn leave(self) {
        self.reporting.abort();
        let _ = self.readers.read(move |reader| roster::leave(reader, &self.name)).await;
    }
}

/// A failure is not logged here, since the gate meets it too.
async fn report(name: Text, gate: Handle, readers: ReaderPool) {
    loop {
        let current = gate.status.borrow().clone();
        let outage = gate.monitor.outage().map(|(_, cause)| format!("it cannot commit: {cause}").into());
        let own = DaemonView { name: name.clone(), policy: current.policy.hash, lag: current.trouble.or(outage) };
        let update = move |reader: &Reader| Ok((roster::update(reader, &own)?, roster::server_time(reader)?));
        if let Ok((daemons, time)) = readers.read(update).await {
            gate.time.take_reading(time);
            gate.set_daemons(daemons);
        }
        tokio::time::sleep(REPORT_EVERY).await;
    }
}
