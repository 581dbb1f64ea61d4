//! Finds how each scalar stands in its file, which the YAML parser does not say.

use saphyr_parser::{Marker, ScalarStyle, Span};

use crate::Text;

/// What people start an item with. A word processor turns the first into the others.
pub(super) const DASHES: [char; 4] = ['-', '–', '—', '•'];

/// How a scalar stands in its file, where that may show a slip.
#[derive(Clone, Debug)]
pub(crate) enum ScalarLayout {
    /// It is in quotes, a request or a record, and is taken as it is.
    Exact,
    Line,
    /// It starts its line, with a dash that YAML did not take for a list's.
    Dashed,
    /// It ends at a `#` with no space behind it, and this is the rest of the line.
    BeforeHash(Text),
    /// As written, before YAML joined the lines.
    Lines(Text),
    /// The lines below a `|` or a `>`.
    Block(Text),
}

/// It only moves forward, so a long line is read once however many scalars it holds.
pub(super) struct LayoutFinder<'a> {
    rest: &'a str,
    line: usize,
    column: usize,
    /// Only spaces come before `rest` on its line.
    is_at_line_start: bool,
}

impl<'a> LayoutFinder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, column: 0, is_at_line_start: true }
    }

    /// Scalars must come in the order of the file.
    pub fn find(&mut self, text: &str, style: ScalarStyle, span: Span) -> ScalarLayout {
        let is_plain = style == ScalarStyle::Plain;
        if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) || is_plain && text.is_empty() {
            return ScalarLayout::Exact;
        }
        self.advance(span.start);
        let starts_line = self.is_at_line_start;
        let written = self.advance(span.end);
        if !is_plain {
            return ScalarLayout::Block(written.split_once('\n').unwrap_or_default().1.into());
        }
        if written.contains('\n') {
            return ScalarLayout::Lines(written.into());
        }
        if starts_line && text.starts_with(DASHES) && text.parse::<f64>().is_err() {
            return ScalarLayout::Dashed;
        }
        match self.rest.strip_prefix(" #").filter(|after| after.starts_with(|c: char| !c.is_whitespace() && c != '#')) {
            Some(after) => ScalarLayout::BeforeHash(after.lines().next().unwrap_or_default().into()),
            None => ScalarLayout::Line,
        }
    }

    /// Returns the text that it passed.
    fn advance(&mut self, to: Marker) -> &'a str {
        let mut characters = self.rest.chars();
        while (self.line, self.column) < (to.line(), to.col())
            && let Some(character) = characters.next()
        {
            (self.line, self.column) =
                if character == '\n' { (self.line + 1, 0) } else { (self.line, self.column + 1) };
            self.is_at_line_start = character == '\n' || self.is_at_line_start && character == ' ';
        }
        let passed;
        (passed, self.rest) = self.rest.split_at(self.rest.len() - characters.as_str().len());
        passed
    }
}
