//! What a method must say of itself: who may call it, where it runs and what it does.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use remit_shared::digest::Digest;
use remit_shared::protocol::Method;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::Payload;
use tokio::task::spawn_blocking;

use super::access::Caller;
use super::large_result::LargeResults;
use super::publisher::Publisher;
use super::views::Views;
use crate::gate::{Job, Operation, Ticket};
use crate::keys::Keyring;
use crate::monitor::Monitor;
use crate::runner::Handle;
use crate::store::ReaderPool;

/// The daemon's side of a method. Every method in the protocol's table must have one, or the daemon does not compile.
pub trait Handler: Method<Reply: Send + 'static> {
    /// Who may call it.
    type Caller: Caller;

    /// So many bytes of its request cost the gate as much as one byte of a call to decide.
    const BYTES_PER_COST: usize = 1;

    /// It may wait for hours and keeps almost nothing of its message, so that is not counted against its quota.
    const WAITS_LONG: bool = false;

    /// Checks the parameters and does whatever is slow or random, since the gate must not.
    fn plan(self, caller: Self::Caller) -> Result<impl Plan<Self::Reply>, RpcError>;

    /// Adds a reply to the daemon's metrics. `took` is the time since the request was parsed.
    fn measure(_reply: &Self::Reply, _monitor: &Monitor, _took: Duration) {}
}

/// Work that ends in a reply of type `R`: an [`Operation`] for the gate, or a [`query`].
pub trait Plan<R> {
    /// `key` is the hash of the caller's.
    fn into_work(self, key: Option<Digest>, ticket: impl Ticket<R>) -> Work;
}

/// A [`Plan`] that knows where to send its reply.
pub enum Work {
    Job(Job),
    /// A job that records this result.
    Report(Job, Payload),
    Query(StartQuery),
}

pub type StartQuery = Box<dyn FnOnce(Arc<Services>) -> BoxFuture<'static, ()> + Send>;

/// What a query can use.
pub struct Services {
    pub gate: Handle,
    pub keyring: Keyring,
    pub views: Views,
    pub publisher: Publisher,
    pub large_results: LargeResults,
}

impl Services {
    /// `policy` is the file that `policy.publish` replaces. Without one, it publishes to the store.
    pub fn new(gate: Handle, keyring: Keyring, readers: ReaderPool, policy: Option<PathBuf>) -> Self {
        let publisher = Publisher::new(policy, gate.clone(), readers.clone());
        let large_results = LargeResults::new(readers.url().is_none().then(|| gate.clone()));
        Self { views: Views::new(gate.clone(), readers), publisher, large_results, gate, keyring }
    }
}

/// Runs away from the gate, as a read of the store does. Its reply may be large.
pub fn query<R, F>(answer: impl FnOnce(Arc<Services>) -> F + Send + 'static) -> impl Plan<R>
where
    R: Send + 'static,
    F: Future<Output = Result<R, RpcError>> + Send + 'static,
{
    Query(answer)
}

struct Query<A>(A);

impl<O: Operation> Plan<O::Reply> for O {
    fn into_work(self, key: Option<Digest>, ticket: impl Ticket<O::Reply>) -> Work {
        Work::Job(Job::new(self, key, ticket))
    }
}

impl<R, A, F> Plan<R> for Query<A>
where
    R: Send + 'static,
    A: FnOnce(Arc<Services>) -> F + Send + 'static,
    F: Future<Output = Result<R, RpcError>> + Send + 'static,
{
    fn into_work(self, _key: Option<Digest>, ticket: impl Ticket<R>) -> Work {
        Work::Query(Box::new(move |services| {
            // Writing a large reply must not hold up the gate's thread.
            self.0(services).map(|reply| drop(spawn_blocking(move || ticket.send(reply)))).boxed()
        }))
    }
}
