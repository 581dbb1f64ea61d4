//! What the gate knows, and the changes that must reach several of its parts together.

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::ActivePolicy;
use remit_shared::protocol::KeyView;
use remit_shared::record::{Change, PolicyLoaded};
use remit_shared::time::Timestamp;

use super::current_policy::CurrentPolicy;
use super::sessions::{EmbeddingQueue, Loaded, SessionCache};
use super::staged_store::StagedStore;
use crate::config::SyncMode;
use crate::keys::Keyring;
use crate::store::{LiveSession, Store, StoreError};

/// What an operation works on. It holds no job, so an operation can neither see nor answer another.
pub struct State {
    pub store: StagedStore,
    pub sessions: SessionCache,
    pub embeddings: EmbeddingQueue,
    pub policy: CurrentPolicy,
    pub keyring: Keyring,
    /// When it started and how late that may really have been, if the length of the stop before was not believed.
    pub unsure_start: Option<(Timestamp, Timestamp)>,
    /// Never goes back, and never gives two turns the same time.
    clock: Timestamp,
    uncertain_commit: Option<UncertainCommit>,
    deferred_drops: Vec<Box<dyn Send>>,
}

/// A commit that reports failure may still have taken effect, and a database server that has restarted may have lost
/// some that did not wait for its disk. So after a failure, nothing more is decided until the store has been read.
#[derive(Default)]
struct UncertainCommit {
    /// The policy that the commit would have put in force.
    policy: Option<ActivePolicy>,
}

impl State {
    /// Carries on from where the store stands. The policy is not yet recorded.
    pub fn resume(
        mut store: Box<dyn Store + Send>,
        sync: SyncMode,
        active: ActivePolicy,
        keyring: Keyring,
        now: Timestamp,
    ) -> Result<Self, StoreError> {
        let mut resume_point = store.resume_point()?;
        keyring.restore(std::mem::take(&mut resume_point.keys));
        Ok(Self {
            sessions: SessionCache::new(std::mem::take(&mut resume_point.live)),
            embeddings: EmbeddingQueue::default(),
            policy: CurrentPolicy::new(
                active,
                resume_point.paused,
                std::mem::take(&mut resume_point.paused_subjects),
                now,
            ),
            keyring,
            unsure_start: None,
            clock: resume_point.latest.max(now),
            uncertain_commit: None,
            deferred_drops: Vec::new(),
            store: StagedStore::new(store, sync, resume_point, now),
        })
    }

    /// No event is later.
    pub fn now(&self) -> Timestamp {
        self.clock
    }

    pub fn advance_to(&mut self, time: Timestamp) {
        self.clock = self.clock.max(time);
    }

    /// A time for a new event, later than every other.
    pub fn tick(&mut self) -> Timestamp {
        self.clock = self.next_time();
        self.clock
    }

    /// The time that the next event will have.
    pub fn next_time(&self) -> Timestamp {
        Timestamp(self.clock.max(self.store.latest()).0 + 1)
    }

    /// Commits one event of the gate's own chain, with whatever is staged for it. The gate must have claimed
    /// everything, and have no session's events uncommitted.
    pub fn record(&mut self, change: Change) -> Result<(), StoreError> {
        let at = self.tick();
        if !matches!(change, Change::Sealed { .. }) {
            self.store.require_flush();
        }
        self.store.append_to_gate(at, change);
        self.commit()
    }

    /// Records a seal, even if no session has moved.
    pub fn record_seal(&mut self) -> Result<(), StoreError> {
        self.record(self.store.seal().unwrap_or(Change::Sealed { heads: Vec::new() }))
    }

    /// Records a policy, and only then puts it in force.
    pub fn record_policy(&mut self, active: ActivePolicy) -> Result<(), StoreError> {
        let recorded = self.record(Change::PolicyLoaded(Box::new(active.to_record())));
        match recorded {
            Ok(()) => self.put_in_force(active),
            Err(_) => self.uncertain_commit = Some(UncertainCommit { policy: Some(active) }),
        }
        recorded
    }

    pub fn commit(&mut self) -> Result<(), StoreError> {
        self.store.commit(self.clock).inspect_err(|_| self.mark_uncertain())
    }

