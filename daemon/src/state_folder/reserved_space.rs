//! A file that holds disk space for retention, which must write before it can free anything.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{FallocateFlags, fallocate, fstatvfs};

use super::files::{RESERVED_SPACE, open_private};

/// The file keeps its length while it holds no space, so that a later daemon knows how much to take back.
pub struct ReservedSpace {
    file: File,
    bytes: u64,
    held: u64,
}

impl ReservedSpace {
    /// It starts out released.
    pub fn open(state: &Path) -> io::Result<Self> {
        let file = open_private(&state.join(RESERVED_SPACE))?;
        let bytes = file.metadata()?.len();
        let mut space = Self { file, bytes, held: bytes };
        space.release();
        Ok(space)
    }

    /// What the disk has free once the file holds at least this much. None if it cannot.
    pub fn free_after_holding(&self, bytes: u64) -> Option<u64> {
        self.free().checked_sub(self.bytes.max(bytes) - self.held)
    }

    /// Holds this much, or as much of it as the disk has. Where the file system cannot hold space, the daemon still
    /// leaves it free.
    pub fn hold(&mut self, bytes: u64) {
        self.bytes = self.bytes.max(bytes);
        let most = self.bytes.min(self.free().saturating_add(self.held));
        if self.held < most && fallocate(&self.file, FallocateFlags::empty(), 0, most).is_ok() {
            self.held = most;
        }
    }

    pub fn release(&mut self) {
        if self.held > 0 && self.file.set_len(0).is_ok() {
            self.held = 0;
            let _ = self.file.set_len(self.bytes);
        }
    }

    /// What the disk has free, besides what the file holds.
    pub fn free(&self) -> u64 {
        // Some file systems report no size.
        let disk = fstatvfs(&self.file).ok().filter(|disk| disk.f_blocks > 0);
        disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}
