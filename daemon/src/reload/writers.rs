//! Tells whether a program still has a file open for writing. Only Linux says.
//!
//! It takes two sources. Events show any user's writes, but only since the watch began. `/proc` shows every file that
//! is open now, but only in the processes that this user may inspect.

use std::collections::HashMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind};

use crate::file_id::FileId;

/// Holds the files that events show to have been written and not closed since.
#[derive(Clone, Default)]
pub(super) struct Writers(Arc<Mutex<HashMap<PathBuf, FileId>>>);

impl Writers {
    pub fn first_open<'a>(&self, mut paths: impl Iterator<Item = &'a Path>) -> Option<&'a Path> {
        let open_now = open_for_writing();
        paths.find(|path| {
            let Some((real, file)) = path.canonicalize().ok().zip(path.metadata().ok()) else { return false };
            let id = FileId::of(&file);
            file.is_file() && (open_now.contains(&id) || self.unclosed().get(&real) == Some(&id))
        })
    }

    pub fn note(&self, event: &Event) {
        // Elsewhere no event tells of a close.
        if !cfg!(target_os = "linux") || event.need_rescan() {
            return self.unclosed().clear();
        }
        let mut unclosed = self.unclosed();
        match (event.kind, event.paths.as_slice()) {
            (EventKind::Modify(ModifyKind::Data(_)), [path]) => {
                // Setting a file's time gives this event too, and no close follows. Only a write sets both times alike.
                let is_written =
                    |file: &Metadata| (file.mtime(), file.mtime_nsec()) == (file.ctime(), file.ctime_nsec());
                unclosed.extend(path.metadata().ok().filter(is_written).map(|file| (path.clone(), FileId::of(&file))));
            }
            (EventKind::Modify(ModifyKind::Name(RenameMode::Both)), [from, to]) => {
                let moved = unclosed.remove(from);
                unclosed.remove(to);
                unclosed.extend(moved.map(|id| (to.clone(), id)));
            }
            (
                EventKind::Access(AccessKind::Close(AccessMode::Write)) | EventKind::Create(_) | EventKind::Remove(_),
                [path],
            ) => {
                unclosed.remove(path);
            }
            _ => {}
        }
    }

    /// Forgets the files whose close would go unseen.
    pub fn keep_watched(&self, is_watched: impl Fn(&Path) -> bool) {
        self.unclosed().retain(|file, _| file.ancestors().take(2).any(&is_watched));
    }

    fn unclosed(&self) -> MutexGuard<'_, HashMap<PathBuf, FileId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(target_os = "linux")]
fn open_for_writing() -> Vec<FileId> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};

    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|process| entries(process.path().join("fd")));
    // The permissions of a descriptor's link are those that it was opened with.
    let writable = descriptors.filter(|link| link.metadata().is_ok_and(|link| link.mode() & 0o200 != 0));
    // Without the flag, another program's file on a server that is down would stop the daemon here.
    let files = writable.filter_map(|link| statx(CWD, link.path(), AtFlags::STATX_DONT_SYNC, StatxFlags::INO).ok());
    files.map(|file| FileId::of_statx(&file)).collect()
}

#[cfg(not(target_os = "linux"))]
fn open_for_writing() -> Vec<FileId> {
    Vec::new()
}
