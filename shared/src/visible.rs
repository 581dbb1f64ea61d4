//! The one way that text from users and agents reaches a terminal or a log.

use std::fmt::{self, Write};

/// Shows control, bidirectional and invisible characters as escapes, so that the text cannot move the cursor, reorder
/// its neighbours or hide a part of itself.
#[derive(Clone, Copy, Debug)]
pub struct Visible<T>(pub T);

impl<T: fmt::Display> fmt::Display for Visible<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaper(formatter), "{}", self.0)
    }
}

struct Escaper<'a, 'b>(&'a mut fmt::Formatter<'b>);

impl Write for Escaper<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| match character {
            '\n' | '\r' | '\t' => write!(self.0, "{}", character.escape_default()),
            _ if is_hidden(character) => write!(self.0, "{}", character.escape_unicode()),
            _ => self.0.write_char(character),
        })
    }
}

fn is_hidden(character: char) -> bool {
    // Unicode counts these as letters or marks, yet they draw nothing.
    let blank = matches!(character,
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{2800}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}');
    // After a letter, the standard library escapes what is not printable and leaves accents alone.
    let unprintable = || String::from_iter(['a', character]).escape_debug().nth(1) == Some('\\');
    if character.is_ascii() { character.is_ascii_control() } else { blank || unprintable() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_escaped() {
        let shown = Visible("a\u{1b}[2J\n\u{202e}b\u{200b}\u{3164}\u{e0041}\u{9b}\u{a0}").to_string();
        assert_eq!(shown, r"a\u{1b}[2J\n\u{202e}b\u{200b}\u{3164}\u{e0041}\u{9b}\u{a0}");
    }

    #[test]
    fn ordinary_writing_is_untouched() {
        let text = "\"Zoe\u{308}\" paid 5 € in 東京, हिन्दी, C:\\dir 🙂";
        assert_eq!(Visible(text).to_string(), text);
    }
}
