//! Tells whether a path still leads to the file that it once did.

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
        Ok(Self { path: path.into(), id: id_of(path)? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_in_place(&self) -> bool {
        id_of(&self.path).is_ok_and(|id| id == self.id)
    }
}

fn id_of(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata().map(|file| (file.dev(), file.ino()))
}
