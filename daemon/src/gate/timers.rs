//! What the gate does of its own accord. Of gates that share a store, whichever comes first does it.

use std::collections::BTreeSet;

use remit_shared::record::Change;
use remit_shared::time::{Duration, Timestamp};

use super::rounds::MAX_ROUND;
use super::{Gate, Halt, Ticket};
use crate::store::{Claim, Store, StoreError};

/// The longest that an idle gate goes without hearing what the others have written.
const NEWS_EVERY: Duration = Duration::from_millis(100);

impl<S: Store, T: Ticket> Gate<S, T> {
    /// When `step` next has something to do with no input.
    pub fn deadline(&self) -> Option<Timestamp> {
        let recovery = self.doubt.as_ref().map(|_| self.clock);
        let sessions = self.cache.deadline().filter(|_| self.lag.is_none());
        let due = [sessions, self.books.seal_due(), self.news_due(), recovery].into_iter().flatten().min();
        due.map(|due| due.max(self.timers_rest_until)).into_iter().chain(self.compile_due()).min()
    }

    pub(super) fn fire_timers(&mut self) -> Result<(), String> {
        let now = self.clock;
        let is_due = |due: Option<Timestamp>| due.is_some_and(|due| due <= now);
        self.recover().map_err(|error| error.to_string())?;
        if is_due(self.news_due()) {
            self.claim(Claim::Nothing).map_err(|error| error.to_string())?;
        }
        if is_due(self.books.seal_due()) {
            self.seal_if(|gate| is_due(gate.books.seal_due())).map_err(|error| error.to_string())?;
        }
        self.cache.retry_loads(now);
        while self.lag.is_none() {
            let due: BTreeSet<_> = std::iter::from_fn(|| self.cache.next_due(now)).take(MAX_ROUND).collect();
            if due.is_empty() {
                break;
            }
            let claimed = self.claim(Claim::Sessions(due.clone(), BTreeSet::new())).map_err(|error| error.to_string());
            let fired = claimed.and_then(|()| {
                due.iter().try_for_each(|id| match self.turn(id, |_| Ok(())) {
                    Err(Halt::Store(cause)) => Err(cause),
                    _ => Ok(()),
                })
            });
            // Those that did not get their turn must get it later.
            due.iter().for_each(|id| self.cache.update(id, &self.active, now));
            fired?;
            self.try_commit().map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    /// Seals the heads of the sessions that have moved. There must be nothing uncommitted.
    pub fn seal(&mut self) {
        if let Err(error) = self.seal_if(|gate| gate.books.seal_due().is_some()) {
            self.abort(&error.to_string());
        }
    }

    /// Tries the store with a real commit: a seal, even of nothing.
    pub(super) fn probe(&mut self) {
        self.commit();
        if let Err(error) = self.seal_if(|_| true) {
            self.abort(&error.to_string());
        }
    }

    pub(super) fn seal_anyway(&mut self) -> Result<(), StoreError> {
        self.record(self.books.seal().unwrap_or(Change::Sealed { heads: Vec::new() }))
    }

    fn seal_if(&mut self, is_wanted: impl Fn(&Self) -> bool) -> Result<(), StoreError> {
        self.claim(Claim::Everything)?;
        if is_wanted(self) { self.seal_anyway() } else { self.try_commit() }
    }

    fn news_due(&self) -> Option<Timestamp> {
        self.books.store.is_shared().then(|| self.last_news + NEWS_EVERY)
    }
}
