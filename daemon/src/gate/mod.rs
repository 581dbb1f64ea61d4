//! The one synchronous step that decides. It takes waiting requests in order, commits once, and only then replies.
//!
//! It has no clock, socket or thread, and waits on nothing but its store.

mod books;
mod cache;
mod command;
mod dispatch;
mod listener;
mod recovery;
mod removal;
mod settings;

pub use cache::{Load, Loaded};
pub use command::{Action, Census, Command, Order, Reply};
pub use settings::Prepared;

use std::collections::VecDeque;

use remit_shared::Text;
use remit_shared::engine::{Fault, Regime, Turn};
use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{Heard, Listening};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Decision, Effect, Ending, Status, Verdict};
use remit_shared::record::{Change, Event};
use remit_shared::time::{Moment, Span};
use remit_shared::visible::Visible;

use self::books::Books;
use self::cache::Cache;
use self::listener::Listener;
use self::recovery::Doubt;
use crate::SyncMode;
use crate::keys::Keyring;
use crate::store::{Store, StoreError, Write};

/// How long timers rest after the store has failed, so that they do not spin on it.
const BACKOFF: Span = Span::from_secs(1);

pub struct Gate<S, T> {
    regime: Regime,
    status: Status,
    keyring: Keyring,
    sync: SyncMode,
    books: Books<S>,
    cache: Cache<T>,
    listener: Listener,
    /// Never goes back, and never gives two turns the same moment.
    clock: Moment,
    timers_rest_until: Moment,
    /// From a failed commit until the gate knows what came of it.
    doubt: Option<Doubt>,
    queue: VecDeque<Job<T>>,
    /// Replies that may leave once the books are committed, each with whether it is a decision.
    uncommitted: Vec<(T, bool, Result<Reply, RpcError>)>,
    replies: Vec<(T, Result<Reply, RpcError>)>,
    litter: Option<Box<dyn Send>>,
}

/// Where a reply goes.
pub trait Ticket {
    /// Nobody is listening any more, so a grant must not be collected for them.
    fn is_abandoned(&self) -> bool;
}

pub struct Job<T> {
    pub command: Command,
    pub ticket: T,
}

pub enum Input<T> {
    Job(Job<T>),
    Loaded(Box<Loaded>),
    Heard(SessionId, Heard),
    Policy(Box<Prepared>, T),
    /// Why the file on disk cannot be put in force.
    BadPolicy(Text),
}

pub struct Output<T> {
    pub replies: Vec<(T, Result<Reply, RpcError>)>,
    /// To be run elsewhere, each coming back as [`Input::Loaded`].
    pub loads: Vec<Load>,
    /// Likewise, coming back as [`Input::Heard`].
    pub listening: Option<(SessionId, Listening)>,
    /// What a reload has outdated. It is slow to free, so that too is for elsewhere.
    pub litter: Option<Box<dyn Send>>,
}

/// Why a command has no reply yet, or none but an error.
enum Halt {
    Rejected(RpcError),
    /// Until this session is loaded, its words are heard, or one of its approvals is settled.
    Wait(SessionId),
    /// Until every live session is loaded.
    WaitForAll,
    Store(String),
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub fn start(
        mut store: S,
        policy: Prepared,
        keyring: Keyring,
        sync: SyncMode,
        now: Moment,
    ) -> Result<Self, StoreError> {
        let mut bookmark = store.bookmark()?;
        keyring.restore(std::mem::take(&mut bookmark.keys));
        let mut gate = Self {
            regime: policy.regime.clone(),
            status: Status { paused: bookmark.paused, ..settings::status_of(&policy.regime, now) },
            keyring,
            sync,
            cache: Cache::new(std::mem::take(&mut bookmark.live)),
            listener: Listener::default(),
            clock: bookmark.latest.max(now),
            books: Books::new(store, bookmark, now),
            timers_rest_until: Moment::default(),
            doubt: None,
            queue: VecDeque::new(),
            uncommitted: Vec::new(),
            replies: Vec::new(),
            litter: None,
        };
        gate.enact(policy)?;
        Ok(gate)
    }

