//! Checking the stored record, and copying it.

use std::path::Path;

use remit_shared::record::{Payload, RecordHead, Verifier};
use serde::Serialize;

use super::damage::check_every_page;
use super::reader::Payloads;
use super::{Reader, StoreError, Stored};

const RETENTION_EVENTS: &str = r#"session = 'gate' AND (body GLOB '{"erased"*' OR body GLOB '{"pruned"*')"#;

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
        mut visit: impl FnMut(&Stored) -> Result<(), E>,
    ) -> Result<Verified, E> {
        // Retention may be at work, so both passes must see the same record.
        let _snapshot = self.connection.unchecked_transaction().map_err(StoreError::from)?;
        if let Some(cause) = check_every_page(&self.connection).map_err(StoreError::from)? {
            return Err(StoreError::Damaged { path: self.connection.path().unwrap_or_default().into(), cause }.into());
        }
        let (mut verifier, mut events) = (Verifier::new(saved), 0);
        self.each(RETENTION_EVENTS, [], Payloads::Inputs, |stored| {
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
        // Absolute, since SQLite would take a name that starts with `file:` for a URI.
        let file = std::path::absolute(file).map_err(|cause| StoreError::Refused(cause.to_string()))?;
        self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [file.as_os_str().as_encoded_bytes()])?;
        Ok(())
    }
}
