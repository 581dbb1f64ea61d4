//! Removes what hooks keep for conversations that nobody has come back to.

use std::fs;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// How many folders one hook process removes, so that a long backlog does not delay a prompt.
const MAX_REMOVED: usize = 64;

/// `all` holds the folders of a host's conversations. A failure only leaves a folder for the next time.
pub fn prune(all: &Path, now: SystemTime) {
    let is_old = |entry: &fs::DirEntry| {
        entry.metadata().and_then(|it| it.modified()).is_ok_and(|changed| changed + KEPT_FOR < now)
    };
    let can_go = |folder: &fs::DirEntry| -> io::Result<bool> {
        let entries = folder.path().read_dir()?.collect::<io::Result<Vec<_>>>()?;
        Ok(entries.iter().all(|entry| is_old(entry) && is_replaceable(&entry.file_name().to_string_lossy())))
    };
    let old = all.read_dir().into_iter().flatten().flatten().filter(is_old);
    for folder in old.filter(|folder| can_go(folder).unwrap_or(false)).take(MAX_REMOVED) {
        let _ = fs::remove_dir_all(folder.path());
    }
}

/// A resumed conversation joins its session again by name. Nothing else would tell it which session a fork shares, or
/// which prompts a model wrote.
fn is_replaceable(name: &str) -> bool {
    matches!(name, "root" | "project" | "running" | "over") || name.starts_with("agent.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_old_folders_that_a_resumed_conversation_can_do_without_are_removed() {
        let all = tempfile::tempdir().unwrap();
        for file in [
            "plain/root",
            "plain/agent.a",
            "plain/running/c",
            "fork/origin",
            "told/root",
            "told/model-lines",
            "busy/root",
        ] {
            fs::create_dir_all(all.path().join(file).parent().unwrap()).unwrap();
            fs::write(all.path().join(file), "").unwrap();
        }
        let left = |now| {
            prune(all.path(), now);
            ["plain", "fork", "told", "busy"].map(|name| all.path().join(name).exists())
        };
        let later = SystemTime::now() + 2 * KEPT_FOR;
        assert_eq!(left(SystemTime::now()), [true; 4]);
        fs::File::open(all.path().join("busy/root")).unwrap().set_modified(later).unwrap();
        assert_eq!(left(later), [false, true, true, true]);
    }
}
