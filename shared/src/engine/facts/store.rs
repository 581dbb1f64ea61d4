//! Keeps facts by kind and key, within the session's limits.

use super::kind::{ClosedBy, Entry, Fact, Gap, Kind, Report, Write, Written};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::weight::{FACT_BYTES, LISTING_BYTES, json_weight};
use crate::expression::Unknown;
use crate::limits::{MAX_ALL_FACTS_BYTES, MAX_FACT_BYTES, MAX_FACTS};
use crate::time::Timestamp;

/// How many gaps of one kind are told apart, so that making each call again can close them.
const MAX_GAPS: usize = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    /// By the policy's index of each kind.
    kinds: Vec<Kind>,
    count: usize,
    bytes: usize,
}

/// Reading.
impl Facts {
    /// About how many bytes it takes. The keys of a running write are counted with that call's input.
    pub(crate) fn weight(&self) -> usize {
        self.bytes
    }

    /// `Ok(None)` if there is certainly none.
    pub(crate) fn get(&self, kind: usize, key: &str, now: Timestamp) -> Result<Option<&Fact>, Unknown> {
        self.kinds.get(kind).map_or(Ok(None), |kind| kind.get(key, now))
    }

    /// The facts of a kind that are known, in no order.
    pub(crate) fn known(&self, kind: usize, now: Timestamp) -> impl Iterator<Item = (&Text, &Fact)> {
        self.kinds.get(kind).into_iter().flat_map(move |kind| kind.known(now))
    }

    /// Whether `known` gives every fact of the kind.
    pub(crate) fn check_whole(&self, kind: usize, now: Timestamp) -> Result<(), Unknown> {
        self.kinds.get(kind).map_or(Ok(()), |kind| kind.check_whole(now))
    }

    /// Whether some result has had a record for this key, and none has since said that it is gone.
    pub(super) fn may_have(&self, kind: usize, key: &str) -> bool {
        let entry = self.kinds.get(kind).and_then(|kind| kind.by_key.get(key));
        entry.is_some_and(|entry| !matches!(entry.fact, Ok(None) | Err(Unknown::NotReturned)))
    }

    pub(super) fn has_answered(&self, kind: usize, listing: Fingerprint) -> bool {
        self.kinds.get(kind).is_some_and(|kind| kind.listings.contains_key(&listing))
    }
}

/// Learning.
impl Facts {
    /// Puts what a result said of a key in the place of what was said before, unless a write has overtaken it.
    pub(super) fn set(&mut self, kind: usize, key: Text, mut fact: Result<Option<Fact>, Unknown>, report: Report) {
        let Self { kinds, count, bytes } = self;
        let Some(kind) = made(kinds, kind) else { return };
        let mut written = kind.by_key.get(&key).and_then(|earlier| earlier.written);
        let is_overtaken = written.is_some_and(|it| it.at > report.began && it.by != Some(report.began));
        if is_overtaken && !report.is_write {
            return;
        }
        if report.is_write {
            written = Some(Written { at: report.at, by: (!is_overtaken).then_some(report.began) });
        }
        let earlier = kind.by_key.remove(&key);
        if let Some(earlier) = &earlier {
            (*count, *bytes) = (*count - 1, *bytes - weight(&key, &earlier.fact));
        }
        match (&mut fact, earlier.map(|earlier| earlier.fact)) {
            (Ok(Some(new)), Some(Ok(Some(old)))) if new.fields == old.fields => new.source = old.source,
            // Two writes ran at once, and either may have come last.
            _ if is_overtaken => fact = Err(Unknown::Changed),
            _ => {}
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
        kind.by_key.insert(key, Entry { fact, report, written });
    }

    pub(super) fn add_gap(&mut self, kind: usize, mut gap: Gap) {
        let Some(Kind { gaps, .. }) = made(&mut self.kinds, kind) else { return };
        gaps.retain(|other| other.closed_by != gap.closed_by || other.hides_earlier != gap.hides_earlier);
        if gaps.len() >= MAX_GAPS {
            gap.closed_by = ClosedBy::Nothing;
            gap.hides_earlier |= gaps.iter().any(|other| other.hides_earlier);
            gaps.clear();
        }
        gaps.push(gap);
    }

    /// Takes the end of a write that could have changed any record.
    pub(super) fn doubt_all(&mut self, kind: usize, at: Timestamp) {
        made(&mut self.kinds, kind).into_iter().for_each(|kind| kind.stale_before = Some(at));
        self.add_gap(kind, Gap { closed_by: ClosedBy::Any, at, hides_earlier: false });
    }

    /// Takes a listing's answer, which stands in for its earlier ones.
    pub(super) fn answer_listing(&mut self, kind: usize, listing: Fingerprint, at: Timestamp) {
        let Some(kind) = made(&mut self.kinds, kind) else { return };
        if let Some(answered) = kind.listings.get_mut(&listing) {
            *answered = at;
        } else if self.bytes + LISTING_BYTES <= MAX_ALL_FACTS_BYTES {
            self.bytes += LISTING_BYTES;
            kind.listings.insert(listing, at);
        }
    }

    /// Takes a listing of `tool` that had only records, or said that there are none.
    pub(super) fn close_gaps(&mut self, kind: usize, tool: Fingerprint, report: Report) {
        let Some(kind) = made(&mut self.kinds, kind) else { return };
        kind.listing_expires = report.expires;
        kind.gaps.retain(|gap| match gap.closed_by {
            ClosedBy::Call(listing) => Some(listing) != report.listing,
            ClosedBy::Tool(same) => same != tool,
            ClosedBy::Any => report.began < gap.at,
            ClosedBy::Nothing => true,
        });
    }

    pub(super) fn begin_write(&mut self, kind: usize, began: Timestamp, write: Write) {
        if let Some(kind) = made(&mut self.kinds, kind) {
            kind.writes.insert(began, write);
        }
    }

    /// Whether the write was still running.
    pub(super) fn end_write(&mut self, kind: usize, began: Timestamp) -> bool {
        self.kinds.get_mut(kind).is_some_and(|kind| kind.writes.remove(&began).is_some())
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
