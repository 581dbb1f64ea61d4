//! The real server, behind one pair of channels whether it is a process or a URL.

mod channel;
mod headers;
mod http;
mod local;
mod remote;
mod stream;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

pub use self::channel::{Event, ServerError};
use self::channel::{Events, Outbox};
pub use self::headers::{Header, HeaderError};
use self::http::Http;
use crate::message::FromClient;
use crate::oauth::OAuth;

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
        /// Variables to set, besides those that it inherits.
        env: Vec<(String, String)>,
    },
    /// A server that speaks streamable HTTP.
    Remote {
        /// Starts with `https://` or `http://`. Redirects are followed only within its origin.
        url: String,
        /// Sent with every request.
        headers: Vec<Header>,
        /// For a server that asks for it, unless `headers` has `Authorization`.
        oauth: OAuth,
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
        Self::connect_with(upstream, u64::MAX, Stdio::inherit())
    }

    /// A local server may write less than `max_output_bytes` in all, and its log goes to `errors`.
    pub fn connect_with(upstream: Upstream, max_output_bytes: u64, errors: Stdio) -> Result<Self, ServerError> {
        match upstream {
            Upstream::Local { program, args, cwd, env } => {
                let mut command = Command::new(program);
                command.args(args).current_dir(cwd).envs(env).stderr(errors);
                Self::over(|outbox, events| local::start(command, max_output_bytes, outbox, events))
            }
            Upstream::Remote { url, headers, oauth } => {
                Self::over(|outbox, events| Ok(remote::start(Http::new(&url, headers, oauth)?, outbox, events)))
            }
        }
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
