//! Which sessions are in memory, which are being loaded, and which of them requests wait for.
//!
//! Every live session is loaded, so that its timers fire. One that is missing is folded from the store elsewhere. This
//! gate adds no event to it meanwhile, and those that others add are kept until it arrives.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use remit_shared::Text;
use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::record::{Change, Head};
use remit_shared::time::{Duration, Timestamp};

use super::load::{Load, Loaded};
use super::table::{CachedSession, SessionTable};
use crate::store::{LiveSession, StoreError, StoredEvent};

/// Loads under way for sessions that nobody waits on. More would take the cores from the gate and from urgent loads.
const BACKGROUND_LOADS: usize = 1;
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub struct SessionCache {
    table: SessionTable,
    /// The sessions that may be live, and that a list would lack.
    missing: HashSet<SessionId>,
    /// Those in which a call is held or, if they are not loaded, may be.
    held: BTreeSet<SessionId>,
    /// Counts changes of policy, each of which makes the loads under way useless.
    generation: u64,
    /// Sessions to load: soon, and now.
    backlog: BTreeSet<SessionId>,
    urgent: BTreeSet<SessionId>,
    /// Each with the events that other gates have added since its load was asked for.
    loading: HashMap<SessionId, Vec<StoredEvent>>,
    /// Those whose load failed. They are left out of lists, so that one damaged session does not stop the console.
    failed: BTreeSet<SessionId>,
    retry_at: Timestamp,
    /// Those that requests wait for.
    awaited: HashSet<SessionId>,
    /// A request waits for a list of sessions.
    is_list_awaited: bool,
    released: Vec<Wait>,
}

/// What a request can wait for.
pub enum Wait {
    /// For this session to be loaded, for its words to be embedded, or for one of its approvals to be settled.
    Session(SessionId),
    /// For all the sessions that it lists to be loaded, or for the policy in force to be.
    All,
}

impl SessionCache {
    pub fn new(live: Vec<LiveSession>) -> Self {
        let mut cache = Self {
            table: SessionTable::default(),
            missing: HashSet::default(),
            held: BTreeSet::new(),
            generation: 0,
            backlog: BTreeSet::new(),
            urgent: BTreeSet::new(),
            loading: HashMap::default(),
            failed: BTreeSet::new(),
            retry_at: Timestamp::default(),
            awaited: HashSet::default(),
            is_list_awaited: false,
            released: Vec::new(),
        };
        cache.expect(live);
        cache
    }

    /// Has the sessions that the store says are live folded afresh.
    pub fn expect(&mut self, live: Vec<LiveSession>) {
        for LiveSession { session, is_held } in live {
            self.reload(&session);
            self.held.extend(is_held.then_some(session));
        }
    }

    #[cfg(test)]
    pub fn set_key_limits(&mut self, limits: super::KeyLimits) {
        self.table.set_key_limits(limits);
    }

    /// Those that are in memory now, which may not be all that are live.
    pub fn table(&self) -> &SessionTable {
        &self.table
    }

    /// Makes an empty session, which its first turn is to open.
    pub fn create(&mut self, id: SessionId) {
        self.table.insert(Session::new(id), Head::default());
    }

    /// Drops a session that was created and could not be opened.
    pub fn remove(&mut self, id: &SessionId) {
        self.table.remove(id);
    }

    pub fn get_mut(&mut self, id: &SessionId) -> Option<&mut CachedSession> {
        self.table.get_mut(id)
    }

    /// None while some live sessions are still to be loaded.
    pub fn all(&self) -> Option<&SessionTable> {
        self.missing.is_empty().then_some(&self.table)
    }

    /// The sessions in which a call is held. If some of them are still to be loaded, they are loaded first.
    pub fn held(&mut self) -> Option<Vec<&Session>> {
        let missing: Vec<&SessionId> = self.held.iter().filter(|id| self.missing.contains(*id)).collect();
        self.urgent.extend(missing.iter().copied().filter(|id| !self.loading.contains_key(*id)).cloned());
        missing.is_empty().then(|| self.held.iter().filter_map(|id| self.table.get(id)).collect())
    }

    /// For a session that may not be as the store has it.
    pub fn invalidate(&mut self, id: &SessionId) {
        self.held.insert(id.clone());
        self.reload(id);
    }

    /// Returns what was in memory.
    pub fn invalidate_all(&mut self) -> Box<dyn Send> {
        self.generation += 1;
        let (mut all, outdated) = self.table.clear();
        all.extend(self.loading.drain().map(|(id, _)| id));
        all.iter().for_each(|id| self.reload(id));
        outdated
    }

    fn reload(&mut self, id: &SessionId) {
        self.table.remove(id);
        self.missing.insert(id.clone());
        self.ask_for(id);
    }

    fn ask_for(&mut self, id: &SessionId) {
        if !self.loading.contains_key(id) {
            let is_awaited = self.awaited.contains(id) || (self.is_list_awaited && self.held.contains(id));
            if is_awaited { &mut self.urgent } else { &mut self.backlog }.insert(id.clone());
        }
    }

    /// The loads to start now.
    pub fn next_loads(&mut self, active: &ActivePolicy) -> Vec<Load> {
        let mut ids: Vec<SessionId> = std::mem::take(&mut self.urgent).into_iter().collect();
        ids.iter().for_each(|id| _ = self.backlog.remove(id));
        let room = BACKGROUND_LOADS.saturating_sub(self.loading.len() + ids.len());
        ids.extend(std::iter::from_fn(|| self.backlog.pop_first()).take(room));
        ids.iter().for_each(|id| _ = self.failed.remove(id));
        self.loading.extend(ids.iter().map(|id| (id.clone(), Vec::new())));
        ids.into_iter().map(|id| Load { id, active: active.clone(), generation: self.generation }).collect()
    }

