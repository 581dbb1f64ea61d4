//! A store whose commits are timed, since the gate has no clock.

use std::sync::Arc;
use std::time::Instant;

use remit_shared::ledger::RowKey;

use super::Monitor;
use crate::store::{Bookmark, Claim, Reader, Store, StoreError, Stored, StoredRow, Write};

pub struct Metered {
    pub store: Box<dyn Store + Send>,
    pub monitor: Arc<Monitor>,
}

impl Store for Metered {
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError> {
        let started = Instant::now();
        let result = self.store.commit(writes, flush);
        self.monitor.committed(started.elapsed(), result.as_ref().err().map(ToString::to_string));
        result
    }

    /// A gate that cannot reach its server never gets as far as a commit.
    fn bookmark(&mut self) -> Result<Bookmark, StoreError> {
        self.store.bookmark().inspect_err(|cause| self.monitor.failed(cause.to_string()))
    }

    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<Stored>, StoreError> {
        self.store.claim(claim, after)
    }

    fn is_shared(&self) -> bool {
        self.store.is_shared()
    }

    fn reader(&mut self) -> Result<&Reader, StoreError> {
        self.store.reader()
    }

    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError> {
        self.store.rows(keys)
    }

    fn release(&mut self) {
        self.store.release();
    }
}
