//! The parts of free text that can be targets in their own right.

use super::links;
use crate::intent::lexicon::{self, Class};
use crate::intent::scripts::{is_letter, is_unspaced};

/// What a `target` looks for inside a text argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// With or without a scheme.
    Links,
    /// Email addresses.
    Addresses,
    /// Words that carry meaning: not numbers, articles, prepositions and the like.
    Words,
}

impl Part {
    /// What a finding calls one of them. Words are judged together, and have none.
    pub(crate) fn noun(self) -> Option<&'static str> {
        match self {
            Self::Links => Some("link"),
            Self::Addresses => Some("address"),
            Self::Words => None,
        }
    }

    /// Each such part of a text, with the byte at which it starts.
    pub fn find(self, text: &str) -> Vec<(usize, &str)> {
        let places = match self {
            Self::Links => links::links(text),
            Self::Addresses => links::addresses(text),
            Self::Words => return words(text),
        };
        places.into_iter().filter_map(|place| Some((place.start, text.get(place)?))).collect()
    }
}

/// In a script without spaces, every two letters count as a word.
fn words(text: &str) -> Vec<(usize, &str)> {
    let mut words = Vec::new();
    for (mut at, mut rest) in runs(text) {
        while !rest.is_empty() {
            let in_pairs = rest.starts_with(is_unspaced);
            let ends = |(count, (_, letter)): &(usize, (usize, char))| {
                is_unspaced(*letter) != in_pairs || (in_pairs && *count == 2)
            };
            let end = rest.char_indices().enumerate().find(ends).map_or(rest.len(), |(_, (end, _))| end);
            let (word, after) = rest.split_at(end);
            let is_long = word.chars().filter(|c| c.is_alphabetic()).nth(2).is_some();
            if in_pairs || (is_long && lexicon::class(&word.to_lowercase()) == Class::Content) {
                words.push((at, word));
            }
            (at, rest) = (at + end, after);
        }
    }
    words
}

/// Each run of letters and digits, with the byte at which it starts.
pub fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    text.split_inclusive(|c: char| !is_letter(c)).filter_map(move |piece| {
        let (at, run) = (start, piece.trim_end_matches(|c: char| !is_letter(c)));
        start += piece.len();
        (!run.is_empty()).then_some((at, run))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(part: Part, text: &str) -> Vec<&str> {
        part.find(text).into_iter().map(|(at, found)| text.get(at..at + found.len()).unwrap()).collect()
    }

    #[test]
    fn links_are_found_however_they_are_wrapped() {
        let text = "See www.a.example! (b.com/x?y=1), [c](https://c.example/d) <a href=\"http://e_f.org\">g.MUSEUM.";
        let links = ["www.a.example", "b.com/x?y=1", "https://c.example/d", "http://e_f.org", "g.MUSEUM"];
        assert_eq!(found(Part::Links, text), links);
    }

    #[test]
    fn files_code_and_numbers_are_not_links() {
        let text = "notes.txt, main.py, os.path, v2.5.1, 12.50, e.g. this, and ann@example.com";
        assert_eq!(found(Part::Links, text), [""; 0]);
        assert_eq!(found(Part::Links, "get.sh/install"), ["get.sh/install"]);
    }

    #[test]
    fn addresses_and_words_are_found() {
        assert_eq!(found(Part::Addresses, "Ask <ann.lee@example.com>, or b.com."), ["ann.lee@example.com"]);
        assert_eq!(found(Part::Words, "Lunch at the Café, 2nd floor, 12:30"), ["Lunch", "Café", "floor"]);
    }
}
