//! How a glob, or a folder with all that is in it, overlaps what path patterns name.

use smallvec::SmallVec;

use super::pattern::{Anchors, PathPattern, Segment};
use crate::value::command::alternatives;
use crate::value::folding::fold_case;
use crate::value::glob::{Glob, is_glob, may_expand_to};
use crate::value::path::{Location, Path};
use crate::value::place::Place;
use crate::value::truth::Truth;

/// One segment of the path that is judged, in one case.
enum Name {
    Plain(String),
    /// `None` if it cannot be compiled, and so may name anything.
    Glob(String, Option<Glob>),
    AnyNumber,
}

/// One segment of a pattern, or of the folder that it starts from.
enum Wanted<'a> {
    Folder(&'a str),
    Segment(&'a Segment),
}

/// Where following a path along a pattern has led.
#[derive(Default)]
struct Followed {
    /// The path, or a folder above it, is what the pattern names.
    is_within: bool,
    /// The path's last name met a part of the pattern other than `**`, so it lies on the way to what that names.
    is_on_the_way: bool,
}

/// `Yes` if the glob's fixed folder lies within a pattern, and `Unknown` if what it names looks like a match.
pub(super) fn judge_glob(patterns: &[PathPattern], glob: &Path, place: &Place) -> Truth {
    let names = names(glob.written(), true);
    let fixed = names.iter().take_while(|name| matches!(name, Name::Plain(_))).count();
    judge_each_start(patterns, glob.written(), place, |wanted| {
        let is_within = |names| follow(wanted, names).is_within;
        Truth::by_readings(is_within(names.get(..fixed).unwrap_or_default()), || is_within(&names))
    })
}

/// Whether the path is one that a pattern names, or a folder above one. `FOLDER/*` stands for the folder.
pub(super) fn are_held_by(patterns: &[PathPattern], path: &Path, place: &Place) -> Truth {
    let judge = |location: &Location, is_unresolved: bool| {
        let mut names = names(location, is_unresolved);
        if location.segments().next_back().is_some_and(|last| matches!(last, "*" | "**")) {
            names.pop();
        }
        let is_plain = names.iter().all(|name| matches!(name, Name::Plain(_)));
        judge_each_start(patterns, location, place, |wanted| {
            let is_held = names.is_empty() || follow(wanted, &names).is_on_the_way;
            Truth::by_readings(is_held && is_plain, || is_held)
        })
    };
    match path.locations() {
        Some(locations) => Truth::agreed(locations.map(|location| judge(location, false))).unwrap_or(Truth::Unknown),
        None => judge(path.written(), true),
    }
}

fn judge_each_start(
    patterns: &[PathPattern],
    location: &Location,
    place: &Place,
    judge: impl Fn(&[Wanted]) -> Truth,
) -> Truth {
    let anchors = Anchors::new(patterns, place);
    let starts = patterns.iter().flat_map(|pattern| anchors.of(pattern).iter().map(move |start| (pattern, start)));
    Truth::any(starts.map(|(pattern, start)| {
        if !pattern.is_comparable(start, location.base, location.segments().next()) {
            return Truth::Unknown;
        }
        let folders = pattern.folders(start).map(Wanted::Folder);
        judge(&folders.chain(pattern.segments.iter().map(Wanted::Segment)).collect::<SmallVec<[_; 8]>>())
    }))
}

fn names(location: &Location, has_globs: bool) -> Vec<Name> {
    let name = |segment: &str| match fold_case(segment).to_string() {
        text if has_globs && text == "**" => Name::AnyNumber,
        text if has_globs && is_glob(&text) => Name::Glob(text.clone(), Glob::new(&text).ok()),
        text => Name::Plain(text),
    };
    location.segments().map(name).collect()
}

/// A wildcard that stands for folders is not taken for the one that a pattern ends in, or `src/**/*.js` would look like
/// a file in `**/.ssh`.
fn follow(wanted: &[Wanted], names: &[Name]) -> Followed {
    let is_any = |state: usize| matches!(wanted.get(state), Some(Wanted::Segment(Segment::AnyNumber)));
    // Each state is how many of `wanted` have been met. They are in rising order, and `**` may meet nothing.
    let reach = |states: &mut SmallVec<[usize; 8]>, mut state: usize| loop {
        if states.last().is_none_or(|last| *last < state) {
            states.push(state);
        }
        if !is_any(state) {
            break;
        }
        state += 1;
    };
    let (mut states, mut followed) = (SmallVec::new(), Followed::default());
    reach(&mut states, 0);
    followed.is_within = states.last() == Some(&wanted.len());
    for (index, name) in names.iter().enumerate() {
        let (mut next, is_last) = (SmallVec::new(), index + 1 == names.len());
        followed.is_on_the_way = false;
        for state in states {
            let Some(part) = wanted.get(state) else { continue };
            let ends_anywhere = state + 1 == wanted.len() && state.checked_sub(1).is_some_and(is_any);
            match name {
                Name::AnyNumber => (state..wanted.len() + usize::from(is_last)).for_each(|it| reach(&mut next, it)),
                _ if is_any(state) => reach(&mut next, state),
                Name::Glob(text, _) if text == "*" && ends_anywhere && !is_last => {}
                _ if name.meets(part) => {
                    followed.is_on_the_way = true;
                    reach(&mut next, state + 1);
                }
                _ => {}
            }
        }
        followed.is_within |= next.last() == Some(&wanted.len());
        states = next;
    }
    followed
}

impl Name {
    /// Nearly any two globs have a name in common, as `*.js` and `.env.*` have `.env.js`. They meet only if one of them
    /// takes in the other as it is written.
    fn meets(&self, wanted: &Wanted) -> bool {
        let (text, glob) = match self {
            Self::Plain(text) => (text, None),
            Self::Glob(text, Some(glob)) => (text, Some(glob)),
            Self::Glob(_, None) | Self::AnyNumber => return true,
        };
        match (wanted, glob) {
            (Wanted::Folder(folder), None) => fold_case(folder) == text.as_str(),
            (Wanted::Folder(folder), Some(_)) => may_expand_to(text, folder),
            (Wanted::Segment(Segment::AnyNumber), _) => true,
            (Wanted::Segment(Segment::One { spellings, written, exact, folded }), glob) => {
                let takes_in_pattern = |glob: &Glob| {
                    spellings
                        .get_or_init(|| alternatives(&fold_case(written)))
                        .as_ref()
                        .is_none_or(|all| all.iter().any(|it| glob.matches(it)))
                };
                folded.as_ref().unwrap_or(exact).matches(text) || glob.is_some_and(takes_in_pattern)
            }
        }
    }
}
