//! Why a request has no result, in words that can be shown to a person as they are.

use std::path::PathBuf;
use std::time::Duration;

use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::visible::Visible;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("this system has no state folder; name one with --state or REMIT_STATE")]
    NoStateDir,
    /// Nothing was sent. `place` is the address that was tried, or the state folder if that holds no key.
    #[error(
        "no daemon is running at {} ({}); start one with `remit serve --policy FILE`",
        Visible(place),
        Visible(cause)
    )]
    NoDaemon { place: String, cause: String },
    #[error("cannot read {}: {cause}", Visible(path.display()))]
    Unreadable { path: PathBuf, cause: String },
    #[error("\"{}\" is not a daemon's address, which looks like unix:PATH, ws://127.0.0.1:7341/v1 or wss://HOST:7341/v1", Visible(.0))]
    BadUrl(String),
    #[error("{} is not on loopback, and the key would cross the network in the clear; use wss://", Visible(.0))]
    Cleartext(String),
    /// The key was not sent.
    #[error("cannot verify the daemon at {}: {}", Visible(url), Visible(cause))]
    Unverified { url: String, cause: String },
    /// No request was sent.
    #[error("the daemon at {} refused the connection: {}", Visible(url), Visible(reason))]
    Refused { url: String, reason: String },
    #[error("the daemon at {} does not accept this key; it may be revoked, or belong to another daemon", Visible(url))]
    BadKey { url: String },
    #[error("the request is {0} bytes long, and the daemon takes at most {MAX_MESSAGE_BYTES}")]
    TooLarge(usize),
    /// The daemon may or may not have acted on the request.
    #[error("the connection to the daemon broke before it answered")]
    Lost,
    /// The daemon may or may not have acted on the request.
    #[error("the daemon did not answer within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    #[error("a message does not fit the protocol, so the daemon may be of another version: {}", Visible(.0))]
    Malformed(String),
    /// The daemon answered with an error.
    #[error("{}", Visible(.0))]
    Rpc(RpcError),
}

impl Error {
    /// Whether a daemon that restarts, is full or has lost its store for a moment would explain it.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Lost | Self::NoDaemon { .. } | Self::Refused { .. })
            || matches!(self, Self::Rpc(error) if error.is_unavailable())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}
