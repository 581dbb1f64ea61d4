//! A commit that reports failure may still have taken effect, and a database server that has restarted may have lost
//! some that did not wait for its disk. So after a failure, nothing more is decided until the gate has looked.

use remit_shared::engine::ActivePolicy;

use super::{Gate, Ticket};
use crate::store::{Store, StoreError};

#[derive(Default)]
pub(super) struct Doubt {
    /// The policy that the commit would have put in force.
    pub active: Option<ActivePolicy>,
    /// The store has been seen to hold such a commit, which may not have reached the disk.
    is_unflushed: bool,
}

impl<S: Store, T: Ticket> Gate<S, T> {
    /// Makes the gate agree with its record. While there is a doubt, nothing is uncommitted.
    pub(super) fn recover(&mut self) -> Result<(), StoreError> {
        if self.doubt.is_none() {
            return Ok(());
        }
        if self.books.store.is_shared() {
            self.catch_up()?;
        } else if self.books.store.reader()?.last_position()? > self.books.position {
            tracing::warn!("a commit that reported failure had taken effect");
            self.catch_up()?;
            self.doubt = Some(Doubt { active: None, is_unflushed: true });
        }
        // A call that is sent again is told what the record says, and that must first survive a power cut.
        if self.doubt.as_ref().is_some_and(|doubt| doubt.is_unflushed) {
            self.books.flush = true;
            self.seal_anyway()?;
        }
        self.doubt = None;
        Ok(())
    }

    /// The sessions and rows that the commit changed were dropped when it failed. This is for the rest.
    fn catch_up(&mut self) -> Result<(), StoreError> {
        let mut bookmark = self.books.store.bookmark()?;
        let policy = self.books.store.reader()?.policy()?;
        self.restore_keys(std::mem::take(&mut bookmark.keys));
        (self.status.paused, self.active.paused) = (bookmark.paused, bookmark.paused);
        let meant = self.doubt.as_mut().and_then(|doubt| doubt.active.take());
        if let Some(active) = meant.filter(|meant| policy.as_ref().is_some_and(|it| it.hash == meant.policy.hash)) {
            self.put_in_force(active);
        }
        if self.books.store.is_shared() {
            self.litter.push(self.cache.invalidate_all());
            self.cache.expect(std::mem::take(&mut bookmark.live));
        }
        policy.into_iter().for_each(|policy| self.follow_policy(policy, self.clock));
        self.books.resume(bookmark);
        Ok(())
    }
}
