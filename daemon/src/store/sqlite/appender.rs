//! Adds events and ledger rows at the ends of their tables, and indexes them later.
//!
//! Sessions and keys are random, so indexing each as it comes would write two more pages for every call. Indexed many
//! at a time, they share those pages.

use foldhash::HashSet;
use remit_shared::digest::Hash;
use remit_shared::ledger::RowKey;
use remit_shared::record::{Event, Head};
use remit_shared::time::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};

use super::connection::run;
use super::damage::damaged;
use super::index_filter::IndexFilter;
use super::unindexed_rows::UnindexedRows;
use crate::store::error::StoreError;
use crate::store::sql::Database;
use crate::store::write::StoredRow;

/// Looking for a session reads this many events of others. The limits are low in tests, so that they are reached.
const MAX_UNINDEXED_EVENTS: u64 = if cfg!(test) { 16 } else { 2048 };
/// Indexing writes about a page for each session, and must fit in the room that is kept for a full disk.
const MAX_UNINDEXED_SESSIONS: usize = if cfg!(test) { 4 } else { 512 };
const MAX_UNINDEXED_ROWS: usize = if cfg!(test) { 8 } else { 32_768 };
const ROWS_AT_ONCE: usize = if cfg!(test) { 3 } else { 512 };

/// Knows where the tables end, and what their indexes lack. It matches the database only while every commit succeeds.
pub struct Appender {
    position: u64,
    events_indexed: u64,
    /// Those with an event after `events_indexed`.
    unindexed_sessions: HashSet<String>,
    last_row: u64,
    unindexed: UnindexedRows,
    filter: IndexFilter,
}

