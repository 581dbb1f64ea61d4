//! What operators look at. The reading is done on other threads, so no viewer holds up the gate.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::ids::ApprovalId;
use remit_shared::protocol::rpc::{INTERNAL_ERROR, RpcError};
use remit_shared::protocol::{Approvals, Explained, KeyView, ListDecisions, News, SessionView, Snapshot, Status};
use tokio::sync::{OnceCell, Semaphore};

use crate::gate::{Command, Reply};
use crate::runner::{Handle, Pulse};
use crate::store::{Reader, Readers, StoreError};

/// A watch with nothing to tell answers after this long, so that a viewer can tell quiet from gone.
const HEARTBEAT: Duration = Duration::from_secs(15);
const MAX_UPDATES: u64 = 5000;
/// A viewer that is more events behind than this gets a new snapshot.
const MAX_LAG: u64 = 100_000;
const SNAPSHOT_DECISIONS: u32 = 500;
const SNAPSHOT_ENDED_SESSIONS: u32 = 20;
const MAX_ENDED_SESSIONS: u32 = 10_000;
const MAX_PARALLEL_READS: usize = 4;

pub struct Viewer {
    gate: Handle,
    readers: Readers,
    reads: Semaphore,
    /// Tells this record from another, in cursors.
    record: OnceCell<String>,
    /// The findings of waiting approvals, with the origins that were found for them.
    traced: Arc<Mutex<HashMap<ApprovalId, Vec<Explained>>>>,
}

impl Viewer {
    pub fn new(gate: Handle, readers: Readers) -> Self {
        Self {
            gate,
            readers,
            reads: Semaphore::new(MAX_PARALLEL_READS),
            record: OnceCell::new(),
            traced: Arc::default(),
        }
    }

    pub async fn watch(&self, cursor: Option<Text>, key: &KeyView) -> Result<News, RpcError> {
        let record = self.record.get_or_try_init(|| self.read(|reader| Ok(reader.identity()?.short()))).await?;
        let mut pulses = self.gate.pulse.clone();
        let latest = pulses.borrow().position;
        let known = cursor.as_deref().and_then(|cursor| {
            let (position, status) = cursor.strip_prefix(record.as_str())?.strip_prefix('-')?.split_once('-')?;
            let position =
                position.parse::<u64>().ok().filter(|position| *position <= latest && latest - position <= MAX_LAG)?;
            Some((position, status))
        });
        let (position, snapshot, updates) = match known {
            None => self.snapshot().await.map(|(position, snapshot)| (position, Some(snapshot), Vec::new()))?,
            Some((after, status)) => {
                let has_news = |pulse: &Pulse| pulse.position > after || mark_of(&pulse.status) != status;
                let _ = tokio::time::timeout(HEARTBEAT, pulses.wait_for(has_news)).await.is_ok();
                let through = pulses.borrow().position.min(after + MAX_UPDATES);
                (through, None, self.read(move |reader| reader.updates(after, through)).await?)
            }
        };
        let status = pulses.borrow().status.clone();
        let cursor = format!("{record}-{position}-{}", mark_of(&status)).into();
        Ok(News { cursor, now: self.gate.now(), status, key: key.name.clone(), kind: key.kind, snapshot, updates })
    }

    async fn snapshot(&self) -> Result<(u64, Snapshot), RpcError> {
        let (sessions, position) = self.sessions(SNAPSHOT_ENDED_SESSIONS).await?;
        let latest =
            ListDecisions { before: Some(position + 1), limit: Some(SNAPSHOT_DECISIONS), ..Default::default() };
        let mut decisions = self.read(move |reader| reader.decisions(&latest)).await?.decisions;
        decisions.reverse();
        Ok((position, Snapshot { sessions, decisions }))
    }

    /// The live sessions and the last to have ended, with the position that they stand at.
    pub async fn sessions(&self, ended: u32) -> Result<(Vec<SessionView>, u64), RpcError> {
        let Reply::Sessions { live, position, at } = self.gate.submit(Command::Sessions).await? else {
            return Err(mismatch());
        };
        self.read(move |reader| {
            let mut sessions = live;
            // Another daemon may have ended one since.
            let live: HashSet<_> = sessions.iter().map(|view| view.session.clone()).collect();
            let ended = reader.ended_sessions(at, ended.min(MAX_ENDED_SESSIONS))?;
            sessions.extend(ended.into_iter().filter(|view| !live.contains(&view.session)));
            sessions.sort_by_key(|session| session.agents.first().map(|root| root.started));
            Ok((sessions, position))
        })
        .await
    }

    pub async fn approvals(&self) -> Result<Approvals, RpcError> {
        let Reply::Approvals(mut approvals) = self.gate.submit(Command::Approvals).await? else {
            return Err(mismatch());
        };
        let traced = self.traced.clone();
        self.read(move |reader| {
            let mut traced = traced.lock().unwrap_or_else(PoisonError::into_inner);
            let mut earlier = std::mem::take(&mut *traced);
            for approval in &mut approvals {
                match earlier.remove(&approval.approval) {
                    Some(findings) => approval.findings = findings,
                    None => reader.trace(&approval.session, approval.asked, &mut approval.findings)?,
                }
                traced.insert(approval.approval.clone(), approval.findings.clone());
            }
            Ok(Approvals { approvals })
        })
        .await
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, RpcError> {
        let _turn = self.reads.acquire().await;
        Ok(self.readers.read(read).await?)
    }
}

/// Lets a cursor remember which status its viewer has seen.
fn mark_of(status: &Status) -> String {
    Fingerprint::of(&[&serde_json::to_vec(status).unwrap_or_default()]).short()
}

fn mismatch() -> RpcError {
    RpcError::new(INTERNAL_ERROR, "the gate answered another question")
}