    pub fn step(&mut self, inputs: Vec<Input<T>>, now: Moment) -> Output<T> {
        self.clock = self.clock.max(now);
        self.fire_timers();
        for input in inputs {
            match input {
                Input::Job(job) => self.queue.push_back(job),
                Input::Loaded(loaded) => self.receive(*loaded),
                Input::Heard(session, heard) => self.hear(&session, heard),
                Input::Policy(prepared, ticket) => {
                    let adopted = self.adopt(*prepared).map(|()| Reply::Done).map_err(RpcError::refused);
                    self.replies.push((ticket, adopted));
                }
                Input::BadPolicy(error) => self.status.error = Some(error),
            }
            self.drain();
        }
        self.drain();
        self.commit();
        let (listening, loads) = (self.next_listening(), self.cache.loads(&self.regime));
        Output { replies: std::mem::take(&mut self.replies), loads, listening, litter: self.litter.take() }
    }

    /// When `step` next has something to do with no input.
    pub fn deadline(&self) -> Option<Moment> {
        let recovery = self.doubt.as_ref().map(|_| self.clock);
        let due = [self.cache.deadline(), self.books.seal_due(), recovery].into_iter().flatten().min();
        due.map(|due| due.max(self.timers_rest_until))
    }

    /// Later than every event.
    pub fn time(&self) -> Moment {
        self.clock
    }

