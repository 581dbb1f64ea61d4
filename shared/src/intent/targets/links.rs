//! Finds the links and email addresses in text that is sent out, wherever a program that shows it might see one.

use std::ops::Range;

use linkify::{LinkFinder, LinkKind};

use crate::intent::scripts::{is_invisible, is_letter, is_unspaced};

/// Endings that are top-level domains, but in a bare `name.ending` nearly always belong to a file.
const FILE_ENDINGS: &[&str] = &["py", "md", "rs", "sh", "pl", "so", "ps", "tf", "zip", "mov", "java"];
/// A browser takes each for a full stop in a host.
const DOTS: [char; 4] = ['.', '。', '．', '｡'];

/// With or without a scheme, in order. Where programs differ on the end of a link, each reading is given.
pub fn links(text: &str) -> Vec<Range<usize>> {
    let mut links = find(text, &LinkKind::Url);
    links.retain(|link| text.get(link.clone()).is_some_and(is_link));
    links.extend(wider_links(text, &links));
    links.sort_by_key(|link| (link.start, link.end));
    links
}

pub fn addresses(text: &str) -> Vec<Range<usize>> {
    // In "请联系ann@example.com", the address begins where the script changes.
    let without_lead = |address: Range<usize>| {
        let local = text.get(address.clone()).and_then(|it| it.split('@').next()).unwrap_or_default();
        let rest = local.trim_start_matches(stands_apart);
        let lead = if rest.starts_with(|it: char| it.is_ascii_alphabetic()) { local.len() - rest.len() } else { 0 };
        address.start + lead..address.end
    };
    find(text, &LinkKind::Email).into_iter().map(without_lead).collect()
}

fn find(text: &str, kind: &LinkKind) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for piece in pieces(text) {
        let plain = in_ascii(text.get(piece.clone()).unwrap_or_default());
        // Both kinds are always sought, so that an address's domain is not taken for a link.
        let all = LinkFinder::new().url_must_have_scheme(false).links(&plain);
        found.extend(all.filter(|it| it.kind() == kind).map(|it| piece.start + it.start()..piece.start + it.end()));
    }
    found
}

/// The text, cut wherever a link must begin or end though no ASCII space shows it.
fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut pieces, mut start, mut previous) = (Vec::new(), 0, ' ');
    let mut in_path = false;
    for (at, character) in text.char_indices() {
        in_path |= character == '/' && !matches!(previous, ':' | '/');
        in_path &= !character.is_whitespace() && start < at;
        if character.is_ascii() && previous.is_ascii() {
            previous = character;
            continue;
        }
        let (rest, end) = (text.get(at..).unwrap_or_default(), at + character.len_utf8());
        // "evil。com" is a host, and "好的。OK" is two sentences.
        let is_inner = |side: char| is_letter(side) && !is_unspaced(side);
        let is_dot =
            DOTS.contains(&character) && !in_path && is_inner(previous) && rest.chars().nth(1).is_some_and(is_inner);
        let begins_link =
            !previous.is_ascii() && (has_scheme(rest) || (stands_apart(previous) && rest.starts_with("www.")));
        if is_punctuation(character) && !is_dot {
            pieces.push(std::mem::replace(&mut start, end)..at);
        } else if begins_link || (previous.is_ascii_alphanumeric() && stands_apart(character)) {
            pieces.push(std::mem::replace(&mut start, at)..at);
            in_path = false;
        }
        previous = character;
    }
    pieces.push(start..text.len());
    pieces
}

/// A text of the same length that the finder reads as a browser would read this one.
fn in_ascii(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        // The finder stops a host at an underscore and browsers do not: `bad_bank.com` must not pass as `bank.com`.
        let is_inner = character == '_' && plain.ends_with(char::is_alphanumeric);
        match character {
            '_' if is_inner && characters.peek().is_some_and(|next| next.is_alphanumeric() || *next == '_') => {
                plain.push('x')
            }
            _ if character.is_ascii() => plain.push(character),
            _ if DOTS.contains(&character) => plain.push_str("xx."),
            '＠' => plain.push_str("xx@"),
            _ => plain.extend(std::iter::repeat_n('x', character.len_utf8())),
        }
    }
    plain
}

