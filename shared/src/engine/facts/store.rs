//! Keeps facts by kind and key, within the session's limits.

use std::sync::Arc;

use foldhash::HashMap;

use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::weight::{FACT_BYTES, LISTING_BYTES, json_weight};
use crate::json::Json;
use crate::limits::{MAX_ALL_FACTS_BYTES, MAX_FACT_BYTES, MAX_FACTS};
use crate::protocol::CallRef;
use crate::time::Timestamp;

/// How many unread results of one kind are told apart, so that making each call again can put them right.
const MAX_GAPS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// By the policy's index of each kind.
    kinds: Vec<Kind>,
    count: usize,
    bytes: usize,
}

#[derive(Clone, Debug, Default)]
struct Kind {
    by_key: HashMap<Text, Entry>,
    /// When each listing was last answered. A listing is a call of a `read` tool whose records have their own keys.
    listings: HashMap<Fingerprint, Timestamp>,
    /// The results that could have held any key and were not read, oldest first.
    gaps: Vec<Gap>,
    /// A limit kept a key out, so no key can be shown to be absent.
    is_incomplete: bool,
}

#[derive(Clone, Debug)]
struct Gap {
    listing: Option<Fingerprint>,
    at: Timestamp,
}

#[derive(Clone, Debug)]
struct Entry {
    /// `Ok(None)` if the tool said that there is no such record.
    fact: Result<Option<Fact>, Unknown>,
    report: Report,
}

/// What is kept of one record.
#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub(crate) fields: Json,
    /// The fields as a person may see them, if the call or its result held a secret.
    pub(crate) masked: Option<Box<Json>>,
    /// The call that first returned the fields as they now are.
    pub(crate) source: Arc<CallRef>,
}

/// The report that something was learnt from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Report {
    pub(super) at: Timestamp,
    pub(super) expires: Option<Timestamp>,
    pub(super) listing: Option<Fingerprint>,
}

/// Why the gate cannot tell what a fact is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unknown {
    /// A result that may have held it was cut, left out, erased or malformed.
    Unread,
    /// The call that returned it was made again, and did not return it.
    NotReturned,
    /// One result had different records for its key.
    Ambiguous,
    TooLarge,
    TooMany,
}

/// Reading.
impl Facts {
    /// About how many bytes it takes.
    pub(crate) fn weight(&self) -> usize {
        self.bytes
    }

    /// `Ok(None)` if there is certainly none to believe.
    pub(crate) fn get(&self, kind: usize, key: &str, now: Timestamp) -> Result<Option<&Fact>, Unknown> {
        let Some(kind) = self.kinds.get(kind) else { return Ok(None) };
        match kind.by_key.get(key) {
            Some(entry) => kind.believed(entry, now),
            None => kind.check_complete().map(|()| None),
        }
    }

    /// Every fact of a kind, in no order. Those that are no longer returned are left out.
    pub(crate) fn all(&self, kind: usize, now: Timestamp) -> Result<Vec<(&Text, &Fact)>, Unknown> {
        let Some(kind) = self.kinds.get(kind) else { return Ok(Vec::new()) };
        kind.check_complete()?;
        let (mut facts, mut unknown) = (Vec::new(), None);
        for (key, entry) in &kind.by_key {
            match kind.believed(entry, now) {
                Ok(fact) => facts.extend(fact.map(|fact| (key, fact))),
                Err(Unknown::NotReturned) => {}
                // The table's order differs from run to run, and a finding must not.
                Err(why) if unknown.is_none_or(|(least, _)| key < least) => unknown = Some((key, why)),
                Err(_) => {}
            }
        }
        unknown.map_or(Ok(facts), |(_, why)| Err(why))
    }
}

