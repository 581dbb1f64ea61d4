//! A server that speaks streamable HTTP, with a session (to 2025-11-25) or without (from 2026-07-28).

use std::collections::HashMap;
use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Outcome;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url, redirect};
use sse_stream::SseByteStream;
use tokio::task::{AbortHandle, JoinHandle, JoinSet};
use tokio::time::sleep;

use super::headers::{Header, mirrored};
use super::{Event, Events, MAX_REPLY_BYTES, Outbox, too_long};
use crate::log;
use crate::message::{self, CALL_TOOL, CANCELLED, FromClient, FromServer, Id, LIST_TOOLS};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const EVENT_STREAM: &str = "text/event-stream";
/// For connecting, and for the receipt of a message that has no response.
const PATIENCE: Duration = Duration::from_secs(10);
const REOPEN_AFTER: Duration = Duration::from_secs(1);

struct Remote {
    http: Client,
    url: Url,
    events: Events,
    learnt: Mutex<Learnt>,
}

#[derive(Default)]
struct Learnt {
    /// The session and version that `initialize` settled.
    handshake: HeaderMap,
    /// The version of the last request, if that was stateless. Notifications do not name theirs.
    stateless: Option<Text>,
    /// By tool. They say which arguments are repeated as headers.
    schemas: HashMap<Text, Json>,
}

pub fn start(url: &str, headers: Vec<Header>, outbox: Outbox, events: Events) -> Result<JoinHandle<()>, String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("`--upstream` takes a URL that starts with https:// or http://")?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = Client::builder()
        .user_agent(concat!("remit/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers.into_iter().map(|Header(name, value)| (name, value)).collect())
        // A redirect would take the user's headers to another host.
        .redirect(redirect::Policy::none())
        .connect_timeout(PATIENCE);
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        http = http.no_proxy();
    }
    let remote = Remote { http: http.build().map_err(explained)?, url, events, learnt: Mutex::default() };
    Ok(tokio::spawn(Arc::new(remote).serve(outbox)))
}

impl Remote {
    async fn serve(self: Arc<Self>, mut outbox: Outbox) {
        let (mut tasks, mut streams) = (JoinSet::new(), HashMap::<Id, AbortHandle>::new());
        while let Some(message) = outbox.recv().await {
            while tasks.try_join_next().is_some() {}
            streams.retain(|_, stream| !stream.is_finished());
            let post = self.post(&message);
            if let Some(id) = message.id.clone() {
                streams.insert(id.clone(), tasks.spawn(self.clone().exchange(post, message, id)));
                continue;
            }
            if message.method() == CANCELLED {
                let id = message.param("requestId").and_then(Id::of);
                id.and_then(|id| streams.remove(&id)).inspect(|stream| stream.abort());
                // There, closing the stream is the cancellation.
                if self.learnt().stateless.is_some() {
                    continue;
                }
            }
            // Awaited, since a server refuses requests that overtake `notifications/initialized`.
            if let Err(cause) = post.timeout(PATIENCE).send().await.and_then(Response::error_for_status) {
                log(format!("the server did not take a message: {}", explained(cause)));
            } else if message.method() == "notifications/initialized" {
                tasks.spawn(self.clone().listen());
            }
        }
        if self.learnt().handshake.contains_key(SESSION) {
            let _ = self.in_session(Method::DELETE).send().await;
        }
    }

    fn post(&self, message: &FromClient) -> RequestBuilder {
        let mut learnt = self.learnt();
        if message.id.is_some() {
            learnt.stateless = message.meta("io.modelcontextprotocol/protocolVersion").cloned();
        }
        if message.method() == "initialize" {
            learnt.handshake.clear();
        }
        let post = self.http.post(self.url.clone()).body(message.line.clone());
        let post = post.header(CONTENT_TYPE, "application/json").header(ACCEPT, "application/json, text/event-stream");
        let Some(version) = &learnt.stateless else { return post.headers(learnt.handshake.clone()) };
        let tool = message.param("name").and_then(Json::scalar).filter(|_| message.method() == CALL_TOOL);
        let schema = tool.and_then(|tool| learnt.schemas.get(tool));
        post.header(VERSION, version.as_str()).headers(mirrored(message, schema))
    }

