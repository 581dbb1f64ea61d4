//! Writes a server's text into YAML so that it stays text.

use remit_shared::record::excerpt;
use remit_shared::visible::Visible;

/// A key or a value, in quotes unless it is plainly words.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c))
        && !text.eq_ignore_ascii_case("null");
    if is_plain {
        return text.into();
    }
    let spelt = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if Visible(c).to_string().starts_with('\\') => format!("\\U{:08x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(spelt).collect::<String>())
}

/// A tool's key is a glob. This one matches the name alone.
pub fn tool_key(name: &str) -> String {
    if !name.contains(['*', '?', '[', '{', '\\']) {
        return scalar(name);
    }
    let spelt = |c: char| if "*?[]{}\\".contains(c) { format!("\\{c}") } else { c.into() };
    scalar(&name.chars().map(spelt).collect::<String>())
}

/// The first sentence, on one line.
pub fn comment(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    Visible(excerpt(&line.split_inclusive(". ").next().unwrap_or_default().trim_end().into())).to_string()
}
