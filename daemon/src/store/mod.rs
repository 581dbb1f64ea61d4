//! Where the record and the ledger are kept: in SQLite for one daemon, or in PostgreSQL for several.
//!
//! The gate knows only the [`Store`] trait. Both databases have the same tables, so all reading is done by one
//! [`Reader`], in the SQL that they have in common.

mod bookmark;
mod error;
mod export;
pub mod postgres;
mod reader;
mod readers;
mod removal;
mod search;
mod sql;
pub mod sqlite;
mod vault;
mod verify;
mod write;

pub use bookmark::{Bookmark, Live};
pub use error::StoreError;
pub use postgres::{BadUrl, PostgresUrl};
pub use reader::{Reader, Reader as StoredRecord};
pub use readers::Readers;
pub use removal::{Depth, Removal};
pub use verify::Verified;
pub use write::Write;

use std::collections::BTreeSet;

use remit_shared::digest::Fingerprint;
use remit_shared::ids::SessionId;
use remit_shared::ledger::{Row, RowKey};
use remit_shared::record::{Event, Head};
use remit_shared::time::Timestamp;

/// The most events that one claim brings.
pub const MAX_NEWS: usize = 1024;

pub trait Store {
    /// Whether other gates write to it too.
    fn is_shared(&self) -> bool {
        false
    }
    /// What the gate needs in order to carry on, at its start or after a failure.
    fn bookmark(&mut self) -> Result<Bookmark, StoreError>;
    fn reader(&mut self) -> Result<&Reader, StoreError>;
    /// Waits until no other gate holds any part of the claim, and holds it until the next commit or release. Returns
    /// the events that follow a position.
    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<Stored>, StoreError>;
    /// Those of these ledger rows that exist. Under a claim, it adds them all to that.
    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError>;
    /// Writes all or nothing, and returns the position of the last event written, if any was. It fails if a session or
    /// a row is no longer as the writes expect. A failure does not prove that nothing was written.
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError>;
    /// Ends a batch that writes nothing.
    fn release(&mut self);
}

/// What a gate must have to itself for a while.
#[derive(Clone, Debug, Default)]
pub enum Claim {
    /// It only looks.
    #[default]
    Nothing,
    /// These sessions, and the right to open one under each of these `join` names.
    Sessions(BTreeSet<SessionId>, BTreeSet<Fingerprint>),
    Everything,
}

/// An event as it is stored.
#[derive(Debug)]
pub struct Stored {
    /// Its place among all events, from 1.
    pub position: u64,
    pub event: Event,
    /// The text that was hashed.
    pub body: String,
    pub head: Head,
}

pub struct StoredRow {
    pub key: RowKey,
    pub row: Row,
    /// How many times it has been written, and when that last was.
    pub version: u64,
    pub at: Timestamp,
}
