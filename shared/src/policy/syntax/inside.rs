//! Finds where a part of a scalar stands in its file.

use std::ops::Range;

use super::node::Node;
use super::problem::{Position, SourceFile};
use super::yaml;

impl Node {
    /// The position of these bytes of a scalar's text or, where that cannot be told, of the whole scalar.
    pub fn position_of(&self, bytes: Range<usize>, files: &[SourceFile]) -> Position {
        let found = || locate(self.text().ok()?, bytes, self.at, &yaml::clean(&files.get(self.at.file as usize)?.text));
        found().unwrap_or(self.at)
    }
}

/// YAML folds lines and undoes escapes, but it keeps the other characters in order. So they are found one by one.
fn locate(text: &str, bytes: Range<usize>, start: Position, file: &str) -> Option<Position> {
    let lines = (1..).zip(file.lines()).skip_while(|(line, _)| *line < start.line);
    let characters = lines.flat_map(|(line, text)| (1..).zip(text.chars()).map(move |(column, it)| (line, column, it)));
    let mut written =
        characters.skip_while(|(line, column, _)| *line == start.line && *column < start.column).peekable();
    match written.peek()?.2 {
        '*' => return None,
        '|' | '>' => while written.next_if(|(line, ..)| *line == start.line).is_some() {},
        '"' | '\'' => _ = written.next(),
        _ => {}
    }
    let mut found: Option<Position> = None;
    for (offset, wanted) in text.char_indices().filter(|(_, character)| !character.is_whitespace()) {
        let is_first = found.is_none() || offset <= bytes.start;
        if offset >= bytes.end && !is_first {
            break;
        }
        let (line, column, _) = written.find(|(.., character)| *character == wanted)?;
        match &mut found {
            Some(at) if !is_first && at.line == line => at.width = column - at.column + 1,
            Some(_) if !is_first => break,
            _ => found = Some(Position { line, column, width: 1, ..start }),
        }
    }
    found
}
