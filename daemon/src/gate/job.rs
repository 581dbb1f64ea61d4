//! What the gate can be asked to do. Parsing, hashing and randomness are all done by then.

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::{ActivePolicy, Fault, Session};
use remit_shared::ids::SessionId;
use remit_shared::ledger::{LedgerError, RowKey};
use remit_shared::protocol::Decision;
use remit_shared::protocol::rpc::RpcError;

use super::sessions::Wait;
use super::state::State;
use crate::store::StoreError;

/// Work for the gate, with a reply of its own type.
pub trait Operation: Send + 'static {
    type Reply: Send + 'static;

    /// Set if the reply is a decision. A gate that cannot work then answers `deny`, where others get an error, and
    /// nothing is decided for a caller who has stopped waiting.
    const FROM_DECISION: Option<fn(Decision) -> Self::Reply> = None;

    fn scope(&self) -> &Scope;

    /// The ledger rows that it will need, if its scope is an agent, so that a whole batch's can be fetched at once.
    fn rows(&self, _session: &Session, _active: &ActivePolicy, _agent: u32) -> Vec<RowKey> {
        Vec::new()
    }

    /// It is run again after each [`Halt`] that only delays it.
    fn execute(&self, state: &mut State) -> Result<Self::Reply, Halt>;
}

/// How much of the record an operation uses. That settles what is claimed for it, and what can share its commit.
pub enum Scope {
    /// None of it.
    Memory,
    /// It reads what is committed, and changes nothing.
    Read,
    /// The session of the agent whose token has this hash.
    Agent(Digest),
    Session(SessionId),
    /// A new session, or the one that this key has already opened under a `join` name.
    Opening {
        fresh: SessionId,
        join: Option<Fingerprint>,
        key: Text,
    },
    /// What retention deletes, on which no decision depends.
    Retention,
    /// The gate's own chain.
    Everything,
}

/// Why an operation has no reply yet, or none but an error.
pub enum Halt {
    /// It changed nothing, and this is its answer.
    Rejected(RpcError),
    Wait(Wait),
    /// Its call is held, so it waits for an approval in this session. Only so many may.
    Held(SessionId),
    /// Its session is not among those that were claimed for this batch.
    Unclaimed,
    /// It has committed a part, and needs its claim anew for the rest.
    Unfinished,
    /// The policy in force does not compile here, for this reason.
    Lagging(Text),
    Failed(StoreFailure),
}

/// The store has failed, so all that is uncommitted must be dropped.
#[derive(Debug, thiserror::Error)]
pub enum StoreFailure {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

/// Why the gate permits nothing for now.
#[derive(Clone, Copy, thiserror::Error, Debug)]
pub enum Unavailable<'a> {
    #[error("cannot keep its record ({0})")]
    Store(&'a StoreFailure),
    #[error("lags behind its fleet ({0})")]
    Lagging(&'a Text),
}

/// An operation that is a closure.
pub struct Task<F> {
    scope: Scope,
    execute: F,
}

/// Where a reply goes.
pub trait Ticket<R>: Send + 'static {
    /// Nobody waits for the reply any more, so a grant must not be collected for them.
    fn is_abandoned(&self) -> bool;
    fn send(self, reply: Result<R, RpcError>);
}

/// An operation of any type with its ticket. Once it is executed, it keeps its reply until that may be sent.
pub struct Job {
    /// The hash of the key that it came with, which may be revoked before it is executed.
    key: Option<Digest>,
    typed: Box<dyn AnyJob>,
}

impl<R, F: Fn(&mut State) -> Result<R, Halt>> Task<F> {
    pub fn new(scope: Scope, execute: F) -> Self {
        Self { scope, execute }
    }
}

impl<R: Send + 'static, F: Fn(&mut State) -> Result<R, Halt> + Send + 'static> Operation for Task<F> {
    type Reply = R;

    fn scope(&self) -> &Scope {
        &self.scope
    }

    fn execute(&self, state: &mut State) -> Result<R, Halt> {
        (self.execute)(state)
    }
}

impl Job {
    pub fn new<O: Operation>(operation: O, key: Option<Digest>, ticket: impl Ticket<O::Reply>) -> Self {
        Self { key, typed: Box::new(TypedJob { stage: Stage::Waiting(operation), ticket }) }
    }

    pub fn key(&self) -> Option<&Digest> {
        self.key.as_ref()
    }

    pub fn scope(&self) -> &Scope {
        self.typed.scope()
    }

    /// See [`Operation::rows`].
    pub fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey> {
        self.typed.rows(session, active, agent)
    }

    /// A decision that nobody will hear must not be made, but a report or a revocation still counts.
    pub(super) fn is_moot(&self) -> bool {
        self.typed.is_moot()
    }

    pub(super) fn execute(&mut self, state: &mut State) -> Result<(), Halt> {
        self.key.map(|key| state.keyring.expect(&key)).transpose()?;
        self.typed.execute(state)
    }

    pub(super) fn reject(&mut self, error: RpcError) {
        self.typed.reject(error);
    }

    /// Replaces whatever reply it had.
    pub(super) fn refuse(&mut self, why: Unavailable) {
        self.typed.refuse(format!("The gate {why}, so it permits nothing. Try again later, or tell the user."));
    }

    pub(super) fn send_reply(self) {
        self.typed.send_reply();
    }
}

/// Hides the types of a [`TypedJob`].
trait AnyJob: Send {
    fn scope(&self) -> &Scope;
    fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey>;
    fn is_moot(&self) -> bool;
    fn execute(&mut self, state: &mut State) -> Result<(), Halt>;
    fn reject(&mut self, error: RpcError);
    fn refuse(&mut self, reason: String);
    fn send_reply(self: Box<Self>);
}

struct TypedJob<O: Operation, T> {
    stage: Stage<O>,
    ticket: T,
}

enum Stage<O: Operation> {
    Waiting(O),
    Answered(Result<O::Reply, RpcError>),
}

impl<O: Operation, T: Ticket<O::Reply>> AnyJob for TypedJob<O, T> {
    fn scope(&self) -> &Scope {
        match &self.stage {
            Stage::Waiting(operation) => operation.scope(),
            Stage::Answered(_) => &Scope::Memory,
        }
    }

    fn rows(&self, session: &Session, active: &ActivePolicy, agent: u32) -> Vec<RowKey> {
        match &self.stage {
            Stage::Waiting(operation) => operation.rows(session, active, agent),
            Stage::Answered(_) => Vec::new(),
        }
    }

    fn is_moot(&self) -> bool {
        O::FROM_DECISION.is_some() && self.ticket.is_abandoned()
    }

    fn execute(&mut self, state: &mut State) -> Result<(), Halt> {
        if let Stage::Waiting(operation) = &self.stage {
            self.stage = Stage::Answered(Ok(operation.execute(state)?));
        }
        Ok(())
    }

    fn reject(&mut self, error: RpcError) {
        self.stage = Stage::Answered(Err(error));
    }

    fn refuse(&mut self, reason: String) {
        self.stage = Stage::Answered(match O::FROM_DECISION {
            Some(reply) => Ok(reply(Decision::undecided(reason))),
            None => Err(RpcError::unavailable(reason)),
        });
    }

    fn send_reply(self: Box<Self>) {
        if let Stage::Answered(reply) = self.stage {
            self.ticket.send(reply);
        }
    }
}

impl From<RpcError> for Halt {
    fn from(error: RpcError) -> Self {
        Self::Rejected(error)
    }
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Rejected(error) => Self::Rejected(error),
            Fault::Ledger(error) => Self::Failed(error.into()),
        }
    }
}
