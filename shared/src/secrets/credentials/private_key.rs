//! Finds the lines of a private key, however the text around them is laid out.

use std::ops::Range;

use super::strength::Strength;

/// Shorter than any line of a private key but its last.
const MIN_KEY_LINE_BYTES: usize = 20;
/// A first line that does not follow at once must be this long, as code that handles keys has long names.
const MIN_FULL_KEY_LINE_BYTES: usize = 48;
/// Room for a key's headers before its first line, or for a line number and quotes between two.
const MAX_KEY_GAP_BYTES: usize = 128;
pub(super) struct PrivateKey {
    /// Its lines, joined.
    pub value: String,
    pub strength: Strength,
    pub spans: Vec<Range<usize>>,
}

/// The lines that follow a key's first line. They may be numbered, quoted or cut short, or have the same prefix as it.
pub(super) fn read(text: &str, first_line: usize, start: usize) -> Option<PrivateKey> {
    let before = text.get(text.ceil_char_boundary(first_line.saturating_sub(MAX_KEY_GAP_BYTES))..first_line)?;
    let prefix = before.rsplit('\n').next()?.rsplit("\\n").next()?;
    let (mut value, mut spans, mut done) = (String::new(), Vec::<Range<usize>>::new(), start);
    let is_break = |gap: &str| gap.split('\\').all(|part| matches!(part.trim(), "" | "n" | "r"));
    let mut at = start;
    while at < done + MAX_KEY_GAP_BYTES
        && let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty() && !rest.starts_with(b"-----"))
    {
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)).count();
        let (line, after) = (text.get(at..at + length).unwrap_or_default(), rest.iter().skip(length));
        let is_last = || {
            let next = after.take(24).skip_while(|byte| !matches!(byte, b'-' | b'A'..=b'Z'));
            next.take(8).eq(b"-----END")
        };
        let has_letters = line.bytes().filter(u8::is_ascii_alphabetic).nth(1).is_some() && !prefix.contains(line);
        let follows = || text.get(done..at).is_some_and(is_break);
        let may_be_line = || !spans.is_empty() || length >= MIN_FULL_KEY_LINE_BYTES || follows();
        if has_letters && (length >= MIN_KEY_LINE_BYTES || is_last()) && may_be_line() {
            match spans.last_mut() {
                Some(last) if follows() => last.end = at + length,
                _ => spans.push(at..at + length),
            }
            value.push_str(line);
            done = at + length;
        } else if has_letters && !spans.is_empty() {
            break;
        }
        let is_escape = matches!(rest, [b'\\', b'n' | b'r' | b't' | b'u', ..]);
        at += if is_escape { 2 } else { length.max(1) };
    }
    let strength = if value.len() < MIN_KEY_LINE_BYTES { Strength::Sample } else { Strength::Distinct };
    (!spans.is_empty()).then_some(PrivateKey { value, strength, spans })
}
