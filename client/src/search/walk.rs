//! Goes through folders as a search or a copy would, and finds the likely secrets that it would meet.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ignore::{DirEntry, WalkBuilder};

use super::pattern::{Pattern, occurs};
use crate::files::read_start;
use crate::places::git_index;
use crate::secret_files::may_be_secret;

/// Entries looked through for one call.
const MAX_ENTRIES: usize = 250_000;
/// The bytes of likely secrets that are searched for one call. Any further file is taken to match.
const MAX_SEARCHED_BYTES: usize = 32 << 20;
const MAX_INDEX_BYTES: usize = 64 << 20;
const MAX_FOUND: usize = 1024;
/// Other people's code, and build output. They are large, and their keys are public or for tests.
const SKIPPED: &[&str] = &[
    ".git",
    ".next",
    ".pnpm-store",
    ".turbo",
    "Pods",
    "__pycache__",
    "node_modules",
    "site-packages",
    "target",
    "vendor",
];

/// How a program or tool goes through folders. By default it reads every file, and shows it all.
#[derive(Default)]
pub struct Search {
    /// Where its relative globs start.
    pub cwd: PathBuf,
    pub roots: Vec<PathBuf>,
    /// It shows only the names of files, or how often each matches.
    pub only_names: bool,
    pub skips_hidden: bool,
    pub honours_gitignore: bool,
    /// The files `.ignore` and `.rgignore`.
    pub honours_dot_ignore: bool,
    pub follows_links: bool,
    pub only_tracked: bool,
    pub max_depth: Option<usize>,
    /// As ripgrep's `--glob`, which picks even a hidden or ignored file. Each says whether it ignores case.
    pub globs: Vec<(String, bool)>,
    /// As ripgrep's `--type`.
    pub types: Vec<String>,
    /// The last that meets an entry decides.
    pub filters: Vec<Filter>,
    /// A file is shown only if this occurs in it.
    pub pattern: Option<Pattern>,
}

/// As `--include` or `--exclude`.
#[derive(Clone)]
pub struct Filter {
    /// For the whole path if it has a `/`, and otherwise for the name.
    pub glob: glob::Pattern,
    pub entries: Entries,
    pub keeps: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    Files,
    Folders,
    All,
}

/// How much more one call may look through.
pub struct Walker {
    entries_left: usize,
    bytes_left: usize,
}

impl Default for Walker {
    fn default() -> Self {
        Self { entries_left: MAX_ENTRIES, bytes_left: MAX_SEARCHED_BYTES }
    }
}

impl Walker {
    /// The likely secrets that would be shown, or `None` if there was too much to look through.
    pub fn secrets(&mut self, search: &Search) -> Option<Vec<PathBuf>> {
        let Some(walk) = search.walk() else { return Some(Vec::new()) };
        let regex = LazyCell::new(|| search.pattern.as_ref().and_then(Pattern::compile));
        let index = LazyCell::new(|| Index::of(&search.cwd));
        let mut found = Vec::new();
        for entry in walk {
            self.entries_left = self.entries_left.checked_sub(1)?;
            let Some(entry) = entry.ok().filter(|it| it.file_type().is_some_and(|kind| kind.is_file())) else {
                continue;
            };
            let real = entry.path_is_symlink().then(|| entry.path().canonicalize().ok()).flatten();
            if !(may_be_secret(entry.path()) || real.as_deref().is_some_and(may_be_secret))
                || search.only_tracked && index.as_ref().is_some_and(|index| !index.may_track(entry.path()))
                || regex.as_ref().is_some_and(|regex| !self.may_hold(entry.path(), |content| occurs(regex, content)))
            {
                continue;
            }
            found.extend(entry.path().canonicalize().ok().filter(|real| real != entry.path()));
            found.push(entry.into_path());
            if found.len() > MAX_FOUND {
                return None;
            }
        }
        Some(found)
    }

    fn may_hold(&mut self, file: &Path, is_in: impl Fn(&[u8]) -> bool) -> bool {
        let Ok(content) = read_start(file, self.bytes_left + 1) else { return false };
        let is_cut = content.len() > self.bytes_left;
        self.bytes_left = self.bytes_left.saturating_sub(content.len());
        is_cut || !content.is_empty() && is_in(&content)
    }
}

