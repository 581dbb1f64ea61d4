//! What retention reads and writes. Deleting is done a little at a time, since every agent waits while the gate writes.

use remit_shared::ids::SessionId;
use remit_shared::time::Timestamp;

use super::error::StoreError;
use super::pieces::{REFERENCE_BYTES, Reference};
use super::reader::Reader;
use super::sql::{Statement, values};

const SESSIONS_AT_ONCE: u64 = 64;
const ROWS_AT_ONCE: u64 = 128;
const PAYLOAD_BYTES_AT_ONCE: u64 = 512 << 10;
/// How many of the ledger's rows one read looks at, so that it does not keep the log from being reused.
const ROWS_SCANNED_AT_ONCE: u64 = 10_000;

/// What retention takes from a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetentionKind {
    /// Its arguments and results.
    Erase,
    /// All of it.
    Prune,
}

/// One commit's worth of retention's work.
#[derive(Clone, Debug)]
pub enum RetentionStep {
    /// Lets no more be added to these ended sessions, and notes in the table `sweeps` that their deletion is
    /// unfinished.
    Begin(RetentionKind, Vec<SessionId>),
    /// Deletes what is at these positions.
    Delete(RetentionKind, Vec<u64>),
    /// Notes that nothing is left to delete from the session.
    Finish(RetentionKind, SessionId),
    /// Deletes these rows of the ledger, but for those written since that time.
    ExpireRows(Vec<u64>, Timestamp),
    /// Empties SQLite's write-ahead log, which still holds what was deleted.
    EmptyLog,
}

impl RetentionStep {
    pub(super) fn statements(&self) -> Vec<Statement> {
        match self {
            Self::Begin(kind, sessions) => sessions.iter().flat_map(|session| begin(*kind, session)).collect(),
            Self::Delete(kind, positions) => {
                let events = (*kind == RetentionKind::Prune).then_some("DELETE FROM events WHERE position = ?1");
                let deletes = ["DELETE FROM payloads WHERE position = ?1"].into_iter().chain(events);
                deletes.flat_map(|delete| positions.iter().map(move |position| (delete, values![*position]))).collect()
            }
            // Another daemon may have begun to prune what this one was erasing.
            Self::Finish(kind, session) => {
                vec![(
                    "DELETE FROM sweeps WHERE session = ?1 AND prune = ?2",
                    values![session, *kind == RetentionKind::Prune],
                )]
            }
            Self::ExpireRows(rows, before) => {
                let delete = "DELETE FROM ledger WHERE number = ?1 AND at < ?2";
                rows.iter().map(|row| (delete, values![*row, *before])).collect()
            }
            // That cannot be done in a transaction.
            Self::EmptyLog => Vec::new(),
        }
    }
}

/// Some of the sessions that ended before a time, and that have yet to be erased or pruned.
pub fn due(reader: &Reader, kind: RetentionKind, before: Timestamp) -> Result<Vec<SessionId>, StoreError> {
    let query = match kind {
        RetentionKind::Erase => "SELECT id FROM sessions WHERE ended < ?1 AND erased = 0 LIMIT ?2",
        RetentionKind::Prune => "SELECT id FROM sessions WHERE ended < ?1 LIMIT ?2",
    };
    reader.database().column(query, values![before, SESSIONS_AT_ONCE])
}

/// The sessions whose deletion was begun and not finished.
pub fn unfinished(reader: &Reader) -> Result<Vec<(SessionId, RetentionKind)>, StoreError> {
    let begun = reader.database().list("SELECT session, prune FROM sweeps", values![])?;
    Ok(begun
        .into_iter()
        .map(|(id, prune)| (id, if prune { RetentionKind::Prune } else { RetentionKind::Erase }))
        .collect())
}

/// The positions of a few of a session's events after `seq`, with the `seq` of the last.
pub fn positions_to_delete(reader: &Reader, session: &SessionId, mut seq: u64) -> Result<(Vec<u64>, u64), StoreError> {
    let query = "SELECT position, seq, coalesce(octet_length(payloads.body), 0), \
                 CASE WHEN CAST(octet_length(payloads.body) AS bigint) = ?4 THEN payloads.body END FROM chains \
                 LEFT JOIN payloads USING (position) WHERE session = ?1 AND seq > ?2 ORDER BY seq LIMIT ?3";
    let found: Vec<(u64, u64, u64, Option<Vec<u8>>)> =
        reader.database().list(query, values![session, seq, ROWS_AT_ONCE, REFERENCE_BYTES])?;
    let (mut positions, mut bytes) = (Vec::new(), 0);
    for (position, its_seq, its_bytes, short) in found {
        positions.push(position);
        (seq, bytes) = (its_seq, bytes + its_bytes);
        if bytes >= PAYLOAD_BYTES_AT_ONCE || short.is_some_and(|body| Reference::read(&body).is_some()) {
            break;
        }
    }
    Ok((positions, seq))
}

/// A few rows of the ledger after `row` that were last written before a time and no longer count, with the row to
/// go on from. None is past the last row.
pub fn expired_rows(
    reader: &Reader,
    row: u64,
    before: Timestamp,
    now: Timestamp,
) -> Result<Option<(Vec<u64>, u64)>, StoreError> {
    let first = "SELECT number FROM ledger WHERE number > ?1 ORDER BY number LIMIT 1";
    let Some(first) = reader.database().find::<u64>(first, values![row])? else { return Ok(None) };
    let last = first + ROWS_SCANNED_AT_ONCE;
    let query = "SELECT number FROM ledger CROSS JOIN families WHERE ledger.family = families.family \
                 AND number BETWEEN ?1 AND ?2 AND at < ?3 AND memory < ?4 - at ORDER BY number LIMIT ?5";
    let rows: Vec<u64> = reader.database().column(query, values![first, last, before, now, ROWS_AT_ONCE])?;
    let reached = rows.last().copied().filter(|_| rows.len() as u64 == ROWS_AT_ONCE).unwrap_or(last);
    Ok(Some((rows, reached)))
}

fn begin(kind: RetentionKind, session: &SessionId) -> impl Iterator<Item = Statement> {
    let (of_session, of_gate): (&[&str], _) = match kind {
        RetentionKind::Erase => (
            &[
                "INSERT INTO sweeps VALUES (?1, 0) ON CONFLICT DO NOTHING",
                "UPDATE sessions SET erased = 1 WHERE id = ?1",
            ],
            "UPDATE gate SET erased = 1",
        ),
        RetentionKind::Prune => (
            &[
                "INSERT INTO sweeps VALUES (?1, 1) ON CONFLICT (session) DO UPDATE SET prune = 1",
                "DELETE FROM sessions WHERE id = ?1",
                // Replay and export pass over a session that was never opened, so they never see half of one.
                "DELETE FROM events WHERE position = (SELECT position FROM chains WHERE session = ?1 AND seq = 1)",
            ],
            "UPDATE gate SET pruned = 1",
        ),
    };
    let of_session = of_session.iter().copied().chain(["DELETE FROM tokens WHERE session = ?1"]);
    of_session.map(move |statement| (statement, values![session])).chain([(of_gate, values![])])
}
