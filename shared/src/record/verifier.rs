//! Checking a whole record: its chains, its seals, and that all it lacks was erased or pruned.

use std::collections::{HashMap, HashSet};

use super::chain::{Head, RecordHead};
use super::event::{Change, Event, GATE};
use crate::digest::Fingerprint;
use crate::ids::SessionId;
use crate::time::Timestamp;

/// Checks a record event by event, in the order stored.
#[derive(Debug, Default)]
pub struct Verifier {
    heads: HashMap<SessionId, Head>,
    erased: HashSet<SessionId>,
    pruned: HashMap<SessionId, PrunedChain>,
    head: RecordHead,
    /// A head that was kept elsewhere, until the record reaches it.
    saved: Option<RecordHead>,
    /// Positions that no event has, in all and since the last seal.
    gaps: u64,
    has_unsealed_gap: bool,
    latest: Timestamp,
    /// With many gates, the time of the last event that bound them all.
    floor: Option<Timestamp>,
}

/// Deleting takes time, so some of a pruned session's events may remain.
#[derive(Debug, Default)]
struct PrunedChain {
    length: u64,
    remaining: u64,
}

impl Verifier {
    /// The record must lead through `saved`.
    pub fn new(saved: Option<RecordHead>) -> Self {
        Self { saved, ..Self::default() }
    }

    /// Gates that share a record decide side by side, so times ascend only across the gate's own events.
    pub fn of_many_gates(self) -> Self {
        Self { floor: Some(Timestamp::default()), ..self }
    }

    /// Takes each of the gate's events of retention, before any event is checked. They are checked in their turn.
    pub fn excuse(&mut self, change: &Change) {
        match change {
            Change::Erased { sessions } => self.erased.extend(sessions.iter().cloned()),
            Change::Pruned { sessions } => {
                self.pruned.extend(sessions.iter().map(|id| (id.clone(), PrunedChain::default())))
            }
            _ => {}
        }
        self.pruned.remove(&GATE);
    }

    /// `body` is the stored text of `event.change`, and `stored` the head that was stored with it. Returns false for
    /// what remains of a pruned session, which nothing vouches for.
    pub fn check(&mut self, position: u64, event: &Event, body: &str, stored: Head) -> Result<bool, Tampering> {
        self.advance_to(position)?;
        self.head = self.head.extended(position, event, stored);
        if let Some(pruned) = self.pruned.get_mut(&event.session) {
            (pruned.length, pruned.remaining) = (pruned.length.max(stored.length), pruned.remaining + 1);
            return Ok(false);
        }
        let (session, length) = (event.session.clone(), stored.length);
        let head = self.heads.entry(session.clone()).or_default();
        *head = head.extended(&session, event.at, body);
        if head.length != length {
            return Err(Tampering::OutOfPlace { session, expected: head.length, found: length });
        }
        if *head != stored {
            return Err(Tampering::Edited { session, length });
        }
        if event.at < self.floor.filter(|_| session != GATE).unwrap_or(self.latest) {
            return Err(Tampering::Moved { session, length });
        }
        self.latest = self.latest.max(event.at);
        self.floor = self.floor.map(|floor| if session == GATE { event.at } else { floor });
        if let Some(payload) = event.change.payload().filter(|payload| !payload.is_intact() && !payload.is_locked())
            && (payload.content().is_some() || !self.erased.contains(&session))
        {
            return Err(Tampering::Payload { session, length });
        }
        if let Change::Sealed { heads } = &event.change {
            self.has_unsealed_gap = false;
            heads.iter().try_for_each(|(id, length, hash)| self.expect(id, Head { length: *length, hash: *hash }))?;
        }
        Ok(true)
    }

    /// Checks what only the end can show, and returns the record's head.
    pub fn finish(&mut self) -> Result<RecordHead, Tampering> {
        if let Some(saved) = self.saved.filter(|saved| saved.position > self.head.position) {
            return Err(Tampering::CutOff { saved: saved.position, found: self.head.position });
        }
        self.meet_saved()?;
        let removed = self.pruned.values().map(|pruned| pruned.length.saturating_sub(pruned.remaining));
        let pruned = removed.fold(0, u64::saturating_add);
        if pruned == self.gaps { Ok(self.head) } else { Err(Tampering::Unaccounted { missing: self.gaps, pruned }) }
    }

