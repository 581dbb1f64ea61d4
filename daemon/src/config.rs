//! What a daemon is started with.

use std::net::SocketAddr;
use std::path::PathBuf;

use remit_shared::time;

use crate::PostgresUrl;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// None for a daemon that takes its policy from a shared store.
    pub policy: Option<PathBuf>,
    pub state: PathBuf,
    /// Without it, the store is the one that the state folder holds or points to.
    pub store: Option<PostgresUrl>,
    pub listen: SocketAddr,
    /// A Unix socket besides the state folder's, for other users.
    pub socket: Option<PathBuf>,
    /// Needed to listen beyond loopback.
    pub tls: Option<TlsFiles>,
    pub sync: SyncMode,
    pub retention: Retention,
}

impl Config {
    pub fn new(policy: impl Into<Option<PathBuf>>, state: PathBuf, listen: SocketAddr) -> Self {
        let (store, socket, tls, sync, retention) = Default::default();
        Self { policy: policy.into(), state, store, listen, socket, tls, sync, retention }
    }
}

/// Both in PEM form. They are read again when they change.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The daemon's certificate, followed by any intermediate ones.
    pub cert: PathBuf,
    pub key: PathBuf,
}

/// Which commits are flushed to the disk before their replies leave. Any commit survives the daemon being killed; only
/// a flushed one, and those before it, survive a power cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SyncMode {
    Always,
    /// Those that allow anything but a `read`, or that take authority away.
    #[default]
    Effects,
    Never,
}

/// How long after a session's end its parts are kept. None is for ever.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retention {
    /// Its arguments and results.
    pub erase_after: Option<time::Duration>,
    /// All of it.
    pub prune_after: Option<time::Duration>,
}
