//! A problem with the lines around it, as a user sees it.

use std::fmt::{self, Display};

use miette::{Diagnostic, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::problem::{Position, Problem, SourceFile};
use super::yaml;
use crate::visible::Visible;

/// A policy may be one line of megabytes, so each line that is shown is cut to this length.
const WINDOW_CHARS: usize = 160;
/// How much of a cut line is kept before the mark.
const LEAD_CHARS: usize = 40;

/// Why a policy does not load. It displays as one line: `NAME:LINE:COLUMN: cause`.
#[derive(Debug)]
pub struct PolicyError(Box<Located>);

#[derive(Debug)]
struct Located {
    problem: Problem,
    excerpt: Excerpt,
}

impl PolicyError {
    pub(crate) fn among(files: &[SourceFile], problem: Problem) -> Self {
        let (name, text) = files.get(problem.at.file as usize).map_or(("", ""), |file| (&file.name, &file.text));
        Self::new(name, &yaml::clean(text), problem)
    }

    pub(crate) fn new(name: &str, text: &str, problem: Problem) -> Self {
        Self(Box::new(Located { excerpt: Excerpt::new(name, text, problem.at), problem }))
    }

    /// The name of the file that is wrong, which may be an included one.
    pub fn file(&self) -> &str {
        &self.0.excerpt.name
    }

    /// The line that is wrong or, if it is long, the part of it around the fault.
    pub fn line_text(&self) -> &str {
        &self.0.excerpt.window
    }

    /// Counts from 1.
    pub fn line(&self) -> u32 {
        self.0.problem.at.line
    }

    /// Counts characters from 1.
    pub fn column(&self) -> u32 {
        self.0.problem.at.column
    }

    /// What is wrong, on one line.
    pub fn cause(&self) -> &str {
        &self.0.problem.cause
    }

    /// What to do about it. `Display` leaves this out.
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

/// The line of an error, and one on either side.
#[derive(Debug)]
struct Excerpt {
    name: String,
    text: String,
    mark: SourceSpan,
    /// The part of the error's own line that is shown.
    window: String,
    lines_before: usize,
    column: usize,
}

impl Excerpt {
    fn new(name: &str, file: &str, at: Position) -> Self {
        let (line, column) = (at.line.saturating_sub(1) as usize, at.column.saturating_sub(1) as usize);
        let lines_before = line.saturating_sub(1);
        let mut lines = file.split_terminator('\n').skip(lines_before);
        let before = if line > 0 { lines.next() } else { None };
        let mut text = before.map(|before| window(before, 0) + "\n").unwrap_or_default();

        let own = lines.next().unwrap_or_default();
        let is_cut = column >= WINDOW_CHARS - LEAD_CHARS && own.chars().nth(WINDOW_CHARS).is_some();
        let skipped = if is_cut { column - LEAD_CHARS } else { 0 };
        let shown = window(own, skipped);
        let mut sizes = shown.chars().map(char::len_utf8);
        let start: usize = sizes.by_ref().take(column - skipped + usize::from(is_cut)).sum();
        let mark = (text.len() + start, sizes.take(at.width.max(1) as usize).sum::<usize>()).into();
        text.push_str(&shown);
        text.extend(lines.next().map(|after| format!("\n{}\n", window(after, 0))));
        Self { name: Visible(name).to_string(), text, mark, window: shown, lines_before, column }
    }
}

impl SourceCode for Excerpt {
    /// Gives lines and columns as they are in the whole file.
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let read = self.text.read_span(span, lines_before, lines_after)?;
        let column = if lines_before == 0 && *span == self.mark { self.column } else { read.column() };
        let (name, line) = (self.name.clone(), self.lines_before + read.line());
        Ok(Box::new(MietteSpanContents::new_named(name, read.data(), *read.span(), line, column, read.line_count())))
    }
}

fn window(line: &str, skipped: usize) -> String {
    // It goes to a terminal. One character stands for one, so that the mark stays in its place.
    let shown = |c: char| match c {
        '\t' | ' '..='~' => c,
        _ if Visible(c).to_string().starts_with('\\') => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let mut rest = line.chars().skip(skipped);
    let mut window: String = (skipped > 0).then_some('…').into_iter().collect();
    window.extend(rest.by_ref().take(WINDOW_CHARS).map(shown));
    window.extend(rest.next().map(|_| '…'));
    window
}
