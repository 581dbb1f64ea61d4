//! The one synchronous step that decides. It takes waiting requests in order, commits once, and only then replies.
//!
//! It has no clock, socket or thread, and waits on nothing but its store.

mod books;
mod cache;
mod command;
mod dispatch;
mod listener;
mod load;
mod news;
mod policy;
mod recovery;
mod removal;
mod residents;
mod rounds;
mod settings;
#[cfg(test)]
mod tests;
mod timers;
mod turns;
mod usage;

pub use command::{Action, Census, Command, Order, Reply};
pub use load::{Load, Loaded};
pub use policy::Prepared;
#[cfg(test)]
pub use usage::KeyLimits;

use std::collections::VecDeque;

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::ActivePolicy;
use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{Embeddings, Listening};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Decision, Status, Verdict};
use remit_shared::record::PolicyLoaded;
use remit_shared::time::{Duration, Timestamp};
use remit_shared::visible::Visible;

use self::books::Books;
use self::cache::{Arrival, Cache};
use self::listener::Listener;
use self::news::Lag;
use self::recovery::Doubt;
use crate::SyncMode;
use crate::keys::Keyring;
use crate::store::{Store, StoreError};

/// How long timers rest after the store has failed, so that they do not spin on it.
const BACKOFF: Duration = Duration::from_secs(1);

pub struct Gate<S, T> {
    active: ActivePolicy,
    status: Status,
    keyring: Keyring,
    sync: SyncMode,
    books: Books<S>,
    cache: Cache<T>,
    listener: Listener,
    /// Never goes back, and never gives two turns the same moment.
    clock: Timestamp,
    timers_rest_until: Timestamp,
    /// When it started and how late that may really have been, if the length of the stop before was not believed.
    unsure_start: Option<(Timestamp, Timestamp)>,
    /// From a failed commit until the gate knows what came of it.
    doubt: Option<Doubt>,
    lag: Option<Lag>,
    /// When it last heard what other gates had written.
    last_news: Timestamp,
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
    Embeddings(SessionId, Embeddings),
    Policy(Box<Prepared>, T),
    /// Why the file on disk cannot be put in force.
    BadPolicy(Text),
    /// The policy with this hash, which another gate has put in force.
    Compiled(Fingerprint, Result<Box<ActivePolicy>, Text>),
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
    /// What a reload has outdated, or was evicted. It is slow to free, so that too is for elsewhere.
    pub litter: Vec<Box<dyn Send>>,
}

/// Why a command has no reply yet, or none but an error.
enum Halt {
    Rejected(RpcError),
    /// Until this session is loaded, its words are heard, or one of its approvals is settled.
    Wait(SessionId),
    /// Until the sessions that it lists are loaded, or the policy in force is.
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
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let mut bookmark = store.bookmark()?;
        keyring.restore(std::mem::take(&mut bookmark.keys));
        let mut gate = Self {
            active: policy.active.clone(),
            status: Status { paused: bookmark.paused, ..policy::status_of(&policy.active, now) },
            keyring,
            sync,
            cache: Cache::new(std::mem::take(&mut bookmark.live)),
            listener: Listener::default(),
            clock: bookmark.latest.max(now),
            books: Books::new(store, bookmark, now),
            timers_rest_until: Timestamp::default(),
            unsure_start: None,
            doubt: None,
            lag: None,
            last_news: now,
            queue: VecDeque::new(),
            uncommitted: Vec::new(),
            replies: Vec::new(),
            litter: Vec::new(),
        };
        gate.active.paused = gate.status.paused;
        gate.begin(policy)?;
        Ok(gate)
    }

    pub fn step(&mut self, inputs: Vec<Input<T>>, now: Timestamp) -> Output<T> {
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
                Input::Embeddings(session, heard) => self.hear(&session, heard),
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
        let evicted = self.cache.evict(self.clock);
        if !evicted.is_empty() {
            self.litter.push(Box::new(evicted));
        }
        let (listening, loads) = (self.next_listening(), self.cache.loads(&self.active));
        let (replies, litter) = (std::mem::take(&mut self.replies), std::mem::take(&mut self.litter));
        Output { replies, loads, listening, compile: self.next_compile(), litter }
    }

    /// Has the approvals and `ttl`s from before its start run out as if that were at `possible`.
    pub fn may_have_started_at(&mut self, possible: Timestamp) {
        self.unsure_start = Some((self.clock, possible));
    }

    /// The clock has been corrected, or believed.
    pub fn trust_start(&mut self) {
        self.unsure_start = None;
    }

    /// The key that a job counts against and its session, as far as they are known without the store.
    pub fn origin(&self, job: &Job<T>) -> (Text, Option<SessionId>) {
        let Command::Agent { token, .. } = &job.command else { return (self.name_of(job), None) };
        let session = self.books.known_agent(token).map(|agent| agent.session.clone());
        let owner = session.as_ref().and_then(|session| self.cache.residents.owner(session));
        (owner.cloned().unwrap_or_else(|| self.name_of(job)), session)
    }

    fn name_of(&self, job: &Job<T>) -> Text {
        job.key.and_then(|key| self.keyring.find(&key)).map(|key| key.name.clone()).unwrap_or_default()
    }

    #[cfg(test)]
    pub fn set_key_limits(&mut self, limits: KeyLimits) {
        self.cache.residents.usage.limits = limits;
    }

    /// Later than every event.
    pub fn time(&self) -> Timestamp {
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
        let Some(Arrival { jobs, result, completes_a_list }) = self.cache.receive(loaded, &self.active, self.clock)
        else {
            return;
        };
        match result {
            Ok(()) => self.queue.extend(jobs),
            Err(error) => {
                let cause = error.to_string();
                tracing::error!("cannot load a session: {}", Visible(&cause));
                let refusals =
                    jobs.into_iter().map(|job| (job.ticket, unavailable(job.command.wants_decision(), &cause)));
                self.replies.extend(refusals);
            }
        }
        self.note_words(&id);
        let live = self.cache.residents.get(&id).filter(|session| session.is_live());
        if live.is_some_and(|session| self.unsure_start.is_some() || !self.keyring.owns(session)) {
            self.cache.residents.wake(&id, self.clock);
        }
        if completes_a_list {
            self.queue.extend(self.cache.release_for_all());
        }
    }

    fn tick(&mut self) -> Timestamp {
        self.clock = Timestamp(self.clock.max(self.books.latest).0 + 1);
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

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Store(error.to_string())
    }
}
