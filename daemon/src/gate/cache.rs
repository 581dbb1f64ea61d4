//! The sessions that are being loaded, and the requests that wait on them.
//!
//! Every live session is loaded, so that its timers fire. One that is missing is folded from the store elsewhere. This
//! gate adds no event to it meanwhile, and those that others add are kept until it arrives.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::record::{Change, Head};
use remit_shared::time::{Duration, Timestamp};

use super::load::{Load, Loaded};
use super::residents::{Cached, Residents};
use super::{Job, Ticket};
use crate::store::{Live, StoreError, Stored};

/// Loads under way for sessions that nobody waits on. More would take the cores from the gate and from urgent loads.
const BACKGROUND_LOADS: usize = 1;
/// Every one is looked at again whenever one of the session's approvals is settled.
pub const MAX_AWAITS: usize = 1024;
const RETRY_AFTER: Duration = Duration::from_secs(5);

pub struct Cache<T> {
    pub residents: Residents,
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
    loading: HashMap<SessionId, Vec<Stored>>,
    /// Those whose load failed. They are left out of lists, so that one damaged session does not blind the console.
    failed: BTreeSet<SessionId>,
    retry_at: Timestamp,
    parked: HashMap<SessionId, Vec<Job<T>>>,
    parked_for_all: Vec<Job<T>>,
}

/// What a load has led to.
pub struct Arrival<T> {
    /// Those that waited on it.
    pub jobs: Vec<Job<T>>,
    pub result: Result<(), StoreError>,
    /// It was the last of the live sessions, or of the held ones.
    pub completes_a_list: bool,
}

impl<T: Ticket> Cache<T> {
    pub fn new(live: Vec<Live>) -> Self {
        let mut cache = Self {
            residents: Residents::default(),
            missing: HashSet::default(),
            held: BTreeSet::new(),
            generation: 0,
            backlog: BTreeSet::new(),
            urgent: BTreeSet::new(),
            loading: HashMap::default(),
            failed: BTreeSet::new(),
            retry_at: Timestamp::default(),
            parked: HashMap::default(),
            parked_for_all: Vec::new(),
        };
        cache.expect(live);
        cache
    }

    /// Has the sessions that the store says are live folded afresh.
    pub fn expect(&mut self, live: Vec<Live>) {
        for Live { session, is_held } in live {
            self.reload(&session);
            self.held.extend(is_held.then_some(session));
        }
    }

    pub fn get(&mut self, id: &SessionId) -> Option<&mut Cached> {
        self.residents.get_mut(id)
    }

    /// None while some live sessions are still to be loaded.
    pub fn all(&self) -> Option<&Residents> {
        self.missing.is_empty().then_some(&self.residents)
    }

    /// The sessions in which a call is held. If some of them are still to be loaded, they are loaded first.
    pub fn held(&mut self) -> Option<Vec<&Session>> {
        let missing: Vec<&SessionId> = self.held.iter().filter(|id| self.missing.contains(*id)).collect();
        self.urgent.extend(missing.iter().copied().filter(|id| !self.loading.contains_key(*id)).cloned());
        missing.is_empty().then(|| self.held.iter().filter_map(|id| self.residents.get(id)).collect())
    }

    /// For a session that may not be as the store has it.
    pub fn invalidate(&mut self, id: &SessionId) {
        self.held.insert(id.clone());
        self.reload(id);
    }

    /// Returns what was in memory.
    pub fn invalidate_all(&mut self) -> Box<dyn Send> {
        self.generation += 1;
        let (mut all, litter) = self.residents.clear();
        all.extend(self.loading.drain().map(|(id, _)| id));
        all.iter().for_each(|id| self.reload(id));
        litter
    }

    fn reload(&mut self, id: &SessionId) {
        self.residents.remove(id);
        self.missing.insert(id.clone());
        self.ask_for(id);
    }

    fn ask_for(&mut self, id: &SessionId) {
        if !self.loading.contains_key(id) {
            let is_awaited =
                self.parked.contains_key(id) || (!self.parked_for_all.is_empty() && self.held.contains(id));
            if is_awaited { &mut self.urgent } else { &mut self.backlog }.insert(id.clone());
        }
    }

    pub fn loads(&mut self, active: &ActivePolicy) -> Vec<Load> {
        let mut ids: Vec<SessionId> = std::mem::take(&mut self.urgent).into_iter().collect();
        ids.iter().for_each(|id| _ = self.backlog.remove(id));
        let room = BACKGROUND_LOADS.saturating_sub(self.loading.len() + ids.len());
        ids.extend(std::iter::from_fn(|| self.backlog.pop_first()).take(room));
        ids.iter().for_each(|id| _ = self.failed.remove(id));
        self.loading.extend(ids.iter().map(|id| (id.clone(), Vec::new())));
        ids.into_iter().map(|id| Load { id, active: active.clone(), generation: self.generation }).collect()
    }