    /// Forgets all that was not committed.
    pub fn discard(&mut self) {
        self.store.discard().iter().for_each(|session| self.sessions.invalidate(session));
    }

    /// Whether the store may not be as the gate believes. While that lasts, nothing is uncommitted.
    pub fn is_uncertain(&self) -> bool {
        self.uncertain_commit.is_some()
    }

    pub fn mark_uncertain(&mut self) {
        self.uncertain_commit.get_or_insert_default();
    }

    pub fn mark_certain(&mut self) {
        self.uncertain_commit = None;
    }

    /// Reads the keys, the pauses, the policy and the position from the store again, and returns its live sessions.
    /// The sessions and rows that a failed commit had changed were dropped when it failed.
    pub fn catch_up(&mut self) -> Result<Vec<LiveSession>, StoreError> {
        let mut resume_point = self.store.resume_point()?;
        let stored = self.store.reader()?.policy()?;
        self.restore_keys(std::mem::take(&mut resume_point.keys));
        self.policy.set_paused(resume_point.paused);
        self.policy.set_paused_subjects(std::mem::take(&mut resume_point.paused_subjects));
        let intended = self.uncertain_commit.as_mut().and_then(|commit| commit.policy.take());
        if let Some(stored) = stored {
            if let Some(active) = intended.filter(|intended| intended.policy.hash == stored.hash) {
                self.put_in_force(active);
            }
            self.follow_policy(stored, self.clock);
        }
        let live = std::mem::take(&mut resume_point.live);
        self.store.resume(resume_point);
        Ok(live)
    }

    /// Takes the keys as the store has them, and has the sessions of those that are gone ended.
    pub fn restore_keys(&mut self, keys: Vec<(Digest, KeyView)>) {
        let gone = self.keyring.restore(keys);
        self.sessions.schedule_owned_by(&gone, self.clock);
    }

    /// Takes the store's word for which policy is in force.
    pub fn follow_policy(&mut self, loaded: PolicyLoaded, now: Timestamp) {
        self.policy.follow(loaded, now);
        if !self.policy.is_outdated() {
            self.sessions.release_lists();
        }
    }

    /// Takes a policy that was compiled because the store has it in force, unless another has replaced it since.
    pub fn receive_policy(&mut self, hash: Fingerprint, compiled: Result<Box<ActivePolicy>, Text>) {
        let (in_force, protected) = self.policy.in_force();
        if !self.policy.is_outdated() || hash != in_force {
            return;
        }
        match compiled {
            Ok(mut active) => {
                active.protected = protected.clone();
                self.put_in_force(*active);
            }
            Err(cause) => {
                self.policy.fail_compile(&cause, self.clock);
                self.sessions.release_lists();
            }
        }
    }

    /// Takes a session that was folded from the store, and fails if that did.
    pub fn receive_session(&mut self, loaded: Loaded) -> Result<(), StoreError> {
        let id = loaded.session().clone();
        let Some(result) = self.sessions.receive(loaded, self.policy.active(), self.clock) else { return Ok(()) };
        self.embeddings.offer(&id, &self.sessions, self.policy.active());
        let live = self.sessions.table().get(&id).filter(|session| session.is_live());
        if live.is_some_and(|session| self.unsure_start.is_some() || self.keyring.lacks_a_key_of(session)) {
            self.sessions.schedule(&id, self.clock);
        }
        result
    }

    /// Has every session folded afresh.
    pub fn reload_sessions(&mut self) {
        self.deferred_drops.push(self.sessions.invalidate_all());
    }

    /// Evicts the sessions of keys that take too much memory. There must be nothing uncommitted.
    pub fn evict(&mut self) {
        let evicted = self.sessions.evict(self.clock);
        if !evicted.is_empty() {
            self.deferred_drops.push(Box::new(evicted));
        }
    }

    /// What a reload has outdated, or was evicted. It is slow to free, so another thread does that.
    pub fn take_deferred_drops(&mut self) -> Vec<Box<dyn Send>> {
        std::mem::take(&mut self.deferred_drops)
    }

    fn put_in_force(&mut self, active: ActivePolicy) {
        self.deferred_drops.push(Box::new(self.policy.replace(active, self.clock)));
        self.reload_sessions();
        self.sessions.release_lists();
    }
}
