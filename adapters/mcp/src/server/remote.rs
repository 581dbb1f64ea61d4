//! A server that speaks streamable HTTP, with a session (to 2025-11-25) or without (from 2026-07-28).

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use remit_shared::Text;
use remit_shared::json::Json;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use tokio::task::{AbortHandle, JoinHandle, JoinSet};
use tokio::time::{sleep, timeout};

use super::channel::{Event, Events, Outbox, overdue};
use super::headers::mirrored;
use super::http::{Failure, Http, body, explained};
use super::stream::{Position, is_stream};
use crate::message::{self, CALL_TOOL, CANCELLED, FromClient, FromServer, INITIALIZE, INITIALIZED, Id, LIST_TOOLS};
use crate::stdio::log;
use crate::{listing, source};

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
/// For the receipt of a message that has no response, and for opening a session again.
const REPLY_DEADLINE: Duration = Duration::from_secs(10);
/// How often in a row a stream is asked for again with nothing new coming of it.
const MAX_RESUMPTIONS: u32 = 5;

struct Remote {
    http: Http,
    events: Events,
    state: Mutex<State>,
    /// Requests that find together that their session has expired open one new session.
    renewing: tokio::sync::Mutex<()>,
}

/// What earlier messages have settled.
#[derive(Default)]
struct State {
    /// The client's `initialize`, to send again when the session has expired.
    initialize: Option<(Id, String)>,
    /// The session and version that `initialize` settled.
    handshake: HeaderMap,
    /// Reads the stream on which that session's server sends messages of its own.
    listener: Option<AbortHandle>,
    /// The version of the last request, if that was stateless. Notifications do not name theirs.
    stateless: Option<Text>,
    /// By tool. They say which arguments are repeated as headers.
    schemas: HashMap<Text, Json>,
}

/// What came back for a request. `line` need not be its response.
struct Reply {
    status: StatusCode,
    session: Option<HeaderValue>,
    line: String,
}

pub fn start(http: Http, outbox: Outbox, events: Events) -> JoinHandle<()> {
    let (state, renewing) = Default::default();
    let remote = Arc::new(Remote { http, events, state, renewing });
    tokio::spawn(async move {
        tokio::select! {
            () = remote.serve(outbox) => {}
            () = overdue(&remote.events) => {}
        }
    })
}

impl Remote {
    async fn serve(self: &Arc<Self>, mut outbox: Outbox) {
        let (mut tasks, mut streams) = (JoinSet::new(), HashMap::<Id, AbortHandle>::new());
        while let Some(message) = outbox.recv().await {
            while tasks.try_join_next().is_some() {}
            streams.retain(|_, stream| !stream.is_finished());
            let headers = self.headers_for(&message);
            if let Some(id) = message.id.clone() {
                streams.insert(id.clone(), tasks.spawn(self.clone().exchange(headers, message, id)));
                continue;
            }
            if message.method() == CANCELLED {
                let id = message.param("requestId").and_then(Id::of);
                id.and_then(|id| streams.remove(&id)).inspect(|stream| stream.abort());
                // There, closing the stream is the cancellation.
                if self.state().stateless.is_some() {
                    continue;
                }
            }
            // Awaited, since a server refuses requests that overtake `notifications/initialized`.
            if let Err(cause) = self.notify(headers, &message.line).await {
                log(format!("the server did not take a message: {cause}"));
            } else if message.method() == INITIALIZED {
                self.start_listening();
            }
        }
        let handshake = self.state().handshake.clone();
        if handshake.contains_key(SESSION) {
            let _ = self.http.send(Method::DELETE, handshake, None).await;
        }
    }

    fn headers_for(&self, message: &FromClient) -> HeaderMap {
        let mut state = self.state();
        if let Some(id) = &message.id {
            state.stateless = message.stateless_version().cloned();
            if message.method() == INITIALIZE {
                state.handshake.clear();
                state.initialize = Some((id.clone(), message.line.clone()));
            }
        }
        let Some(version) = &state.stateless else { return state.handshake.clone() };
        let tool = message.param("name").and_then(Json::scalar).filter(|_| message.method() == CALL_TOOL);
        let mut headers = mirrored(message, tool.and_then(|tool| state.schemas.get(tool)));
        if let Ok(version) = version.parse() {
            headers.insert(VERSION, version);
        }
        headers
    }

