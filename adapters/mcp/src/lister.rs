//! Asks a server for its tools, in either generation of MCP. It calls none of them.

use std::io;
use std::time::Duration;

use remit_shared::json::{Json, JsonError, lenient};
use serde_json::{Map, Value, json};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::{self, Receiver};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::message::{self, FromClient, INITIALIZE, INITIALIZED, Id, LIST_TOOLS, METHOD_NOT_FOUND};
use crate::server::{Event, Server, ServerError, Upstream};
use crate::source;

/// The last version of MCP that starts with `initialize`, and the first that does not.
const HANDSHAKE_VERSION: &str = "2025-11-25";
const STATELESS_VERSION: &str = "2026-07-28";
/// How long the end of its log may take to arrive, once the server has ended.
const LOG_DEADLINE: Duration = Duration::from_secs(1);
const MAX_LOG_BYTES: usize = 600;

/// A running server that is being asked for its tools.
pub struct ToolLister {
    server: Server,
    log: ServerLog,
    last_id: u32,
    /// What each request must carry. It is known after the handshake.
    params: Option<Map<String, Value>>,
}

/// What a server writes to its standard error.
pub struct ServerLog(JoinHandle<String>);

/// Why a server's tools are not known. The message is to follow the server's name.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    /// The system would not run the program.
    #[error("cannot start it: {0}")]
    Start(#[from] io::Error),
    /// It started without pipes.
    #[error("cannot reach its standard streams")]
    NoStreams,
    /// Its output reached this many bytes, which was the limit.
    #[error("it wrote more than {} MiB", .0 >> 20)]
    TooMuchOutput(u64),
    /// Its output ended while a request was open.
    #[error("it ended before it listed its tools")]
    Ended,
    /// A remote server sent no response, for this cause.
    #[error("{0}")]
    Unanswered(String),
    /// A line looks like a message, and does not parse.
    #[error("its reply is not valid JSON: {0}")]
    Syntax(#[from] JsonError),
}

impl ToolLister {
    /// A local server may write less than `max_output_bytes` in all.
    pub fn start(server: Upstream, max_output_bytes: u64) -> Result<Self, ListError> {
        let (errors, log) = pipe::pipe()?;
        let server = Server::connect_with(server, max_output_bytes, errors.into_blocking_fd()?.into())?;
        Ok(Self { server, log: ServerLog(tokio::spawn(read_log(log))), last_id: 0, params: None })
    }

    /// The whole response to `tools/list`, which may be an error. The first page has no cursor.
    pub async fn page(&mut self, cursor: Option<&str>) -> Result<Json, ListError> {
        if self.params.is_none() {
            self.params = Some(self.handshake().await?);
        }
        let mut params = self.params.clone().unwrap_or_default();
        params.extend(cursor.map(|cursor| ("cursor".into(), cursor.into())));
        self.request(LIST_TOOLS, params.into()).await
    }

    /// Ends the server, and whatever it has started.
    pub async fn stop(self) -> ServerLog {
        self.server.stop().await;
        self.log
    }

    /// Returns the parameters that each later request must carry. A stateless server refuses `initialize`.
    async fn handshake(&mut self) -> Result<Map<String, Value>, ListError> {
        let client = json!({"name": "remit", "version": env!("CARGO_PKG_VERSION")});
        let offer = json!({"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client});
        if self.request(INITIALIZE, offer).await?.get("result").is_some() {
            self.send(json!({"jsonrpc": "2.0", "method": INITIALIZED}).to_string());
            return Ok(Map::new());
        }
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client,
        });
        Ok([("_meta".into(), meta)].into_iter().collect())
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Json, ListError> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        loop {
            let received = self.receive().await?;
            let Some(id) = received.get("id") else { continue };
            match (received.get("method").and_then(Json::scalar), Id::of(id)) {
                (None, _) if id.scalar().is_some_and(|id| *id == self.last_id.to_string()) => return Ok(received),
                (None, _) => {}
                (Some(asked), Some(id)) if asked == "ping" => self.send(message::response(&id, "{}")),
                (Some(_), id) => self.send(message::error(id.as_ref(), METHOD_NOT_FOUND, "Method not found")),
            }
        }
    }

    fn send(&self, line: String) {
        self.server.send(FromClient::own(line));
    }

    async fn receive(&mut self) -> Result<Json, ListError> {
        loop {
            match self.server.next().await {
                Event::Message(line) if line.contains("\"jsonrpc\"") && line.trim_start().starts_with('{') => {
                    return Ok(lenient::parse(&line)?);
                }
                Event::NotRun(line) => {
                    return Err(ListError::Unanswered(
                        source::text_at(&line, &["error", "message"]).unwrap_or_default().into(),
                    ));
                }
                Event::Unanswered { cause, .. } => return Err(ListError::Unanswered(cause)),
                Event::Gone(cause) => return Err(cause.into()),
                // Many servers print a banner among their messages.
                _ => {}
            }
        }
    }
}

impl ServerLog {
    /// Its last few hundred bytes, on one line. `None` if it is empty, or if something still holds it open.
    pub async fn end(self) -> Option<String> {
        timeout(LOG_DEADLINE, self.0).await.ok()?.ok().filter(|end| !end.is_empty())
    }
}

impl From<ServerError> for ListError {
    fn from(error: ServerError) -> Self {
        match error {
            ServerError::Start(_, cause) => Self::Start(cause),
            ServerError::NoStreams => Self::NoStreams,
            ServerError::TooMuchOutput(limit) => Self::TooMuchOutput(limit),
            ServerError::BadUrl | ServerError::NoHttpClient(_) => Self::Unanswered(error.to_string()),
            _ => Self::Ended,
        }
    }
}

async fn read_log(mut errors: Receiver) -> String {
    let mut log = Vec::new();
    while errors.read_buf(&mut log).await.is_ok_and(|length| length > 0) {
        log.drain(..log.len().saturating_sub(MAX_LOG_BYTES));
        log.reserve(8 << 10);
    }
    String::from_utf8_lossy(&log).split_whitespace().collect::<Vec<_>>().join(" ")
}
