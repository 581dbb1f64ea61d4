//! Text that differs only in its case or in how its accents are encoded.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Folds as a file system that ignores case does: through upper case, so that `ſ` meets `s`. Accents are composed.
pub(crate) fn fold_case(text: &str) -> Cow<'_, str> {
    if is_folded(text) {
        return Cow::Borrowed(text);
    }
    if text.is_ascii() {
        return text.to_ascii_lowercase().into();
    }
    text.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfc().collect()
}

/// Whether `fold_case` surely leaves it as it is.
pub(crate) fn is_folded(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
}

/// Spells a letter with an accent as one character, where it was two.
pub(crate) fn compose(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { Cow::Borrowed(text) } else { text.nfc().collect() }
}

/// Whether two names differ at most in their Unicode form.
pub fn is_same_name(left: &str, right: &str) -> bool {
    left.nfc().eq(right.nfc())
}

/// Whether a JSON library that ignores case may take one key for the other. Go reads `ſ` as `s`, and Java `İ` as `i`.
pub fn same_but_for_case(left: &str, right: &str) -> bool {
    fn folded(text: &str) -> impl Iterator<Item = char> {
        text.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase).filter(|letter| *letter != '\u{307}')
    }
    if left.is_ascii() && right.is_ascii() { left.eq_ignore_ascii_case(right) } else { folded(left).eq(folded(right)) }
}
