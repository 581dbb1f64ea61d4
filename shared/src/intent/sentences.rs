//! Cuts a message into sentences of classified words.

use std::ops::Range;

use super::lexicon::{self, Class, Form, Stem};
use crate::Text;

/// A longer run of words is cut here, which bounds the work done for each word.
const MAX_SENTENCE_WORDS: usize = 120;
/// Anything longer is an identifier.
const MAX_WORD_BYTES: usize = 32;

#[derive(Clone, Debug)]
pub struct Word {
    /// In lower case, without apostrophes. Empty for a literal.
    pub text: Text,
    pub stem: Stem,
    pub form: Form,
    pub class: Class,
    pub capital: bool,
    /// "Ann's"
    pub possessive: bool,
    /// It stands inside quotation marks, so it is a title or a message to pass on.
    pub quoted: bool,
    pub span: Range<usize>,
}

impl Word {
    fn new(written: &str, span: Range<usize>, quoted: bool) -> Self {
        let plain =
            written.len() <= MAX_WORD_BYTES && written.chars().all(|c| c.is_alphabetic() || "'’,&-".contains(c));
        let lower = if plain { written.to_lowercase() } else { String::new() };
        let text: Text = lower.strip_prefix("re-").unwrap_or(&lower).chars().filter(|c| !"'’-".contains(*c)).collect();
        let (stem, form) = lexicon::inflect(&text);
        let possessive = lexicon::class(&text) == Class::Content && (lower.ends_with("'s") || lower.ends_with("’s"));
        let class = match lexicon::class(&text) {
            _ if text.is_empty() => Class::Literal,
            _ if possessive => Class::Determiner,
            class => class,
        };
        Self { text, stem, form, class, capital: written.starts_with(char::is_uppercase), possessive, quoted, span }
    }
}

/// Visits each sentence in order.
pub fn each_sentence(text: &str, visit: &mut impl FnMut(&[Word])) {
    let mut sentence = Vec::new();
    let mut start = 0;
    let mut quoted = false;
    // An opening mark that is never closed quotes nothing.
    let last_mark = text.rfind(is_quote).unwrap_or(0);
    for piece in text.split_inclusive(|c: char| c.is_whitespace() || "—;。".contains(c)) {
        let opened = piece.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '&');
        let core = opened.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '&');
        let before = piece.strip_suffix(opened).filter(|_| !core.is_empty()).unwrap_or_default();
        let mut at = start + before.len();
        let after = piece.get(before.len() + core.len()..).unwrap_or_default();
        quoted |= before.contains(is_quote) && at < last_mark;
        for (index, part) in parts(core).enumerate() {
            if index > 0 && ends_sentence(text.get(at - 1..at).unwrap_or_default()) {
                visit(&std::mem::take(&mut sentence));
            }
            sentence.push(Word::new(part, at..at + part.len(), quoted));
            at += part.len() + 1;
        }
        quoted &= !after.contains(is_quote) && !after.contains('\n');
        start += piece.len();
        if ends_sentence(after) || sentence.len() >= MAX_SENTENCE_WORDS || (core.is_empty() && after.contains('-')) {
            visit(&std::mem::take(&mut sentence));
        } else if after.contains(',') {
            sentence.push(Word::new(",", start..start, quoted));
        }
    }
    visit(&sentence);
}

/// Splits "done.Send" and "read,send", where a space was left out, and leaves "notes.txt" whole.
fn parts(core: &str) -> impl Iterator<Item = &str> {
    let is_word = |part: &str| part.len() > 1 && part.chars().all(char::is_alphabetic);
    let joined = core.split_once(['.', '!', '?']).filter(|(left, right)| {
        is_word(left) && is_word(right) && right.starts_with(char::is_uppercase) && right.ends_with(char::is_lowercase)
    });
    let joined = joined.or_else(|| core.split_once(',').filter(|(left, right)| is_word(left) && is_word(right)));
    let (first, second) = joined.unwrap_or((core, ""));
    [first, second].into_iter().filter(|part| !part.is_empty())
}

fn is_quote(character: char) -> bool {
    "\"'`“”‘’".contains(character)
}

fn ends_sentence(marks: &str) -> bool {
    marks.contains(['.', '!', '?', ':', ';', '\n', '—', '。'])
}
