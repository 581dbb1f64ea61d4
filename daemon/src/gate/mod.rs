//! The one synchronous step that decides. It takes waiting requests in order, commits once, and only then replies.
//!
//! It has no clock, socket or thread, and waits on nothing but its store.

mod books;
mod cache;
mod command;
mod dispatch;
mod listener;
mod news;
mod policy;
mod recovery;
mod removal;
mod rounds;
mod settings;
mod timers;

pub use cache::{Load, Loaded};
pub use command::{Action, Census, Command, Order, Reply};
pub use policy::Prepared;

use std::collections::VecDeque;

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::{Fault, Regime, Turn};
use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{Heard, Listening};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Decision, Effect, Ending, Status, Verdict};
use remit_shared::record::{Change, Event, PolicyLoaded};
use remit_shared::time::{Moment, Span};
use remit_shared::visible::Visible;

use self::books::Books;
use self::cache::Cache;
use self::listener::Listener;
use self::news::Lag;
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
    lag: Option<Lag>,
    /// When it last heard what other gates had written.
    last_news: Moment,
    queue: VecDeque<Job<T>>,
    /// Replies that may leave once the books are committed, each with whether it is a decision.
    uncommitted: Vec<(T, bool, Result<Reply, RpcError>)>,
    replies: Vec<(T, Result<Reply, RpcError>)>,
    litter: Vec<Box<dyn Send>>,
}

/// Where a reply goes.
pub trait Ticket {
    /// Nobody is listening any more, so a grant must not be collected for them.
    fn is_abandoned(&self) -> bool;
}

pub struct Job<T> {
    pub command: Command,
    /// The hash of the key that it came with, which may be revoked before its turn.
    pub key: Option<Digest>,
    pub ticket: T,
}

pub enum Input<T> {
    Job(Job<T>),
    Loaded(Box<Loaded>),
    Heard(SessionId, Heard),
    Policy(Box<Prepared>, T),
    /// Why the file on disk cannot be put in force.
    BadPolicy(Text),
    /// The policy with this hash, which another gate has put in force.
    Compiled(Fingerprint, Result<Box<Regime>, Text>),
    /// The daemons that share the store.
    Roster(Vec<DaemonView>),
    /// Asks for a real commit, to show whether the store is back.
    Probe,
}

pub struct Output<T> {
    pub replies: Vec<(T, Result<Reply, RpcError>)>,
    /// To be run elsewhere, each coming back as [`Input::Loaded`].
    pub loads: Vec<Load>,
    /// Likewise, coming back as [`Input::Heard`].
    pub listening: Option<(SessionId, Listening)>,
    /// Likewise, coming back as [`Input::Compiled`].
    pub compile: Option<PolicyLoaded>,
    /// What a reload has outdated. It is slow to free, so that too is for elsewhere.
    pub litter: Vec<Box<dyn Send>>,
}

