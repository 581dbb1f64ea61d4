//! The sessions in memory, and the requests that wait on them.
//!
//! Every live session is kept, so that its timers fire. One that is missing is folded from the store elsewhere. This
//! gate adds no event to it meanwhile, and those that others add are kept until it arrives.

use std::collections::BTreeSet;

use foldhash::HashMap;
use remit_shared::engine::{Regime, Session};
use remit_shared::ids::SessionId;
use remit_shared::record::{Head, Tampering};
use remit_shared::time::{Moment, Span};

use super::{Job, Ticket};
use crate::store::{Reader, Readers, StoreError, Stored};

/// How long an ended session stays, for the reports and calls that trail it.
const LINGER: Span = Span::from_secs(10);
/// Loads under way for sessions that nobody waits on. More would take the cores from the gate and from urgent loads.
const BACKGROUND_LOADS: usize = 1;
/// Every one is looked at again whenever one of the session's approvals is settled.
pub const MAX_AWAITS: usize = 1024;
const RETRY_AFTER: Span = Span::from_secs(5);

pub struct Cache<T> {
    sessions: HashMap<SessionId, Box<Cached>>,
    deadlines: BTreeSet<(Moment, SessionId)>,
    /// Counts changes of policy, each of which makes the loads under way useless.
    generation: u64,
    /// Sessions to load: soon, and now.
    backlog: BTreeSet<SessionId>,
    urgent: BTreeSet<SessionId>,
    /// Each with the events that other gates have added since its load was asked for.
    loading: HashMap<SessionId, Vec<Stored>>,
    /// Those whose load failed. They are left out of lists, so that one damaged session does not blind the console.
    failed: BTreeSet<SessionId>,
    retry_at: Moment,
    parked: HashMap<SessionId, Vec<Job<T>>>,
    parked_for_all: Vec<Job<T>>,
}

pub struct Cached {
    pub session: Session,
    pub head: Head,
    due: Option<Moment>,
}

pub struct Load {
    id: SessionId,
    regime: Regime,
    generation: u64,
}

pub struct Loaded {
    pub(super) id: SessionId,
    generation: u64,
    folded: Result<(Session, Head), StoreError>,
}

impl Load {
    pub fn run(self, readers: &Readers) -> Loaded {
        let folded = readers.with(|reader| self.fold(reader));
        Loaded { id: self.id, generation: self.generation, folded }
    }

    /// SQLite has no checksums, and a damaged event that still parses could give spending or authority back.
    fn fold(&self, reader: &Reader) -> Result<(Session, Head), StoreError> {
        let (mut session, mut head, mut broken_at) = (Session::new(self.id.clone()), Head::default(), None);
        let mut is_opened = false;
        reader.session(&self.id, |stored| {
            is_opened |= stored.head.length == 1;
            head = head.extended(&self.id, stored.event.at, &stored.body);
            broken_at = broken_at.or((head != stored.head).then_some(head.length));
            if broken_at.is_none() {
                session.apply(&self.regime, stored.event.at, &stored.event.change);
            }
        })?;
        match broken_at {
            // Retention removes the first event first, and a session that was never opened permits nothing.
            Some(1) if !is_opened => Ok((session, Head::default())),
            Some(length) => Err(Tampering::Edited { session: self.id.clone(), length }.into()),
            None => Ok((session, head)),
        }
    }
}

impl<T: Ticket> Cache<T> {
    pub fn new(live: Vec<SessionId>) -> Self {
        Self {
            sessions: HashMap::default(),
            deadlines: BTreeSet::new(),
            generation: 0,
            backlog: live.into_iter().collect(),
            urgent: BTreeSet::new(),
            loading: HashMap::default(),
            failed: BTreeSet::new(),
            retry_at: Moment::default(),
            parked: HashMap::default(),
            parked_for_all: Vec::new(),
        }
    }

    pub fn get(&mut self, id: &SessionId) -> Option<&mut Cached> {
        self.sessions.get_mut(id).map(Box::as_mut)
    }

    /// Every live session, unless some are still to be loaded.
    pub fn live(&self) -> Option<impl Iterator<Item = &Session>> {
        let live = self.sessions.values().map(|cached| &cached.session).filter(|session| session.is_live());
        self.is_whole().then_some(live)
    }

    fn is_whole(&self) -> bool {
        self.backlog.is_empty() && self.urgent.is_empty() && self.loading.is_empty()
    }

    pub fn insert(&mut self, session: Session, head: Head) {
        self.sessions.insert(session.id().clone(), Box::new(Cached { session, head, due: None }));
    }

    pub fn remove(&mut self, id: &SessionId) {
        if let Some(due) = self.sessions.remove(id).and_then(|cached| cached.due) {
            self.deadlines.remove(&(due, id.clone()));
        }
    }

    /// Has a session folded afresh.
    pub fn invalidate(&mut self, id: &SessionId) {
        self.remove(id);
        if self.parked.contains_key(id) { &mut self.urgent } else { &mut self.backlog }.insert(id.clone());
    }

