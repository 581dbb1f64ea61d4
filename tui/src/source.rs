//! What the console asks of its source of data, and what it hears back. `feed` serves these from a daemon.

use remit_shared::ids::AgentId;
use remit_shared::protocol::{
    AgentDetail, ApprovalView, Brief, DecisionDetail, Decisions, ListDecisions, News, PauseGate, PauseSession, Resolve,
    Revoke, RevokeLift,
};

/// A failure is a message for the operator.
pub type Fetched<T> = Result<T, String>;

/// Of each kind but `Act`, only the newest request needs an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Agent(AgentId),
    Decision(u64),
    Page(ListDecisions),
    Act(Action),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Resolve(Resolve),
    Revoke(Revoke),
    PauseSession(PauseSession),
    PauseGate(PauseGate),
    Brief(Brief),
    RevokeLift(RevokeLift),
}

#[derive(Debug)]
pub enum Event {
    Changed(Changes),
    Offline(String),
    Agent(AgentId, Fetched<Box<AgentDetail>>),
    Decision(u64, Fetched<Box<DecisionDetail>>),
    Page(ListDecisions, Fetched<Decisions>),
    Acted(Action, Fetched<()>),
}

#[derive(Debug)]
pub struct Changes {
    pub news: News,
    /// All that wait, if that may have changed. The list is never older than the news.
    pub approvals: Option<Vec<ApprovalView>>,
}
