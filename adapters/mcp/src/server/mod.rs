//! The real server, behind one pair of channels whether it is a process or a URL.

mod channel;
mod headers;
mod http;
mod local;
mod remote;

use std::ffi::OsString;
use std::path::PathBuf;

use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

pub use self::channel::{Event, ServerError};
use self::channel::{Events, Outbox};
pub use self::headers::{Header, HeaderError};
use crate::message::FromClient;

/// The server that the proxy stands before.
pub enum Upstream {
    /// A stdio server, which the proxy starts and ends.
    Local {
        /// Looked for on the `PATH`, if it is a bare name.
        program: OsString,
        /// Passed as they are, with no shell.
        args: Vec<OsString>,
        /// The folder that it starts in.
        cwd: PathBuf,
    },
    /// A server that speaks streamable HTTP.
    Remote {
        /// Starts with `https://` or `http://`. Redirects are followed only within its origin.
        url: String,
        /// Sent with every request.
        headers: Vec<Header>,
    },
}

/// A connection to a server.
pub struct Server {
    /// Unbounded, so that a server that writes before it reads cannot deadlock with the proxy.
    outbox: mpsc::UnboundedSender<FromClient>,
    events: mpsc::Receiver<Event>,
    task: JoinHandle<()>,
}

impl Server {
    pub fn connect(upstream: Upstream) -> Result<Self, ServerError> {
        match upstream {
            Upstream::Local { program, args, cwd } => {
                let mut command = Command::new(program);
                command.args(args).current_dir(cwd);
                Self::spawn(command, u64::MAX)
            }
            Upstream::Remote { url, headers } => {
                Self::over(|outbox, events| remote::start(&url, headers, outbox, events))
            }
        }
    }

    /// Starts a stdio server, which may write less than `max_output_bytes` in all.
    pub fn spawn(command: Command, max_output_bytes: u64) -> Result<Self, ServerError> {
        Self::over(|outbox, events| local::start(command, max_output_bytes, outbox, events))
    }

    /// A server that has gone is noticed by `next`.
    pub fn send(&self, message: FromClient) {
        let _ = self.outbox.send(message);
    }

    pub async fn next(&mut self) -> Event {
        self.events.recv().await.unwrap_or(Event::Gone(ServerError::Gone))
    }

    pub async fn stop(self) {
        let Self { outbox, events, task } = self;
        drop((outbox, events));
        let _ = task.await;
    }

    fn over(
        transport: impl FnOnce(Outbox, Events) -> Result<JoinHandle<()>, ServerError>,
    ) -> Result<Self, ServerError> {
        let ((outbox, unsent), (received, events)) = (mpsc::unbounded_channel(), mpsc::channel(16));
        Ok(Self { outbox, events, task: transport(unsent, received)? })
    }
}
