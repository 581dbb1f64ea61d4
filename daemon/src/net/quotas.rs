//! What connections may take of the daemon.
//!
//! Agents, operators and viewers each have a pool, so none can crowd out another. Within a pool, one key may take half,
//! and the tokens of one session much less.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use remit_shared::digest::Digest;
use remit_shared::ids::SessionId;
use remit_shared::protocol::KeyKind;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_AGENT_CONNECTIONS: usize = 20_000;
const MAX_AGENT_REQUESTS: usize = 200_000;
const MAX_AGENT_INCOMING_BYTES: usize = 128 << 20;
const MAX_AGENT_UNSENT_BYTES: usize = 128 << 20;
const MAX_SESSION_CONNECTIONS: usize = 256;
const MAX_SESSION_REQUESTS: usize = 4096;
const MAX_SESSION_INCOMING_BYTES: usize = 32 << 20;
// For operators, and again for approvers and for viewers.
const MAX_CONSOLE_CONNECTIONS: usize = 512;
const MAX_CONSOLE_REQUESTS: usize = 8192;
const MAX_CONSOLE_INCOMING_BYTES: usize = 64 << 20;
const MAX_CONSOLE_UNSENT_BYTES: usize = 1 << 30;
pub const MAX_CONNECTIONS: usize = MAX_AGENT_CONNECTIONS + 3 * MAX_CONSOLE_CONNECTIONS;
/// For the store, and for connections that have not yet shown a key.
const SPARE_FILES: usize = 1280;

/// Raises the process's limit on open files, and says how many connections that leaves room for.
pub fn affordable_connections() -> io::Result<usize> {
    let files = rlimit::increase_nofile_limit(u64::MAX)?.try_into().unwrap_or(usize::MAX);
    let connections = (files - SPARE_FILES.min(files / 2)).min(MAX_CONNECTIONS);
    if connections < MAX_CONNECTIONS {
        tracing::info!(files, connections, "the limit on open files lowers the limit on connections");
    }
    Ok(connections)
}

#[derive(Clone, Copy)]
struct Sizes {
    connections: usize,
    /// In flight, beyond each connection's first.
    requests: usize,
    /// Bytes of large messages that are being read or answered.
    incoming: usize,
    /// Bytes of large replies that are waiting to be sent.
    unsent: usize,
}

pub struct Quotas {
    agents: Arc<Pool>,
    operators: Arc<Pool>,
    viewers: Arc<Pool>,
    approvers: Arc<Pool>,
    holders: Mutex<HashMap<Holder, Weak<Pool>>>,
}

/// Whose quota a connection uses.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Holder {
    Key(Digest, KeyKind),
    /// An agent can make more tokens by delegating, so those of one session count together.
    Session(SessionId),
}

/// Lets a connection stay open, and take further permits from its pools.
pub struct ConnectionPermit {
    /// The holder's own, and then the one that it shares.
    pools: [Arc<Pool>; 2],
    _connection: Permit,
}

