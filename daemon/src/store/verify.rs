//! Verifies a record's events. SQLite adds checks of its own pages and indexes.

use remit_shared::record::{Payload, RecordHead, Verifier};
use serde::Serialize;

use super::error::StoreError;
use super::reader::{Payloads, Reader, StoredEvent};
use super::sql::values;

const RETENTION_EVENTS: &str = r#"session = 'gate' AND (body LIKE '{"erased"%' OR body LIKE '{"pruned"%')"#;

/// What a record that passed verification holds.
#[derive(Debug, Serialize)]
pub struct Verified {
    /// Not counting what is left of pruned sessions.
    pub events: u64,
    /// Those that are still in the record, whether or not they have ended.
    pub sessions: usize,
    /// Of those sessions, how many have lost their arguments and results to retention.
    pub erased: usize,
    /// How many more sessions there were.
    pub pruned: usize,
    /// How many encrypted payloads could not be checked.
    pub unchecked: u64,
    /// What is wrong with the key, if the record needs one and it cannot be used.
    pub key_error: Option<String>,
    /// To be saved elsewhere, so that a later check can tell that nothing up to here was removed.
    pub head: RecordHead,
}

/// Verifies a record in which the events of several gates are mixed. Its server looks after its pages and indexes.
pub(super) fn verify_shared<E: From<StoreError>>(
    reader: &Reader,
    saved: Option<RecordHead>,
    visit: impl FnMut(&StoredEvent) -> Result<(), E>,
) -> Result<Verified, E> {
    reader.database().snapshot(|| check_events(reader, Verifier::new(saved).of_many_gates(), visit))
}

/// Checks every chain, seal and payload, and visits each event that has passed. Retention may be at work, so this must
/// be called within a snapshot.
pub(super) fn check_events<E: From<StoreError>>(
    reader: &Reader,
    mut verifier: Verifier,
    mut visit: impl FnMut(&StoredEvent) -> Result<(), E>,
) -> Result<Verified, E> {
    reader.visit_events("chains", RETENTION_EVENTS, values![], Payloads::Inputs, |stored| {
        verifier.excuse(&stored.event.change);
        Ok(true)
    })?;
    let key_error = match reader.pepper() {
        Ok(_) => None,
        Err(StoreError::Key(error)) => Some(error.to_string()),
        Err(error) => return Err(error.into()),
    };
    let (mut events, mut unchecked) = (0, 0);
    reader.scan_with(if key_error.is_some() { Payloads::Clear } else { Payloads::All }, |stored| {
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
