//! The folder that holds the database, the two keys and the daemon's address.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::StartError;
use crate::keys::new_secret;
use crate::store::examine;

pub const DATABASE: &str = "remit.db";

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
            let is_ours = path.join(DATABASE).exists() || fs::read_dir(path).map_err(failed(path))?.next().is_none();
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

    pub fn publish(&self, url: &str) -> Result<(), StartError> {
        replace(&self.path.join("url"), url)
    }
}

impl Drop for StateFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join("url"));
    }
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
