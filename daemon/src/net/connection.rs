//! One connection: its requests reach the gate in order, and are answered as each is ready.
//!
//! Connections take turns. Each hands the gate a burst of requests and then lets the others, so however many one
//! sends, another's request waits behind only a few of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use remit_shared::protocol::rpc::{INVALID_REQUEST, RpcError};
use tokio::sync::{RwLock, Semaphore};
use tokio::task::{JoinSet, spawn_blocking, yield_now};
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};

use super::context::{Admission, Context, Stream};
use super::frame_limiter::{FrameLimiter, SMALL_BYTES};
use super::quotas::{ConnectionPermit, Permit};
use super::websocket::{self, Answer, CLIENT_TIMEOUT, Permits, send};
use crate::rpc::Credential;
use crate::rpc::handler::{Services, StartQuery, Work};
use crate::rpc::large_result::StagedResult;
use crate::rpc::reply::{self, Id, PendingResult};
use crate::rpc::request::{self, Accepted};
use crate::runner::{Delivery, shutting_down};

/// A burst ends after this many messages, or sooner if they are long.
const BURST_MESSAGES: usize = 32;
const BURST_BYTES: usize = 32 << 10;
const MAX_REQUESTS_IN_FLIGHT: usize = 1024;
/// Of those, the queries that run at once, since their answers can be large. Other queries wait.
const MAX_QUERIES: usize = 4;

static CONNECTIONS: AtomicU64 = AtomicU64::new(0);

/// `unread` is what the client sent behind its handshake.
pub async fn serve(stream: Stream, unread: Vec<u8>, admission: Admission, context: Arc<Context>) -> Result<(), Error> {
    let (credential, permit) = (admission.credential, Arc::new(admission.permit));
    let mut socket = websocket::over(FrameLimiter::new(stream, unread, permit.clone(), CLIENT_TIMEOUT)).await;
    let mut in_flight = InFlight::new(permit, context.services.clone());
    let mut closing = std::pin::pin!(context.closing.cancelled());
    let (mut burst, mut has_large_buffers) = (Burst::default(), false);
    loop {
        // The library's buffers keep the size of the largest message that they have held.
        if has_large_buffers && socket.get_ref().is_between_messages() {
            (socket, has_large_buffers) = (websocket::over(socket.into_inner()).await, false);
        }
        let message = tokio::select! {
            biased;
            Some(first) = in_flight.answers.next() => {
                let mut ready = vec![first];
                ready.extend(std::iter::from_fn(|| in_flight.answers.next().now_or_never().flatten()));
                has_large_buffers |= send(&mut socket, ready).await? > SMALL_BYTES;
                continue;
            }
            () = &mut closing => return websocket::close_for_shutdown(socket, in_flight.answers).await,
            message = socket.next() => message,
        };
        let message = match message {
            Some(Ok(message)) => message,
            Some(Err(error)) => return websocket::close_for_error(socket, error).await,
            None => return Ok(()),
        };
        let bytes = message.len();
        has_large_buffers |= bytes > SMALL_BYTES;
        let refusal = match message {
            Message::Text(text) => {
                let incoming = socket.get_mut().take_permit();
                let (id, request) = parse(text, credential, &context.services).await;
                let mut staged = None;
                if let Ok(Accepted { work: Work::Report(_, result), .. }) = &request
                    && let Some(mut staging) = context.services.large_results.stage(result)
                {
                    // Earlier requests are answered meanwhile, but no later one is read.
                    staged = loop {
                        tokio::select! {
                            done = &mut staging => break done.ok().flatten(),
                            Some(answer) = in_flight.answers.next() => { send(&mut socket, [answer]).await?; }
                            () = context.closing.cancelled() => break None,
                        }
                    };
                }
                in_flight.start(id, request, bytes, incoming, staged)
            }
            Message::Binary(_) => {
                drop(socket.get_mut().take_permit());
                Some(Answer::error(&Id::default(), RpcError::new(INVALID_REQUEST, "send text frames")))
            }
            // The library has queued its answer to a ping, and would queue any number for a client that never reads.
            Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => send(&mut socket, None).await.map(|_| None)?,
            Message::Close(_) => {
                drop(in_flight);
                return send(&mut socket, None).await.map(drop);
            }
        };
        if refusal.is_some() {
            send(&mut socket, refusal).await?;
        }
        tokio::select! {
            biased;
            () = burst.count(bytes, &mut in_flight) => {}
            // A gate that has stopped takes nothing more.
            () = context.closing.cancelled() => {}
        }
    }
}

/// A large message is parsed and hashed on another thread, so that it does not hold up other agents.
async fn parse(text: Utf8Bytes, credential: Credential, services: &Arc<Services>) -> (Id, Result<Accepted, RpcError>) {
    if text.len() <= SMALL_BYTES {
        return request::parse(&text, credential, services);
    }
    let services = services.clone();
    let parsed = spawn_blocking(move || request::parse(&text, credential, &services)).await;
    parsed.unwrap_or_else(|error| (Id::default(), Err(RpcError::refused(error))))
}

