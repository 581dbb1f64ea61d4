//! Finds the daemon that runs in a state folder, and stops it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use remit_client::StateDir;
use remit_socket::{SOCKET, ShortPath};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use super::wait::wait;
use crate::failure::{CliResult, Failure};

const PROCESS: &str = "last-process";
/// A daemon locks this file from before it listens until it has closed its record.
const DAEMON_LOCK: &str = "lock";

/// A daemon that listens on the state folder's socket.
pub struct Running {
    /// As the system gives it for the socket, so it is never a stale one. `None` from another container.
    id: Option<Pid>,
    /// `None` if it left no note of itself, as the first release does not.
    pub process: Option<Process>,
}

/// What a daemon notes of itself in its state folder.
#[derive(Serialize, Deserialize)]
pub struct Process {
    id: i32,
    pub version: String,
    pub program: PathBuf,
    /// The program's length and time of change, which tell it from a later build in the same place.
    build: (u64, SystemTime),
    is_background: bool,
}

impl Running {
    pub fn find(state: &StateDir) -> Option<Self> {
        let socket = UnixStream::connect(ShortPath::to(&state.0.join(SOCKET)).ok()?).ok()?;
        let peer = socket.set_nonblocking(true).and_then(|()| tokio::net::UnixStream::from_std(socket)?.peer_cred());
        let id = peer.ok().and_then(|peer| peer.pid());
        let noted = fs::read(state.0.join(PROCESS)).ok().and_then(|note| serde_json::from_slice::<Process>(&note).ok());
        Some(Self { id: id.and_then(Pid::from_raw), process: noted.filter(|process| Some(process.id) == id) })
    }

    /// Its note, if it was not started by hand.
    pub fn in_background(&self) -> Option<&Process> {
        self.process.as_ref().filter(|process| process.is_background)
    }

    /// Returns once another daemon could start.
    pub fn stop(self, state: &StateDir) -> CliResult {
        let id = self.id.ok_or_else(|| Failure::new("the daemon runs in another container, so stop it there"))?;
        kill_process(id, Signal::TERM).map_err(|cause| Failure::new(format!("cannot stop the daemon: {cause}")))?;
        wait(&format!("the daemon, process {}, has not stopped", id.as_raw_pid()), || Ok(!is_in_use(state)))
    }
}

impl Process {
    /// Notes this process as the folder's daemon.
    pub fn note(state: &StateDir, is_background: bool) -> io::Result<()> {
        let (id, program) = (std::process::id().cast_signed(), std::env::current_exe()?);
        let (version, build) = (env!("CARGO_PKG_VERSION").into(), build_of(&program)?);
        let mut draft = tempfile::NamedTempFile::new_in(&state.0)?;
        serde_json::to_writer(&mut draft, &Self { id, version, program, build, is_background })?;
        Ok(draft.persist(state.0.join(PROCESS)).map(drop)?)
    }

    /// Whether its program has been replaced or removed since it started, as by an upgrade.
    pub fn is_outdated(&self) -> bool {
        build_of(&self.program).ok() != Some(self.build)
    }
}

/// Whether a daemon has the folder, which it also does while it starts and stops.
pub(super) fn is_in_use(state: &StateDir) -> bool {
    File::open(state.0.join(DAEMON_LOCK)).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

fn build_of(program: &Path) -> io::Result<(u64, SystemTime)> {
    let file = program.metadata()?;
    Ok((file.len(), file.modified()?))
}
