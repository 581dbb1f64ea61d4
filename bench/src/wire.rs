//! The clients. Each does as little as its protocol allows, since they share the cores with the server.

use anyhow::{Context, Result, ensure};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::tungstenite::{ClientRequestBuilder, Message, Utf8Bytes};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use crate::floor::socket_config;
use crate::servers::{Kind, Server};
use crate::transport::{Address, Stream};
use crate::workload::{CHAIN, Payout, TASK};

pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work)
}

pub struct Socket(Box<WebSocketStream<Stream>>);

/// The tokens of a session's first and last agents.
#[derive(Clone)]
pub struct Team {
    pub lead: String,
    pub payer: String,
}

pub enum Client {
    Remit(Socket, Team),
    Opa(Stream, Vec<u8>),
    Floor(Socket),
}

impl Socket {
    pub async fn connect(address: &Address, key: &str) -> Result<Self> {
        let request = ClientRequestBuilder::new("ws://localhost/v1".parse()?);
        let request = request.with_header("Authorization", format!("Bearer {key}"));
        Ok(Self(Box::new(client_async_with_config(request, address.connect().await?, Some(socket_config())).await?.0)))
    }

    pub async fn exchange(&mut self, method: &str, params: &str) -> Result<Utf8Bytes> {
        self.0
            .send(Message::text(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{params}}}"#)))
            .await?;
        loop {
            if let Message::Text(reply) = self.0.next().await.context("the server hung up")?? {
                return Ok(reply);
            }
        }
    }

    pub async fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        let reply: Value = serde_json::from_str(&self.exchange(method, &params.to_string()).await?)?;
        reply.get("result").cloned().with_context(|| format!("{method} failed: {reply}"))
    }

    pub async fn open(&mut self) -> Result<Team> {
        let token = |admitted: Value| admitted["token"].as_str().map(String::from).context("no token");
        let lead = token(self.ask("session.open", json!({"role": CHAIN[0], "task": TASK})).await?)?;
        let mut payer = lead.clone();
        for role in &CHAIN[1..] {
            payer = token(self.ask("agent.delegate", json!({"token": payer, "role": role})).await?)?;
        }
        Ok(Team { lead, payer })
    }

    pub async fn allows(&mut self, team: &Team, payout: &Payout) -> Result<bool> {
        let params = payout.for_remit(if payout.by_payer { &team.payer } else { &team.lead });
        Ok(self.exchange("call.authorize", &params).await?.contains(r#""result":{"verdict":"allow""#))
    }

    pub async fn report(&mut self, team: &Team, payout: &Payout) -> Result<()> {
        let params = format!(r#"{{"token":"{}","call":"{}","outcome":"ok"}}"#, team.payer, payout.call());
        let reply = self.exchange("call.report", &params).await?;
        ensure!(reply.contains(r#""result":{}"#), "a report failed: {reply}");
        Ok(())
    }
}

impl Client {
    pub async fn connect(server: &Server) -> Result<Self> {
        Ok(match server.kind {
            Kind::Opa => Self::Opa(server.address.connect().await?, Vec::with_capacity(4096)),
            Kind::Floor { .. } => Self::Floor(Socket::connect(&server.address, "none").await?),
            Kind::Remit { .. } => {
                let mut socket = Socket::connect(&server.address, &server.key("agent")?).await?;
                let team = socket.open().await?;
                Self::Remit(socket, team)
            }
        })
    }

    pub async fn allows(&mut self, payout: &Payout) -> Result<bool> {
        match self {
            Self::Remit(socket, team) => socket.allows(team, payout).await,
            Self::Floor(socket) => {
                socket.exchange("call.authorize", &payout.for_remit(&"t".repeat(56))).await.map(|_| true)
            }
            Self::Opa(stream, buffer) => post(stream, buffer, payout).await,
        }
    }

    /// Only Remit is told how a call went.
    pub async fn finish(&mut self, payout: &Payout) -> Result<()> {
        if let Self::Remit(socket, team) = self { socket.report(team, payout).await } else { Ok(()) }
    }

    pub async fn close(self) -> Result<()> {
        if let Self::Remit(mut socket, team) = self {
            socket.ask("agent.close", json!({"token": team.lead})).await?;
        }
        Ok(())
    }
}

/// OPA's leanest route, on a connection that is kept open: the body is the input, and the reply is the bare verdict.
async fn post(stream: &mut Stream, buffer: &mut Vec<u8>, payout: &Payout) -> Result<bool> {
    let (tool, body) = (payout.tool, payout.for_peers());
    let head = format!("POST /v0/data/tools/{tool}/allow HTTP/1.1\r\nHost: opa\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await?;
    buffer.clear();
    loop {
        ensure!(stream.read_buf(buffer).await? > 0, "OPA hung up");
        let mut headers = [httparse::EMPTY_HEADER; 8];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(start) = response.parse(buffer)? else { continue };
        let length = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
        if buffer.len() >= start + str::from_utf8(length.context("no length")?.value)?.parse::<usize>()? {
            return Ok(buffer[start..].trim_ascii() == b"true");
        }
    }
}
