//! What `install` leaves in the state folder for hooks to start a daemon with.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use remit_client::StateDir;
use serde::{Deserialize, Serialize};

use super::wait::wait;
use crate::failure::{CliResult, Failure};

const FILE: &str = "autostart";
/// With these a daemon finds a sentence model. None of them holds a secret.
const KEPT_VARIABLES: [&str; 5] = ["HOME", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE"];

/// It belongs to the state folder and not to a hook, since all hosts share one daemon.
#[derive(Serialize, Deserialize)]
pub struct Autostart {
    pub policy: PathBuf,
    /// The daemon's whole environment. A hook's own is no use, since a project's settings can set that.
    pub environment: BTreeMap<String, String>,
}

impl Autostart {
    /// With this process's environment.
    pub fn new(policy: PathBuf) -> Self {
        let kept = KEPT_VARIABLES.into_iter().filter_map(|name| Some((name.into(), std::env::var(name).ok()?)));
        Self { policy, environment: kept.collect() }
    }

    /// `None` if the file is missing or damaged, either of which `install` mends.
    pub fn read(state: &StateDir) -> Option<Self> {
        serde_json::from_slice(&fs::read(state.0.join(FILE)).ok()?).ok()
    }

    pub fn has_policy(&self, policy: &Path) -> bool {
        self.policy.canonicalize().is_ok_and(|own| policy.canonicalize().is_ok_and(|other| own == other))
    }
}

/// While it is held, no other process starts or stops a daemon in the state folder. It is a lock on the file of the
/// [`Autostart`], so that file is written in place.
pub struct StartLock {
    file: File,
    path: PathBuf,
}

impl StartLock {
    /// `None` if there is no [`Autostart`], so that no hook would start a daemon.
    pub fn take(state: &StateDir) -> Result<Option<Self>, Failure> {
        let path = state.0.join(FILE);
        match File::options().write(true).open(&path) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            file => Self::on(file, path).map(Some),
        }
    }

    /// Makes the state folder and the file if they are missing.
    pub fn create(state: &StateDir) -> Result<Self, Failure> {
        make_folder(&state.0).map_err(|cause| unusable(&state.0, &cause))?;
        let path = state.0.join(FILE);
        Self::on(File::options().write(true).create(true).truncate(false).mode(0o600).open(&path), path)
    }

    pub fn write(&mut self, autostart: &Autostart) -> CliResult {
        let line = serde_json::to_string(autostart).map_err(Failure::new)?;
        let written = self.file.set_len(0).and_then(|()| writeln!(self.file, "{line}"));
        written.and_then(|()| self.file.sync_all()).map_err(|cause| unusable(&self.path, &cause))
    }

    /// From now on, hooks start no daemon.
    pub fn remove(self) -> CliResult {
        fs::remove_file(&self.path).map_err(|cause| unusable(&self.path, &cause))
    }

    fn on(file: io::Result<File>, path: PathBuf) -> Result<Self, Failure> {
        let file = file.map_err(|cause| unusable(&path, &cause))?;
        wait("another process is still starting or stopping the daemon", || match file.try_lock() {
            Err(TryLockError::Error(cause)) => Err(unusable(&path, &cause)),
            locked => Ok(locked.is_ok()),
        })?;
        Ok(Self { file, path })
    }
}

/// A daemon closes an empty folder to other users, but refuses an open one that holds other files than its record.
fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    if folder.read_dir()?.next().is_none() {
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

pub(super) fn unusable(path: &Path, cause: &io::Error) -> Failure {
    Failure::new(format!("cannot use {}: {cause}", path.display()))
}
