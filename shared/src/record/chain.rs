//! The hash chains that make an altered record show.

use std::fmt;
use std::str::FromStr;

use super::event::{Change, Event, GATE};
use crate::digest::{Digest, Fingerprint};
use crate::ids::SessionId;
use crate::time::Timestamp;

/// The end of one chain. The default is that of an empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Head {
    /// How many events the chain has.
    pub length: u64,
    /// The hash of the last event, which covers all before it.
    pub hash: Digest,
}

/// The end of a whole record. Kept elsewhere, it later shows whether the record was cut off or rewritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordHead {
    pub(crate) position: u64,
    /// Of the gate's chain, and so of all that it has sealed.
    pub(crate) gate: Fingerprint,
    /// Of the sessions' events since the last seal.
    pub(crate) unsealed: Fingerprint,
}

/// A text is not a [`RecordHead`].
#[derive(Debug, thiserror::Error)]
#[error("a head is what `remit verify` prints: a number and two hashes of 32 digits, joined by hyphens")]
pub struct BadHead;

impl Head {
    /// The head once `body`, an event's change as it is stored, has been added.
    pub fn extended(self, session: &SessionId, at: Timestamp, body: &str) -> Self {
        let length = self.length + 1;
        let parts = [&self.hash.0, session.0.as_bytes(), &length.to_le_bytes(), &at.0.to_le_bytes(), body.as_bytes()];
        Self { length, hash: Digest::of(&parts) }
    }
}

impl RecordHead {
    pub(crate) fn extended(self, position: u64, event: &Event, Head { hash, .. }: Head) -> Self {
        if event.session != GATE {
            return Self { position, unsealed: Fingerprint::of(&[&self.unsealed.0, &hash.0]), ..self };
        }
        let unsealed = if matches!(event.change, Change::Sealed { .. }) { Default::default() } else { self.unsealed };
        Self { position, gate: Fingerprint::of(&[&hash.0]), unsealed }
    }
}

impl fmt::Display for RecordHead {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}-{}", self.position, self.gate, self.unsealed)
    }
}

impl FromStr for RecordHead {
    type Err = BadHead;

    fn from_str(text: &str) -> Result<Self, BadHead> {
        let read = || {
            let (position, hashes) = text.trim().split_once('-')?;
            let (gate, unsealed) = hashes.split_once('-')?;
            Some(Self { position: position.parse().ok()?, gate: gate.parse().ok()?, unsealed: unsealed.parse().ok()? })
        };
        read().ok_or(BadHead)
    }
}

crate::serde_as_text!(RecordHead);
