//! One connection: its requests reach the gate in order, and are answered as each is ready.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, SinkExt, StreamExt};
use remit_shared::protocol::MAX_MESSAGE_BYTES;
use remit_shared::protocol::rpc::{INVALID_REQUEST, RpcError};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};

use super::envelope::{self, Id};
use super::methods::{self, Work};
use super::{Credential, Services, Stream};

const MAX_REQUESTS_IN_FLIGHT: usize = 1024;
/// A larger message is parsed and hashed on another thread, so that it does not hold up other agents.
const INLINE_BYTES: usize = 32 << 10;

type Socket = WebSocketStream<Stream>;

pub async fn serve(mut socket: Socket, credential: Credential, services: Arc<Services>) -> Result<(), Error> {
    let mut answers = FuturesUnordered::new();
    let mut closing = std::pin::pin!(services.closing.cancelled());
    loop {
        let message = tokio::select! {
            biased;
            Some(answer) = answers.next() => {
                socket.feed(Message::text(answer)).await?;
                while let Some(Some(answer)) = answers.next().now_or_never() {
                    socket.feed(Message::text(answer)).await?;
                }
                socket.flush().await?;
                continue;
            }
            () = &mut closing => return super::farewell::bid(socket, answers).await,
            message = socket.next() => message,
        };
        let (id, work) = match message {
            Some(Ok(Message::Text(text))) => read(text, credential, &services).await,
            Some(Ok(Message::Binary(_))) => (Id::default(), Err(RpcError::new(INVALID_REQUEST, "send text frames"))),
            Some(Ok(_)) => continue,
            Some(Err(Error::Capacity(_))) => {
                return hang_up(socket, CloseCode::Size, format!("a message may be {} MiB", MAX_MESSAGE_BYTES >> 20))
                    .await;
            }
            Some(Err(Error::Utf8(_))) => {
                return hang_up(socket, CloseCode::Invalid, "a message must be UTF-8".into()).await;
            }
            Some(Err(error)) => return Err(error),
            None => return Ok(()),
        };
        let too_many =
            || RpcError::refused(format!("a connection may have {MAX_REQUESTS_IN_FLIGHT} requests in flight"));
        match work.and_then(|work| if answers.len() < MAX_REQUESTS_IN_FLIGHT { Ok(work) } else { Err(too_many()) }) {
            Ok(work) => answers.push(work.start(&services).map(move |result| envelope::reply(&id, result))),
            Err(error) => socket.send(Message::text(envelope::reply(&id, Err(error)))).await?,
        }
    }
}

async fn read(text: Utf8Bytes, credential: Credential, services: &Services) -> (Id, Result<Work, RpcError>) {
    let (is_small, keyring) = (text.len() <= INLINE_BYTES, services.keyring.clone());
    let read = move || envelope::open(&text, |method, params| methods::read(method, params, credential, &keyring));
    if is_small {
        return read();
    }
    tokio::task::spawn_blocking(read).await.unwrap_or_else(|error| (Id::default(), Err(RpcError::refused(error))))
}

/// Ends a connection whose frames can no longer be followed, and says why.
async fn hang_up(mut socket: Socket, code: CloseCode, reason: String) -> Result<(), Error> {
    socket.send(Message::text(envelope::reply(&Id::default(), Err(RpcError::new(INVALID_REQUEST, &reason))))).await?;
    socket.close(Some(CloseFrame { code, reason: reason.into() })).await?;
    // Closing with input unread resets the connection, and the client would never see the reason.
    let _ =
        tokio::time::timeout(Duration::from_secs(2), tokio::io::copy(socket.get_mut(), &mut tokio::io::sink())).await;
    Ok(())
}
