//! The advisory locks by which daemons keep out of each other's way. A transaction holds them until it ends.
//!
//! Each daemon takes them in one order, so that none waits on one that waits on it: the gate, sessions, families of
//! rows, rows, and last the end of the record.

use std::collections::BTreeSet;

use remit_shared::digest::Hash;
use remit_shared::ledger::RowKey;

use super::dialect::columns;
use crate::store::sql::{Statement, Value};
use crate::store::write::Claim;

/// PostgreSQL's table of locks is small. Past this many rows in a transaction, it locks their families whole.
pub const MAX_ROW_LOCKS: usize = 256;

/// Ends the connections of daemons that have stopped in mid-transaction. The server's own timer misses those that
/// stopped partway through a message.
pub const EVICT: &str = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity \
    WHERE datname = current_database() AND usename = session_user AND application_name = 'remit' \
    AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '2500 ms' \
    AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)";

const EXCLUSIVE: bool = true;
const SHARED: bool = false;

pub fn of_claim(claim: &Claim) -> Option<Statement> {
    let gate = name(&[b"gate"]);
    match claim {
        Claim::Nothing => None,
        Claim::Everything => Some(take([(gate, EXCLUSIVE)])),
        Claim::Sessions(sessions, joins) => {
            let sessions = sessions.iter().map(|session| name(&[b"session", session.0.as_bytes()]));
            let names = sessions.chain(joins.iter().map(|join| name(&[b"join", &join.0])));
            Some(take([(gate, SHARED)].into_iter().chain(names.map(|name| (name, EXCLUSIVE)))))
        }
    }
}

/// A row that does not exist yet is locked like any other.
pub fn of_rows(keys: &[RowKey], one_by_one: bool) -> Statement {
    let families: BTreeSet<i64> = keys.iter().map(|key| name(&[b"family", &key.family.0])).collect();
    let rows: BTreeSet<i64> = keys.iter().filter(|_| one_by_one).map(|key| name(&[&key.family.0, &key.id.0])).collect();
    take(families.into_iter().map(|family| (family, !one_by_one)).chain(rows.into_iter().map(|row| (row, EXCLUSIVE))))
}

/// It makes positions follow the order of commits, with no gaps.
pub fn of_the_end() -> Statement {
    take([(name(&[b"end"]), EXCLUSIVE)])
}

fn take(locks: impl IntoIterator<Item = (i64, bool)>) -> Statement {
    (
        include_str!("lock.sql"),
        columns(locks.into_iter().map(|(name, is_exclusive)| vec![Value::Integer(name), is_exclusive.into()])),
    )
}

fn name(parts: &[&[u8]]) -> i64 {
    i64::from_le_bytes(Hash::of(parts).0)
}
