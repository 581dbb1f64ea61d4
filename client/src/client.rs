//! Typed requests over a connection that is made when it is needed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use remit_shared::protocol::{Await, MAX_MESSAGE_BYTES, Method, Watch};
use serde::Serialize;
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::connection::Connection;
use crate::dial::dial;
use crate::{Error, StateDir};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const REPLY_DEADLINE: Duration = Duration::from_secs(20);
/// The daemon keeps a `watch` for up to 15 seconds.
const WATCH_DEADLINE: Duration = Duration::from_secs(35);

/// A way to the daemon. Clones share one connection, on which their requests overlap.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    url: Setting,
    key: Setting,
    ca_file: Option<PathBuf>,
    connection: Mutex<Option<Connection>>,
    next_id: AtomicU64,
}

#[derive(Clone)]
enum Setting {
    Given(String),
    /// Read for each new connection, since a restarted daemon may have another port.
    File(StateDir, &'static str),
}

#[derive(Serialize)]
struct Request<'a, M> {
    jsonrpc: &'static str,
    id: u64,
    method: &'static str,
    params: &'a M,
}

impl Client {
    /// Speaks with the agent key of the daemon that runs in `state`.
    pub fn agent(state: &StateDir) -> Self {
        Self::with(Setting::File(state.clone(), "url"), Setting::File(state.clone(), "agent.key"), None)
    }

    /// Speaks with the operator key of the daemon that runs in `state`.
    pub fn operator(state: &StateDir) -> Self {
        Self::with(Setting::File(state.clone(), "url"), Setting::File(state.clone(), "operator.key"), None)
    }

    /// `url` is `wss://`, or `ws://` on loopback.
    pub fn new(url: &str, key: &str) -> Self {
        Self::with(Setting::Given(url.trim().into()), Setting::Given(key.trim().into()), None)
    }

    /// The same daemon under another key, or under an agent's token.
    pub fn with_key(self, key: &str) -> Self {
        Self::with(self.0.url.clone(), Setting::Given(key.trim().into()), self.0.ca_file.clone())
    }

    /// Trusts the certificates in this PEM file, in place of the system's, to vouch for a `wss://` daemon.
    pub fn with_ca_file(self, path: &Path) -> Self {
        Self::with(self.0.url.clone(), self.0.key.clone(), Some(path.into()))
    }

    /// Sends a request at most once. If the daemon cannot be reached now it fails, and is not kept for later.
    pub async fn request<M: Method>(&self, params: &M) -> Result<M::Reply, Error> {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let text = serde_json::to_string(&Request { jsonrpc: "2.0", id, method: M::NAME, params })?;
        // The daemon would hang up, and so fail every other request on the connection.
        if text.len() > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge(text.len()));
        }
        let connection = self.connection().await?;
        let reply = connection.exchange(id, text);
        let result = match deadline(M::NAME) {
            Some(limit) => timeout(limit, reply).await.map_err(|_| Error::TimedOut(limit))?,
            None => reply.await,
        };
        Ok(serde_json::from_str(result?.get())?)
    }

    fn with(url: Setting, key: Setting, ca_file: Option<PathBuf>) -> Self {
        Self(Arc::new(Shared { url, key, ca_file, connection: Mutex::new(None), next_id: AtomicU64::new(1) }))
    }

    async fn connection(&self) -> Result<Connection, Error> {
        let connect = async {
            let mut slot = self.0.connection.lock().await;
            if let Some(connection) = slot.as_ref().filter(|connection| connection.is_open()) {
                return Ok(connection.clone());
            }
            let socket = dial(&self.0.url.read()?, &self.0.key.read()?, self.0.ca_file.as_deref()).await?;
            Ok(slot.insert(Connection::over(socket)).clone())
        };
        timeout(CONNECT_DEADLINE, connect).await.map_err(|_| Error::TimedOut(CONNECT_DEADLINE))?
    }
}

impl Setting {
    fn read(&self) -> Result<String, Error> {
        match self {
            Self::Given(text) => Ok(text.clone()),
            Self::File(state, name) => state.read(name),
        }
    }
}

fn deadline(method: &str) -> Option<Duration> {
    match method {
        // A person may take as long as the policy lets them. The connection's pings notice a dead daemon.
        Await::NAME => None,
        Watch::NAME => Some(WATCH_DEADLINE),
        _ => Some(REPLY_DEADLINE),
    }
}
