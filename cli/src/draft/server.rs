//! Asks a stdio MCP server for its tools. It calls none of them.

use std::ffi::OsString;
use std::process::Stdio;
use std::time::Duration;

use remit_mcp::ServerProcess;
use remit_shared::json::{Json, lenient};
use remit_shared::time;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Take};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::listing::{Listing, MAX_LISTING_BYTES};

/// The last version of MCP that starts with `initialize`, and the first that does not.
const HANDSHAKE_VERSION: &str = "2025-11-25";
const STATELESS_VERSION: &str = "2026-07-28";
/// How long the end of its log may take to arrive, once the server has ended.
const LOG_DEADLINE: Duration = Duration::from_secs(1);
const MAX_LOG_BYTES: usize = 600;

pub async fn list_tools(program: &OsString, args: &[OsString], deadline: time::Duration) -> Result<Listing, String> {
    let mut process = ServerProcess::start(Command::new(program).args(args).stderr(Stdio::piped()))
        .map_err(|cause| format!("cannot start it: {cause}"))?;
    let child = &mut process.child;
    let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err("cannot reach its standard streams".into());
    };
    let log = tokio::spawn(end_of_log(errors));
    let server = Server { input, output: BufReader::new(output).take(MAX_LISTING_BYTES), last_id: 0 };
    let listed = timeout(deadline.into(), server.list()).await;
    process.end().await;
    let cause = match listed {
        Ok(Ok(listing)) => return Ok(listing),
        Ok(Err(cause)) => cause,
        Err(_) => format!("it did not list its tools within {deadline}; `--timeout` gives it longer"),
    };
    match timeout(LOG_DEADLINE, log).await {
        Ok(Ok(log)) if !log.is_empty() => Err(format!("{cause}. Its log ends: {log}")),
        _ => Err(cause),
    }
}

struct Server {
    input: ChildStdin,
    output: Take<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Server {
    async fn list(mut self) -> Result<Listing, String> {
        let mut params = self.greet().await?;
        let mut listing = Listing::default();
        loop {
            let asked = listing.cursor.clone();
            listing.add(&self.request("tools/list", json!(params)).await?)?;
            match &listing.cursor {
                None => return Ok(listing),
                same if *same == asked => return Err("it gave the same page cursor twice".into()),
                Some(cursor) => params.insert("cursor".into(), json!(cursor)),
            };
        }
    }

    /// Returns the parameters that each later request must carry. A stateless server refuses `initialize`.
    async fn greet(&mut self) -> Result<serde_json::Map<String, Value>, String> {
        let client = json!({"name": "remit", "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client});
        if self.request("initialize", hello).await?.get("result").is_some() {
            self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string()).await;
            return Ok(serde_json::Map::new());
        }
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": client,
        });
        Ok([("_meta".into(), meta)].into_iter().collect())
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Json, String> {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string()).await;
        loop {
            let message = self.receive().await?;
            match (message.get("id"), message.get("method").and_then(Json::scalar)) {
                (Some(id), None) if id.scalar().is_some_and(|id| *id == self.last_id.to_string()) => {
                    return Ok(message);
                }
                (Some(id), Some(asked)) => {
                    let refusal = r#""error":{"code":-32601,"message":"Method not found"}"#;
                    let answer = if asked == "ping" { r#""result":{}"# } else { refusal };
                    self.send(format!(r#"{{"jsonrpc":"2.0","id":{id},{answer}}}"#)).await;
                }
                _ => {}
            }
        }
    }

    /// A server that has gone is noticed by `receive`.
    async fn send(&mut self, message: String) {
        let _ = self.input.write_all((message + "\n").as_bytes()).await;
    }

    async fn receive(&mut self) -> Result<Json, String> {
        loop {
            let mut line = Vec::new();
            let length = self.output.read_until(b'\n', &mut line).await.map_err(|cause| cause.to_string())?;
            if self.output.limit() == 0 {
                return Err(format!("it wrote more than {} MiB", MAX_LISTING_BYTES >> 20));
            }
            if length == 0 {
                return Err("it ended before it listed its tools".into());
            }
            // Many servers print a banner among their messages.
            let line = String::from_utf8_lossy(&line);
            if line.contains("\"jsonrpc\"") && line.trim_start().starts_with('{') {
                return lenient::parse(&line).map_err(|cause| format!("its reply is not valid JSON: {cause}"));
            }
        }
    }
}

async fn end_of_log(mut errors: ChildStderr) -> String {
    let mut log = Vec::new();
    while errors.read_buf(&mut log).await.is_ok_and(|length| length > 0) {
        log.drain(..log.len().saturating_sub(MAX_LOG_BYTES));
        log.reserve(8 << 10);
    }
    String::from_utf8_lossy(&log).split_whitespace().collect::<Vec<_>>().join(" ")
}
