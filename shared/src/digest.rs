//! BLAKE3 digests: long ones for the record's chains, short ones for naming things.

use std::fmt;
use std::str::FromStr;

use crate::Text;
use crate::json::Json;

/// A hash of `BYTES` bytes. It is written and stored in hexadecimal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hash<const BYTES: usize>(pub [u8; BYTES]);

/// Commits to content: a link in a chain, a payload or a token.
pub type Digest = Hash<32>;

/// Stands for content: a policy, a ledger row or a call's arguments.
pub type Fingerprint = Hash<16>;

impl<const BYTES: usize> Hash<BYTES> {
    /// Hashes `parts` as a [`Hasher`] would.
    pub fn of(parts: &[&[u8]]) -> Self {
        parts.iter().fold(&mut Hasher::default(), |hasher, part| hasher.part(part)).finish()
    }

    /// The first eight digits, which is enough for a person to tell two apart.
    pub fn short(&self) -> String {
        self.to_string().chars().take(8).collect()
    }
}

impl<const BYTES: usize> Default for Hash<BYTES> {
    fn default() -> Self {
        Self([0; BYTES])
    }
}

impl<const BYTES: usize> fmt::Display for Hash<BYTES> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(const_hex::Buffer::<BYTES>::new().format(&self.0))
    }
}

impl<const BYTES: usize> fmt::Debug for Hash<BYTES> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl<const BYTES: usize> FromStr for Hash<BYTES> {
    type Err = const_hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut bytes = [0; BYTES];
        const_hex::decode_to_slice(text, &mut bytes).map(|()| Self(bytes))
    }
}

crate::serde_as_text!(Digest);
crate::serde_as_text!(Fingerprint);

/// Hashes a sequence of parts so that no other sequence gives the same input.
///
/// It gathers them first, since most are a few bytes and BLAKE3 is much quicker given them all at once.
#[derive(Clone)]
pub struct Hasher(Vec<u8>);

impl Default for Hasher {
    fn default() -> Self {
        Self(Vec::with_capacity(256))
    }
}

impl Hasher {
    /// Adds the part's length and then its bytes.
    pub fn part(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        let part = part.as_ref();
        self.count(part.len()).0.extend_from_slice(part);
        self
    }

    /// Takes no account of the order of an object's keys.
    pub(crate) fn json(&mut self, json: &Json) -> &mut Self {
        match json {
            Json::Null => self.part("null"),
            Json::Boolean(value) => self.part(if *value { "true" } else { "false" }),
            Json::Number(digits) => self.part("number").part(digits.as_bytes()),
            Json::Text(text) => self.part("text").part(text.as_bytes()),
            Json::List(items) => items.iter().fold(self.part("list").count(items.len()), Self::json),
            Json::Object(members) => self.part("object").members(members),
        }
    }

    /// The members of an object, in the order of their keys.
    pub(crate) fn members(&mut self, members: &[(Text, Json)]) -> &mut Self {
        let mut sorted: Vec<_> = members.iter().collect();
        sorted.sort_by_key(|(key, _)| key);
        sorted.iter().fold(self.count(members.len()), |hasher, (key, value)| hasher.part(key.as_bytes()).json(value))
    }

    pub(crate) fn count(&mut self, count: usize) -> &mut Self {
        self.0.extend_from_slice(&(count as u64).to_le_bytes());
        self
    }

    /// The first `BYTES` bytes of the hash of all that was added.
    pub fn finish<const BYTES: usize>(&self) -> Hash<BYTES> {
        let mut bytes = [0; BYTES];
        bytes.iter_mut().zip(blake3::hash(&self.0).as_bytes()).for_each(|(to, from)| *to = *from);
        Hash(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_a_boundary_changes_the_hash() {
        assert_ne!(Digest::of(&[b"ab", b"c"]), Digest::of(&[b"a", b"bc"]));
    }
}