impl Search {
    /// A root that is a file is an operand, which the gate judges by itself.
    fn walk(&self) -> Option<ignore::Walk> {
        let mut roots = self.roots.iter().filter_map(|root| root.canonicalize().ok()).filter(|root| root.is_dir());
        let mut walk = WalkBuilder::new(roots.next()?);
        roots.for_each(|root| _ = walk.add(root));
        let git = self.honours_gitignore;
        walk.git_ignore(git).git_exclude(git).git_global(git).ignore(self.honours_dot_ignore);
        walk.parents(git || self.honours_dot_ignore).current_dir(&self.cwd);
        walk.hidden(self.skips_hidden).follow_links(self.follows_links).max_depth(self.max_depth);
        if self.honours_dot_ignore {
            walk.add_custom_ignore_filename(".rgignore");
        }
        if !self.globs.is_empty() {
            let mut globs = OverrideBuilder::new(self.cwd.canonicalize().unwrap_or_else(|_| self.cwd.clone()));
            for (glob, ignores_case) in &self.globs {
                // ripgrep refuses a bad glob, and then shows nothing.
                _ = globs.case_insensitive(*ignores_case).and_then(|globs| globs.add(glob));
            }
            globs.build().into_iter().for_each(|globs| _ = walk.overrides(globs));
        }
        if !self.types.is_empty() {
            let mut types = TypesBuilder::new();
            types.add_defaults();
            self.types.iter().for_each(|name| _ = types.select(name));
            // A type that we lack narrows nothing.
            types.build().into_iter().for_each(|types| _ = walk.types(types));
        }
        let filters = self.filters.clone();
        Some(walk.filter_entry(move |entry| is_kept(entry, &filters)).build())
    }
}

/// Whether a folder is passed over, unless a search names it.
pub fn is_skipped(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| SKIPPED.iter().any(|skipped| name == *skipped))
}

fn is_kept(entry: &DirEntry, filters: &[Filter]) -> bool {
    let (name, is_folder) = (entry.file_name().to_string_lossy(), entry.file_type().is_some_and(|kind| kind.is_dir()));
    let meets = |Filter { glob, entries, .. }: &&Filter| {
        *entries != if is_folder { Entries::Files } else { Entries::Folders }
            && if glob.as_str().contains('/') { glob.matches_path(entry.path()) } else { glob.matches(&name) }
    };
    !(is_folder && is_skipped(entry.path())) && filters.iter().rfind(meets).is_none_or(|filter| filter.keeps)
}

/// Git's list of the files that it tracks, in which each path stands whole before a NUL.
struct Index {
    root: PathBuf,
    bytes: Vec<u8>,
}

impl Index {
    /// `None` if it cannot be told what is tracked.
    fn of(folder: &Path) -> Option<Self> {
        let (root, file) = git_index(&folder.canonicalize().ok()?)?;
        let bytes = read_start(&file, MAX_INDEX_BYTES).ok().filter(|bytes| bytes.len() < MAX_INDEX_BYTES)?;
        // The fourth version shortens the paths, and a split index keeps most of them in another file.
        let is_plain = matches!(bytes.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03"));
        let mut beside = file.parent()?.read_dir().ok()?.flatten();
        let is_split = beside.any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"sharedindex."));
        (is_plain && !is_split).then_some(Self { root, bytes })
    }

    fn may_track(&self, file: &Path) -> bool {
        let Ok(path) = file.strip_prefix(&self.root) else { return true };
        let path = path.as_os_str().as_encoded_bytes();
        // Before the path comes its length or, in the third version, a zero.
        let length = u8::try_from(path.len() % 256).unwrap_or_default();
        [length, 0].iter().any(|before| memchr::memmem::find(&self.bytes, &[&[*before], path, &[0]].concat()).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::tests::Scratch;

    #[test]
    fn past_its_limits_a_walk_cannot_tell() {
        let scratch = Scratch::new(&[("a", ""), ("b", ""), (".env", "A=1")]);
        let texts = vec!["TODO".into()];
        let pattern = Pattern {
            texts,
            dialect: crate::search::pattern::Dialect::Fixed,
            ignores_case: false,
            is_whole_word: false,
        };
        let search = Search { roots: vec![scratch.root.clone()], pattern: Some(pattern), ..Search::default() };
        let found = |entries_left, bytes_left| Walker { entries_left, bytes_left }.secrets(&search);
        assert_eq!(found(4, 3), Some(Vec::new()));
        assert_eq!(found(4, 2), Some(vec![scratch.root.join(".env")]));
        assert_eq!(found(3, 3), None);
    }
}
