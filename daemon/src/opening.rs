//! Chooses the store and the policy that a daemon starts with, and moves a record from one store to the other.

use std::path::{Path, PathBuf};

use remit_shared::policy::Policy;
use remit_shared::record::PolicyLoaded;

use crate::gate::Prepared;
use crate::state_folder::{DATABASE, LastPolicy, StateFolder};
use crate::store::postgres::{self, Postgres};
use crate::store::sqlite::{self, Sqlite};
use crate::store::{PostgresUrl, Reader, ReaderPool, Store, StoreError, StoredRecord, Verified};
use crate::{Config, StartError, SyncMode, policy_file};

/// Copies a state folder's record to an empty PostgreSQL database, and points the folder there. `progress` is told how
/// much of a total is done.
pub fn migrate(state: &Path, to: &PostgresUrl, progress: impl FnMut(u64, u64)) -> Result<Verified, StartError> {
    let source = StoredRecord::open(state)?.into_sqlite().ok_or_else(|| StoreError::Migrated(state.into()))?;
    // A daemon would go on spending what the copy does not know of.
    let folder = StateFolder::lock(state)?;
    sound_database(&folder)?;
    let verified = postgres::migrate(&source, to, progress)?;
    folder.point_to(&to.to_string())?;
    folder.note_shared_record()?;
    Ok(verified)
}

/// Opens the store for writing, unless that would forget a record that the folder had.
pub(crate) fn store(
    config: &Config,
    folder: &StateFolder,
    readers: &ReaderPool,
) -> Result<Box<dyn Store + Send>, StartError> {
    match readers.url() {
        Some(url) => Ok(Box::new(shared_store(url, folder, readers)?)),
        None if config.policy.is_none() => Err(StartError::NoPolicy),
        None => Ok(Box::new(Sqlite::open(&sound_database(folder)?)?)),
    }
}

/// PostgreSQL keeps an unflushed commit in its own memory, so even a crash of that program would lose it.
pub(crate) fn sync_mode(config: &Config, readers: &ReaderPool) -> SyncMode {
    if readers.url().is_some() && config.sync == SyncMode::Effects { SyncMode::Always } else { config.sync }
}

/// Chooses between the policy in the daemon's file and the one that is in force in a shared store.
pub(crate) fn policy(saved: Option<Policy>, config: &Config, readers: &ReaderPool) -> Result<Prepared, StartError> {
    let in_force = readers.url().map(|_| readers.with(Reader::policy)).transpose()?.flatten();
    let saved = match (saved, in_force) {
        (None, None) => return Err(StartError::NoPolicy),
        (None, Some(in_force)) => return inherit(&in_force, None, config, readers),
        // A daemon that restarts with an old file must not undo what was published since.
        (Some(saved), Some(in_force)) if is_old(&saved, config, readers)? => {
            return inherit(&in_force, Some(saved), config, readers);
        }
        (Some(saved), _) => saved,
    };
    Ok(readers.with(|reader| Prepared::new(config.activate(saved), reader))?)
}

fn shared_store(url: &PostgresUrl, folder: &StateFolder, readers: &ReaderPool) -> Result<Postgres, StartError> {
    if folder.has_own_record() {
        return Err(StartError::Unmigrated(folder.path().into()));
    }
    if folder.has_had_record() && matches!(readers.with(Reader::last_position), Ok(0) | Err(StoreError::Missing(_))) {
        return Err(StartError::RecordLost(format!("{url} holds none")));
    }
    let store = Postgres::open(url, folder.path())?;
    folder.point_to(&url.to_string())?;
    Ok(store)
}

/// The folder's SQLite database, which is made if the folder is new. One that is damaged or has lost events is refused.
fn sound_database(folder: &StateFolder) -> Result<PathBuf, StartError> {
    let path = folder.path().join(DATABASE);
    let has_log = sqlite::log_of(&path).metadata().is_ok_and(|log| log.len() > 0);
    if !path.exists() {
        // A link that leads nowhere may be waiting for a disk to be mounted.
        if folder.has_had_record() || has_log || path.is_symlink() {
            return Err(StartError::RecordLost(format!("{} is missing", path.display())));
        }
        folder.create_database()?;
        return Ok(path);
    }
    sqlite::check_file(&path, folder.has_had_record() || folder.has_agent_key())?;
    if folder.has_had_record() {
        let position = StoredRecord::open(folder.path())?.last_position()?;
        if folder.last_position().is_past(position, has_log) {
            return Err(StartError::EventsLost(path));
        }
    }
    Ok(path)
}

/// Whether the file holds a policy that was already put in force.
fn is_old(saved: &Policy, config: &Config, readers: &ReaderPool) -> Result<bool, StoreError> {
    match LastPolicy::of(&config.state).read() {
        Some(last) => Ok(last == saved.hash),
        None => readers.with(|reader| reader.was_in_force(saved.hash)),
    }
}

/// Takes up the policy that is in force, and protects this daemon's own files too.
fn inherit(
    in_force: &PolicyLoaded,
    saved: Option<Policy>,
    config: &Config,
    readers: &ReaderPool,
) -> Result<Prepared, StartError> {
    let active = match saved {
        Some(saved) if saved.hash == in_force.hash => config.activate(saved),
        _ => {
            if saved.is_some() {
                tracing::warn!("the store has a later policy than the file, and that stays in force until a new save");
            }
            let mut active = policy_file::load_stored(in_force, readers).map_err(StartError::StoredPolicy)?;
            active.protected = config.protected_under(saved.as_ref());
            active
        }
    };
    Ok(readers.with(|reader| Prepared::inherited(active, reader))?)
}
