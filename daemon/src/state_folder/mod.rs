//! The folder that holds the database, the two keys and the daemon's address.

mod files;
mod last_position;
mod reserved_space;

pub use files::{DATABASE, FileError, STORE_URL, WEBHOOK_UNSENT, WEBHOOK_URL, is_state_file, replace};
pub use last_position::{LastPosition, PositionFile};
pub use reserved_space::ReservedSpace;

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::time::Timestamp;

use self::files::{AGENT_KEY, LAST_AGENT_KEY, LAST_POLICY, LAST_POSITION, LOCK, RESERVED_SPACE, URL, open_private};
use crate::file_id::KnownFile;
use crate::keys::{hash_of, new_secret};

/// A state folder that this process has locked, so that no other daemon uses it.
#[derive(Debug)]
pub struct StateFolder {
    path: PathBuf,
    /// The system releases it however the daemon ends.
    _lock: File,
    lock_file: KnownFile,
    /// As it was when the folder was locked.
    last_position: LastPosition,
}

impl StateFolder {
    /// Makes the folder if there is none.
    pub fn lock(path: &Path) -> Result<Self, FolderError> {
        make_private(path)?;
        let failed = FileError::at(path);
        // Keys alone may have been copied from another folder.
        let has_served = path.join(LOCK).exists() && path.join(AGENT_KEY).exists();
        let lock = open_private(&path.join(LOCK)).map_err(&failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(FolderError::InUse(path.into())),
            Err(TryLockError::Error(cause)) => return Err(failed(cause).into()),
        }
        // Opening it frees its space. Starting takes a little room, which a full disk has only there.
        if path.join(RESERVED_SPACE).exists() {
            ReservedSpace::open(path).map_err(&failed)?;
        }
        let last_position = LastPosition::read(path).map_or_else(|| first_position(path, has_served), Ok)?;
        let lock_file = KnownFile::at(&path.join(LOCK)).map_err(&failed)?;
        Ok(Self { path: path.into(), _lock: lock, lock_file, last_position })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How far the record had come when the last daemon stopped.
    pub fn last_position(&self) -> LastPosition {
        self.last_position
    }

    pub fn has_had_record(&self) -> bool {
        self.last_position != LastPosition::NEW
    }

    /// Whether it has a record that was never moved to a shared store.
    pub fn has_own_record(&self) -> bool {
        self.path.join(DATABASE).exists()
            && !self.path.join(STORE_URL).exists()
            && self.last_position != LastPosition::Shared
    }

    pub fn has_agent_key(&self) -> bool {
        self.path.join(AGENT_KEY).exists()
    }

    /// Makes the database's file, empty. SQLite would make it readable by others.
    pub fn create_database(&self) -> Result<(), FileError> {
        let path = self.path.join(DATABASE);
        open_private(&path).map(drop).map_err(FileError::at(&path))
    }

    /// Reads `NAME.key`, which is made on first use.
    pub fn key(&self, name: &str) -> Result<String, FileError> {
        let path = self.path.join(format!("{name}.key"));
        if !path.exists() {
            replace(&path, &new_secret("key"))?;
        }
        let key = fs::read_to_string(&path).map_err(FileError::at(&path))?.trim().to_owned();
        if key.is_empty() {
            let cause = io::Error::other("it is empty; delete it, and a new key will be made");
            return Err(FileError { path, cause });
        }
        Ok(key)
    }

    /// When this agent key replaced another, which is `now` if it is not the one that the last daemon had.
    pub fn agent_key_replaced(&self, key: &str, now: Timestamp) -> Result<Option<Timestamp>, FileError> {
        let (path, hash) = (self.path.join(LAST_AGENT_KEY), hash_of(key));
        let replaced = match fs::read(&path).ok().and_then(|saved| serde_json::from_slice::<(Digest, _)>(&saved).ok()) {
            Some((last, replaced)) if last == hash => return Ok(replaced),
            other => other.map(|_| now),
        };
        let line = serde_json::to_string(&(hash, replaced)).map_err(io::Error::from).map_err(FileError::at(&path))?;
        replace(&path, &line).map(|()| replaced)
    }

    /// Has later commands find the record in the shared store at this address.
    pub fn point_to(&self, store_url: &str) -> Result<(), FileError> {
        replace(&self.path.join(STORE_URL), store_url)
    }

    /// To be called once the shared store has an event.
    pub fn note_shared_record(&self) -> Result<(), FileError> {
        replace(&self.path.join(LAST_POSITION), &LastPosition::Shared.to_string())
    }

    /// Tells clients where the daemon listens, until the folder is dropped.
    pub fn write_url(&self, url: &str) -> Result<(), FileError> {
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

/// Why a state folder cannot be locked.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("another daemon is using the state folder {}; stop it, or choose another with --state", .0.display())]
    InUse(PathBuf),
    #[error("other users can read the state folder {}; run `chmod 700` on it, or choose a new one with --state", .0.display())]
    OpenToOthers(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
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

    pub fn write(&self, policy: Fingerprint) -> Result<(), FileError> {
        replace(&self.0, &policy.to_string())
    }
}

fn make_private(folder: &Path) -> Result<(), FolderError> {
    let failed = FileError::at(folder);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(&failed)?;
    if fs::metadata(folder).map_err(&failed)?.permissions().mode() & 0o077 == 0 {
        return Ok(());
    }
    // A folder that holds other things may be open to others for a reason.
    let is_ours = [DATABASE, STORE_URL].iter().any(|name| folder.join(name).exists())
        || fs::read_dir(folder).map_err(&failed)?.next().is_none();
    if !is_ours {
        return Err(FolderError::OpenToOthers(folder.into()));
    }
    Ok(fs::set_permissions(folder, Permissions::from_mode(0o700)).map_err(&failed)?)
}

/// Gives a folder that has no note of its record one, from what else it holds.
fn first_position(state: &Path, has_served: bool) -> Result<LastPosition, FileError> {
    let note = match has_served {
        true if [STORE_URL, LAST_POLICY].iter().any(|name| state.join(name).exists()) => LastPosition::Shared,
        true => LastPosition::CLOSED,
        false => LastPosition::NEW,
    };
    replace(&state.join(LAST_POSITION), &note.to_string()).map(|()| note)
}
