//! Checks a recording of a whole record against a head of that record. Anyone can make a recording's own hashes, but
//! its events also give the record's chains, and those lead to the head only if they are unchanged.

use foldhash::{HashMap, HashSet};

use crate::ids::SessionId;
use crate::record::{Change, Event, GATE, Head, RecordHead, Tampering};

/// Takes a recording's events in order.
#[derive(Debug)]
pub struct Anchor {
    saved: RecordHead,
    head: RecordHead,
    chains: HashMap<SessionId, Head>,
    /// How many events there were at the latest seal.
    sealed: u64,
    /// How many events the saved head covers, once its gate's chain has been met, and whether all of it was.
    covered: Option<(u64, bool)>,
    /// The sessions that have had an event since the latest seal.
    moved: HashSet<SessionId>,
    /// The sessions that a seal names and the recording lacks, with their lengths. They must turn out to be pruned.
    absent: HashMap<SessionId, u64>,
    pruned: HashSet<SessionId>,
}

/// What a saved head shows of a recording.
#[derive(Clone, Copy, Debug)]
pub struct Anchored {
    /// How many of the events, from the first, it vouches for.
    pub covered: u64,
    /// How many sessions are missing because, as the recording says, retention pruned them.
    pub pruned: usize,
}

impl Anchor {
    /// `saved` is a head of the record, from before the recording was made.
    pub fn new(saved: RecordHead) -> Self {
        let (head, chains, moved, absent, pruned) = Default::default();
        Self { saved, head, chains, sealed: 0, covered: None, moved, absent, pruned }
    }

    /// `body` is the text of the event's change.
    pub fn add(&mut self, event: &Event, body: &str) -> Result<(), Tampering> {
        let chain = self.chains.entry(event.session.clone()).or_default();
        *chain = chain.extended(&event.session, event.at, body);
        let (length, count) = (chain.length, self.head.position + 1);
        self.head = self.head.extended(count, event, *chain);
        if event.change.payload().is_some_and(|payload| !payload.is_absent() && !payload.is_intact()) {
            return Err(Tampering::Payload { session: event.session.clone(), length });
        }
        match &event.change {
            _ if event.session != GATE => _ = self.moved.insert(event.session.clone()),
            Change::Sealed { heads } => {
                for (session, length, hash) in heads {
                    self.expect(session, Head { length: *length, hash: *hash })?;
                }
                // A seal names every session that has moved, so any other has had events added.
                if let Some(session) = self.moved.drain().min() {
                    let length = self.chains.get(&session).map_or(0, |chain| chain.length);
                    return Err(Tampering::Edited { session, length });
                }
                self.sealed = count;
            }
            Change::Pruned { sessions } => self.pruned.extend(sessions.iter().cloned()),
            _ => {}
        }
        if self.head.gate == self.saved.gate && !matches!(self.covered, Some((_, true))) {
            let is_exact = self.head.unsealed == self.saved.unsealed;
            self.covered = Some((if is_exact { count } else { self.sealed }, is_exact));
        }
        Ok(())
    }

    /// Checks what only the end can show.
    pub fn finish(self) -> Result<Anchored, Tampering> {
        if let Some((session, sealed)) = self.absent.into_iter().filter(|(id, _)| !self.pruned.contains(id)).min() {
            return Err(Tampering::Unsealed { session, sealed, found: 0 });
        }
        let (saved, found, pruned) = (self.saved.position, self.head.position, self.pruned.len());
        match self.covered {
            Some((covered, true)) if covered == saved => Ok(Anchored { covered, pruned }),
            // Pruning leaves gaps among the positions, and may have taken some of the events after the last seal.
            Some((covered, _)) if pruned > 0 => Ok(Anchored { covered, pruned }),
            _ if pruned == 0 && found < saved => Err(Tampering::CutOff { saved, found }),
            _ => Err(Tampering::Rewritten { saved }),
        }
    }

    fn expect(&mut self, session: &SessionId, sealed: Head) -> Result<(), Tampering> {
        self.moved.remove(session);
        match self.chains.get(session) {
            None => _ = self.absent.insert(session.clone(), sealed.length),
            Some(found) if *found == sealed => {}
            Some(found) => {
                let found = if found.length < sealed.length { found.length } else { 0 };
                return Err(Tampering::Unsealed { session: session.clone(), sealed: sealed.length, found });
            }
        }
        Ok(())
    }
}
