//! Finds how each scalar stands in its file, which the YAML parser does not say.

use saphyr_parser::{Marker, ScalarStyle, Span};

use super::node::Spelling;
use super::slips::DASHES;

/// It only moves forward, so a long line is read once however many scalars it holds.
pub(super) struct Speller<'a> {
    rest: &'a str,
    line: usize,
    column: usize,
    /// Only spaces come before `rest` on its line.
    is_at_line_start: bool,
}

impl<'a> Speller<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1, column: 0, is_at_line_start: true }
    }

    /// Scalars must come in the order of the file.
    pub fn spelling(&mut self, text: &str, style: ScalarStyle, span: Span) -> Spelling {
        let is_plain = style == ScalarStyle::Plain;
        if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) || is_plain && text.is_empty() {
            return Spelling::Exact;
        }
        self.advance(span.start);
        let starts_line = self.is_at_line_start;
        let written = self.advance(span.end);
        if !is_plain {
            return Spelling::Block(written.split_once('\n').unwrap_or_default().1.into());
        }
        if written.contains('\n') {
            return Spelling::Lines(written.into());
        }
        if starts_line && text.starts_with(DASHES) && text.parse::<f64>().is_err() {
            return Spelling::Dashed;
        }
        match self.rest.strip_prefix(" #").filter(|after| after.starts_with(|c: char| !c.is_whitespace() && c != '#')) {
            Some(after) => Spelling::BeforeHash(after.lines().next().unwrap_or_default().into()),
            None => Spelling::Line,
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
