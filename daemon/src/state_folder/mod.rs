//! The folder that holds the database, the two keys and the daemon's address.

mod last_position;
mod reserve;

pub use last_position::PositionFile;
pub use reserve::Reserve;

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use remit_client::SOCKET;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::time::Timestamp;

use self::last_position::LastPosition;
use crate::StartError;
use crate::file_id::KnownFile;
use crate::keys::{hash_of, new_secret};
use crate::store::postgres::PostgresUrl;
use crate::store::sqlite::{examine, log_of};
use crate::store::{Reader, StoreError};

pub const DATABASE: &str = "remit.db";
/// Holds the address of a shared store, without its password.
const STORE: &str = "store";
/// Holds the hash of the agent key, and when it replaced another.
const LAST_AGENT_KEY: &str = "last-agent-key";
const LAST_POLICY: &str = "last-policy";
const LAST_POSITION: &str = "last-position";
const RESERVE: &str = "reserve";
const LOCK: &str = "lock";
const URL: &str = "url";
const AGENT_KEY: &str = "agent.key";

/// Held by one daemon at a time.
#[derive(Debug)]
pub struct StateFolder {
    path: PathBuf,
    /// The system releases it however the daemon ends.
    _lock: File,
    lock_file: KnownFile,
    /// As it was when the folder was claimed.
    last_position: LastPosition,
}

impl StateFolder {
    pub fn claim(path: &Path) -> Result<Self, StartError> {
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(failed(path))?;
        if fs::metadata(path).map_err(failed(path))?.permissions().mode() & 0o077 != 0 {
            // A folder that holds other things may be open to others for a reason.
            let is_ours = [DATABASE, STORE].iter().any(|name| path.join(name).exists())
                || fs::read_dir(path).map_err(failed(path))?.next().is_none();
            if !is_ours {
                return Err(StartError::FolderShared(path.into()));
            }
            fs::set_permissions(path, Permissions::from_mode(0o700)).map_err(failed(path))?;
        }
        // Keys alone may have been copied from another folder.
        let has_served = path.join(LOCK).exists() && path.join(AGENT_KEY).exists();
        let lock = open_private(&path.join(LOCK)).map_err(failed(path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StartError::FolderInUse(path.into())),
            Err(TryLockError::Error(cause)) => return Err(failed(path)(cause)),
        }
        // Starting takes a little room, which a full disk has only there.
        if path.join(RESERVE).exists() {
            Reserve::open(path).map_err(failed(path))?;
        }
        let last_position = LastPosition::read(path).map_or_else(|| first_note(path, has_served), Ok)?;
        let lock_file = KnownFile::at(&path.join(LOCK)).map_err(failed(path))?;
        Ok(Self { path: path.into(), _lock: lock, lock_file, last_position })
    }

    /// Makes the file if the folder is new, so that SQLite does not make it readable by others. One that is damaged or
    /// has lost events is refused.
    pub fn database(&self) -> Result<PathBuf, StartError> {
        let path = self.path.join(DATABASE);
        let has_log = log_of(&path).metadata().is_ok_and(|log| log.len() > 0);
        if !path.exists() {
            // A link that leads nowhere may be waiting for a disk to be mounted.
            if self.has_had_record() || has_log || path.is_symlink() {
                return Err(StartError::RecordLost(format!("{} is missing", path.display())));
            }
            return open_private(&path).map(|_| path.clone()).map_err(failed(&path));
        }
        examine(&path, self.has_had_record() || self.path.join(AGENT_KEY).exists())?;
        if self.has_had_record() && self.last_position.is_past(Reader::open(&self.path)?.last_position()?, has_log) {
            return Err(StartError::EventsLost(path));
        }
        Ok(path)
    }

    /// Reads `NAME.key`, which is made on first use.
    pub fn key(&self, name: &str) -> Result<String, StartError> {
        let path = self.path.join(format!("{name}.key"));
        if !path.exists() {
            replace(&path, &new_secret("key"))?;
        }
        let key = fs::read_to_string(&path).map_err(failed(&path))?.trim().to_owned();
        if key.is_empty() {
            return Err(failed(&path)(io::Error::other("it is empty; delete it, and a new key will be made")));
        }
        Ok(key)
    }

