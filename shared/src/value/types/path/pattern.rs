//! One pattern for paths, and the folders that it may start from.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::Text;
use crate::value::folding::fold_case;
use crate::value::glob::Glob;
use crate::value::path::{Base, Location};
use crate::value::place::Place;
use crate::value::truth::Truth;
use crate::value::types::definition::BadPattern;

/// One bit of a `u64` stands for each state of a pattern: before each segment, and at its end.
const MAX_SEGMENTS: usize = 63;

#[derive(Debug)]
pub(crate) struct PathPattern {
    anchor: Anchor,
    /// How many `..` follow the anchor.
    ups: usize,
    pub(super) segments: Vec<Segment>,
    /// The states that stand before a `**`.
    before_any: u64,
    /// None of its segments differs in another case.
    is_folded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Anchor {
    Root,
    Session,
    Home,
    Repository,
    Temp,
    Anywhere,
}

#[derive(Debug)]
pub(super) enum Segment {
    AnyNumber,
    /// `folded` is left out where it is the same.
    One {
        /// What its braces give, in one case. None if they cannot be expanded.
        spellings: OnceLock<Option<Vec<String>>>,
        written: Text,
        exact: Glob,
        folded: Option<Glob>,
    },
}

/// Where a path lies, seen from what a pattern matches.
#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Apart,
    Above,
    Within,
}

/// The path that is judged.
pub(super) struct Segments<'a> {
    pub base: Base,
    pub names: &'a [&'a str],
    /// Ignoring case changes none of them.
    pub is_folded: bool,
}

/// The folders that patterns start from.
pub(super) struct Anchors {
    root: Location,
    session: Location,
    home: Location,
    repository: Vec<Location>,
    temp: Vec<Location>,
}

/// The states of a pattern that a path has reached after each of its segments, as written and then in one case.
#[derive(Clone, Default)]
pub(super) struct Visited(pub(super) [SmallVec<[u64; 12]>; 2]);

impl Anchors {
    pub(super) fn new(patterns: &[PathPattern], place: &Place) -> Self {
        let uses = |anchor| patterns.iter().any(|pattern| pattern.anchor == anchor);
        let places = |anchor, kind| if uses(anchor) { Location::of_places(place, kind) } else { Vec::new() };
        let mut repository = places(Anchor::Repository, Place::REPOSITORY);
        if repository.is_empty() && uses(Anchor::Repository) {
            repository.push(Location::of_session(place));
        }
        Self {
            root: Location::ROOT,
            session: if uses(Anchor::Session) { Location::of_session(place) } else { Location::LOST },
            home: if uses(Anchor::Home) { Location::of_home(place.home) } else { Location::LOST },
            repository,
            temp: places(Anchor::Temp, Place::TEMP),
        }
    }

    /// The folders that this pattern starts from.
    pub(super) fn of(&self, pattern: &PathPattern) -> &[Location] {
        match pattern.anchor {
            Anchor::Root | Anchor::Anywhere => std::slice::from_ref(&self.root),
            Anchor::Session => std::slice::from_ref(&self.session),
            Anchor::Home => std::slice::from_ref(&self.home),
            Anchor::Repository => &self.repository,
            Anchor::Temp => &self.temp,
        }
    }
}

impl PathPattern {
    pub(super) fn new(text: &str) -> Result<Self, BadPattern> {
        let (anchor, rest) = match text.split_once('/').unwrap_or((text, "")) {
            _ if text.is_empty() => return Err("write `.` for the session's folder".into()),
            ("", rest) => (Anchor::Root, rest),
            ("~", rest) => (Anchor::Home, rest),
            ("$repository", rest) => (Anchor::Repository, rest),
            ("$temp", rest) => (Anchor::Temp, rest),
            ("**", _) => (Anchor::Anywhere, text),
            (first, _) if first.starts_with(['~', '$']) => {
                let advice = "write the folder in full, or put `./` before this name";
                return Err(format!("only `~`, `$repository` and `$temp` are expanded: {advice}").into());
            }
            _ => (Anchor::Session, text),
        };
        let mut pattern = Self { anchor, ups: 0, segments: Vec::new(), before_any: 0, is_folded: true };
        for segment in rest.split('/') {
            match segment {
                "" | "." => {}
                ".." if pattern.segments.is_empty() => pattern.ups += 1,
                ".." => return Err("`..` may stand only at the start".into()),
                "**" => pattern.segments.push(Segment::AnyNumber),
                _ if segment.contains("**") => return Err("`**` must be a whole segment, as in `**/*.pem`".into()),
                _ => {
                    let folded = Some(fold_case(segment)).filter(|folded| folded != segment);
                    let folded = folded.map(|folded| Glob::new(&folded)).transpose()?;
                    pattern.segments.push(Segment::One {
                        spellings: OnceLock::new(),
                        written: segment.into(),
                        exact: Glob::new(segment)?,
                        folded,
                    });
                }
            }
        }
        if pattern.segments.len() > MAX_SEGMENTS {
            return Err(format!("a pattern may have {MAX_SEGMENTS} segments").into());
        }
        for (state, segment) in pattern.segments.iter().enumerate() {
            pattern.before_any |= u64::from(matches!(segment, Segment::AnyNumber)) << state;
            pattern.is_folded &= !matches!(segment, Segment::One { folded: Some(_), .. });
        }
        pattern.segments.shrink_to_fit();
        Ok(pattern)
    }