    /// Returns what was in memory.
    pub fn invalidate_all(&mut self) -> HashMap<SessionId, Box<Cached>> {
        self.generation += 1;
        self.deadlines.clear();
        let sessions = std::mem::take(&mut self.sessions);
        let all: Vec<SessionId> = sessions.keys().cloned().chain(self.loading.drain().map(|(id, _)| id)).collect();
        all.iter().for_each(|id| self.invalidate(id));
        sessions
    }

    pub fn loads(&mut self, regime: &Regime) -> Vec<Load> {
        let mut ids: Vec<SessionId> = std::mem::take(&mut self.urgent).into_iter().collect();
        ids.iter().for_each(|id| _ = self.backlog.remove(id));
        let room = BACKGROUND_LOADS.saturating_sub(self.loading.len() + ids.len());
        ids.extend(std::iter::from_fn(|| self.backlog.pop_first()).take(room));
        ids.iter().for_each(|id| _ = self.failed.remove(id));
        self.loading.extend(ids.iter().map(|id| (id.clone(), Vec::new())));
        ids.into_iter().map(|id| Load { id, regime: regime.clone(), generation: self.generation }).collect()
    }

    /// Returns the jobs that waited on the load, and whether it worked.
    pub fn receive(&mut self, loaded: Loaded, regime: &Regime, now: Moment) -> (Vec<Job<T>>, Result<(), StoreError>) {
        let Loaded { id, generation, folded } = loaded;
        if generation != self.generation {
            return (Vec::new(), Ok(()));
        }
        let late = self.loading.remove(&id).unwrap_or_default();
        let result = folded.map(|(session, head)| self.insert(session, head));
        if result.is_err() {
            if self.failed.is_empty() {
                self.retry_at = now + RETRY_AFTER;
            }
            self.failed.insert(id.clone());
        }
        late.into_iter().for_each(|stored| _ = self.follow(stored, regime, now));
        self.reschedule(&id, regime, now);
        (self.release(&id), result)
    }

    /// Takes an event that another gate has added. Returns whether its session is in memory.
    pub fn follow(&mut self, stored: Stored, regime: &Regime, now: Moment) -> bool {
        let id = stored.event.session.clone();
        if let Some(late) = self.loading.get_mut(&id) {
            late.push(stored);
            return false;
        }
        let is_awaited = || [&self.backlog, &self.urgent, &self.failed].iter().any(|ids| ids.contains(&id));
        if stored.head.length == 1 && !self.sessions.contains_key(&id) && !is_awaited() {
            self.insert(Session::new(id.clone()), Head::default());
        }
        let Some(cached) = self.sessions.get_mut(&id) else { return false };
        // A load can be ahead of the news.
        if stored.head.length > cached.head.length {
            if cached.head.extended(&id, stored.event.at, &stored.body) != stored.head {
                self.invalidate(&id);
                return false;
            }
            cached.session.apply(regime, stored.event.at, &stored.event.change);
            cached.head = stored.head;
            self.reschedule(&id, regime, now);
        }
        true
    }

    /// Even if nobody asks for them, since their timers must fire and their approvals be seen.
    pub fn retry_loads(&mut self, now: Moment) {
        if self.retry_at <= now {
            self.backlog.extend(std::mem::take(&mut self.failed));
        }
    }

    pub fn park(&mut self, id: SessionId, job: Job<T>) {
        if !self.sessions.contains_key(&id) && !self.loading.contains_key(&id) {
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

    pub fn release_if_whole(&mut self) -> Vec<Job<T>> {
        if self.is_whole() { self.release_for_all() } else { Vec::new() }
    }

    pub fn release_for_all(&mut self) -> Vec<Job<T>> {
        std::mem::take(&mut self.parked_for_all).into_iter().filter(|job| !job.is_moot()).collect()
    }

    /// Notes when a session next needs attention. Too early does no harm, so most turns change nothing here.
    pub fn reschedule(&mut self, id: &SessionId, regime: &Regime, now: Moment) {
        let Some(cached) = self.sessions.get_mut(id) else { return };
        let due = cached.session.deadline(regime).unwrap_or(now + LINGER);
        if cached.due.is_none_or(|noted| due < noted) {
            cached.due.replace(due).map(|noted| self.deadlines.remove(&(noted, id.clone())));
            self.deadlines.insert((due, id.clone()));
        }
    }

    pub fn deadline(&self) -> Option<Moment> {
        let retry = (!self.failed.is_empty()).then_some(self.retry_at);
        self.deadlines.first().map(|(due, _)| *due).into_iter().chain(retry).min()
    }

    /// A live session that needs a turn. Those that have ended and lingered are let go on the way.
    pub fn next_due(&mut self, now: Moment) -> Option<SessionId> {
        while self.deadlines.first()?.0 <= now {
            let (_, id) = self.deadlines.pop_first()?;
            match self.sessions.get_mut(&id).filter(|cached| cached.session.is_live()) {
                Some(cached) => {
                    cached.due = None;
                    return Some(id);
                }
                None => self.remove(&id),
            }
        }
        None
    }
}

impl<T: Ticket> Job<T> {
    /// A decision that nobody will hear must not be made, but a report or a revocation still counts.
    fn is_moot(&self) -> bool {
        self.command.wants_decision() && self.ticket.is_abandoned()
    }
}
