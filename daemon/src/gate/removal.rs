//! Retention's changes to the store. The record says what will be removed before anything is.

use remit_shared::record::Change;

use super::{Gate, Halt, Ticket};
use crate::store::{Depth, Removal, Store, Write};

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn remove(&mut self, removal: &Removal) -> Result<(), Halt> {
        self.try_commit()?;
        let Removal::Begin(depth, sessions) = removal.clone() else {
            self.books.stage(Write::Removal(removal.clone()));
            return Ok(self.try_commit()?);
        };
        // A seal is how the record knows how many events a pruned session had.
        self.books.seal().map(|seal| self.record(seal)).transpose()?;
        self.books.forget_tokens();
        self.books.stage(Write::Removal(removal.clone()));
        Ok(self.record(match depth {
            Depth::Erase => Change::Erased { sessions },
            Depth::Prune => Change::Pruned { sessions },
        })?)
    }
}
