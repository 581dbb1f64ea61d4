//! Why a turn did not do what was asked.

use crate::ledger::LedgerError;
use crate::protocol::rpc::RpcError;

/// Why a request failed. A call that is denied is no fault: it gets a decision.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The request changed nothing, and this is its answer.
    #[error(transparent)]
    Rejected(#[from] RpcError),
    /// The session may be half changed: drop it, and the turn's events.
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

/// Rejects a request that is well formed, but that the policy or the session's state does not permit.
pub(crate) fn refused<T>(reason: impl ToString) -> Result<T, Fault> {
    Err(RpcError::refused(reason).into())
}

/// Rejects a request that is malformed.
pub(crate) fn invalid<T>(message: impl ToString) -> Result<T, Fault> {
    Err(RpcError::invalid_params(message).into())
}
