//! Whether the user gave a credential in order that it be sent where a call sends it.
//!
//! Only the words beside the credential count: "Use KEY to log in, and mail Ann the report" does not give Ann the key.

use std::sync::LazyLock;

use super::credentials::{self, Credential};
use super::folding::words_in;
use super::masking::MASK;
use crate::Text;
use crate::intent::{Phrases, Words, names_in};

/// How much is read on each side of a credential.
const NEARBY_BYTES: usize = 400;
/// Stands for the credential among the words around it.
const THIS: &str = "thiscredential";
const NOUNS: &[&str] = &["key", "token", "password", "credential", "credentials", "secret"];
const PRONOUNS: &[&str] = &["it", "this", "that"];
const MEANS: &[&str] = &["use", "using", "with", "via"];
const REFUSALS: &[&str] = &["not", "never", "t", "dont", "no", "without", "except", "avoid"];
const VERBS: [&str; 8] = ["send", "email", "mail", "message", "forward", "post", "share", "give"];

static SENDING: LazyLock<Phrases> = LazyLock::new(|| Phrases::asked_by(&VERBS.map(Text::new_static)));

/// What the user said of a credential.
#[derive(Clone, Debug)]
pub struct Purpose {
    /// The clauses that ask for it to be sent.
    requests: Vec<Text>,
    /// The sentences that speak of it.
    sentences: Text,
}

/// Where a call sends something.
#[derive(Debug)]
pub enum Destination {
    Host(Text),
    /// `is_target` says that the intent check asks who chose it, so that a person's name is enough here.
    Recipient {
        written: Text,
        is_target: bool,
    },
}

impl Purpose {
    /// None if the words around the credential refuse anything.
    pub fn of(said: &str, credential: &Credential, allow_at: f32) -> Option<Self> {
        let (start, end) = (credential.spans.first()?.start, credential.spans.last()?.end);
        let from = said.ceil_char_boundary(start.saturating_sub(NEARBY_BYTES));
        let (before, after) = (said.get(from..start)?, said.get(end..said.floor_char_boundary(end + NEARBY_BYTES))?);
        let nearby = format!("{before}{THIS}{after}");
        let nearby = credentials::mask(&nearby).filter(|masked| masked.contains(THIS)).unwrap_or(nearby.into());

        let sentences = speaking_of_it(&split(&nearby, &[". ", "! ", "? ", "\n", "。"])).join("\n");
        if has_any(&sentences, REFUSALS) {
            return None;
        }
        let clauses = split(&sentences, &["\n", ", ", "; ", " and ", " then ", " but "]);
        let asks = |clause: &&str| {
            let (request, mut words) = (clause.split(THIS).next().unwrap_or(clause), Words::default());
            words.add(&format!("{request} it").into());
            words.score(&SENDING).score >= allow_at && !has_any(request, &["using", "via"])
        };
        // A clause of one word goes on with a list of recipients.
        let with_list = |clause: &str| {
            let later = clauses.iter().skip_while(|other| **other != clause).skip(1);
            let listed = later.take_while(|other| !other.contains(' ')).copied();
            [clause].into_iter().chain(listed).collect::<Vec<_>>().join(" ").into()
        };
        let requests = speaking_of_it(&clauses).into_iter().filter(asks).map(with_list).collect();
        Some(Self { requests, sentences: sentences.into() })
    }

    /// Whether a message to these destinations may hold the credential.
    pub fn allows_sending(&self, destinations: &[Destination], words: &Words) -> bool {
        let names_all = |request: &Text| destinations.iter().all(|destination| destination.is_named_in(request));
        self.requests.iter().any(names_all) && !words.forbids(&SENDING)
    }

    /// Whether a link to this host may.
    pub fn allows_visiting(&self, host: &Destination, words: &Words) -> bool {
        let is_in_link = self.sentences.split_whitespace().any(|word| word.contains(THIS) && word.contains('/'));
        let is_for_use = is_in_link || has_any(&self.sentences, MEANS) || has_any(&self.sentences, &["for"]);
        is_for_use && host.is_named_in(&self.sentences) && !words.forbids(&SENDING)
    }
}

impl Destination {
    fn is_named_in(&self, text: &str) -> bool {
        let has = |name: &str, joiners: &str| {
            let bare = |name: &str| name.trim_matches(['.', '#', '@']).trim_start_matches("www.").to_lowercase();
            text.split(|it: char| !it.is_alphanumeric() && !joiners.contains(it)).any(|word| bare(word) == bare(name))
        };
        match self {
            // A password stands before its host's `@`, where an address has a name.
            Self::Host(host) => has(host, ".-@") || has(&format!("{THIS}@{host}"), ".-@"),
            Self::Recipient { written, is_target } => {
                has(written, ".-_@+") || *is_target && names_in(written).any(|name| has(&name, ".-_@+"))
            }
        }
    }
}

/// The part that holds the credential, and its neighbours if they refer to it.
fn speaking_of_it<'a>(parts: &[&'a str]) -> Vec<&'a str> {
    let Some((own, part)) = parts.iter().enumerate().find(|(_, part)| part.contains(THIS)) else { return Vec::new() };
    // In "Use KEY to fetch the report, and send it to Ann", it is the report that is sent.
    let is_means = has_any(part, MEANS);
    let refers =
        |other: &str| !other.contains(MASK) && (has_any(other, NOUNS) || !is_means && has_any(other, PRONOUNS));
    let nearby =
        parts.iter().enumerate().filter(|(place, other)| *place == own || place.abs_diff(own) == 1 && refers(other));
    nearby.map(|(_, part)| *part).collect()
}

fn split<'a>(text: &'a str, marks: &[&str]) -> Vec<&'a str> {
    let parts = marks.iter().fold(vec![text], |parts, mark| parts.into_iter().flat_map(|it| it.split(mark)).collect());
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect()
}

fn has_any(text: &str, wanted: &[&str]) -> bool {
    let prose = text.split_whitespace().filter(|token| !token.contains(['/', '@']));
    prose.flat_map(words_in).any(|(_, word)| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}
