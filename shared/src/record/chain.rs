//! The hash chains that make an altered record show.

use std::collections::HashMap;

use super::{Change, Event, GATE};
use crate::digest::Digest;
use crate::ids::SessionId;
use crate::time::Moment;

/// The end of a chain: how many events it has, and the hash of the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub length: u64,
    pub hash: Digest,
}

impl Head {
    /// The head once `body`, an event's change as it is stored, has been added.
    pub fn extended(self, session: &SessionId, at: Moment, body: &str) -> Self {
        let length = self.length + 1;
        let parts = [&self.hash.0, session.0.as_bytes(), &length.to_le_bytes(), &at.0.to_le_bytes(), body.as_bytes()];
        Self { length, hash: Digest::of(&parts) }
    }
}

/// Checks a record event by event, in the order stored.
#[derive(Debug, Default)]
pub struct Verifier {
    heads: HashMap<SessionId, Head>,
    position: u64,
    latest: Moment,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Tampering {
    #[error("the event at position {position} was removed")]
    Gap { position: u64 },
    #[error("event {expected} of {session} is missing or out of place: event {found} stands there")]
    OutOfPlace { session: SessionId, expected: u64, found: u64 },
    #[error("event {length} of {session} was changed")]
    Edited { session: SessionId, length: u64 },
    #[error("event {length} of {session} was moved after a later one")]
    Moved { session: SessionId, length: u64 },
    #[error("the arguments or result of event {length} of {session} were changed or removed")]
    Payload { session: SessionId, length: u64 },
    #[error("{session} was sealed with {sealed} events, and {found} of them remain unchanged")]
    Unsealed { session: SessionId, sealed: u64, found: u64 },
}

impl Verifier {
    /// `body` is the stored text of `event.change`, and `stored` the head that was stored with it.
    pub fn check(&mut self, position: u64, event: &Event, body: &str, stored: Head) -> Result<(), Tampering> {
        let (session, length) = (event.session.clone(), stored.length);
        self.position += 1;
        if position != self.position {
            return Err(Tampering::Gap { position: self.position });
        }
        let head = self.heads.entry(session.clone()).or_default();
        *head = head.extended(&session, event.at, body);
        if head.length != length {
            return Err(Tampering::OutOfPlace { session, expected: head.length, found: length });
        }
        if *head != stored {
            return Err(Tampering::Edited { session, length });
        }
        if event.at < std::mem::replace(&mut self.latest, event.at) {
            return Err(Tampering::Moved { session, length });
        }
        if event.change.payload().is_some_and(|payload| !payload.is_intact()) {
            return Err(Tampering::Payload { session, length });
        }
        match &event.change {
            Change::Sealed { heads } => heads
                .iter()
                .try_for_each(|(session, length, hash)| self.expect(session, Head { length: *length, hash: *hash })),
            _ => Ok(()),
        }
    }

    pub fn sessions(&self) -> usize {
        self.heads.keys().filter(|session| **session != GATE).count()
    }

    fn expect(&self, session: &SessionId, sealed: Head) -> Result<(), Tampering> {
        let found = self.heads.get(session).copied().unwrap_or_default();
        if found == sealed {
            return Ok(());
        }
        let found = if found.length < sealed.length { found.length } else { 0 };
        Err(Tampering::Unsealed { session: session.clone(), sealed: sealed.length, found })
    }
}
