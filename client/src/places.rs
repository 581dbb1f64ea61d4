//! The folders that `$repository` and `$temp` stand for.
//!
//! An agent may write anywhere in its repository, so a file there cannot by itself add a folder: a worktree counts only
//! if it points back.

use std::path::{Path, PathBuf};

use remit_shared::json::Json;
use remit_shared::limits::MAX_PLACES;
use remit_shared::value::Place;

use crate::files::read_start;

/// A path, and the word before it.
const MAX_POINTER_BYTES: usize = 4200;
/// Entries of `.git/worktrees`, which stay there after their folders are removed.
const MAX_ENTRIES: usize = 4 * MAX_PLACES;

/// The `places` of a session that started in `project`. The two folders should hold no links.
pub fn places(project: &Path, home: Option<&Path>) -> Json {
    let list =
        |folders: Vec<PathBuf>| Json::List(folders.iter().map(|it| Json::from(&*it.to_string_lossy())).collect());
    let temp = temp(std::env::var_os("TMPDIR").as_deref().map(Path::new), home);
    Json::Object(vec![(Place::REPOSITORY.into(), list(repository(project, home))), (Place::TEMP.into(), list(temp))])
}

/// The repository that holds `project`, and then its other worktrees. Without one, it is `project` itself.
pub(crate) fn repository(project: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let mut above = project.ancestors().take_while(|folder| !is_too_wide(folder, home));
    let root = above.find(|folder| folder.join(".git").symlink_metadata().is_ok());
    let Some(root) = root.filter(|_| project.is_dir()) else { return vec![project.to_owned()] };
    let mut others = shared_folder(root).map(|shared| worktrees(&shared)).unwrap_or_default();
    others.retain(|folder| folder != root && !is_too_wide(folder, home));
    others.sort_unstable();
    std::iter::once(root.to_owned()).chain(others).take(MAX_PLACES).collect()
}

/// Many people keep their home folder in git, and it is no project.
pub(crate) fn is_too_wide(folder: &Path, home: Option<&Path>) -> bool {
    folder.parent().is_none() || home.is_some_and(|home| home.starts_with(folder))
}

/// The top of the worktree that holds a folder, and the file that lists what git tracks in it.
pub(crate) fn git_index(folder: &Path) -> Option<(PathBuf, PathBuf)> {
    let root = folder.ancestors().find(|folder| folder.join(".git").exists())?;
    let marker = root.join(".git");
    Some((root.to_owned(), pointer(&marker, "gitdir: ").unwrap_or(marker).join("index")))
}

/// The folder of git's that all the worktrees of the repository at `root` share.
fn shared_folder(root: &Path) -> Option<PathBuf> {
    let marker = root.join(".git");
    if marker.symlink_metadata().ok()?.is_dir() {
        return Some(marker);
    }
    let own = pointer(&marker, "gitdir: ")?.canonicalize().ok()?;
    match own.parent().filter(|parent| parent.ends_with("worktrees")) {
        Some(entries) if worktree(&own)? == root => entries.parent().map(Path::to_owned),
        // As with a bare repository in `.bare`.
        _ => own.starts_with(root).then_some(own),
    }
}

fn worktrees(shared: &Path) -> Vec<PathBuf> {
    let main = shared.parent().filter(|_| shared.ends_with(".git")).map(Path::to_owned);
    let entries = shared.join("worktrees").read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES);
    main.into_iter().chain(entries.filter_map(|entry| worktree(&entry.path()))).collect()
}

/// The folder that an entry of `worktrees` names, if that names the entry in turn.
fn worktree(entry: &Path) -> Option<PathBuf> {
    let folder = pointer(&entry.join("gitdir"), "")?.parent()?.canonicalize().ok()?;
    (pointer(&folder.join(".git"), "gitdir: ")?.canonicalize().ok()? == entry).then_some(folder)
}

/// The path that a file holds after `prefix`, which may be relative to the file's folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(read_start(file, MAX_POINTER_BYTES).ok()?).ok()?;
    Some(file.parent()?.join(text.strip_prefix(prefix)?.trim_end_matches(['\n', '\r'])))
}

