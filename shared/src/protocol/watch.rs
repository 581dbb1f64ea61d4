//! Following the gate as it works.
//!
//! A viewer asks for what came after its cursor, and the answer waits until there is something. Nothing is queued for
//! a viewer, so a slow one costs the gate nothing, and reconnecting is just asking again.

use serde::{Deserialize, Serialize};

use super::{AgentView, Answer, DecisionView, Ending, KeyKind, Outcome, SessionView, Status, is_default};
use crate::Text;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::time::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    #[serde(default, skip_serializing_if = "is_default")]
    pub cursor: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct News {
    pub cursor: Text,
    /// The daemon's clock, for countdowns.
    pub now: Timestamp,
    pub status: Status,
    /// The key that asked.
    pub key: Text,
    pub kind: KeyKind,
    /// Replaces all that the viewer knew. It comes when there was no cursor, or one that cannot be followed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshot: Option<Snapshot>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub updates: Vec<Update>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Every live session and the last few that ended, oldest first.
    pub sessions: Vec<SessionView>,
    /// The latest ones, oldest first.
    pub decisions: Vec<DecisionView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    Opened(SessionView),
    Delegated(AgentView),
    /// More of the user's words.
    Said {
        session: SessionId,
        text: Text,
    },
    Decided(DecisionView),
    Reported {
        agent: AgentId,
        call: Text,
        outcome: Outcome,
    },
    Answered {
        approval: ApprovalId,
        verdict: Answer,
        by: Text,
    },
    Lapsed {
        approval: ApprovalId,
    },
    /// The agent has ended, with all below it that were live. Their approvals no longer wait.
    Ended {
        agent: AgentId,
        ending: Ending,
    },
    /// The root is live again, and so are the agents that went idle.
    Reopened {
        session: SessionId,
        /// The session as it last ended, for a viewer that has forgotten it.
        #[serde(default, skip_serializing_if = "is_default")]
        was: Option<SessionView>,
    },
    Paused {
        session: SessionId,
        paused: bool,
    },
    /// Something else changed in a session, or a newer daemon sent a kind of update that this client does not know.
    #[serde(other)]
    Other,
}