    async fn exchange(self: Arc<Self>, post: RequestBuilder, request: FromClient, id: Id) {
        let event = match post.send().await {
            Ok(response) => match self.answer(response, &request, &id).await {
                Ok(line) => Event::Message(line),
                Err(cause) => Event::Unanswered { id, outcome: Outcome::Unknown, cause },
            },
            Err(cause) => {
                let outcome = if cause.is_connect() { request.outcome_if_unsent() } else { Outcome::Unknown };
                Event::Unanswered { id, outcome, cause: explained(cause) }
            }
        };
        let _ = self.events.send(event).await;
    }

    async fn answer(&self, response: Response, request: &FromClient, id: &Id) -> Result<String, String> {
        let status = response.status();
        if let Some(session) = response.headers().get(SESSION).filter(|_| request.method() == "initialize") {
            self.learnt().handshake.insert(SESSION, session.clone());
        }
        let line = if is_stream(&response) {
            self.follow(response, Some(id)).await?
        } else {
            message::one_line(&body(response).await?)
        };
        if !answers(&line, id) {
            let advice = match status {
                StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "; check the proxy's `--header`",
                StatusCode::NOT_FOUND => "; check the URL, or reconnect if the server has ended its session",
                _ if status.is_redirection() => "; give `--upstream` the final URL",
                _ => "",
            };
            return Err(format!("the server sent HTTP {status} {line:.200}{advice}"));
        }
        self.learn(request.method(), &line);
        Ok(line)
    }

    fn learn(&self, method: &str, line: &str) {
        let Some(Ok(response)) = matches!(method, "initialize" | LIST_TOOLS).then(|| Json::parse(line)) else { return };
        let mut learnt = self.learnt();
        let version = response.get("result").and_then(|result| result.get("protocolVersion")?.scalar());
        if let Some(Ok(version)) = version.map(|version| HeaderValue::from_str(version)) {
            learnt.handshake.insert(VERSION, version);
        }
        let schema = |tool: &Json| Some((tool.get("name")?.scalar()?.clone(), tool.get("inputSchema")?.clone()));
        learnt.schemas.extend(message::listed(&response).iter().filter_map(schema));
    }

    /// Keeps open the stream on which a server with sessions speaks unasked, if it offers one.
    async fn listen(self: Arc<Self>) {
        while let Ok(response) = self.in_session(Method::GET).header(ACCEPT, EVENT_STREAM).send().await
            && response.status().is_success()
            && is_stream(&response)
        {
            let _ = self.follow(response, None).await;
            sleep(REOPEN_AFTER).await;
        }
    }

    /// Passes a stream's messages on until the response to `id`, which it returns.
    async fn follow(&self, response: Response, id: Option<&Id>) -> Result<String, String> {
        let unparsed = AtomicUsize::new(0);
        let chunks = response.bytes_stream().map(|chunk| {
            let chunk = chunk.map_err(|cause| std::io::Error::other(explained(cause)))?;
            let is_within = unparsed.fetch_add(chunk.len(), Ordering::Relaxed) <= MAX_REPLY_BYTES;
            is_within.then_some(chunk).ok_or_else(|| std::io::Error::other(too_long()))
        });
        let mut stream = std::pin::pin!(SseByteStream::new(chunks));
        while let Some(event) = stream.next().await {
            unparsed.store(0, Ordering::Relaxed);
            let line = message::one_line(&event.map_err(|cause| cause.to_string())?.data.unwrap_or_default());
            if id.is_some_and(|id| answers(&line, id)) {
                return Ok(line);
            }
            if !line.is_empty() {
                let _ = self.events.send(Event::Message(line)).await;
            }
        }
        Err("the server's stream ended early".into())
    }

    fn in_session(&self, method: Method) -> RequestBuilder {
        self.http.request(method, self.url.clone()).headers(self.learnt().handshake.clone())
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn answers(line: &str, id: &Id) -> bool {
    FromServer::read(line).and_then(|message| message.answers()).as_ref() == Some(id)
}

fn is_stream(response: &Response) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(EVENT_STREAM.as_bytes()))
}

async fn body(mut response: Response) -> Result<String, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(explained)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(too_long());
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// With its causes, and without the URL, which may hold a key that the model must not see.
fn explained(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
