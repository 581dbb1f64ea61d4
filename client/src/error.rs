//! Why a request has no result, in words that can be shown to a person as they are.

use std::path::PathBuf;
use std::time::Duration;

use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::visible::Visible;

/// Why a request has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No folder was named, and the platform has no usual one.
    #[error("this system has no state folder; name one with --state or REMIT_STATE")]
    NoStateDir,
    /// Nothing was sent.
    #[error(
        "no daemon is running at {} ({}); start one with `remit serve --policy FILE`",
        Visible(place),
        Visible(cause)
    )]
    NoDaemon {
        /// The address that was tried, or the state folder if that holds no key.
        place: String,
        /// What the system said.
        cause: String,
    },
    /// A key or a CA's certificate cannot be read.
    #[error("cannot read {}: {cause}", Visible(path.display()))]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said, or what is wrong with the content.
        cause: String,
    },
    /// The address cannot be parsed, or the server there has no such path.
    #[error("\"{}\" is not a daemon's address, which looks like unix:PATH, ws://127.0.0.1:7341/v1 or wss://HOST:7341/v1", Visible(.0))]
    BadUrl(String),
    /// The address is `ws://` on another machine. No connection was made.
    #[error("{} is not on loopback, and the key would cross the network in the clear; use wss://", Visible(.0))]
    Cleartext(String),
    /// The key was not sent.
    #[error("cannot verify the daemon at {}: {}", Visible(url), Visible(cause))]
    Unverified {
        /// The daemon's address.
        url: String,
        /// What is wrong with its certificate, or with the handshake.
        cause: String,
    },
    /// No request was sent.
    #[error("the daemon at {} refused the connection: {}", Visible(url), Visible(reason))]
    Refused {
        /// The daemon's address.
        url: String,
        /// The first line of its answer, or else the HTTP status.
        reason: String,
    },
    /// The daemon answered the handshake with 401 or 403, or the key cannot stand in a header.
    #[error("the daemon at {} does not accept this key; it may be revoked, or belong to another daemon", Visible(url))]
    BadKey {
        /// The daemon's address.
        url: String,
    },
    /// The request, of this many bytes, was not sent.
    #[error("the request is {0} bytes long, and the daemon takes at most {MAX_MESSAGE_BYTES}")]
    TooLarge(usize),
    /// The daemon may or may not have acted on the request.
    #[error("the connection to the daemon broke before it answered")]
    Lost,
    /// The daemon may or may not have acted on the request.
    #[error("the daemon did not answer within {} seconds", .0.as_secs())]
    TimedOut(Duration),
    /// A request cannot be written, or a reply cannot be read.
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
