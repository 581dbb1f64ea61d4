//! The parts of free text that can be targets in their own right.

use linkify::{LinkFinder, LinkKind};

use super::lexicon::{self, Class};

/// Endings that are top-level domains, but in a bare `name.ending` nearly always belong to a file.
const FILE_ENDINGS: &[&str] = &["py", "md", "rs", "sh", "pl", "so", "ps", "tf", "zip", "mov", "java"];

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
    /// Each such part of a text, with the byte at which it starts.
    pub fn find(self, text: &str) -> Vec<(usize, &str)> {
        let kind = match self {
            Self::Links => LinkKind::Url,
            Self::Addresses => LinkKind::Email,
            Self::Words => return words(text).collect(),
        };
        // The finder stops a host at an underscore and browsers do not: `bad_bank.com` must not pass as `bank.com`.
        let mut joined = String::with_capacity(text.len());
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            let is_inner = character == '_' && joined.ends_with(char::is_alphanumeric);
            let joins = is_inner && characters.peek().is_some_and(|next| next.is_alphanumeric() || *next == '_');
            joined.push(if joins { 'x' } else { character });
        }
        // Both kinds are always sought, so that an address's domain is not taken for a link.
        let found = LinkFinder::new().url_must_have_scheme(false).links(&joined).filter(|it| *it.kind() == kind);
        let found = found.filter_map(|it| Some((it.start(), text.get(it.start()..it.end())?)));
        found.filter(|(_, it)| kind == LinkKind::Email || is_link(it)).collect()
    }
}

/// Tells `example.com` from `notes.txt` and `os.path`, much as a chat program does before it makes text clickable.
fn is_link(text: &str) -> bool {
    let host = text.split(['/', '?', '#', ':']).next().unwrap_or_default().to_lowercase();
    let ending = host.rsplit('.').next().unwrap_or_default();
    let is_bare = host.len() == text.len();
    let is_file = is_bare && FILE_ENDINGS.contains(&ending);
    let is_numeric = !is_bare && host.parse::<std::net::Ipv4Addr>().is_ok();
    text.contains("://")
        || host.starts_with("www.")
        || is_numeric
        || !ending.is_ascii()
        || (tld::exist(ending) && !is_file)
}

fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_content = |word: &str| lexicon::class(&word.to_lowercase()) == Class::Content;
    runs(text).filter(move |(_, run)| run.chars().filter(|c| c.is_alphabetic()).nth(2).is_some() && is_content(run))
}

/// Each run of letters and digits, with the byte at which it starts.
pub(super) fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    text.split_inclusive(|c: char| !c.is_alphanumeric()).filter_map(move |piece| {
        let (at, run) = (start, piece.trim_end_matches(|c: char| !c.is_alphanumeric()));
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