    async fn exchange(self: Arc<Self>, headers: HeaderMap, request: FromClient, id: Id) {
        let event = match self.ask_in_session(headers, &request, &id).await {
            Ok(Reply { status, line, .. }) if is_refusal(status) => Event::NotRun(line),
            Ok(Reply { line, .. }) => Event::Message(line),
            Err(Failure::NotRun(cause)) => Event::NotRun(message::unanswered(&id, &cause)),
            Err(Failure::Unknown { cause, body }) => Event::Unanswered { id, cause, body },
        };
        let _ = self.events.send(event).await;
    }

    /// Gives the response, if need be from a new session.
    async fn ask_in_session(
        self: &Arc<Self>,
        headers: HeaderMap,
        request: &FromClient,
        id: &Id,
    ) -> Result<Reply, Failure> {
        let session = headers.get(SESSION).cloned();
        let mut reply = self.ask(headers, &request.line, id).await?;
        if let Some(expired) = session.filter(|_| reply.says_session_expired()) {
            let renewed = timeout(REPLY_DEADLINE, self.renew(&expired)).await;
            let handshake = renewed.unwrap_or_else(|_| Err("it did not answer in time".into())).map_err(|cause| {
                Failure::NotRun(format!("the server has ended its session, and would not open another: {cause}"))
            })?;
            reply = self.ask(handshake, &request.line, id).await?;
            if reply.says_session_expired() {
                return Err(Failure::NotRun("the server does not know the session that it has just opened".into()));
            }
        }
        let reply = reply.answering(id)?;
        match request.method() {
            INITIALIZE => self.state().handshake = reply.handshake(),
            LIST_TOOLS => self.state().schemas.extend(listing::schemas(&reply.line)),
            _ => {}
        }
        Ok(reply)
    }

