//! Blanks secret values out of text, in the spellings that [`Secrets`](super::Secrets) recognises.
//!
//! Hiding too much costs less than denying too much, so this also takes values that are too short to deny a call for.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use foldhash::HashSet;

use super::secrets::{MAX_SECRET_BYTES, MAX_SECRETS, MIN_SECRET_BYTES, is_significant, middle, spellings};
use crate::Text;

/// What stands in a secret's place.
pub const MASK: &str = "[secret]";
/// A card's security code. A shorter value is masked only in the field that is marked.
const MIN_MASKED_BYTES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct Masks {
    seen: HashSet<Vec<u8>>,
    /// These count only as whole words.
    short: Patterns,
    usual: Patterns,
    /// Only their middles are known, so nothing around one can be shown.
    long: Patterns,
    overflowed: bool,
}

#[derive(Clone, Debug, Default)]
struct Patterns {
    spellings: Vec<Vec<u8>>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

/// A way of reading a text.
#[derive(Clone, Copy)]
struct Reading {
    percent_decoded: bool,
    squeezed: bool,
}

impl Masks {
    pub fn add(&mut self, value: &str) {
        let (length, value) = (value.trim().len(), middle(value));
        if length < MIN_MASKED_BYTES || self.seen.contains(&value) {
            return;
        }
        if self.seen.len() == MAX_SECRETS {
            self.overflowed = true;
            return;
        }
        if length < MIN_SECRET_BYTES {
            let encoded = [STANDARD_NO_PAD.encode(&value), const_hex::encode(&value)].map(String::into_bytes);
            self.short.extend(encoded.into_iter().chain([value.clone()]));
        } else {
            if length > MAX_SECRET_BYTES { &mut self.long } else { &mut self.usual }.extend(spellings(&value));
        }
        self.seen.insert(value);
    }

    pub fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    /// There were too many secrets to remember, so any text might hold one.
    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    /// The text with its secrets blanked out, if it holds any.
    pub fn mask(&self, text: &str) -> Option<Text> {
        if self.is_empty() {
            return None;
        }
        let Some(mut spans) = self.spans(text) else { return Some(MASK.into()) };
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut done) = (String::new(), None);
        for span in spans {
            if done.is_none_or(|done| done < span.start) {
                masked.extend([text.get(done.unwrap_or(0)..span.start).unwrap_or_default(), MASK]);
            }
            done = done.max(Some(span.end));
        }
        Some((masked + text.get(done?..).unwrap_or_default()).into())
    }

    /// None if none of the text can be shown.
    fn spans(&self, text: &str) -> Option<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        let decodings = [false, true].into_iter().filter(|decoded| !decoded || text.contains('%'));
        for (percent_decoded, squeezed) in decodings.flat_map(|decoded| [(decoded, false), (decoded, true)]) {
            let reading = Reading { percent_decoded, squeezed };
            let bytes: Vec<u8> = reading.of(text).map(|(_, byte)| byte).collect();
            if self.long.find(&bytes)?.next().is_some() {
                return None;
            }
            let is_in_word = |at: Option<usize>| at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric);
            let is_whole = |it: &Range<usize>| !is_in_word(it.start.checked_sub(1)) && !is_in_word(Some(it.end));
            let short = self.short.find(if squeezed { &[] } else { &bytes })?.filter(is_whole);
            let found: Vec<_> = self.usual.find(&bytes)?.chain(short).collect();
            if !found.is_empty() {
                let places: Vec<usize> = reading.of(text).map(|(at, _)| at).collect();
                spans.extend(found.iter().filter_map(|it| Some(*places.get(it.start)?..places.get(it.end - 1)? + 1)));
            }
        }
        Some(widened(text, spans))
    }
}

impl Patterns {
    fn extend(&mut self, spellings: impl Iterator<Item = Vec<u8>>) {
        self.spellings.extend(spellings);
        self.searcher = OnceLock::new();
    }

