//! Finds what is old enough to remove, on other threads, and hands it to the gate a little at a time.

use std::time::Duration;

use remit_shared::protocol::rpc::RpcError;
use remit_shared::time;
use remit_shared::visible::Visible;

use crate::Retention;
use crate::gate::Command;
use crate::runner::Handle;
use crate::store::{Depth, Reader, Readers, Removal};

const SHORTEST_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_secs(3600);
/// On a full disk, every call may be waiting for it.
const REST_AFTER_FAILURE: Duration = Duration::from_secs(10);

pub struct Janitor {
    pub retention: Retention,
    pub gate: Handle,
    pub readers: Readers,
}

impl Janitor {
    /// With nothing to remove it still makes one round, to finish what an earlier daemon began.
    pub async fn run(self) {
        let shortest = self.retention.erase_after.into_iter().chain(self.retention.prune_after).min();
        loop {
            let round = self.round().await;
            if let Err(error) = &round {
                tracing::error!("retention has stopped until its next round: {}", Visible(&error.message));
            }
            let Some(shortest) = shortest else { return };
            let longest = if round.is_ok() { LONGEST_REST } else { REST_AFTER_FAILURE };
            tokio::time::sleep(Duration::from_micros(shortest.micros() / 10).clamp(SHORTEST_REST, longest)).await;
        }
    }

    async fn round(&self) -> Result<(), RpcError> {
        let Retention { erase_after, prune_after } = self.retention;
        let has_swept = self.sweep().await?;
        if let Some(age) = prune_after {
            self.remove_sessions(Depth::Prune, age).await?;
            self.expire_rows(age).await?;
        }
        if let Some(age) = erase_after {
            self.remove_sessions(Depth::Erase, age).await?;
        }
        // In every round, since a reader may have kept the last from doing it.
        if has_swept || erase_after.or(prune_after).is_some() {
            self.remove(Removal::Scrub).await?;
        }
        Ok(())
    }

    async fn remove_sessions(&self, depth: Depth, age: time::Duration) -> Result<(), RpcError> {
        let (before, mut removed) = (self.gate.settled_time() - age, 0);
        loop {
            let sessions = self.readers.read(move |reader| reader.due(depth, before)).await?;
            if sessions.is_empty() {
                break;
            }
            removed += sessions.len();
            self.remove(Removal::Begin(depth, sessions)).await?;
            self.sweep().await?;
        }
        match depth {
            _ if removed == 0 => {}
            Depth::Erase => tracing::info!(sessions = removed, "erased the arguments and results of old sessions"),
            Depth::Prune => tracing::info!(sessions = removed, "pruned old sessions"),
        }
        Ok(())
    }

    /// Returns whether there was anything to sweep.
    async fn sweep(&self) -> Result<bool, RpcError> {
        let unswept = self.readers.read(Reader::unswept).await?;
        for (session, depth) in &unswept {
            let mut seq = 0;
            loop {
                let session = session.clone();
                let (positions, reached) = self.readers.read(move |reader| reader.sweepings(&session, seq)).await?;
                if positions.is_empty() {
                    break;
                }
                self.remove(Removal::Sweep(*depth, positions)).await?;
                seq = reached;
            }
            self.remove(Removal::Swept(*depth, session.clone())).await?;
        }
        Ok(!unswept.is_empty())
    }

    async fn expire_rows(&self, age: time::Duration) -> Result<(), RpcError> {
        let (now, mut row) = (self.gate.settled_time(), 0);
        while let Some((rows, reached)) = self.readers.read(move |reader| reader.expired(row, now - age, now)).await? {
            if !rows.is_empty() {
                self.remove(Removal::Expire(rows, now - age)).await?;
            }
            row = reached;
        }
        Ok(())
    }

    async fn remove(&self, removal: Removal) -> Result<(), RpcError> {
        self.gate.submit(Command::Remove(removal)).await.map(drop)
    }
}
