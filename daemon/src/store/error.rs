//! Why the store cannot be read or written. No message holds a password.

use std::path::PathBuf;

use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::Tampering;
use remit_shared::visible::Visible;

use crate::state_folder::FileError;

/// Of the tables, in either database.
pub const FORMAT_VERSION: u32 = 2;

/// Why the record cannot be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// No daemon has made the tables at this path or address.
    #[error("there is no record at {0}; `remit serve --policy FILE` starts one")]
    Missing(String),
    /// What is at this path or address has tables, or bytes, that Remit did not write.
    #[error("{0} is not a Remit database, or is damaged; it was left as it is")]
    Foreign(String),
    /// The tables are of a format that this version must not touch.
    #[error("{place} has format version {found}, from a newer Remit; this one reads up to {FORMAT_VERSION}")]
    Newer {
        /// A path, or an address without its password.
        place: String,
        /// The version that the database states.
        found: u32,
    },
    /// A file of the state folder, other than the database and the key, cannot be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// The key to the record's secrets is missing or wrong.
    #[error(transparent)]
    Key(#[from] KeyError),
    /// A payload that holds a secret has no content to encrypt, or the cipher refused it.
    #[error("a secret cannot be encrypted")]
    Unencryptable,
    /// A stored event or row is not the JSON that was written.
    #[error("the record was altered or damaged, and a part cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
    /// A query gave a value that Remit never writes in that column.
    #[error("the record was altered or damaged: a column holds the wrong kind of value")]
    Mistyped,
    /// A hash, a seal or a payload does not match its event.
    #[error("the record was altered: {0}")]
    Tampered(#[from] Tampering),
    /// A ledger row is no longer the version that was read.
    #[error("another writer changed the database")]
    Conflict,
    /// The gate or another thread would not do what was asked, for this reason.
    #[error("{0}")]
    Refused(String),

    /// SQLite gave an error that has no variant of its own.
    #[error("the database {}: {cause}", if is_corruption(.0) { "is damaged" } else { "failed" }, cause = .0)]
    Sqlite(#[from] rusqlite::Error),
    /// A check of SQLite's pages or indexes failed.
    #[error("{} is damaged: {}. It was left as it is; restore a backup", path.display(), Visible(cause))]
    Damaged {
        /// The database's own file, also if the damage is in its log.
        path: PathBuf,
        /// The first thing that was found to be wrong.
        cause: String,
    },
    /// This path no longer leads to the database or log that the daemon has open.
    #[error("{} was deleted, moved or replaced while the daemon ran; put it back, or restart the daemon", .0.display())]
    Displaced(PathBuf),
    /// Another program wrote to the database or its log, and not through SQLite.
    #[error("{} was overwritten or cut short while the daemon ran; stop the daemon, and restore a backup", .0.display())]
    Overwritten(PathBuf),
    /// New work is refused, so that retention still has room to delete.
    #[error("the disk is full; free some space, or run the daemon with a shorter --prune-after or --erase-after")]
    DiskFull,
    /// A reader keeps SQLite's log from being moved into the database.
    #[error("another process is using the database")]
    LogInUse,
    /// The path for a copy is empty, or the working folder is gone.
    #[error("{0}")]
    BadCopyPath(std::io::Error),

    /// PostgreSQL gave an error that has no variant of its own, or did not answer.
    #[error("the database failed: {}", Visible(.0))]
    Postgres(String),
    /// No host of a PostgreSQL address took the connection.
    #[error("cannot connect to {place}: {}", Visible(cause))]
    Unreachable {
        /// The address, without its password.
        place: String,
        /// Why the last host that was tried failed.
        cause: String,
    },
    /// The claim is lost, and nothing was written.
    #[error("another daemon or program holds a lock in the database")]
    Busy,
    /// The database at this address had events, and has none now.
    #[error("{0} was emptied while the daemon ran; restore a backup")]
    Emptied(String),
    /// The state folder has lost this file, which held the store's address.
    #[error("the record is in PostgreSQL, and {}, which said where, is missing; name it with --store", .0.display())]
    NoPointer(PathBuf),
    /// The database could not hold every text that agents send.
    #[error("{place} has the encoding {encoding}; make a database with UTF8")]
    WrongEncoding {
        /// The address, without its password.
        place: String,
        /// As PostgreSQL names it.
        encoding: String,
    },
    /// Only a record in SQLite can be copied to a file.
    #[error("a record in PostgreSQL is backed up with `pg_dump --schema=remit`")]
    NotCopyable,
    /// This state folder has no record in SQLite to migrate.
    #[error("the record of {} is in PostgreSQL already", .0.display())]
    Migrated(PathBuf),
    /// A migration would mix two records at this address.
    #[error("{0} already holds a record; choose an empty database")]
    NotEmpty(String),
}

impl From<StoreError> for RpcError {
    fn from(error: StoreError) -> Self {
        Self::unavailable(error)
    }
}

/// What is wrong with the file that holds the key to the record's secrets.
#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("{} is missing, and the record's secrets are encrypted under it; put it back from a copy", .0.display())]
    Missing(PathBuf),
    #[error("{} is not the key that the record's secrets are encrypted under; put that one back from a copy", .0.display())]
    Wrong(PathBuf),
    #[error("{} is damaged: a key is 64 hex digits; put it back from a copy", .0.display())]
    Damaged(PathBuf),
    #[error(transparent)]
    File(FileError),
}

pub fn is_corruption(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt)
}
