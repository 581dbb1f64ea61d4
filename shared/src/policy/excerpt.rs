//! The lines that an error shows. A policy may be one line of megabytes, so each is cut to a window.

use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

use super::error::Position;
use crate::visible::Visible;

const WINDOW_CHARS: usize = 160;
/// How much of a cut line is kept before the mark.
const LEAD_CHARS: usize = 40;

/// The line of an error, and one on either side.
#[derive(Debug)]
pub(super) struct Excerpt {
    pub name: String,
    text: String,
    pub mark: SourceSpan,
    /// The part of the error's own line that is shown.
    pub window: String,
    lines_before: usize,
    column: usize,
}

impl Excerpt {
    pub fn new(name: &str, file: &str, at: Position) -> Self {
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