/// `/tmp` and the folder in `TMPDIR`, by each of their names. On macOS both are really beneath `/private`.
fn temp(named: Option<&Path>, home: Option<&Path>) -> Vec<PathBuf> {
    let named = named.filter(|folder| folder.is_absolute()).map(|folder| {
        let written: PathBuf = folder.components().collect();
        [folder.canonicalize().unwrap_or_else(|_| written.clone()), written]
    });
    let mut folders = vec![PathBuf::from("/tmp")];
    folders.extend(named.filter(|[real, _]| !is_too_wide(real, home)).into_iter().flatten());
    let twin = |folder: &PathBuf| match folder.strip_prefix("/private") {
        Ok(rest) => (rest.starts_with("tmp") || rest.starts_with("var")).then(|| Path::new("/").join(rest)),
        Err(_) if folder.starts_with("/tmp") || folder.starts_with("/var") => {
            Some(Path::new("/private").join(folder.strip_prefix("/").ok()?))
        }
        Err(_) => None,
    };
    let twins: Vec<PathBuf> = folders.iter().filter_map(twin).collect();
    folders.extend(twins);
    folders.sort_unstable();
    folders.dedup();
    folders
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::files::tests::Scratch;

    /// A repository `app`, with the worktrees `wip` and, by relative paths, `fix`.
    fn with_worktrees() -> Scratch {
        Scratch::new(&[
            ("app/web/a.ts", ""),
            ("app/.git/worktrees/wip/gitdir", "@/wip/.git\n"),
            ("wip/.git", "gitdir: @/app/.git/worktrees/wip\n"),
            ("app/.git/worktrees/fix/gitdir", "../../../../fix/.git\n"),
            ("fix/.git", "gitdir: ../app/.git/worktrees/fix\n"),
            ("other/.git/HEAD", ""),
            ("plain/a", ""),
        ])
    }

    fn found(scratch: &Scratch, project: &str) -> String {
        scratch.short(format!("{:?}", repository(&scratch.root.join(project), Some(&scratch.root))))
    }

    #[test]
    fn the_repository_and_its_worktrees_are_found_from_any_of_them() {
        let scratch = with_worktrees();
        assert_eq!(found(&scratch, "app/web"), "[@/app, @/fix, @/wip]");
        assert_eq!(found(&scratch, "wip"), "[@/wip, @/app, @/fix]");
    }

    #[test]
    fn without_a_repository_below_the_home_folder_it_is_the_project() {
        let scratch = with_worktrees();
        scratch.write(".git/HEAD", "");
        assert_eq!(found(&scratch, "plain"), "[@/plain]");
        assert_eq!(found(&scratch, "app/gone"), "[@/app/gone]");
    }

    #[test]
    fn a_folder_that_does_not_point_back_is_no_worktree() {
        let scratch = with_worktrees();
        for folder in ["plain", "other", "gone"] {
            scratch.write(&format!("app/.git/worktrees/{folder}/gitdir"), &format!("@/{folder}/.git"));
        }
        assert_eq!(found(&scratch, "app"), "[@/app, @/fix, @/wip]");
        scratch.write("other/.git/worktrees/taken/gitdir", "@/wip/.git");
        symlink(scratch.root.join("app/.git/worktrees/fix"), scratch.root.join("other/.git/worktrees/fix")).unwrap();
        assert_eq!(found(&scratch, "other"), "[@/other]");
    }

    #[test]
    fn a_project_cannot_join_another_repository() {
        let scratch = with_worktrees();
        for target in ["@/app/.git/worktrees/wip", "@/app/.git"] {
            scratch.write("plain/.git", &format!("gitdir: {target}"));
            assert_eq!(found(&scratch, "plain"), "[@/plain]");
        }
    }

    #[test]
    fn the_temporary_folders_have_their_twins_and_never_hold_the_home_folder() {
        let found = |named: &str| format!("{:?}", temp(Some(Path::new(named)), Some(Path::new("/home/me"))));
        let both = r#"["/private/tmp", "/private/var/folders/zz/T", "/tmp", "/var/folders/zz/T"]"#;
        assert_eq!([found("/var/folders/zz/T/"), found("/private/var/folders/zz/T")], [both; 2]);
        for wide in ["/", "/home/me", "tmp", ""] {
            assert_eq!(found(wide), r#"["/private/tmp", "/tmp"]"#);
        }
    }
}
