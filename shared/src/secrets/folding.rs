//! Brings the ways of writing one value to one form: case, accents, width, digits, invisible characters and escapes.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::json::lenient;

/// The zero of each script's decimal digits, which the other nine follow.
#[rustfmt::skip]
const ZEROS: [u32; 61] = [
    0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6, 0xe50, 0xed0, 0xf20,
    0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40, 0x1c50, 0xa620, 0xa8d0,
    0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0x104a0, 0x10d30, 0x11066, 0x110f0, 0x11136, 0x111d0, 0x112f0, 0x11450,
    0x114d0, 0x11650, 0x116c0, 0x11730, 0x118e0, 0x11950, 0x11c50, 0x11d50, 0x11da0, 0x11f50, 0x16a60, 0x16ac0,
    0x16b50, 0x1e140, 0x1e2f0, 0x1e4f0, 0x1e5f1, 0x1e950,
];
/// Unicode's tag characters are invisible copies of ASCII, this far above it.
const TAGS: u32 = 0xe0000;

/// One way of folding a text.
#[derive(Clone, Copy)]
pub(super) struct Folding {
    /// Escapes are undone first.
    pub unescapes: bool,
    /// Spaces and punctuation go, which is all that wrapped lines, regrouped digits and base64's dialects change.
    pub squeezes: bool,
}

impl Folding {
    pub const PLAIN: Self = Self { unescapes: false, squeezes: false };
    pub const SQUEEZED: Self = Self { unescapes: false, squeezes: true };

    /// The ways that could differ for this text.
    pub fn all_for(text: &str) -> impl Iterator<Item = Self> + use<> {
        let has = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
        let has_escapes = memchr::memchr3(b'%', b'\\', 0xf3, text.as_bytes()).is_some() || has("&#");
        let unescaping = [false, true].into_iter().filter(move |unescapes| !unescapes || has_escapes);
        unescaping.flat_map(|unescapes| [false, true].map(|squeezes| Self { unescapes, squeezes }))
    }

    pub fn of(self, text: &str) -> String {
        if !self.unescapes && !self.squeezes && text.is_ascii() {
            return text.to_ascii_lowercase();
        }
        let mut folded = String::with_capacity(text.len());
        self.each(text, |_, character| folded.push(character));
        folded
    }

    /// Where in the text these parts of its folded form came from. They must be in order and apart.
    pub fn sources(self, text: &str, parts: &[Range<usize>]) -> Vec<Range<usize>> {
        let (mut sources, mut at) = (Vec::<Range<usize>>::new(), 0);
        let mut parts = parts.iter().peekable();
        self.each(text, |source, character| {
            let next = at + character.len_utf8();
            while let Some(part) = parts.peek().filter(|part| part.start < next) {
                match sources.last_mut() {
                    Some(last) if part.start < at => last.end = source.end,
                    _ => sources.push(source.clone()),
                }
                if parts.next_if(|part| part.end <= next).is_none() {
                    break;
                }
            }
            at = next;
        });
        sources
    }

    fn each(self, text: &str, mut emit: impl FnMut(Range<usize>, char)) {
        let mut at = 0;
        while let Some((character, length)) = text.get(at..).and_then(|rest| next_in(rest, self.unescapes)) {
            fold(character, |folded| {
                if !self.squeezes || folded.is_alphanumeric() {
                    emit(at..at + length, folded);
                }
            });
            at += length;
        }
    }
}

/// The text with its escapes undone, and nothing else changed.
pub(super) fn unescaped(mut text: &str) -> String {
    let characters = std::iter::from_fn(|| {
        let (character, length) = next_in(text, true)?;
        text = text.get(length..)?;
        Some(character)
    });
    characters.collect()
}

/// Each run of letters and digits, with where it starts.
pub(crate) fn words_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|character: char| !character.is_alphanumeric() && !is_combining_mark(character));
    words.filter(|word| !word.is_empty()).map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

/// Whether it is written as a word of a sentence would be, unlike most keys, codes and numbers.
pub(crate) fn is_plain_word(word: &str) -> bool {
    word.len() <= 16 && word.chars().all(char::is_alphabetic) && !word.chars().skip(1).any(char::is_uppercase)
}

