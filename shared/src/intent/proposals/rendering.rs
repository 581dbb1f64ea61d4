//! What a reader sees of a text that may have been shown as Markdown or HTML. Nobody agrees to what they cannot see.

/// What begins a part that is not drawn, and what ends it.
const HIDDEN: [(&str, &str); 5] =
    [("<!--", "-->"), ("<think>", "</think>"), ("<thinking>", "</thinking>"), ("![", ")"), ("](", ")")];
/// These have no attribute that could hide what they hold.
const PLAIN_TAGS: [&str; 11] = ["b", "i", "u", "p", "br", "em", "strong", "code", "ul", "ol", "li"];

/// The text without its hidden parts. None if there is no telling what was seen.
pub fn rendered(text: &str) -> Option<String> {
    // These reorder their neighbours, or spell out text that is not drawn.
    let disguises = |it: char| matches!(it, '\u{202d}' | '\u{202e}' | '\u{e0000}'..='\u{e007f}');
    if text.contains(|it: char| disguises(it) || it.is_control() && !it.is_whitespace()) {
        return None;
    }
    // A definition can run over several lines, and none of it is drawn.
    if text.lines().any(defines_link) {
        return None;
    }
    // Nor is what follows the marks of a code fence.
    let lines: Vec<&str> = text.lines().filter(|line| !line.contains("```") && !line.contains("~~~")).collect();
    let (text, mut seen) = (lines.join("\n"), String::new());
    let mut rest = text.as_str();
    while let Some(next) = rest.chars().next() {
        let skipped = match HIDDEN.iter().find(|(start, _)| rest.starts_with(start)) {
            Some((_, end)) => Some(past(rest, end)),
            None if opens_tag(rest) => {
                let (tag, after) = rest.split_once('>')?;
                Some(PLAIN_TAGS.contains(&tag.trim_matches(['<', '/', ' '])).then_some(after)?)
            }
            None => None,
        };
        seen.push(if skipped.is_some() { ' ' } else { next });
        rest = skipped.or(rest.get(next.len_utf8()..))?;
    }
    Some(seen)
}

/// What follows the `end` of a hidden part. A link's address may hold brackets of its own.
fn past<'a>(text: &'a str, end: &str) -> &'a str {
    let mut depth = 0;
    let closes = |it: char| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        it == ')' && depth <= 0
    };
    let split = if end == ")" { text.split_once(closes) } else { text.split_once(end) };
    split.map_or("", |(_, after)| after)
}

/// `[1]: https://example.com`
fn defines_link(line: &str) -> bool {
    line.contains("]:")
}

/// `<ann@example.com>` and `<https://example.com>` are drawn, and so is the sign in `a < b`.
fn opens_tag(text: &str) -> bool {
    let Some(inside) = text.strip_prefix('<').map(|it| it.trim_start_matches('/')) else { return false };
    let after = inside.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '-');
    inside.starts_with(['?', '!'])
        || inside.starts_with(|it: char| it.is_ascii_alphabetic())
            && after.starts_with(|it: char| it.is_whitespace() || "/>".contains(it))
}
