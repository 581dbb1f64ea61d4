//! Starts a daemon that keeps nothing of the process that started it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use remit_client::StateDir;
use remit_daemon::read_policy;

use super::autostart::{Autostart, StartLock, unusable};
use super::flags::kept_flags;
use super::running::{Process, Running, is_in_use};
use super::wait::wait;
use crate::failure::{CliResult, Failure};

/// The name of its log in the state folder.
pub const LOG: &str = "daemon.log";
/// At a start, a log that is longer becomes `daemon.log.old`.
const MAX_LOG_BYTES: u64 = 1 << 20;
/// The first descriptor after standard error.
const FIRST_INHERITED: i32 = 3;

/// Returns once a daemon runs. One in the background whose program was upgraded is replaced.
pub fn ensure_running(state: &StateDir) -> CliResult {
    let is_outdated = |running: &Running| running.in_background().is_some_and(Process::is_outdated);
    if Running::find(state).is_some_and(|running| !is_outdated(&running)) {
        return Ok(());
    }
    let lock = StartLock::take(state)?;
    let mut found = None;
    wait("a daemon has the state folder, and does not answer", || {
        found = Running::find(state);
        // Without the lock, a look at the folder could keep a daemon that is started by hand from taking it.
        Ok(found.is_some() || lock.is_none() || !is_in_use(state))
    })?;
    match (found, Autostart::read(state).filter(|_| lock.is_some())) {
        (Some(running), Some(autostart)) if is_outdated(&running) => {
            running.stop(state).and_then(|()| start(state, &autostart))
        }
        (Some(_), _) => Ok(()),
        (None, Some(autostart)) => start(state, &autostart),
        (None, None) => Err(Failure::new(format!(
            "no daemon is running at {}, and there is no policy to start one with; run `remit install` again, or \
             `remit serve --policy FILE`",
            state.0.display()
        ))),
    }
}

fn start(state: &StateDir, autostart: &Autostart) -> CliResult {
    let path = state.0.join(LOG);
    let (log, logged_before) = open_log(&path).map_err(|cause| unusable(&path, &cause))?;
    let mut daemon = spawn(state, autostart, &kept_flags(state)?, log).map_err(did_not_start)?;
    wait(&format!("the daemon is still starting; its log is {}", path.display()), || {
        if Running::find(state).is_some_and(|running| running.process.is_some()) {
            return Ok(true);
        }
        let Some(status) = daemon.try_wait()? else { return Ok(false) };
        // The log shows a policy's error as a drawing of several lines.
        Err(match read_policy(&autostart.policy) {
            Err(error) => did_not_start(format!("its policy does not load: {error}")),
            Ok(_) => did_not_start(last_line(&path, logged_before).unwrap_or_else(|| status.to_string())),
        })
    })
}

/// The daemon itself leaves the host's process group and terminal.
fn spawn(state: &StateDir, autostart: &Autostart, flags: &[String], log: File) -> io::Result<Child> {
    // A host waits for its hook until every copy of its pipes is closed.
    close_fds::set_fds_cloexec(FIRST_INHERITED, &[]);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["serve", "--background"]).args(flags).arg("--policy").arg(&autostart.policy);
    command.arg("--state").arg(std::path::absolute(&state.0)?);
    command.env_clear().envs(&autostart.environment).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn()
}

/// With its length.
fn open_log(path: &Path) -> io::Result<(File, u64)> {
    if path.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        fs::rename(path, path.with_added_extension("old"))?;
    }
    let log = File::options().create(true).append(true).mode(0o600).open(path)?;
    let length = log.metadata()?.len();
    Ok((log, length))
}

fn last_line(log: &Path, from: u64) -> Option<String> {
    let (mut log, mut text) = (File::open(log).ok()?, String::new());
    log.seek(SeekFrom::Start(from)).and_then(|_| log.read_to_string(&mut text)).ok()?;
    Some(text.lines().last()?.trim_start_matches("remit: ").into())
}

fn did_not_start(cause: impl std::fmt::Display) -> Failure {
    Failure::new(format!("the daemon did not start: {cause}"))
}
