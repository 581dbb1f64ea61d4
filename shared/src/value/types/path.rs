//! `path`: a file's name. Its patterns are globs by segment, which cover all beneath what they match.

use smallvec::SmallVec;

use super::definition::{BadPattern, Properties, Separator, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::folding::fold_case;
use crate::value::glob::Glob;
use crate::value::path::{Base, Location, Path};
use crate::value::place::{Place, Protected};
use crate::value::truth::Truth;

/// Each path of a list is looked up in the call's links.
const MAX_PATHS: usize = 4096;
/// One bit of a `u64` stands for each state of a pattern: before each segment, and at its end.
const MAX_SEGMENTS: usize = 63;

pub(crate) struct PathType;

impl TypeDefinition for PathType {
    const PROPERTIES: Properties = Properties { max_items: MAX_PATHS, names_files: true, ..Properties::named("path") };

    type Value = Path;
    type Patterns = Vec<PathPattern>;

    fn read(json: &Json, place: &Place) -> Result<Path, &'static str> {
        Path::read(string(json)?, place)
    }

    fn identity(path: &Path) -> Text {
        path.identity()
    }

    fn add_pattern(patterns: &mut Self::Patterns, pattern: &str) -> Result<(), BadPattern> {
        patterns.push(PathPattern::new(pattern)?);
        Ok(())
    }

    fn judge(patterns: &Self::Patterns, path: &Path, ValueUse { place, recursive }: ValueUse) -> Truth {
        let Some(locations) = path.locations() else { return Truth::Unknown };
        let anchors = Anchors::new(patterns, place);
        let judge_one = |location: &Location| {
            let names: SmallVec<[&str; 12]> = location.segments().collect();
            let judge = |pattern: &PathPattern| {
                pattern.judge(location.base, &names, recursive, &anchors, &mut Visited::default())
            };
            Truth::any(patterns.iter().map(judge))
        };
        Truth::agreed(locations.map(judge_one)).unwrap_or(Truth::Unknown)
    }

    /// The paths are taken in order, and each goes on from the folder that it shares with the last.
    fn judge_each(patterns: &Self::Patterns, paths: &[&Path], ValueUse { place, recursive }: ValueUse) -> Vec<Truth> {
        let mut locations = Vec::with_capacity(paths.len());
        for (index, path) in paths.iter().enumerate() {
            locations.extend(path.locations().into_iter().flatten().map(|location| (location, index)));
        }
        locations.sort_unstable();
        let (anchors, mut visited) = (Anchors::new(patterns, place), vec![Visited::default(); patterns.len()]);
        let root = Location::ROOT;
        let (mut answers, mut names, mut last) = (vec![None; paths.len()], Vec::new(), None);
        for (location, index) in locations {
            let shared = location.continue_from(last.replace(location).unwrap_or(&root), &mut names);
            visited.iter_mut().flat_map(|visited| &mut visited.0).for_each(|history| history.truncate(shared + 1));
            let each = patterns.iter().zip(&mut visited);
            let answer = Truth::any(
                each.map(|(pattern, visited)| pattern.judge(location.base, &names, recursive, &anchors, visited)),
            );
            if let Some(agreed) = answers.get_mut(index) {
                *agreed = Truth::agreed(agreed.iter().copied().chain([answer]));
            }
        }
        answers.into_iter().map(|answer| answer.unwrap_or(Truth::Unknown)).collect()
    }

    fn judged_bytes(path: &Path) -> usize {
        path.judged_bytes()
    }

    fn reaches(path: &Path, protected: &Protected, recursive: bool) -> bool {
        path.reaches(protected, recursive)
    }

    fn is_unresolved(path: &Path) -> bool {
        path.is_unresolved()
    }

    /// A file's name may hold spaces and commas, but not ones before the start of a path.
    fn ends_pattern(Separator { before, text, after, .. }: &Separator) -> bool {
        ["/", "~/", "./", "../", "**", "$repository", "$temp"].iter().any(|start| after.starts_with(start))
            || after.strip_prefix('.').is_some_and(|name| name.starts_with(char::is_alphabetic))
            || after.starts_with("*.") && before.contains("*.")
            || after.contains('/') && (text.contains(',') || before.ends_with(['*', '/']))
    }

    /// As in `Invoice #42.pdf`.
    fn continues_in_comment(comment: &str) -> bool {
        comment.starts_with(|c: char| c.is_ascii_digit())
    }
}

