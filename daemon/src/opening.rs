//! Chooses the store and the policy that a daemon starts with, and moves a record from one store to the other.

use std::path::Path;

use remit_shared::policy::Policy;

use crate::gate::Prepared;
use crate::state_folder::{LastPolicy, StateFolder};
use crate::store::postgres::{self, Postgres, PostgresUrl};
use crate::store::sqlite::Sqlite;
use crate::store::{Reader, Readers, Store, StoreError, Verified};
use crate::{Config, StartError, SyncMode, policy_file};

pub(crate) fn store(
    config: &Config,
    folder: &StateFolder,
    readers: &Readers,
) -> Result<Box<dyn Store + Send>, StartError> {
    let Some(url) = readers.url() else {
        config.policy.as_ref().ok_or(StartError::NoPolicy)?;
        return Ok(Box::new(Sqlite::open(&folder.database()?)?));
    };
    if folder.has_own_record() {
        return Err(StartError::Unmigrated(config.state.clone()));
    }
    if folder.has_had_record() && matches!(readers.with(Reader::last_position), Ok(0) | Err(StoreError::Missing(_))) {
        return Err(StartError::RecordLost(format!("{url} holds none")));
    }
    let store = Postgres::open(url, &config.state)?;
    folder.point_to(url)?;
    Ok(Box::new(store))
}

/// PostgreSQL keeps an unflushed commit in its own memory, so even a crash of that program would lose it.
pub(crate) fn sync_mode(config: &Config, readers: &Readers) -> SyncMode {
    if readers.url().is_some() && config.sync == SyncMode::Effects { SyncMode::Always } else { config.sync }
}

pub(crate) fn policy(saved: Option<Policy>, config: &Config, readers: &Readers) -> Result<Prepared, StartError> {
    let protected = policy_file::protected(saved.as_ref(), config);
    let in_force = readers.url().map(|_| readers.with(Reader::policy)).transpose()?.flatten();
    // A daemon that restarts with an old file must not undo what was published since.
    let is_old = |saved: &Policy| match LastPolicy::of(&config.state).read() {
        _ if in_force.is_none() => Ok(false),
        Some(last) => Ok(last == saved.hash),
        None => readers.with(|reader| reader.has_had(saved.hash)),
    };
    let mut active = match (saved, &in_force) {
        (Some(saved), _) if !is_old(&saved)? => {
            return Ok(readers.with(|reader| Prepared::new(policy_file::active(saved, config), reader))?);
        }
        (Some(saved), Some(in_force)) if saved.hash == in_force.hash => policy_file::active(saved, config),
        (saved, Some(in_force)) => {
            if saved.is_some() {
                tracing::warn!("the store has a later policy than the file, and that stays in force until a new save");
            }
            *policy_file::compile(in_force, readers).map_err(|cause| StartError::StoredPolicy(cause.into()))?
        }
        (_, None) => return Err(StartError::NoPolicy),
    };
    active.protected = protected;
    Ok(readers.with(|reader| Prepared::inherited(active, reader))?)
}

/// Copies a state folder's record to an empty PostgreSQL database, and points the folder there. `progress` is told how
/// much of a total is done.
pub fn migrate(state: &Path, to: &PostgresUrl, progress: impl FnMut(u64, u64)) -> Result<Verified, StartError> {
    let source = Reader::open(state)?;
    if source.is_shared() {
        return Err(StoreError::Refused(format!("the record of {} is in PostgreSQL already", state.display())).into());
    }
    // A daemon would go on spending what the copy does not know of.
    let folder = StateFolder::claim(state)?;
    folder.database()?;
    let verified = postgres::migrate(&source, to, progress)?;
    folder.point_to(to)?;
    folder.note_shared_record().map(|()| verified)
}