    pub(super) fn judge(&self, path: &Segments, recursive: bool, anchors: &Anchors, visited: &mut Visited) -> Truth {
        match anchors.of(self) {
            [start] => self.judge_from(start, path, recursive, visited),
            // What was visited holds for one start only.
            starts => Truth::any(starts.iter().map(|it| self.judge_from(it, path, recursive, &mut Visited::default()))),
        }
    }

    /// Whether a path with this base and first name can be compared with the pattern, from this start.
    pub(super) fn is_comparable(&self, start: &Location, base: Base, first: Option<&str>) -> bool {
        match (base, start.base) {
            (Base::Root, Base::Root) => true,
            (Base::Session, Base::Root) => self.anchor == Anchor::Anywhere,
            // Above a folder with no name, `../app/x` may be `x` itself.
            (Base::Session, Base::Session) => self.ups == 0 && first != Some(".."),
            _ => false,
        }
    }

    /// The names of the folder that its own segments follow.
    pub(super) fn folders<'a>(&self, start: &'a Location) -> impl Iterator<Item = &'a str> {
        let mut folders = start.segments();
        folders.by_ref().rev().take(self.ups).for_each(drop);
        folders
    }

    fn judge_from(
        &self,
        start: &Location,
        &Segments { base, names, is_folded }: &Segments,
        recursive: bool,
        visited: &mut Visited,
    ) -> Truth {
        if !self.is_comparable(start, base, names.first().copied()) {
            return Truth::Unknown;
        }
        let Visited([exact, folded]) = visited;
        let strict = self.relation(start, names, false, exact);
        Truth::by_readings(strict == Relation::Within, || {
            let reads_alike = is_folded && self.is_folded && start.is_folded();
            let relation = if reads_alike { strict } else { self.relation(start, names, true, folded) };
            relation == Relation::Within || (recursive && relation == Relation::Above)
        })
    }

    /// `history` holds what is already known of the first of these names, and is extended.
    fn relation(&self, start: &Location, names: &[&str], fold: bool, history: &mut SmallVec<[u64; 12]>) -> Relation {
        let mut depth = 0;
        for folder in self.folders(start) {
            match names.get(depth) {
                None => return Relation::Above,
                Some(name) if *name == folder || (fold && fold_case(name) == fold_case(folder)) => depth += 1,
                Some(_) => return Relation::Apart,
            }
        }
        if history.len() <= depth {
            history.resize(depth, 0);
            history.push(self.skip_empty_runs(1));
        }
        while let Some(states) = history.last().copied().filter(|states| states >> self.segments.len() == 0) {
            history.push(match names.get(history.len() - 1) {
                _ if states == 0 => return Relation::Apart,
                None => return Relation::Above,
                Some(name) if fold => self.advance(states, &fold_case(name), true),
                Some(name) => self.advance(states, name, false),
            });
        }
        Relation::Within
    }

    fn advance(&self, states: u64, name: &str, fold: bool) -> u64 {
        let (mut next, mut untried) = (states & self.before_any, states & !self.before_any);
        while let Some(Segment::One { exact, folded, .. }) = self.segments.get(untried.trailing_zeros() as usize) {
            if exact.matches(name) || (fold && folded.as_ref().is_some_and(|it| it.matches(name))) {
                next |= 2 << untried.trailing_zeros();
            }
            untried &= untried - 1;
        }
        self.skip_empty_runs(next)
    }

    /// `**` may match no segment at all. The sum carries each state to the end of its run of them.
    fn skip_empty_runs(&self, states: u64) -> u64 {
        states | (self.before_any + (states & self.before_any)) ^ self.before_any
    }
}
