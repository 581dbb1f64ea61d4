//! Deeds on files: where a field leads from the shell's folder, and how much of that is known.

use super::field::{CALL_FOLDER, COMPUTED, Field, Shape, has_wildcard};
use super::reader::Reader;
use crate::value::command::script::PathWord;
use crate::value::deed::{DeedKind, DeedObject};
use crate::value::path::{MAX_PATH_BYTES, Path};
use crate::value::place::Place;

/// Globs for all of a folder's visible files, or all of its hidden ones.
const EVERY_NAME: &[&str] = &["*", ".*", ".[!.]*", ".[^.]*", ".??*"];

impl Reader<'_> {
    /// Adds a deed on what the field names.
    pub fn path(&mut self, kind: DeedKind, field: &Field, is_recursive: bool) {
        if let Some(address) = field.text.strip_prefix("/dev/tcp/").or(field.text.strip_prefix("/dev/udp/")) {
            return self.address(DeedKind::Contact, address.split('/').next().unwrap_or_default());
        }
        if self.context.is_remote || field.text.is_empty() || is_device(&field.text) {
            return;
        }
        let (mut text, mut shape, mut is_recursive) = (self.located(&field.text), field.shape, is_recursive);
        self.through_symlink(kind, &field.part(text.as_str()), is_recursive);
        if kind == DeedKind::Delete
            && matches!(shape, Shape::Glob | Shape::Listed)
            && let Some(all) = text.rsplit('/').next().filter(|last| EVERY_NAME.contains(last))
        {
            // To delete all that a folder holds is to delete the folder.
            text = plain_name(text.strip_suffix(all).unwrap_or_default()).into();
            (shape, is_recursive) = (if has_wildcard(&text) { Shape::Glob } else { Shape::Plain }, true);
        }
        if shape == Shape::Tree && kind == DeedKind::Read {
            self.search(&field.part(field.text.as_str()), "");
        }
        let is_certain = !text.contains(COMPUTED) && !matches!(shape, Shape::Listed | Shape::Found);
        if self.context.in_script && text.contains(COMPUTED) {
            let Some(spelled) = spelled_in_script(kind, &text) else { return };
            text = spelled.into();
        }
        if text.chars().all(|c| c == COMPUTED || (text.starts_with(COMPUTED) && "/*".contains(c)))
            || text.len() > MAX_PATH_BYTES
        {
            // A name that long opens nothing, unless it is a path that its program shortens.
            if text.len() <= MAX_PATH_BYTES || !text.contains(char::is_whitespace) {
                self.add(kind, DeedObject::Unknown, "");
            }
            return;
        }
        let written = text.replace(COMPUTED, "*");
        let path = if text.contains(COMPUTED) || shape == Shape::Found {
            let anywhere = text
                .strip_prefix(COMPUTED)
                .map(|rest| format!("/**/{}{rest}", if rest.starts_with('/') { "" } else { "*" }));
            Path::new(&anywhere.unwrap_or(text).replace(COMPUTED, "*"), true, &self.cwd, self.place.home, None)
        } else {
            let is_glob = shape != Shape::Plain && has_wildcard(&text);
            self.resolved(PathWord { text: text.into(), is_glob, is_recursive: false })
        };
        if let Some(deed) = self.add(kind, DeedObject::Path(path), &written) {
            deed.is_certain &= is_certain;
            deed.is_recursive = is_recursive || shape == Shape::Tree;
        }
    }

    /// Remembers a symbolic link that the line makes, which no adapter can have seen.
    pub fn now_leads(&mut self, link: &str, target: &Field) {
        let link = self.located(link);
        let link = plain_name(&link);
        let folder = link.rsplit_once('/').filter(|_| !target.text.starts_with(['/', '~', COMPUTED, CALL_FOLDER]));
        let target = folder.map_or(target.text.clone(), |(folder, _)| format!("{folder}/{}", target.text));
        if !self.context.is_remote && self.spend(link.len() + target.len()) {
            self.symlinks.insert(link.into(), target);
        }
    }

    /// Adds a possible deed on what such a link leads to. `path` is from the call's own folder.
    fn through_symlink(&mut self, kind: DeedKind, path: &Field, is_recursive: bool) {
        let text = path.text.trim_start_matches("./");
        // To delete or replace a link leaves its target alone.
        let is_followed = |rest: &str| {
            rest.starts_with('/') || (rest.is_empty() && kind != DeedKind::Delete && self.context.program != "ln")
        };
        let linked = self.symlinks.iter().filter_map(|(link, target)| Some((link, target, text.strip_prefix(link)?)));
        let Some((link, target, rest)) = linked.filter(|(.., rest)| is_followed(rest)).max() else {
            self.spend(8 * self.symlinks.len());
            return;
        };
        let (link, target, real) = (link.clone(), target.clone(), path.part(format!("{target}{rest}")));
        // Each link is followed once, since it may lead to itself.
        self.symlinks.remove(&link);
        let folder = std::mem::take(&mut self.scope.folder);
        self.within(|context| context.is_guess = true, |reader| reader.path(kind, &real, is_recursive));
        self.scope.folder = folder;
        self.symlinks.insert(link, target);
    }

    /// Adds the read of a file whose content is not shown, if its name is written out.
    pub fn scan(&mut self, field: &Field) {
        if field.shape <= Shape::Glob && !self.located(&field.text).contains(COMPUTED) {
            self.path(DeedKind::Read, field, false);
        }
    }

    /// Adds a possible read of the hidden files with this ending that the adapter finds in a folder.
    pub fn search(&mut self, folder: &Field, ending: &str) {
        let folder = self.located(&folder.text);
        if self.context.is_remote || folder.contains(COMPUTED) || !self.spend(256 + folder.len() + ending.len()) {
            return;
        }
        for (levels, is_recursive) in [("", false), ("/*", true)] {
            let text = format!("{folder}{levels}/.*{ending}");
            let found = self.resolved(PathWord { text: text.as_str().into(), is_glob: true, is_recursive });
            if found.is_linked() {
                self.may_read(found, &text);
            }
        }
    }

    /// Whether the adapter has listed what the program would show from the folders that it goes through.
    pub fn has_listed_reads(&self) -> bool {
        self.links.contains_key(Place::reads_key(&self.context.program).as_str())
    }

    pub fn may_read(&mut self, path: Path, written: &str) {
        if let Some(deed) = self.add(DeedKind::Read, DeedObject::Path(path), written) {
            deed.is_certain = false;
        }
    }

    fn resolved(&mut self, word: PathWord) -> Path {
        let links = self.links.get(word.text.as_str()).copied();
        self.spend(links.map_or(0, |links| 16 * links.values_at(".").len()));
        let path = Path::new(&word.text, word.is_glob, &self.cwd, self.place.home, links);
        self.needs.paths.push(word);
        path
    }

    /// The path from the call's own folder.
    pub fn located(&self, text: &str) -> String {
        match (text.strip_prefix(CALL_FOLDER), self.scope.folder.as_str()) {
            (Some(rest), _) if rest.trim_matches('/').is_empty() => ".".into(),
            (Some(rest), _) if rest.starts_with("/~") => format!(".{rest}"),
            (Some(rest), _) if rest.starts_with('/') => rest.trim_start_matches('/').into(),
            (Some(rest), _) => format!("../{COMPUTED}{rest}"),
            (None, folder) if folder.is_empty() || text.starts_with(['/', '~', COMPUTED]) => text.into(),
            (None, folder) if text == "." => folder.into(),
            (None, folder) => format!("{}/{text}", folder.trim_end_matches('/')),
        }
    }

    /// The same file, whichever folder the shell goes to next.
    pub fn anchored(&self, field: &Field) -> Field {
        match self.located(&field.text) {
            path if path.starts_with(['/', '~', COMPUTED]) => field.part(path),
            path if path == "." => field.part(CALL_FOLDER),
            path => field.part(format!("{CALL_FOLDER}/{path}")),
        }
    }

    pub fn working_folder(&self) -> Field {
        self.anchored(&Field::plain("."))
    }

    /// Goes to a folder, which is taken to exist.
    pub fn enter(&mut self, folder: &Field) {
        let path = self.located(&folder.text);
        self.spend(path.len());
        let mut segments: Vec<&str> = Vec::new();
        for segment in path.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
            let has_parent = segments.last().is_some_and(|last| *last != ".." && !last.starts_with(['~', COMPUTED]));
            if segment == ".." && has_parent { segments.truncate(segments.len() - 1) } else { segments.push(segment) }
        }
        let root = if path.starts_with('/') { "/" } else { "" };
        let entered =
            if path.len() > MAX_PATH_BYTES { COMPUTED.into() } else { format!("{root}{}", segments.join("/")) };
        self.scope.previous_folder = Some(std::mem::replace(&mut self.scope.folder, entered));
    }
}

/// What a script spells out of a path that it partly computes. A computed start is most often the project's folder.
pub fn spelled_in_script(kind: DeedKind, text: &str) -> Option<&str> {
    match text.strip_prefix(COMPUTED) {
        Some(rest) => rest.strip_prefix('/').filter(|rest| {
            !rest.contains([COMPUTED, '*']) && !matches!(*rest, "" | "." | "..") && !rest.starts_with("../")
        }),
        None => {
            Some(text).filter(|_| matches!(kind, DeedKind::Write | DeedKind::Delete) && text.starts_with(['/', '~']))
        }
    }
}

/// Without a leading `./` or a trailing `/`.
pub fn plain_name(path: &str) -> &str {
    match path.trim_start_matches("./").trim_end_matches('/') {
        "" if path.starts_with('/') => "/",
        "" => ".",
        name => name,
    }
}

/// Whether it is a stream that holds nobody's data.
pub fn is_device(path: &str) -> bool {
    let is_stream = |name: &str| {
        matches!(name, "null" | "zero" | "random" | "urandom" | "stdin" | "stdout" | "stderr" | "tty")
            || name.strip_prefix("fd/").is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    path == "-" || path.strip_prefix("/dev/").is_some_and(is_stream)
}
