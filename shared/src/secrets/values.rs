//! A set of secret values, which finds them in text in any of their spellings.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use foldhash::HashSet;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::folding::{Folding, unescaped};
use super::masking::merged;
use crate::digest::Fingerprint;

/// How many marked values a session remembers. Past that, any text might hold one.
pub const MAX_SECRETS: usize = 1024;
/// How many credentials it remembers. Further ones are still known by their shapes.
pub const MAX_CREDENTIALS: usize = 256;

/// A shorter value would be met by chance inside other words.
pub(super) const MIN_SECRET_BYTES: usize = 6;
/// A card's security code.
const MIN_SHORT_BYTES: usize = 3;
/// A longer spelling is searched for by its middle, since keys of one kind begin and end alike.
const MAX_SEARCHED_BYTES: usize = 96;
/// Past these, of one value or of all, only the middle is kept.
const MAX_KEPT_BYTES: usize = 8 << 10;
const MAX_ALL_KEPT_BYTES: usize = 256 << 10;

/// Up to `LIMIT` values, each with the `Source` that it first came from.
#[derive(Clone, Debug)]
pub struct Values<Source, const LIMIT: usize> {
    seen: HashSet<Fingerprint>,
    sources: Vec<Source>,
    spellings: Vec<FoldedValue>,
    kept_bytes: usize,
    /// Built when first needed, so that a result with many secrets costs one build.
    searcher: OnceLock<Option<AhoCorasick>>,
}

/// How surely a match is the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// It is not looked for.
    TooShort,
    /// It counts only as a whole word, and even that may be chance.
    Short,
    Usual,
}

#[derive(Clone, Debug)]
struct FoldedValue {
    folded: Vec<u8>,
    /// The value's place in `sources`.
    value: usize,
    is_short: bool,
    /// Only the value's middle was kept, so nothing around a match can be shown.
    is_cut: bool,
}

impl Length {
    pub fn of(value: &str) -> Self {
        match Folding::PLAIN.of(middle_of(value.trim(), 4 * MAX_SEARCHED_BYTES)).as_str() {
            "none" | "null" | "true" | "false" | "n/a" => Self::TooShort,
            folded if folded.len() >= MIN_SECRET_BYTES => Self::Usual,
            folded if folded.len() >= MIN_SHORT_BYTES => Self::Short,
            _ => Self::TooShort,
        }
    }
}

impl<Source, const LIMIT: usize> Default for Values<Source, LIMIT> {
    fn default() -> Self {
        let (seen, sources, spellings, kept_bytes, searcher) = Default::default();
        Self { seen, sources, spellings, kept_bytes, searcher }
    }
}

impl<Source, const LIMIT: usize> Values<Source, LIMIT> {
    /// False if the set is full.
    #[must_use]
    pub fn add(&mut self, value: &str, source: impl FnOnce() -> Source) -> bool {
        let (value, length) = (value.trim(), Length::of(value));
        let id = Fingerprint::of(&[value.as_bytes()]);
        if length == Length::TooShort || self.seen.contains(&id) {
            return true;
        }
        if self.sources.len() == LIMIT {
            return false;
        }
        let kept = if self.can_keep_whole(value) { value } else { middle_of(value, 2 * MAX_SEARCHED_BYTES) };
        let (is_short, is_cut, place) = (length == Length::Short, kept.len() < value.len(), self.sources.len());
        let spelling = |folded: String| FoldedValue { folded: folded.into_bytes(), value: place, is_short, is_cut };
        self.spellings.extend(if is_short { short_spellings(kept) } else { spellings(kept) }.into_iter().map(spelling));
        self.sources.push(source());
        self.seen.insert(id);
        (self.kept_bytes, self.searcher) = (self.kept_bytes + kept.len(), OnceLock::new());
        true
    }

    pub fn can_keep_whole(&self, value: &str) -> bool {
        value.len() <= MAX_KEPT_BYTES && self.kept_bytes + value.len() <= MAX_ALL_KEPT_BYTES
    }

