//! Follows `cd`.

use crate::Text;
use crate::value::command::word::{Form, Word};
use crate::value::path::MAX_PATH_BYTES;

const MAX_FOLDERS: usize = 16;

/// Every folder that the shell may be in, relative to where it started. A `cd` can fail, so there may be several.
#[derive(Clone, Debug, PartialEq)]
pub struct Folders {
    pub(super) known: Vec<Text>,
    /// It may also be anywhere else.
    pub(super) lost: bool,
}

impl Default for Folders {
    fn default() -> Self {
        Self { known: vec![Text::default()], lost: false }
    }
}

impl Folders {
    /// The shell may also be in any of the others.
    pub fn add(&mut self, other: &Self) {
        if self == other {
            return;
        }
        self.known.extend_from_slice(&other.known);
        self.known.sort_unstable();
        self.known.dedup();
        self.lost |= other.lost || self.known.len() > MAX_FOLDERS;
        self.known.truncate(MAX_FOLDERS);
    }

    /// Where a `cd` to this word leads if it succeeds.
    pub fn entering(&self, word: &Word) -> Self {
        let is_too_deep = self.known.iter().any(|folder| folder.len() + word.text.len() > MAX_PATH_BYTES);
        if word.form != Form::Literal || word.text == "-" || is_too_deep {
            return Self { lost: true, ..self.clone() };
        }
        self.joined(word, &word.text)
    }

    /// What `text`, which comes from `word`, names from each folder.
    pub(super) fn joined(&self, word: &Word, text: &str) -> Self {
        if is_absolute(word, text) {
            return Self { known: vec![text.into()], lost: false };
        }
        let join = |folder: &Text| match folder.as_str() {
            "" if text.starts_with('~') => format!("./{text}").into(),
            "" => text.into(),
            folder => format!("{}/{text}", folder.trim_end_matches('/')).into(),
        };
        Self { known: self.known.iter().map(join).collect(), lost: self.lost }
    }
}

pub(super) fn is_absolute(word: &Word, text: &str) -> bool {
    text.starts_with('/') || (word.tilde && text.starts_with('~'))
}
