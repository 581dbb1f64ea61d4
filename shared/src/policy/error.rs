//! What is wrong with a policy, where, and what to do about it.

use std::fmt::{self, Display};

use miette::{Diagnostic, LabeledSpan, SourceCode};

use super::excerpt::Excerpt;
use super::{SourceFile, yaml};
use crate::Text;
use crate::visible::Visible;

const MAX_CHOICES_LISTED: usize = 16;
const MAX_QUOTED_CHARS: usize = 80;
const MAX_SENTENCE_CHARS: usize = 1000;

/// Displays as one line: `NAME:LINE:COLUMN: cause`.
#[derive(Debug)]
pub struct PolicyError(Box<Located>);

#[derive(Debug)]
struct Located {
    problem: Problem,
    excerpt: Excerpt,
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

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    at: Position,
    cause: String,
    advice: String,
}

pub(super) type Result<T, E = Problem> = std::result::Result<T, E>;

impl PolicyError {
    pub(super) fn among(files: &[SourceFile], problem: Problem) -> Self {
        let (name, text) = files.get(problem.at.file as usize).map_or(("", ""), |file| (&file.name, &file.text));
        Self::new(name, &yaml::clean(text), problem)
    }

    pub(super) fn new(name: &str, text: &str, problem: Problem) -> Self {
        Self(Box::new(Located { excerpt: Excerpt::new(name, text, problem.at), problem }))
    }

    pub fn file(&self) -> &str {
        &self.0.excerpt.name
    }

    /// The line that is wrong or, if it is long, the part of it around the fault.
    pub fn line_text(&self) -> &str {
        &self.0.excerpt.window
    }

    pub fn line(&self) -> u32 {
        self.0.problem.at.line
    }

    pub fn column(&self) -> u32 {
        self.0.problem.at.column
    }

    pub fn cause(&self) -> &str {
        &self.0.problem.cause
    }

    pub fn advice(&self) -> &str {
        &self.0.problem.advice
    }
}

impl Display for PolicyError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}: {}", self.file(), self.line(), self.column(), self.cause())
    }
}

impl std::error::Error for PolicyError {}

impl Diagnostic for PolicyError {
    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.advice()))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.0.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.0.excerpt.mark))))
    }
}

impl Position {
    pub(super) fn file_name(self, files: &[SourceFile]) -> Text {
        files.get(self.file as usize).map(|file| file.name.clone()).unwrap_or_default()
    }

    /// "line 7", with the file's name if `other` is in another.
    pub(super) fn seen_from(self, other: Self, files: &[SourceFile]) -> String {
        let file = if self.file == other.file { String::new() } else { format!(" of {}", self.file_name(files)) };
        format!("line {}{file}", self.line)
    }

    pub(super) fn problem(self, cause: impl Display, advice: impl Display) -> Problem {
        Problem { at: self, cause: sentence(cause), advice: sentence(advice) }
    }

    /// A name that nothing declares. The advice is the nearest choice, else all of a few, else `otherwise` or all.
    pub(super) fn unknown<'a>(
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

pub(super) fn quoted(text: &str) -> Text {
    format!("`{}`", shortened(text, MAX_QUOTED_CHARS)).into()
}

/// A cause or some advice, either of which may repeat a name of any length.
pub(super) fn sentence(text: impl Display) -> String {
    Visible(shortened(&text.to_string(), MAX_SENTENCE_CHARS)).to_string()
}

fn shortened(text: &str, most_chars: usize) -> String {
    let start: String = text.chars().take(most_chars).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

fn nearest<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let name = Some(name.to_lowercase()).filter(|name| name.len() <= MAX_QUOTED_CHARS)?;
    let scored = choices.iter().map(|choice| (strsim::osa_distance(&name, &choice.to_lowercase()), *choice));
    scored.min().filter(|(distance, _)| *distance <= name.chars().count().div_ceil(3)).map(|(_, choice)| choice)
}
