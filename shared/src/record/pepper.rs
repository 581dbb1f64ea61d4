//! Keeps fingerprints from giving secrets away.

use crate::digest::{Digest, Fingerprint};

/// A secret that is mixed into a stored fingerprint, so that nobody without it can try guesses against that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pepper(Digest);

impl Pepper {
    /// The secret must be random, and stay the same for as long as the fingerprints are stored.
    pub fn new(secret: Digest) -> Self {
        Self(secret)
    }

    /// Tells this one from another, and may be stored.
    pub fn id(self) -> Fingerprint {
        Fingerprint::of(&[&self.0.0])
    }

    /// The fingerprint to store in place of this one.
    pub(crate) fn mix(self, fingerprint: Fingerprint) -> Fingerprint {
        Fingerprint::of(&[&self.0.0, &fingerprint.0])
    }
}

impl std::fmt::Debug for Pepper {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Pepper").field(&self.id()).finish()
    }
}
