//! Finds a state folder's record, and keeps a pool of connections to it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::postgres::{self, PostgresUrl};
use super::sql::Connection;
use super::vault::Vault;
use super::{Reader, StoreError, sqlite};
use crate::state_folder::{DATABASE, shared_store};

/// Connections kept open between uses.
const MAX_IDLE_READERS: usize = 4;
/// Reads under way at once. PostgreSQL takes few connections, and a restart brings a read for every session.
const MAX_READS: usize = 8;

#[derive(Clone, Debug)]
pub struct Readers(Arc<Pool>);

#[derive(Debug)]
struct Pool {
    database: PathBuf,
    url: Option<PostgresUrl>,
    vault: Vault,
    idle: Mutex<Vec<Reader>>,
    turns: tokio::sync::Semaphore,
}

impl Readers {
    /// Without `url`, the state folder says where the record is.
    pub fn of(state: &Path, url: Option<PostgresUrl>) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Pool {
            database: state.join(DATABASE),
            url: url.map_or_else(|| shared_store(state), |url| Ok(Some(url)))?,
            vault: Vault::of(state),
            idle: Mutex::default(),
            turns: tokio::sync::Semaphore::new(MAX_READS),
        })))
    }

    /// None for SQLite.
    pub fn url(&self) -> Option<&PostgresUrl> {
        self.0.url.as_ref()
    }

    pub(super) fn open(&self) -> Result<Reader, StoreError> {
        let connection = match self.url() {
            Some(url) => Connection::Postgres(postgres::open_to_read(url)?),
            None => Connection::Sqlite(sqlite::open_to_read(&self.0.database)?),
        };
        Ok(Reader { connection, vault: self.0.vault.clone() })
    }

    pub fn with<T>(&self, read: impl FnOnce(&Reader) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let is_open = |reader: &Reader| !matches!(&reader.connection, Connection::Postgres(it) if it.is_closed());
        let spare = std::iter::from_fn(|| self.idle().pop()).find(is_open);
        let reader = spare.map_or_else(|| self.open(), Ok)?;
        let result = read(&reader)?;
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE_READERS {
            idle.push(reader);
        }
        Ok(result)
    }

    /// Waits for a turn, and then works with the pool on another thread.
    pub async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, StoreError> {
        let (_turn, readers) = (self.0.turns.acquire().await, self.clone());
        tokio::task::spawn_blocking(move || work(&readers))
            .await
            .map_err(|cause| StoreError::Refused(cause.to_string()))
    }

    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.aside(|readers| readers.with(read)).await?
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Reader>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
