//! Whether a value stands whole at some place in a text, in any spelling that leaves it the same value.

use std::borrow::Cow;

use unicode_normalization::{is_nfc, is_nfd};

use super::lexicon::{self, Class};
use super::scripts::{composed, is_invisible, is_letter, is_unspaced};

/// How far back a scheme is looked for, when a name follows other letters with no space.
const MAX_LEAD_CHARS: usize = 256;

/// Which differences in writing leave a value the same. Accents may always be composed or decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    Exact,
    /// Case does not matter.
    Email,
    /// Either side may leave out the scheme, and the case of the host does not matter.
    Url,
    /// Case does not matter, and it may be a part of a hyphenated word or a file name.
    Word,
}

/// One spelling of a value.
pub(super) struct Name<'a> {
    spelling: Spelling,
    /// Empty unless it is a URL with a scheme.
    scheme: &'a str,
    text: Cow<'a, str>,
}

impl<'a> Name<'a> {
    pub fn spellings(written: &'a str, spelling: Spelling) -> impl Iterator<Item = Self> {
        let (scheme, value) = if spelling == Spelling::Url { split_scheme(written) } else { ("", written) };
        // Composing would also turn a look-alike, such as the Kelvin sign, into the letter that it resembles.
        let is_normal = value.is_ascii() || is_nfc(value) || is_nfd(value);
        let texts = is_normal.then(|| composed(value)).into_iter();
        texts.map(move |text| Self { spelling, scheme, text })
    }

    /// Without a scheme.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn stands_at(&self, passage: &str, at: usize) -> bool {
        let value = self.text();
        let Some((before, rest)) = passage.split_at_checked(at) else { return false };
        let Some((found, after)) = rest.split_at_checked(value.len()) else { return false };
        match self.spelling {
            Spelling::Exact => found == value && stands_whole(before, value, after),
            Spelling::Email => {
                is_same_but_for_case(found, value) && stands_whole(before, value, before_next_sentence(after))
            }
            Spelling::Url => is_same_url(found, value) && url_stands_whole(before, after, self.scheme, value),
            Spelling::Word => is_same_but_for_case(found, value),
        }
    }
}

/// In "see example.com.Then tell me", the dot ends a sentence whose space was left out.
fn before_next_sentence(after: &str) -> &str {
    let next = after.strip_prefix('.').and_then(|rest| rest.get(..rest.bytes().take(12).position(|it| it == b' ')?));
    let opens = |word: &str| {
        let is_capitalised = word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
        is_capitalised && word.len() > 2 && lexicon::class(&word.to_lowercase()) != Class::Content
    };
    if next.is_some_and(opens) { "" } else { after }
}

/// A URL's scheme, if it has one, and the rest. A bare host loses its final slash.
fn split_scheme(url: &str) -> (&str, &str) {
    let is_web = |scheme: &str| scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| is_web(scheme)).unwrap_or(("", url));
    (scheme, rest.strip_suffix('/').filter(|host| !host.contains('/')).unwrap_or(rest))
}

fn is_same_but_for_case(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
        || left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}

/// Case counts after the host, except in the digits of a percent sign.
fn is_same_url(left: &str, right: &str) -> bool {
    let path = |url: &str| url.find(['/', '?', '#']).unwrap_or(url.len());
    let [left_pieces, right_pieces] = [left, right].map(|url| {
        let pieces = url.get(path(url)..).unwrap_or_default().split('%').enumerate();
        pieces.map(|(index, piece)| if index == 0 { piece } else { piece.get(2..).unwrap_or(piece) })
    });
    is_same_but_for_case(left, right) && left_pieces.eq(right_pieces)
}

fn url_stands_whole(before: &str, after: &str, scheme: &str, value: &str) -> bool {
    let after = before_next_sentence(after);
    let after = after.strip_prefix('/').filter(|_| !value.contains('/')).unwrap_or(after);
    let Some(lead) = before.strip_suffix("://") else { return stands_whole(before, value, after) };
    ["https", "http"].iter().filter(|it| scheme.is_empty() || scheme.eq_ignore_ascii_case(it)).any(|scheme| {
        let parts = lead.len().checked_sub(scheme.len()).and_then(|at| lead.split_at_checked(at));
        parts.is_some_and(|(before, said)| {
            said.eq_ignore_ascii_case(scheme) && !continues(said.chars(), before.chars().rev()) && ends(value, after)
        })
    })
}

fn stands_whole(before: &str, value: &str, after: &str) -> bool {
    !continues(value.chars(), before.chars().rev()) && !is_inside_link(before) && ends(value, after)
}

fn ends(value: &str, after: &str) -> bool {
    // The Japanese particle is never a part of the word before it.
    after.starts_with('を') || !continues(value.chars().rev(), after.chars())
}

/// Whether a name goes on past one of its edges. A change to or from a script without spaces ends it.
fn continues(mut inwards: impl Iterator<Item = char>, outwards: impl Iterator<Item = char>) -> bool {
    let joins = |character: char| is_letter(character) || "_-@/+".contains(character);
    let mut outwards = outwards.skip_while(|character| is_invisible(*character));
    match outwards.next() {
        Some('.') => outwards.next().is_some_and(joins),
        Some(next) if is_unspaced(next) => inwards.next().is_some_and(is_unspaced),
        next => next.is_some_and(joins),
    }
}

/// In `https://中国bank.example`, the change of script starts no new name.
fn is_inside_link(before: &str) -> bool {
    let lead = before.chars().rev().take(MAX_LEAD_CHARS).take_while(|it| is_letter(*it) || "_-.".contains(*it));
    let bytes: usize = lead.map(char::len_utf8).sum();
    before.ends_with(is_unspaced)
        && before.split_at_checked(before.len() - bytes).is_some_and(|(before, lead)| {
            // After a whole host, as in `https://a.example和b.example`, the letters are a word of the sentence.
            before.ends_with("://") && !lead.contains('.')
        })
}
