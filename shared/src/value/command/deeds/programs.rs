//! A policy's own entries for the catalogue, and the examples that every entry is held to.

use std::sync::Arc;

use super::line;
use super::paths::plain_name;
use crate::json::Json;
use crate::value::command::catalogue::{BadEntry, Catalogue, read_yaml};
use crate::value::command::syntax::Source;
use crate::value::deed::Deed;
use crate::value::place::Place;

/// A policy's own entries, which are used before those that ship in the binary. A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Programs(Arc<Catalogue>);

impl Programs {
    /// Takes in one key of `programs`, and runs its examples.
    pub fn add(&mut self, names: &str, entry: &Json) -> Result<(), BadEntry> {
        Arc::make_mut(&mut self.0).add(names, entry)?;
        self.failed_examples(entry).into_iter().next().map_or(Ok(()), Err)
    }

    /// Whether an entry of this name, which may end in `*`, would hide one that ships in the binary.
    pub fn is_catalogued(name: &str) -> bool {
        name.split_whitespace().any(Catalogue::ships)
    }

    /// Takes in whole files of the catalogue, given as their names and texts. Also gives every fault in them.
    pub fn of_files(files: &[(String, String)]) -> (Self, Vec<String>) {
        let mut catalogue = Catalogue::default();
        let mut faults = faults_in(files, |names, entry| catalogue.add(names, entry).err().into_iter().collect());
        let programs = Self(Arc::new(catalogue));
        faults.extend(programs.failed_examples_of(files));
        faults.dedup();
        (programs, faults)
    }

    /// The examples in these files of the catalogue that give other deeds than they list.
    pub fn failed_examples_of(&self, files: &[(String, String)]) -> Vec<String> {
        faults_in(files, |_, entry| self.failed_examples(entry))
    }

    /// What a line does in this place.
    pub fn deeds(&self, line: &str, place: &Place) -> Vec<Deed> {
        self.deeds_of(&Source::new(line), place)
    }

    pub(in crate::value::command) fn deeds_of(&self, line: &Source, place: &Place) -> Vec<Deed> {
        line::read(line, &self.0, place).0
    }

    fn failed_examples(&self, entry: &Json) -> Vec<BadEntry> {
        let examples = match entry.get("examples") {
            None => return Vec::new(),
            Some(Json::Object(examples)) => examples,
            Some(_) => return vec![BadEntry::new("must be a map from lines to their deeds").under("examples")],
        };
        let failure = |line: &str, expected: &Json| {
            let found: Vec<String> = self.deeds(line, &Place::NOWHERE).iter().map(Deed::to_string).collect();
            let message = match expected.scalar() {
                Some(expected) if are_expected(&found, expected) => return None,
                Some(expected) => format!("it gives \"{}\", and not \"{expected}\"", found.join(", ")),
                None => "write its deeds with commas between them, or \"\" for none".into(),
            };
            Some(BadEntry::new(message).under(line).under("examples"))
        };
        examples.iter().filter_map(|(line, expected)| failure(line, expected)).collect()
    }
}

/// What `check` finds in each entry, given its names, and each file that is no YAML.
fn faults_in(files: &[(String, String)], mut check: impl FnMut(&str, &Json) -> Vec<BadEntry>) -> Vec<String> {
    let mut faults = Vec::new();
    for (file, text) in files {
        let entries = read_yaml(text).inspect_err(|error| faults.push(format!("{file}: {error}"))).unwrap_or_default();
        for (names, entry) in entries.members() {
            let describe = |bad: BadEntry| format!("{file}: {names}: {}: {}", bad.keys.join(": "), bad.message);
            faults.extend(check(names, entry).into_iter().map(describe));
        }
    }
    faults
}

/// Whether each deed is expected, and each that is expected is there. A kind alone stands for any object.
fn are_expected(found: &[String], expected: &str) -> bool {
    let expected: Vec<&str> = expected.split(',').map(str::trim).filter(|deed| !deed.is_empty()).collect();
    let is_same = |found: &str, expected: &str| match (found.split_once(' '), expected.split_once(' ')) {
        (Some((kind, object)), Some((wanted, named))) => kind == wanted && plain_name(object) == plain_name(named),
        (Some((kind, _)), None) => kind == expected,
        (None, _) => found == expected,
    };
    found.iter().all(|deed| expected.iter().any(|wanted| is_same(deed, wanted)))
        && expected.iter().all(|wanted| found.iter().any(|deed| is_same(deed, wanted)))
}
