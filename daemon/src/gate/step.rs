//! The gate's step: jobs are executed in batches, and their replies leave once what they did is committed.

use std::collections::BTreeSet;

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::ActivePolicy;
use remit_shared::ids::SessionId;
use remit_shared::paraphrase::{EmbeddingJob, Embeddings};
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{DaemonView, Status};
use remit_shared::record::PolicyLoaded;
use remit_shared::time::Timestamp;
use remit_shared::visible::Visible;

use super::adoption::{self, Prepared};
use super::job::{Halt, Job, Scope, StoreFailure, Unavailable};
use super::job_queue::{AdoptionTicket, JobQueue, PendingReply};
use super::sessions::{Load, Loaded, Wait};
use super::state::State;
use super::timers::{Timers, seal_if};
use super::topology::{Batching, Topology};
use crate::config::SyncMode;
use crate::keys::Keyring;
use crate::store::{Claim, Store, StoreError};

pub struct Gate {
    state: State,
    topology: Box<dyn Topology>,
    jobs: JobQueue,
    timers: Timers,
}

pub enum Input {
    Job(Job),
    Loaded(Box<Loaded>),
    Embeddings(SessionId, Embeddings),
    /// A policy to put in force.
    Policy(Box<Prepared>, AdoptionTicket),
    /// Why the file on disk cannot be put in force.
    BadPolicy(Text),
    /// The policy with this hash, which the store has in force.
    Compiled(Fingerprint, Result<Box<ActivePolicy>, Text>),
    /// The daemons that share the store.
    Daemons(Vec<DaemonView>),
    /// Asks for a real commit, to show whether the store is back.
    Probe,
}

/// What a step leaves for its caller. All but the replies is slow, and is for other threads.
pub struct Output {
    pub replies: Vec<PendingReply>,
    /// Each comes back as [`Input::Loaded`].
    pub loads: Vec<Load>,
    /// It comes back as [`Input::Embeddings`].
    pub embed: Option<(SessionId, EmbeddingJob)>,
    /// It comes back as [`Input::Compiled`].
    pub compile: Option<PolicyLoaded>,
    /// To be freed.
    pub deferred_drops: Vec<Box<dyn Send>>,
}

impl Gate {
    /// Carries on from where the store stands, and records the policy.
    pub fn start(
        store: Box<dyn Store + Send>,
        mut topology: Box<dyn Topology>,
        policy: Prepared,
        keyring: Keyring,
        sync: SyncMode,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let mut state = State::resume(store, sync, policy.active().clone(), keyring, now)?;
        adoption::adopt_at_start(&mut state, &mut *topology, policy)?;
        Ok(Self { state, topology, jobs: JobQueue::default(), timers: Timers::default() })
    }

    pub fn step(&mut self, inputs: Vec<Input>, now: Timestamp) -> Output {
        self.state.advance_to(now);
        if let Err(failure) = self.timers.fire(&mut self.state, &mut *self.topology) {
            self.abort(&failure);
        }
        self.release_waiting();
        for input in inputs {
            // Or the jobs that it releases would come after later ones.
            if !matches!(input, Input::Job(_)) {
                self.execute_ready();
            }
            self.receive(input);
            self.release_waiting();
        }
        self.execute_ready();
        self.commit();

        let state = &mut self.state;
        state.evict();
        Output {
            replies: self.jobs.take_replies(),
            embed: state.embeddings.start_next(&mut state.sessions, state.policy.active()),
            loads: state.sessions.next_loads(state.policy.active()),
            compile: state.policy.start_compile(state.now()),
            deferred_drops: state.take_deferred_drops(),
        }
    }

