//! Guesses at the values of marked fields in text that is not JSON: a Python repr, YAML, a cut text or a sentence.
//!
//! A guess is the shortest run of words, from each word on, that is long enough to look for. However long the real value
//! is, it holds one of them.

use std::ops::Range;

use super::folding::{Folding, is_plain_word, unescaped, words_in};
use super::values::MIN_SECRET_BYTES;
use crate::Text;

/// How many guesses a session remembers, from results that could not be read. Past that, any text might hold a secret.
pub const MAX_GUESSES: usize = 4096;
/// How many words a field's name may be written as, as in `Bank Account Number`.
const MAX_NAME_WORDS: usize = 4;
/// What stands after a label in place of a value.
const NOTHING: &[&str] = &["None", "null", "nil", "undefined", "~", "[]", "{}"];

#[derive(Debug)]
pub struct Guess {
    pub text: Text,
    /// Ordinary words with no label are too common to mask.
    pub is_masked: bool,
}

/// What is guessed at in a text where no label gives a marked field's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Suspicion {
    /// Nothing.
    Labelled,
    /// Whatever is not an ordinary word, if the text speaks of a marked field.
    Mentioned,
    /// Whatever is not an ordinary word, and the lines that speak of a marked field.
    Codes,
    Everything,
}

/// Every part of the marked paths, squeezed.
pub(super) struct FieldNames(Vec<String>);

impl FieldNames {
    pub fn of(fields: &[Text]) -> Self {
        let names = fields.iter().flat_map(|field| field.split('.')).map(|name| Folding::SQUEEZED.of(name));
        Self(names.filter(|name| !name.is_empty()).collect())
    }

    /// Where each name stands, in any case and spacing.
    fn places<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let may_start = |(_, word): &(usize, &str)| {
            let first = word.bytes().next().filter(u8::is_ascii).map(|first| first.to_ascii_lowercase());
            first.is_none() || self.0.iter().any(|name| name.bytes().next() == first)
        };
        words_in(text).filter(may_start).filter_map(move |(start, _)| {
            let mut written = String::new();
            for (at, word) in words_in(text.get(start..)?).take(MAX_NAME_WORDS) {
                written.push_str(&Folding::SQUEEZED.of(word));
                if self.0.contains(&written) {
                    return Some(start..start + at + word.len());
                }
                self.0.iter().find(|name| name.starts_with(&written))?;
            }
            None
        })
    }
}

/// Stops soon after there are more guesses than a session remembers.
pub(super) fn guess(text: &str, names: &FieldNames, suspicion: Suspicion, guesses: &mut Vec<Guess>) {
    let text = &unescaped(text);
    let (mut is_labelled, mut mentions, mut done) = (false, Vec::new(), 0);
    for name in names.places(text) {
        if name.start < done {
            continue;
        }
        let (before, after) = (text.get(..name.start).unwrap_or_default(), text.get(name.end..).unwrap_or_default());
        let value = value_after(before, after);
        let passed = value.unwrap_or_else(|| after.split(['\n', ',', ';']).next().unwrap_or_default());
        done = passed.as_ptr().addr() - text.as_ptr().addr() + passed.len();
        match value {
            Some(value) => guess_whole(value, guesses),
            None => mentions.push(passed),
        }
        // `Card: Visa` may not be the card's number.
        is_labelled |= value.is_some_and(|value| value.is_empty() || value.len() >= MIN_SECRET_BYTES || is_code(value));
    }
    match suspicion {
        Suspicion::Labelled => {}
        _ if is_labelled && mentions.is_empty() => {}
        Suspicion::Mentioned if mentions.is_empty() => {}
        Suspicion::Mentioned => guess_codes(text, guesses),
        Suspicion::Everything if !is_labelled => add_runs(text, guesses, |run| Some(is_code(run))),
        _ => {
            mentions.iter().for_each(|mention| add_runs(mention, guesses, |run| Some(is_code(run))));
            guess_codes(text, guesses);
        }
    }
}

/// For text that stands where the value should.
pub(super) fn guess_whole(value: &str, guesses: &mut Vec<Guess>) {
    add_runs(value, guesses, |_| Some(true));
    if guesses.len() <= MAX_GUESSES && !value.is_empty() && !value.contains('\n') {
        guesses.push(Guess { text: value.into(), is_masked: true });
    }
}

