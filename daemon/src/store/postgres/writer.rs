//! A gate's one connection that writes to PostgreSQL.
//!
//! A batch takes three round trips: it locks its sessions and reads what other daemons have written, locks and reads
//! its ledger rows, and commits.

use std::path::Path;
use std::time::{Duration, Instant};

use remit_shared::ledger::RowKey;
use remit_shared::record::{Event, Head};

use super::connection::Connection;
use super::dialect::columns;
use super::url::PostgresUrl;
use super::{locks, schema};
use crate::store::encryption::KeyFile;
use crate::store::error::StoreError;
use crate::store::reader::{Payloads, Reader, ResumePoint, StoredEvent, select_events};
use crate::store::sql::{Database, FromRow, Statement, Value, values};
use crate::store::write::{Claim, MAX_CLAIM_EVENTS, Store, StoredPayload, StoredRow, Write};

/// How long the server may take to answer. Every agent waits meanwhile.
const WRITER_PATIENCE: Duration = Duration::from_secs(5);
/// Requests that come this soon after a failure to connect are refused without another try.
const RECONNECT_AFTER: Duration = Duration::from_millis(250);
/// A daemon that stops in mid-transaction loses its locks, and one that waits longer than that ends the other's
/// connection.
const WRITER_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '3s'; SET lock_timeout = '3200ms'; \
    SET plan_cache_mode = force_generic_plan; \
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
/// Fails, by dividing by zero, if the record ends before a position that it once had.
const REACHES: &str = "SELECT 1 / count(*) FROM (SELECT FROM events WHERE position >= ?1 LIMIT 1) AS found";

pub struct Postgres {
    url: PostgresUrl,
    reader: Reader<Connection>,
    /// The query for the events that follow a position.
    later_events: String,
    /// How many rows the present claim has asked for.
    row_locks: usize,
    has_seen_events: bool,
    /// When and why connecting last failed.
    unreachable: Option<(Instant, String)>,
}

impl Postgres {
    /// The state folder has the key to the record's secrets.
    pub fn open(url: &PostgresUrl, state: &Path) -> Result<Self, StoreError> {
        let (connection, key_file) = (schema::open_to_write(url)?, KeyFile::of(state));
        key_file.ensure_key(&connection)?;
        let reader = Reader::new(connection, key_file);
        let later_events = select_events(
            "events",
            &format!("position > ?1 ORDER BY position LIMIT {MAX_CLAIM_EVENTS}"),
            Payloads::All,
        );
        Ok(Self { url: url.clone(), reader, later_events, row_locks: 0, has_seen_events: false, unreachable: None })
    }

    fn reconnect(&mut self) -> Result<(), StoreError> {
        if let Some((_, cause)) = self.unreachable.as_ref().filter(|(at, _)| at.elapsed() < RECONNECT_AFTER) {
            return Err(StoreError::Refused(cause.clone()));
        }
        let opened =
            Connection::open(&self.url, WRITER_PATIENCE).and_then(|it| it.script(WRITER_SETTINGS).map(|()| it));
        self.unreachable = opened.as_ref().err().map(|cause| (Instant::now(), cause.to_string()));
        self.reader = Reader::new(opened?, self.reader.key_file().clone());
        Ok(())
    }

    /// A lock that cannot be had ends the transaction, and that of whoever has held it for too long.
    fn query_with_locks<R: FromRow>(&self, statements: &[(&str, Vec<Value>)]) -> Result<Vec<R>, StoreError> {
        let connection = self.reader.database();
        let result = connection.query(statements);
        if matches!(result, Err(StoreError::Busy)) {
            connection.run(&[("ROLLBACK", values![])])?;
            connection.run(&[(locks::EVICT, values![])])?;
        }
        result
    }

    fn event_row(&self, event: &Event, body: &str, head: &Head) -> Result<Vec<Value>, StoreError> {
        let (salt, content) = match StoredPayload::of(event, &self.reader)? {
            Some(StoredPayload::Clear(salt, text)) => (Some(salt), text.into()),
            Some(StoredPayload::Encrypted(bytes)) => (None, Value::Bytes(bytes)),
            None => (None, Value::Null),
        };
        Ok(values![&event.session, head.length, event.at, body, head.hash, salt, content])
    }
}

impl Store for Postgres {
    /// The only place where it connects again, so the gate knows when the server may have forgotten commits.
    fn resume_point(&mut self) -> Result<ResumePoint, StoreError> {
        self.reconnect()?;
        let point = self.reader.as_dyn().resume_point()?;
        if self.has_seen_events && point.position == 0 {
            return Err(StoreError::Emptied(self.url.to_string()));
        }
        Ok(point)
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        Ok(&self.reader)
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<StoredEvent>, StoreError> {
        self.row_locks = 0;
        self.has_seen_events |= after > 0;
        let locks = locks::of_claim(claim).into_iter().flat_map(|locks| [("BEGIN", values![]), locks]);
        let reaches = (after > 0).then(|| (REACHES, values![after]));
        let statements: Vec<_> = locks.chain(reaches).chain([(self.later_events.as_str(), values![after])]).collect();
        self.query_with_locks(&statements)?
            .into_iter()
            .map(|row| self.reader.as_dyn().event_in(row, Payloads::All))
            .collect()
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.row_locks += keys.len();
        let is_claiming = self.reader.database().is_in_transaction();
        let locks = is_claiming.then(|| locks::of_rows(keys, self.row_locks <= locks::MAX_ROW_LOCKS));
        let read = (include_str!("read_rows.sql"), columns(keys.iter().map(|key| values![key.family, key.id])));
        let stored = |(family, id, body, version, at): (_, _, String, _, _)| {
            Ok(StoredRow { key: RowKey { family, id }, row: serde_json::from_str(&body)?, version, at })
        };
        self.query_with_locks(&locks.into_iter().chain([read]).collect::<Vec<_>>())?.into_iter().map(stored).collect()
    }

    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        if !self.reader.database().is_in_transaction() {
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
        Ok(self.query_with_locks(&statements)?.pop().map(|(position,)| position))
    }

    /// If this fails, so does whatever comes next.
    fn release(&mut self) {
        let _ = self.reader.database().roll_back();
    }
}