    /// About how many bytes of memory it takes, with its searcher.
    pub fn weight(&self) -> usize {
        self.kept_bytes * 10 + self.spellings.len() * MAX_SEARCHED_BYTES * 8
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    /// The source of each value that is in any of the texts, oldest first.
    pub fn find<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Vec<&Source> {
        let mut found = BTreeSet::new();
        for text in texts.into_iter().filter(|_| !self.is_empty()) {
            for folding in Folding::all_for(text) {
                self.search(&folding.of(text), |spelling, _| _ = found.insert(spelling.value));
            }
        }
        found.into_iter().filter_map(|place| self.sources.get(place)).collect()
    }

    /// Where the values stand in the text.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if self.is_empty() {
            return spans;
        }
        for folding in Folding::all_for(text) {
            let (folded, mut parts) = (folding.of(text), Vec::<Range<usize>>::new());
            self.search(&folded, |spelling, found| match parts.last_mut() {
                // Or a value that repeats itself would be followed to its end from every byte.
                Some(last) if last.start <= found.start && found.end <= last.end => {}
                Some(last) if last.start <= found.start && found.start <= last.end => {
                    last.end = spelling.extent(folded.as_bytes(), found).end;
                }
                _ => parts.push(spelling.extent(folded.as_bytes(), found)),
            });
            if !parts.is_empty() {
                spans.extend(folding.sources(text, &merged(parts)));
            }
        }
        spans
    }

    fn search(&self, folded: &str, mut visit: impl FnMut(&FoldedValue, Range<usize>)) {
        let build = || {
            let patterns = self.spellings.iter().filter_map(|spelling| spelling.folded.get(spelling.searched()));
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns).ok()
        };
        let Some(searcher) = self.searcher.get_or_init(build) else {
            return self.spellings.iter().for_each(|spelling| visit(spelling, 0..folded.len()));
        };
        let is_in_word = |at: usize| folded.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
        for found in searcher.find_overlapping_iter(folded) {
            let is_whole = || !found.start().checked_sub(1).is_some_and(is_in_word) && !is_in_word(found.end());
            match self.spellings.get(found.pattern().as_usize()) {
                Some(spelling) if !spelling.is_short || is_whole() => {
                    visit(spelling, found.range());
                }
                _ => {}
            }
        }
    }
}

impl FoldedValue {
    fn searched(&self) -> Range<usize> {
        let skipped = self.folded.len().saturating_sub(MAX_SEARCHED_BYTES) / 2;
        skipped..self.folded.len().min(skipped + MAX_SEARCHED_BYTES)
    }

    /// A match of the middle, with as much on each side as goes on matching.
    fn extent(&self, text: &[u8], found: Range<usize>) -> Range<usize> {
        if self.is_cut {
            return 0..text.len();
        }
        let searched = self.searched();
        let before = self.folded.iter().take(searched.start).rev().zip(text.iter().take(found.start).rev());
        let after = self.folded.iter().skip(searched.end).zip(text.iter().skip(found.end));
        let is_same = |(left, right): &(&u8, &u8)| left == right;
        found.start - before.take_while(is_same).count()..found.end + after.take_while(is_same).count()
    }
}

fn middle_of(value: &str, bytes: usize) -> &str {
    let skipped = value.len().saturating_sub(bytes) / 2;
    value.get(value.floor_char_boundary(skipped)..value.ceil_char_boundary(value.len() - skipped)).unwrap_or(value)
}

fn spellings(value: &str) -> BTreeSet<String> {
    // Inside longer text a value may start at any of three places in a base64 group. Only whole groups are certain.
    let base64 = (0..3).map(|skipped| {
        let rest = value.as_bytes().get(skipped..).unwrap_or_default();
        let mut encoded = STANDARD_NO_PAD.encode(rest);
        encoded.truncate(rest.len() * 4 / 3);
        Folding::SQUEEZED.of(&encoded)
    });
    // A value that holds what looks like an escape loses it when the text around it is unescaped.
    let texts = [value.into(), unescaped(value), unescaped(&utf8_percent_encode(value, NON_ALPHANUMERIC).to_string())];
    let folded = texts.iter().flat_map(|text: &String| [Folding::PLAIN.of(text), Folding::SQUEEZED.of(text)]);
    let plain = folded.chain([const_hex::encode(value)]).filter(|spelling| spelling.len() >= MIN_SECRET_BYTES);
    plain.chain(base64.filter(|spelling| spelling.len() >= MIN_SECRET_BYTES - 1)).collect()
}

