//! Whether a value stands whole at some place in a text, in any spelling that leaves it the same value.

use std::borrow::Cow;

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use unicode_normalization::{is_nfc, is_nfd};

use crate::intent::lexicon::{self, Class};
use crate::intent::scripts::{is_invisible, is_letter, is_unspaced};
use crate::value::folding::compose;

/// How far back a scheme is looked for, when a name follows other letters with no space.
const MAX_LEAD_CHARS: usize = 256;
/// The longest part of a host that DNS carries.
const MAX_LABEL_BYTES: usize = 63;

/// Which differences in writing leave a value the same. Accents may always be composed or decomposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// No other difference does.
    Exact,
    /// Case does not matter, and the domain may be in Punycode.
    Email,
    /// Either side may leave out the scheme, the case of the host does not matter, and what is beyond ASCII may be encoded.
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
        let others = if is_normal { other_encodings(value, spelling) } else { Vec::new() };
        let texts = is_normal.then(|| compose(value)).into_iter().chain(others.into_iter().map(Cow::Owned));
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

/// A link or address with its host in Unicode or Punycode, and the rest of a link with or without percent-encoding.
fn other_encodings(value: &str, spelling: Spelling) -> Vec<String> {
    if !may_be_encoded(value) {
        return Vec::new();
    }
    let (lead, host, rest) = match spelling {
        Spelling::Url => {
            let (host, rest) = value.split_at(value.find(['/', '?', '#', ':']).unwrap_or(value.len()));
            ("", host, rest)
        }
        Spelling::Email if let Some(at) = value.find('@') => {
            let (lead, host) = value.split_at(at + 1);
            (lead, host, "")
        }
        _ => return Vec::new(),
    };
    let Ok(punycode) = idna::domain_to_ascii(host) else { return Vec::new() };
    let hosts = [idna::domain_to_unicode(&punycode).0, punycode];
    // A browser's address bar shows the path decoded, and may leave the query as it is.
    let (path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let [paths, queries] = [path, query].map(|part| {
        let decoded = compose(&decoded(part)).into_owned();
        [utf8_percent_encode(&decoded, CONTROLS).to_string(), decoded]
    });
    let lead = compose(lead);
    let rests = paths.iter().flat_map(|path| queries.iter().map(move |query| format!("{path}{query}")));
    let mut all: Vec<String> =
        rests.flat_map(|rest| hosts.each_ref().map(|host| format!("{lead}{host}{rest}"))).collect();
    all.sort_unstable();
    all.dedup();
    all
}

fn may_be_encoded(text: &str) -> bool {
    !text.is_ascii() || text.contains('%') || text.contains("--")
}

/// With what is beyond ASCII decoded. The rest is left, since `%2F` is not `/`.
fn decoded(text: &str) -> String {
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some((before, escapes)) = rest.find('%').map(|at| rest.split_at(at)) {
        let is_high = |escape: &&[u8]| matches!(escape, [b'%', b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F', low] if low.is_ascii_hexdigit());
        let length = 3 * escapes.as_bytes().chunks(3).take_while(is_high).count();
        let (escapes, after) = escapes.split_at(length.max(1));
        decoded.extend([before, &percent_decode_str(escapes).decode_utf8().unwrap_or(escapes.into())]);
        rest = after;
    }
    decoded + rest
}

/// One form for all the spellings that leave a value the same: in lower case, composed, and with nothing encoded.
pub fn folded(text: &str) -> String {
    let text = text.to_lowercase();
    if !may_be_encoded(&text) {
        return text;
    }
    let decoded = decoded(&text);
    let labels = decoded.split_inclusive(|it: char| !it.is_ascii_alphanumeric() && it != '-').map(|piece| {
        let label = piece.trim_end_matches(|it: char| !it.is_ascii_alphanumeric());
        match label.starts_with("xn--") && label.len() <= MAX_LABEL_BYTES {
            true => Cow::Owned(piece.replacen(label, &idna::domain_to_unicode(label).0, 1)),
            false => Cow::Borrowed(piece),
        }
    });
    compose(&labels.collect::<String>().to_lowercase()).into_owned()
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
