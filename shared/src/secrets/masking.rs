//! Puts a mask in the place of each secret, in text and in JSON.

use std::ops::Range;

use foldhash::HashSet;
use smol_str::format_smolstr;

use crate::Text;
use crate::json::Json;

/// What stands in a secret's place.
pub const MASK: &str = "[secret]";

/// The text with these spans masked, if there are any. A mask takes in the rest of its words, as the letters beside a
/// match in base64 hold parts of the value.
pub fn masked(text: &str, spans: Vec<Range<usize>>) -> Option<Text> {
    let is_in_word = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    let (mut spans, mut done) = (merged(spans), 0);
    // No byte is passed twice, however many matches one word has.
    for Range { start, end } in &mut spans {
        while *start > done && is_in_word(*start) && is_in_word(*start - 1) {
            *start -= 1;
        }
        *end = done.max(*end);
        while is_in_word(*end) {
            *end += 1;
        }
        done = *end;
    }
    (!spans.is_empty()).then(|| replaced(text, merged(spans)).into())
}

/// The text with exactly these spans masked. They must be in order and apart.
pub(super) fn replaced(text: &str, spans: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for span in spans {
        masked.extend([text.get(done..span.start).unwrap_or_default(), MASK]);
        done = span.end;
    }
    masked + text.get(done..).unwrap_or_default()
}

/// In order, with those that touch joined.
pub(super) fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| (next.start <= last.end).then(|| last.end = last.end.max(next.end)).is_some());
    spans
}

/// Masks what a dotted path names, and tells whether that was anything.
pub fn mask_field(json: &mut Json, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match json {
        Json::Null => false,
        Json::List(items) => items.iter_mut().fold(false, |found, item| mask_field(item, path) | found),
        _ if matches!(path, "" | ".") => {
            *json = MASK.into();
            true
        }
        Json::Object(members) => {
            let named = members.iter_mut().filter(|(key, _)| first == "*" || key == first);
            named.fold(false, |found, (_, value)| mask_field(value, rest) | found)
        }
        _ => false,
    }
}

/// Has `mask` go over every string, number and key. Keys that come to look alike are numbered. Tells whether it
/// masked anything.
pub fn mask_texts(json: &mut Json, mask: &impl Fn(&str) -> Option<Text>) -> bool {
    match json {
        Json::Null | Json::Boolean(_) => false,
        Json::Number(text) | Json::Text(text) => mask(text).map(|masked| *json = Json::Text(masked)).is_some(),
        Json::List(items) => items.iter_mut().fold(false, |found, item| mask_texts(item, mask) | found),
        Json::Object(members) => {
            let in_values = members.iter_mut().fold(false, |found, (_, value)| mask_texts(value, mask) | found);
            let in_keys = members.iter_mut().filter_map(|(key, _)| mask(key).map(|masked| *key = masked)).count() > 0;
            let mut taken = HashSet::default();
            for (place, (key, _)) in members.iter_mut().enumerate().filter(|(_, (key, _))| key.contains(MASK)) {
                while !taken.insert(key.clone()) {
                    *key = format_smolstr!("{key} {place}");
                }
            }
            in_values || in_keys
        }
    }
}
