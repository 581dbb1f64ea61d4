//! Trusted free text other than the user's, in which a value can stand whole as it can in theirs.

use super::Spelling;
use super::names::Names;
use crate::Text;

/// Each passage has a `Note`, by which a caller decides at the time of asking whether the passage counts.
#[derive(Clone, Debug)]
pub struct Passages<Note> {
    texts: Vec<Text>,
    notes: Vec<Note>,
    names: Names,
}

impl<Note> Default for Passages<Note> {
    fn default() -> Self {
        Self { texts: Vec::new(), notes: Vec::new(), names: Names::default() }
    }
}

impl<Note> Passages<Note> {
    pub fn add(&mut self, text: &Text, note: Note) {
        self.names.add(self.texts.len(), text);
        self.texts.push(text.clone());
        self.notes.push(note);
    }

    pub fn names(&self, written: &str, spelling: Spelling, counts: impl Fn(&Note) -> bool) -> bool {
        self.names.holds(&self.texts, written, spelling, |passage| self.notes.get(passage).is_some_and(&counts))
    }
}
