//! How a connection ends when the daemon shuts down.

use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use tokio::io::{self, AsyncWriteExt};
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error, Message};

use super::connection::Socket;

/// The gate has given its last reply, so an answer that is not ready by now is one that waits for something else.
const QUIET: Duration = Duration::from_millis(20);

/// Sends the answers that are ready. A client sends the other requests again, as after any lost connection.
pub async fn bid(
    mut socket: Socket,
    mut answers: impl futures_util::Stream<Item = String> + Unpin,
) -> Result<(), Error> {
    while let Ok(Some(answer)) = tokio::time::timeout(QUIET, answers.next()).await {
        socket.feed(Message::text(answer)).await?;
    }
    socket.close(Some(CloseFrame { code: CloseCode::Away, reason: "the daemon is shutting down".into() })).await?;
    socket.get_mut().shutdown().await?;
    // Closing with input unread resets the connection, and the client could lose those answers.
    io::copy(&mut socket.get_mut().stream, &mut io::sink()).await?;
    Ok(())
}
