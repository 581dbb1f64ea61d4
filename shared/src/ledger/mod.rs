//! State that outlives sessions: lasting budgets, idempotency keys and the progress of rules `across: subject`.
//!
//! The engine names the rows that a decision needs and gets their values. Applying an event yields postings, and a
//! row is a fold of the postings made to it.

mod lane;
mod uses;
mod window;

pub use lane::{Keep, Lane, LaneChange};
pub use uses::{Use, Uses};
pub use window::Window;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::amount::Amount;
use crate::digest::Fingerprint;
use crate::protocol::Outcome;
use crate::time::{Duration, Timestamp};

/// The engine's only contact with what is stored.
pub trait Ledger {
    /// The values of those of `rows` that exist.
    fn read(&mut self, rows: &[RowKey], now: Timestamp) -> Result<Vec<Reading>, LedgerError>;
    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError>;
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LedgerError(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RowKey {
    /// Stands for the part of the policy that the row serves. When that changes, the family is filled from history.
    pub family: Fingerprint,
    pub id: Fingerprint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    Window(Window),
    Uses(Uses),
    Lane(Lane),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub row: RowKey,
    pub value: Seen,
}

/// As much of a row as a decision depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    Spent(Amount),
    Uses(Uses),
    Lane(Lane),
}

#[derive(Clone, Debug)]
pub struct Posting {
    pub row: RowKey,
    pub entry: Entry,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Spend {
        per: Option<Duration>,
        spending: Spending,
    },
    Use(Use),
    /// What came of the use of a key that was made at that time.
    Settle {
        at: Timestamp,
        outcome: Outcome,
    },
    Lane(LaneChange),
}

#[derive(Clone, Copy, Debug)]
pub enum Spending {
    Charge(Timestamp, Amount),
    /// Gives back some of what was charged at that time.
    Refund(Timestamp, Amount),
}

impl Row {
    /// The row after `entry`. A family's rows are all of one kind, so only an absent row fails to match.
    pub fn posted(row: Option<Self>, entry: Entry) -> Self {
        match (row, entry) {
            (Some(Self::Window(mut window)), Entry::Spend { spending, .. }) => {
                window.add(spending);
                Self::Window(window)
            }
            (Some(Self::Uses(uses)), Entry::Use(made)) => Self::Uses(uses.with(made)),
            (Some(Self::Uses(uses)), Entry::Settle { at, outcome }) => Self::Uses(uses.settled(at, outcome)),
            (Some(Self::Lane(mut lane)), Entry::Lane(change)) => {
                lane.change(change);
                Self::Lane(lane)
            }
            (_, entry) => Self::posted(Some(Self::empty_for(&entry)), entry),
        }
    }

    fn empty_for(entry: &Entry) -> Self {
        match entry {
            Entry::Spend { per, .. } => Self::Window(Window::new(*per)),
            Entry::Use(_) | Entry::Settle { .. } => Self::Uses(Uses::default()),
            Entry::Lane(_) => Self::Lane(Lane::default()),
        }
    }

    pub fn seen(&self, now: Timestamp) -> Seen {
        match self {
            Self::Window(window) => Seen::Spent(window.spent(now)),
            Self::Uses(uses) => Seen::Uses(uses.clone()),
            Self::Lane(lane) => Seen::Lane(lane.clone()),
        }
    }
}

/// A ledger in memory.
#[derive(Clone, Debug, Default)]
pub struct Rows(pub HashMap<RowKey, Row>);

impl Rows {
    pub fn enter(&mut self, Posting { row, entry }: Posting) {
        let posted = Row::posted(self.0.remove(&row), entry);
        self.0.insert(row, posted);
    }

    pub fn readings(&self, rows: &[RowKey], now: Timestamp) -> Vec<Reading> {
        rows.iter().filter_map(|row| Some(Reading { row: *row, value: self.0.get(row)?.seen(now) })).collect()
    }
}

impl Ledger for Rows {
    fn read(&mut self, rows: &[RowKey], now: Timestamp) -> Result<Vec<Reading>, LedgerError> {
        Ok(self.readings(rows, now))
    }

    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError> {
        postings.into_iter().for_each(|posting| self.enter(posting));
        Ok(())
    }
}

/// Looks up the rows that a decision was given.
#[derive(Clone, Copy)]
pub(crate) struct Readings<'a>(pub &'a [Reading]);

impl<'a> Readings<'a> {
    pub fn spent(self, row: RowKey) -> Amount {
        if let Some(Seen::Spent(spent)) = self.find(row) { *spent } else { Amount::ZERO }
    }

    pub fn uses(self, row: RowKey) -> &'a [Use] {
        if let Some(Seen::Uses(uses)) = self.find(row) { uses.all() } else { &[] }
    }

    pub fn lane(self, row: RowKey) -> Option<&'a Lane> {
        if let Some(Seen::Lane(lane)) = self.find(row) { Some(lane) } else { None }
    }

    pub fn reading(self, row: RowKey) -> Option<&'a Reading> {
        self.0.iter().find(|reading| reading.row == row)
    }

    fn find(self, row: RowKey) -> Option<&'a Seen> {
        self.reading(row).map(|reading| &reading.value)
    }
}
