//! Checking the stored record, and copying it.

use std::path::Path;

use remit_shared::record::{Payload, RecordHead, Verifier};
use serde::Serialize;

use super::reader::Payloads;
use super::sql::{Connection, values};
use super::{Reader, StoreError, Stored, sqlite};

const RETENTION_EVENTS: &str = r#"session = 'gate' AND (body LIKE '{"erased"%' OR body LIKE '{"pruned"%')"#;

#[derive(Debug, Serialize)]
pub struct Verified {
    pub events: u64,
    pub sessions: usize,
    /// Of those sessions, how many have lost their arguments and results to retention.
    pub erased: usize,
    /// How many more there were.
    pub pruned: usize,
    /// How many encrypted payloads could not be checked, and what is wrong with their key.
    pub unchecked: u64,
    pub key_error: Option<String>,
    pub head: RecordHead,
}

impl Reader {
    /// Checks every page, chain, seal and payload, and visits each event that has passed.
    pub fn verify<E: From<StoreError>>(
        &self,
        saved: Option<RecordHead>,
        visit: impl FnMut(&Stored) -> Result<(), E>,
    ) -> Result<Verified, E> {
        // Retention may be at work, so every pass must see the same record.
        self.connection.snapshot(|| {
            let Connection::Sqlite(database) = &self.connection else {
                return self.check_events(Verifier::new(saved).of_many_gates(), visit);
            };
            sqlite::check_pages(database)?;
            let verified = self.check_events(Verifier::new(saved), visit)?;
            sqlite::check_indexes(database)?;
            Ok(verified)
        })
    }

    fn check_events<E: From<StoreError>>(
        &self,
        mut verifier: Verifier,
        mut visit: impl FnMut(&Stored) -> Result<(), E>,
    ) -> Result<Verified, E> {
        let mut events = 0;
        self.each("chains", RETENTION_EVENTS, values![], Payloads::Inputs, |stored| {
            verifier.excuse(&stored.event.change);
            Ok(true)
        })?;
        let (mut unchecked, key_error) = match self.pepper() {
            Err(StoreError::Key(error)) => (0, Some(error.to_string())),
            other => other.map(|_| (0, None))?,
        };
        self.scan_with(if key_error.is_some() { Payloads::Clear } else { Payloads::All }, |stored| {
            let checked = verifier.check(stored.position, &stored.event, &stored.body, stored.head);
            if !checked.map_err(StoreError::from)? {
                return Ok(());
            }
            events += 1;
            unchecked += u64::from(stored.event.change.payload().is_some_and(Payload::is_locked));
            visit(&stored)
        })?;
        let head = verifier.finish().map_err(StoreError::from)?;
        Ok(Verified {
            events,
            sessions: verifier.sessions(),
            erased: verifier.erased(),
            pruned: verifier.pruned(),
            unchecked,
            key_error,
            head,
        })
    }

    /// Writes the database as it stands at one moment to a file that is new or empty.
    pub fn copy_to(&self, file: &Path) -> Result<(), StoreError> {
        let Connection::Sqlite(database) = &self.connection else {
            return Err(StoreError::Refused(
                "a record in PostgreSQL is backed up with `pg_dump --schema=remit`".into(),
            ));
        };
        // Absolute, since SQLite would take a name that starts with `file:` for a URI.
        let file = std::path::absolute(file).map_err(|cause| StoreError::Refused(cause.to_string()))?;
        database.execute("VACUUM INTO CAST(? AS TEXT)", [file.as_os_str().as_encoded_bytes()])?;
        Ok(())
    }
}
