//! A store whose commits are timed, since the gate has no clock.

use std::sync::Arc;
use std::time::Instant;

use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Row, RowKey};

use super::Monitor;
use crate::store::{Bookmark, Store, StoreError, Stored, Write};

pub struct Metered<S> {
    pub store: S,
    pub monitor: Arc<Monitor>,
}

impl<S: Store> Store for Metered<S> {
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<u64, StoreError> {
        let started = Instant::now();
        let result = self.store.commit(writes, flush);
        self.monitor.committed(started.elapsed(), result.as_ref().err().map(ToString::to_string));
        result
    }

    fn bookmark(&mut self) -> Result<Bookmark, StoreError> {
        self.store.bookmark()
    }

    fn token(&mut self, hash: &Digest) -> Result<Option<AgentId>, StoreError> {
        self.store.token(hash)
    }

    fn joined(&mut self, join: &Fingerprint) -> Result<Option<SessionId>, StoreError> {
        self.store.joined(join)
    }

    fn row(&mut self, key: &RowKey) -> Result<Option<(Row, u64)>, StoreError> {
        self.store.row(key)
    }

    fn events_after(&mut self, position: u64, visit: &mut dyn FnMut(Stored)) -> Result<(), StoreError> {
        self.store.events_after(position, visit)
    }
}
