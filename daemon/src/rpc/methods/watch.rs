//! `watch`: a snapshot, or the updates since a cursor.

use std::time::Duration;

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{KeyView, ListDecisions, Snapshot, Status, Watch, WatchReply};

use crate::rpc::access::Viewer;
use crate::rpc::handler::{Handler, Plan, Services, query};
use crate::rpc::views::{SessionList, Views};
use crate::runner::GateStatus;
use crate::store::search;

/// A watch with nothing to tell answers after this long, so that a viewer can tell quiet from gone.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
const MAX_UPDATES: u64 = 5000;
/// A viewer that is more events behind than this gets a new snapshot.
const MAX_LAG: u64 = 100_000;
const SNAPSHOT_DECISIONS: u32 = 500;
const SNAPSHOT_ENDED_SESSIONS: u32 = 20;

impl Handler for Watch {
    type Caller = Viewer;

    fn plan(self, viewer: Viewer) -> Result<impl Plan<WatchReply>, RpcError> {
        Ok(query(|services| async move { watch(self.cursor.as_deref(), &viewer.key, &services).await }))
    }
}

/// A cursor is `RECORD-POSITION-STATUS`: which record a viewer has seen, how much of it, and with which status.
async fn watch(
    cursor: Option<&str>,
    key: &KeyView,
    Services { gate, views, .. }: &Services,
) -> Result<WatchReply, RpcError> {
    let record = views.record_id().await?;
    let mut current = gate.status.clone();
    let latest = current.borrow().position;
    let seen = cursor.and_then(|cursor| {
        let (position, status) = cursor.strip_prefix(record)?.strip_prefix('-')?.split_once('-')?;
        let position =
            position.parse::<u64>().ok().filter(|position| *position <= latest && latest - position <= MAX_LAG)?;
        Some((position, status))
    });
    let (position, snapshot, updates) = match seen {
        None => snapshot(views).await.map(|(position, snapshot)| (position, Some(snapshot), Vec::new()))?,
        Some((after, status)) => {
            let has_changed = |now: &GateStatus| now.position > after || fingerprint_of(&now.policy) != status;
            let _ = tokio::time::timeout(LONGEST_WAIT, current.wait_for(has_changed)).await.is_ok();
            let through = current.borrow().position.min(after + MAX_UPDATES);
            (through, None, views.read(move |reader| search::updates(reader, after, through)).await?)
        }
    };
    let status = current.borrow().policy.clone();
    let cursor = format!("{record}-{position}-{}", fingerprint_of(&status)).into();
    let (key, kind, groups) = (key.name.clone(), key.kind, key.answers_as().to_vec());
    Ok(WatchReply { cursor, now: gate.time.now(), status, key, kind, groups, snapshot, updates })
}

/// With the position that it stands at.
async fn snapshot(views: &Views) -> Result<(u64, Snapshot), RpcError> {
    let SessionList { sessions, position, .. } = views.sessions(SNAPSHOT_ENDED_SESSIONS).await?;
    let latest = ListDecisions { before: Some(position + 1), limit: Some(SNAPSHOT_DECISIONS), ..Default::default() };
    let mut decisions = views.read(move |reader| search::decisions(reader, &latest)).await?.decisions;
    decisions.reverse();
    Ok((position, Snapshot { sessions, decisions }))
}

fn fingerprint_of(status: &Status) -> String {
    Fingerprint::of(&[&serde_json::to_vec(status).unwrap_or_default()]).short()
}
