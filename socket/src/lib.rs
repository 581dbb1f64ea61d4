//! The daemon's Unix socket, which unlike a port cannot be taken by another user while the daemon is down.
//!
//! The daemon and the client both need its name and a way to reach it, and neither depends on the other.

use std::any::Any;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

/// The socket's name in the state folder.
pub const SOCKET: &str = "remit.sock";

/// A name for a socket that fits in a socket's address, which holds about 100 bytes. It is good until it is dropped.
pub struct ShortPath {
    path: PathBuf,
    _folder: Option<Box<dyn Any + Send>>,
}

impl ShortPath {
    /// Gives `path` itself if it fits, and otherwise a path that leads to the same folder by a shorter way.
    pub fn to(path: &Path) -> io::Result<Self> {
        let is_long = SocketAddr::from_pathname(path).is_err();
        let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| is_long) else {
            return Ok(Self { path: path.into(), _folder: None });
        };
        if cfg!(target_os = "linux") {
            let folder = File::open(folder)?;
            let path = Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
            return Ok(Self { path, _folder: Some(Box::new(folder)) });
        }
        let scratch = tempfile::tempdir_in("/tmp")?;
        let link = scratch.path().join("to");
        symlink(std::path::absolute(folder)?, &link)?;
        Ok(Self { path: link.join(name), _folder: Some(Box::new(scratch)) })
    }
}

impl AsRef<Path> for ShortPath {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}
