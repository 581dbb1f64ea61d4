//! Retention's changes to the store. The record says what will be removed before anything is.

use remit_shared::ids::SessionId;
use remit_shared::record::Change;

use super::{Gate, Halt, Ticket};
use crate::store::{Claim, Depth, Removal, Store, Write};

impl<S: Store, T: Ticket> Gate<S, T> {
    pub(super) fn remove(&mut self, removal: &Removal) -> Result<(), Halt> {
        let Removal::Begin(depth, mut sessions) = removal.clone() else {
            self.books.stage(Write::Removal(removal.clone()));
            return Ok(self.try_commit()?);
        };
        // A seal is how the record knows how many events a pruned session had.
        while let Some(seal) = self.books.seal().filter(|seal| seals_any(seal, &sessions)) {
            self.record(seal)?;
            self.claim(Claim::Everything)?;
        }
        // One may have been reopened since it was found to be due.
        let reopened = self.books.store.reader()?.live_among(&sessions)?;
        sessions.retain(|session| !reopened.contains(session));
        if sessions.is_empty() {
            return Ok(self.try_commit()?);
        }
        self.books.forget_tokens();
        self.books.stage(Write::Removal(Removal::Begin(depth, sessions.clone())));
        Ok(self.record(match depth {
            Depth::Erase => Change::Erased { sessions },
            Depth::Prune => Change::Pruned { sessions },
        })?)
    }
}

fn seals_any(seal: &Change, sessions: &[SessionId]) -> bool {
    matches!(seal, Change::Sealed { heads } if heads.iter().any(|(id, ..)| sessions.contains(id)))
}
