//! Tells whether a path still leads to the file that it once did.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The file must be kept open, or the system could give its number to another.
#[derive(Debug)]
pub struct KnownFile {
    path: PathBuf,
    id: (u64, u64),
}

impl KnownFile {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), id: id_of(&path.metadata()?) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_in_place(&self) -> bool {
        self.metadata().is_some()
    }

    /// None unless it is in place.
    pub fn metadata(&self) -> Option<Metadata> {
        self.path.metadata().ok().filter(|file| id_of(file) == self.id)
    }

    /// None unless it is in place. It does not ask for the file's times: Linux would then stamp the next write exactly,
    /// which gives each flush the inode to write too.
    #[cfg(target_os = "linux")]
    pub fn bytes(&self) -> Option<u64> {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
        let file = statx(CWD, &self.path, AtFlags::empty(), StatxFlags::INO | StatxFlags::SIZE).ok()?;
        ((makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino) == self.id).then_some(file.stx_size)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn bytes(&self) -> Option<u64> {
        self.metadata().map(|file| file.len())
    }
}

fn id_of(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}