    /// How many sessions have been checked. Pruned ones are not among them.
    pub fn sessions(&self) -> usize {
        self.heads.keys().filter(|session| **session != GATE).count()
    }

    /// How many of those have had their payloads erased.
    pub fn erased(&self) -> usize {
        self.erased.iter().filter(|session| self.heads.contains_key(session)).count()
    }

    /// How many sessions the record says were pruned.
    pub fn pruned(&self) -> usize {
        self.pruned.len()
    }

    fn advance_to(&mut self, position: u64) -> Result<(), Tampering> {
        let next = self.head.position + 1;
        if position < next || (position > next && self.pruned.is_empty()) {
            return Err(Tampering::Gap { position: next });
        }
        if self.saved.is_some_and(|saved| saved.position < position) {
            self.meet_saved()?;
        }
        self.gaps += position - next;
        self.has_unsealed_gap |= position > next;
        Ok(())
    }

    fn meet_saved(&mut self) -> Result<(), Tampering> {
        let Some(saved) = self.saved.take() else { return Ok(()) };
        // Once one of the events after the last seal is pruned, their hash cannot be made again.
        let is_whole = !self.has_unsealed_gap && self.head.position == saved.position;
        let comparable = |head: RecordHead| (head.gate, if is_whole { head.unsealed } else { Fingerprint::default() });
        if comparable(saved) == comparable(self.head) {
            return Ok(());
        }
        Err(Tampering::Rewritten { saved: saved.position })
    }

    fn expect(&mut self, session: &SessionId, sealed: Head) -> Result<(), Tampering> {
        if let Some(pruned) = self.pruned.get_mut(session) {
            pruned.length = pruned.length.max(sealed.length);
            return Ok(());
        }
        let found = self.heads.get(session).copied().unwrap_or_default();
        if found == sealed {
            return Ok(());
        }
        let found = if found.length < sealed.length { found.length } else { 0 };
        Err(Tampering::Unsealed { session: session.clone(), sealed: sealed.length, found })
    }
}

/// The first sign that a record was changed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Tampering {
    /// Positions skip or go back, and pruning cannot account for it.
    #[error("the event at position {position} was removed")]
    Gap {
        /// The first position in the record that has no event.
        position: u64,
    },
    /// The record lacks more or fewer events than were pruned.
    #[error("{missing} events are missing, and pruning removed {pruned}")]
    Unaccounted {
        /// How many positions have no event.
        missing: u64,
        /// How many events the pruned sessions have lost.
        pruned: u64,
    },
    /// A chain's events are not numbered one after another.
    #[error("event {expected} of {session} is missing or out of place: event {found} stands there")]
    OutOfPlace {
        /// The session whose chain is broken.
        session: SessionId,
        /// The number of the event that should come next in that chain.
        expected: u64,
        /// The number that is stored with the event that does.
        found: u64,
    },
    /// An event does not give the hash that is stored with it.
    #[error("event {length} of {session} was changed")]
    Edited {
        /// The session whose chain is broken.
        session: SessionId,
        /// The number of the event in that chain, from 1.
        length: u64,
    },
    /// An event is older than one that is stored before it.
    #[error("event {length} of {session} was moved after a later one")]
    Moved {
        /// The session whose chain is broken.
        session: SessionId,
        /// The number of the event in that chain, from 1.
        length: u64,
    },
    /// A payload does not give its digest, or is gone though it was not erased.
    #[error("the arguments or result of event {length} of {session} were changed or removed")]
    Payload {
        /// The session whose chain is broken.
        session: SessionId,
        /// The number of the event in that chain, from 1.
        length: u64,
    },
    /// A chain does not end where a seal says that it did.
    #[error("{session} was sealed with {sealed} events, and {found} of them remain unchanged")]
    Unsealed {
        /// The session whose chain is broken.
        session: SessionId,
        /// The length that the seal gives.
        sealed: u64,
        /// The length that the chain has, or 0 if it was rewritten.
        found: u64,
    },
    /// The record ends before the saved head.
    #[error("it was cut off: it ends at position {found}, and the saved head is at {saved}")]
    CutOff {
        /// The position of the saved head.
        saved: u64,
        /// The position of the last event.
        found: u64,
    },
    /// The record has another head at the saved position.
    #[error(
        "it does not lead to the saved head, so it was rewritten at or before position {saved}, or is another record"
    )]
    Rewritten {
        /// The position of the saved head.
        saved: u64,
    },
}