/// The links with a scheme that the finder missed, or that lead elsewhere if they are read on to the next space.
fn wider_links(text: &str, found: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut wider = Vec::new();
    let mut start = 0;
    for word in text.split_inclusive(|c: char| c.is_whitespace() || "<>\"".contains(c)) {
        let whole = word.trim_end_matches(|c: char| c.is_whitespace() || "<>\"".contains(c));
        let last_climb = ["/..", "/%2e", "/%2E", "/.%2"].iter().filter_map(|climb| whole.rfind(climb)).max();
        for (colon, _) in whole.match_indices("://") {
            let begins = |length| colon.checked_sub(length).filter(|at| whole.get(*at..).is_some_and(has_scheme));
            let Some(at) = begins(5).or_else(|| begins(4)) else { continue };
            let after = whole.get(colon + 3..).unwrap_or_default();
            let authority = after.split(['/', '?', '#', '\\', ')']).next().unwrap_or_default();
            let around =
                found.partition_point(|link| link.start <= start + at).checked_sub(1).and_then(|it| found.get(it));
            let end = match around.filter(|link| link.end > start + colon).map(|link| link.end - start) {
                None => authority.contains(is_letter).then_some(colon + 3 + authority.len()),
                Some(end) if last_climb.is_some_and(|climb| climb >= end) => Some(whole.len()),
                Some(end) => other_host(authority, end.saturating_sub(colon + 3)).map(|length| colon + 3 + length),
            };
            wider.extend(end.map(|end| start + at..start + end));
        }
        start += word.len();
    }
    wider
}

/// The length of an authority that goes on after `read` bytes to name another host: `good.com。中国`, `good.com，@evil.com`.
fn other_host(authority: &str, read: usize) -> Option<usize> {
    let rest = authority.get(read..).filter(|rest| !rest.is_ascii() || rest.contains('%'))?;
    let nearer = rest.find(|it| is_punctuation(it) && !DOTS.contains(&it)).unwrap_or(rest.len());
    let leads_away = |length: &usize| {
        let (host, more) =
            (authority.get(..read + length).unwrap_or_default(), rest.get(..*length).unwrap_or_default());
        let ending = host.trim_end_matches(DOTS).rsplit(DOTS).next().unwrap_or_default();
        more.contains(is_letter) && (more.contains(['@', '%']) || is_top_level(ending))
    };
    [nearer, rest.len()].into_iter().find(leads_away).map(|length| read + length)
}

/// Tells `example.com` from `notes.txt` and `os.path`, much as a chat program does before it makes text clickable.
fn is_link(text: &str) -> bool {
    let host = text.split(['/', '?', '#', ':']).next().unwrap_or_default().to_lowercase();
    let ending = host.rsplit(DOTS).next().unwrap_or_default();
    let is_bare = host.len() == text.len();
    let is_file = is_bare && FILE_ENDINGS.contains(&ending);
    let is_numeric = !is_bare && host.parse::<std::net::Ipv4Addr>().is_ok();
    // Some programs end a link at the first letter that is not ASCII.
    let is_cut = ending.split(|it: char| !it.is_ascii()).next().is_some_and(|part| part != ending && tld::exist(part));
    text.contains("://") || host.starts_with("www.") || is_numeric || is_cut || (is_top_level(ending) && !is_file)
}

fn is_top_level(ending: &str) -> bool {
    idna::domain_to_ascii(ending).is_ok_and(|ending| tld::exist(&ending))
}

fn has_scheme(text: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| text.get(..scheme.len()).is_some_and(|it| it.eq_ignore_ascii_case(scheme)))
}

/// It may be in a host or a path, but a writer puts no space between it and an ASCII link: a Chinese letter, an emoji.
fn stands_apart(character: char) -> bool {
    let is_symbol =
        !is_letter(character) && !is_invisible(character) && !DOTS.contains(&character) && character != '＠';
    is_unspaced(character) || (!character.is_ascii() && is_symbol)
}

/// Spaces and the marks of a sentence, beyond ASCII.
#[rustfmt::skip]
fn is_punctuation(character: char) -> bool {
    !character.is_ascii() && (character.is_whitespace() || character.is_control() || matches!(character,
        '¡' | '«' | '»' | '¿' | '،' | '؛' | '؟' | '۔' | '।' | '॥' | '—' | '‘'..='‟' | '•' | '…' | '‹' | '›' | '、' | '。'
        | '〈'..='】' | '〔'..='〟' | '！' | '＂' | '＇'..='）' | '，' | '．' | '：'..='＜' | '＞' | '？' | '［' | '］' | '｛'..='､'))
}
