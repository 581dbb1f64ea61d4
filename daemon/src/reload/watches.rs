//! Has the system tell of changes to a policy's files, and to the way that leads to them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;

use notify::{ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::writers::Writers;

const MAX_LINKS: usize = 40;

pub(super) struct Watches {
    notify: RecommendedWatcher,
    watched: BTreeSet<PathBuf>,
    writers: Writers,
    /// The last attempt failed, and that has been reported.
    is_failing: bool,
}

impl Watches {
    pub fn new(wake: SyncSender<()>, writers: Writers) -> notify::Result<Self> {
        let noting = writers.clone();
        let handle = move |event: notify::Result<Event>| {
            event.iter().for_each(|event| noting.note(event));
            let _ = wake.try_send(());
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        Ok(Self {
            notify: RecommendedWatcher::new(handle, config)?,
            watched: BTreeSet::new(),
            writers,
            is_failing: false,
        })
    }

    /// Editors save by rename and deployments swap links, so folders are watched. So is each file, since a folder hears
    /// nothing of a write through a mount or a hard link elsewhere. An error is given once, until a try succeeds.
    pub fn follow<'a>(&mut self, files: impl Iterator<Item = &'a Path>) -> notify::Result<()> {
        let mut wanted = BTreeSet::new();
        for file in files {
            wanted.extend(folders_on_the_way(&std::path::absolute(file)?));
            wanted.extend(file.canonicalize().ok().filter(|file| file.is_file()));
        }
        for gone in self.watched.difference(&wanted) {
            let _ = self.notify.unwatch(gone);
        }
        // Again even if it was watched, as it may have been replaced by another of the same name.
        let errors = wanted.iter().filter_map(|path| self.notify.watch(path, RecursiveMode::NonRecursive).err());
        let error = errors.filter(|error| !matches!(error.kind, ErrorKind::PathNotFound)).reduce(|first, _| first);
        self.writers.keep_watched(|path| wanted.contains(path));
        self.watched = wanted;
        let was_failing = std::mem::replace(&mut self.is_failing, error.is_some());
        error.filter(|_| !was_failing).map_or(Ok(()), Err)
    }
}

/// The folder of each link that leads to a file, and the nearest one above the file that exists.
fn folders_on_the_way(file: &Path) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    let mut remaining = vec![file.to_owned()];
    for _ in 0..MAX_LINKS {
        let Some(path) = remaining.pop() else { break };
        folders.extend(path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok()));
        for (folder, target) in path.ancestors().filter_map(|link| link.parent().zip(link.read_link().ok())) {
            folders.extend(folder.canonicalize());
            remaining.push(folder.join(target));
        }
    }
    folders
}
