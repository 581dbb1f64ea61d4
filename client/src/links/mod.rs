//! What the paths in a call really name. The gate reads no disk, so an adapter looks for it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use glob::Pattern;
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::{is_same_name, path_words};

/// Looks at the disk for one call: links read, and entries of folders.
const MAX_LOOKS: usize = 50_000;
/// Names that one path or glob may stand for.
const MAX_NAMES: usize = 4096;
/// Entries looked through for one call in the folders that it reads whole.
/// What lies beyond is not found, since to ask about every large folder would stop ordinary searches.
const MAX_ENTRIES: usize = 10_000;
/// Other people's code, and build output. They are large, and their keys are public or for tests.
const SKIPPED: &[&str] = &["node_modules", "site-packages", "target", "vendor"];
const KEY_ENDINGS: &[&str] = &[".key", ".p12", ".pem", ".pfx"];
/// Linux's limits.
const MAX_PATH_BYTES: usize = 4096;
const MAX_HOPS: usize = 40;
/// The gate takes another user's home for a place that could be anywhere.
const ANYWHERE: &str = "~unresolved";

/// The `links` of a call: each string in `args` is read as a path and as a command, since only the policy knows which
/// it is. `cwd` and `home` should hold no links themselves. What is too much to resolve counts against the call.
pub fn links(args: &Json, cwd: &Path, home: Option<&Path>) -> Option<Json> {
    aliased_links(args, cwd, home, &|_| None)
}

/// As [`links`], where a path also stands for the name that `alias` gives it.
pub fn aliased_links(
    args: &Json,
    cwd: &Path,
    home: Option<&Path>,
    alias: &dyn Fn(&Path) -> Option<PathBuf>,
) -> Option<Json> {
    let mut texts = Vec::new();
    strings(args, &mut texts);
    let mut disk = Disk { cwd, home, alias, looks_left: MAX_LOOKS, entries_left: MAX_ENTRIES };
    let mut found: BTreeMap<Text, BTreeSet<PathBuf>> = BTreeMap::new();
    let mut note = |text: &Text, reading| match disk.names(text, reading) {
        Some(names) if names.is_empty() && !matches!(reading, Reading::ShellGlob | Reading::Sweep) => {}
        Some(names) => found.entry(text.clone()).or_default().extend(names),
        None => found.entry(text.clone()).or_default().extend([ANYWHERE.into()]),
    };
    // Short ones first, so that a file's content cannot use up the looks that its path needs.
    texts.sort_unstable_by_key(|text| (text.len(), *text));
    texts.dedup();
    for text in texts.iter().filter(|text| (1..=MAX_PATH_BYTES).contains(&text.len())) {
        note(text, if is_glob(text) { Reading::NameOrGlob } else { Reading::Name });
    }
    for word in texts.into_iter().flat_map(|text| path_words(text)) {
        let glob = if word.is_sweep { Reading::Sweep } else { Reading::ShellGlob };
        note(&word.text, if word.is_glob { glob } else { Reading::ShellName });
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

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Name,
    /// A tool may take `app/[id].ts` either way.
    NameOrGlob,
    ShellName,
    /// Its wildcards pass over hidden files.
    ShellGlob,
    /// A shell's glob for the hidden files one level down in a folder, to which likely secrets deeper down are added.
    Sweep,
}

/// Its methods give `None` where they cannot tell.
struct Disk<'a> {
    cwd: &'a Path,
    home: Option<&'a Path>,
    alias: &'a dyn Fn(&Path) -> Option<PathBuf>,
    looks_left: usize,
    entries_left: usize,
}

