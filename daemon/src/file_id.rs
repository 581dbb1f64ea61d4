//! Tells whether a path still leads to the file that it once did.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Tells a file from every other that exists at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(file: &Metadata) -> Self {
        Self { device: file.dev(), inode: file.ino() }
    }

    #[cfg(target_os = "linux")]
    pub fn of_statx(file: &rustix::fs::Statx) -> Self {
        Self { device: rustix::fs::makedev(file.stx_dev_major, file.stx_dev_minor), inode: file.stx_ino }
    }
}

/// A path, and the file that it led to. The file must be kept open, or the system could give its id to another.
#[derive(Debug)]
pub struct KnownFile {
    path: PathBuf,
    id: FileId,
}

impl KnownFile {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), id: FileId::of(&path.metadata()?) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_in_place(&self) -> bool {
        self.metadata().is_some()
    }

    /// None unless it is in place.
    pub fn metadata(&self) -> Option<Metadata> {
        self.path.metadata().ok().filter(|file| FileId::of(file) == self.id)
    }

    /// None unless it is in place. It does not ask for the file's times: Linux would then stamp the next write exactly,
    /// which gives each flush the inode to write too.
    #[cfg(target_os = "linux")]
    pub fn bytes(&self) -> Option<u64> {
        use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
        let file = statx(CWD, &self.path, AtFlags::empty(), StatxFlags::INO | StatxFlags::SIZE).ok()?;
        (FileId::of_statx(&file) == self.id).then_some(file.stx_size)
    }

    #[cfg(not(target_os = "linux"))]
    pub fn bytes(&self) -> Option<u64> {
        self.metadata().map(|file| file.len())
    }
}