impl Appender {
    pub fn read(database: &Connection) -> Result<Self, StoreError> {
        let ends = "SELECT (SELECT coalesce(max(position), 0) FROM events), events_indexed, \
                    max(ledger_indexed, (SELECT coalesce(max(number), 0) FROM ledger)) FROM gate";
        let (position, events_indexed, last_row) = database.query_row(ends, [], |row| row.try_into())?;
        if events_indexed > position {
            return Err(damaged(database, "its latest events were removed".into()));
        }
        let mut sessions = database.prepare("SELECT DISTINCT session FROM events WHERE position > ?")?;
        let unindexed_sessions = sessions.query_map([events_indexed], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut query = database.prepare(
            "SELECT family, id, number FROM ledger WHERE number > (SELECT ledger_indexed FROM gate) AND NOT EXISTS \
             (SELECT 1 FROM ledger_index WHERE (family, id) = (ledger.family, ledger.id))",
        )?;
        let mut unindexed = UnindexedRows::default();
        for row in query.query_map([], |row| row.try_into())? {
            let (family, id, number) = row?;
            unindexed.insert(RowKey { family: Hash(family), id: Hash(id) }, number);
        }
        Ok(Self { position, events_indexed, unindexed_sessions, last_row, unindexed, filter: IndexFilter::default() })
    }

    /// Returns the event's position.
    pub fn add_event(
        &mut self,
        database: &Connection,
        event: &Event,
        body: &str,
        head: &Head,
    ) -> rusqlite::Result<u64> {
        self.position += 1;
        let session = event.session.as_str();
        if !self.unindexed_sessions.contains(session) {
            self.unindexed_sessions.insert(session.to_owned());
        }
        let values = params![self.position, session, head.length, event.at.0, body, head.hash.0];
        run(database, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", values).map(|_| self.position)
    }

    /// Those of these rows that exist. It may leave a transaction open.
    pub fn rows(&mut self, database: &Connection, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.filter.read_on(database);
        let mut rows = Vec::new();
        for key in keys.iter().filter(|key| self.unindexed.get(**key).is_some() || self.filter.may_have(**key)) {
            // One transaction for the batch's reads, since each takes locks in the system.
            if !database.is_in_transaction() {
                database.begin_snapshot()?;
            }
            rows.extend(self.row(database, *key)?);
        }
        Ok(rows)
    }

    fn row(&self, database: &Connection, key: RowKey) -> Result<Option<StoredRow>, StoreError> {
        let Some(number) = self.number_of(database, key)? else { return Ok(None) };
        let mut query = database.prepare_cached("SELECT body, version, at FROM ledger WHERE number = ?")?;
        let found = query.query_row([number], |row| <(String, u64, u64)>::try_from(row)).optional()?;
        let Some((body, version, at)) = found else { return Ok(None) };
        Ok(Some(StoredRow { key, row: serde_json::from_str(&body)?, version, at: Timestamp(at) }))
    }

    pub fn put_row(
        &mut self,
        database: &Connection,
        key: RowKey,
        body: &str,
        version: Option<u64>,
        at: Timestamp,
    ) -> Result<(), StoreError> {
        if let Some(number) = if version == Some(1) { None } else { self.number_of(database, key)? } {
            let update = "UPDATE ledger SET version = version + 1, at = ?3, body = ?4 \
                          WHERE number = ?1 AND version + 1 = coalesce(?2, version + 1)";
            if run(database, update, params![number, version, at.0, body])? == 1 {
                return Ok(());
            }
            // Unless retention has deleted it since it was read.
            if self.row(database, key)?.is_some() {
                return Err(StoreError::Conflict);
            }
        }
        self.last_row += 1;
        let values = params![self.last_row, key.family.0, key.id.0, version.unwrap_or(1), at.0, body];
        run(database, "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?)", values)?;
        self.unindexed.insert(key, self.last_row);
        Ok(())
    }

    /// To be called before each commit.
    pub fn index(&mut self, database: &Connection) -> rusqlite::Result<()> {
        if self.position - self.events_indexed >= MAX_UNINDEXED_EVENTS
            || self.unindexed_sessions.len() >= MAX_UNINDEXED_SESSIONS
        {
            let index =
                "INSERT OR REPLACE INTO events_index SELECT session, seq, position FROM events WHERE position > ?";
            run(database, index, [self.events_indexed])?;
            run(database, "UPDATE gate SET events_indexed = ?", [self.position])?;
            self.events_indexed = self.position;
            self.unindexed_sessions.clear();
        }
        if self.unindexed.len() > MAX_UNINDEXED_ROWS { self.index_rows(database) } else { Ok(()) }
    }

    fn index_rows(&mut self, database: &Connection) -> rusqlite::Result<()> {
        let mut insert = database.prepare_cached("INSERT OR REPLACE INTO ledger_index VALUES (?, ?, ?)")?;
        while self.unindexed.len() > MAX_UNINDEXED_ROWS {
            for (key, number) in self.unindexed.take_oldest(ROWS_AT_ONCE) {
                insert.execute(params![key.family.0, key.id.0, number])?;
                self.filter.add(key);
            }
        }
        let indexed = self.unindexed.oldest().map_or(self.last_row, |oldest| oldest - 1);
        run(database, "UPDATE gate SET ledger_indexed = ?", [indexed]).map(drop)
    }

    /// Those of these rows that retention has just deleted must not come to be indexed. The numbers ascend.
    pub fn forget_deleted(&mut self, database: &Connection, numbers: &[u64]) -> rusqlite::Result<()> {
        let mut query = database.prepare_cached("SELECT 1 FROM ledger WHERE number = ?")?;
        let mut deleted = Vec::new();
        for number in numbers {
            deleted.extend((!query.exists([number])?).then_some(*number));
        }
        self.unindexed.retain(|number| deleted.binary_search(&number).is_err());
        Ok(())
    }

    fn number_of(&self, database: &Connection, key: RowKey) -> rusqlite::Result<Option<u64>> {
        if let Some(number) = self.unindexed.get(key) {
            return Ok(Some(number));
        }
        let mut query = database.prepare_cached("SELECT number FROM ledger_index WHERE family = ? AND id = ?")?;
        query.query_row((key.family.0, key.id.0), |row| row.get(0)).optional()
    }
}