/// The value that follows a name, if the name is a label. It is empty where the label says that there is none.
fn value_after<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    if let Some(element) = after.strip_prefix('>').filter(|_| before.ends_with('<')) {
        return element.split("</").next();
    }
    let name_end = after.trim_start_matches(['"', '\'', '*', '`']);
    let joined = name_end.trim_start_matches(' ');
    let value = joined.strip_prefix("=>").or_else(|| joined.strip_prefix([':', '=', '：']))?;
    let value = value.trim_start_matches([' ', '\t']);
    // In code, a comma ends the value. In YAML or a sentence it may not.
    let is_code = name_end.len() < after.len() || joined.starts_with('=');
    let end = |character| character == '\n' || is_code && ",;)}".contains(character);
    let mut characters = value.chars();
    Some(match characters.next() {
        _ if NOTHING.iter().any(|word| value.strip_prefix(word).is_some_and(ends_here)) => value.get(..0)?,
        Some(quote @ ('"' | '\'')) => quoted(characters.as_str(), quote),
        Some('[' | '{' | '(') => bracketed(value),
        None | Some('\n' | '\r' | '|' | '>') => indented(value).filter(|block| !block.trim().is_empty())?,
        _ => {
            let bare = value.split(end).next()?;
            // A constructor may hold commas, as in `Card(brand=…, number=…)`.
            let whole = if bare.contains('(') { bracketed(value) } else { bare };
            if whole.len() > bare.len() { whole } else { bare.trim_end() }
        }
    })
}

fn ends_here(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with([',', '}', ')', ']', '\n', '\r'])
}

/// Up to the closing quote, or to the end if the text was cut.
fn quoted(rest: &str, quote: char) -> &str {
    let closes = |at: &usize| rest.get(at + 1..).is_some_and(|rest| ends_here(rest) || rest.starts_with(' '));
    rest.get(..rest.match_indices(quote).map(|(at, _)| at).find(closes).unwrap_or(rest.len())).unwrap_or(rest)
}

fn bracketed(value: &str) -> &str {
    let mut depth = 0;
    let closes = |character: char| {
        depth += i64::from("[{(".contains(character)) - i64::from("]})".contains(character));
        depth == 0 && "]})".contains(character)
    };
    value.split(closes).next().unwrap_or(value)
}

/// The lines below a label that are indented at least as far as the first of them.
fn indented(value: &str) -> Option<&str> {
    // Past the marks of a YAML block, as in `|-`.
    let block = value.get(value.bytes().take(8).position(|byte| byte == b'\n')? + 1..)?;
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    let first = indent(block);
    let mut lines = block.split_inclusive('\n');
    let length =
        lines.next()?.len() + lines.take_while(|line| indent(line) >= first.max(1)).map(str::len).sum::<usize>();
    block.get(..length)
}

/// Whether any word of it is unlike a word of a sentence.
fn is_code(text: &str) -> bool {
    words_in(text).any(|(_, word)| !is_plain_word(word))
}

/// Codes, and words that are joined to others as in a passphrase.
pub(super) fn guess_codes(text: &str, guesses: &mut Vec<Guess>) {
    add_runs(text, guesses, |run| (words_in(run).all(|(_, word)| !is_plain_word(word))).then_some(true));
    let is_joined = |token: &&str| words_in(token).nth(1).is_some() && !token.contains(['\'', '’']);
    text.split_whitespace().filter(is_joined).for_each(|token| add_runs(token, guesses, |run| Some(is_code(run))));
}

/// `judge` says whether a run is masked, or leaves it out.
fn add_runs(text: &str, guesses: &mut Vec<Guess>, judge: impl Fn(&str) -> Option<bool>) {
    let is_key = |rest: &str| ["\":", "':", ": ", ":\n"].iter().any(|mark| rest.starts_with(mark));
    let whole = text.trim();
    for (start, first) in words_in(text) {
        if guesses.len() > MAX_GUESSES {
            return;
        }
        let (rest, mut length) = (text.get(start..).unwrap_or_default(), 0);
        if is_plain_word(first) && rest.get(first.len()..).is_some_and(is_key) {
            continue;
        }
        let mut ends = words_in(rest).filter_map(|(at, word)| {
            length += word.len();
            (length >= MIN_SECRET_BYTES).then_some(at + word.len())
        });
        // A text that is only a PIN has no run.
        let short = Some(first).filter(|word| (4..MIN_SECRET_BYTES).contains(&word.len()) && whole == *word);
        for run in ends.next().and_then(|end| rest.get(..end)).into_iter().chain(short) {
            guesses.extend(judge(run).map(|is_masked| Guess { text: run.into(), is_masked }));
        }
    }
}
