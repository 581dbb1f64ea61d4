//! Where the record and the ledger are kept. The gate knows only the [`Store`] trait.

mod damage;
mod export;
mod log;
mod reader;
mod removal;
mod schema;
mod search;
mod sqlite;
mod vault;
mod verify;

pub use damage::examine;
pub use log::checkpoint;
pub use reader::{Reader, Readers};
pub use removal::{Depth, Removal};
pub use sqlite::Sqlite;
pub use verify::Verified;

use std::collections::BTreeMap;
use std::path::PathBuf;

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Row, RowKey};
use remit_shared::protocol::{KeyView, SessionView};
use remit_shared::record::{Event, Head, Tampering};
use remit_shared::time::{Moment, Span};
use remit_shared::visible::Visible;

pub trait Store {
    /// What the gate needs in order to carry on where the last one stopped.
    fn bookmark(&mut self) -> Result<Bookmark, StoreError>;
    fn token(&mut self, hash: &Digest) -> Result<Option<AgentId>, StoreError>;
    /// The latest session that was opened with this `join` name, role and subject.
    fn joined(&mut self, join: &Fingerprint) -> Result<Option<SessionId>, StoreError>;
    /// A ledger row and how many times it has been written.
    fn row(&mut self, key: &RowKey) -> Result<Option<(Row, u64)>, StoreError>;
    fn events_after(&mut self, position: u64, visit: &mut dyn FnMut(Stored)) -> Result<(), StoreError>;
    /// Writes all or nothing, and returns the position of the last event. It fails if a session or a row is no longer
    /// as the writes expect. A failure does not prove that nothing was written.
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<u64, StoreError>;
}

#[derive(Debug, Default)]
pub struct Bookmark {
    pub position: u64,
    pub latest: Moment,
    pub gate: Head,
    pub paused: bool,
    pub live: Vec<SessionId>,
    /// The sessions that have moved since the last seal.
    pub unsealed: Vec<(SessionId, Head)>,
    pub keys: Vec<(Digest, KeyView)>,
}

#[derive(Debug)]
pub enum Write {
    Event {
        event: Event,
        body: String,
        head: Head,
    },
    /// `version` is one more than the version that was read, or 1 for a new row.
    Row {
        key: RowKey,
        row: String,
        version: u64,
        at: Moment,
    },
    /// A row that was made from history. It replaces any that is left from when its family was last in use.
    Filled {
        key: RowKey,
        row: String,
        at: Moment,
    },
    Token {
        hash: Digest,
        agent: AgentId,
    },
    Opened {
        session: SessionId,
        at: Moment,
        join: Option<Fingerprint>,
    },
    Ended {
        view: SessionView,
        at: Moment,
    },
    /// The families of rows that are kept current from now on, each with how long its rows count.
    Families(BTreeMap<Fingerprint, Option<Span>>),
    Paused(bool),
    Key {
        hash: Digest,
        key: KeyView,
    },
    KeyRevoked(Text),
    Removal(Removal),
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

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("there is no record at {}; `remit serve --policy FILE` starts one", .0.display())]
    Missing(PathBuf),
    #[error("{} is not a Remit database, or is damaged; it was left as it is", .0.display())]
    Foreign(PathBuf),
    #[error("{} is damaged: {}. It was left as it is; restore a backup", path.display(), Visible(cause))]
    Damaged { path: PathBuf, cause: String },
    #[error("{} has format version {found}, from a newer Remit; this one reads up to {}", path.display(), schema::VERSION)]
    Newer { path: PathBuf, found: u32 },
    #[error("the database {}: {cause}", if damage::is_damage(.0) { "is damaged" } else { "failed" }, cause = .0)]
    Sqlite(#[from] rusqlite::Error),
    #[error("the record was altered or damaged, and a part cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error(transparent)]
    Key(#[from] vault::KeyError),
    #[error("another writer changed the database")]
    Conflict,
    #[error("the record was altered: {0}")]
    Tampered(#[from] Tampering),
    #[error("{0}")]
    Refused(String),
}
