//! What the paths in a call really name. The gate reads no disk, so an adapter looks for it.

mod disk;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::path_words;

use self::disk::{Disk, Hidden, is_glob};

/// Names that one path or glob may stand for.
const MAX_NAMES: usize = 4096;
/// Linux's limit.
const MAX_PATH_BYTES: usize = 4096;
/// The gate takes another user's home for a place that could be anywhere.
const ANYWHERE: &str = "~unresolved";

/// The `links` of a call: each string in `args` is read as a path and as a command, since only the policy knows which
/// it is. `cwd` and `home` should hold no links themselves. What is too much to resolve counts against the call.
/// A path also stands for the name that `alias` gives it.
pub fn aliased_links(
    args: &Json,
    cwd: &Path,
    home: Option<&Path>,
    alias: &dyn Fn(&Path) -> Option<PathBuf>,
) -> Option<Json> {
    let mut texts = Vec::new();
    strings(args, &mut texts);
    let mut resolver = Resolver { cwd, home, alias, disk: Disk::default() };
    let mut found: BTreeMap<Text, BTreeSet<PathBuf>> = BTreeMap::new();
    let mut note = |text: &Text, kind| match resolver.names(text, kind) {
        Some(names) if names.is_empty() && !matches!(kind, TextKind::ShellGlob | TextKind::WholeFolder) => {}
        Some(names) => found.entry(text.clone()).or_default().extend(names),
        None => found.entry(text.clone()).or_default().extend([ANYWHERE.into()]),
    };
    // Short ones first, so that a file's content cannot use up the looks that its path needs.
    texts.sort_unstable_by_key(|text| (text.len(), *text));
    texts.dedup();
    for text in texts.iter().filter(|text| (1..=MAX_PATH_BYTES).contains(&text.len())) {
        note(text, if is_glob(text) { TextKind::NameOrGlob } else { TextKind::Name });
    }
    for word in texts.into_iter().flat_map(|text| path_words(text)) {
        let glob = if word.is_recursive { TextKind::WholeFolder } else { TextKind::ShellGlob };
        note(&word.text, if word.is_glob { glob } else { TextKind::ShellName });
    }
    let list = |names: BTreeSet<PathBuf>| names.iter().map(|name| Json::from(&*name.to_string_lossy())).collect();
    (!found.is_empty())
        .then(|| Json::Object(found.into_iter().map(|(text, names)| (text, Json::List(list(names)))).collect()))
}

fn strings<'a>(value: &'a Json, found: &mut Vec<&'a Text>) {
    match value {
        Json::Text(text) => found.push(text),
        Json::List(items) => items.iter().for_each(|item| strings(item, found)),
        _ => value.members().iter().for_each(|(_, value)| strings(value, found)),
    }
}

/// How the program that is given a text would take it.
#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    Name,
    /// A tool may take `app/[id].ts` either way.
    NameOrGlob,
    ShellName,
    /// Its wildcards pass over hidden files.
    ShellGlob,
    /// A shell's glob for the hidden files one level down in a folder, to which likely secrets deeper down are added.
    WholeFolder,
}

/// Finds what the texts of one call stand for. Its methods give `None` where they cannot tell.
struct Resolver<'a> {
    cwd: &'a Path,
    home: Option<&'a Path>,
    alias: &'a dyn Fn(&Path) -> Option<PathBuf>,
    disk: Disk,
}

impl Resolver<'_> {
    /// What `text` stands for besides itself.
    fn names(&mut self, text: &str, kind: TextKind) -> Option<Vec<PathBuf>> {
        if kind == TextKind::WholeFolder {
            return self.whole_folder(text);
        }
        let (start, rest) = match (text.strip_prefix('~'), self.home) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => (home, rest),
            (Some(rest), _) if !rest.starts_with('$') => return (kind != TextKind::ShellGlob).then(Vec::new),
            _ if text.starts_with('/') => (Path::new("/"), text),
            _ => (self.cwd, text),
        };
        let written = start.join(rest.trim_start_matches('/'));
        let mut names = self.disk.follow(&written)?;
        // Many programs, and `cd`, remove each `..` with the name before it, and only then follow links.
        if written.components().any(|component| component == Component::ParentDir) {
            names.extend(self.disk.follow(&without_parents(&written))?);
        }
        if matches!(kind, TextKind::Name | TextKind::NameOrGlob) {
            for path in self.disk.other_forms(&written)? {
                names.extend(self.disk.follow(&path)?);
                names.push(path);
            }
        }
        if matches!(kind, TextKind::NameOrGlob | TextKind::ShellGlob) {
            let hidden = if kind == TextKind::ShellGlob { Hidden::Skipped } else { Hidden::Matched };
            for path in self.disk.expand(start, rest, hidden)? {
                names.extend(self.disk.follow(&path)?);
                names.push(path);
            }
        }
        let aliases: Vec<PathBuf> = names.iter().chain([&written]).filter_map(|name| (self.alias)(name)).collect();
        names.extend(aliases);
        names.extend((kind == TextKind::NameOrGlob).then_some(written));
        (names.len() <= MAX_NAMES).then_some(names)
    }

    fn whole_folder(&mut self, glob: &str) -> Option<Vec<PathBuf>> {
        let (folder, ending) = glob.rsplit_once("/*/.*")?;
        let mut names = self.names(glob, TextKind::ShellGlob)?;
        // As a glob, even a plain name gives its whole path.
        let folders = self.names(&format!("{folder}/"), TextKind::ShellGlob)?;
        let found = self.disk.likely_secrets(folders, ending);
        let aliases: Vec<PathBuf> = found.iter().filter_map(|name| (self.alias)(name)).collect();
        names.extend(found.into_iter().chain(aliases));
        (names.len() <= MAX_NAMES).then_some(names)
    }
}

