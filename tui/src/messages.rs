//! What the console asks of the daemon and of the replayer, and the events that come back.

use std::collections::HashSet;

use remit_shared::digest::Fingerprint;
use remit_shared::ids::{AgentId, ApprovalId, SessionId};
use remit_shared::protocol::{
    AgentDetail, Brief, DecisionDetail, Decisions, GetStats, ListDecisions, Need, PauseGate, PauseSession,
    PauseSubject, PolicyFile, PolicyPeriod, PublishPolicy, Resolve, RestorePolicy, Revoke, RevokeLift, Stats,
    StoredPolicy, Suggestions, WatchReply,
};
use remit_shared::time::Timestamp;

use crate::editor::EditorError;
use crate::model::Queue;
use crate::replayer::{Job, Progress};

/// The daemon's reply or, if there is none, the words that the operator is shown in its place.
pub type Fetched<T> = Result<T, String>;

/// Of agents, decisions and pages, only the newest request needs an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Agent(AgentId),
    Decision(u64),
    Page(ListDecisions),
    Stats(GetStats),
    Act(Action),
    /// A recording of these sessions, with the live policy.
    Export(Vec<SessionId>),
    LivePolicy,
    /// To compare the draft with.
    PolicyInForce,
    PolicyHistory,
    Policy(Fingerprint),
    /// The changed tools, and what can be learned from the record since then.
    Suggestions(Timestamp),
    /// The edit that would let this held call's like run from now on.
    Lasting(ApprovalId),
    Work(Job),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Resolve(Resolve),
    Revoke(Revoke),
    PauseSession(PauseSession),
    PauseSubject(PauseSubject),
    PauseGate(PauseGate),
    Brief(Brief),
    RevokeLift(RevokeLift),
    Publish(PublishPolicy),
    Restore(RestorePolicy),
    /// Publishes a suggestion, after approving the held call that it was made for, if there is one.
    Accept(Option<Resolve>, PublishPolicy),
    /// Two or more of one kind, which were confirmed together.
    Several(Vec<Action>),
}

impl Action {
    pub fn several(actions: Vec<Self>) -> Self {
        <[Self; 1]>::try_from(actions).map_or_else(Self::Several, |[only]| only)
    }

    /// Each is one request.
    pub fn parts(&self) -> &[Self] {
        if let Self::Several(actions) = self { actions } else { std::slice::from_ref(self) }
    }

    /// The held calls that it answers.
    pub fn answered(&self) -> HashSet<&ApprovalId> {
        self.parts()
            .iter()
            .filter_map(|part| {
                if let Self::Resolve(it) | Self::Accept(Some(it), _) = part { Some(&it.approval) } else { None }
            })
            .collect()
    }
}

#[derive(Debug)]
pub enum Event {
    Changed(Box<Changes>),
    Offline(String),
    Agent(AgentId, Fetched<Box<AgentDetail>>),
    Decision(u64, Fetched<Box<DecisionDetail>>),
    Page(ListDecisions, Fetched<Decisions>),
    Stats(GetStats, Fetched<Stats>),
    Acted(Action, Fetched<()>),
    /// Every yes that was `sent` counts, but some calls are still `waiting`. The `needs` are those of the first.
    PartlyApproved {
        sent: usize,
        waiting: usize,
        needs: Vec<Need>,
    },
    Exported(Vec<SessionId>, Fetched<(String, PolicyFile)>),
    LivePolicy(Fetched<PolicyFile>),
    PolicyInForce(Fetched<StoredPolicy>),
    PolicyHistory(Fetched<PolicyHistory>),
    Policy(Fingerprint, Fetched<StoredPolicy>),
    Suggestions(Fetched<Offered>),
    Lasting(ApprovalId, Fetched<Suggestions>),
    Progress(Progress),
    /// The editor's command has ended.
    Edited(Result<(), EditorError>),
}

#[derive(Debug)]
pub struct Changes {
    pub watched: WatchReply,
    /// All that wait, if that may have changed. The list is never older than the news.
    pub approvals: Option<Queue>,
}

/// The policies that have been in force, newest first, and what restoring one would replace.
#[derive(Debug)]
pub struct PolicyHistory {
    pub periods: Vec<PolicyPeriod>,
    pub in_force: StoredPolicy,
    pub file: PolicyFile,
}

/// The edits that the daemon offers.
#[derive(Debug)]
pub struct Offered {
    pub changes: Suggestions,
    /// The changed tools are worth showing even if nothing can be learned.
    pub learned: Fetched<Suggestions>,
}
