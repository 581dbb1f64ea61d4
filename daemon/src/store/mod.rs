//! Where the record and the ledger are kept: in SQLite for one daemon, or in PostgreSQL for several.
//!
//! The gate knows only the [`Store`] trait. Both databases have nearly the same tables, so all reading is done by one
//! [`Reader`], in the SQL that they have in common. The modules form layers, lowest first:
//!
//! 1. `error`, and `sql`, which says what a database must offer;
//! 2. what both databases share: `encryption`, `pieces`, `reader`, the queries built on that (such as `search`,
//!    `export`, `verify` and `retention`), and `write`, which has the trait;
//! 3. each database, in `sqlite` and `postgres`;
//! 4. `stored_record`, which finds and opens either one, and `pool`.

mod encryption;
mod error;
mod export;
pub mod learning;
mod period;
pub mod pieces;
pub mod policies;
mod pool;
pub mod postgres;
mod reader;
pub mod retention;
pub mod review;
pub mod search;
mod sql;
pub mod sqlite;
mod stored_record;
mod verify;
mod write;

pub use error::StoreError;
pub use export::{ExportError, export};
pub use pool::ReaderPool;
pub use postgres::{BadUrl, PostgresUrl, roster};
pub use reader::{LiveSession, Reader, ResumePoint, StoredEvent};
pub use retention::{RetentionKind, RetentionStep};
pub use stored_record::{StoredRecord, shared_store};
pub use verify::Verified;
pub use write::{Claim, MAX_CLAIM_EVENTS, Store, StoredRow, Write};