fn without_parents(path: &Path) -> PathBuf {
    let mut kept = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir { _ = kept.pop() } else { kept.push(component) }
    }
    kept
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// The links of one argument in a small project, whose folder is written `@`.
    fn resolved(text: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("src/deep")).unwrap();
        for file in [".env", "src/a.rs", "src/deep/b.rs"] {
            std::fs::write(root.join(file), "").unwrap();
        }
        let made = [("notes", ".env"), ("hop", "notes"), ("soon", "src/new"), ("down", "src/deep"), ("loop", "loop")];
        for (link, target) in made.into_iter().chain([("cafe\u{301}", ".env")]) {
            symlink(target, root.join(link)).unwrap();
        }
        let args = Json::Object(vec![("any".into(), Json::List(vec![text.into()]))]);
        let found = aliased_links(&args, &root, Some(&root), &|_| None).unwrap_or_default();
        let own = found.members().iter().filter(|(key, _)| !key.contains(' ')).cloned().collect();
        Json::Object(own).to_string().replace(root.to_str().unwrap(), "@").replace('"', "")
    }

    #[test]
    fn links_are_followed_even_to_files_that_do_not_exist() {
        assert_eq!(resolved("src/a.rs"), "{}");
        assert_eq!(resolved("~/hop"), "{~/hop:[@/.env,@/notes]}");
        assert_eq!(resolved("soon"), "{soon:[@/src/new]}");
        assert_eq!(resolved("down/../x/y"), "{down/../x/y:[@/src/x/y]}");
        assert_eq!(resolved("cat <notes"), "{notes:[@/.env]}");
    }

    #[test]
    fn a_path_is_also_followed_as_a_tool_may_tidy_it() {
        assert_eq!(resolved("down/../notes"), "{down/../notes:[@/.env,@/src/notes]}");
        assert_eq!(resolved("none/deeper/../../notes"), "{none/deeper/../../notes:[@/.env]}");
        assert_eq!(resolved("caf\u{e9}"), "{caf\u{e9}:[@/.env,@/cafe\u{301}]}");
    }

    #[test]
    fn nothing_is_looked_for_beneath_a_missing_folder() {
        let files: Vec<String> = (0..1000).map(|number| format!("f{number}")).collect();
        assert_eq!(resolved(&format!("cd {} && cat {}", "a/".repeat(100), files.join(" "))), "{}");
    }

    #[test]
    fn globs_are_expanded_as_a_shell_would() {
        assert_eq!(resolved("cd src && cat *.rs *.py"), "{src/*.py:[],src/*.rs:[@/src/a.rs]}");
        assert_eq!(resolved("cat src/**/*.rs"), "{src/**/*.rs:[@/src/a.rs,@/src/deep/b.rs]}");
        assert_eq!(resolved("cat *env .[[:alpha:]]nv"), "{*env:[],.[[:alpha:]]nv:[@/.env]}");
        assert_eq!(resolved("cat not?s"), "{not?s:[@/.env,@/notes]}");
    }

    #[test]
    fn a_folder_that_is_read_whole_shows_its_keys_and_deep_hidden_files() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in ["a/b/c/.env", "a/b/c/notes.txt", "a/site.pem", "a/node_modules/x/.env", "b/id_rsa"] {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), "").unwrap();
        }
        let found = |line: &str, key: &str| {
            let links = aliased_links(&line.into(), &root, None, &|_| None).unwrap();
            links.get(key).unwrap().to_string().replace(root.to_str().unwrap(), "@").replace('"', "")
        };
        assert_eq!(found("grep -r KEY a", "a/*/.*"), "[@/a/b/c/.env,@/a/site.pem]");
        assert_eq!(found("grep --recur KEY --include='*.pem'", "./*/.*pem"), "[@/a/site.pem]");
        assert_eq!(found("grep -r KEY --include='*.txt'", "./*/.*txt"), "[]");
    }

    #[test]
    fn a_name_with_brackets_is_also_itself() {
        assert_eq!(resolved("src/[id].ts"), "{src/[id].ts:[@/src/[id].ts]}");
    }

    #[test]
    fn what_cannot_be_resolved_could_be_anywhere() {
        assert_eq!(resolved("loop"), "{loop:[~unresolved]}");
        assert_eq!(
            Resolver { cwd: Path::new("/"), home: None, alias: &|_| None, disk: Disk::with_limits(1, 0) }
                .names("a/b", TextKind::Name),
            None
        );
    }
}
