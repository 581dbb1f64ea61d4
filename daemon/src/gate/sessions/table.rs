//! The sessions that the gate has folded, and when each next needs a turn.
//!
//! When a key's sessions take too much memory, those that were used longest ago are evicted. What stays of one is enough
//! to list it and to load it again when a timer is due.

use std::collections::BTreeSet;

use foldhash::HashMap;
use remit_shared::Text;
use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{AgentView, SessionView};
use remit_shared::record::Head;
use remit_shared::time::{Duration, Timestamp};

use super::usage::{Footprint, Usage};

/// How long an ended session stays, for the reports and calls that trail it.
const KEEP_ENDED_FOR: Duration = Duration::from_secs(10);
/// A smaller change in a session's weight is not worth counting.
const NOTABLE_BYTES: usize = 4096;
/// Of an evicted session, apart from its agents.
const EVICTED_BYTES: usize = 768;

#[derive(Default)]
pub struct SessionTable {
    entries: HashMap<SessionId, Entry>,
    deadlines: BTreeSet<(Timestamp, SessionId)>,
    usage: Usage,
}

/// A session, and the head of its hash chain.
pub struct CachedSession {
    pub session: Session,
    pub head: Head,
}

struct Entry {
    state: Form,
    due: Option<Timestamp>,
    footprint: Footprint,
}

enum Form {
    Whole(Box<CachedSession>),
    Evicted(Box<SessionView>),
}

impl SessionTable {
    #[cfg(test)]
    pub fn set_key_limits(&mut self, limits: super::KeyLimits) {
        self.usage.set_limits(limits);
    }

    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    pub fn get(&self, id: &SessionId) -> Option<&Session> {
        self.entries.get(id)?.session()
    }

    pub fn get_mut(&mut self, id: &SessionId) -> Option<&mut CachedSession> {
        match &mut self.entries.get_mut(id)?.state {
            Form::Whole(cached) => Some(cached),
            Form::Evicted(_) => None,
        }
    }

    pub fn is_evicted(&self, id: &SessionId) -> bool {
        self.entries.get(id).is_some_and(|entry| entry.session().is_none())
    }

    /// The name of the key that opened a session.
    pub fn owner(&self, id: &SessionId) -> Option<&Text> {
        self.entries.get(id).map(|entry| &entry.footprint.key)
    }

    /// Whether the session's key has room for it to grow.
    pub fn check_room(&self, id: &SessionId) -> Result<(), RpcError> {
        if self.usage.is_under_limits() {
            Ok(())
        } else {
            self.owner(id).map_or(Ok(()), |key| self.usage.check_room(key))
        }
    }

    pub fn live_views(&self) -> Vec<SessionView> {
        let view = |entry: &Entry| match &entry.state {
            Form::Whole(cached) => cached.session.view(),
            Form::Evicted(view) => SessionView::clone(view),
        };
        self.entries.values().filter(|entry| entry.footprint.is_live).map(view).collect()
    }

    pub fn live_count(&self) -> usize {
        self.entries.values().filter(|entry| entry.footprint.is_live).count()
    }

    /// It counts for its key once it is [updated](Self::update).
    pub fn insert(&mut self, session: Session, head: Head) {
        let id = session.id().clone();
        self.remove(&id);
        let state = Form::Whole(Box::new(CachedSession { session, head }));
        self.entries.insert(id, Entry { state, due: None, footprint: Footprint::default() });
    }

    pub fn remove(&mut self, id: &SessionId) {
        let Some(entry) = self.entries.remove(id) else { return };
        entry.due.map(|due| self.deadlines.remove(&(due, id.clone())));
        self.usage.remove(&entry.footprint);
    }

    /// Returns their ids, and what there is to free.
    pub fn clear(&mut self) -> (Vec<SessionId>, Box<dyn Send>) {
        self.deadlines.clear();
        self.usage.clear();
        (self.entries.keys().cloned().collect(), Box::new(std::mem::take(&mut self.entries)))
    }

