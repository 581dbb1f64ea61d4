//! A pool of connections for reading the record, apart from the one that the gate writes through.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::error::StoreError;
use super::postgres::PostgresUrl;
use super::reader::Reader;
use super::stored_record::{Location, StoredRecord};

/// Connections kept open between uses.
const MAX_IDLE_READERS: usize = 4;
/// Reads under way at once. PostgreSQL takes few connections, and a restart brings a read for every session.
const MAX_READS: usize = 8;

/// Its clones share the connections.
#[derive(Clone, Debug)]
pub struct ReaderPool(Arc<PoolState>);

#[derive(Debug)]
struct PoolState {
    location: Location,
    idle: Mutex<Vec<StoredRecord>>,
    permits: tokio::sync::Semaphore,
}

impl ReaderPool {
    /// Without `url`, the state folder says where the record is.
    pub fn of(state: &Path, url: Option<PostgresUrl>) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(PoolState {
            location: Location::of(state, url)?,
            idle: Mutex::default(),
            permits: tokio::sync::Semaphore::new(MAX_READS),
        })))
    }

    /// None for SQLite.
    pub fn url(&self) -> Option<&PostgresUrl> {
        self.0.location.url()
    }

    /// Reads on this thread. A connection whose read fails is not used again.
    pub fn with<T>(&self, read: impl FnOnce(&Reader) -> Result<T, StoreError>) -> Result<T, StoreError> {
        let spare = std::iter::from_fn(|| self.idle().pop()).find(StoredRecord::is_connected);
        let record = spare.map_or_else(|| self.0.location.open(), Ok)?;
        let result = read(record.reader())?;
        let mut idle = self.idle();
        if idle.len() < MAX_IDLE_READERS {
            idle.push(record);
        }
        Ok(result)
    }

    /// Waits until few enough reads are under way, and then works with the pool on another thread.
    pub async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, StoreError> {
        let (_permit, readers) = (self.0.permits.acquire().await, self.clone());
        tokio::task::spawn_blocking(move || work(&readers))
            .await
            .map_err(|cause| StoreError::Refused(cause.to_string()))
    }

    /// Reads on another thread.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.aside(|readers| readers.with(read)).await?
    }

    fn idle(&self) -> MutexGuard<'_, Vec<StoredRecord>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
