//! State that outlives sessions: lasting budgets, idempotency keys and the progress of rules `across: subject`.
//!
//! The engine names the rows that a decision needs and gets their values. Applying an event yields postings, and a
//! row is a fold of the postings made to it.

mod rule_state;
mod uses;
mod window;

pub(crate) use rule_state::{Keep, RuleState, RuleStateChange};
pub(crate) use uses::Use;
pub use uses::Uses;
pub(crate) use window::Spending;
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
    /// Makes these changes, in order. Later reads see them, also before they are committed.
    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError>;
}

/// The store could not give a row, so the call cannot be decided.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LedgerError(pub Box<dyn std::error::Error + Send + Sync>);

/// Names a row without giving away what it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RowKey {
    /// Stands for the part of the policy that the row serves. When that changes, the family is filled from history.
    pub family: Fingerprint,
    /// Stands for what the row counts within its family, such as one subject or one idempotency key.
    pub id: Fingerprint,
}

/// A row as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    /// What has been spent against a lasting budget.
    Window(Window),
    /// The calls that have used an idempotency key.
    Uses(Uses),
    /// The progress of a rule `across: subject`.
    #[serde(rename = "lane")]
    RuleState(RuleState),
}

/// What one decision found in one row. It is recorded with the decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The row that was read. One that does not exist gives no reading.
    pub row: RowKey,
    /// Its value at the time of the decision.
    pub value: RowValue,
}

/// As much of a row as a decision depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowValue {
    /// The charges that were still within the budget's window.
    Spent(Amount),
    /// The whole of a [`Row::Uses`].
    Uses(Uses),
    /// The whole state of the rule.
    #[serde(rename = "lane")]
    RuleState(RuleState),
}

/// A change to one row, which comes of applying an event.
#[derive(Clone, Debug)]
pub struct Posting {
    /// The row to change, which is made if it does not exist.
    pub row: RowKey,
    pub(crate) change: RowChange,
}

/// What a posting does to its row.
#[derive(Clone, Debug)]
pub(crate) enum RowChange {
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
    RuleState(RuleStateChange),
}

impl Row {
    /// A family's rows are all of one kind, so the change fits the row.
    pub(crate) fn post(&mut self, change: RowChange) {
        match (self, change) {
            (Self::Window(window), RowChange::Spend { spending, .. }) => window.add(spending),
            (Self::Uses(uses), RowChange::Use(made)) => uses.add(made),
            (Self::Uses(uses), RowChange::Settle { at, outcome }) => uses.settle(at, outcome),
            (Self::RuleState(rule_state), RowChange::RuleState(change)) => rule_state.change(change),
            (row, change) => {
                *row = Self::empty_for(&change);
                row.post(change);
            }
        }
    }

    pub(crate) fn empty_for(change: &RowChange) -> Self {
        match change {
            RowChange::Spend { per, .. } => Self::Window(Window::new(*per)),
            RowChange::Use(_) | RowChange::Settle { .. } => Self::Uses(Uses::default()),
            RowChange::RuleState(_) => Self::RuleState(RuleState::default()),
        }
    }

    pub(crate) fn seen(&self, now: Timestamp) -> RowValue {
        match self {
            Self::Window(window) => RowValue::Spent(window.spent(now)),
            Self::Uses(uses) => RowValue::Uses(uses.clone()),
            Self::RuleState(rule_state) => RowValue::RuleState(rule_state.clone()),
        }
    }
}

/// A ledger in memory.
#[derive(Clone, Debug, Default)]
pub struct Rows(pub HashMap<RowKey, Row>);

impl Rows {
    /// Changes the posting's row, and makes it first if it is not here.
    pub fn enter(&mut self, Posting { row, change }: Posting) {
        self.0.entry(row).or_insert_with(|| Row::empty_for(&change)).post(change);
    }

    /// The values at `now` of those of `rows` that are here.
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
        if let Some(RowValue::Spent(spent)) = self.find(row) { *spent } else { Amount::ZERO }
    }

    pub fn uses(self, row: RowKey) -> &'a [Use] {
        if let Some(RowValue::Uses(uses)) = self.find(row) { uses.all() } else { &[] }
    }

    pub fn rule_state(self, row: RowKey) -> Option<&'a RuleState> {
        if let Some(RowValue::RuleState(rule_state)) = self.find(row) { Some(rule_state) } else { None }
    }

    pub fn reading(self, row: RowKey) -> Option<&'a Reading> {
        self.0.iter().find(|reading| reading.row == row)
    }

    fn find(self, row: RowKey) -> Option<&'a RowValue> {
        self.reading(row).map(|reading| &reading.value)
    }
}