fn fold(character: char, mut emit: impl FnMut(char)) {
    if character.is_ascii() {
        return emit(character.to_ascii_lowercase());
    }
    decompose_compatible(character, |part| {
        if let Some(digit) = digit_of(part) {
            emit(digit);
        } else if !is_combining_mark(part) && !is_invisible(part) {
            // By way of upper case, so that ß meets ss and ς meets σ.
            part.to_lowercase()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
                .map(latin_like)
                .for_each(&mut emit);
        }
    });
}

/// The Latin letter that a Cyrillic or Greek one passes for, in either of its cases.
fn latin_like(letter: char) -> char {
    let mut pairs = "авекмнорстухіјѕαβεζηικμνορτυχ".chars().zip("abekmhopctyxijsabezhikmnoptyx".chars());
    let pair = ('α'..='ј').contains(&letter).then(|| pairs.find(|(other, _)| *other == letter));
    pair.flatten().map_or(letter, |(_, latin)| latin)
}

fn digit_of(character: char) -> Option<char> {
    let code = u32::from(character);
    let zero = ZEROS.get(ZEROS.partition_point(|zero| *zero <= code).checked_sub(1)?)?;
    char::from_digit(code - zero, 10)
}

/// Unicode's default ignorable characters that are not marks.
fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// The first character, and the bytes that it takes.
fn next_in(text: &str, unescapes: bool) -> Option<(char, usize)> {
    let first = text.chars().next()?;
    let escape = match first {
        _ if !unescapes => None,
        '%' => escaped_bytes(text),
        '\\' => escaped_bytes(text).or_else(|| backslash_escape(text)),
        '&' => numeric_entity(text),
        '\u{e0020}'..='\u{e007e}' => char::from_u32(u32::from(first) - TAGS).map(|ascii| (ascii, first.len_utf8())),
        _ => None,
    };
    escape.or(Some((first, first.len_utf8())))
}

/// A character in UTF-8, or else in Latin-1, whose bytes are each written as `%c3` or `\xc3`.
fn escaped_bytes(text: &str) -> Option<(char, usize)> {
    let (first, first_length) = escaped_byte(text)?;
    let (mut bytes, mut length) = (smallvec::SmallVec::<[u8; 4]>::from_slice(&[first]), first_length);
    for _ in 1..first.leading_ones().min(4) {
        let Some((byte, more)) = text.get(length..).and_then(escaped_byte) else { break };
        bytes.push(byte);
        length += more;
    }
    let character = str::from_utf8(&bytes).ok().and_then(|text| text.chars().next());
    Some(character.map_or((first.into(), first_length), |character| (character, length)))
}

/// Each further round of escaping makes `%` into `%25`, and doubles a backslash.
fn escaped_byte(text: &str) -> Option<(u8, usize)> {
    let byte_at = |digits: &str| Some((u8::try_from(hex(digits.get(..2)?)?).ok()?, text.len() - digits.len() + 2));
    match text.strip_prefix('%') {
        Some(digits) => digits.strip_prefix("25").and_then(byte_at).or_else(|| byte_at(digits)),
        None => byte_at(text.strip_prefix('\\')?.trim_start_matches('\\').strip_prefix('x')?),
    }
}

/// JSON's escapes, with Python's `\U0001f600` and Rust's `\u{1f600}`.
fn backslash_escape(text: &str) -> Option<(char, usize)> {
    let rest = text.trim_start_matches('\\');
    let backslashes = text.len() - rest.len();
    let by_number = |digits: &str, marks: usize| Some((char::from_u32(hex(digits)?)?, digits.len() + marks));
    let braced = |rest: &str| by_number(rest.get(..rest.bytes().take(7).position(|byte| byte == b'}')?)?, 3);
    let json = || lenient::escape(text.get(backslashes - 1..)?).map(|(character, length)| (character, length - 1));
    let escape = rest.strip_prefix('U').and_then(|rest| by_number(rest.get(..8)?, 1));
    let (character, length) = escape.or_else(|| braced(rest.strip_prefix("u{")?)).or_else(json).unwrap_or(('\\', 0));
    Some((character, backslashes + length))
}

fn numeric_entity(text: &str) -> Option<(char, usize)> {
    let rest = text.strip_prefix("&#")?;
    let digits = rest.get(..rest.bytes().take(10).position(|byte| byte == b';')?)?;
    let code = digits.strip_prefix(['x', 'X']).map_or_else(|| digits.parse().ok(), hex)?;
    Some((char::from_u32(code)?, digits.len() + 3))
}

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}