/// Learning.
impl Facts {
    /// Puts what a result said of a key in the place of what was said before.
    pub(super) fn set(&mut self, kind: usize, key: Text, mut fact: Result<Option<Fact>, Unknown>, report: Report) {
        let Self { kinds, count, bytes } = self;
        let Some(kind) = made(kinds, kind) else { return };
        let earlier = kind.by_key.remove(&key);
        if let Some(earlier) = &earlier {
            (*count, *bytes) = (*count - 1, *bytes - weight(&key, &earlier.fact));
        }
        if let (Ok(Some(new)), Some(Entry { fact: Ok(Some(old)), .. })) = (&mut fact, earlier)
            && new.fields == old.fields
        {
            new.source = old.source;
        }
        let room = MAX_ALL_FACTS_BYTES.saturating_sub(*bytes);
        match weight(&key, &fact) {
            needed if needed > MAX_FACT_BYTES => fact = Err(Unknown::TooLarge),
            needed if needed > room => fact = Err(Unknown::TooMany),
            _ => {}
        }
        let needed = weight(&key, &fact);
        if *count >= MAX_FACTS || needed > room {
            kind.is_incomplete = true;
            return;
        }
        (*count, *bytes) = (*count + 1, *bytes + needed);
        kind.by_key.insert(key, Entry { fact, report });
    }

    /// Whether some result has said anything of this key.
    pub(super) fn has_entry(&self, kind: usize, key: &str) -> bool {
        self.kinds.get(kind).is_some_and(|kind| kind.by_key.contains_key(key))
    }

    /// Takes a result that could have held any key, and was not read.
    pub(super) fn add_gap(&mut self, kind: usize, Report { at, listing, .. }: Report) {
        let Some(Kind { gaps, .. }) = made(&mut self.kinds, kind) else { return };
        gaps.retain(|gap| gap.listing != listing);
        if gaps.len() >= MAX_GAPS {
            *gaps = vec![Gap { listing: None, at }];
        } else {
            gaps.push(Gap { listing, at });
        }
    }

    /// Takes a listing's answer, which stands in for its earlier ones. `is_clear` if it has records, or says that there
    /// are none.
    pub(super) fn answer_listing(&mut self, kind: usize, listing: Fingerprint, at: Timestamp, is_clear: bool) {
        let Some(kind) = made(&mut self.kinds, kind) else { return };
        if is_clear {
            kind.gaps.retain(|gap| gap.listing != Some(listing));
        }
        if let Some(answered) = kind.listings.get_mut(&listing) {
            *answered = at;
        } else if is_clear && self.bytes + LISTING_BYTES <= MAX_ALL_FACTS_BYTES {
            self.bytes += LISTING_BYTES;
            kind.listings.insert(listing, at);
        }
    }
}

impl Kind {
    fn believed<'a>(&self, Entry { fact, report }: &'a Entry, now: Timestamp) -> Result<Option<&'a Fact>, Unknown> {
        if self.gaps.last().is_some_and(|gap| gap.at > report.at) {
            return Err(Unknown::Unread);
        }
        if report.expires.is_some_and(|expires| expires < now) {
            return Ok(None);
        }
        match report.listing.map(|listing| self.listings.get(&listing)) {
            Some(None) => Err(Unknown::TooMany),
            Some(Some(answered)) if *answered > report.at => Err(Unknown::NotReturned),
            _ => fact.as_ref().map(Option::as_ref).map_err(|why| *why),
        }
    }

    fn check_complete(&self) -> Result<(), Unknown> {
        match self {
            Self { is_incomplete: true, .. } => Err(Unknown::TooMany),
            Self { gaps, .. } if !gaps.is_empty() => Err(Unknown::Unread),
            _ => Ok(()),
        }
    }
}

impl Unknown {
    /// Completes "a fact is unknown, because …".
    pub(crate) fn because(self) -> &'static str {
        match self {
            Self::Unread => "a result that may have held it could not be read in full",
            Self::NotReturned => "the call that returned it no longer does",
            Self::Ambiguous => "a result had different records for one key",
            Self::TooLarge => "its record is too large to keep",
            Self::TooMany => "the session has as many facts as it may keep",
        }
    }
}

fn made(kinds: &mut Vec<Kind>, index: usize) -> Option<&mut Kind> {
    kinds.resize_with(kinds.len().max(index + 1), Kind::default);
    kinds.get_mut(index)
}

fn weight(key: &Text, fact: &Result<Option<Fact>, Unknown>) -> usize {
    let fields = |fact: &Fact| json_weight(&fact.fields) + fact.masked.as_deref().map_or(0, json_weight);
    FACT_BYTES + key.len() + fact.iter().flatten().map(fields).sum::<usize>()
}
