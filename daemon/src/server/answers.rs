//! One connection's requests in flight, and what each holds until its answer has been sent.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use remit_shared::protocol::rpc::RpcError;
use tokio::sync::{OwnedSemaphorePermit, RwLock, Semaphore};
use tokio::task::JoinSet;

use super::envelope::{self, Id};
use super::intake::SMALL_BYTES;
use super::methods::Work;
use super::shares::{Claim, Seat};
use super::{Credential, Services};
use crate::gate::{Action, Command};
use crate::runner::Delivery;

const MAX_REQUESTS_IN_FLIGHT: usize = 1024;
/// Of those, the ones whose answers can be large. Others of that kind wait.
const MAX_LOOKS: usize = 4;

static CONNECTIONS: AtomicU64 = AtomicU64::new(0);

pub struct Answers {
    pub pending: FuturesUnordered<BoxFuture<'static, Answer>>,
    credential: Credential,
    seat: Arc<Seat>,
    looks: Arc<Semaphore>,
    connection: u64,
    /// Held by each request that the gate has yet to take.
    waiting: Arc<RwLock<()>>,
    services: Arc<Services>,
}

pub struct Answer {
    pub text: String,
    pub claims: Claims,
}

#[derive(Default)]
pub struct Claims {
    _request: Option<Claim>,
    _incoming: Option<Claim>,
    _look: Option<OwnedSemaphorePermit>,
    _unsent: Option<Claim>,
}

impl Answers {
    pub fn new(credential: Credential, seat: Arc<Seat>, services: Arc<Services>) -> Self {
        Self {
            pending: FuturesUnordered::new(),
            credential,
            seat,
            looks: Arc::new(Semaphore::new(MAX_LOOKS)),
            connection: CONNECTIONS.fetch_add(1, Ordering::Relaxed),
            waiting: Arc::default(),
            services,
        }
    }

    /// Completes once the gate has taken every request, though some may then wait for their answers.
    pub async fn taken(&mut self) {
        drop(self.waiting.write().await);
    }

    /// Returns the answer if the request is refused. `room` is what its message took.
    pub fn start(&mut self, id: Id, work: Result<Work, RpcError>, bytes: usize, room: Option<Claim>) -> Option<Answer> {
        let (work, request) = match work.and_then(|work| Ok((work, self.admit()?))) {
            Ok(admitted) => admitted,
            Err(error) => return Some(Answer { text: envelope::reply(&id, Err(error)), claims: Claims::default() }),
        };
        // It may wait for hours, and keeps nothing of its message but a call id.
        let room = room.filter(|_| !matches!(work, Work::Gate(Command::Agent { action: Action::Await(_), .. })));
        let claims = Claims { _request: request, _incoming: room, ..Claims::default() };
        self.pending.push(match work {
            Work::Look(_) | Work::Publish(..) | Work::Gate(Command::Describe(_)) => self.look(id, work, claims),
            Work::Gate(_) => {
                let _waiting = self.waiting.clone().try_read_owned().ok();
                let delivery = Delivery { connection: self.connection, bytes, _waiting };
                let result = work.start(self.credential, Some(delivery), &self.services);
                result.map(move |result| Answer { text: envelope::reply(&id, result), claims }).boxed()
            }
        });
        None
    }

    /// A connection's first request needs no claim, so that busy connections cannot silence a quiet one.
    fn admit(&self) -> Result<Option<Claim>, RpcError> {
        match self.pending.len() {
            0 => Ok(None),
            1..MAX_REQUESTS_IN_FLIGHT => self.seat.request().map(Some).map_err(RpcError::refused),
            _ => Err(RpcError::refused(format!("a connection may have {MAX_REQUESTS_IN_FLIGHT} requests in flight"))),
        }
    }

    fn look(&self, id: Id, work: Work, claims: Claims) -> BoxFuture<'static, Answer> {
        let (seat, looks, services) = (self.seat.clone(), self.looks.clone(), self.services.clone());
        let credential = self.credential;
        let answer = async move {
            let look = looks.acquire_owned().await.ok();
            // In a task, since it takes its turn at the store with other viewers, and must not keep that while this
            // connection is stalled. Dropping the set ends it.
            let mut task = JoinSet::new();
            task.spawn(async move {
                let result = work.start(credential, None, &services).await?;
                let unsent = (result.len() > SMALL_BYTES).then(|| seat.unsent(result.len())).transpose();
                Ok((result, unsent.map_err(RpcError::refused)?))
            });
            let done = task.join_next().await.and_then(Result::ok);
            let (result, unsent) =
                match done.unwrap_or_else(|| Err(RpcError::unavailable("the daemon is shutting down"))) {
                    Ok((result, unsent)) => (Ok(result), unsent),
                    Err(error) => (Err(error), None),
                };
            Answer { text: envelope::reply(&id, result), claims: Claims { _look: look, _unsent: unsent, ..claims } }
        };
        answer.boxed()
    }
}