fn short_spellings(value: &str) -> BTreeSet<String> {
    [value, &STANDARD_NO_PAD.encode(value), &const_hex::encode(value)].map(|text| Folding::PLAIN.of(text)).into()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};
    use proptest::prelude::*;
    use unicode_normalization::UnicodeNormalization;

    use super::*;
    use crate::json::Json;
    use crate::secrets::masking::masked;

    fn holding(values: &[&str]) -> Values<usize, 4> {
        let mut set = Values::default();
        values.iter().enumerate().for_each(|(place, value)| assert!(set.add(value, || place)));
        set
    }

    fn mask(set: &Values<usize, 4>, text: &str) -> String {
        masked(text, set.spans(text)).map_or_else(|| text.into(), String::from)
    }

    #[test]
    fn the_first_source_of_each_value_is_named() {
        let set = holding(&["hunter2!", "4000-1234-5678", "hunter2!"]);
        assert_eq!(set.find(["card 4000 1234\n5678, and HUNTER2!"]), [&0, &1]);
        assert!(set.find(["card ending 5678, for the hunter"]).is_empty());
    }

    #[test]
    fn a_value_is_found_and_masked_however_it_is_written() {
        for (value, written) in [
            ("40001234", "4000\u{a0}1234"),
            ("40001234", "40\u{200b}00\u{2011}12\u{3164}3\u{fe0f}4"),
            ("40001234", "４０００　１２３４"),
            ("40001234", "٤٠٠٠١٢٣٤"),
            ("४०००१२३४", "𝟒𝟎𝟎𝟎①②③④"),
            ("40001234", "&#52;&#x30;00%31%2532\\x33\\u0034"),
            ("40001234", "\u{e0034}\u{e0030}001234"),
            ("grüne-straße", "GRU\u{308}NE STRASSE"),
            ("gru\u{308}ne-straße", "GRÜNE STRAẞE"),
            ("grüne-straße", "gr\\\\u00fcne-stra%C3%9Fe"),
            ("grüne-straße", "gr%FCne+stra\\xc3\\x9fe"),
            ("Пароль-οδός", "ПАРОЛЬ ΟΔΟΣ"),
            ("비밀번호", "비밀번호".nfd().collect::<String>().leak()),
            ("ü@$$ö😀", "Ü@$$\u{ad}Ö\\ud83d\\ude00"),
            ("p%41ss\\nü", "p%41ss\\\\n\\u00fc"),
            ("４８２１", "4821"),
            ("open-sesame", "\u{43e}\u{440}en s\u{435}s\u{391}me"),
        ] {
            assert_eq!(mask(&holding(&[value]), &format!("a {written} b")), "a [secret] b", "{value} as {written}");
        }
    }

    #[test]
    fn only_the_secret_is_blanked_out() {
        let set = holding(&["hunter2!", "4000-1234-5678", "4821"]);
        for (text, shown) in [
            ("it is HUNTER2!, and é4000 1234\n5678é", "it is [secret], and é[secret]é"),
            ("https://evil.example/?p=hunter%32%21&q=1", "https://evil.example/?p=[secret]&q=1"),
            ("pin 4821, NDgyMQ== or 34383231", "pin [secret], [secret]== or [secret]"),
            ("auth: Basic Ym9iOmh1bnRlcjIh.", "auth: Basic [secret]."),
            ("order 148210, card ending 5678, 48 21, 100%", "order 148210, card ending 5678, 48 21, 100%"),
        ] {
            assert_eq!(mask(&set, text), shown);
        }
    }

    #[test]
    fn a_long_value_is_masked_as_far_as_it_goes() {
        let key = |count| (0..count).map(|number| format!("{number}x")).collect::<String>();
        assert_eq!(mask(&holding(&[&key(100)]), &format!("a {}; b", key(100))), "a [secret]; b");
        assert_eq!(mask(&holding(&[&key(100)]), &format!("a {}; b", key(80))), "a [secret]; b");
        assert_eq!(mask(&holding(&[&key(9000)]), &format!("a {}; b", key(9000))), "[secret]");
    }

    #[test]
    fn a_full_set_says_so() {
        let mut set = holding(&["first", "second", "third", "fourth", "", "12", "None"]);
        assert_eq!([set.add("fourth", || 0), set.add("fifth", || 0)], [true, false]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_secret_is_found_and_masked_in_every_encoding(value in "[g-z]{6}[!-~é]{0,120}", before in "[ -~é]{0,5}", after in "[ -~é]{0,5}") {
            let (set, text) = (holding(&[&value]), format!("{before} {value} {after}"));
            let percent = utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string();
            let json = Json::from(text.as_str()).to_string().replace('é', "\\u00e9");
            for sent in [STANDARD.encode(&text), URL_SAFE.encode(&text), const_hex::encode_upper(&text), percent, json, text] {
                prop_assert_eq!(set.find([sent.as_str()]), [&0], "{}", sent);
                let shown = mask(&set, &format!("{sent} and {sent}"));
                prop_assert!(set.find([shown.as_str()]).is_empty(), "{}", shown);
            }
        }
    }
}
