//! Cuts a message into sentences of classified words.

use std::ops::Range;

use super::lexicon::{self, Class, Inflection, Stem};
use super::scripts::{is_invisible, is_letter};
use crate::Text;

/// A longer run of words is cut here, which bounds the work done for each word.
const MAX_SENTENCE_WORDS: usize = 120;
/// Anything longer is an identifier.
const MAX_WORD_BYTES: usize = 32;
/// All that people type for one.
const APOSTROPHES: [char; 8] = ['\'', '’', '‘', 'ʼ', '´', '`', '′', '＇'];

#[derive(Clone, Debug)]
pub struct TaggedWord {
    /// In lower case, without apostrophes. Empty for a literal.
    pub text: Text,
    pub stem: Stem,
    pub inflection: Inflection,
    pub class: Class,
    pub capital: bool,
    /// "Ann's"
    pub possessive: bool,
    /// It stands inside quotation marks, so it is a title or a message to pass on.
    pub quoted: bool,
    pub span: Range<usize>,
}

impl TaggedWord {
    fn new(written: &str, span: Range<usize>, quoted: bool) -> Self {
        let is_silent = |c: char| c == '-' || APOSTROPHES.contains(&c) || is_invisible(c);
        let is_plain = |c: char| (is_letter(c) && !c.is_numeric()) || is_silent(c) || ",&".contains(c);
        let plain = written.len() <= MAX_WORD_BYTES && written.chars().all(is_plain);
        let lower = if plain { written.to_lowercase() } else { String::new() };
        let text: Text = lower.strip_prefix("re-").unwrap_or(&lower).chars().filter(|c| !is_silent(*c)).collect();
        let (stem, inflection) = lexicon::inflect(&text);
        let class = lexicon::class(&text);
        let possessive = class == Class::Content && lower.strip_suffix('s').is_some_and(|it| it.ends_with(APOSTROPHES));
        let class = match class {
            _ if text.is_empty() => Class::Literal,
            _ if possessive => Class::Determiner,
            class => class,
        };
        Self {
            text,
            stem,
            inflection,
            class,
            capital: written.starts_with(char::is_uppercase),
            possessive,
            quoted,
            span,
        }
    }

    /// A colon follows it in its message.
    pub fn ends_heading(&self, message: &str) -> bool {
        message.get(self.span.end..).is_some_and(|rest| rest.trim_start_matches(['*', '_']).starts_with(':'))
    }

    /// "Politely" leaves an order what it is. "Accidentally" does not, and so is taken for any other word.
    #[rustfmt::skip]
    pub fn is_adverb(&self) -> bool {
        self.text.ends_with("ly") && !self.text.ends_with("ply") && !matches!(self.text.as_str(), "accidentally"
            | "mistakenly" | "wrongly" | "inadvertently" | "unlikely" | "foolishly" | "blindly" | "nearly")
    }
}

/// Visits each sentence in order.
pub fn each_sentence(text: &str, visit: &mut impl FnMut(&[TaggedWord])) {
    let mut sentence = Vec::new();
    let mut start = 0;
    let (mut quoted, mut layout) = (false, Layout::default());
    // An opening mark that is never closed quotes nothing.
    let last_mark = text.rfind(is_quote).unwrap_or(0);
    for piece in text.split_inclusive(|c: char| c.is_whitespace() || "—;。".contains(c)) {
        let opened = piece.trim_start_matches(|c: char| !is_letter(c) && c != '&');
        let core = opened.trim_end_matches(|c: char| !is_letter(c) && c != '&');
        let before = piece.strip_suffix(opened).filter(|_| !core.is_empty()).unwrap_or_default();
        let mut at = start + before.len();
        let after = piece.get(before.len() + core.len()..).unwrap_or_default();
        quoted |= (before.contains(is_quote) && at < last_mark) || before.contains("~~");
        let is_set_off = layout.sets_off(piece);
        for (index, part) in parts(core).enumerate() {
            if index > 0 && ends_sentence(text.get(at - 1..at).unwrap_or_default()) {
                visit(&std::mem::take(&mut sentence));
            }
            sentence.push(TaggedWord::new(part, at..at + part.len(), quoted || is_set_off));
            join_set_phrase(&mut sentence);
            at += part.len() + 1;
        }
        quoted &= !after.contains(is_quote) && !after.contains("~~") && !after.contains('\n');
        start += piece.len();
        let after = after.strip_prefix('.').filter(|_| is_abbreviation(core)).unwrap_or(after);
        if ends_sentence(after) || sentence.len() >= MAX_SENTENCE_WORDS || (core.is_empty() && after.contains('-')) {
            visit(&std::mem::take(&mut sentence));
        } else if after.contains(',') {
            sentence.push(TaggedWord::new(",", start..start, quoted || is_set_off));
        }
    }
    visit(&sentence);
}

/// Finds the lines that Markdown sets off as someone else's: those after `>`, and those between fences.
#[derive(Default)]
struct Layout {
    is_mid_line: bool,
    in_quotation: bool,
    in_fence: bool,
}

impl Layout {
    /// Takes each piece of the text in turn.
    fn sets_off(&mut self, piece: &str) -> bool {
        if !self.is_mid_line {
            self.in_quotation = piece.starts_with('>');
        }
        self.in_fence ^= piece.matches("```").count() % 2 == 1;
        self.is_mid_line = !piece.ends_with('\n') && (self.is_mid_line || !piece.trim().is_empty());
        self.in_quotation || self.in_fence
    }
}

/// Puts one word in the place of a set phrase that has just ended, such as "never" for "under no circumstances".
fn join_set_phrase(sentence: &mut Vec<TaggedWord>) {
    let word = |back: usize| sentence.get(sentence.len().wrapping_sub(back));
    let last = [4, 3, 2, 1].map(|back| word(back).map_or("", |word| word.text.as_str()));
    let (length, text, kept) = match (last, lexicon::set_phrase(last)) {
        ([_, "in", "order", "to"] | [_, "so", "as", "to"], _) => (3, lexicon::IN_ORDER, 1),
        (_, Some((length, text))) => (length, text, 0),
        (_, None) => return,
    };
    let Some((first, last)) = word(length).zip(word(kept + 1)) else { return };
    let joined = TaggedWord::new(text, first.span.start..last.span.end, first.quoted);
    sentence.splice(sentence.len() - length..sentence.len() - kept, [joined]);
}

fn is_abbreviation(word: &str) -> bool {
    matches!(word, "Mr" | "Mrs" | "Ms" | "Dr" | "Prof" | "e.g" | "i.e" | "vs")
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
    "\"'`“”‘’„‚«»‹›「」『』".contains(character)
}

fn ends_sentence(marks: &str) -> bool {
    marks.contains(['.', '!', '?', ':', ';', '\n', '—', '。'])
}