    pub fn position(&self) -> u64 {
        self.books.position
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    fn fire_timers(&mut self) {
        let now = self.clock;
        if now < self.timers_rest_until {
            return;
        }
        if let Err(error) = self.recover() {
            return self.abort(&error.to_string());
        }
        if self.books.seal_due().is_some_and(|due| due <= now) {
            self.seal();
        }
        if self.doubt.is_some() {
            return;
        }
        self.cache.retry_loads(now);
        while let Some(id) = self.cache.next_due(now) {
            if let Err(Halt::Store(cause)) = self.turn(&id, |_| Ok(())) {
                return self.abort(&cause);
            }
        }
    }

    fn receive(&mut self, loaded: Loaded) {
        let id = loaded.id.clone();
        match self.cache.receive(loaded, &self.regime, self.clock) {
            (jobs, Ok(())) => self.queue.extend(jobs),
            (jobs, Err(error)) => {
                let cause = error.to_string();
                tracing::error!("cannot load a session: {}", Visible(&cause));
                let refusals =
                    jobs.into_iter().map(|job| (job.ticket, unavailable(job.command.wants_decision(), &cause)));
                self.replies.extend(refusals);
            }
        }
        self.note_words(&id);
        self.queue.extend(self.cache.released_by_all());
    }

    fn drain(&mut self) {
        while let Some(job) = self.queue.pop_front() {
            let wants_decision = job.command.wants_decision();
            match self.recover().map_err(Halt::from).and_then(|()| self.dispatch(&job.command)) {
                Ok(reply) => self.uncommitted.push((job.ticket, wants_decision, Ok(reply))),
                Err(Halt::Rejected(error)) => self.uncommitted.push((job.ticket, wants_decision, Err(error))),
                Err(Halt::Wait(session)) => self.cache.park(session, job),
                Err(Halt::WaitForAll) => self.cache.park_for_all(job),
                Err(Halt::Store(cause)) => {
                    self.replies.push((job.ticket, unavailable(wants_decision, &cause)));
                    self.abort(&cause);
                }
            }
        }
    }

    /// Runs one turn of the engine, and stages its events.
    fn turn<R>(&mut self, id: &SessionId, act: impl FnOnce(&mut Turn) -> Result<R, Fault>) -> Result<R, Halt> {
        let now = self.tick();
        let Some(cached) = self.cache.get(id) else { return Err(Halt::Wait(id.clone())) };
        let (was_live, mut events) = (cached.session.is_live(), Vec::new());
        let turn = Turn::begin(&self.regime, &mut cached.session, &mut self.books, now, &mut events);
        let result = turn.map_err(Fault::from).and_then(|mut turn| act(&mut turn));
        let wakes = events.iter().any(settles_an_approval);
        if !events.is_empty() {
            self.books.touch(id);
        }
        for event in events {
            self.books.flush |= must_flush(&self.regime, &event);
            warn_if_audited(&event);
            self.books.append(event, &mut cached.head);
        }
        if was_live && !cached.session.is_live() {
            self.books.stage(Write::Ended { view: cached.session.view(), at: now });
        }
        self.cache.reschedule(id, &self.regime, now);
        self.note_words(id);
        if wakes {
            self.queue.extend(self.cache.release(id));
        }
        result.map_err(|fault| match fault {
            Fault::Rejected(error) => Halt::Rejected(error),
            Fault::Ledger(error) => {
                self.books.touch(id);
                Halt::Store(error.to_string())
            }
        })
    }

    fn tick(&mut self) -> Moment {
        self.clock.0 += 1;
        self.clock
    }

    fn commit(&mut self) {
        if let Err(error) = self.try_commit() {
            self.abort(&error.to_string());
        }
    }

    fn try_commit(&mut self) -> Result<(), StoreError> {
        self.books.commit(self.sync, self.clock).inspect_err(|_| _ = self.doubt.get_or_insert_default())?;
        self.replies.extend(self.uncommitted.drain(..).map(|(ticket, _, reply)| (ticket, reply)));
        Ok(())
    }

    /// Forgets all that was not committed, and refuses those who were waiting on it.
    fn abort(&mut self, cause: &str) {
        tracing::error!("refusing requests, as the store has failed: {}", Visible(cause));
        self.books.discard().iter().for_each(|session| self.cache.invalidate(session));
        let refusals = self.uncommitted.drain(..).map(|(ticket, decision, _)| (ticket, unavailable(decision, cause)));
        self.replies.extend(refusals);
        self.timers_rest_until = self.clock + BACKOFF;
    }
}

fn unavailable(wants_decision: bool, cause: &str) -> Result<Reply, RpcError> {
    let reason =
        format!("The gate cannot keep its record ({cause}), so it permits nothing. Try again later, or tell the user.");
    if wants_decision {
        return Ok(Reply::Decision(Decision {
            verdict: Verdict::Deny,
            check: None,
            reason: Some(reason.into()),
            approval: None,
        }));
    }
    Err(RpcError::refused(reason))
}

fn settles_an_approval(event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) => decided.follows.is_some(),
        change => matches!(change, Change::Answered(_) | Change::Lapsed { .. } | Change::Ended { .. }),
    }
}

/// Whether forgetting the event in a power cut could let something happen twice, or give authority back.
fn must_flush(regime: &Regime, event: &Event) -> bool {
    match &event.change {
        Change::Decided(decided) if decided.verdict == Verdict::Allow => {
            regime.policy.tool(&decided.tool).is_none_or(|tool| tool.effect != Effect::Read)
        }
        // What time has ended, it would end again.
        Change::Ended { ending, .. } => matches!(ending, Ending::Closed | Ending::Revoked),
        change => matches!(change, Change::Paused { .. } | Change::LiftRevoked { .. }),
    }
}

fn warn_if_audited(event: &Event) {
    let Change::Decided(decided) = &event.change else { return };
    if let Some(finding) = decided.would() {
        let (agent, tool, message) =
            (event.session.agent(decided.agent), Visible(&decided.tool), Visible(&finding.message));
        tracing::warn!("AUDIT MODE: would {} {tool} by {agent} ({}): {message}", finding.verdict, finding.check);
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error.to_string())
    }
}
