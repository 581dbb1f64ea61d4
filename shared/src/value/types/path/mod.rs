//! `path`: a file's name. Its patterns are globs by segment, which cover all beneath what they match.

mod overlap;
mod pattern;

use smallvec::SmallVec;

use self::pattern::{Anchors, PathPattern, Segments, Visited};
use super::definition::{BadPattern, Properties, Separator, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::command::Programs;
use crate::value::deed::{Deed, DeedKind, DeedObject};
use crate::value::path::{Location, Path};
use crate::value::place::{Place, Protected};
use crate::value::truth::Truth;

/// Each path of a list is looked up in the call's links.
const MAX_PATHS: usize = 4096;

pub(crate) struct PathType;

impl TypeDefinition for PathType {
    const PROPERTIES: Properties =
        Properties { max_items: MAX_PATHS, names_files: true, may_be_unreadable: true, ..Properties::named("path") };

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
            let path = Segments { base: location.base, names: &names, is_folded: location.is_folded() };
            let judge = |pattern: &PathPattern| pattern.judge(&path, recursive, &anchors, &mut Visited::default());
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
            let path = Segments { base: location.base, names: &names, is_folded: location.is_folded() };
            let each = patterns.iter().zip(&mut visited);
            let answer = Truth::any(each.map(|(pattern, visited)| pattern.judge(&path, recursive, &anchors, visited)));
            if let Some(agreed) = answers.get_mut(index) {
                *agreed = Truth::agreed(agreed.iter().copied().chain([answer]));
            }
        }
        answers.into_iter().map(|answer| answer.unwrap_or(Truth::Unknown)).collect()
    }

    /// A glob that nobody resolved is judged by what it could name.
    fn judge_object(patterns: &Self::Patterns, path: &Path, place: &Place) -> Truth {
        match path.locations() {
            Some(_) => Self::judge(patterns, path, ValueUse { place, recursive: false }),
            None => overlap::judge_glob(patterns, path, place),
        }
    }

    fn holds(patterns: &Self::Patterns, path: &Path, place: &Place) -> Truth {
        overlap::are_held_by(patterns, path, place)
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

    fn deeds(path: &Path, to_path: DeedKind, _: &Programs) -> Vec<Deed> {
        vec![Deed::of_argument(to_path, DeedObject::Path(path.clone()))]
    }

    fn may_do(kind: DeedKind, to_path: DeedKind) -> bool {
        kind == to_path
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
