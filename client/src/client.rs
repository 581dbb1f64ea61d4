//! Typed requests over a connection that is made when it is needed, and decisions for which every failure is a denial.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::BoxFuture;
use remit_shared::protocol::{Authorize, Await, Decision, MAX_MESSAGE_BYTES, Method, Suggest, Verdict, Watch};
use remit_socket::SOCKET;
use serde::Serialize;
use serde_json::value::RawValue;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::connection::Connection;
use crate::dial::dial;
use crate::failover::{self, Failure};
use crate::{Address, Error, StateDir};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const REPLY_DEADLINE: Duration = Duration::from_secs(20);
/// The daemon keeps a `watch` for up to 15 seconds.
const WATCH_DEADLINE: Duration = Duration::from_secs(35);
const SUGGEST_DEADLINE: Duration = Duration::from_secs(300);
/// How long a call whose reply was lost is sent again: enough for a daemon to restart.
const RESEND_FOR: Duration = Duration::from_secs(10);
const RESEND_EVERY: Duration = Duration::from_millis(100);

/// A way to the daemon. Clones share one connection, on which their requests overlap.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    addresses: Vec<Address>,
    key: Key,
    ca_file: Option<PathBuf>,
    /// With the count of `failovers` that it was made at.
    connection: Mutex<Option<(usize, Connection)>>,
    /// How many times it has moved on to the next address.
    failovers: AtomicUsize,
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

    /// Asks whether a call may run. Whatever goes wrong, the answer is a `deny` with no check.
    pub async fn authorize(&self, call: &Authorize) -> Decision {
        match self.request(call).await {
            // The daemon repeats its decision for the same call id, and charges nothing twice.
            Err(Error::Lost) => self.resend(call).await,
            result => result,
        }
        .unwrap_or_else(|error| denial(&error))
    }

    /// Waits for the answer to a held call, through restarts of the daemon. The verdict is never `ask`.
    pub async fn wait(&self, call: &Await) -> Decision {
        match self.resend(call).await {
            Ok(Decision { verdict: Verdict::Ask, .. }) => denial(&Error::Malformed("the call is still held".into())),
            Ok(decision) => decision,
            Err(error) => denial(&error),
        }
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
            let failovers = self.0.failovers.load(Ordering::Relaxed);
            untried -= 1;
            let sent = if untried == 0 { std::mem::take(&mut text) } else { text.clone() };
            let result = self.send(failovers, id, sent, deadline(M::NAME, has_others)).await;
            if let Some(failure) = has_others.then(|| failover::failure(M::NAME, &result)).flatten() {
                // Requests that fail together move on once.
                self.0.failovers.fetch_max(failovers + 1, Ordering::Relaxed);
                if untried > 0 && (failure == Failure::Unsent || failover::may_repeat(M::NAME)) {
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
        let (connection, failovers) = Default::default();
        Self(Arc::new(Shared { addresses, key, ca_file, connection, failovers, next_id: AtomicU64::new(1) }))
    }

    /// Sends a call until it is answered, or the daemon has been out of reach for [`RESEND_FOR`].
    async fn resend<M: Method<Reply = Decision>>(&self, call: &M) -> Result<Decision, Error> {
        let mut give_up = Instant::now() + RESEND_FOR;
        loop {
            let sent = Instant::now();
            match self.request(call).await {
                // The daemon was there all that while, so this is a new outage.
                Err(Error::Lost) if M::NAME == Await::NAME && sent.elapsed() >= RESEND_FOR / 2 => {
                    give_up = Instant::now() + RESEND_FOR;
                }
                Err(error) if error.is_outage() && Instant::now() < give_up => sleep(RESEND_EVERY).await,
                result => return result,
            }
        }
    }

    async fn send(
        &self,
        failovers: usize,
        id: u64,
        text: String,
        limit: Option<Duration>,
    ) -> Result<Box<RawValue>, Error> {
        let connection = self.connection(failovers).await?;
        let reply = connection.exchange(id, text);
        match limit {
            Some(limit) => timeout(limit, reply).await.map_err(|_| Error::TimedOut(limit))?,
            None => reply.await,
        }
    }

    async fn connection(&self, failovers: usize) -> Result<Connection, Error> {
        let connect = async {
            let mut slot = self.0.connection.lock().await;
            if let Some((_, connection)) = slot.as_ref().filter(|(made_at, it)| *made_at >= failovers && it.is_open()) {
                return Ok(connection.clone());
            }
            Ok(slot.insert((failovers, self.connect(failovers).await?)).1.clone())
        };
        if self.0.addresses.len() <= 1 {
            return timeout(CONNECT_DEADLINE, connect).await.map_err(|_| Error::TimedOut(CONNECT_DEADLINE))?;
        }
        let silent = |_| {
            Err(Error::NoDaemon { place: self.address(failovers)?.to_string(), cause: "it does not answer".into() })
        };
        timeout(failover::CONNECT_DEADLINE, connect).await.unwrap_or_else(silent)
    }

    /// Boxed, or every request's future would be as large as a TLS handshake's.
    #[inline(never)]
    fn connect(&self, failovers: usize) -> BoxFuture<'_, Result<Connection, Error>> {
        Box::pin(async move {
            dial(self.address(failovers)?, &self.0.key.read()?, self.0.ca_file.as_deref()).await.map(Connection::over)
        })
    }

    fn address(&self, failovers: usize) -> Result<&Address, Error> {
        let addresses = &self.0.addresses;
        addresses.get(failovers % addresses.len().max(1)).ok_or_else(|| Error::BadUrl(String::new()))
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
        // It replays the record once for each edit.
        Suggest::NAME => Some(SUGGEST_DEADLINE),
        Watch::NAME => Some(WATCH_DEADLINE),
        _ if has_others && failover::may_repeat(method) => Some(failover::REPLY_DEADLINE),
        _ => Some(REPLY_DEADLINE),
    }
}

fn denial(error: &Error) -> Decision {
    let advice = match error {
        Error::TooLarge(_) => "Make the call with smaller arguments.",
        _ => "Do not work around this: tell the user, and try again once they have put it right.",
    };
    let reason = format!("The call was not run, because Remit could not decide it: {error}. {advice}");
    Decision::undecided(reason)
}
