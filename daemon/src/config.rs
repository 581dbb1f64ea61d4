//! What a daemon is started with.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use remit_shared::engine::ActivePolicy;
use remit_shared::policy::Policy;
use remit_shared::value::Protected;
use remit_shared::{Text, time};

use crate::model;
use crate::store::{PostgresUrl, shared_store};
use crate::webhook_url::WebhookUrl;

/// The settings of one daemon. Start from [`Config::new`], and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The policy's root file, which is watched. None for a daemon that takes its policy from a shared store.
    pub policy: Option<PathBuf>,
    /// The folder for the keys and the SQLite database. It is made if it is missing.
    pub state: PathBuf,
    /// Without it, the store is the one that the state folder holds or points to.
    pub store: Option<PostgresUrl>,
    /// Port 0 takes any free port.
    pub listen: SocketAddr,
    /// A Unix socket besides the state folder's, for other users.
    pub socket: Option<PathBuf>,
    /// Needed to listen beyond loopback.
    pub tls: Option<TlsFiles>,
    /// With PostgreSQL, the default flushes every commit.
    pub sync: SyncMode,
    /// By default, everything is kept.
    pub retention: Retention,
    /// Where held calls are posted.
    pub webhook: Option<WebhookConfig>,
}

impl Config {
    /// The settings of a daemon that has no TLS, and uses the state folder's store.
    pub fn new(policy: impl Into<Option<PathBuf>>, state: PathBuf, listen: SocketAddr) -> Self {
        let (store, socket, tls, sync, retention, webhook) = Default::default();
        Self { policy: policy.into(), state, store, listen, socket, tls, sync, retention, webhook }
    }

    /// The files that a daemon started with this would keep agents out of, under that policy.
    pub fn protected(&self, policy: &Policy) -> Protected {
        self.protected_under(Some(policy))
    }

    /// The policy's files, its model's folders, the state folder, the socket, the TLS files and the webhook's.
    pub(crate) fn protected_under(&self, policy: Option<&Policy>) -> Protected {
        let included = policy.iter().flat_map(|policy| policy.files.iter().skip(1)).map(|file| Path::new(&file.name));
        let model = policy.map(model::folders).unwrap_or_default();
        let tls = self.tls.iter().flat_map(|tls| [&tls.cert, &tls.key]);
        let store = self.store.clone().or_else(|| shared_store(&self.state).ok().flatten());
        let own = self.policy.iter().chain([&self.state]).chain(tls).chain(&self.socket);
        let own = own.chain(self.webhook.iter().flat_map(|webhook| &webhook.file));
        let own = own.chain(store.iter().flat_map(PostgresUrl::files)).map(PathBuf::as_path);
        let mut paths: Vec<_> =
            own.chain(included).chain(model.iter().map(PathBuf::as_path)).flat_map(spellings).collect();
        paths.dedup();
        Protected { paths }
    }

    pub(crate) fn activate(&self, policy: Policy) -> ActivePolicy {
        let protected = self.protected(&policy);
        ActivePolicy::new(policy, protected)
    }
}

/// The files for serving TLS, both in PEM form. They are read again when they change.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The daemon's certificate, followed by any intermediate ones.
    pub cert: PathBuf,
    /// Its private key, without a passphrase.
    pub key: PathBuf,
}

/// The receiver of held calls.
#[derive(Clone, Debug)]
pub struct WebhookConfig {
    /// It is never logged or recorded.
    pub url: WebhookUrl,
    /// The file that it was read from, which agents are kept out of.
    pub file: Option<PathBuf>,
}

/// Which commits are flushed to the disk before their replies leave. Any commit survives the daemon being killed; only
/// a flushed one, and those before it, survive a power cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SyncMode {
    /// Every commit, also one that only allows a `read`.
    Always,
    /// Those that allow anything but a `read`, or that take authority away.
    #[default]
    Effects,
    /// None: the system writes them when it will.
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

/// A path as it was named, and where its links lead.
pub(crate) fn spellings(path: &Path) -> impl Iterator<Item = Text> {
    let absolute = std::path::absolute(path).ok();
    // A file that is missing has no real path, though the nearest folder above it has.
    let real = absolute.as_deref().and_then(|path| {
        let (above, mut real) = path.ancestors().find_map(|above| Some((above, above.canonicalize().ok()?)))?;
        real.extend(path.strip_prefix(above).ok()?);
        Some(real)
    });
    absolute.into_iter().chain(real).map(|path| path.to_string_lossy().into())
}
