//! Why the store cannot be read or written. No message holds a password.

use std::path::PathBuf;

use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::Tampering;
use remit_shared::visible::Visible;

use super::sql::VERSION;
use super::sqlite::is_damage;
use super::vault::KeyError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("there is no record at {0}; `remit serve --policy FILE` starts one")]
    Missing(String),
    #[error("{0} is not a Remit database, or is damaged; it was left as it is")]
    Foreign(String),
    #[error("{} is damaged: {}. It was left as it is; restore a backup", path.display(), Visible(cause))]
    Damaged { path: PathBuf, cause: String },
    #[error("{} was deleted, moved or replaced while the daemon ran; put it back, or restart the daemon", .0.display())]
    Displaced(PathBuf),
    #[error("{} was overwritten or cut short while the daemon ran; stop the daemon, and restore a backup", .0.display())]
    Overwritten(PathBuf),
    #[error("{0} was emptied while the daemon ran; restore a backup")]
    Emptied(String),
    #[error("the record is in PostgreSQL, and {}, which said where, is missing; name it with --store", .0.display())]
    NoPointer(PathBuf),
    #[error("the disk is full; free some space, or run the daemon with a shorter --prune-after or --erase-after")]
    DiskFull,
    #[error("{place} has format version {found}, from a newer Remit; this one reads up to {VERSION}")]
    Newer { place: String, found: u32 },
    #[error("the database {}: {cause}", if is_damage(.0) { "is damaged" } else { "failed" }, cause = .0)]
    Sqlite(#[from] rusqlite::Error),
    #[error("cannot connect to {place}: {}", Visible(cause))]
    Unreachable { place: String, cause: String },
    #[error("the database failed: {}", Visible(.0))]
    Postgres(String),
    /// The claim is lost, and nothing was written.
    #[error("another daemon or program holds a lock in the database")]
    Busy,
    #[error("the record was altered or damaged, and a part cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("the record was altered or damaged: a column holds the wrong kind of value")]
    Mistyped,
    #[error(transparent)]
    Key(#[from] KeyError),
    #[error("another writer changed the database")]
    Conflict,
    #[error("the record was altered: {0}")]
    Tampered(#[from] Tampering),
    #[error("{0}")]
    Refused(String),
}

impl From<StoreError> for RpcError {
    fn from(error: StoreError) -> Self {
        Self::unavailable(error)
    }
}