    /// When a step next has something to do with no input.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.timers.deadline(&self.state, &*self.topology).into_iter().chain(self.state.policy.compile_due()).min()
    }

    /// Seals the heads of the sessions that have moved, as is done before a shutdown.
    pub fn seal(&mut self) {
        self.seal_if(|due| due.is_some());
    }

    /// Has the approvals and `ttl`s from before its start run out as if that were at `possible`.
    pub fn may_have_started_at(&mut self, possible: Timestamp) {
        self.state.unsure_start = Some((self.state.now(), possible));
    }

    /// The clock has been corrected, or believed.
    pub fn trust_start(&mut self) {
        self.state.unsure_start = None;
    }

    /// The key that a job counts against and its session, as far as they are known without the store.
    pub fn origin(&self, job: &Job) -> (Text, Option<SessionId>) {
        let State { store, sessions, keyring, .. } = &self.state;
        let agent = if let Scope::Agent(token) = job.scope() { store.known_agent(token) } else { None };
        let session = agent.map(|agent| agent.session.clone());
        let owner = session.as_ref().and_then(|session| sessions.table().owner(session)).cloned();
        let sender = || Some(keyring.find(job.key()?)?.name.clone());
        (owner.or_else(sender).unwrap_or_default(), session)
    }

    /// Whether even a small step waits for a database server.
    pub fn is_remote(&self) -> bool {
        self.topology.batching() != Batching::Local
    }

    /// No event is later.
    pub fn time(&self) -> Timestamp {
        self.state.now()
    }

    /// Of the last event committed.
    pub fn position(&self) -> u64 {
        self.state.store.position()
    }

    pub fn status(&self) -> &Status {
        self.state.policy.status()
    }

    pub fn policy(&self) -> &ActivePolicy {
        self.state.policy.active()
    }

    /// Why the gate cannot decide under the policy in force, if waiting will not mend that.
    pub fn trouble(&self) -> Option<&Text> {
        self.state.policy.failure()
    }

    #[cfg(test)]
    pub fn sessions(&mut self) -> &mut super::sessions::SessionCache {
        &mut self.state.sessions
    }

    fn receive(&mut self, input: Input) {
        let state = &mut self.state;
        match input {
            Input::Job(job) => self.jobs.push(job),
            Input::Loaded(loaded) => self.receive_session(*loaded),
            Input::Embeddings(id, found) => {
                state.embeddings.finish(&id, found, &mut state.sessions, state.policy.active());
                // Its held calls may have waited for this, to be decided again.
                let now = state.now();
                state.sessions.update(&id, state.policy.active(), now);
            }
            Input::Policy(prepared, ticket) => {
                let adopted = self.adopt(*prepared);
                self.jobs.answer_adoption(ticket, adopted);
            }
            Input::BadPolicy(error) => state.policy.set_file_error(Some(error)),
            Input::Compiled(hash, compiled) => state.receive_policy(hash, compiled),
            Input::Daemons(daemons) => state.policy.set_daemons(daemons),
            Input::Probe => {
                self.commit();
                self.seal_if(|_| true);
            }
        }
    }

    fn execute_ready(&mut self) {
        while let Some(batch) = self.jobs.next_batch(self.topology.batching().most_jobs()) {
            let claimed = self.claim_for(&batch);
            self.release_waiting();
            match claimed {
                Ok(()) => self.execute_batch(batch),
                Err(error) => self.refuse_batch(batch, &error.into()),
            }
        }
    }

    fn claim_for(&mut self, batch: &[Job]) -> Result<(), StoreError> {
        let claim = match batch.first().map(Job::scope) {
            None | Some(Scope::Memory) => return Ok(()),
            Some(Scope::Agent(_) | Scope::Session(_) | Scope::Opening { .. }) => {
                return self.topology.claim_batch(&mut self.state, batch);
            }
            Some(Scope::Read) => Claim::Nothing,
            Some(Scope::Retention) => Claim::Sessions(BTreeSet::new(), BTreeSet::new()),
            Some(Scope::Everything) => Claim::Everything,
        };
        // A viewer follows on from a position, and the gate's own events are committed alone.
        self.try_commit()?;
        self.topology.claim(&mut self.state, claim)
    }

    fn execute_batch(&mut self, batch: Vec<Job>) {
        let mut batch = batch.into_iter();
        for job in batch.by_ref() {
            if let Err(failure) = self.execute(job) {
                self.abort(&failure);
                break;
            }
        }
        // A failure ends the claim, so the jobs after it need a new one.
        self.jobs.put_back(batch);
        if self.is_remote() {
            self.commit();
        }
    }

    fn execute(&mut self, mut job: Job) -> Result<(), StoreFailure> {
        let result = job.execute(&mut self.state);
        self.release_waiting();
        match result {
            Ok(()) => self.jobs.answer_after_commit(job),
            Err(Halt::Rejected(error)) => self.reject(job, error),
            Err(Halt::Wait(wait)) => self.set_aside(job, wait),
            Err(Halt::Held(session)) => match self.jobs.check_room_for_await(&session) {
                Ok(()) => self.set_aside(job, Wait::Session(session)),
                Err(error) => self.reject(job, error),
            },
            Err(Halt::Unclaimed) => self.jobs.push(job),
            Err(Halt::Unfinished) => self.jobs.put_back(std::iter::once(job)),
            Err(Halt::Lagging(cause)) => self.jobs.refuse([job], Unavailable::Lagging(&cause)),
            Err(Halt::Failed(failure)) => {
                self.jobs.refuse([job], Unavailable::Store(&failure));
                return Err(failure);
            }
        }
        Ok(())
    }

    /// Even an error waits for the commit, since it may rest on what an earlier job did.
    fn reject(&mut self, mut job: Job, error: RpcError) {
        job.reject(error);
        self.jobs.answer_after_commit(job);
    }

    fn set_aside(&mut self, job: Job, wait: Wait) {
        self.state.sessions.note_wait(&wait);
        self.jobs.set_aside(job, wait);
    }

    fn release_waiting(&mut self) {
        self.jobs.release(self.state.sessions.take_released());
    }

    fn refuse_batch(&mut self, batch: Vec<Job>, failure: &StoreFailure) {
        self.abort(failure);
        self.jobs.refuse(batch, Unavailable::Store(failure));
        // With a server that does not answer, each further batch would wait for it again.
        if self.is_remote() {
            self.jobs.refuse_ready(Unavailable::Store(failure));
        }
    }

    fn receive_session(&mut self, loaded: Loaded) {
        let wait = Wait::Session(loaded.session().clone());
        if let Err(error) = self.state.receive_session(loaded) {
            tracing::error!("cannot load a session: {}", Visible(&error));
            let waiting = self.jobs.take_waiting(&wait);
            self.jobs.refuse(waiting, Unavailable::Store(&error.into()));
        }
    }

    fn adopt(&mut self, prepared: Prepared) -> Result<(), StoreError> {
        self.commit();
        match adoption::adopt(&mut self.state, &mut *self.topology, prepared) {
            Ok(adoption) => adoption.into_result(),
            Err(error) => {
                let failure = StoreFailure::from(error);
                self.abort(&failure);
                Err(StoreError::Refused(failure.to_string()))
            }
        }
    }

    fn seal_if(&mut self, is_wanted: impl FnOnce(Option<Timestamp>) -> bool) {
        if let Err(error) = seal_if(&mut self.state, &mut *self.topology, is_wanted) {
            self.abort(&error.into());
        }
    }

    fn commit(&mut self) {
        if let Err(error) = self.try_commit() {
            self.abort(&error.into());
        }
        self.release_waiting();
    }

    fn try_commit(&mut self) -> Result<(), StoreError> {
        self.state.commit()?;
        self.jobs.answer_committed();
        self.topology.after_commit(&mut self.state)
    }

    /// Forgets all that was not committed, and refuses the jobs whose replies rested on it.
    fn abort(&mut self, failure: &StoreFailure) {
        tracing::error!("refusing requests, as the store has failed: {}", Visible(failure));
        self.topology.after_failure(&mut self.state);
        self.state.discard();
        self.jobs.refuse_uncommitted(Unavailable::Store(failure));
        self.timers.back_off(self.state.now());
    }
}
