//! The ledger of a replay, both as the new verdicts leave it and as the recorded ones did.

use foldhash::{HashMap, HashSet};

use crate::amount::Amount;
use crate::ids::SessionId;
use crate::ledger::{Ledger, LedgerError, Posting, Reading, Readings, Row, RowKey, RowValue, Rows, RuleState, Uses};
use crate::protocol::CallRef;
use crate::time::Timestamp;

#[derive(Debug, Default)]
pub(super) struct Ledgers {
    now: Rows,
    /// Only the rows that differ, which are few.
    was: HashMap<RowKey, Option<Row>>,
    /// The sessions that the record has, if it lacks others.
    pub present: Option<HashSet<SessionId>>,
}

/// Which of the ledgers is read and changed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LedgerVersion {
    /// As the new verdicts leave it.
    Now,
    /// As the recorded verdicts left it.
    Was,
    /// For a session in which nothing has changed.
    Both,
    /// Under the policies as recorded, the ledger is what each decision says that it read.
    AsRead,
}

/// One version of the ledger, as the engine uses it for one event.
pub(super) struct LedgerView<'a> {
    pub ledgers: &'a mut Ledgers,
    pub version: LedgerVersion,
    /// What the recorded decision read.
    pub recorded: &'a [Reading],
}

impl Ledgers {
    fn was(&self, key: &RowKey) -> Option<&Row> {
        self.was.get(key).map_or_else(|| self.now.0.get(key), Option::as_ref)
    }

    /// Adds to `own` the part of a recorded reading that is the work of sessions which the record lacks.
    fn with_absent(&self, own: Option<RowValue>, recorded: &Reading, now: Timestamp) -> Option<RowValue> {
        let Some(present) = &self.present else { return own };
        let is_absent = |call: &CallRef| !present.contains(&call.agent.session);
        Some(match (own, &recorded.value) {
            (own, RowValue::Spent(total)) => {
                let spent = |seen| if let Some(RowValue::Spent(spent)) = seen { spent } else { Amount::ZERO };
                RowValue::Spent(spent(own) + (*total - spent(self.was(&recorded.row).map(|row| row.seen(now)))))
            }
            (Some(RowValue::Uses(own)), RowValue::Uses(all)) => RowValue::Uses(own.merged_with(all, is_absent)),
            (Some(RowValue::RuleState(own)), RowValue::RuleState(all)) => {
                RowValue::RuleState(own.merged_with(all, is_absent))
            }
            (_, RowValue::Uses(all)) => RowValue::Uses(Uses::default().merged_with(all, is_absent)),
            (_, RowValue::RuleState(all)) => RowValue::RuleState(RuleState::default().merged_with(all, is_absent)),
        })
    }
}

impl Ledger for LedgerView<'_> {
    fn read(&mut self, rows: &[RowKey], now: Timestamp) -> Result<Vec<Reading>, LedgerError> {
        if self.version == LedgerVersion::AsRead {
            return Ok(self.recorded.to_vec());
        }
        let read = |key: &RowKey| {
            let row =
                if self.version == LedgerVersion::Was { self.ledgers.was(key) } else { self.ledgers.now.0.get(key) };
            let own = row.map(|row| row.seen(now));
            let value = match Readings(self.recorded).reading(*key) {
                Some(recorded) => self.ledgers.with_absent(own, recorded, now),
                None => own,
            };
            Some(Reading { row: *key, value: value? })
        };
        Ok(rows.iter().filter_map(read).collect())
    }

    fn post(&mut self, postings: Vec<Posting>) -> Result<(), LedgerError> {
        let Ledgers { now, was, .. } = &mut *self.ledgers;
        for posting in postings.into_iter().filter(|_| self.version != LedgerVersion::AsRead) {
            let key = posting.row;
            if self.version != LedgerVersion::Both {
                was.entry(key).or_insert_with(|| now.0.get(&key).cloned());
            }
            if let Some(row) = was.get_mut(&key).filter(|_| self.version != LedgerVersion::Now) {
                row.get_or_insert_with(|| Row::empty_for(&posting.change)).post(posting.change.clone());
            }
            if self.version != LedgerVersion::Was {
                now.enter(posting);
            } else if was.get(&key).map(Option::as_ref) == Some(now.0.get(&key)) {
                was.remove(&key);
            }
        }
        Ok(())
    }
}
