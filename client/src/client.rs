//! Typed requests over a connection that is made when it is needed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use remit_shared::protocol::{Await, MAX_MESSAGE_BYTES, Method, Watch};
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::connection::Connection;
use crate::dial::dial;
use crate::failover::{self, Mishap};
use crate::{Address, Error, SOCKET, StateDir};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const REPLY_DEADLINE: Duration = Duration::from_secs(20);
/// The daemon keeps a `watch` for up to 15 seconds.
const WATCH_DEADLINE: Duration = Duration::from_secs(35);

/// A way to the daemon. Clones share one connection, on which their requests overlap.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    addresses: Vec<Address>,
    key: Key,
    ca_file: Option<PathBuf>,
    /// With the turn that it was made in.
    connection: Mutex<Option<(usize, Connection)>>,
    /// How many times it has moved on to the next address.
    turn: AtomicUsize,
    next_id: AtomicU64,
}

#[derive(Clone)]
enum Key {
    Given(String),
    /// Read for each new connection, since a restarted daemon may have another key.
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
        Self::local(state, "agent.key")
    }

    /// Speaks with the operator key of the daemon that runs in `state`.
    pub fn operator(state: &StateDir) -> Self {
        Self::local(state, "operator.key")
    }

    /// `url` is `unix:PATH`, `wss://`, or `ws://` on loopback. Several, with commas between them, name daemons that
    /// share a store.
    pub fn new(url: &str, key: &str) -> Self {
        Self::with(Address::list(url), Key::Given(key.trim().into()), None)
    }

    /// The same daemon under another key, or under an agent's token.
    pub fn with_key(self, key: &str) -> Self {
        Self::with(self.0.addresses.clone(), Key::Given(key.trim().into()), self.0.ca_file.clone())
    }

    /// Trusts the certificates in this PEM file, in place of the system's, to vouch for a `wss://` daemon.
    pub fn with_ca_file(self, path: &Path) -> Self {
        Self::with(self.0.addresses.clone(), self.0.key.clone(), Some(path.into()))
    }

    /// Sends a request at most once to each daemon, and to a second only if that is safe. If none can be reached now it
    /// fails, and is not kept for later.
    pub async fn request<M: Method>(&self, params: &M) -> Result<M::Reply, Error> {
        let id = self.0.next_id.fetch_add(1, Ordering::Relaxed);
        let mut text = serde_json::to_string(&Request { jsonrpc: "2.0", id, method: M::NAME, params })?;
        // The daemon would hang up, and so fail every other request on the connection.
        if text.len() > MAX_MESSAGE_BYTES {
            return Err(Error::TooLarge(text.len()));
        }
        let mut untried = self.0.addresses.len().max(1);
        let has_others = untried > 1;
        loop {
            let turn = self.0.turn.load(Ordering::Relaxed);
            untried -= 1;
            let sent = if untried == 0 { std::mem::take(&mut text) } else { text.clone() };
            let result = self.send(turn, id, sent, deadline(M::NAME, has_others)).await;
            if let Some(mishap) = has_others.then(|| failover::mishap(M::NAME, &result)).flatten() {
                // Requests that fail together move on once.
                self.0.turn.fetch_max(turn + 1, Ordering::Relaxed);
                if untried > 0 && (mishap == Mishap::Unsent || failover::may_repeat(M::NAME)) {
                    continue;
                }
            }
            return Ok(serde_json::from_str(result?.get())?);
        }
    }

    /// Never by the folder's `url`, since anyone may take that port while the daemon is down.
    fn local(state: &StateDir, key: &'static str) -> Self {
        Self::with(vec![Address::Socket(state.0.join(SOCKET))], Key::File(state.clone(), key), None)
    }

    fn with(addresses: Vec<Address>, key: Key, ca_file: Option<PathBuf>) -> Self {
        let (connection, turn) = Default::default();
        Self(Arc::new(Shared { addresses, key, ca_file, connection, turn, next_id: AtomicU64::new(1) }))
    }

    async fn send(&self, turn: usize, id: u64, text: String, limit: Option<Duration>) -> Result<Box<RawValue>, Error> {
        let connection = self.connection(turn).await?;
        let reply = connection.exchange(id, text);
        match limit {
            Some(limit) => timeout(limit, reply).await.map_err(|_| Error::TimedOut(limit))?,
            None => reply.await,
        }
    }

    async fn connection(&self, turn: usize) -> Result<Connection, Error> {
        let connect = async {
            let mut slot = self.0.connection.lock().await;
            if let Some((_, connection)) = slot.as_ref().filter(|(its, it)| *its >= turn && it.is_open()) {
                return Ok(connection.clone());
            }
            Ok(slot.insert((turn, self.connect(turn).await?)).1.clone())
        };
        if self.0.addresses.len() <= 1 {
            return timeout(CONNECT_DEADLINE, connect).await.map_err(|_| Error::TimedOut(CONNECT_DEADLINE))?;
        }
        let silent =
            |_| Err(Error::NoDaemon { place: self.address(turn)?.to_string(), cause: "it does not answer".into() });
        timeout(failover::CONNECT_DEADLINE, connect).await.unwrap_or_else(silent)
    }

    /// Boxed, or every request's future would be as large as a TLS handshake's.
    #[inline(never)]
    fn connect(&self, turn: usize) -> BoxFuture<'_, Result<Connection, Error>> {
        Box::pin(async move {
            dial(self.address(turn)?, &self.0.key.read()?, self.0.ca_file.as_deref()).await.map(Connection::over)
        })
    }

    fn address(&self, turn: usize) -> Result<&Address, Error> {
        let addresses = &self.0.addresses;
        addresses.get(turn % addresses.len().max(1)).ok_or_else(|| Error::BadUrl(String::new()))
    }
}

impl Key {
    fn read(&self) -> Result<String, Error> {
        match self {
            Self::Given(text) => Ok(text.clone()),
            Self::File(state, name) => state.read(name),
        }
    }
}

fn deadline(method: &str, has_others: bool) -> Option<Duration> {
    match method {
        // A person may take as long as the policy lets them. The connection's pings notice a dead daemon.
        Await::NAME => None,
        Watch::NAME => Some(WATCH_DEADLINE),
        _ if has_others && failover::may_repeat(method) => Some(failover::REPLY_DEADLINE),
        _ => Some(REPLY_DEADLINE),
    }
}
