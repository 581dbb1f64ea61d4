//! `patch`: changes to files, in the format of Codex's `apply_patch` or as a unified diff.
//!
//! Its patterns are those of a path. A permission must hold for every file, and any one file meets a prohibition.

mod change;
mod envelope;
mod unified;

use self::change::{Change, NamedChange};
use super::definition::{BadPattern, Properties, Separator, TypeDefinition, ValueUse, string};
use super::path::PathType;
use crate::Text;
use crate::json::Json;
use crate::value::command::Programs;
use crate::value::deed::{Deed, DeedKind, DeedObject};
use crate::value::path::{Location, MAX_PATH_BYTES, Path};
use crate::value::place::{Place, Protected};
use crate::value::truth::Truth;

/// Each patch of a list is parsed.
const MAX_PATCHES: usize = 16;
/// Each file is looked up in the call's links.
const MAX_CHANGES: usize = 4096;

/// A `patch` argument, with the files that it touches.
#[derive(Clone, Debug)]
pub struct Patch {
    text: Text,
    /// Never empty.
    files: Vec<(Change, Path)>,
}

/// The names of the files in a patch, which are the keys that the gate looks for in a call's `links`. They are plain
/// names and never globs. `None` if the text is not a patch.
pub fn patch_paths(text: &str) -> Option<Vec<Text>> {
    Some(changes(text).ok()?.into_iter().map(|(_, name)| name).collect())
}

pub(crate) struct PatchType;

impl TypeDefinition for PatchType {
    const PROPERTIES: Properties =
        Properties { max_items: MAX_PATCHES, names_files: true, ..Properties::named("patch") };

    type Value = Patch;
    type Patterns = <PathType as TypeDefinition>::Patterns;

    fn read(json: &Json, place: &Place) -> Result<Patch, &'static str> {
        let (text, cwd) = (string(json)?, Location::of_call(place));
        let path = |name: &str| Path::new(name, false, &cwd, place.home, place.links.and_then(|links| links.get(name)));
        let files = changes(text)?.into_iter().map(|(change, name)| (change, path(&name))).collect();
        Ok(Patch { text: text.clone(), files })
    }

    /// The same text changes other files in another folder.
    fn identity(patch: &Patch) -> Text {
        let parts: Vec<Text> = patch.paths().map(Path::identity).chain([patch.text.clone()]).collect();
        parts.join("\0").into()
    }

    fn add_pattern(patterns: &mut Self::Patterns, pattern: &str) -> Result<(), BadPattern> {
        PathType::add_pattern(patterns, pattern)
    }

    fn judge(patterns: &Self::Patterns, patch: &Patch, usage: ValueUse) -> Truth {
        let paths: Vec<&Path> = patch.paths().collect();
        Truth::agreed(PathType::judge_each(patterns, &paths, usage)).unwrap_or(Truth::Unknown)
    }

    fn judged_bytes(patch: &Patch) -> usize {
        patch.paths().map(Path::judged_bytes).sum()
    }

    fn reaches(patch: &Patch, protected: &Protected, recursive: bool) -> bool {
        patch.paths().any(|path| path.reaches(protected, recursive))
    }

    fn is_unresolved(patch: &Patch) -> bool {
        patch.paths().any(Path::is_unresolved)
    }

    fn deeds(patch: &Patch, _: DeedKind, _: &Programs) -> Vec<Deed> {
        let deed = |(change, path): &(Change, Path)| {
            let kind = match change {
                Change::Read => DeedKind::Read,
                Change::Write => DeedKind::Write,
                Change::Delete => DeedKind::Delete,
            };
            Deed { written: path.written().text(), ..Deed::of_argument(kind, DeedObject::Path(path.clone())) }
        };
        patch.files.iter().map(deed).collect()
    }

    fn may_do(kind: DeedKind, _: DeedKind) -> bool {
        matches!(kind, DeedKind::Read | DeedKind::Write | DeedKind::Delete)
    }

    fn ends_pattern(separator: &Separator) -> bool {
        PathType::ends_pattern(separator)
    }

    fn continues_in_comment(comment: &str) -> bool {
        PathType::continues_in_comment(comment)
    }
}

impl Patch {
    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(_, path)| path)
    }
}

fn changes(patch: &str) -> Result<Vec<NamedChange>, &'static str> {
    let mut changes = match (envelope::is_used_by(patch), unified::is_used_by(patch)) {
        (true, false) => envelope::changes(patch)?,
        (false, true) => unified::changes(patch)?,
        (true, true) => return Err("must be either a `*** Begin Patch` patch or a unified diff, and not both"),
        (false, false) => return Err("must be a patch that starts with `*** Begin Patch`, or a unified diff"),
    };
    changes.sort_unstable();
    changes.dedup();
    let is_name = |name: &Text| (1..=MAX_PATH_BYTES).contains(&name.len()) && !name.contains(char::is_control);
    if !changes.iter().all(|(_, name)| is_name(name)) {
        return Err("must name each file by 1 to 4096 bytes, with no control character");
    }
    if (1..=MAX_CHANGES).contains(&changes.len()) { Ok(changes) } else { Err("must change 1 to 4096 files") }
}

#[cfg(test)]
mod tests;
