//! What is wrong with a policy, where, and what to do about it.

use std::fmt::{self, Display};

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode, SourceSpan};

use super::{SourceFile, yaml};
use crate::Text;
use crate::visible::Visible;

const MAX_CHOICES_LISTED: usize = 16;
const MAX_QUOTED_CHARS: usize = 80;

/// Displays as one line: `NAME:LINE:COLUMN: cause`.
#[derive(Debug)]
pub struct PolicyError(Box<Located>);

#[derive(Debug)]
struct Located {
    problem: Problem,
    source: NamedSource<String>,
    span: SourceSpan,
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

#[derive(Debug)]
pub(super) struct Problem {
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
        // The excerpt goes to a terminal. One character stands for one, so that columns stay right.
        let shown = |c: char| match c {
            '\n' | '\t' | ' '..='~' => c,
            _ if Visible(c).to_string().starts_with('\\') => char::REPLACEMENT_CHARACTER,
            _ => c,
        };
        let text: String = text.chars().map(shown).collect();
        let Position { line, column, width, .. } = problem.at;
        let mut lines = text.split_inclusive('\n');
        let line_start: usize = lines.by_ref().take(line.saturating_sub(1) as usize).map(str::len).sum();
        let mut sizes = lines.next().unwrap_or_default().trim_end_matches('\n').chars().map(char::len_utf8);
        let before: usize = sizes.by_ref().take(column.saturating_sub(1) as usize).sum();
        let span = (line_start + before, sizes.take(width.max(1) as usize).sum::<usize>()).into();
        Self(Box::new(Located { problem, source: NamedSource::new(Visible(name).to_string(), text), span }))
    }

    pub fn file(&self) -> &str {
        self.0.source.name()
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
        Some(&self.0.source)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(LabeledSpan::underline(self.0.span))))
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
        Problem { at: self, cause: Visible(cause).to_string(), advice: Visible(advice).to_string() }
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
    let start: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" }).into()
}

fn nearest<'a>(name: &str, choices: &[&'a str]) -> Option<&'a str> {
    let name = Some(name.to_lowercase()).filter(|name| name.len() <= MAX_QUOTED_CHARS)?;
    let scored = choices.iter().map(|choice| (strsim::osa_distance(&name, &choice.to_lowercase()), *choice));
    scored.min().filter(|(distance, _)| *distance <= name.chars().count().div_ceil(3)).map(|(_, choice)| choice)
}