/// The requests of one connection that are still to be answered.
struct InFlight {
    answers: FuturesUnordered<BoxFuture<'static, Answer>>,
    /// Tells this connection from others in the fair queue.
    connection: u64,
    permit: Arc<ConnectionPermit>,
    queries: Arc<Semaphore>,
    /// Held by each request that the gate has yet to take.
    untaken: Arc<RwLock<()>>,
    services: Arc<Services>,
}

impl InFlight {
    fn new(permit: Arc<ConnectionPermit>, services: Arc<Services>) -> Self {
        Self {
            answers: FuturesUnordered::new(),
            connection: CONNECTIONS.fetch_add(1, Ordering::Relaxed),
            permit,
            queries: Arc::new(Semaphore::new(MAX_QUERIES)),
            untaken: Arc::default(),
            services,
        }
    }

    /// Returns the answer if the request is refused. `bytes` and `incoming` are its message's size and permit.
    fn start(
        &mut self,
        id: Id,
        request: Result<Accepted, RpcError>,
        bytes: usize,
        incoming: Option<Permit>,
        _staged: Option<StagedResult>,
    ) -> Option<Answer> {
        let (request, permit) = match request.and_then(|request| Ok((request, self.admit()?))) {
            Ok(admitted) => admitted,
            Err(error) => return Some(Answer::error(&id, error)),
        };
        let Accepted { work, result, bytes_per_cost, waits_long } = request;
        let permits =
            Permits { _request: permit, _incoming: incoming.filter(|_| !waits_long), _staged, ..Permits::default() };
        self.answers.push(match work {
            Work::Query(query) => self.start_query(id, query, result, permits),
            Work::Job(job) | Work::Report(job, _) => {
                let (cost, _untaken) =
                    (bytes_per_cost.map(|each| bytes / each), self.untaken.clone().try_read_owned().ok());
                self.services.gate.deliver(job, Delivery { connection: self.connection, cost, _untaken });
                result.json().map(move |result| Answer { text: reply::message(&id, result), permits }).boxed()
            }
        });
        None
    }

    /// A connection's first request needs no permit, so that busy connections cannot silence a quiet one.
    fn admit(&self) -> Result<Option<Permit>, RpcError> {
        match self.answers.len() {
            0 => Ok(None),
            1..MAX_REQUESTS_IN_FLIGHT => self.permit.request().map(Some).map_err(RpcError::refused),
            _ => Err(RpcError::refused(format!("a connection may have {MAX_REQUESTS_IN_FLIGHT} requests in flight"))),
        }
    }

    fn start_query(
        &self,
        id: Id,
        query: StartQuery,
        result: PendingResult,
        permits: Permits,
    ) -> BoxFuture<'static, Answer> {
        let (permit, queries, services) = (self.permit.clone(), self.queries.clone(), self.services.clone());
        let answer = async move {
            let permits = Permits { _query: queries.acquire_owned().await.ok(), ..permits };
            // In a task, since it takes its turn at the store with other viewers, and must not keep that while this
            // connection is stalled. Dropping the set ends it.
            let mut task = JoinSet::new();
            task.spawn(async move {
                query(services).await;
                let json = result.json().await?;
                let unsent = (json.len() > SMALL_BYTES).then(|| permit.unsent(json.len())).transpose();
                Ok((json, unsent.map_err(RpcError::refused)?))
            });
            let (result, _unsent) = match task.join_next().await.and_then(Result::ok) {
                Some(Ok((json, unsent))) => (Ok(json), unsent),
                Some(Err(error)) => (Err(error), None),
                None => (Err(shutting_down()), None),
            };
            Answer { text: reply::message(&id, result), permits: Permits { _unsent, ..permits } }
        };
        answer.boxed()
    }

    /// Completes once the gate has taken every request, though some may then wait for their answers.
    async fn taken(&mut self) {
        drop(self.untaken.write().await);
    }
}

/// What a connection has sent since it last made way for others.
#[derive(Default)]
struct Burst {
    messages: usize,
    bytes: usize,
}

impl Burst {
    /// Counts a message, and makes way for other connections if that ends the burst.
    async fn count(&mut self, bytes: usize, in_flight: &mut InFlight) {
        *self = Self { messages: self.messages + 1, bytes: self.bytes + bytes };
        if self.messages >= BURST_MESSAGES || self.bytes >= BURST_BYTES {
            *self = Self::default();
            // The gate's replies cut the first short. The second lasts until the other sockets have been looked at.
            yield_now().await;
            yield_now().await;
            // Or its requests would pile up while the gate is on another thread, or serves others first.
            in_flight.taken().await;
        }
    }
}
