//! A file's name, resolved as text. Links and globs are the adapter's to resolve.

use super::folding::{fold_case, is_folded};
use super::glob::may_expand_to;
use super::place::{Place, Protected};
use crate::Text;
use crate::json::Json;

/// Linux's `PATH_MAX`.
pub(super) const MAX_PATH_BYTES: usize = 4096;

/// A `path` argument, or an operand of a command, with the files that it really names.
#[derive(Clone, Debug)]
pub struct Path {
    written: Location,
    /// What the call's `links` say that it really names.
    linked: Vec<Location>,
    is_glob: bool,
}

/// A path without `.`, `~`, empty segments or, where its base is the root, `..`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub base: Base,
    /// Each segment follows a `/`.
    below: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Base {
    Root,
    /// The working folder of a session that did not name it.
    Session,
    /// Anywhere at all, such as a home folder that was not named.
    Lost,
}

impl Path {
    pub(super) fn read(text: &str, place: &Place) -> Result<Self, &'static str> {
        if text.is_empty() || text.len() > MAX_PATH_BYTES || text.contains('\0') {
            return Err("must be a path of 1 to 4096 bytes without NUL");
        }
        let is_glob = text.contains(['*', '?', '[', '{']);
        Ok(Self::new(
            text,
            is_glob,
            &Location::of_call(place),
            place.home,
            place.links.and_then(|links| links.get(text)),
        ))
    }

    pub(super) fn new(text: &str, is_glob: bool, cwd: &Location, home: Option<&str>, links: Option<&Json>) -> Self {
        let mut linked = Vec::new();
        if let Some(links) = links {
            links.each_at(".", &mut |link| match link {
                Json::Text(link) if link.len() <= MAX_PATH_BYTES => linked.push(cwd.join(link, home)),
                _ => linked.push(Location::LOST),
            });
        }
        let written = cwd.join(text, home);
        // A glob that the adapter found to name nothing, or only itself, is a plain name.
        let is_glob = is_glob && (links.is_none() || !(linked.is_empty() || linked.contains(&written)));
        linked.retain(|link| *link != written);
        linked.sort_unstable();
        linked.dedup();
        Self { written, linked, is_glob }
    }

    /// Every file that this names, or `None` for a glob that nobody resolved.
    pub(crate) fn locations(&self) -> Option<impl Iterator<Item = &Location>> {
        let written = (!self.is_glob).then_some(&self.written);
        (!self.is_glob || !self.linked.is_empty()).then(|| written.into_iter().chain(&self.linked))
    }

    /// As it stands in the call, which for a glob is the glob itself.
    pub(super) fn written(&self) -> &Location {
        &self.written
    }

    /// As `locations`, each as a path of its own.
    pub(crate) fn files(&self) -> Option<impl Iterator<Item = Self>> {
        Some(self.locations()?.map(|location| Self { written: location.clone(), linked: Vec::new(), is_glob: false }))
    }

    /// The length of the names of all those files.
    pub(super) fn judged_bytes(&self) -> usize {
        self.locations().into_iter().flatten().map(|file| file.text().len()).sum()
    }

    pub(super) fn is_linked(&self) -> bool {
        !self.linked.is_empty()
    }

    /// The adapter could not tell where it leads.
    pub(super) fn is_unresolved(&self) -> bool {
        self.linked.iter().any(|link| link.base == Base::Lost)
    }

    pub(super) fn identity(&self) -> Text {
        if self.linked.is_empty() {
            return self.written.text();
        }
        let names: Vec<Text> = std::iter::once(&self.written).chain(&self.linked).map(Location::text).collect();
        names.join("\0").into()
    }

    pub(super) fn reaches(&self, protected: &Protected, recursive: bool) -> bool {
        protected.paths.iter().any(|own| match self.locations() {
            Some(mut locations) => locations.any(|location| location.reaches(own, recursive, false)),
            None => self.written.reaches(own, recursive, true),
        })
    }
}

impl Place<'_> {
    /// The files that this program or tool would read from the folders that it goes through, or `None` if the adapter
    /// did not look. Where the adapter gave up, one of them may be anywhere.
    pub fn read_by(&self, name: &str) -> Option<Vec<Path>> {
        let (files, cwd) = (self.links?.get(&Self::reads_key(name))?, Location::of_call(self));
        let locate = |file: &Json| match file {
            Json::Text(file) if file.len() <= MAX_PATH_BYTES => cwd.join(file, self.home),
            _ => Location::LOST,
        };
        let path = |file| Path { written: locate(file), linked: Vec::new(), is_glob: false };
        Some(files.values_at(".").into_iter().map(path).collect())
    }
}

