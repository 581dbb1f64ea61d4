//! Encrypts the payloads that hold secrets, under a key that is kept beside the database and not in it.
//!
//! Under a policy that marks no secrets, a payload is stored with a fallback: its masked copy, in the clear. So a
//! credential that an agent happens to meet does not make the record depend on the key.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use chacha20poly1305::aead::{Aead, KeyInit, Payload as Message};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use remit_shared::digest::{Digest, Fingerprint, Hash};
use remit_shared::record::{Payload, Pepper, Salt};

use super::error::{KeyError, StoreError};
use super::sql::{Database, values};
use crate::state_folder::FileError;

const KEY_FILE: &str = "secrets.key";
/// Long enough for random ones never to repeat.
const NONCE_BYTES: usize = 24;
/// Starts a payload with a fallback, where any other has its nonce. The content's digest, the key's id, the masked copy
/// and a line break follow, and then the encrypted content.
const FALLBACK: &[u8; 16] = b"remit fallback 1";

/// The file that holds the key. It reads the key when that is first needed, and then keeps it.
#[derive(Clone)]
pub struct KeyFile {
    path: PathBuf,
    key: Arc<OnceLock<Key>>,
}

impl KeyFile {
    pub fn of(state: &Path) -> Self {
        Self { path: state.join(KEY_FILE), key: Arc::default() }
    }

    /// Makes the key, unless there is one or the record depends on one, and checks it.
    pub fn ensure_key(&self, database: &dyn Database) -> Result<(), StoreError> {
        if !self.path.exists() && key_in_use(database)?.is_none() {
            self.make_key().map_err(|cause| KeyError::File(FileError { path: self.path.clone(), cause }))?;
        }
        self.key(database).map(drop)
    }

    pub fn key(&self, database: &dyn Database) -> Result<&Key, StoreError> {
        if let Some(key) = self.key.get() {
            return Ok(key);
        }
        let key = self.read_key()?;
        self.check(&key, database)?;
        Ok(self.key.get_or_init(|| key))
    }

    /// Fails if the record depends on another key.
    pub fn check<'a>(&self, key: &'a Key, database: &dyn Database) -> Result<&'a Key, StoreError> {
        let is_wrong = key_in_use(database)?.is_some_and(|id| id != key.pepper.id());
        if is_wrong { Err(KeyError::Wrong(self.path.clone()).into()) } else { Ok(key) }
    }

    /// Puts stored bytes back beside their digest. False if they were altered, or belong to another payload.
    pub fn decrypt(&self, database: &dyn Database, bytes: &[u8], payload: &mut Payload) -> Result<bool, StoreError> {
        let Some(rest) = bytes.strip_prefix(FALLBACK) else {
            return Ok(self.key(database)?.decrypt(bytes, payload).is_some());
        };
        let key = match self.key(database) {
            Err(StoreError::Key(_)) => None,
            key => Some(key?),
        };
        Ok(decrypt_with_fallback(key, rest, payload).is_some())
    }

    fn read_key(&self) -> Result<Key, KeyError> {
        let path = self.path.clone();
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(KeyError::Missing(path)),
            Err(cause) => return Err(KeyError::File(FileError { path, cause })),
        };
        let root: Digest = String::from_utf8_lossy(&bytes).trim().parse().map_err(|_| KeyError::Damaged(path))?;
        let derived = |purpose: &str| Digest::of(&[purpose.as_bytes(), &root.0]);
        Ok(Key {
            cipher: XChaCha20Poly1305::new(&derived("payloads").0.into()),
            pepper: Pepper::new(derived("pepper")),
        })
    }

    /// The key is on the disk before anything is encrypted under it.
    fn make_key(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", Hash::<32>(rand::random()))?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&self.path)?;
        File::open(folder)?.sync_all()
    }
}

impl std::fmt::Debug for KeyFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("KeyFile").field(&self.path).finish()
    }
}

pub struct Key {
    cipher: XChaCha20Poly1305,
    pub pepper: Pepper,
}

impl Key {
    /// The salt is encrypted too, as with it the event's digest would confirm a guess.
    pub fn encrypt(&self, payload: &Payload) -> Result<Vec<u8>, StoreError> {
        let ((salt, text), (_, masked)) =
            payload.content().zip(payload.shown().content()).ok_or(StoreError::Unencryptable)?;
        let encrypt = |parts: &[&[u8]]| self.encrypt_bytes(&parts.concat(), payload).ok_or(StoreError::Unencryptable);
        let Some(digest) = payload.fallback_digest() else {
            // Compact JSON has no line break in it.
            return encrypt(&[&salt.0, text.as_bytes(), b"\n", masked.as_bytes()]);
        };
        // A held call's arguments are stored again when its grant is collected, perhaps by a daemon that lacks them.
        let (id, encrypted) = match payload.is_locked() {
            true => Default::default(),
            false => (self.pepper.id(), encrypt(&[&salt.0, text.as_bytes()])?),
        };
        Ok([FALLBACK.as_slice(), &digest.0, &id.0, masked.as_bytes(), b"\n", &encrypted].concat())
    }

    fn encrypt_bytes(&self, plain: &[u8], payload: &Payload) -> Option<Vec<u8>> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let encrypted = self.cipher.encrypt(&XNonce::from(nonce), Message { msg: plain, aad: &payload.digest().0 });
        Some([&nonce, encrypted.ok()?.as_slice()].concat())
    }

    fn decrypt_bytes(&self, bytes: &[u8], payload: &Payload) -> Option<(Salt, String)> {
        let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let plain = self.cipher.decrypt(&XNonce::from(*nonce), Message { msg, aad: &payload.digest().0 }).ok()?;
        let (salt, text) = plain.split_first_chunk()?;
        Some((Hash(*salt), str::from_utf8(text).ok()?.into()))
    }

    fn decrypt(&self, bytes: &[u8], payload: &mut Payload) -> Option<()> {
        let (salt, texts) = self.decrypt_bytes(bytes, payload)?;
        let (text, masked) = texts.split_once('\n')?;
        payload.attach_secret(salt, text.into(), masked.into());
        Some(())
    }
}

fn decrypt_with_fallback(key: Option<&Key>, bytes: &[u8], payload: &mut Payload) -> Option<()> {
    let (digest, rest) = bytes.split_first_chunk()?;
    let (id, rest) = rest.split_first_chunk()?;
    let mut parts = rest.splitn(2, |byte| *byte == b'\n');
    let (masked, encrypted) = (str::from_utf8(parts.next()?).ok()?, parts.next()?);
    let content = match key.filter(|key| key.pepper.id() == Hash(*id)) {
        Some(key) => Some(key.decrypt_bytes(encrypted, payload)?),
        None => None,
    };
    payload.attach_fallback(content, Hash(*digest), masked.into())
}

/// The id of the key, once a policy with secrets has been in force.
pub fn key_in_use(database: &dyn Database) -> Result<Option<Fingerprint>, StoreError> {
    Ok(database.find("SELECT secrets_key FROM gate", values![])?.flatten())
}
