//! Following the gate as it works.
//!
//! A viewer asks for what came after its cursor, and the answer waits until there is something. Nothing is queued for
//! a viewer, so a slow one costs the gate nothing, and reconnecting is just asking again.

use serde::{Deserialize, Serialize};

use super::{AgentView, Answer, DecisionView, Ending, Group, KeyKind, Outcome, SessionView, Status, is_default};
use crate::Text;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::time::Timestamp;

/// The result of `watch`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WatchReply {
    /// To send with the next `watch`. It outlives restarts.
    pub cursor: Text,
    /// The daemon's clock, for countdowns.
    pub now: Timestamp,
    /// As it is now, whether or not it has changed.
    pub status: Status,
    /// The key that asked.
    pub key: Text,
    /// Of that key, so that a console knows whether it may act.
    pub kind: KeyKind,
    /// The groups that the key answers for. An operator's is `operators`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups: Vec<Group>,
    /// Replaces all that the viewer knew. It comes when there was no cursor, or one that cannot be followed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub snapshot: Option<Snapshot>,
    /// What has happened since the cursor, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub updates: Vec<Update>,
}

/// How things stand, for a viewer to apply updates to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// Every live session and the last few that ended, oldest first.
    pub sessions: Vec<SessionView>,
    /// The latest ones, oldest first.
    pub decisions: Vec<DecisionView>,
}

/// One thing that happened in a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Update {
    /// A session has started, with its root agent.
    Opened(SessionView),
    /// An agent has started below another.
    Delegated(AgentView),
    /// More of the user's words.
    Said {
        /// The one that they were said in.
        session: SessionId,
        /// Only the new words.
        text: Text,
    },
    /// A call was decided, or a held one was decided again.
    Decided(DecisionView),
    /// An adapter has said what came of a call.
    Reported {
        /// The one that made the call.
        agent: AgentId,
        /// The id that it was authorized under.
        call: Text,
        /// The result itself is not sent to viewers.
        outcome: Outcome,
    },
    /// A held call has been answered.
    Answered {
        /// It no longer waits.
        approval: ApprovalId,
        /// After an `allow`, the call is decided again when its grant is collected.
        verdict: Answer,
        /// Whose answer it is. It is left out for an operator's.
        #[serde(default, skip_serializing_if = "is_default")]
        group: Group,
        /// The name of the operator's key, or of the adapter's.
        by: Text,
    },
    /// A held call has had a yes, and waits for more.
    PartlyApproved {
        /// It still waits.
        approval: ApprovalId,
        /// Whose yes it is. It is left out for an operator's.
        #[serde(default, skip_serializing_if = "is_default")]
        group: Group,
        /// The name of the person's key, or of the adapter's.
        by: Text,
    },
    /// A yes no longer counts, because its key was revoked.
    YesWithdrawn {
        /// The one that the yes was given to.
        approval: ApprovalId,
        /// The name of the revoked key.
        key: Text,
    },
    /// A held call needs no further answer, after a policy edit or an approval for the session.
    Settled {
        /// It no longer waits. The call is decided again when its agent comes for it.
        approval: ApprovalId,
    },
    /// An approval ran out of time.
    Lapsed {
        /// It can no longer be answered or used.
        approval: ApprovalId,
    },
    /// The agent has ended, with all below it that were live. Their approvals no longer wait.
    Ended {
        /// If it is the root, the session has ended.
        agent: AgentId,
        /// The same for all of them.
        ending: Ending,
    },
    /// The root is live again, and so are the agents that went idle.
    Reopened {
        /// It keeps its id and its history.
        session: SessionId,
        /// The session as it last ended, for a viewer that has forgotten it.
        #[serde(default, skip_serializing_if = "is_default")]
        was: Option<SessionView>,
    },
    /// An operator has paused or resumed a session.
    Paused {
        /// A pause of the whole gate shows in the status instead.
        session: SessionId,
        /// `false` if it was resumed.
        paused: bool,
    },
    /// Something else changed in a session, or a newer daemon sent a kind of update that this client does not know.
    #[serde(other)]
    Other,
}