impl Disk<'_> {
    /// What `text` stands for besides itself.
    fn names(&mut self, text: &str, reading: Reading) -> Option<Vec<PathBuf>> {
        if reading == Reading::Sweep {
            return self.swept(text);
        }
        let (start, rest) = match (text.strip_prefix('~'), self.home) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => (home, rest),
            (Some(rest), _) if !rest.starts_with('$') => return (reading != Reading::ShellGlob).then(Vec::new),
            _ if text.starts_with('/') => (Path::new("/"), text),
            _ => (self.cwd, text),
        };
        let written = start.join(rest.trim_start_matches('/'));
        let mut names = self.follow(&written)?;
        // Many programs, and `cd`, remove each `..` with the name before it, and only then follow links.
        if written.components().any(|component| component == Component::ParentDir) {
            names.extend(self.follow(&without_parents(&written))?);
        }
        if matches!(reading, Reading::Name | Reading::NameOrGlob) {
            for path in self.other_forms(&written)? {
                names.extend(self.follow(&path)?);
                names.push(path);
            }
        }
        if matches!(reading, Reading::NameOrGlob | Reading::ShellGlob) {
            for path in self.expand(start, rest, reading)? {
                names.extend(self.follow(&path)?);
                names.push(path);
            }
        }
        let aliases: Vec<PathBuf> = names.iter().chain([&written]).filter_map(|name| (self.alias)(name)).collect();
        names.extend(aliases);
        names.extend((reading == Reading::NameOrGlob).then_some(written));
        (names.len() <= MAX_NAMES).then_some(names)
    }

    fn swept(&mut self, glob: &str) -> Option<Vec<PathBuf>> {
        let (folder, ending) = glob.rsplit_once("/*/.*")?;
        let mut names = self.names(glob, Reading::ShellGlob)?;
        // As a glob, even a plain name gives its whole path.
        let folders = self.names(&format!("{folder}/"), Reading::ShellGlob)?;
        let found = likely_secrets(folders, ending, &mut self.entries_left);
        let aliases: Vec<PathBuf> = found.iter().filter_map(|name| (self.alias)(name)).collect();
        names.extend(found.into_iter().chain(aliases));
        (names.len() <= MAX_NAMES).then_some(names)
    }

    /// Each link that a path leads through and where it ends, which need not exist yet. Without links, nothing.
    fn follow(&mut self, path: &Path) -> Option<Vec<PathBuf>> {
        let (mut names, mut path) = (Vec::new(), path.to_owned());
        'hops: for hop in 0..=MAX_HOPS {
            let (mut real, mut rest) = (PathBuf::new(), path.components());
            // How many names at the end of `real` do not exist. There is no link beneath them.
            let mut missing = 0_usize;
            while let Some(component) = rest.next() {
                if component == Component::ParentDir {
                    real.pop();
                    missing = missing.saturating_sub(1);
                    continue;
                }
                real.push(component);
                if missing > 0 {
                    missing += 1;
                    continue;
                }
                self.look()?;
                let target = real.read_link();
                missing = usize::from(target.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
                let Ok(target) = target else { continue };
                if hop > 0 {
                    names.push(real.components().chain(rest.clone()).collect());
                }
                real.pop();
                path = real.join(target).components().chain(rest).collect();
                continue 'hops;
            }
            names.extend((hop > 0).then_some(real));
            return Some(names);
        }
        None
    }

    /// Some tools open an entry whose name differs from the one that they were given only in its Unicode form.
    fn other_forms(&mut self, path: &Path) -> Option<Vec<PathBuf>> {
        let mut paths = vec![PathBuf::new()];
        // The Kelvin sign is another form of `K`.
        let may_differ = |name: &&str| !name.is_ascii() || name.contains('K');
        if path.to_str().filter(may_differ).is_none() {
            return Some(Vec::new());
        }
        for component in path.components() {
            let name = component.as_os_str().to_str().filter(may_differ);
            for folder in std::mem::take(&mut paths) {
                let exact = folder.join(component);
                let Some(name) = name.filter(|_| exact.symlink_metadata().is_err()) else {
                    paths.push(exact);
                    continue;
                };
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    self.look()?;
                    paths.extend(is_same_name(&entry.file_name().to_string_lossy(), name).then(|| entry.path()));
                }
            }
        }
        paths.retain(|other| other != path);
        Some(paths)
    }

    fn expand(&mut self, start: &Path, glob: &str, reading: Reading) -> Option<Vec<PathBuf>> {
        let mut paths = vec![start.to_owned()];
        let mut segments = glob.split('/').filter(|segment| !segment.is_empty()).peekable();
        while let Some(segment) = segments.next() {
            if !is_glob(segment) {
                paths.iter_mut().for_each(|path| path.push(segment));
                continue;
            }
            let pattern = pattern(segment)?;
            let sees_hidden = reading != Reading::ShellGlob || segment.starts_with('.');
            let mut folders = std::mem::take(&mut paths);
            if segment == "**" {
                paths.clone_from(&folders);
            }
            // Before bash 5.2, `.*/x` also names `../x`.
            if segment.starts_with('.') && pattern.matches("..") && segments.peek().is_some() {
                paths.extend(folders.iter().map(|folder| folder.join("..")));
            }
            while let Some(folder) = folders.pop() {
                self.look()?;
                for entry in folder.read_dir().into_iter().flatten().flatten() {
                    self.look()?;
                    let name = entry.file_name();
                    let name = name.to_string_lossy();
                    // The wildcards may have been in quotes.
                    if name != segment && !(pattern.matches(&name) && (sees_hidden || !name.starts_with('.'))) {
                        continue;
                    }
                    paths.push(entry.path());
                    if segment == "**" && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        folders.push(entry.path());
                    }
                }
            }
        }
        paths.retain(|path| path.symlink_metadata().is_ok());
        Some(paths)
    }

    fn look(&mut self) -> Option<()> {
        self.looks_left = self.looks_left.checked_sub(1)?;
        Some(())
    }
}

/// The hidden files and the keys whose names end in `ending`, nearest first. The adapter does not know the policy,
/// and cannot send every name, so it sends those that secrets usually have.
fn likely_secrets(folders: Vec<PathBuf>, ending: &str, entries_left: &mut usize) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), VecDeque::from(folders));
    while let Some(folder) = pending.pop_front() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let Some(left) = entries_left.checked_sub(1) else { return found };
            *entries_left = left;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            let is_key = name.starts_with("id_") || KEY_ENDINGS.iter().any(|ending| name.ends_with(ending));
            if (name.starts_with('.') || is_key) && name.ends_with(ending) {
                found.push(entry.path().components().collect());
            }
            if !name.starts_with('.') && !SKIPPED.contains(&&*name) && entry.file_type().is_ok_and(|kind| kind.is_dir())
            {
                pending.push_back(entry.path());
            }
        }
    }
    found
}

fn without_parents(path: &Path) -> PathBuf {
    let mut kept = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir { _ = kept.pop() } else { kept.push(component) }
    }
    kept
}

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// Shells and tools disagree on classes and braces, so they stand for any text.
fn pattern(segment: &str) -> Option<Pattern> {
    // The choices go on in another segment.
    if segment.matches('{').count() > segment.matches('}').count() {
        return None;
    }
    let mut wide: Vec<char> = match segment.split_once(['[', '{']) {
        Some((start, rest)) => format!("{start}*{}", rest.rsplit([']', '}', '[']).next()?).chars().collect(),
        None => segment.chars().collect(),
    };
    wide.dedup_by(|next, last| *next == '*' && *last == '*');
    Pattern::new(&String::from_iter(wide)).ok()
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
        let found = links(&args, &root, Some(&root)).unwrap_or_default();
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
            let links = links(&line.into(), &root, None).unwrap();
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
            Disk { cwd: Path::new("/"), home: None, alias: &|_| None, looks_left: 1, entries_left: 0 }
                .names("a/b", Reading::Name),
            None
        );
    }
}
