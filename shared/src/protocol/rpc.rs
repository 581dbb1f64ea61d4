//! JSON-RPC 2.0's errors, and the two that Remit adds.

use serde::{Deserialize, Serialize};

use super::is_default;

/// The message is not JSON.
pub const PARSE_ERROR: i32 = -32700;
/// The message is JSON, but not one request.
pub const INVALID_REQUEST: i32 = -32600;
/// The daemon has no method of that name.
pub const METHOD_NOT_FOUND: i32 = -32601;
/// A parameter is unknown, missing or bad.
pub const INVALID_PARAMS: i32 = -32602;
/// A fault in the daemon.
pub const INTERNAL_ERROR: i32 = -32603;
/// This key may not do that.
pub const FORBIDDEN: i32 = -32001;
/// The request was understood and refused.
pub const REFUSED: i32 = -32002;

/// The `error` of a reply. It changed nothing, unless the store failed while it committed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    /// One of this module's constants.
    pub code: i32,
    /// For a person to read.
    pub message: String,
    /// Only with [`REFUSED`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<ErrorData>,
}

/// Why a request was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorData {
    /// The same text as the error's message.
    pub reason: String,
    /// This daemon cannot act now, and another that shares its store may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unavailable: bool,
}

impl RpcError {
    /// An error with no `data`.
    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    /// An error with the code [`INVALID_PARAMS`].
    pub fn invalid_params(message: impl ToString) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    /// A refusal that another try would meet too.
    pub fn refused(reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self { code: REFUSED, message: reason.clone(), data: Some(ErrorData { reason, unavailable: false }) }
    }

    /// A refusal that a later try, or another daemon, may not meet.
    pub fn unavailable(reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self { code: REFUSED, message: reason.clone(), data: Some(ErrorData { reason, unavailable: true }) }
    }

    /// Whether it is worth trying again.
    pub fn is_unavailable(&self) -> bool {
        self.data.as_ref().is_some_and(|data| data.unavailable)
    }
}
