//! Where a word ends in text beyond ASCII, which may have no spaces to show it.

use unicode_normalization::char::is_combining_mark;

/// It is part of a word: a letter, a digit or an accent.
pub fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || (!character.is_ascii() && is_combining_mark(character))
}

/// It is a letter of a script that puts no space before or after a foreign word: Chinese, Japanese, Korean, Thai, Lao,
/// Tibetan, Burmese or Khmer.
#[rustfmt::skip]
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{109F}' | '\u{1100}'..='\u{11FF}' | '\u{1780}'..='\u{17FF}'
        | '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FFDC}'
        | '\u{20000}'..='\u{3FFFF}')
        && is_letter(character)
}

/// It takes no room on a screen, so the letters around it read as one word.
#[rustfmt::skip]
pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FEFF}')
}
