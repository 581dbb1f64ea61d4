//! JSON-RPC 2.0's errors, and the two that Remit adds.

use serde::{Deserialize, Serialize};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;
/// This key may not do that.
pub const FORBIDDEN: i32 = -32001;
/// The request was understood and refused.
pub const REFUSED: i32 = -32002;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RpcError {
    pub code: i32,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<ErrorData>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorData {
    pub reason: String,
    /// This daemon cannot act now, and another that shares its store may.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub unavailable: bool,
}

impl RpcError {
    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: None }
    }

    pub fn invalid_params(message: impl ToString) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub fn refused(reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self { code: REFUSED, message: reason.clone(), data: Some(ErrorData { reason, unavailable: false }) }
    }

    pub fn unavailable(reason: impl ToString) -> Self {
        let reason = reason.to_string();
        Self { code: REFUSED, message: reason.clone(), data: Some(ErrorData { reason, unavailable: true }) }
    }

    pub fn is_unavailable(&self) -> bool {
        self.data.as_ref().is_some_and(|data| data.unavailable)
    }
}
