//! The least that any daemon must do: answer over a WebSocket and, with a database, commit a row first.

use std::rc::Rc;

use anyhow::Result;
use futures_util::{SinkExt, StreamExt};
use rusqlite::Connection;
use tokio::task::{LocalSet, spawn_local};
use tokio_tungstenite::accept_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use crate::transport::{Listener, Stream};

pub const FLAG: &str = "--floor";
const SCHEMA: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE messages (body TEXT)";

pub async fn serve(address: &str, database: Option<&String>) -> Result<()> {
    let database = database.map(Connection::open).transpose()?.map(Rc::new);
    database.iter().try_for_each(|database| database.execute_batch(SCHEMA))?;
    let listener = Listener::bind(address).await?;
    let accept = async {
        loop {
            spawn_local(echo(listener.accept().await?, database.clone()));
        }
    };
    LocalSet::new().run_until(accept).await
}

/// The clients use it too.
pub fn socket_config() -> WebSocketConfig {
    WebSocketConfig::default().read_buffer_size(4096)
}

async fn echo(stream: Stream, database: Option<Rc<Connection>>) -> Result<()> {
    let mut socket = accept_async_with_config(stream, Some(socket_config())).await?;
    while let Some(message) = socket.next().await.transpose()? {
        if let Some(database) = &database {
            database.prepare_cached("INSERT INTO messages VALUES (?)")?.execute([message.to_text()?])?;
        }
        socket.send(message).await?;
    }
    Ok(())
}