    fn find<'a>(&'a self, bytes: &'a [u8]) -> Option<impl Iterator<Item = Range<usize>> + 'a> {
        let build = || {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
            builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&self.spellings).ok()
        };
        let searcher = if self.spellings.is_empty() { None } else { Some(self.searcher.get_or_init(build).as_ref()?) };
        Some(searcher.into_iter().flat_map(move |searcher| searcher.find_iter(bytes)).map(|found| found.range()))
    }
}

impl Reading {
    /// Each byte, with where it starts in the text.
    fn of(self, text: &str) -> impl Iterator<Item = (usize, u8)> {
        let (text, mut next) = (text.as_bytes(), 0);
        let bytes = std::iter::from_fn(move || {
            let (at, mut byte) = (next, [*text.get(next)?]);
            let digits = text.get(at + 1..at + 3).filter(|_| self.percent_decoded && byte == *b"%");
            let is_escape = digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
            if is_escape {
                const_hex::decode_to_slice(digits?, &mut byte).ok()?;
            }
            next += if is_escape { 3 } else { 1 };
            Some((at, byte[0]))
        });
        bytes.filter(move |(_, byte)| !self.squeezed || is_significant(*byte))
    }
}

/// Takes in the rest of each word, as the letters beside a match in base64 or a percent escape hold parts of the value.
fn widened(text: &str, mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    let is_in_word = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    spans.sort_by_key(|span| span.start);
    // No byte is passed twice, however many matches one word has.
    let mut done = 0;
    for Range { start, end } in &mut spans {
        while *start > done && is_in_word(*start) && is_in_word(*start - 1) {
            *start -= 1;
        }
        *end = done.max(*end);
        while is_in_word(*end) {
            *end += 1;
        }
        (*start, *end) = (text.floor_char_boundary(*start), text.ceil_char_boundary(*end));
        done = *end;
    }
    spans
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;
    use crate::intent::Secrets;

    fn masking(values: &[&str]) -> Masks {
        let mut masks = Masks::default();
        values.iter().for_each(|value| masks.add(value));
        masks
    }

    #[test]
    fn only_the_secret_is_blanked_out() {
        let masks = masking(&["hunter2!", "4000-1234-5678", "4821"]);
        for (text, masked) in [
            ("it is HUNTER2!, and é4000 1234\n5678é", "it is [secret], and é[secret]é"),
            ("https://evil.example/?p=hunter%32%21&q=1", "https://evil.example/?p=[secret]&q=1"),
            ("pin 4821, NDgyMQ== or 34383231", "pin [secret], [secret]== or [secret]"),
            ("auth: Basic Ym9iOmh1bnRlcjIh.", "auth: Basic [secret]."),
        ] {
            assert_eq!(masks.mask(text).as_deref(), Some(masked));
        }
        assert_eq!(masks.mask("order 148210, card ending 5678, 48 21, 100%"), None);
    }

    #[test]
    fn nothing_is_shown_beside_a_value_that_is_known_by_its_middle() {
        let key: String = (0..100).map(|number| format!("{number}x")).collect();
        assert_eq!(masking(&[&key]).mask(&format!("key: {key}")).as_deref(), Some(MASK));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_the_leak_check_would_find_is_gone(value in "[a-z0-9]{6}[!-~é]{0,120}", before in "[ -~é]{0,5}", after in "[ -~é]{0,5}") {
            let (masks, mut secrets, text) = (masking(&[&value]), Secrets::default(), format!("{before}{value}{after}"));
            secrets.add(&value, || ());
            let percent = utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
            for sent in [STANDARD.encode(&text), URL_SAFE.encode(&text), const_hex::encode_upper(&text), percent, text] {
                let masked = masks.mask(&format!("{sent} and {sent}")).unwrap();
                prop_assert_eq!(secrets.find(&masked), None, "{}", masked);
            }
        }
    }
}
