//! One connection: its requests reach the gate in order, and are answered as each is ready.
//!
//! Connections take turns. Each hands the gate a few requests and then lets the others, so however many one sends,
//! another's request waits behind only a few of them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, SinkExt, StreamExt};
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::protocol::rpc::{INVALID_REQUEST, RpcError};
use tokio::task::{spawn_blocking, yield_now};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};

use super::answers::{Answer, Answers};
use super::envelope::{self, Id};
use super::intake::{Intake, READ_BUFFER_BYTES, SMALL_BYTES};
use super::methods::{self, Work};
use super::{Credential, Pass, Services, Stream, farewell};

/// A turn ends after this many messages, or sooner if they are long.
const TURN_MESSAGES: usize = 32;
const TURN_BYTES: usize = 32 << 10;
/// How long a client may take to send a large message, or to take its replies.
const PATIENCE: Duration = Duration::from_secs(30);

pub type Socket = WebSocketStream<Intake<Stream>>;

/// `unread` is what the client sent behind its handshake.
pub async fn serve(stream: Stream, unread: Vec<u8>, pass: Pass, services: Arc<Services>) -> Result<(), Error> {
    let (credential, seat) = (pass.credential, Arc::new(pass.seat));
    let mut socket = socket_over(Intake::new(stream, unread, seat.clone(), PATIENCE)).await;
    let mut answers = Answers::new(credential, seat, services.clone());
    let mut closing = std::pin::pin!(services.closing.cancelled());
    let (mut turn, mut is_swollen) = (Turn::default(), false);
    loop {
        // The library's buffers keep the size of the largest message that they have held.
        if is_swollen && socket.get_ref().is_between_messages() {
            (socket, is_swollen) = (socket_over(socket.into_inner()).await, false);
        }
        let message = tokio::select! {
            biased;
            Some(first) = answers.pending.next() => {
                let mut ready = vec![first];
                ready.extend(std::iter::from_fn(|| answers.pending.next().now_or_never().flatten()));
                is_swollen |= send(&mut socket, ready).await? > SMALL_BYTES;
                continue;
            }
            () = &mut closing => return farewell::bid(socket, answers.pending.map(|answer| answer.text)).await,
            message = socket.next() => message,
        };
        let message = match message {
            Some(Ok(message)) => message,
            Some(Err(error)) => return hang_up(socket, error).await,
            None => return Ok(()),
        };
        let bytes = message.len();
        is_swollen |= bytes > SMALL_BYTES;
        let refusal = match message {
            Message::Text(text) => {
                let room = socket.get_mut().take_claim();
                let (id, work) = read(text, credential, &services).await;
                answers.start(id, work, bytes, room)
            }
            Message::Binary(_) => {
                let error = RpcError::new(INVALID_REQUEST, "send text frames");
                answers.start(Id::default(), Err(error), bytes, socket.get_mut().take_claim())
            }
            // The library has queued its answer to a ping, and would queue any number for a client that never reads.
            Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => send(&mut socket, None).await.map(|_| None)?,
            Message::Close(_) => {
                drop(answers);
                return send(&mut socket, None).await.map(drop);
            }
        };
        if refusal.is_some() {
            send(&mut socket, refusal).await?;
        }
        tokio::select! {
            biased;
            () = turn.spend(bytes, &mut answers) => {}
            // A gate that has stopped takes nothing more.
            () = services.closing.cancelled() => {}
        }
    }
}

#[derive(Default)]
struct Turn {
    messages: usize,
    bytes: usize,
}

impl Turn {
    async fn spend(&mut self, bytes: usize, answers: &mut Answers) {
        *self = Self { messages: self.messages + 1, bytes: self.bytes + bytes };
        if self.messages >= TURN_MESSAGES || self.bytes >= TURN_BYTES {
            *self = Self::default();
            // The gate's replies cut the first short. The second lasts until the other sockets have been looked at.
            yield_now().await;
            yield_now().await;
            // Or its requests would pile up while the gate is on another thread, or serves others first.
            answers.taken().await;
        }
    }
}

async fn socket_over(intake: Intake<Stream>) -> Socket {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config =
        WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_message_size(limit).max_frame_size(limit);
    WebSocketStream::from_raw_socket(intake, Role::Server, Some(config)).await
}

/// A large message is parsed and hashed on another thread, so that it does not hold up other agents.
async fn read(text: Utf8Bytes, credential: Credential, services: &Services) -> (Id, Result<Work, RpcError>) {
    let (is_small, keyring) = (text.len() <= SMALL_BYTES, services.keyring.clone());
    let read = move || envelope::open(&text, |method, params| methods::read(method, params, credential, &keyring));
    if is_small {
        return read();
    }
    spawn_blocking(read).await.unwrap_or_else(|error| (Id::default(), Err(RpcError::refused(error))))
}

/// Returns how many bytes it sent. Nothing is read meanwhile, so a client that takes no replies gets no more made.
async fn send<S>(socket: &mut S, answers: impl IntoIterator<Item = Answer>) -> Result<usize, Error>
where
    S: futures_util::Sink<Message, Error = Error> + Unpin,
{
    let sending = async {
        let (mut bytes, mut held) = (0, Vec::new());
        for Answer { text, claims } in answers {
            bytes += text.len();
            held.push(claims);
            socket.feed(Message::text(text)).await?;
        }
        socket.flush().await.map(|()| bytes)
    };
    timeout(PATIENCE, sending).await.unwrap_or_else(|_| {
        tracing::warn!(seconds = PATIENCE.as_secs(), "dropping a client that has not taken its replies in time");
        Err(Error::Io(io::ErrorKind::TimedOut.into()))
    })
}

/// Ends a connection whose frames can no longer be followed, and says why if the client can mend it.
async fn hang_up(mut socket: Socket, error: Error) -> Result<(), Error> {
    let (code, reason) = match &error {
        Error::Capacity(_) => (CloseCode::Size, format!("a message may be {} MiB", MAX_MESSAGE_BYTES >> 20)),
        Error::Utf8(_) => (CloseCode::Invalid, "a message must be UTF-8".into()),
        Error::Io(cause) if cause.kind() == io::ErrorKind::TimedOut => (CloseCode::Policy, cause.to_string()),
        _ => return Err(error),
    };
    let telling = async {
        let reply = envelope::reply(&Id::default(), Err(RpcError::new(INVALID_REQUEST, &reason)));
        socket.send(Message::text(reply)).await?;
        socket.close(Some(CloseFrame { code, reason: reason.into() })).await?;
        // Closing with input unread resets the connection, and the client would never see the reason.
        Ok(tokio::io::copy(&mut socket.get_mut().stream, &mut tokio::io::sink()).await.map(drop)?)
    };
    timeout(Duration::from_secs(2), telling).await.unwrap_or(Err(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_client_that_takes_no_replies_is_dropped() {
        let (near, _far) = tokio::io::duplex(100);
        let mut socket = WebSocketStream::from_raw_socket(near, Role::Server, None).await;
        let answer = |bytes| Some(Answer { text: "x".repeat(bytes), claims: Default::default() });
        assert_eq!(send(&mut socket, answer(50)).await.unwrap(), 50);
        let Err(Error::Io(error)) = send(&mut socket, answer(50)).await else { panic!("it was sent") };
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
