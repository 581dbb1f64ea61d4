//! Characters that come with text pasted from a web page or a word processor, and look like YAML's own.
//!
//! In `not_in: [a, b]`, a no-break space before `b` would be part of the pattern, which would then prohibit nothing.

use super::problem::{Position, Problem, Result, quoted};

/// How many lines above a syntax error its cause may be, not counting blank lines and comments.
const LOOK_BACK: usize = 2;

/// For a scalar that is not in quotes.
pub(super) fn refuse_lookalikes(text: &str, at: Position) -> Result<()> {
    if text.starts_with(['“', '”', '„', '‘', '’']) {
        let cause = format!("{} starts with a curly quote, which YAML takes as part of the value", quoted(text));
        return Err(at.problem(cause, "use straight quotes, around the curly ones if those are meant"));
    }
    let Some((space, offset)) = text.chars().zip(0..).find(|(c, _)| is_odd_space(*c)) else { return Ok(()) };
    // A value of several lines has a width of 1, and is marked at its start.
    let column = at.column + if offset < at.width { offset } else { 0 };
    Err(odd_space(space, Position { column, width: 1, ..at }))
}

/// What is behind a syntax error at `at`, if pasting is.
pub(super) fn cause_of(text: &str, at: Position) -> Option<Problem> {
    let lines: Vec<_> = text.lines().zip(1..=at.line).collect();
    let code =
        lines.iter().rev().filter(|(line, _)| !line.is_empty() && !line.trim_start_matches(' ').starts_with('#'));
    code.take(LOOK_BACK + 1).find_map(|&(written, line)| {
        if written.starts_with("```") {
            let at = Position { line, column: 1, ..at };
            return Some(at.problem("this is a Markdown code fence", "remove the lines that start with ```"));
        }
        let (space, column) = written.chars().zip(1..).find(|(c, _)| is_odd_space(*c))?;
        Some(odd_space(space, Position { line, column, ..at }))
    })
}

fn is_odd_space(c: char) -> bool {
    !c.is_ascii() && c.is_whitespace() || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
}

fn odd_space(space: char, at: Position) -> Problem {
    let cause = format!("there is a no-break or invisible space here (U+{:04X})", u32::from(space));
    at.problem(cause, "retype it with plain spaces, or put the value in quotes if the character is meant")
}
