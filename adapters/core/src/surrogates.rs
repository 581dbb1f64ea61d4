//! JavaScript and Python cut text in the middle of an emoji, and write the half that is left as an escape.

use std::borrow::Cow;

const ESCAPE_BYTES: usize = r"\u0000".len();

/// The same JSON text with U+FFFD for each half, which is what Node hands to a file or a program.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok();
    let (mut mended, mut from) = (Cow::Borrowed(json), 0);
    for (at, _) in json.match_indices('\\') {
        if at < from {
            continue;
        }
        from = at + 2;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + ESCAPE_BYTES), Some(0xDC00..=0xDFFF)) => from += ESCAPE_BYTES,
            Some(0xD800..=0xDFFF) => mended.to_mut().replace_range(at..at + ESCAPE_BYTES, r"\ufffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_half_that_stands_alone_is_replaced() {
        for (json, mended) in [
            (r#""a \ud83d""#, r#""a \ufffd""#),
            (r#""\uDE00\uD83D\ud83d\ude00""#, r#""\ufffd\ufffd\ud83d\ude00""#),
            (r#""\\ud83d \\\ud83d""#, r#""\\ud83d \\\ufffd""#),
            (r#""\u00e9 \é \ud8"#, r#""\u00e9 \é \ud8"#),
        ] {
            assert_eq!(without_lone_surrogates(json), mended);
        }
    }
}
