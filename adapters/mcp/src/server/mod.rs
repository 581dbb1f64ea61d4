//! The real server, behind one pair of channels whether it is a process or a URL.

mod headers;
mod http;
mod local;
mod process;
mod remote;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::JoinHandle;

pub use headers::Header;
pub use process::ServerProcess;

use crate::message::{FromClient, Id};

/// The longest message that a server may send.
const MAX_REPLY_BYTES: usize = 64 << 20;
/// How long a server has to wind up.
const GRACE: Duration = Duration::from_secs(1);

pub enum Upstream {
    Local { program: OsString, args: Vec<OsString>, cwd: PathBuf },
    Remote { url: String, headers: Vec<Header> },
}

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
    Gone(String),
}

pub struct Server {
    /// Unbounded, so that a server that writes before it reads cannot deadlock with the proxy.
    outbox: mpsc::UnboundedSender<FromClient>,
    events: mpsc::Receiver<Event>,
    task: JoinHandle<()>,
}

type Outbox = mpsc::UnboundedReceiver<FromClient>;
type Events = mpsc::Sender<Event>;

impl Server {
    pub fn start(upstream: Upstream) -> Result<Self, String> {
        let ((outbox, unsent), (heard, events)) = (mpsc::unbounded_channel(), mpsc::channel(16));
        let task = match upstream {
            Upstream::Local { program, args, cwd } => local::start(&program, &args, &cwd, unsent, heard)?,
            Upstream::Remote { url, headers } => remote::start(&url, headers, unsent, heard)?,
        };
        Ok(Self { outbox, events, task })
    }

    /// A server that has gone is noticed by `next`.
    pub fn send(&self, message: FromClient) {
        let _ = self.outbox.send(message);
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or_else(|| Event::Gone("the server has gone".into()))
    }

    pub async fn stop(self) {
        let Self { outbox, events, task } = self;
        drop((outbox, events));
        let _ = task.await;
    }
}

fn too_long() -> String {
    format!("the server sent a message of over {} MiB", MAX_REPLY_BYTES >> 20)
}
