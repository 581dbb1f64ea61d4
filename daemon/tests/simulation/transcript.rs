//! What clients and operators did and saw. It is all that the auditor is told, so it has no type of the engine's.

use std::fmt;
use std::rc::Rc;

use serde_json::{Value, json};

use super::rules::Rules;

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const DAY: u64 = 24 * 60 * MINUTE;

/// Why a request is refused when its key is not in force.
pub const UNKNOWN_KEY: &str = "the daemon does not know this key";

pub type Transcript = Vec<(Time, Entry)>;

/// In milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    /// How long has really passed.
    pub real: u64,
    /// That, and every forward jump of the clock, when it is made and when it is followed: the most that the gate may take
    /// to have passed.
    pub most: u64,
}

#[derive(Debug)]
pub enum Entry {
    Sent(Rc<Request>),
    /// `flushed` is the position of the last event that a power cut would leave.
    Answered {
        request: Rc<Request>,
        answer: Answer,
        flushed: u64,
    },
    /// Its connection was dropped.
    Lost(Rc<Request>),
    /// The policy file has changed, so these rules may be in force from now on.
    Saved(Rules),
    /// The gate has said that the rules saved last are in force.
    InForce,
    Started,
    /// Nothing fails from now on.
    Calm,
    /// For whoever reads the transcript.
    Fault(&'static str),
}

#[derive(Debug)]
pub enum Request {
    Admit(Rc<Terms>),
    Authorize(Rc<Call>),
    Await(Rc<Call>),
    /// The user's answer, which may be `host`.
    Answer(Rc<Call>, &'static str),
    Report(Rc<Call>, &'static str),
    Close(Rc<Agent>),
    Revoke(Rc<Agent>),
    Sessions,
    Approvals,
    Resolve(Question, &'static str),
    /// The answer of the approver key with this name.
    Approve(Question, &'static str, &'static str),
    Pause(bool),
    AddKey(String),
    RevokeKey(String),
    Reload,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Done,
    Admitted(String),
    Allow,
    Ask,
    /// With its check.
    Deny(String),
    Approvals(Vec<Question>),
    Refused(String),
    /// A denial or a refusal that names the store's failure.
    Unavailable,
}

#[derive(Debug)]
pub struct Terms {
    pub token: String,
    pub parent: Option<Rc<Agent>>,
    pub subject: &'static str,
    pub budget: Option<u64>,
    pub ttl: Option<u64>,
    pub joins: bool,
}

pub struct Agent {
    pub id: String,
    pub terms: Rc<Terms>,
}

#[derive(Debug)]
pub struct Call {
    pub agent: Rc<Agent>,
    pub id: String,
    pub deed: Deed,
}

#[derive(Clone, Debug)]
pub enum Deed {
    Read,
    Pay { amount: u64, key: String },
    Erase { table: u32 },
    Ship { parcel: String },
}

/// A held call, as the operator is shown it.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub approval: String,
    pub agent: String,
    pub args: Value,
}

impl Agent {
    /// Itself, and each agent above it.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |agent| agent.terms.parent.as_deref())
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}

impl Deed {
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Pay { .. } => "pay",
            Self::Erase { .. } => "erase",
            Self::Ship { .. } => "ship",
        }
    }

    pub fn args(&self) -> Value {
        match self {
            Self::Read => json!({}),
            Self::Pay { amount, key } => json!({"amount": amount, "key": key}),
            Self::Erase { table } => json!({"table": table}),
            Self::Ship { parcel } => json!({"parcel": parcel}),
        }
    }

    pub fn cost(&self) -> u64 {
        if let Self::Pay { amount, .. } = self { *amount } else { 0 }
    }

    pub fn key(&self) -> Option<&str> {
        if let Self::Pay { key, .. } = self { Some(key) } else { None }
    }
}