#[derive(Debug)]
pub(crate) struct PathPattern {
    anchor: Anchor,
    /// How many `..` follow the anchor.
    ups: usize,
    segments: Vec<Segment>,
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
enum Segment {
    AnyNumber,
    /// `folded` is left out where it is the same.
    One {
        exact: Glob,
        folded: Option<Glob>,
    },
}

/// Where a path lies, seen from what a pattern matches.
#[derive(PartialEq)]
enum Relation {
    Apart,
    Above,
    Within,
}

/// The folders that patterns start from.
struct Anchors {
    session: Location,
    home: Location,
    repository: Vec<Location>,
    temp: Vec<Location>,
}

/// The states of a pattern that a path has reached after each of its segments, as written and then in one case.
#[derive(Clone, Default)]
struct Visited([SmallVec<[u64; 12]>; 2]);

impl Anchors {
    fn new(patterns: &[PathPattern], place: &Place) -> Self {
        let uses = |anchor| patterns.iter().any(|pattern| pattern.anchor == anchor);
        let places = |anchor, kind| if uses(anchor) { Location::of_places(place, kind) } else { Vec::new() };
        let mut repository = places(Anchor::Repository, Place::REPOSITORY);
        if repository.is_empty() && uses(Anchor::Repository) {
            repository.push(Location::of_session(place));
        }
        Self {
            session: if uses(Anchor::Session) { Location::of_session(place) } else { Location::LOST },
            home: if uses(Anchor::Home) { Location::of_home(place.home) } else { Location::LOST },
            repository,
            temp: places(Anchor::Temp, Place::TEMP),
        }
    }
}

impl PathPattern {
    fn new(text: &str) -> Result<Self, BadPattern> {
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
        let mut pattern = Self { anchor, ups: 0, segments: Vec::new() };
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
                    pattern.segments.push(Segment::One { exact: Glob::new(segment)?, folded });
                }
            }
        }
        if pattern.segments.len() > MAX_SEGMENTS {
            return Err(format!("a pattern may have {MAX_SEGMENTS} segments").into());
        }
        pattern.segments.shrink_to_fit();
        Ok(pattern)
    }

    fn judge(&self, base: Base, names: &[&str], recursive: bool, anchors: &Anchors, visited: &mut Visited) -> Truth {
        let from_any = |starts: &[Location]| {
            // What was visited holds for one start only.
            let judge = |start| self.judge_from(start, base, names, recursive, &mut Visited::default());
            Truth::any(starts.iter().map(judge))
        };
        let root = Location::ROOT;
        let start = match self.anchor {
            Anchor::Root | Anchor::Anywhere => &root,
            Anchor::Session => &anchors.session,
            Anchor::Home => &anchors.home,
            Anchor::Repository => return from_any(&anchors.repository),
            Anchor::Temp => return from_any(&anchors.temp),
        };
        self.judge_from(start, base, names, recursive, visited)
    }

    fn judge_from(
        &self,
        start: &Location,
        base: Base,
        names: &[&str],
        recursive: bool,
        visited: &mut Visited,
    ) -> Truth {
        let comparable = match (base, start.base) {
            (Base::Root, Base::Root) => true,
            (Base::Session, Base::Root) => self.anchor == Anchor::Anywhere,
            // Above a folder with no name, `../app/x` may be `x` itself.
            (Base::Session, Base::Session) => self.ups == 0 && names.first() != Some(&".."),
            _ => false,
        };
        if !comparable {
            return Truth::Unknown;
        }
        let Visited([exact, folded]) = visited;
        Truth::by_readings(self.relation(start, names, false, exact) == Relation::Within, || {
            let relation = self.relation(start, names, true, folded);
            relation == Relation::Within || (recursive && relation == Relation::Above)
        })
    }

    /// `history` holds what is already known of the first of these names, and is extended.
    fn relation(&self, start: &Location, names: &[&str], fold: bool, history: &mut SmallVec<[u64; 12]>) -> Relation {
        let mut folders = start.segments();
        folders.by_ref().rev().take(self.ups).for_each(drop);
        let mut depth = 0;
        for folder in folders {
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
        let reached = self.segments.iter().enumerate().filter(|(state, _)| states >> state & 1 == 1);
        self.skip_empty_runs(reached.fold(0, |next, (state, segment)| match segment {
            Segment::AnyNumber => next | 1 << state,
            Segment::One { exact, folded } => {
                next | u64::from(exact.matches(name) || (fold && folded.as_ref().is_some_and(|it| it.matches(name))))
                    << (state + 1)
            }
        }))
    }

    /// `**` may match no segment at all.
    fn skip_empty_runs(&self, states: u64) -> u64 {
        self.segments.iter().enumerate().fold(states, |states, (state, segment)| match segment {
            Segment::AnyNumber => states | (states >> state & 1) << (state + 1),
            Segment::One { .. } => states,
        })
    }
}
