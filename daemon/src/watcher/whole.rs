//! Reads a policy once its files are whole. Half a file can be a valid policy without its prohibitions.

use std::path::Path;
use std::time::{Duration, Instant};

use remit_shared::policy::Policy;

use super::writers::Writers;
use crate::PolicyFileError;
use crate::policy_file::Reading;

/// A writer may close a file between its parts, so two reads this far apart must agree.
pub(super) const SETTLE: Duration = Duration::from_millis(200);
/// How long a daemon that is starting waits for a writer. It has no other policy, so it then gives up.
const PATIENCE_AT_START: Duration = Duration::from_secs(10);

impl Reading {
    /// For a daemon that is starting.
    pub fn take(root: &Path) -> (Self, Result<Policy, PolicyFileError>) {
        // A pipe can be read only once, and ends when its writer closes it.
        if !root.is_file() {
            return Self::now(root);
        }
        read(root, PATIENCE_AT_START, &Writers::default(), |reading| {
            // What has not been touched for long enough need not delay the start.
            let ages = reading.paths().filter_map(|path| path.metadata().ok()?.modified().ok()?.elapsed().ok());
            std::thread::sleep(SETTLE.saturating_sub(ages.min().unwrap_or_default()));
        })
    }
}

/// `settle` passes the time between two reads.
pub(super) fn read(
    root: &Path,
    patience: Duration,
    writers: &Writers,
    settle: impl Fn(&Reading),
) -> (Reading, Result<Policy, PolicyFileError>) {
    let (mut reading, mut policy) = Reading::now(root);
    let deadline = Instant::now() + patience;
    loop {
        settle(&reading);
        // In this order: a file that has no writer, and then still reads the same, was whole when it was first read.
        let (open, changed) = (writers.first_open(reading.paths()), reading.changed());
        let Some(path) = open.or(changed).map(Path::to_owned) else { return (reading, policy) };
        if Instant::now() >= deadline {
            return (reading, Err(PolicyFileError::Unfinished { path }));
        }
        match changed {
            Some(_) => (reading, policy) = Reading::now(root),
            None => std::thread::sleep(SETTLE),
        }
    }
}
