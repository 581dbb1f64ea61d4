//! Path patterns: globs by segment, which cover all beneath what they match.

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
    One { exact: Glob, folded: Glob },
}

/// How far a path got through a pattern.
#[derive(PartialEq)]
enum Reach {
    Apart,
    Above,
    Within,
}

pub(super) fn judge(patterns: &[PathPattern], path: &Path, recursive: bool, place: &Place) -> Truth {
    let Some(locations) = path.locations() else { return Truth::Unknown };
    let uses = |anchor| patterns.iter().any(|pattern| pattern.anchor == anchor);
    let session = if uses(Anchor::Session) { Location::of_session(place) } else { Location::LOST };
    let home = if uses(Anchor::Home) { Location::of_home(place.home) } else { Location::LOST };
    let judge_one =
        |location| Truth::any(patterns.iter().map(|pattern| pattern.judge(location, recursive, &session, &home)));
    Truth::agreed(locations.map(judge_one)).unwrap_or(Truth::Unknown)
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
                    let (exact, folded) = (Glob::new(segment)?, Glob::new(&fold_case(segment))?);
                    pattern.segments.push(Segment::One { exact, folded });
                }
            }
        }
        if pattern.segments.len() > MAX_SEGMENTS {
            return Err(format!("a pattern may have {MAX_SEGMENTS} segments"));
        }
        Ok(pattern)
    }

    fn judge(&self, location: &Location, recursive: bool, session: &Location, home: &Location) -> Truth {
        let root = Location::ROOT;
        let start = match self.anchor {
            Anchor::Root | Anchor::Anywhere => &root,
            Anchor::Session => session,
            Anchor::Home => home,
        };
        let comparable = match (location.base, start.base) {
            (Base::Root, Base::Root) => true,
            (Base::Session, Base::Root) => self.anchor == Anchor::Anywhere,
            // Above a folder with no name, `../app/x` may be `x` itself.
            (Base::Session, Base::Session) => self.ups == 0 && location.segments().next() != Some(".."),
            _ => false,
        };
        if !comparable {
            return Truth::Unknown;
        }
        Truth::by_readings(self.reach(start, location, false) == Reach::Within, || {
            let reach = self.reach(start, location, true);
            reach == Reach::Within || (recursive && reach == Reach::Above)
        })
    }

    fn reach(&self, start: &Location, location: &Location, fold: bool) -> Reach {
        let mut names = location.segments();
        let mut folders = start.segments();
        folders.by_ref().rev().take(self.ups).for_each(drop);
        for folder in folders {
            match names.next() {
                None => return Reach::Above,
                Some(name) if name == folder || (fold && fold_case(name) == fold_case(folder)) => {}
                Some(_) => return Reach::Apart,
            }
        }
        let mut places = self.skip_empty_runs(1);
        while places >> self.segments.len() == 0 {
            match names.next() {
                _ if places == 0 => return Reach::Apart,
                None => return Reach::Above,
                Some(name) if fold => places = self.advance(places, &fold_case(name), true),
                Some(name) => places = self.advance(places, name, false),
            }
        }
        Reach::Within
    }

    fn advance(&self, places: u64, name: &str, fold: bool) -> u64 {
        let reached = self.segments.iter().enumerate().filter(|(place, _)| places >> place & 1 == 1);
        self.skip_empty_runs(reached.fold(0, |next, (place, segment)| match segment {
            Segment::AnyNumber => next | 1 << place,
            Segment::One { exact, folded } => {
                next | u64::from(exact.matches(name) || (fold && folded.matches(name))) << (place + 1)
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
