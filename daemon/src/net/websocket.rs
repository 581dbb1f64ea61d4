//! Writing to a WebSocket, and the ways of closing it.

use std::io;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::protocol::rpc::{INVALID_REQUEST, RpcError};
use tokio::io::AsyncWriteExt;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::context::Stream;
use super::frame_limiter::{FrameLimiter, READ_BUFFER_BYTES};
use super::quotas::Permit;
use crate::rpc::large_result::StagedResult;
use crate::rpc::reply::{self, Id};

/// How long a client may take to send a large message, or to take its replies.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// At a shutdown the gate has given its last reply, so an answer that takes longer than this waits for something else.
const LAST_ANSWER_TIMEOUT: Duration = Duration::from_millis(20);

pub type Socket = WebSocketStream<FrameLimiter<Stream>>;

/// A message that is ready to send.
pub struct Answer {
    pub text: String,
    pub permits: Permits,
}

/// What a request holds until its answer has been sent.
#[derive(Default)]
pub struct Permits {
    pub _request: Option<Permit>,
    pub _incoming: Option<Permit>,
    pub _query: Option<OwnedSemaphorePermit>,
    pub _unsent: Option<Permit>,
    pub _staged: Option<StagedResult>,
}

impl Answer {
    pub fn error(id: &Id, error: RpcError) -> Self {
        Self { text: reply::message(id, Err(error)), permits: Permits::default() }
    }
}

/// A socket with new buffers, whose handshake is already done.
pub async fn over(stream: FrameLimiter<Stream>) -> Socket {
    let limit = Some(MAX_MESSAGE_BYTES);
    let config =
        WebSocketConfig::default().read_buffer_size(READ_BUFFER_BYTES).max_message_size(limit).max_frame_size(limit);
    WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await
}

/// Returns how many bytes it sent. Nothing is read meanwhile, so a client that takes no replies gets no more made.
pub async fn send<S>(socket: &mut S, answers: impl IntoIterator<Item = Answer>) -> Result<usize, Error>
where
    S: futures_util::Sink<Message, Error = Error> + Unpin,
{
    let sending = async {
        let (mut bytes, mut held) = (0, Vec::new());
        for Answer { text, permits } in answers {
            bytes += text.len();
            held.push(permits);
            socket.feed(Message::text(text)).await?;
        }
        socket.flush().await.map(|()| bytes)
    };
    timeout(CLIENT_TIMEOUT, sending).await.unwrap_or_else(|_| {
        tracing::warn!(seconds = CLIENT_TIMEOUT.as_secs(), "dropping a client that has not taken its replies in time");
        Err(Error::Io(io::ErrorKind::TimedOut.into()))
    })
}

/// Sends the answers that are ready. A client sends the other requests again, as after any lost connection.
pub async fn close_for_shutdown(
    mut socket: Socket,
    mut answers: impl futures_util::Stream<Item = Answer> + Unpin,
) -> Result<(), Error> {
    while let Ok(Some(Answer { text, .. })) = timeout(LAST_ANSWER_TIMEOUT, answers.next()).await {
        socket.feed(Message::text(text)).await?;
    }
    socket.close(Some(CloseFrame { code: CloseCode::Away, reason: "the daemon is shutting down".into() })).await?;
    socket.get_mut().shutdown().await?;
    discard_input(socket).await
}

/// Ends a connection whose frames can no longer be followed, and says why if the client can mend it.
pub async fn close_for_error(mut socket: Socket, error: Error) -> Result<(), Error> {
    let (code, reason) = match &error {
        Error::Capacity(_) => (CloseCode::Size, format!("a message may be {} MiB", MAX_MESSAGE_BYTES >> 20)),
        Error::Utf8(_) => (CloseCode::Invalid, "a message must be UTF-8".into()),
        Error::Io(cause) if cause.kind() == io::ErrorKind::TimedOut => (CloseCode::Policy, cause.to_string()),
        _ => return Err(error),
    };
    let telling = async {
        let reply = reply::message(&Id::default(), Err(RpcError::new(INVALID_REQUEST, &reason)));
        socket.send(Message::text(reply)).await?;
        socket.close(Some(CloseFrame { code, reason: reason.into() })).await?;
        discard_input(socket).await
    };
    timeout(Duration::from_secs(2), telling).await.unwrap_or(Err(error))
}

/// Closing with input unread resets the connection, and the client could lose what was last sent to it.
async fn discard_input(mut socket: Socket) -> Result<(), Error> {
    tokio::io::copy(&mut socket.get_mut().stream, &mut tokio::io::sink()).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_client_that_takes_no_replies_is_dropped() {
        let (near, _far) = tokio::io::duplex(100);
        let mut socket = WebSocketStream::from_raw_socket(near, Role::Server, None).await;
        let answer = |bytes| Some(Answer { text: "x".repeat(bytes), permits: Default::default() });
        assert_eq!(send(&mut socket, answer(50)).await.unwrap(), 50);
        let Err(Error::Io(error)) = send(&mut socket, answer(50)).await else { panic!("it was sent") };
        assert_eq!(error.kind(), io::ErrorKind::TimedOut);
    }
}
