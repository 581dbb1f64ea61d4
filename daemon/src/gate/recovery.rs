//! A commit that reports failure may still have taken effect, so nothing more is decided until the gate has looked.

use remit_shared::engine::Regime;

use super::{Gate, Ticket};
use crate::store::{Store, StoreError};

#[derive(Default)]
pub(super) struct Doubt {
    /// The policy that the commit would have put in force.
    pub regime: Option<Regime>,
    /// The store has been seen to hold such a commit, which may not have reached the disk.
    is_unflushed: bool,
}

impl<S: Store, T: Ticket> Gate<S, T> {
    /// Makes the gate agree with its record. While there is a doubt, nothing is uncommitted.
    pub(super) fn recover(&mut self) -> Result<(), StoreError> {
        if self.doubt.is_none() {
            return Ok(());
        }
        let mut took_effect = false;
        self.books.store.events_after(self.books.position, &mut |_| took_effect = true)?;
        if took_effect {
            self.catch_up()?;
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
        tracing::warn!("a commit that reported failure had taken effect");
        let mut bookmark = self.books.store.bookmark()?;
        self.keyring.restore(std::mem::take(&mut bookmark.keys));
        (self.status.paused, self.regime.paused) = (bookmark.paused, bookmark.paused);
        self.books.resume(bookmark);
        let doubt = self.doubt.replace(Doubt { regime: None, is_unflushed: true });
        doubt.and_then(|doubt| doubt.regime).into_iter().for_each(|regime| self.put_in_force(regime));
        Ok(())
    }
}