/// A part of a quota. Dropping it gives it back.
pub struct Permit(#[expect(dead_code, reason = "held only to be dropped")] [Option<OwnedSemaphorePermit>; 2]);

/// Whose quota is used up, and what it is.
#[derive(Debug, thiserror::Error)]
pub enum QuotaError {
    #[error("{0} may have {1} connections")]
    Connections(&'static str, usize),
    #[error("{0} may have {1} requests in flight")]
    Requests(&'static str, usize),
    #[error("{0} may have {1} MiB of replies unsent")]
    Unsent(&'static str, usize),
}

struct Pool {
    owner: &'static str,
    sizes: Sizes,
    connections: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    incoming: Arc<Semaphore>,
    unsent: Arc<Semaphore>,
}

impl Quotas {
    /// With fewer than [`MAX_CONNECTIONS`], each pool has its part of them.
    pub fn new(connections: usize) -> Self {
        let part = |most: usize| (most * connections / MAX_CONNECTIONS).max(8);
        let agents = Sizes {
            connections: part(MAX_AGENT_CONNECTIONS),
            requests: MAX_AGENT_REQUESTS,
            incoming: MAX_AGENT_INCOMING_BYTES,
            unsent: MAX_AGENT_UNSENT_BYTES,
        };
        let consoles = Sizes {
            connections: part(MAX_CONSOLE_CONNECTIONS),
            requests: MAX_CONSOLE_REQUESTS,
            incoming: MAX_CONSOLE_INCOMING_BYTES,
            unsent: MAX_CONSOLE_UNSENT_BYTES,
        };
        Self {
            agents: Pool::new("all agents together", agents),
            operators: Pool::new("all operators together", consoles),
            viewers: Pool::new("all viewers together", consoles),
            approvers: Pool::new("all approvers together", consoles),
            holders: Mutex::default(),
        }
    }

    pub fn admit(&self, holder: Holder) -> Result<ConnectionPermit, QuotaError> {
        let shared = match holder {
            Holder::Key(_, KeyKind::Agent) | Holder::Session(_) => &self.agents,
            Holder::Key(_, KeyKind::Operator) => &self.operators,
            Holder::Key(_, KeyKind::Viewer) => &self.viewers,
            Holder::Key(_, KeyKind::Approver) => &self.approvers,
        };
        let pools = [self.pool_of(holder, shared.sizes), shared.clone()];
        let place = acquire(&pools, |pool| &pool.connections, 1)
            .map_err(|full| QuotaError::Connections(full.owner, full.sizes.connections))?;
        Ok(ConnectionPermit { pools, _connection: place })
    }

    pub fn connections(&self) -> usize {
        let taken = |pool: &Arc<Pool>| pool.sizes.connections - pool.connections.available_permits();
        [&self.agents, &self.operators, &self.viewers, &self.approvers].into_iter().map(taken).sum()
    }

    /// Completes once every connection has ended.
    pub async fn emptied(&self) {
        for pool in [&self.agents, &self.operators, &self.viewers] {
            let _ = pool.connections.acquire_many(pool.sizes.connections as u32).await;
        }
    }

    fn pool_of(&self, holder: Holder, shared: Sizes) -> Arc<Pool> {
        let mut holders = self.holders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = holders.get(&holder).and_then(Weak::upgrade) {
            return pool;
        }
        // Just before it would grow, so that it follows the connections and not their history.
        if holders.len() == holders.capacity() {
            holders.retain(|_, pool| pool.strong_count() > 0);
        }
        let Sizes { connections, requests, incoming, unsent } = shared;
        let half =
            Sizes { connections: connections / 2, requests: requests / 2, incoming: incoming / 2, unsent: unsent / 2 };
        let pool = match holder {
            Holder::Key(..) => Pool::new("one key", half),
            Holder::Session(_) => {
                let connections = MAX_SESSION_CONNECTIONS.min(half.connections);
                let (requests, incoming) = (MAX_SESSION_REQUESTS, MAX_SESSION_INCOMING_BYTES);
                Pool::new("the tokens of one session", Sizes { connections, requests, incoming, unsent: 0 })
            }
        };
        holders.insert(holder, Arc::downgrade(&pool));
        pool
    }
}

impl ConnectionPermit {
    pub fn request(&self) -> Result<Permit, QuotaError> {
        acquire(&self.pools, |pool| &pool.requests, 1)
            .map_err(|full| QuotaError::Requests(full.owner, full.sizes.requests))
    }

    pub fn unsent(&self, bytes: usize) -> Result<Permit, QuotaError> {
        acquire(&self.pools, |pool| &pool.unsent, bytes.try_into().unwrap_or(u32::MAX))
            .map_err(|full| QuotaError::Unsent(full.owner, full.sizes.unsent >> 20))
    }

    /// Waits its turn, since a message cannot be refused by its id until it has been read.
    pub fn incoming(&self, bytes: u32) -> impl Future<Output = Permit> + use<> {
        let [own, shared] = self.pools.each_ref().map(|pool| pool.incoming.clone());
        async move { Permit([own.acquire_many_owned(bytes).await.ok(), shared.acquire_many_owned(bytes).await.ok()]) }
    }
}

impl Pool {
    fn new(owner: &'static str, sizes: Sizes) -> Arc<Self> {
        let [connections, requests, incoming, unsent] =
            [sizes.connections, sizes.requests, sizes.incoming, sizes.unsent]
                .map(|size| Arc::new(Semaphore::new(size)));
        Arc::new(Self { owner, sizes, connections, requests, incoming, unsent })
    }
}

/// The error is the pool that has no room.
fn acquire(pools: &[Arc<Pool>; 2], of: fn(&Pool) -> &Arc<Semaphore>, amount: u32) -> Result<Permit, &Pool> {
    let [own, shared] =
        pools.each_ref().map(|pool| of(pool).clone().try_acquire_many_owned(amount).map_err(|_| &**pool));
    Ok(Permit([Some(own?), Some(shared?)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u8, kind: KeyKind) -> Holder {
        Holder::Key(Digest::of(&[&[number]]), kind)
    }

    /// All that can be taken, and why no more can.
    fn exhaust<T>(mut take: impl FnMut() -> Result<T, QuotaError>) -> (Vec<T>, String) {
        let mut taken = Vec::new();
        loop {
            match take() {
                Ok(one) => taken.push(one),
                Err(refusal) => return (taken, refusal.to_string()),
            }
        }
    }

    #[test]
    fn no_holder_takes_all_the_connections_and_no_pool_takes_from_another() {
        let quotas = Quotas::new(MAX_CONNECTIONS);
        let mut permits = Vec::new();
        for (holder, count, limit) in [
            (Holder::Session("s".into()), 256, "the tokens of one session may have 256 connections"),
            (key(0, KeyKind::Agent), 10_000, "one key may have 10000 connections"),
            (key(1, KeyKind::Agent), 9744, "all agents together may have 20000 connections"),
            (key(2, KeyKind::Viewer), 256, "one key may have 256 connections"),
            (key(3, KeyKind::Viewer), 256, "one key may have 256 connections"),
            (key(4, KeyKind::Viewer), 0, "all viewers together may have 512 connections"),
            (key(5, KeyKind::Operator), 256, "one key may have 256 connections"),
        ] {
            let (taken, refusal) = exhaust(|| quotas.admit(holder.clone()));
            assert_eq!((taken.len(), refusal.as_str()), (count, limit));
            permits.push(taken);
        }
        permits.clear();
        assert_eq!(quotas.connections(), 0);
    }

    #[test]
    fn one_key_leaves_requests_and_unsent_bytes_for_another() {
        let quotas = Quotas::new(MAX_CONNECTIONS);
        let [first, second] = [0, 1].map(|number| quotas.admit(key(number, KeyKind::Agent)).unwrap());
        let (taken, refusal) = exhaust(|| first.request());
        assert_eq!((taken.len(), refusal.as_str()), (100_000, "one key may have 100000 requests in flight"));
        second.request().unwrap();

        let [first, second] = [2, 3].map(|number| quotas.admit(key(number, KeyKind::Operator)).unwrap());
        let (taken, refusal) = exhaust(|| first.unsent(64 << 20));
        assert_eq!((taken.len(), refusal.as_str()), (8, "one key may have 512 MiB of replies unsent"));
        second.unsent(64 << 20).unwrap();
    }

    #[test]
    fn holders_that_have_left_are_forgotten() {
        let quotas = Quotas::new(MAX_CONNECTIONS);
        (0..1000).for_each(|number| _ = quotas.admit(Holder::Session(number.to_string().as_str().into())).unwrap());
        assert!(quotas.holders.lock().unwrap().len() < 20);
    }
}