    /// When this agent key replaced another, which is `now` if it is not the one that the last daemon had.
    pub fn agent_key_replaced(&self, key: &str, now: Timestamp) -> Result<Option<Timestamp>, StartError> {
        let (path, hash) = (self.path.join(LAST_AGENT_KEY), hash_of(key));
        let replaced = match fs::read(&path).ok().and_then(|saved| serde_json::from_slice::<(Digest, _)>(&saved).ok()) {
            Some((last, replaced)) if last == hash => return Ok(replaced),
            other => other.map(|_| now),
        };
        replace(&path, &serde_json::to_string(&(hash, replaced)).map_err(StoreError::from)?).map(|()| replaced)
    }

    /// Has later commands find the record there.
    pub fn point_to(&self, store: &PostgresUrl) -> Result<(), StartError> {
        replace(&self.path.join(STORE), &store.to_string())
    }

    /// Whether it has a record that was never moved to a shared store.
    pub fn has_own_record(&self) -> bool {
        self.path.join(DATABASE).exists()
            && !self.path.join(STORE).exists()
            && self.last_position != LastPosition::Shared
    }

    pub fn has_had_record(&self) -> bool {
        self.last_position != LastPosition::NEW
    }

    /// To be called once the shared store has an event.
    pub fn note_shared_record(&self) -> Result<(), StartError> {
        replace(&self.path.join(LAST_POSITION), &LastPosition::Shared.to_string())
    }

    pub fn publish(&self, url: &str) -> Result<(), StartError> {
        replace(&self.path.join(URL), url)
    }
}

impl Drop for StateFolder {
    fn drop(&mut self) {
        // Otherwise the folder may be another daemon's by now.
        if self.lock_file.is_in_place() {
            let _ = fs::remove_file(self.path.join(URL));
        }
    }
}

/// Whether a daemon keeps a file at this path, or would take one that was put there for its own.
pub fn is_state_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let others = [STORE, LAST_POLICY, LAST_POSITION, RESERVE, LOCK, URL, SOCKET];
    let is_in_state = || [DATABASE, STORE, LAST_POSITION, AGENT_KEY].iter().any(|it| path.with_file_name(it).is_file());
    name.strip_prefix(DATABASE).is_some_and(|ending| ["", "-wal", "-shm", "-journal"].contains(&ending))
        || (others.contains(&name) || name.ends_with(".key")) && is_in_state()
}

/// The shared store that a state folder was last used with.
pub fn shared_store(state: &Path) -> Result<Option<PostgresUrl>, StoreError> {
    let path = state.join(STORE);
    let unusable = |cause: String| StoreError::Refused(format!("cannot use {}: {cause}", path.display()));
    match fs::read_to_string(&path) {
        Ok(text) => text.parse::<PostgresUrl>().map(Some).map_err(|cause| unusable(cause.to_string())),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            if LastPosition::read(state) == Some(LastPosition::Shared) {
                Err(StoreError::NoPointer(path))
            } else {
                Ok(None)
            }
        }
        Err(cause) => Err(unusable(cause.to_string())),
    }
}

/// The hash of what the policy file held when a daemon that shares a store last acted on it.
pub struct LastPolicy(PathBuf);

impl LastPolicy {
    pub fn of(state: &Path) -> Self {
        Self(state.join(LAST_POLICY))
    }

    pub fn read(&self) -> Option<Fingerprint> {
        fs::read_to_string(&self.0).ok()?.trim().parse().ok()
    }

    pub fn write(&self, policy: Fingerprint) -> Result<(), StartError> {
        replace(&self.0, &policy.to_string())
    }
}

/// Gives a folder that has no note of its record one, from what else it holds.
fn first_note(state: &Path, has_served: bool) -> Result<LastPosition, StartError> {
    let note = match has_served {
        true if [STORE, LAST_POLICY].iter().any(|name| state.join(name).exists()) => LastPosition::Shared,
        true => LastPosition::AT_REST,
        false => LastPosition::NEW,
    };
    replace(&state.join(LAST_POSITION), &note.to_string()).map(|()| note)
}

/// Writes a line so that no reader sees half of it.
pub fn replace(path: &Path, line: &str) -> Result<(), StartError> {
    let draft = path.with_extension("new");
    let write = || {
        let mut file = open_private(&draft)?;
        file.set_len(0)?;
        writeln!(file, "{line}")?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().map_err(failed(path))
}

fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn failed(path: &Path) -> impl Fn(io::Error) -> StartError {
    move |cause| StartError::File { path: path.into(), cause }
}
