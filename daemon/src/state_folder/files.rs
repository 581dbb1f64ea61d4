//! The names of the files in a state folder, and how they are written.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use remit_socket::SOCKET;

/// The name of the SQLite database in a state folder.
pub const DATABASE: &str = "remit.db";
/// Holds the address of a shared store, without its password.
pub const STORE_URL: &str = "store";
pub const AGENT_KEY: &str = "agent.key";
/// Holds the hash of the agent key, and when it replaced another.
pub const LAST_AGENT_KEY: &str = "last-agent-key";
pub const LAST_POLICY: &str = "last-policy";
pub const LAST_POSITION: &str = "last-position";
pub const RESERVED_SPACE: &str = "reserve";
pub const LOCK: &str = "lock";
/// Holds the daemon's address while it runs.
pub const URL: &str = "url";
/// The file in a state folder that holds the webhook's URL for a daemon that hooks start.
pub const WEBHOOK_URL: &str = "webhook-url";
/// Lists the posts that the next daemon is to try.
pub const WEBHOOK_UNSENT: &str = "webhook-unsent";
/// What the `remit` command keeps there in order to start a daemon.
const COMMAND_FILES: [&str; 3] = ["autostart", "daemon.log", "last-process"];

/// Whether a daemon keeps a file at this path, or would take one that was put there for its own.
pub fn is_state_file(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let others =
        [STORE_URL, LAST_POLICY, LAST_POSITION, RESERVED_SPACE, LOCK, URL, SOCKET, WEBHOOK_URL, WEBHOOK_UNSENT];
    let is_in_state =
        || [DATABASE, STORE_URL, LAST_POSITION, AGENT_KEY].iter().any(|it| path.with_file_name(it).is_file());
    name.strip_prefix(DATABASE).is_some_and(|ending| ["", "-wal", "-shm", "-journal"].contains(&ending))
        || (others.contains(&name) || COMMAND_FILES.contains(&name) || name.ends_with(".key")) && is_in_state()
}

/// Writes a line so that no reader sees half of it.
pub fn replace(path: &Path, line: &str) -> Result<(), FileError> {
    let draft = path.with_extension("new");
    let write = || {
        let mut file = open_private(&draft)?;
        file.set_len(0)?;
        writeln!(file, "{line}")?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    write().map_err(FileError::at(path))
}

/// Opens a file for writing. If it is new, only its owner may use it.
pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl FileError {
    /// For `map_err`.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.into(), cause }
    }
}
