//! The names of sessions, agents and approvals. Each begins with its session's, so none needs an index to be found.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Text;

/// Chosen by the gate when a session opens, such as `k7m2x9q4ab3f`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionId(pub Text);

/// `SESSION.N`, where the root is 0 and the others count up as they are delegated to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentId {
    /// The session whose tree the agent is in.
    pub session: SessionId,
    /// Unique within that session only.
    pub number: u32,
}

/// `SESSION-N`, counting up from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApprovalId {
    /// The session whose call was held.
    pub session: SessionId,
    /// Unique within that session only.
    pub number: u32,
}

/// A text is not the id of an agent, or of an approval. The message shows what one looks like.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} ids look like k7m2x9q4ab3f{1}2")]
pub struct BadId(&'static str, char);

impl SessionId {
    /// The id of this session's agent with that number, whether or not there is one.
    pub fn agent(&self, number: u32) -> AgentId {
        AgentId { session: self.clone(), number }
    }

    /// The id of this session's approval with that number, whether or not there is one.
    pub fn approval(&self, number: u32) -> ApprovalId {
        ApprovalId { session: self.clone(), number }
    }

    /// The id as the protocol and the store spell it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl From<&str> for SessionId {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

macro_rules! numbered_id {
    ($type:ty, $noun:literal, $separator:literal) => {
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{}{}{}", self.session, $separator, self.number)
            }
        }

        impl FromStr for $type {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                let parts = text.rsplit_once($separator);
                let id = parts.and_then(|(session, n)| Some(Self { session: session.into(), number: n.parse().ok()? }));
                id.ok_or(BadId($noun, $separator))
            }
        }

        crate::serde_as_text!($type);
    };
}

numbered_id!(AgentId, "agent", '.');
numbered_id!(ApprovalId, "approval", '-');
