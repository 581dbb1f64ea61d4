//! What retention reads and writes. Deleting is done a little at a time, since every agent waits while the gate writes.

use remit_shared::ids::SessionId;
use remit_shared::time::Moment;
use rusqlite::params;

use super::reader::session_in;
use super::{Reader, Sqlite, StoreError};

const SESSIONS_AT_ONCE: usize = 64;
const ROWS_AT_ONCE: usize = 128;
const PAYLOAD_BYTES_AT_ONCE: u64 = 512 << 10;
/// How many of the ledger's rows one read looks at, so that it does not keep the log from being reused.
const ROWS_SCANNED_AT_ONCE: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Arguments and results.
    Erase,
    /// Whole sessions.
    Prune,
}

#[derive(Clone, Debug)]
pub enum Removal {
    /// Lets no more be added to these ended sessions, and notes that they are to be swept.
    Begin(Depth, Vec<SessionId>),
    /// Deletes what is at these positions.
    Sweep(Depth, Vec<u64>),
    Swept(SessionId),
    /// Deletes these rows of the ledger, but for those written since that time.
    Expire(Vec<u64>, Moment),
    /// Empties the write-ahead log, which still holds what was deleted.
    Scrub,
}

impl Reader {
    /// Whether the record still has every session that it ever had.
    pub fn is_complete(&self) -> Result<bool, StoreError> {
        Ok(self.connection.query_row("SELECT NOT pruned FROM gate", [], |row| row.get(0))?)
    }

    /// Whether it also has all their arguments and results.
    pub(crate) fn is_whole(&self) -> Result<bool, StoreError> {
        Ok(self.connection.query_row("SELECT NOT (pruned OR erased) FROM gate", [], |row| row.get(0))?)
    }

    /// Some of the sessions that ended before a time, and that have yet to be removed to that depth.
    pub(crate) fn due(&self, depth: Depth, before: Moment) -> Result<Vec<SessionId>, StoreError> {
        let query = match depth {
            Depth::Erase => "SELECT id FROM sessions WHERE ended < ? AND NOT erased LIMIT ?",
            Depth::Prune => "SELECT id FROM sessions WHERE ended < ? LIMIT ?",
        };
        self.list(query, params![before.0, SESSIONS_AT_ONCE], session_in)
    }

    pub(crate) fn unswept(&self) -> Result<Vec<(SessionId, Depth)>, StoreError> {
        self.list("SELECT session, prune FROM sweeps", [], |row| {
            Ok((session_in(row)?, if row.get(1)? { Depth::Prune } else { Depth::Erase }))
        })
    }

    /// The positions of a few of a session's events after `seq`, with the `seq` of the last.
    pub(crate) fn sweepings(&self, session: &SessionId, mut seq: u64) -> Result<(Vec<u64>, u64), StoreError> {
        let query = "SELECT position, seq, coalesce(octet_length(payloads.body), 0) \
                     FROM events LEFT JOIN payloads USING (position) WHERE session = ? AND seq > ? ORDER BY seq LIMIT ?";
        let read = |row: &rusqlite::Row| Ok(<(u64, u64, u64)>::try_from(row)?);
        let (mut positions, mut bytes) = (Vec::new(), 0);
        for (position, its_seq, its_bytes) in self.list(query, params![session.as_str(), seq, ROWS_AT_ONCE], read)? {
            positions.push(position);
            (seq, bytes) = (its_seq, bytes + its_bytes);
            if bytes >= PAYLOAD_BYTES_AT_ONCE {
                break;
            }
        }
        Ok((positions, seq))
    }

    /// A few rows of the ledger after `row` that were last written before a time and no longer count, with the row to
    /// go on from. None is past the last row.
    pub(crate) fn expired(&self, row: u64, before: Moment, now: Moment) -> Result<Option<(Vec<u64>, u64)>, StoreError> {
        let first: Option<u64> =
            self.connection.query_row("SELECT min(number) FROM ledger WHERE number > ?", [row], |row| row.get(0))?;
        let Some(first) = first else { return Ok(None) };
        let last = first + ROWS_SCANNED_AT_ONCE;
        let query = "SELECT number FROM ledger CROSS JOIN families USING (family) \
                     WHERE number BETWEEN ? AND ? AND at < ? AND at + memory < ? ORDER BY number LIMIT ?";
        let rows: Vec<u64> =
            self.list(query, params![first, last, before.0, now.0, ROWS_AT_ONCE], |row| Ok(row.get(0)?))?;
        let reached = rows.last().copied().filter(|_| rows.len() == ROWS_AT_ONCE).unwrap_or(last);
        Ok(Some((rows, reached)))
    }
}

impl Sqlite {
    pub(super) fn remove(&self, removal: &Removal) -> Result<(), StoreError> {
        match removal {
            Removal::Begin(depth, sessions) => sessions.iter().try_for_each(|id| self.begin(*depth, id.as_str()))?,
            Removal::Sweep(depth, positions) => {
                for position in positions {
                    self.run("DELETE FROM payloads WHERE position = ?", [position])?;
                    if *depth == Depth::Prune {
                        self.run("DELETE FROM events WHERE position = ?", [position])?;
                    }
                }
            }
            Removal::Swept(session) => _ = self.run("DELETE FROM sweeps WHERE session = ?", [session.as_str()])?,
            Removal::Expire(rows, before) => {
                for row in rows {
                    self.run("DELETE FROM ledger WHERE number = ? AND at < ?", [*row, before.0])?;
                }
            }
            // That cannot be done in a transaction.
            Removal::Scrub => {}
        }
        Ok(())
    }

    fn begin(&self, depth: Depth, session: &str) -> Result<(), StoreError> {
        self.run("DELETE FROM tokens WHERE session = ?", [session])?;
        self.run("INSERT OR REPLACE INTO sweeps VALUES (?, ?)", params![session, depth == Depth::Prune])?;
        if depth == Depth::Erase {
            self.run("UPDATE sessions SET erased = TRUE WHERE id = ?", [session])?;
            self.run("UPDATE gate SET erased = TRUE", [])?;
            return Ok(());
        }
        self.run("DELETE FROM sessions WHERE id = ?", [session])?;
        // Replay and export pass over a session that was never opened, so they never see half of one.
        self.run("DELETE FROM events WHERE session = ? AND seq = 1", [session])?;
        self.run("UPDATE gate SET pruned = TRUE", [])?;
        Ok(())
    }
}
