//! Takes in what other gates have written, so that this one has every live session and the policy in force.

use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::engine::ActivePolicy;
use remit_shared::record::{Change, GATE, PolicyLoaded};
use remit_shared::time::{Duration, Timestamp};
use remit_shared::visible::Visible;

use super::turns::{ends_earlier_tokens, settles_an_approval};
use super::{Gate, Halt, Ticket};
use crate::store::{Store, StoreError, Stored};

const COMPILE_AGAIN_AFTER: Duration = Duration::from_secs(10);

/// A policy that is in force, and that this gate has yet to compile. It decides nothing meanwhile, since it would not
/// keep up the ledger rows that the policy needs.
pub(super) struct Lag {
    pub loaded: PolicyLoaded,
    /// None while it is being compiled.
    compile_at: Option<Timestamp>,
    failure: Option<Text>,
}

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn follow(&mut self, news: Vec<Stored>) -> Result<(), StoreError> {
        for stored in news {
            self.books.position = self.books.position.max(stored.position);
            self.books.note(&stored.event, stored.head);
            self.clock = self.clock.max(stored.event.at);
            if stored.event.session == GATE {
                self.follow_gate(stored.event.change, stored.event.at)?;
                continue;
            }
            if ends_earlier_tokens(&stored.event) {
                self.books.forget_tokens();
            }
            let (id, wakes) = (stored.event.session.clone(), settles_an_approval(&stored.event));
            if self.cache.follow(stored, &self.active, self.clock) && wakes {
                self.queue.extend(self.cache.release(&id));
            }
        }
        Ok(())
    }

    fn follow_gate(&mut self, change: Change, at: Timestamp) -> Result<(), StoreError> {
        match change {
            Change::PolicyLoaded(loaded) => self.follow_policy(*loaded, at),
            Change::Paused { paused, .. } => (self.status.paused, self.active.paused) = (paused, paused),
            Change::KeyAdded { .. } | Change::KeyRevoked { .. } => {
                let keys = self.books.store.reader()?.keys()?;
                self.restore_keys(keys);
            }
            Change::Erased { .. } | Change::Pruned { .. } => self.books.forget_tokens(),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn follow_policy(&mut self, loaded: PolicyLoaded, now: Timestamp) {
        match &mut self.lag {
            _ if loaded.hash == self.active.policy.hash => {
                (self.active.protected, self.lag) = (loaded.protected, None);
                self.queue.extend(self.cache.release_for_all());
            }
            Some(lag) if lag.loaded.hash == loaded.hash => lag.loaded = loaded,
            lag => *lag = Some(Lag { loaded, compile_at: Some(now), failure: None }),
        }
    }

    pub(super) fn compile_due(&self) -> Option<Timestamp> {
        self.lag.as_ref()?.compile_at
    }

    pub(super) fn next_compile(&mut self) -> Option<PolicyLoaded> {
        let lag = self.lag.as_mut()?;
        lag.compile_at.take_if(|due| *due <= self.clock).map(|_| lag.loaded.clone())
    }

    pub(super) fn receive_policy(&mut self, hash: Fingerprint, compiled: Result<Box<ActivePolicy>, Text>) {
        let Some(lag) = self.lag.as_mut().filter(|lag| lag.loaded.hash == hash) else { return };
        match compiled {
            Ok(mut active) => {
                active.protected = lag.loaded.protected.clone();
                self.put_in_force(*active);
            }
            Err(cause) => {
                let failure = format!("it cannot load the policy in force: {cause}");
                tracing::error!("denying every call, as {}", Visible(&failure));
                (lag.failure, lag.compile_at) = (Some(failure.into()), Some(self.clock + COMPILE_AGAIN_AFTER));
            }
        }
        self.queue.extend(self.cache.release_for_all());
    }

    /// Why the gate cannot decide under the policy in force, if waiting will not mend that.
    pub fn trouble(&self) -> Option<&Text> {
        self.lag.as_ref()?.failure.as_ref()
    }

    pub(super) fn expect_current_policy(&self) -> Result<(), Halt> {
        match &self.lag {
            None => Ok(()),
            Some(Lag { failure: None, .. }) => Err(Halt::WaitForAll),
            Some(Lag { failure: Some(failure), .. }) => Err(Halt::Unavailable(failure.to_string())),
        }
    }
}
