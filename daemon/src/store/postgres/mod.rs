//! The store that daemons share. This is a gate's one connection that writes.
//!
//! A batch takes three round trips: it locks its sessions and hears what other daemons have written, locks and reads
//! its ledger rows, and commits.

mod connection;
mod locks;
mod migration;
mod parameters;
mod roster;
mod schema;
mod tls;
mod url;
mod value;

pub(super) use connection::Connection;
pub use migration::migrate;
pub use url::{BadUrl, PostgresUrl};

use std::path::Path;
use std::time::{Duration, Instant};

use remit_shared::ledger::RowKey;
use remit_shared::record::{Event, Head};

use self::value::columns;
use super::reader::{Payloads, events_from};
use super::sql::{self, Statement, Value, values};
use super::vault::Vault;
use super::{Bookmark, Claim, MAX_NEWS, Reader, Store, StoreError, Stored, StoredRow, Write};

const WRITER_PATIENCE: Duration = Duration::from_secs(5);
const READER_PATIENCE: Duration = Duration::from_secs(15);
/// Requests that come this soon after a failure to connect are refused without another try.
const RECONNECT_AFTER: Duration = Duration::from_millis(250);
/// A daemon that stops in mid-transaction loses its locks, and one that waits longer than that looks into it.
const WRITER_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '3s'; SET lock_timeout = '3200ms'; \
    SET plan_cache_mode = force_generic_plan; \
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// Fails, by dividing by zero, if the record ends before a position that it once had.
const REACHES: &str = "SELECT 1 / count(*) FROM (SELECT FROM events WHERE position >= ?1 LIMIT 1) AS found";

pub struct Postgres {
    url: PostgresUrl,
    reader: Reader,
    news: String,
    row_locks: usize,
    has_seen_events: bool,
    /// When and why connecting last failed.
    unreachable: Option<(Instant, String)>,
}

pub(super) fn open_to_read(url: &PostgresUrl) -> Result<Connection, StoreError> {
    let connection = Connection::open(url, READER_PATIENCE)?;
    if schema::is_ready(&connection, url)? { Ok(connection) } else { Err(StoreError::Missing(url.to_string())) }
}

impl Postgres {
    /// The state folder has the key to the record's secrets.
    pub fn open(url: &PostgresUrl, state: &Path) -> Result<Self, StoreError> {
        let connection = Connection::open(url, READER_PATIENCE)?;
        schema::provide(&connection, url)?;
        let reader = Reader { connection: sql::Connection::Postgres(connection), vault: Vault::of(state) };
        reader.vault.provide(&reader.connection)?;
        let news = events_from("events", &format!("position > ?1 ORDER BY position LIMIT {MAX_NEWS}"), Payloads::All);
        Ok(Self { url: url.clone(), reader, news, row_locks: 0, has_seen_events: false, unreachable: None })
    }

    fn reconnect(&mut self) -> Result<(), StoreError> {
        if let Some((_, cause)) = self.unreachable.as_ref().filter(|(at, _)| at.elapsed() < RECONNECT_AFTER) {
            return Err(StoreError::Refused(cause.clone()));
        }
        let opened =
            Connection::open(&self.url, WRITER_PATIENCE).and_then(|it| it.script(WRITER_SETTINGS).map(|()| it));
        self.unreachable = opened.as_ref().err().map(|cause| (Instant::now(), cause.to_string()));
        self.reader.connection = sql::Connection::Postgres(opened?);
        Ok(())
    }

    /// A lock that cannot be had ends the transaction, and that of whoever has held it for too long.
    fn locking<R: sql::FromRow>(&self, statements: &[(&str, Vec<Value>)]) -> Result<Vec<R>, StoreError> {
        let connection = connection_of(&self.reader)?;
        let result = connection.last(statements);
        if matches!(result, Err(StoreError::Busy)) {
            connection.run(&[("ROLLBACK", values![])])?;
            connection.run(&[(locks::EVICT, values![])])?;
        }
        result
    }

    fn event_row(&self, event: &Event, body: &str, head: &Head) -> Result<Vec<Value>, StoreError> {
        let (salt, content) = match event.change.payload() {
            Some(secret) if secret.is_secret() => (None, Value::Bytes(self.reader.key()?.encrypt(secret)?)),
            Some(payload) if let Some((salt, text)) = payload.content() => (Some(salt), text.into()),
            _ => (None, Value::Null),
        };
        Ok(values![&event.session, head.length, event.at, body, head.hash, salt, content])
    }
}

impl Store for Postgres {
    fn is_shared(&self) -> bool {
        true
    }

    /// The only place where it connects again, so the gate knows when the server may have forgotten commits.
    fn bookmark(&mut self) -> Result<Bookmark, StoreError> {
        self.reconnect()?;
        let bookmark = self.reader.bookmark()?;
        if self.has_seen_events && bookmark.position == 0 {
            return Err(StoreError::Emptied(self.url.to_string()));
        }
        Ok(bookmark)
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        Ok(&self.reader)
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<Stored>, StoreError> {
        self.row_locks = 0;
        self.has_seen_events |= after > 0;
        let locks = locks::of_claim(claim).into_iter().flat_map(|locks| [("BEGIN", values![]), locks]);
        let reaches = (after > 0).then(|| (REACHES, values![after]));
        let statements: Vec<_> = locks.chain(reaches).chain([(self.news.as_str(), values![after])]).collect();
        self.locking(&statements)?.into_iter().map(|row| self.reader.stored_in(row, Payloads::All)).collect()
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.row_locks += keys.len();
        let is_claiming = connection_of(&self.reader)?.is_in_transaction();
        let locks = is_claiming.then(|| locks::of_rows(keys, self.row_locks <= locks::MAX_ROW_LOCKS));
        let read = (include_str!("read_rows.sql"), columns(keys.iter().map(|key| values![key.family, key.id])));
        let stored = |(family, id, body, version, at): (_, _, String, _, _)| {
            Ok(StoredRow { key: RowKey { family, id }, row: serde_json::from_str(&body)?, version, at })
        };
        self.locking(&locks.into_iter().chain([read]).collect::<Vec<_>>())?.into_iter().map(stored).collect()
    }

    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        if !connection_of(&self.reader)?.is_in_transaction() {
            return Err(StoreError::Busy);
        }
        let (mut statements, mut rows, mut events) = (Vec::<Statement>::new(), Vec::new(), Vec::new());
        statements.extend((!flush).then(|| ("SET LOCAL synchronous_commit = off", values![])));
        for write in writes {
            statements.extend(write.statements(&self.reader)?);
            match write {
                Write::Event { event, body, head } => events.push(self.event_row(event, body, head)?),
                Write::Row { key, row, version, at } => {
                    rows.push(values![key.family, key.id, version.unwrap_or(0), *at, row.as_str()]);
                }
                _ => {}
            }
        }
        if !rows.is_empty() {
            statements.push((include_str!("write_rows.sql"), columns(rows)));
        }
        if !events.is_empty() {
            statements.extend([locks::of_the_end(), (include_str!("append.sql"), columns(events))]);
        }
        statements.push(("COMMIT", values![]));
        Ok(self.locking(&statements)?.pop().map(|(position,)| position))
    }

    /// If this fails, so does whatever comes next.
    fn release(&mut self) {
        let _ = connection_of(&self.reader).and_then(Connection::roll_back);
    }
}

fn connection_of(reader: &Reader) -> Result<&Connection, StoreError> {
    match &reader.connection {
        sql::Connection::Postgres(connection) => Ok(connection),
        sql::Connection::Sqlite(_) => Err(StoreError::Refused("the record is not in PostgreSQL".into())),
    }
}