impl Location {
    pub const ROOT: Self = Self { base: Base::Root, below: Text::new_static("") };
    pub const SESSION: Self = Self { base: Base::Session, below: Text::new_static("") };
    pub const LOST: Self = Self { base: Base::Lost, below: Text::new_static("") };

    pub fn of_session(place: &Place) -> Self {
        place.session_cwd.map_or(Self::SESSION, |cwd| Self::SESSION.join(cwd, place.home))
    }

    pub fn of_call(place: &Place) -> Self {
        let session = Self::of_session(place);
        place.call_cwd.map(|cwd| session.join(cwd, place.home)).unwrap_or(session)
    }

    /// The folders of one kind in the call's `places`.
    pub fn of_places(place: &Place, kind: &str) -> Vec<Self> {
        let folders = place.places.and_then(|places| places.get(kind)).map(|folders| folders.values_at("."));
        folders.into_iter().flatten().filter_map(Json::scalar).map(|folder| Self::ROOT.walk(folder)).collect()
    }

    pub fn of_home(home: Option<&str>) -> Self {
        match home {
            Some(home) if home.starts_with('/') => Self::ROOT.walk(home),
            _ => Self::LOST.walk("~"),
        }
    }

    /// Where `path` leads from this folder.
    pub fn join(&self, path: &str, home: Option<&str>) -> Self {
        match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => Self::of_home(home).walk(rest),
            // `~name` is that user's home, and `~+` and `~-` are the shell's folders. `~$draft.docx` is a file.
            Some(rest) if !rest.starts_with('$') => Self::LOST.walk(path),
            _ if path.starts_with('/') => Self::ROOT.walk(path),
            _ => self.walk(path),
        }
    }

    fn walk(&self, path: &str) -> Self {
        let mut below = String::with_capacity(self.below.len() + path.len() + 1);
        below.push_str(&self.below);
        for segment in path.split(['/']).filter(|segment| !matches!(*segment, "" | ".")) {
            let parent = || below.rsplit_once('/').filter(|(_, last)| *last != ".." && self.base != Base::Lost);
            match segment {
                ".." if let Some((parent, _)) = parent() => below.truncate(parent.len()),
                ".." if self.base == Base::Root => {}
                _ => below.extend(["/", segment]),
            }
        }
        Self { base: self.base, below: below.into() }
    }

    pub fn segments(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        // On texts this short, an array is a quicker pattern than a `char`.
        self.below.split(['/']).filter(|segment| !segment.is_empty())
    }

    /// Whether ignoring case surely leaves it as it is.
    pub fn is_folded(&self) -> bool {
        is_folded(&self.below)
    }

    /// Turns `names` from the segments of `last` into those of this, and tells how many at the start stayed.
    pub fn continue_from<'a>(&'a self, last: &Self, names: &mut Vec<&'a str>) -> usize {
        let mut folder = last.below.as_str();
        let beneath = |folder| self.below.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        while beneath(folder).is_none() {
            folder = folder.rsplit_once('/').unwrap_or_default().0;
            names.pop();
        }
        let shared = names.len();
        names.extend(beneath(folder).unwrap_or_default().split(['/']).skip(1));
        shared
    }

    pub(crate) fn text(&self) -> Text {
        match self.base {
            Base::Root if self.below.is_empty() => "/".into(),
            Base::Root => self.below.clone(),
            Base::Session => smol_str::format_smolstr!(".{}", self.below),
            Base::Lost => smol_str::format_smolstr!("?{}", self.below),
        }
    }

    fn reaches(&self, own: &str, recursive: bool, is_glob: bool) -> bool {
        if self.base == Base::Lost {
            // A home folder with no name may be any of the folders above the gate's own.
            let below = Self::ROOT.walk(self.below.splitn(3, '/').nth(2).unwrap_or_default());
            let mut tails = own.trim_end_matches('/').match_indices('/').filter_map(|(start, _)| own.get(start..));
            return tails.any(|tail| below.reaches(tail, recursive, is_glob));
        }
        let mut segments = self.segments();
        for own in own.split('/').filter(|segment| !segment.is_empty()) {
            match segments.next() {
                _ if self.base != Base::Root => return false,
                None => return recursive,
                Some("**") if is_glob => return true,
                Some(segment) if segment == own || fold_case(segment) == fold_case(own) => {}
                Some(segment) if is_glob && may_expand_to(segment, own) => {}
                Some(_) => return false,
            }
        }
        self.base == Base::Root
    }
}
