//! Tells the daemons that share a store how this one stands, and learns how they do and what time it is.
//!
//! It works apart from the gate, so that a gate that is stuck or behind still shows.

use std::net::SocketAddr;
use std::time::Duration;

use remit_shared::Text;
use remit_shared::protocol::DaemonView;

use crate::runner::Handle;
use crate::store::Readers;

const SIGN_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Roster {
    name: Text,
    gate: Handle,
    readers: Readers,
}

impl Roster {
    pub fn new(address: SocketAddr, gate: Handle, readers: Readers) -> Self {
        Self { name: format!("{}:{}", gethostname::gethostname().display(), address.port()).into(), gate, readers }
    }

    /// A failure needs no word here, since the gate meets it too.
    pub async fn run(self) {
        loop {
            let pulse = self.gate.pulse.borrow().clone();
            let outage = self.gate.monitor.outage().map(|(_, cause)| format!("it cannot commit: {cause}").into());
            let own = DaemonView { name: self.name.clone(), policy: pulse.status.hash, lag: pulse.trouble.or(outage) };
            if let Ok((daemons, time)) = self.readers.read(move |it| Ok((it.sign_roster(&own)?, it.time()?))).await {
                self.gate.hear_time(time);
                self.gate.hear_roster(daemons);
            }
            tokio::time::sleep(SIGN_EVERY).await;
        }
    }

    pub async fn leave(self) {
        let _ = self.readers.read(move |reader| reader.leave_roster(&self.name)).await;
    }
}