    /// Takes a load, and releases what waited for it. None if the load is outdated.
    pub fn receive(&mut self, loaded: Loaded, active: &ActivePolicy, now: Timestamp) -> Option<Result<(), StoreError>> {
        let Loaded { id, generation, folded } = loaded;
        if generation != self.generation {
            return None;
        }
        let late = self.loading.remove(&id).unwrap_or_default();
        let was_held = self.missing.remove(&id) && self.held.contains(&id);
        let result = folded.map(|(session, head)| self.table.insert(session, head));
        if result.is_err() {
            if self.failed.is_empty() {
                self.retry_at = now + RETRY_AFTER;
            }
            self.failed.insert(id.clone());
        }
        late.into_iter().for_each(|stored| _ = self.follow(stored, active, now));
        self.update(&id, active, now);
        self.release(&id);
        let awaits_held = || self.urgent.iter().chain(self.loading.keys()).any(|id| self.held.contains(id));
        if self.missing.is_empty() || (was_held && !awaits_held()) {
            self.release_lists();
        }
        Some(result)
    }

    /// Takes an event that another gate has added. Returns whether its session is in memory.
    pub fn follow(&mut self, stored: StoredEvent, active: &ActivePolicy, now: Timestamp) -> bool {
        let id = stored.event.session.clone();
        let is_expected = || {
            self.loading.contains_key(&id)
                || [&self.backlog, &self.urgent, &self.failed].iter().any(|it| it.contains(&id))
        };
        if stored.head.length == 1 && self.table.owner(&id).is_none() && !is_expected() {
            self.create(id.clone());
        }
        let Some(cached) = self.table.get_mut(&id) else {
            self.follow_absent(stored);
            return false;
        };
        // A load may already have read the event.
        if stored.head.length > cached.head.length {
            if cached.head.extended(&id, stored.event.at, &stored.body) != stored.head {
                self.invalidate(&id);
                return false;
            }
            cached.session.apply(active, stored.event.at, &stored.event.change);
            cached.head = stored.head;
            self.update(&id, active, now);
        }
        true
    }

    fn follow_absent(&mut self, stored: StoredEvent) {
        let (id, change) = (stored.event.session.clone(), &stored.event.change);
        if matches!(change, Change::Decided(decided) if decided.approval.is_some()) {
            self.held.insert(id.clone());
        }
        if self.table.is_evicted(&id) || matches!(change, Change::Opened(_) | Change::Reopened { .. }) {
            self.reload(&id);
        }
        if let Some(late) = self.loading.get_mut(&id) {
            late.push(stored);
        }
    }

    /// Takes note of a session that may have changed.
    pub fn update(&mut self, id: &SessionId, active: &ActivePolicy, now: Timestamp) {
        self.table.update(id, active, now);
        match self.table.get(id).map(Session::approvals_waiting) {
            Some(0) => _ = self.held.remove(id),
            Some(_) => _ = self.held.insert(id.clone()),
            None => {}
        }
    }

    /// Returns what there is to free. There must be nothing uncommitted.
    pub fn evict(&mut self, now: Timestamp) -> Vec<CachedSession> {
        self.table.evict(|id| self.held.contains(id) || self.awaited.contains(id), now)
    }

    /// Even if nobody asks for them, since their timers must fire and their approvals be seen.
    pub fn retry_loads(&mut self, now: Timestamp) {
        if self.retry_at <= now {
            self.backlog.extend(std::mem::take(&mut self.failed));
        }
    }

    /// Notes that a request waits, and has its session loaded if that is not in memory.
    pub fn note_wait(&mut self, wait: &Wait) {
        match wait {
            Wait::All => self.is_list_awaited = true,
            Wait::Session(id) => {
                self.awaited.insert(id.clone());
                self.load_if_awaited(id);
            }
        }
    }

    pub fn load_if_awaited(&mut self, id: &SessionId) {
        if self.awaited.contains(id) && self.table.get(id).is_none() && !self.loading.contains_key(id) {
            self.urgent.insert(id.clone());
        }
    }

    /// Lets the requests that wait for this session try again.
    pub fn release(&mut self, id: &SessionId) {
        self.released.extend(self.awaited.take(id).map(Wait::Session));
    }

    /// Lets the requests that wait for all sessions try again.
    pub fn release_lists(&mut self) {
        self.released.extend(std::mem::take(&mut self.is_list_awaited).then_some(Wait::All));
    }

    /// The waits that have ended since this was last asked, in order.
    pub fn take_released(&mut self) -> Vec<Wait> {
        std::mem::take(&mut self.released)
    }

    /// Makes a session due for a turn.
    pub fn schedule(&mut self, id: &SessionId, now: Timestamp) {
        self.table.schedule(id, now);
    }

    /// Makes the live sessions of these keys due for a turn, and those that have a yes from one of them.
    pub fn schedule_owned_by(&mut self, keys: &[Text], now: Timestamp) {
        if !keys.is_empty() {
            self.table.schedule_resting_on(|key| keys.contains(key), now);
        }
    }

    /// When a session next needs a turn, or a failed load another try.
    pub fn deadline(&self) -> Option<Timestamp> {
        let retry = (!self.failed.is_empty()).then_some(self.retry_at);
        self.table.deadline().into_iter().chain(retry).min()
    }

    /// A session in memory that needs a turn. One that was evicted is loaded, and is due when it arrives.
    pub fn next_due(&mut self, now: Timestamp) -> Option<SessionId> {
        loop {
            let id = self.table.next_due(now)?;
            if !self.table.is_evicted(&id) {
                return Some(id);
            }
            self.ask_for(&id);
        }
    }
}
