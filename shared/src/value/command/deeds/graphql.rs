//! The mutations that a GraphQL document would run.

use super::field::COMPUTED;

/// Comments, escapes, block strings, fragments and directives could hide one from so simple a reader.
const UNREAD: [&str; 5] = ["#", "\\", "\"\"\"", "...", "@"];

/// `None` unless the document is one `mutation`, and is written out plainly.
pub fn mutations(document: &str) -> Option<Vec<&str>> {
    if document.contains(COMPUTED) || UNREAD.iter().any(|mark| document.contains(mark)) {
        return None;
    }
    let outside_strings = document.trim_start().strip_prefix("mutation")?.split('"').step_by(2);
    let is_mark = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    let (mut names, mut braces, mut brackets, mut has_ended) = (Vec::new(), 0_u32, 0_u32, false);
    for piece in outside_strings.flat_map(|text| text.split_inclusive(is_mark)) {
        let name = piece.trim_end_matches(is_mark);
        let is_at_top = (braces, brackets) == (1, 0);
        names.extend(Some(name).filter(|name| is_at_top && !name.is_empty()));
        match piece.get(name.len()..)? {
            _ if has_ended && !piece.trim().is_empty() => return None,
            // The name before it was an alias.
            ":" if is_at_top => _ = names.pop()?,
            "(" => brackets += 1,
            ")" => brackets = brackets.checked_sub(1)?,
            "{" if brackets == 0 => braces += 1,
            "}" if brackets == 0 => {
                braces = braces.checked_sub(1)?;
                has_ended = braces == 0;
            }
            _ => {}
        }
    }
    Some(names).filter(|names| has_ended && !names.is_empty())
}

#[cfg(test)]
mod tests {
    use super::mutations;

    #[test]
    fn every_mutation_is_found_or_none_is() {
        let plain = "mutation M($id: ID!) { a: close(input: {id: $id, why: \"} x {\"}) { id } b : drop { id }, ping }";
        assert_eq!(mutations(plain), Some(vec!["close", "drop", "ping"]));
        let others = [
            "query { a }",
            "mutation { a } mutation B { b }",
            "mutation { ...F }",
            "mutation { a #\"\n b #\"\n }",
            "mutation { a",
        ];
        assert_eq!(others.map(mutations), [const { None }; 5]);
    }
}
