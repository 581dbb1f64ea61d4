//! The Unix sockets that the daemon listens on.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use remit_socket::ShortPath;

use crate::StartError;
use crate::file_id::KnownFile;

/// Dropping it removes the file.
pub struct SocketFile(KnownFile);

/// Any user who can reach the folder may connect, as to the port. A key is still needed.
pub fn listen_at(path: &Path) -> Result<(UnixListener, SocketFile), StartError> {
    bind(path).map_err(|cause| StartError::Socket { path: path.into(), cause })
}

fn bind(path: &Path) -> io::Result<(UnixListener, SocketFile)> {
    let path = std::path::absolute(path)?;
    if path.parent().unwrap_or(&path).metadata()?.permissions().mode() & 0o022 != 0 {
        return Err(io::Error::other("other users can write to its folder, and could put their own socket there"));
    }
    let short = ShortPath::to(&path)?;
    match path.symlink_metadata() {
        Ok(old) if !old.file_type().is_socket() => return Err(io::Error::other("something else has that name")),
        Ok(_) if UnixStream::connect(&short).is_ok() => return Err(io::Error::other("another program listens there")),
        // A daemon that was killed left it.
        Ok(_) => fs::remove_file(&path)?,
        Err(_) => {}
    }
    let listener = UnixListener::bind(&short)?;
    let file = SocketFile(KnownFile::at(&path)?);
    fs::set_permissions(&path, Permissions::from_mode(0o666))?;
    listener.set_nonblocking(true)?;
    Ok((listener, file))
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if self.0.is_in_place() {
            let _ = fs::remove_file(self.0.path());
        }
    }
}
