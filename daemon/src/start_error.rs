//! Why a daemon does not start.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::{PolicyFileError, StoreError};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    #[error("there is no policy; give one with --policy FILE")]
    NoPolicy,
    #[error("cannot load the policy that is in force in the store: {0}")]
    StoredPolicy(String),
    #[error("{} has a record in SQLite, whose spending and keys would be forgotten; move it with `remit migrate`, or choose a new folder with --state", .0.display())]
    Unmigrated(PathBuf),
    #[error(
        "the state folder had a record, but {0}. Put it back, or restore a backup. To start afresh, forgetting all \
         spending and idempotency keys, use a new state folder"
    )]
    RecordLost(String),
    #[error(
        "{} lacks the latest events: remit.db-wal was lost, or the database was replaced. Put them back. To carry on \
         without those events, copy remit.db and the key files to a new state folder",
        .0.display()
    )]
    EventsLost(PathBuf),
    #[error(transparent)]
    Policy(#[from] PolicyFileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("another daemon is using the state folder {}; stop it, or choose another with --state", .0.display())]
    FolderInUse(PathBuf),
    #[error("other users can read the state folder {}; run `chmod 700` on it, or choose a new one with --state", .0.display())]
    FolderShared(PathBuf),
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("cannot listen on {address}: {cause}; choose another address with --listen")]
    Listen { address: SocketAddr, cause: std::io::Error },
    #[error("cannot listen on {}: {cause}", path.display())]
    Socket { path: PathBuf, cause: std::io::Error },
    #[error(
        "{0} is not a loopback address, and keys would cross the network in the clear; add --tls-cert and --tls-key"
    )]
    NotLoopback(SocketAddr),
    #[error("cannot watch the policy file: {0}")]
    Watch(#[from] notify::Error),
    #[error("cannot start: {0}")]
    System(#[from] std::io::Error),
}
