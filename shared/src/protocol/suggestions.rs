//! Edits of a policy that are offered to a person.

use serde::{Deserialize, Serialize};

use super::{PolicyFile, is_default};
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::AgentId;

/// Edits of one file. Each is of the file as it stands, whatever becomes of the others.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestions {
    /// The policy's root file.
    pub base: PolicyFile,
    /// Those that would have saved the most come first.
    pub suggestions: Vec<Suggestion>,
    /// What a person should know besides, such as why an edit was left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<Text>,
}

/// One edit, with what it would have done to the recorded calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The same for the same edit.
    pub id: Fingerprint,
    /// What it does, in a sentence.
    pub title: Text,
    /// The lines that it changes, each after `-` or `+`, among a few that it does not.
    pub difference: Vec<Text>,
    /// The edit itself.
    pub splice: Splice,
    /// The calls that it was learned from and that would have run unasked.
    pub saves: Calls,
    /// Those that it was learned from and that would still have had another finding.
    pub eases: Calls,
    /// The other calls that would have run unasked.
    pub also_allows: Calls,
}

/// A number of calls, with the first few.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    /// Of all of them.
    pub count: u64,
    /// In the order made.
    pub first: Vec<RecordedCall>,
}

/// Enough of a call to know it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordedCall {
    /// The one that made it.
    pub agent: AgentId,
    /// The id that its adapter gave it.
    pub call: Text,
    /// The one that was called.
    pub tool: Text,
    /// The start of its arguments, with secrets masked.
    pub preview: Text,
}

/// Replaces one stretch of a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Splice {
    /// The first byte that goes.
    pub start: usize,
    /// The first that stays.
    pub end: usize,
    /// What comes between them.
    pub text: Text,
}

impl Splice {
    /// The shortest that makes `after` of `before`.
    pub fn between(before: &str, after: &str) -> Self {
        let shared = |(left, right): (char, char)| (left == right).then_some(left.len_utf8());
        let start: usize = before.chars().zip(after.chars()).map_while(shared).sum();
        let [old, new] = [before, after].map(|text| text.get(start..).unwrap_or_default());
        let tail: usize = old.chars().rev().zip(new.chars().rev()).map_while(shared).sum();
        Self { start, end: before.len() - tail, text: new.get(..new.len() - tail).unwrap_or_default().into() }
    }

    /// None if it does not fit the text.
    pub fn apply(&self, text: &str) -> Option<String> {
        Some([text.get(..self.start)?, &self.text, text.get(self.end..)?].concat())
    }
}
