//! What is wrong with a policy, where, and what to do about it.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::text::nearest;
use crate::visible::Visible;

const MAX_CHOICES_LISTED: usize = 16;
const MAX_QUOTED_CHARS: usize = 80;
const MAX_SENTENCE_CHARS: usize = 1000;

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// A fault or a warning. Its sentences are of bounded length, and safe to print on a terminal.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub at: Position,
    pub cause: String,
    pub advice: String,
}

/// Counts characters from 1. Line 0 is no place in a file: a part of a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    /// An index into the policy's files.
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub width: u32,
}

/// One file of a policy, as the record keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// Its path. That of an included file is joined to the folder of the file that includes it.
    pub name: Text,
    /// Exactly as it was read.
    pub text: Text,
}

impl Position {
    /// The first character of the root file.
    pub const START: Self = Self { file: 0, line: 1, column: 1, width: 1 };

    pub fn file_name(self, files: &[SourceFile]) -> Text {
        files.get(self.file as usize).map(|file| file.name.clone()).unwrap_or_default()
    }

    /// "line 7", with the file's name if `other` is in another.
    pub fn seen_from(self, other: Self, files: &[SourceFile]) -> String {
        let file = if self.file == other.file { String::new() } else { format!(" of {}", self.file_name(files)) };
        format!("line {}{file}", self.line)
    }

    pub fn problem(self, cause: impl Display, advice: impl Display) -> Problem {
        Problem { at: self, cause: sentence(cause), advice: sentence(advice) }
    }

    /// A name that nothing declares. The advice is the nearest choice, else all of a few, else `otherwise` or all.
    pub fn unknown<'a>(
        self,
        what: &str,
        name: &str,
        choices: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Problem {
        let mut choices: Vec<&str> = choices.into_iter().collect();
        choices.sort_unstable();
        choices.dedup();
        let advice = match nearest(name, &choices) {
            Some(choice) => format!("did you mean `{choice}`?"),
            None if otherwise.is_empty() => format!("use one of: {}", choices.join(", ")),
            None if choices.is_empty() || choices.len() > MAX_CHOICES_LISTED => otherwise.into(),
            None => format!("use one of: {}; or {otherwise}", choices.join(", ")),
        };
        self.problem(format!("unknown {what} {}", quoted(name)), advice)
    }
}

impl Problem {
    /// For a part of a request, which has no lines.
    pub fn into_sentence(self) -> String {
        format!("{}; {}", self.cause, self.advice)
    }
}

/// In backticks, and cut short if it is long.
pub(crate) fn quoted(text: &str) -> Text {
    format!("`{}`", shortened(text, MAX_QUOTED_CHARS)).into()
}

/// A cause or some advice, either of which may repeat a name of any length.
fn sentence(text: impl Display) -> String {
    Visible(shortened(&text.to_string(), MAX_SENTENCE_CHARS)).to_string()
}

fn shortened(text: &str, most_chars: usize) -> String {
    let start: String = text.chars().take(most_chars).collect();
    if start.len() < text.len() { start + "…" } else { start }
}