    /// Repeats the client's handshake, and gives the new session's headers.
    async fn renew(self: &Arc<Self>, expired: &HeaderValue) -> Result<HeaderMap, String> {
        let _renewing = self.renewing.lock().await;
        let (id, initialize) = match &*self.state() {
            State { initialize: Some(it), handshake, .. } if handshake.get(SESSION) == Some(expired) => it.clone(),
            State { handshake, .. } => return Ok(handshake.clone()),
        };
        let reply = self.ask(HeaderMap::new(), &initialize, &id).await.and_then(|reply| reply.answering(&id));
        let reply = reply.map_err(|failure| failure.cause().to_owned())?;
        if let Some(error) = source::at(&reply.line, &["error"]) {
            return Err(format!("{error:.200}"));
        }
        let handshake = reply.handshake();
        self.notify(handshake.clone(), &format!(r#"{{"jsonrpc":"2.0","method":"{INITIALIZED}"}}"#)).await?;
        self.state().handshake = handshake.clone();
        self.start_listening();
        Ok(handshake)
    }

    async fn ask(&self, headers: HeaderMap, request: &str, id: &Id) -> Result<Reply, Failure> {
        let response = self.post(headers, request).await?;
        let (status, session) = (response.status(), response.headers().get(SESSION).cloned());
        let line = match is_stream(&response) {
            true => self.follow(response, id).await?,
            false if is_refusal(status) => message::one_line(&body(response).await.unwrap_or_default()),
            false => message::one_line(&body(response).await?),
        };
        Ok(Reply { status, session, line: self.http.without_tokens(line) })
    }

    async fn notify(&self, headers: HeaderMap, message: &str) -> Result<(), String> {
        let sent =
            timeout(REPLY_DEADLINE, self.post(headers, message)).await.map_err(|_| "it did not answer in time")?;
        sent.map_err(|failure| failure.cause().to_owned())?.error_for_status().map(drop).map_err(explained)
    }

    async fn post(&self, mut headers: HeaderMap, message: &str) -> Result<Response, Failure> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        self.http.send(Method::POST, headers, Some(message)).await
    }

    fn start_listening(self: &Arc<Self>) {
        let listener = tokio::spawn(self.clone().listen()).abort_handle();
        self.state().listener.replace(listener).inspect(|earlier| earlier.abort());
    }

    /// Keeps open the stream on which a server with sessions sends messages of its own, if it offers one.
    async fn listen(self: Arc<Self>) {
        let (handshake, mut position, mut failures) = (self.state().handshake.clone(), Position::default(), 0);
        while failures < MAX_RESUMPTIONS {
            match self.http.send(Method::GET, position.headers(handshake.clone()), None).await {
                Ok(response) if is_stream(&response) => {
                    let _ = position.follow(response, |line| self.pass_on(line, None)).await;
                    failures = 0;
                }
                Ok(response) if response.status().is_server_error() => failures += 1,
                // The server may no longer have the events after that one.
                Ok(_) if position.last_event.take().is_some() => {}
                Ok(_) => return,
                Err(_) => failures += 1,
            }
            sleep(position.pause()).await;
        }
    }

    /// Passes a stream's messages on until the response to `id`, which it returns. If the stream breaks and its events
    /// have ids, it asks for the rest. The request itself is never sent again, since it may have been acted on.
    async fn follow(&self, response: Response, id: &Id) -> Result<String, String> {
        let (mut position, mut response, mut failures) = (Position::default(), Some(response), 0);
        let mut handshake = self.state().handshake.clone();
        handshake.extend(
            response
                .iter()
                .filter_map(|it| Some((HeaderName::from_static(SESSION), it.headers().get(SESSION)?.clone()))),
        );
        loop {
            let before = position.last_event.clone();
            let cause = match response {
                Some(response) => match position.follow(response, |line| self.pass_on(line, Some(id))).await {
                    Ok(line) => return Ok(line),
                    Err(cause) => cause,
                },
                None => "the server's stream broke, and could not be resumed".into(),
            };
            failures = if position.last_event == before { failures + 1 } else { 0 };
            if position.last_event.is_none() || failures >= MAX_RESUMPTIONS || self.state().stateless.is_some() {
                return Err(cause);
            }
            sleep(position.pause()).await;
            response = match self.http.send(Method::GET, position.headers(handshake.clone()), None).await {
                Ok(refusal) if refusal.status().is_client_error() => return Err(cause),
                sent => sent.ok().filter(is_stream),
            };
        }
    }

    /// Gives the message back if it is the response to `id`.
    async fn pass_on(&self, line: String, id: Option<&Id>) -> Option<String> {
        let line = self.http.without_tokens(line);
        if id.is_some_and(|id| answers(&line, id)) {
            return Some(line);
        }
        let _ = self.events.send(Event::Message(line)).await;
        None
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reply {
    /// MCP prescribes 404. Servers that follow the TypeScript SDK's examples send 400, and name the session's id.
    fn says_session_expired(&self) -> bool {
        let is_expired = match self.status {
            StatusCode::NOT_FOUND => true,
            StatusCode::BAD_REQUEST => self.line.to_ascii_lowercase().contains("session id"),
            _ => false,
        };
        is_expired && source::at(&self.line, &["result"]).is_none()
    }

    fn answering(self, id: &Id) -> Result<Self, Failure> {
        if answers(&self.line, id) {
            return Ok(self);
        }
        let Self { status, line, .. } = self;
        let advice = match status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "; check the proxy's `--header`",
            StatusCode::NOT_FOUND => "; check the URL",
            _ if status.is_redirection() => "; give `--upstream` the final URL",
            _ => "",
        };
        let cause = format!("the server sent HTTP {status} {line:.200}{advice}");
        Err(if is_refusal(status) { Failure::NotRun(cause) } else { Failure::Unknown { cause, body: Some(line) } })
    }

    /// The headers of later requests, from the response to `initialize`.
    fn handshake(&self) -> HeaderMap {
        let version = source::text_at(&self.line, &["result", "protocolVersion"]).and_then(|it| it.parse().ok());
        let mut headers = HeaderMap::new();
        for (name, value) in [(SESSION, self.session.clone()), (VERSION, version)] {
            value.and_then(|value| headers.insert(name, value));
        }
        headers
    }
}

/// Whether the status shows that the request was turned away before anything acted on it.
fn is_refusal(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::TOO_MANY_REQUESTS)
}

fn answers(line: &str, id: &Id) -> bool {
    FromServer::read(line).and_then(|message| message.answers()).as_ref() == Some(id)
}