    /// Takes note of a session that may have changed.
    pub fn update(&mut self, id: &SessionId, active: &ActivePolicy, now: Timestamp) {
        let Some(entry) = self.entries.get_mut(id) else { return };
        let Some(session) = entry.session() else { return };
        let due = if session.calls_to_review(active) > 0 { Some(now) } else { session.deadline(active) };
        let (is_live, bytes) = (session.is_live(), session.weight());
        let counted = &entry.footprint;
        if counted.bytes == 0 || is_live != counted.is_live || bytes.abs_diff(counted.bytes) >= NOTABLE_BYTES {
            let key = session.owner().map(|(key, _)| key.clone()).unwrap_or_default();
            entry.count_as(Footprint { key, is_live, bytes }, &mut self.usage);
        }
        entry.schedule_by(due.unwrap_or(now + KEEP_ENDED_FOR), id, &mut self.deadlines);
    }

    /// Makes a session due for a turn.
    pub fn schedule(&mut self, id: &SessionId, now: Timestamp) {
        self.entries.get_mut(id).into_iter().for_each(|entry| entry.schedule_by(now, id, &mut self.deadlines));
    }

    /// Makes the live sessions due for a turn that a `wanted` key has opened, or has said yes in.
    pub fn schedule_resting_on(&mut self, wanted: impl Fn(&Text) -> bool, now: Timestamp) {
        let has_yes = |session: &Session| session.approving_keys().any(|(key, _)| wanted(key));
        for (id, entry) in &mut self.entries {
            if entry.footprint.is_live && (wanted(&entry.footprint.key) || entry.session().is_some_and(has_yes)) {
                entry.schedule_by(now, id, &mut self.deadlines);
            }
        }
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        self.deadlines.first().map(|(due, _)| *due)
    }

    /// A live session that needs a turn. Those that ended long enough ago are dropped on the way.
    pub fn next_due(&mut self, now: Timestamp) -> Option<SessionId> {
        while self.deadline()? <= now {
            let (_, id) = self.deadlines.pop_first()?;
            match self.entries.get_mut(&id).filter(|entry| entry.footprint.is_live) {
                Some(entry) => {
                    entry.due = None;
                    return Some(id);
                }
                None => self.remove(&id),
            }
        }
        None
    }

    /// Returns what there is to free. Every session must be as it is committed.
    pub fn evict(&mut self, is_needed: impl Fn(&SessionId) -> bool, now: Timestamp) -> Vec<CachedSession> {
        let mut evicted = Vec::new();
        while let Some(key) = self.usage.next_to_evict(now) {
            let owned = self.entries.values().filter(|entry| entry.footprint.key == key).filter_map(Entry::session);
            let mut owned: Vec<_> = owned.map(|session| (session.last_used(), session.id().clone())).collect();
            owned.sort_unstable();
            // Or a session that is too large by itself would be loaded for each of its calls.
            owned.pop();
            let mut spare = owned.into_iter().filter(|(_, id)| !is_needed(id));
            while !self.usage.is_eviction_done(&key)
                && let Some((_, id)) = spare.next()
            {
                evicted.extend(self.evict_one(&id));
            }
        }
        evicted
    }

    fn evict_one(&mut self, id: &SessionId) -> Option<CachedSession> {
        let entry = self.entries.get_mut(id)?;
        let view = entry.session()?.view();
        let bytes = EVICTED_BYTES + view.agents.len() * size_of::<AgentView>();
        entry.count_as(Footprint { bytes, ..entry.footprint.clone() }, &mut self.usage);
        let Form::Whole(cached) = std::mem::replace(&mut entry.state, Form::Evicted(Box::new(view))) else {
            return None;
        };
        if !cached.session.is_live() {
            self.remove(id);
        }
        Some(*cached)
    }
}

impl Entry {
    fn session(&self) -> Option<&Session> {
        match &self.state {
            Form::Whole(cached) => Some(&cached.session),
            Form::Evicted(_) => None,
        }
    }

    fn count_as(&mut self, footprint: Footprint, usage: &mut Usage) {
        usage.remove(&std::mem::replace(&mut self.footprint, footprint));
        usage.add(&self.footprint);
    }

    /// Too early does no harm, so most turns change nothing here.
    fn schedule_by(&mut self, due: Timestamp, id: &SessionId, deadlines: &mut BTreeSet<(Timestamp, SessionId)>) {
        if self.due.is_none_or(|noted| due < noted) {
            self.due.replace(due).map(|noted| deadlines.remove(&(noted, id.clone())));
            deadlines.insert((due, id.clone()));
        }
    }
}
