//! What the console asks of the daemon and of the replayer, and the events that come back.

use remit_shared::digest::Fingerprint;
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::protocol::{
    AgentDetail, ApprovalView, Brief, DecisionDetail, Decisions, GetStats, ListDecisions, PauseGate, PauseSession, PolicyFile, PolicyPeriod, PublishPolicy, Resolve, RestorePolicy, Revoke, RevokeLift, Stats, StoredPolicy, WatchReply,
};

use crate::editor::EditorError;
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
    Work(Job),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Resolve(Resolve),
    Revoke(Revoke),
    PauseSession(PauseSession),
    PauseGate(PauseGate),
    Brief(Brief),
    RevokeLift(RevokeLift),
    Publish(PublishPolicy),
    Restore(RestorePolicy),
}

#[derive(Debug)]
pub enum Event {
    Changed(Changes),
    Offline(String),
    Agent(AgentId, Fetched<Box<AgentDetail>>),
    Decision(u64, Fetched<Box<DecisionDetail>>),
    Page(ListDecisions, Fetched<Decisions>),
    Stats(GetStats, Fetched<Stats>),
    Acted(Action, Fetched<()>),
    Exported(Vec<SessionId>, Fetched<(String, PolicyFile)>),
    LivePolicy(Fetched<PolicyFile>),
    PolicyInForce(Fetched<StoredPolicy>),
    PolicyHistory(Fetched<PolicyHistory>),
    Policy(Fingerprint, Fetched<StoredPolicy>),
    Progress(Progress),
    /// The editor's command has ended.
    Edited(Result<(), EditorError>),
}

#[derive(Debug)]
pub struct Changes {
    pub watched: WatchReply,
    /// All that wait, if that may have changed. The list is never older than the news.
    pub approvals: Option<Vec<ApprovalView>>,
}

/// The policies that have been in force, newest first, and what restoring one would replace.
#[derive(Debug)]
pub struct PolicyHistory {
    pub periods: Vec<PolicyPeriod>,
    pub in_force: StoredPolicy,
    pub file: PolicyFile,
}
