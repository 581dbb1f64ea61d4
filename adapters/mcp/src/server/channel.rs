//! The pair of channels that each transport serves, and how a connection can fail.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::message::{FromClient, Id};

/// The longest message that a server may send.
pub const MAX_REPLY_BYTES: usize = 64 << 20;
/// How long a server has to finish, once it is told to stop.
pub const GRACE: Duration = Duration::from_secs(1);

/// What is to be sent to the server.
pub type Outbox = mpsc::UnboundedReceiver<FromClient>;
pub type Events = mpsc::Sender<Event>;

pub enum Event {
    Message(String),
    /// The response to a request that the server certainly did not act on.
    NotRun(String),
    /// No response will come. `body` is what the server sent in place of one.
    Unanswered {
        id: Id,
        cause: String,
        body: Option<String>,
    },
    Gone(ServerError),
}

/// Why there is no connection to a server, or none any more.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    /// The program, and what the system said when asked to run it.
    #[error("cannot start {}: {}", .0.display(), .1)]
    Start(OsString, io::Error),
    /// The process started without pipes.
    #[error("cannot reach the server's streams")]
    NoStreams,
    /// The URL is left out, since it may hold a key.
    #[error("`--upstream` takes a URL that starts with https:// or http://")]
    BadUrl,
    /// The HTTP library's causes, outermost first, for having no client to give.
    #[error("{0}")]
    NoHttpClient(String),
    /// The process closed its output and exited.
    #[error("the server ended ({0})")]
    Ended(ExitStatus),
    /// The process still runs.
    #[error("the server closed its output")]
    ClosedOutput,
    /// The transport stopped without giving a cause.
    #[error("the server has gone")]
    Gone,
    /// One message passed the limit.
    #[error("the server sent a message of over {} MiB", MAX_REPLY_BYTES >> 20)]
    MessageTooLong,
    /// All its messages together reached this many bytes, which was their limit.
    #[error("the server wrote more than {} MiB", .0 >> 20)]
    TooMuchOutput(u64),
}

/// Ready a moment after the last reader of events has left, so that a server that is stuck cannot keep Remit running.
pub async fn overdue(events: &Events) {
    events.closed().await;
    sleep(GRACE).await;
}
