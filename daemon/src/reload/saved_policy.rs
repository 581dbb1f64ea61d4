//! Reads a policy once its files are whole. Half a file can be a valid policy without its prohibitions.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use remit_shared::policy::Policy;

use super::writers::Writers;
use crate::policy_file::{self, PolicyFileError, read_included, read_policy_text};

/// A writer may close a file between its parts, so two reads this far apart must agree.
pub(super) const SETTLE: Duration = Duration::from_millis(200);
/// How long a daemon that is starting waits for a writer. It has no other policy, so it then gives up.
const PATIENCE_AT_START: Duration = Duration::from_secs(10);

/// The policy that a daemon finds on the disk when it starts.
pub struct SavedPolicy {
    pub policy: Policy,
    pub snapshot: FileSnapshot,
}

impl SavedPolicy {
    /// Waits until no program is writing the files.
    pub fn read(root: &Path) -> Result<Self, PolicyFileError> {
        // What has not been touched for long enough need not delay the start.
        let settle = |snapshot: &FileSnapshot| std::thread::sleep(SETTLE.saturating_sub(snapshot.age()));
        let Attempt { snapshot, policy } = match root.is_file() {
            true => Attempt::once_whole(root, PATIENCE_AT_START, &Writers::default(), settle),
            // A pipe can be read only once, and ends when its writer closes it.
            false => Attempt::now(root),
        };
        Ok(Self { policy: policy?, snapshot })
    }
}

/// One attempt to load a policy, with what its files held.
pub(super) struct Attempt {
    pub snapshot: FileSnapshot,
    pub policy: Result<Policy, PolicyFileError>,
}

impl Attempt {
    /// Reads the files until two reads agree and no program has one open for writing. `settle` passes the time between
    /// two reads.
    pub fn once_whole(root: &Path, patience: Duration, writers: &Writers, settle: impl Fn(&FileSnapshot)) -> Self {
        let mut attempt = Self::now(root);
        let deadline = Instant::now() + patience;
        loop {
            settle(&attempt.snapshot);
            // In this order: a file that has no writer, and then still reads the same, was whole when it was first
            // read.
            let open = writers.first_open(attempt.snapshot.paths());
            let changed = attempt.snapshot.first_changed();
            let Some(path) = open.or(changed).map(Path::to_owned) else { return attempt };
            if Instant::now() >= deadline {
                return Self { policy: Err(PolicyFileError::Unfinished { path }), ..attempt };
            }
            match changed {
                Some(_) => attempt = Self::now(root),
                None => std::thread::sleep(SETTLE),
            }
        }
    }

    /// The files may be half written.
    fn now(root: &Path) -> Self {
        let text = read_policy_text(root);
        let (root_file, mut included) = (FileState::of_root(root, &text), Vec::new());
        let include = |path: &Path| included.push_mut(FileState::of_included(path)).text.clone();
        let policy = text.and_then(|text| policy_file::parse(root, &text, include));
        Self { snapshot: FileSnapshot { root: root_file, included }, policy }
    }
}

/// What was found at each path that loading a policy led to, whether or not it loaded.
pub struct FileSnapshot {
    root: FileState,
    included: Vec<FileState>,
}

impl FileSnapshot {
    pub(super) fn root(&self) -> &Path {
        &self.root.path
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().map(|file| file.path.as_path())
    }

    /// Reads the files again, and gives the first that differs.
    pub(super) fn first_changed(&self) -> Option<&Path> {
        if FileState::of_root(self.root(), &read_policy_text(self.root())) != self.root {
            return Some(self.root());
        }
        self.included.iter().find(|file| FileState::of_included(&file.path) != **file).map(|file| &*file.path)
    }

    /// A file whose later versions cannot be seen from here, as happens in a container when an editor saves by rename.
    pub(super) fn first_replaced(&self) -> Option<&Path> {
        self.files().find(|file| file.is_unlinked).map(|file| &*file.path)
    }

    /// How long ago any of the files was last written.
    fn age(&self) -> Duration {
        let ages = self.paths().filter_map(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
        ages.min().unwrap_or_default()
    }

    fn files(&self) -> impl Iterator<Item = &FileState> {
        std::iter::once(&self.root).chain(&self.included)
    }
}

#[derive(PartialEq)]
struct FileState {
    path: PathBuf,
    leads_to: Option<PathBuf>,
    /// No folder holds the file any more, so it is reached through a mount of the file itself.
    is_unlinked: bool,
    /// An error is kept as its message, which can be compared.
    text: Result<String, String>,
}

impl FileState {
    fn of_root(path: &Path, text: &Result<String, PolicyFileError>) -> Self {
        Self::new(path, text.as_ref().cloned().map_err(ToString::to_string))
    }

    fn of_included(path: &Path) -> Self {
        Self::new(path, read_included(path))
    }

    fn new(path: &Path, text: Result<String, String>) -> Self {
        let leads_to = path.canonicalize().ok();
        let is_unlinked = leads_to.as_ref().and_then(|file| file.metadata().ok()).is_some_and(|file| file.nlink() == 0);
        Self { path: path.into(), leads_to, is_unlinked, text }
    }
}
