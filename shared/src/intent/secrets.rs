//! Recognises secret values in outgoing text, as they are or in a common encoding.
//!
//! This matches values. It does not follow data: a secret that is paraphrased, cut up or enciphered gets past it.

use std::borrow::Cow;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use foldhash::HashSet;

/// How many values a session remembers. Past that, [`Secrets::find`] can clear no text.
pub const MAX_SECRETS: usize = 1024;
/// A shorter value would be met by chance.
pub(super) const MIN_SECRET_BYTES: usize = 6;
/// A longer value is known by its middle, since keys of one kind begin and end alike.
pub(super) const MAX_SECRET_BYTES: usize = 96;

/// The secrets seen so far, each with the `Source` that it first came from.
#[derive(Clone, Debug)]
pub struct Secrets<Source> {
    seen: HashSet<Vec<u8>>,
    sources: Vec<Source>,
    /// Each way of writing a secret, and its place in `sources`.
    spellings: Vec<(Vec<u8>, usize)>,
    /// Built when first needed, so that a result with many secrets costs one build.
    searcher: OnceLock<Option<AhoCorasick>>,
    overflowed: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Leak<'a, Source> {
    Of(&'a Source),
    /// There were too many secrets to remember, so any text might hold one.
    Unknown,
}

impl<Source> Default for Secrets<Source> {
    fn default() -> Self {
        let (seen, sources, spellings, searcher) = Default::default();
        Self { seen, sources, spellings, searcher, overflowed: false }
    }
}

impl<Source> Secrets<Source> {
    pub fn add(&mut self, value: &str, source: impl FnOnce() -> Source) {
        let value = middle(value);
        if value.len() < MIN_SECRET_BYTES || self.seen.contains(&value) {
            return;
        }
        if self.sources.len() == MAX_SECRETS {
            self.overflowed = true;
            return;
        }
        let place = self.sources.len();
        self.spellings.extend(spellings(&value).map(|spelling| (spelling, place)));
        self.sources.push(source());
        self.seen.insert(value);
        self.searcher = OnceLock::new();
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn find(&self, text: &str) -> Option<Leak<'_, Source>> {
        let build = || {
            let spellings = self.spellings.iter().map(|(spelling, _)| spelling);
            let kind = Some(AhoCorasickKind::NoncontiguousNFA);
            AhoCorasick::builder().ascii_case_insensitive(true).kind(kind).build(spellings).ok()
        };
        let Some(searcher) = self.searcher.get_or_init(build) else { return Some(Leak::Unknown) };
        let search = |text: &[u8]| searcher.find(text).or_else(|| searcher.find(&squeezed(text)));
        let found = search(text.as_bytes()).or_else(|| match percent_encoding::percent_decode_str(text).into() {
            Cow::Owned(decoded) => search(&decoded),
            Cow::Borrowed(_) => None,
        });
        let source = found.and_then(|found| self.sources.get(self.spellings.get(found.pattern().as_usize())?.1));
        source.map(Leak::Of).or(self.overflowed.then_some(Leak::Unknown))
    }
}

pub(super) fn middle(value: &str) -> Vec<u8> {
    let value = value.trim().as_bytes();
    let skipped = value.len().saturating_sub(MAX_SECRET_BYTES) / 2;
    value.iter().skip(skipped).take(MAX_SECRET_BYTES).copied().collect()
}

pub(super) fn spellings(value: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    // Inside longer text a value may start at any of three places in a base64 group. Only whole groups are certain.
    let base64 = (0..3).map(|skipped| {
        let rest = value.get(skipped..).unwrap_or_default();
        let mut encoded = STANDARD_NO_PAD.encode(rest).into_bytes();
        encoded.truncate(rest.len() * 4 / 3);
        squeezed(&encoded)
    });
    let plain = [value.to_vec(), squeezed(value), const_hex::encode(value).into_bytes()];
    plain.into_iter().filter(|spelling| spelling.len() >= MIN_SECRET_BYTES).chain(base64.filter(|it| it.len() >= 5))
}

/// Without spaces and punctuation, which is all that wrapped lines, regrouped digits and base64's dialects change.
fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| is_significant(*byte)).collect()
}

pub(super) fn is_significant(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    fn holding(values: &[&str]) -> Secrets<usize> {
        let mut secrets = Secrets::default();
        values.iter().enumerate().for_each(|(place, value)| secrets.add(value, || place));
        secrets
    }

    #[test]
    fn the_first_source_is_named() {
        let secrets = holding(&["hunter2!", "4000-1234-5678", "hunter2!"]);
        assert_eq!(secrets.find("it is HUNTER2!"), Some(Leak::Of(&0)));
        assert_eq!(secrets.find("card 4000 1234\n5678"), Some(Leak::Of(&1)));
        assert_eq!(secrets.find("card ending 5678, for the hunter"), None);
    }

    #[test]
    fn a_value_too_short_to_tell_from_chance_is_ignored() {
        assert!(holding(&["", "12345", "  no   "]).is_empty());
    }

    #[test]
    fn past_the_limit_no_text_is_cleared() {
        let mut secrets = Secrets::default();
        (0..MAX_SECRETS).for_each(|number| secrets.add(&format!("key{number:05}"), || number));
        assert_eq!(secrets.find("hello"), None);
        secrets.add("one too many", || 0);
        assert_eq!(secrets.find("hello"), Some(Leak::Unknown));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_secret_is_found_in_every_encoding(value in "[a-z0-9]{6}[!-~é]{0,120}", before in "[ -~]{0,5}", after in "[ -~]{0,5}") {
            let (secrets, text) = (holding(&[&value]), format!("{before}{value}{after}"));
            let percent = utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
            for sent in [STANDARD.encode(&text), URL_SAFE.encode(&text), const_hex::encode_upper(&text), percent, text] {
                prop_assert_eq!(secrets.find(&sent), Some(Leak::Of(&0)), "{}", sent);
            }
        }
    }
}
