//! A policy's own entries for the catalogue, and the examples that every entry is held to.

use std::sync::Arc;

use super::line;
use super::paths::plain_name;
use crate::json::Json;
use crate::value::command::catalogue::{BadEntry, Catalogue, read_yaml};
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
        let (mut catalogue, mut faults, mut entries) = (Catalogue::default(), Vec::new(), Vec::new());
        let describe = |file: &str, names: &str, bad: BadEntry| {
            format!("{file}: {names}: {}: {}", bad.keys.join(": "), bad.message)
        };
        for (file, text) in files {
            match read_yaml(text) {
                Ok(json) => {
                    entries.extend(json.members().iter().map(|(names, entry)| (file, names.clone(), entry.clone())))
                }
                Err(error) => faults.push(format!("{file}: {error}")),
            }
        }
        for (file, names, entry) in &entries {
            faults.extend(catalogue.add(names, entry).err().map(|bad| describe(file, names, bad)));
        }
        let programs = Self(Arc::new(catalogue));
        for (file, names, entry) in &entries {
            faults.extend(programs.failed_examples(entry).into_iter().map(|bad| describe(file, names, bad)));
        }
        (programs, faults)
    }

    /// What a line does in this place.
    pub fn deeds(&self, line: &str, place: &Place) -> Vec<Deed> {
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
