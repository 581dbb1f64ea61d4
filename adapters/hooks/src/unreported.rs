//! The calls that were allowed and are not yet reported, a file for each. A later hook process finds there what an
//! earlier one could not report, and what the host never ran.
//!
//! A file's first line is the call. Once the call is over, the file gains its outcome and moves to a folder of its own,
//! so that the next call need not read the others.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use remit_adapter_core::PrivateFile;
use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::protocol::Outcome;
use serde::{Deserialize, Serialize};

use crate::conversation::Conversation;

/// The unreported calls of one session, which its forks share.
pub struct UnreportedCalls {
    running: PathBuf,
    over: PathBuf,
}

/// An allowed call, as its file stores it.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub id: Text,
    pub tool: Text,
    pub token: Text,
    pub conversation: Text,
    pub agent: Option<Text>,
    /// Stands for its arguments, if the host gave it no id.
    pub likeness: Option<Fingerprint>,
    /// It was allowed only for the host to ask the user.
    #[serde(default)]
    pub host_asks: bool,
}

pub struct Unreported {
    pub call: Call,
    /// `Unknown` while it runs.
    pub outcome: Outcome,
    path: PrivateFile,
    file: File,
}

impl UnreportedCalls {
    pub fn of(origin: &Conversation) -> Self {
        Self { running: origin.file("running").0, over: origin.file("over").0 }
    }

    pub fn add(&self, call: &Call) -> io::Result<()> {
        path(&self.running, &call.id).write(&(serde_json::to_string(call)? + "\n"))
    }

    /// `None` unless the call is running.
    pub fn get(&self, id: &str) -> io::Result<Option<Unreported>> {
        Unreported::open(path(&self.running, id))
    }

    /// The latest running candidate with this likeness, which no other process can then claim.
    ///
    /// A hook or the user may have changed its arguments, so failing that it is the only candidate, if there is one.
    pub fn claim(&self, likeness: Fingerprint, is_candidate: impl Fn(&Call) -> bool) -> io::Result<Option<Unreported>> {
        let calls = self.running()?.map(|running| running.map(|it| it.call)).collect::<io::Result<Vec<_>>>()?;
        let (mut alike, others): (Vec<_>, Vec<_>) =
            calls.into_iter().filter(is_candidate).partition(|call| call.likeness == Some(likeness));
        if alike.is_empty() && others.len() == 1 {
            alike = others;
        }
        alike.sort_unstable_by(|left, right| right.id.cmp(&left.id));
        let is_claimed = |it: &Unreported| it.file.try_lock().is_ok() && it.path.0.exists();
        alike.iter().find_map(|call| self.get(&call.id).map(|it| it.filter(is_claimed)).transpose()).transpose()
    }

    pub fn running(&self) -> io::Result<impl Iterator<Item = io::Result<Unreported>> + use<>> {
        all_in(&self.running)
    }

    pub fn over(&self) -> io::Result<impl Iterator<Item = io::Result<Unreported>> + use<>> {
        all_in(&self.over)
    }

    pub fn end(&self, call: &mut Unreported, outcome: Outcome) -> io::Result<()> {
        call.outcome = outcome;
        call.file.write_all((serde_json::to_string(&outcome)? + "\n").as_bytes())?;
        call.path.move_to(path(&self.over, &call.call.id))
    }
}

impl Unreported {
    /// Tells other processes that this one has the result, and is reporting it. That lasts until it is dropped.
    pub fn lock(&self) {
        let _ = self.file.try_lock();
    }

    pub fn is_being_reported(&self) -> bool {
        matches!(self.file.try_lock_shared(), Err(TryLockError::WouldBlock))
    }

    pub fn remove(&self) -> io::Result<()> {
        self.path.remove()
    }

    fn open(path: PrivateFile) -> io::Result<Option<Self>> {
        let file = match File::options().read(true).append(true).open(&path.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let text = io::read_to_string(&file)?;
        let mut lines = text.lines();
        // A power cut can leave an empty file. The gate then counts the call as overdue.
        let Some(call) = lines.next().and_then(|line| serde_json::from_str(line).ok()) else { return Ok(None) };
        let outcome = lines.next().and_then(|line| serde_json::from_str(line).ok()).unwrap_or(Outcome::Unknown);
        Ok(Some(Self { call, outcome, path, file }))
    }
}

fn path(folder: &Path, id: &str) -> PrivateFile {
    PrivateFile(folder.join(Fingerprint::of(&[id.as_bytes()]).to_string()))
}

/// One at a time, since each holds a file open.
fn all_in(folder: &Path) -> io::Result<impl Iterator<Item = io::Result<Unreported>> + use<>> {
    Ok(PrivateFile::all_in(folder)?.into_iter().filter_map(|path| Unreported::open(path).transpose()))
}
