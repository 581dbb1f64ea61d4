//! The folder that holds the database, the two keys and the daemon's address.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use remit_shared::digest::Fingerprint;

use crate::StartError;
use crate::keys::new_secret;
use crate::store::StoreError;
use crate::store::postgres::PostgresUrl;
use crate::store::sqlite::examine;

pub const DATABASE: &str = "remit.db";
/// Holds the address of a shared store, without its password.
const STORE: &str = "store";
const LAST_POLICY: &str = "last-policy";

/// Held by one daemon at a time.
#[derive(Debug)]
pub struct StateFolder {
    path: PathBuf,
    /// The system releases it however the daemon ends.
    _lock: File,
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
        let lock = open_private(&path.join("lock")).map_err(failed(path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(StartError::FolderInUse(path.into())),
            Err(TryLockError::Error(cause)) => Err(failed(path)(cause)),
        }
    }

    /// Makes the file if need be, so that SQLite does not make it readable by others. A damaged one is refused.
    pub fn database(&self) -> Result<PathBuf, StartError> {
        let path = self.path.join(DATABASE);
        if path.exists() {
            examine(&path, self.path.join("agent.key").exists())?;
        } else {
            open_private(&path).map_err(failed(&path))?;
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

    /// Has later commands find the record there.
    pub fn point_to(&self, store: &PostgresUrl) -> Result<(), StartError> {
        replace(&self.path.join(STORE), &store.to_string())
    }

    /// Whether it has a record that was never moved to a shared store.
    pub fn has_own_record(&self) -> bool {
        self.path.join(DATABASE).exists() && !self.path.join(STORE).exists()
    }

    pub fn publish(&self, url: &str) -> Result<(), StartError> {
        replace(&self.path.join("url"), url)
    }
}

impl Drop for StateFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join("url"));
    }
}

/// The shared store that a state folder was last used with.
pub fn shared_store(state: &Path) -> Result<Option<PostgresUrl>, StoreError> {
    let path = state.join(STORE);
    let unusable = |cause: String| StoreError::Refused(format!("cannot use {}: {cause}", path.display()));
    match fs::read_to_string(&path) {
        Ok(text) => text.parse::<PostgresUrl>().map(Some).map_err(|cause| unusable(cause.to_string())),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(unusable(cause.to_string())),
    }
}

/// The hash of what the policy file held when a daemon that shares a store last acted on it.
pub fn last_policy(state: &Path) -> Option<Fingerprint> {
    fs::read_to_string(state.join(LAST_POLICY)).ok()?.trim().parse().ok()
}

pub fn note_policy(state: &Path, policy: Fingerprint) -> Result<(), StartError> {
    replace(&state.join(LAST_POLICY), &policy.to_string())
}

/// Writes a line so that no reader sees half of it.
fn replace(path: &Path, line: &str) -> Result<(), StartError> {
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
