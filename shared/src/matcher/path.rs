//! Path patterns: globs by segment, which cover all beneath what they match.

use smallvec::SmallVec;

use super::{Glob, Truth, fold_case};
use crate::value::{Base, Location, Path, Place};

/// One bit of a `u64` stands for each place in a pattern, its end included.
const MAX_SEGMENTS: usize = 63;

#[derive(Debug)]
pub(super) struct PathPattern {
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

/// How far a path got through a pattern.
#[derive(PartialEq)]
enum Reach {
    Apart,
    Above,
    Within,
}

/// The folders that patterns start from.
struct Anchors {
    session: Location,
    home: Location,
}

/// The places in a pattern that a path has reached after each of its segments, as written and then in one case.
#[derive(Clone, Default)]
struct Trails([SmallVec<[u64; 12]>; 2]);

pub(super) fn judge(patterns: &[PathPattern], path: &Path, recursive: bool, place: &Place) -> Truth {
    let Some(locations) = path.locations() else { return Truth::Unknown };
    let anchors = Anchors::new(patterns, place);
    let judge_one = |location: &Location| {
        let names: SmallVec<[&str; 12]> = location.segments().collect();
        let judge =
            |pattern: &PathPattern| pattern.judge(location.base, &names, recursive, &anchors, &mut Trails::default());
        Truth::any(patterns.iter().map(judge))
    };
    Truth::agreed(locations.map(judge_one)).unwrap_or(Truth::Unknown)
}

/// As `judge` on each path. They are taken in order, and each goes on from the folder that it shares with the last.
pub(super) fn judge_each(patterns: &[PathPattern], paths: &[&Path], recursive: bool, place: &Place) -> Vec<Truth> {
    let mut locations = Vec::with_capacity(paths.len());
    for (index, path) in paths.iter().enumerate() {
        locations.extend(path.locations().into_iter().flatten().map(|location| (location, index)));
    }
    locations.sort_unstable();
    let (anchors, mut trails) = (Anchors::new(patterns, place), vec![Trails::default(); patterns.len()]);
    let root = Location::ROOT;
    let (mut answers, mut names, mut last) = (vec![None; paths.len()], Vec::new(), None);
    for (location, index) in locations {
        let shared = location.continue_from(last.replace(location).unwrap_or(&root), &mut names);
        trails.iter_mut().flat_map(|trails| &mut trails.0).for_each(|trail| trail.truncate(shared + 1));
        let each = patterns.iter().zip(&mut trails);
        let answer =
            Truth::any(each.map(|(pattern, trails)| pattern.judge(location.base, &names, recursive, &anchors, trails)));
        if let Some(agreed) = answers.get_mut(index) {
            *agreed = Truth::agreed(agreed.iter().copied().chain([answer]));
        }
    }
    answers.into_iter().map(|answer| answer.unwrap_or(Truth::Unknown)).collect()
}

impl Anchors {
    fn new(patterns: &[PathPattern], place: &Place) -> Self {
        let uses = |anchor| patterns.iter().any(|pattern| pattern.anchor == anchor);
        Self {
            session: if uses(Anchor::Session) { Location::of_session(place) } else { Location::LOST },
            home: if uses(Anchor::Home) { Location::of_home(place.home) } else { Location::LOST },
        }
    }
}

impl PathPattern {
    pub fn new(text: &str) -> Result<Self, String> {
        let (anchor, rest) = match text.split_once('/').unwrap_or((text, "")) {
            _ if text.is_empty() => return Err("write `.` for the session's folder".into()),
            ("", rest) => (Anchor::Root, rest),
            ("~", rest) => (Anchor::Home, rest),
            ("**", _) => (Anchor::Anywhere, text),
            (first, _) if first.starts_with(['~', '$']) => {
                return Err("only `~` is expanded: write the folder in full, or put `./` before this name".into());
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
            return Err(format!("a pattern may have {MAX_SEGMENTS} segments"));
        }
        pattern.segments.shrink_to_fit();
        Ok(pattern)
    }

    fn judge(&self, base: Base, names: &[&str], recursive: bool, anchors: &Anchors, trails: &mut Trails) -> Truth {
        let root = Location::ROOT;
        let start = match self.anchor {
            Anchor::Root | Anchor::Anywhere => &root,
            Anchor::Session => &anchors.session,
            Anchor::Home => &anchors.home,
        };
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
        let Trails([exact, folded]) = trails;
        Truth::by_readings(self.reach(start, names, false, exact) == Reach::Within, || {
            let reach = self.reach(start, names, true, folded);
            reach == Reach::Within || (recursive && reach == Reach::Above)
        })
    }

    /// `trail` holds what is already known of the first of these names, and is extended.
    fn reach(&self, start: &Location, names: &[&str], fold: bool, trail: &mut SmallVec<[u64; 12]>) -> Reach {
        let mut folders = start.segments();
        folders.by_ref().rev().take(self.ups).for_each(drop);
        let mut depth = 0;
        for folder in folders {
            match names.get(depth) {
                None => return Reach::Above,
                Some(name) if *name == folder || (fold && fold_case(name) == fold_case(folder)) => depth += 1,
                Some(_) => return Reach::Apart,
            }
        }
        if trail.len() <= depth {
            trail.resize(depth, 0);
            trail.push(self.skip_empty_runs(1));
        }
        while let Some(places) = trail.last().copied().filter(|places| places >> self.segments.len() == 0) {
            trail.push(match names.get(trail.len() - 1) {
                _ if places == 0 => return Reach::Apart,
                None => return Reach::Above,
                Some(name) if fold => self.advance(places, &fold_case(name), true),
                Some(name) => self.advance(places, name, false),
            });
        }
        Reach::Within
    }

    fn advance(&self, places: u64, name: &str, fold: bool) -> u64 {
        let reached = self.segments.iter().enumerate().filter(|(place, _)| places >> place & 1 == 1);
        self.skip_empty_runs(reached.fold(0, |next, (place, segment)| match segment {
            Segment::AnyNumber => next | 1 << place,
            Segment::One { exact, folded } => {
                next | u64::from(exact.matches(name) || (fold && folded.as_ref().is_some_and(|it| it.matches(name))))
                    << (place + 1)
            }
        }))
    }

    /// `**` may match no segment at all.
    fn skip_empty_runs(&self, places: u64) -> u64 {
        self.segments.iter().enumerate().fold(places, |places, (place, segment)| match segment {
            Segment::AnyNumber => places | (places >> place & 1) << (place + 1),
            Segment::One { .. } => places,
        })
    }
}
