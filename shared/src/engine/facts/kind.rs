//! What a session has been told of one kind of fact, and what it believes from that.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::Text;
use crate::digest::Fingerprint;
use crate::expression::Unknown;
use crate::json::Json;
use crate::protocol::CallRef;
use crate::time::Timestamp;

#[derive(Clone, Debug, Default)]
pub(super) struct Kind {
    pub(super) by_key: HashMap<Text, Entry>,
    /// When each listing was last answered.
    pub(super) listings: HashMap<Fingerprint, Timestamp>,
    /// After this, the latest listing is too old to show that a key is absent.
    pub(super) listing_expires: Option<Timestamp>,
    /// While there is one, no key can be shown to be absent.
    pub(super) gaps: Vec<Gap>,
    /// A write that could have changed any record ended then.
    pub(super) stale_before: Option<Timestamp>,
    /// The running writes, by when each was allowed.
    pub(super) writes: BTreeMap<Timestamp, Write>,
    /// A limit kept a key out, so no key can be shown to be absent.
    pub(super) is_incomplete: bool,
}

/// What a running write may change.
#[derive(Clone, Debug)]
pub(super) struct Write {
    pub(super) keys: HashSet<Text>,
    /// No argument is known to be its key, so it may make a record with any.
    pub(super) may_add_any: bool,
}

/// A result that could have held any key, and whose records were not all read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub(super) closed_by: ClosedBy,
    pub(super) at: Timestamp,
    /// It may have had newer records for the keys that are known, as a result that is cut may.
    pub(super) hides_earlier: bool,
}

/// Which listing closes a gap, once it has a clear answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ClosedBy {
    /// The same tool with the same arguments.
    Call(Fingerprint),
    /// The same tool, since those arguments may never work.
    Tool(Fingerprint),
    /// Any that begins later.
    Any,
    Nothing,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    /// `Ok(None)` if the tool said that there is no such record.
    pub(super) fact: Result<Option<Fact>, Unknown>,
    pub(super) report: Report,
    pub(super) written: Option<Written>,
}

/// The end of the latest write of a key.
#[derive(Clone, Copy, Debug)]
pub(super) struct Written {
    pub(super) at: Timestamp,
    /// When that write was allowed. None if another ran at the same time.
    pub(super) by: Option<Timestamp>,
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
    /// When its call was allowed.
    pub(super) began: Timestamp,
    pub(super) at: Timestamp,
    pub(super) expires: Option<Timestamp>,
    pub(super) listing: Option<Fingerprint>,
    pub(super) is_write: bool,
}

impl Kind {
    /// `Ok(None)` if there is certainly none.
    pub(super) fn get(&self, key: &str, now: Timestamp) -> Result<Option<&Fact>, Unknown> {
        if self.writes_beside(now).any(|write| write.keys.contains(key)) {
            return Err(Unknown::Changing);
        }
        match self.by_key.get(key) {
            Some(entry) => self.believed(entry, now),
            None => self.check_listed(now).map(|()| None),
        }
    }

    /// The facts that are known, in no order.
    pub(super) fn known(&self, now: Timestamp) -> impl Iterator<Item = (&Text, &Fact)> {
        let changing: HashSet<&Text> = self.writes_beside(now).flat_map(|write| &write.keys).collect();
        let settled = self.by_key.iter().filter(move |(key, _)| !changing.contains(*key));
        settled.filter_map(move |(key, entry)| Some((key, self.believed(entry, now).ok()??)))
    }

    /// Whether `known` gives every fact. Those that are no longer returned do not count.
    pub(super) fn check_whole(&self, now: Timestamp) -> Result<(), Unknown> {
        self.check_listed(now)?;
        if self.writes_beside(now).next().is_some() {
            return Err(Unknown::Changing);
        }
        let unknown = self.by_key.iter().filter_map(|(key, entry)| Some((key, self.believed(entry, now).err()?)));
        // The table's order differs from run to run, and a finding must not.
        let first = unknown.filter(|(_, why)| *why != Unknown::NotReturned).min_by_key(|(key, _)| *key);
        first.map_or(Ok(()), |(_, why)| Err(why))
    }

    /// A call does not stand in its own way when its findings are worked out again.
    fn writes_beside(&self, now: Timestamp) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(move |(began, _)| **began != now).map(|(_, write)| write)
    }

    fn believed<'a>(&self, Entry { fact, report, .. }: &'a Entry, now: Timestamp) -> Result<Option<&'a Fact>, Unknown> {
        if self.gaps.iter().any(|gap| gap.hides_earlier && gap.at > report.at) {
            return Err(Unknown::Unread);
        }
        match report.listing.map(|listing| self.listings.get(&listing)) {
            Some(None) => return Err(Unknown::TooMany),
            Some(Some(answered)) if *answered > report.at => return Err(Unknown::NotReturned),
            _ => {}
        }
        let fact = fact.as_ref().map_err(|why| *why)?;
        if self.stale_before.is_some_and(|written| report.began < written) {
            return Err(Unknown::Changed);
        }
        if report.expires.is_some_and(|expires| expires < now) { Err(Unknown::TooOld) } else { Ok(fact.as_ref()) }
    }

    /// Whether a key that has no entry is absent.
    fn check_listed(&self, now: Timestamp) -> Result<(), Unknown> {
        match self {
            Self { is_incomplete: true, .. } => Err(Unknown::TooMany),
            _ if self.writes_beside(now).any(|write| write.may_add_any) => Err(Unknown::Changing),
            Self { gaps, .. } if !gaps.is_empty() => Err(Unknown::Unlisted),
            Self { listing_expires: Some(expires), .. } if *expires < now => Err(Unknown::TooOld),
            _ => Ok(()),
        }
    }
}