    pub fn receive(&mut self, loaded: Loaded, active: &ActivePolicy, now: Timestamp) -> Option<Arrival<T>> {
        let Loaded { id, generation, folded } = loaded;
        if generation != self.generation {
            return None;
        }
        let late = self.loading.remove(&id).unwrap_or_default();
        let was_held = self.missing.remove(&id) && self.held.contains(&id);
        let result = folded.map(|(session, head)| self.residents.insert(session, head));
        if result.is_err() {
            if self.failed.is_empty() {
                self.retry_at = now + RETRY_AFTER;
            }
            self.failed.insert(id.clone());
        }
        late.into_iter().for_each(|stored| _ = self.follow(stored, active, now));
        self.update(&id, active, now);
        let awaits_held = || self.urgent.iter().chain(self.loading.keys()).any(|id| self.held.contains(id));
        let completes_a_list = self.missing.is_empty() || (was_held && !awaits_held());
        Some(Arrival { jobs: self.release(&id), result, completes_a_list })
    }

    /// Takes an event that another gate has added. Returns whether its session is in memory.
    pub fn follow(&mut self, stored: Stored, active: &ActivePolicy, now: Timestamp) -> bool {
        let id = stored.event.session.clone();
        let is_awaited = || {
            self.loading.contains_key(&id)
                || [&self.backlog, &self.urgent, &self.failed].iter().any(|it| it.contains(&id))
        };
        if stored.head.length == 1 && self.residents.owner(&id).is_none() && !is_awaited() {
            self.residents.insert(Session::new(id.clone()), Head::default());
        }
        let Some(cached) = self.residents.get_mut(&id) else {
            self.follow_absent(stored);
            return false;
        };
        // A load can be ahead of the news.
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

    fn follow_absent(&mut self, stored: Stored) {
        let (id, change) = (stored.event.session.clone(), &stored.event.change);
        if matches!(change, Change::Decided(decided) if decided.approval.is_some()) {
            self.held.insert(id.clone());
        }
        if self.residents.is_evicted(&id) || matches!(change, Change::Opened(_) | Change::Reopened { .. }) {
            self.reload(&id);
        }
        if let Some(late) = self.loading.get_mut(&id) {
            late.push(stored);
        }
    }

    /// Takes note of a session that may have changed.
    pub fn update(&mut self, id: &SessionId, active: &ActivePolicy, now: Timestamp) {
        self.residents.update(id, active, now);
        match self.residents.get(id).map(Session::approvals_waiting) {
            Some(0) => _ = self.held.remove(id),
            Some(_) => _ = self.held.insert(id.clone()),
            None => {}
        }
    }

    /// Returns what there is to free. There must be nothing uncommitted.
    pub fn evict(&mut self, now: Timestamp) -> Vec<Cached> {
        self.residents.evict(|id| self.held.contains(id) || self.parked.contains_key(id), now)
    }

    /// Even if nobody asks for them, since their timers must fire and their approvals be seen.
    pub fn retry_loads(&mut self, now: Timestamp) {
        if self.retry_at <= now {
            self.backlog.extend(std::mem::take(&mut self.failed));
        }
    }

    pub fn park(&mut self, id: SessionId, job: Job<T>) {
        if self.residents.get(&id).is_none() && !self.loading.contains_key(&id) {
            self.urgent.insert(id.clone());
        }
        let parked = self.parked.entry(id).or_default();
        // Just before it would grow, so that clients that wait and hang up cannot fill memory.
        if parked.len() == parked.capacity() {
            parked.retain(|job| !job.is_moot());
        }
        parked.push(job);
    }

    pub fn has_room_for_await(&mut self, id: &SessionId) -> bool {
        self.parked.get_mut(id).filter(|parked| parked.len() >= MAX_AWAITS).is_none_or(|parked| {
            parked.retain(|job| !job.is_moot());
            parked.len() < MAX_AWAITS
        })
    }

    pub fn release(&mut self, id: &SessionId) -> Vec<Job<T>> {
        self.parked.remove(id).into_iter().flatten().filter(|job| !job.is_moot()).collect()
    }

    pub fn park_for_all(&mut self, job: Job<T>) {
        self.parked_for_all.push(job);
    }

    pub fn release_for_all(&mut self) -> Vec<Job<T>> {
        std::mem::take(&mut self.parked_for_all).into_iter().filter(|job| !job.is_moot()).collect()
    }

    pub fn deadline(&self) -> Option<Timestamp> {
        let retry = (!self.failed.is_empty()).then_some(self.retry_at);
        self.residents.deadline().into_iter().chain(retry).min()
    }

    /// A session in memory that needs a turn. One that was evicted is loaded, and is due when it arrives.
    pub fn next_due(&mut self, now: Timestamp) -> Option<SessionId> {
        loop {
            let id = self.residents.next_due(now)?;
            if !self.residents.is_evicted(&id) {
                return Some(id);
            }
            self.ask_for(&id);
        }
    }
}

impl<T: Ticket> Job<T> {
    /// A decision that nobody will hear must not be made, but a report or a revocation still counts.
    fn is_moot(&self) -> bool {
        self.command.wants_decision() && self.ticket.is_abandoned()
    }
}
