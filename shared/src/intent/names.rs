//! Finds whether a value stands whole in the user's words, without reading them all again.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;

use super::lexicon::{self, Class};
use crate::Text;

/// How many places are tried, latest first, of those where the value's rarest part occurs.
const MAX_PLACES: usize = 256;

/// Which differences in writing leave a value the same.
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

/// Where each run of letters and digits occurs, as a message and a byte in it.
#[derive(Clone, Debug, Default)]
pub struct Names(HashMap<u64, Vec<(u32, u32)>>);

impl Names {
    pub fn add(&mut self, message: usize, text: &str) {
        for (at, run) in runs(text) {
            if let (Ok(message), Ok(at)) = (message.try_into(), at.try_into()) {
                self.0.entry(run).or_default().push((message, at));
            }
        }
    }

    /// Looks only in the messages that count.
    pub fn holds(&self, said: &[Text], written: &str, spelling: Spelling, counts: impl Fn(usize) -> bool) -> bool {
        let (scheme, value) = if spelling == Spelling::Url { split_scheme(written) } else { ("", written) };
        let mut rarest: Option<(usize, &Vec<(u32, u32)>)> = None;
        for (offset, run) in runs(value) {
            let Some(places) = self.0.get(&run) else { return false };
            if rarest.is_none_or(|(_, fewest)| places.len() < fewest.len()) {
                rarest = Some((offset, places));
            }
        }
        let Some((offset, places)) = rarest else { return false };
        places.iter().rev().take(MAX_PLACES).any(|&(message, at)| {
            let around = || {
                let (before, rest) =
                    said.get(message as usize)?.split_at_checked((at as usize).checked_sub(offset)?)?;
                Some((before, rest.split_at_checked(value.len())?))
            };
            around().is_some_and(|(before, (found, after))| match spelling {
                Spelling::Exact => found == value && stands_whole(before, after),
                Spelling::Email => {
                    found.eq_ignore_ascii_case(value) && stands_whole(before, before_next_sentence(after))
                }
                Spelling::Url => is_same_url(found, value) && url_stands_whole(before, after, scheme, value),
                Spelling::Word => found.eq_ignore_ascii_case(value),
            }) && counts(message as usize)
        })
    }
}

/// Where each run of letters and digits starts, and a hash of it that ignores case.
fn runs(text: &str) -> impl Iterator<Item = (usize, u64)> {
    super::parts::runs(text).map(|(at, run)| {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        run.bytes().for_each(|byte| hasher.write_u8(byte.to_ascii_lowercase()));
        (at, hasher.finish())
    })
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

fn is_same_url(left: &str, right: &str) -> bool {
    let path = |url: &str| url.find(['/', '?', '#']).unwrap_or(url.len());
    left.eq_ignore_ascii_case(right) && left.get(path(left)..) == right.get(path(right)..)
}

fn url_stands_whole(before: &str, after: &str, scheme: &str, value: &str) -> bool {
    let after = before_next_sentence(after);
    let after = after.strip_prefix('/').filter(|_| !value.contains('/')).unwrap_or(after);
    let Some(lead) = before.strip_suffix("://") else { return stands_whole(before, after) };
    ["https", "http"].iter().filter(|it| scheme.is_empty() || scheme.eq_ignore_ascii_case(it)).any(|scheme| {
        let parts = lead.len().checked_sub(scheme.len()).and_then(|at| lead.split_at_checked(at));
        parts.is_some_and(|(before, said)| said.eq_ignore_ascii_case(scheme) && stands_whole(before, after))
    })
}

fn stands_whole(before: &str, after: &str) -> bool {
    !continues(before.chars().rev()) && !continues(after.chars())
}

fn continues(mut outwards: impl Iterator<Item = char>) -> bool {
    let joins = |character: char| character.is_alphanumeric() || "_-@/+".contains(character);
    match outwards.next() {
        Some('.') => outwards.next().is_some_and(joins),
        next => next.is_some_and(joins),
    }
}