/// Why a command has no reply yet, or none but an error.
enum Halt {
    Rejected(RpcError),
    /// Until this session is loaded, its words are heard, or one of its approvals is settled.
    Wait(SessionId),
    /// Until every live session is loaded, or the policy in force is.
    WaitForAll,
    /// Its session is not among those claimed for this round.
    Unclaimed,
    /// This gate cannot decide, though its store is sound.
    Unavailable(String),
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
            status: Status { paused: bookmark.paused, ..policy::status_of(&policy.regime, now) },
            keyring,
            sync,
            cache: Cache::new(std::mem::take(&mut bookmark.live)),
            listener: Listener::default(),
            clock: bookmark.latest.max(now),
            books: Books::new(store, bookmark, now),
            timers_rest_until: Moment::default(),
            doubt: None,
            lag: None,
            last_news: now,
            queue: VecDeque::new(),
            uncommitted: Vec::new(),
            replies: Vec::new(),
            litter: Vec::new(),
        };
        gate.regime.paused = gate.status.paused;
        gate.begin(policy)?;
        Ok(gate)
    }

    pub fn step(&mut self, inputs: Vec<Input<T>>, now: Moment) -> Output<T> {
        self.clock = self.clock.max(now);
        if self.clock >= self.timers_rest_until
            && let Err(cause) = self.fire_timers()
        {
            self.abort(&cause);
        }
        for input in inputs {
            // Or the requests that it releases would come after later ones.
            if !matches!(input, Input::Job(_)) {
                self.drain();
            }
            match input {
                Input::Job(job) => self.queue.push_back(job),
                Input::Loaded(loaded) => self.receive(*loaded),
                Input::Heard(session, heard) => self.hear(&session, heard),
                Input::Policy(prepared, ticket) => {
                    let adopted = self.adopt(*prepared).map(|()| Reply::Done).map_err(RpcError::refused);
                    self.replies.push((ticket, adopted));
                }
                Input::BadPolicy(error) => self.status.error = Some(error),
                Input::Compiled(hash, compiled) => self.receive_policy(hash, compiled),
                Input::Roster(daemons) => self.status.daemons = daemons,
                Input::Probe => self.probe(),
            }
        }
        self.drain();
        self.commit();
        let (listening, loads) = (self.next_listening(), self.cache.loads(&self.regime));
        let (replies, litter) = (std::mem::take(&mut self.replies), std::mem::take(&mut self.litter));
        Output { replies, loads, listening, compile: self.next_compile(), litter }
    }

    /// Later than every event.
    pub fn time(&self) -> Moment {
        self.clock
    }

    pub fn is_shared(&self) -> bool {
        self.books.store.is_shared()
    }

    pub fn position(&self) -> u64 {
        self.books.position
    }

    pub fn status(&self) -> &Status {
        &self.status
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
        self.queue.extend(self.cache.release_if_whole());
    }

    fn drain(&mut self) {
        while !self.queue.is_empty() {
            let round = self.next_round();
            if let Err(error) = self.prepare(&round) {
                let cause = error.to_string();
                self.abort(&cause);
                let refuse = |job: Job<T>| (job.ticket, unavailable(job.command.wants_decision(), &cause));
                // With a server that does not answer, each further round would wait for it again.
                let later = if self.books.store.is_shared() { self.queue.len() } else { 0 };
                self.replies.extend(round.into_iter().chain(self.queue.drain(..later)).map(refuse));
                continue;
            }
            let mut round = round.into_iter();
            while let Some(job) = round.next() {
                if !self.serve(job) {
                    round.by_ref().rev().for_each(|job| self.queue.push_front(job));
                }
            }
            if self.books.store.is_shared() {
                self.commit();
            }
        }
    }

    /// Returns false if the store failed, which ends the round.
    fn serve(&mut self, job: Job<T>) -> bool {
        let wants_decision = job.command.wants_decision();
        let key = job.key.map(|key| self.keyring.expect(&key)).transpose().map_err(Halt::Rejected);
        match key.and_then(|_| self.dispatch(&job.command)) {
            Ok(reply) => self.uncommitted.push((job.ticket, wants_decision, Ok(reply))),
            Err(Halt::Rejected(error)) => self.uncommitted.push((job.ticket, wants_decision, Err(error))),
            Err(Halt::Wait(session)) => self.cache.park(session, job),
            Err(Halt::WaitForAll) => self.cache.park_for_all(job),
            Err(Halt::Unclaimed) => self.queue.push_back(job),
            Err(Halt::Unavailable(cause)) => {
                self.replies.push((job.ticket, refusal(wants_decision, &format!("lags behind its fleet ({cause})"))));
            }
            Err(Halt::Store(cause)) => {
                self.replies.push((job.ticket, unavailable(wants_decision, &cause)));
                self.abort(&cause);
                return false;
            }
        }
        true
    }

    /// Runs one turn of the engine, and stages its events.
    fn turn<R>(&mut self, id: &SessionId, act: impl FnOnce(&mut Turn) -> Result<R, Fault>) -> Result<R, Halt> {
        self.expect_current_policy()?;
        let now = self.tick();
        let Some(cached) = self.cache.get(id) else { return Err(Halt::Wait(id.clone())) };
        if !self.books.holds(id) {
            return Err(Halt::Unclaimed);
        }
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

    /// Has the engine describe a session, which changes nothing and so needs no claim.
    fn look<R>(&mut self, id: &SessionId, act: impl FnOnce(&mut Turn) -> Result<R, Fault>) -> Result<R, Halt> {
        let Some(cached) = self.cache.get(id) else { return Err(Halt::Wait(id.clone())) };
        let mut none = Vec::new();
        let looked = act(&mut Turn::frozen(&self.regime, &mut cached.session, &mut self.books, self.clock, &mut none));
        looked.map_err(|fault| match fault {
            Fault::Rejected(error) => Halt::Rejected(error),
            Fault::Ledger(error) => Halt::Store(error.to_string()),
        })
    }

    fn tick(&mut self) -> Moment {
        self.clock = Moment(self.clock.max(self.books.latest).0 + 1);
        self.clock
    }

    fn commit(&mut self) {
        if let Err(error) = self.try_commit() {
            self.abort(&error.to_string());
        }
    }

    fn try_commit(&mut self) -> Result<(), StoreError> {
        let missed =
            self.books.commit(self.sync, self.clock).inspect_err(|_| _ = self.doubt.get_or_insert_default())?;
        self.replies.extend(self.uncommitted.drain(..).map(|(ticket, _, reply)| (ticket, reply)));
        self.follow(missed)
    }

    /// Forgets all that was not committed, and refuses those who were waiting on it.
    fn abort(&mut self, cause: &str) {
        tracing::error!("refusing requests, as the store has failed: {}", Visible(cause));
        if self.books.store.is_shared() {
            self.doubt.get_or_insert_default();
        }
        self.books.discard().iter().for_each(|session| self.cache.invalidate(session));
        let refusals = self.uncommitted.drain(..).map(|(ticket, decision, _)| (ticket, unavailable(decision, cause)));
        self.replies.extend(refusals);
        self.timers_rest_until = self.clock + BACKOFF;
    }
}

fn unavailable(wants_decision: bool, cause: &str) -> Result<Reply, RpcError> {
    refusal(wants_decision, &format!("cannot keep its record ({cause})"))
}

fn refusal(wants_decision: bool, state: &str) -> Result<Reply, RpcError> {
    let reason = format!("The gate {state}, so it permits nothing. Try again later, or tell the user.");
    if wants_decision {
        return Ok(Reply::Decision(Decision {
            verdict: Verdict::Deny,
            check: None,
            reason: Some(reason.into()),
            approval: None,
        }));
    }
    Err(RpcError::unavailable(reason))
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
