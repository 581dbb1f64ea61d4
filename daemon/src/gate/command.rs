//! What the gate is asked to do, and what it answers. Parsing, hashing and randomness are all done by then.

use std::sync::Arc;

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::engine::Request;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::json::Json;
use remit_shared::protocol::{
    AddKey, Admitted, AgentDetail, ApprovalView, Brief, Decision, Delegate, KeyView, OpenSession, Outcome,
    PauseSession, Resolve, RevokeLift, RoleTools, SessionView,
};
use remit_shared::record::Payload;
use remit_shared::time::Timestamp;

use crate::store::Removal;

#[derive(Clone, Debug)]
pub enum Command {
    /// `session` is the id to use unless the request joins one.
    Open {
        request: Box<OpenSession>,
        session: SessionId,
        token: Text,
        by: Text,
    },
    /// `token` is the hash of the caller's.
    Agent {
        token: Digest,
        action: Action,
    },
    Operator {
        key: Arc<KeyView>,
        order: Order,
    },
    Sessions,
    Approvals,
    Describe(AgentId),
    RoleTools(RoleTools),
    Census,
    /// Only shows that the gate answers.
    Knock,
    /// Only has the gate hear what others have written.
    News,
    /// Puts more files out of reach.
    Protect(Vec<Text>),
    Remove(Removal),
}

#[derive(Clone, Debug)]
pub enum Action {
    Say {
        text: Text,
        by: Text,
    },
    /// `token` is for the child.
    Delegate {
        request: Box<Delegate>,
        token: Text,
    },
    Close,
    /// Closes the agent so that it can be reopened.
    Leave,
    Authorize(Request),
    Await(Text),
    Report {
        call: Text,
        outcome: Outcome,
        result: Option<Payload>,
        cost: Option<Json>,
    },
}

#[derive(Clone, Debug)]
pub enum Order {
    Resolve(Resolve),
    Revoke(AgentId),
    PauseSession(PauseSession),
    Brief(Brief),
    RevokeLift(RevokeLift),
    PauseGate(bool),
    AddKey {
        request: AddKey,
        secret: Text,
    },
    RevokeKey(Text),
    /// Only records who is publishing the policy with this hash.
    Publish(Fingerprint),
}

#[derive(Debug)]
pub enum Reply {
    Done,
    Admitted(Admitted),
    Decision(Decision),
    NewKey(Text),
    Tools(Vec<Text>),
    Agent(Box<AgentDetail>),
    Approvals(Vec<ApprovalView>),
    /// None while sessions are being loaded.
    Census(Option<Census>),
    /// The live sessions, as the event at that position and time left them.
    Sessions {
        live: Vec<SessionView>,
        position: u64,
        at: Timestamp,
    },
}

/// How many sessions are live, and how many approvals wait in them.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Census {
    pub sessions: usize,
    pub approvals: usize,
}

impl Command {
    /// Whether its answer is a decision, which is `deny` and not an error when something goes wrong.
    pub(super) fn wants_decision(&self) -> bool {
        matches!(self, Self::Agent { action: Action::Authorize(_) | Action::Await(_), .. })
    }
}
