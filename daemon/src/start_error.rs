//! Why a daemon does not start.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::policy_file::{PolicyFileError, StoredPolicyError};
use crate::state_folder::{FileError, FolderError};
use crate::store::StoreError;

/// Why a daemon cannot start, or a record cannot be migrated. Each message says what to do about it, where that is
/// known.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// No file was given, and no shared store holds a policy.
    #[error("there is no policy; give one with --policy FILE")]
    NoPolicy,
    /// Another daemon put it in force, perhaps a newer one or one with a model that this one lacks.
    #[error("cannot load the policy that is in force in the store: {0}")]
    StoredPolicy(StoredPolicyError),
    /// A shared store was named for this state folder, which still has its own record.
    #[error("{} has a record in SQLite, whose spending and keys would be forgotten; move it with `remit migrate`, or choose a new folder with --state", .0.display())]
    Unmigrated(PathBuf),
    /// The text says which database is missing or empty.
    #[error(
        "the state folder had a record, but {0}. Put it back, or restore a backup. To start afresh, forgetting all \
         spending and idempotency keys, use a new state folder"
    )]
    RecordLost(String),
    /// This database ends before the position that the state folder last noted.
    #[error(
        "{} lacks the latest events: remit.db-wal was lost, or the database was replaced. Put them back. To carry on \
         without those events, copy remit.db and the key files to a new state folder",
        .0.display()
    )]
    EventsLost(PathBuf),
    /// The policy file does not load.
    #[error(transparent)]
    Policy(#[from] PolicyFileError),
    /// The store cannot be opened, or does not take the first commit.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The state folder cannot be made or locked.
    #[error(transparent)]
    Folder(#[from] FolderError),
    /// A file in the state folder, or a TLS file, cannot be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// As it was named, with no link followed.
        path: PathBuf,
        /// The system's error, or what is wrong with the file's content.
        cause: std::io::Error,
    },
    /// The TCP port cannot be bound.
    #[error("cannot listen on {address}: {cause}; choose another address with --listen")]
    Listen {
        /// As it was configured.
        address: SocketAddr,
        /// Most often, that the port is in use.
        cause: std::io::Error,
    },
    /// A Unix socket cannot be made.
    #[error("cannot listen on {}: {cause}", path.display())]
    Socket {
        /// The state folder's socket, or the one that was configured.
        path: PathBuf,
        /// The system's error, or why the place is not safe.
        cause: std::io::Error,
    },
    /// Other machines could reach this address, and there is no certificate.
    #[error(
        "{0} is not a loopback address, and keys would cross the network in the clear; add --tls-cert and --tls-key"
    )]
    NotLoopback(SocketAddr),
    /// The system gives no more watches, or none on that folder.
    #[error("cannot watch the policy file: {0}")]
    Watch(#[from] notify::Error),
    /// A thread or another resource of the system cannot be had.
    #[error("cannot start: {0}")]
    System(#[from] std::io::Error),
}

impl From<FileError> for StartError {
    fn from(FileError { path, cause }: FileError) -> Self {
        Self::File { path, cause }
    }
}
