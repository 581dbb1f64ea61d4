//! Finds the events of a period, and reads them a page at a time without their payloads.

use foldhash::HashSet;
use remit_shared::ids::SessionId;
use remit_shared::protocol::Selection;
use remit_shared::record::{Chosen, Event};
use remit_shared::time::Timestamp;

use super::error::StoreError;
use super::reader::Reader;
use super::sql::values;

/// Each page is a query of its own, so that a slow reader keeps no snapshot open.
const PAGE_EVENTS: u64 = 4096;

/// The positions between which all of a period's events stand, among a few others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Positions {
    pub after: u64,
    /// The greatest number, if the period has not ended.
    pub through: u64,
}

/// An event whose change is not yet parsed.
pub(super) struct RawEvent {
    pub position: u64,
    pub session: SessionId,
    /// Its number in the session's chain.
    pub seq: u64,
    pub at: Timestamp,
    pub body: String,
}

impl Positions {
    pub fn of(reader: &Reader, since: Option<Timestamp>, until: Option<Timestamp>) -> Result<Self, StoreError> {
        let around = |time: Option<Timestamp>| time.map(|time| gate_events_around(reader, time)).transpose();
        let (start, end) = (around(since)?, around(until)?);
        Ok(Self { after: start.map_or(0, |it| it.after), through: end.map_or(u64::MAX, |it| it.through) })
    }

    /// Visits the first page of events and moves past it. Returns false if there were none.
    pub fn read_page(
        &mut self,
        reader: &Reader,
        mut visit: impl FnMut(RawEvent) -> Result<(), StoreError>,
    ) -> Result<bool, StoreError> {
        let query = "SELECT position, session, seq, at, body FROM events WHERE position > ?1 AND position <= ?2 \
                     ORDER BY position LIMIT ?3";
        let before = self.after;
        reader.database().scan(
            query,
            values![before, self.through, PAGE_EVENTS],
            |(position, session, seq, at, body)| {
                self.after = position;
                visit(RawEvent { position, session, seq, at, body }).map(|()| true)
            },
        )?;
        Ok(self.after > before)
    }
}

impl RawEvent {
    /// Whether its change has this name.
    pub fn is(&self, name: &str) -> bool {
        self.body.split('"').nth(1) == Some(name)
    }

    pub fn parse(&self) -> Result<Event, StoreError> {
        Ok(Event { session: self.session.clone(), at: self.at, change: serde_json::from_str(&self.body)? })
    }
}

/// Finds the sessions that began before the selection's period and went on into it.
pub(super) fn choose(reader: &Reader, selection: Selection) -> Result<Chosen, StoreError> {
    let Some(since) = selection.since else { return Ok(selection.into()) };
    let Positions { after, through } = Positions::of(reader, selection.since, selection.until)?;
    let query = "SELECT DISTINCT session FROM events WHERE position > ?1 AND position <= ?2 AND at >= ?3 AND at < ?4";
    let until = selection.until.unwrap_or(Timestamp(u64::MAX));
    let active: Vec<SessionId> = reader.database().column(query, values![after, through, since, until])?;
    Ok(Chosen { selection, active: HashSet::from_iter(active) })
}

/// The last event of the gate's own chain before a time, and its first at or after that time.
///
/// Daemons that share a record decide side by side, so only these events divide it by time.
fn gate_events_around(reader: &Reader, time: Timestamp) -> Result<Positions, StoreError> {
    let query = "SELECT position, at FROM chains WHERE session = 'gate' AND seq = ?1";
    let (mut around, mut low, mut high) = (Positions { after: 0, through: u64::MAX }, 1, reader.last_position()? + 1);
    while low < high {
        let middle = low.midpoint(high);
        match reader.database().list::<(u64, Timestamp)>(query, values![middle])?.pop() {
            Some((position, at)) if at < time => (around.after, low) = (position, middle + 1),
            Some((position, _)) => (around.through, high) = (position, middle),
            None => high = middle,
        }
    }
    Ok(around)
}
