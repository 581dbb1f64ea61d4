//! A large result is written in pieces before the commit that records it, so that no one commit is long.
//!
//! Only that commit knows whether the result holds a secret. So the pieces are encrypted under a key of their own, which
//! is stored in the result's place if it holds none. Otherwise they are deleted, and were never readable.

use std::sync::Arc;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use remit_shared::digest::{Digest, Hash};
use remit_shared::record::Payload;

use super::error::StoreError;
use super::sql::{Database, values};

const PIECE_BYTES: usize = 256 << 10;
/// A shorter result is written at once.
const MIN_SPLIT_BYTES: usize = 1 << 20;
/// Starts a reference. No JSON text does.
const MARK: u8 = 0xff;
pub(super) const REFERENCE_BYTES: u64 = 65;

/// What the table `payloads` holds in the place of such a result.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub payload: Digest,
    key: Hash<32>,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub reference: Reference,
    pub number: usize,
    pub bytes: Arc<[u8]>,
    /// The length of the whole result.
    pub whole_bytes: usize,
}

impl Reference {
    /// None for a payload that is not worth splitting.
    pub fn new(payload: &Payload) -> Option<Self> {
        let is_large = payload.content().is_some_and(|(_, text)| text.len() >= MIN_SPLIT_BYTES);
        is_large.then(|| Self { payload: payload.digest(), key: Hash(rand::random()) })
    }

    /// None past the last.
    pub fn piece(self, payload: &Payload, number: usize) -> Option<Piece> {
        let text = payload.content()?.1.as_bytes();
        let bytes = self.cipher().encrypt(&nonce(number), text.chunks(PIECE_BYTES).nth(number)?).ok()?;
        Some(Piece { reference: self, number, bytes: bytes.into(), whole_bytes: text.len() })
    }

    /// None for stored bytes that are a payload itself.
    pub(super) fn read(stored: &[u8]) -> Option<Self> {
        let (payload, key) = stored.strip_prefix(&[MARK])?.split_first_chunk()?;
        Some(Self { payload: Hash(*payload), key: Hash(key.try_into().ok()?) })
    }

    pub(super) fn to_bytes(self) -> Vec<u8> {
        [&[MARK], self.payload.0.as_slice(), &self.key.0].concat()
    }

    /// The result. It ends before a piece that was altered, and so no longer has its event's digest.
    pub(super) fn join(self, database: &dyn Database) -> Result<Vec<u8>, StoreError> {
        let (cipher, mut whole) = (self.cipher(), Vec::new());
        let query = "SELECT body FROM pieces WHERE payload = ?1 ORDER BY number";
        database.scan(query, values![self.payload], |(piece,): (Vec<u8>,)| {
            let plain = cipher.decrypt(&nonce(whole.len() / PIECE_BYTES), piece.as_slice());
            Ok(plain.map(|plain| whole.extend(plain)).is_ok())
        })?;
        Ok(whole)
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.key.0.into())
    }
}

pub(super) fn count_of(whole_bytes: usize) -> usize {
    whole_bytes.div_ceil(PIECE_BYTES)
}

fn nonce(number: usize) -> XNonce {
    let mut bytes = [0; 24];
    bytes.iter_mut().zip((number as u64).to_le_bytes()).for_each(|(to, from)| *to = from);
    bytes.into()
}
