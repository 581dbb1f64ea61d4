//! One WebSocket, and the task that matches its replies to their requests.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use remit_shared::protocol::rpc::RpcError;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, MissedTickBehavior, interval_at, timeout};
use tokio_tungstenite::tungstenite::{Error as SocketError, Message};

use crate::Error;
use crate::dial::Socket;

const PING_EVERY: Duration = Duration::from_secs(10);
/// A daemon that says nothing for this long, pings notwithstanding, is taken for dead.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// Past this many requests not yet written, callers wait.
const MAX_UNSENT: usize = 256;

type Caller = oneshot::Sender<Result<Box<RawValue>, Error>>;

/// The socket closes when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Connection(mpsc::Sender<Outgoing>);

struct Outgoing {
    id: u64,
    text: String,
    caller: Caller,
}

#[derive(Deserialize)]
struct Reply {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<RpcError>,
}

/// The callers that wait for a reply, by the id of their request.
#[derive(Default)]
struct Waiting(Mutex<HashMap<u64, Caller>>);

impl Connection {
    pub(crate) fn over(socket: Socket) -> Self {
        let (sender, requests) = mpsc::channel(MAX_UNSENT);
        tokio::spawn(serve(socket, requests));
        Self(sender)
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.0.is_closed()
    }

    /// Sends a request and gives the text of its result.
    pub(crate) async fn exchange(&self, id: u64, text: String) -> Result<Box<RawValue>, Error> {
        let (caller, reply) = oneshot::channel();
        self.0.send(Outgoing { id, text, caller }).await.map_err(|_| Error::Lost)?;
        reply.await.map_err(|_| Error::Lost)?
    }
}

/// Reads and writes side by side, so that a long request and a long reply cannot block each other. When either stops,
/// dropping the callers tells them so.
async fn serve(socket: Socket, mut requests: mpsc::Receiver<Outgoing>) {
    let (sink, stream) = socket.split();
    let waiting = Waiting::default();
    tokio::select! {
        biased;
        () = read(stream, &waiting) => {}
        _ = write(sink, &mut requests, &waiting) => {}
    }
    // First, so that a caller who tries again at once makes a new connection.
    requests.close();
}

async fn read(mut stream: SplitStream<Socket>, waiting: &Waiting) {
    while let Ok(Some(Ok(message))) = timeout(LONGEST_SILENCE, stream.next()).await {
        match message {
            Message::Text(text) => match serde_json::from_str(&text) {
                Ok(reply) => waiting.deliver(reply),
                Err(error) => return waiting.fail_all(&error.into()),
            },
            Message::Close(_) => return,
            _ => {}
        }
    }
}

async fn write(
    mut sink: SplitSink<Socket, Message>,
    requests: &mut mpsc::Receiver<Outgoing>,
    waiting: &Waiting,
) -> Result<(), SocketError> {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            request = requests.recv() => {
                let Some(Outgoing { id, text, caller }) = request else { return sink.close().await };
                // A request that its caller gave up on must not take effect later.
                if !caller.is_closed() {
                    waiting.callers().insert(id, caller);
                    sink.feed(Message::text(text)).await?;
                }
                if requests.is_empty() {
                    sink.flush().await?;
                }
            }
            _ = pings.tick() => {
                waiting.callers().retain(|_, caller| !caller.is_closed());
                sink.send(Message::Ping(Default::default())).await?;
            }
        }
    }
}

impl Waiting {
    fn callers(&self) -> MutexGuard<'_, HashMap<u64, Caller>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, reply: Reply) {
        let mut callers = self.callers();
        // An error has no id if the daemon could not read the request. With one caller, it is clear whose it is.
        let only = || callers.keys().next().copied().filter(|_| callers.len() == 1 && reply.error.is_some());
        let Some(caller) = reply.id.or_else(only).and_then(|id| callers.remove(&id)) else { return };
        let _ = caller.send(match (reply.result, reply.error) {
            (_, Some(error)) => Err(Error::Rpc(error)),
            (Some(result), None) => Ok(result),
            (None, None) => Err(Error::Malformed("a reply has neither a result nor an error".into())),
        });
    }

    fn fail_all(&self, error: &Error) {
        for (_, caller) in self.callers().drain() {
            let _ = caller.send(Err(error.clone()));
        }
    }
}
