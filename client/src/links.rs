//! What the paths in a call really name. The gate reads no disk, so an adapter looks for it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::{PathWord, Place};

use crate::disk::{Disk, Hidden, is_glob};
use crate::lookup::Lookup;
use crate::search::{Search, Walker};

/// Names that one path or glob may stand for.
const MAX_NAMES: usize = 4096;
/// Linux's limit.
const MAX_PATH_BYTES: usize = 4096;
/// The gate takes another user's home for a place that could be anywhere.
const ANYWHERE: &str = "~unresolved";

/// The `links` of one call, as far as they are found.
pub struct Links<'a> {
    lookup: Lookup<'a>,
    disk: Disk,
    walker: Walker,
    found: BTreeMap<Text, BTreeSet<PathBuf>>,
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
}

impl<'a> Links<'a> {
    pub fn new(lookup: Lookup<'a>) -> Self {
        Self { lookup, disk: Disk::default(), walker: Walker::default(), found: BTreeMap::new() }
    }

    /// A whole argument, which may be a path or a glob.
    pub fn add_argument(&mut self, text: &Text) {
        self.add(text, if is_glob(text) { TextKind::NameOrGlob } else { TextKind::Name });
    }

    pub fn add_name(&mut self, name: &Text) {
        self.add(name, TextKind::Name);
    }

    /// A word of a command. A folder that is read whole is looked through, unless it `is_covered` by a search.
    pub fn add_word(&mut self, word: &PathWord, is_covered: impl Fn(&Path) -> bool) {
        self.add(&word.text, if word.is_glob { TextKind::ShellGlob } else { TextKind::ShellName });
        if let Some((folder, ending)) = word.text.rsplit_once("/*/.*").filter(|_| word.is_recursive) {
            let secrets = self.secrets_beneath(folder, ending, is_covered);
            self.note_files(word.text.clone(), secrets);
        }
    }

    /// The files that a program or tool would read from the folders that it goes through, if that could be told.
    pub fn add_reads(&mut self, name: &str, files: Option<Vec<PathBuf>>) {
        self.note_files(Place::reads_key(name), files);
    }

    pub fn into_json(self) -> Option<Json> {
        let list = |names: BTreeSet<PathBuf>| names.iter().map(|name| Json::from(&*name.to_string_lossy())).collect();
        let members: Vec<_> = self.found.into_iter().map(|(text, names)| (text, Json::List(list(names)))).collect();
        (!members.is_empty()).then_some(Json::Object(members))
    }

    fn add(&mut self, text: &Text, kind: TextKind) {
        let is_word = matches!(kind, TextKind::ShellName | TextKind::ShellGlob);
        if !is_word && !(1..=MAX_PATH_BYTES).contains(&text.len()) {
            return;
        }
        match self.names(text, kind) {
            Some(names) if names.is_empty() && kind != TextKind::ShellGlob => {}
            names => self.note(text.clone(), names),
        }
    }

    fn note_files(&mut self, key: Text, files: Option<Vec<PathBuf>>) {
        let with_aliases = |file: PathBuf| (self.lookup.alias)(&file).into_iter().chain([file]);
        let names = files.map(|files| files.into_iter().flat_map(with_aliases).collect());
        self.note(key, names);
    }

    fn note(&mut self, key: Text, names: Option<Vec<PathBuf>>) {
        self.found.entry(key).or_default().extend(names.unwrap_or_else(|| vec![ANYWHERE.into()]));
    }

    /// What `text` stands for besides itself, or `None` if that cannot be told.
    fn names(&mut self, text: &str, kind: TextKind) -> Option<Vec<PathBuf>> {
        let Some((start, rest)) = self.lookup.split(text) else { return (kind != TextKind::ShellGlob).then(Vec::new) };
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
        let aliases: Vec<PathBuf> =
            names.iter().chain([&written]).filter_map(|name| (self.lookup.alias)(name)).collect();
        names.extend(aliases);
        names.extend((kind == TextKind::NameOrGlob).then_some(written));
        (names.len() <= MAX_NAMES).then_some(names)
    }

    fn secrets_beneath(
        &mut self,
        folder: &str,
        ending: &str,
        is_covered: impl Fn(&Path) -> bool,
    ) -> Option<Vec<PathBuf>> {
        // As a glob, even a plain name gives its whole path.
        let mut roots = self.names(&format!("{folder}/"), TextKind::ShellGlob)?;
        roots.retain(|root| !is_covered(root));
        let mut found = self.walker.secrets(&Search { roots, ..Search::default() })?;
        found.retain(|file| file.to_string_lossy().ends_with(ending));
        Some(found)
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
    use crate::files::tests::Scratch;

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
        let found = Lookup::new(&root, Some(&root)).find("", &args).links.unwrap_or_default();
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
        let files = ["a/b/c/.env", "a/b/c/notes.txt", "a/site.pem", "a/node_modules/x/.env", "b/id_rsa"];
        let scratch = Scratch::new(&files.map(|file| (file, "")));
        let found = |glob: &str, is_covered| {
            let mut links = Links::new(Lookup::new(&scratch.root, None));
            links.add_word(&PathWord { text: glob.into(), is_glob: true, is_recursive: true }, |_| is_covered);
            scratch.short(links.into_json().unwrap().get(glob).unwrap())
        };
        assert_eq!(found("a/*/.*", false), "[@/a/b/c/.env,@/a/site.pem]");
        assert_eq!(found("./*/.*pem", false), "[@/a/site.pem]");
        assert_eq!([found("./*/.*txt", false), found("a/*/.*", true)], ["[]"; 2]);
    }

    #[test]
    fn a_name_with_brackets_is_also_itself() {
        assert_eq!(resolved("src/[id].ts"), "{src/[id].ts:[@/src/[id].ts]}");
    }

    #[test]
    fn what_cannot_be_resolved_could_be_anywhere() {
        assert_eq!(resolved("loop"), "{loop:[~unresolved]}");
        let mut links = Links { disk: Disk::with_limit(1), ..Links::new(Lookup::new(Path::new("/"), None)) };
        assert_eq!(links.names("a/b", TextKind::Name), None);
    }
}
