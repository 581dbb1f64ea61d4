//! Sessions, agents, decisions and approvals as an operator sees them.

use serde::{Deserialize, Serialize};

use super::{Answer, Check, Effect, Ending, Explained, Lift, Mode, Outcome, Verdict, is_default};
use crate::Text;
use crate::amount::Amount;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::Json;
use crate::protocol::CallRef;
use crate::time::{Duration, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Of the policy in force.
    pub hash: Fingerprint,
    pub path: Text,
    pub mode: Mode,
    pub loaded: Timestamp,
    /// Why the file on disk is not in force: `FILE:LINE:COLUMN: cause`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Text>,
    /// Every session is paused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
    /// The daemons that share the store, by name. A daemon that runs alone lists none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub daemons: Vec<DaemonView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DaemonView {
    /// `HOST:PORT`.
    pub name: Text,
    /// The hash of the policy that it has loaded.
    pub policy: Fingerprint,
    /// Why it is not deciding under the policy in force.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lag: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionView {
    pub session: SessionId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The start of the user's first words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
    /// In the order of their numbers, so the root is first and a parent comes before its children.
    pub agents: Vec<AgentView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentView {
    pub agent: AgentId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<AgentId>,
    pub role: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    pub started: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended: Option<Ending>,
    /// How many of its decisions were `allow`.
    pub allowed: u64,
    pub denied: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last: Option<LastCall>,
}

impl AgentView {
    pub fn label(&self) -> &Text {
        self.name.as_ref().unwrap_or(&self.role)
    }

    /// Counts one of the agent's decisions.
    pub fn count(&mut self, call: LastCall) {
        self.allowed += u64::from(call.verdict == Verdict::Allow);
        self.denied += u64::from(call.verdict == Verdict::Deny);
        self.last = Some(call);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastCall {
    pub tool: Text,
    pub verdict: Verdict,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentDetail {
    pub agent: AgentView,
    /// All of the user's words, in the order said.
    pub words: Vec<Text>,
    /// From the root down to this agent.
    pub chain: Vec<Hop>,
    /// The policy's tools that the chain leaves it.
    pub tools: Vec<Text>,
    /// Every budget that binds it.
    pub budgets: Vec<Gauge>,
    pub rules: Vec<RuleProgress>,
    /// What operators have lifted for its session.
    pub lifts: Vec<Lifted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    pub agent: AgentId,
    pub label: Text,
    pub role: Text,
    /// What its parent told it to do. A model wrote this.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    /// The tools that reached this agent and go no further: it does not pass them down or, at the end of the chain,
    /// may not use them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub withholds: Vec<Text>,
    /// The limits on arguments that its role and scope add, such as `create_payout.amount: max 200`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Vec<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    pub meter: Text,
    /// The label of the agent whose budget it is, or the name of a lasting budget.
    pub owner: Text,
    /// It outlives sessions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lasting: bool,
    pub spent: Amount,
    pub limit: Amount,
    #[serde(default, skip_serializing_if = "is_default")]
    pub per: Option<Duration>,
    /// No budget on this meter has less left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tightest: bool,
    /// What the held call would add.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<Amount>,
}

/// How far a composition has advanced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleProgress {
    pub rule: Text,
    pub steps: u32,
    /// The calls that match its steps so far.
    pub armed_by: Vec<CallRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lifted {
    #[serde(flatten)]
    pub lift: Lift,
    /// The target, where it is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Text>,
    pub by: Text,
    pub at: Timestamp,
}

/// A decision in one row. A held call has two: the question, and then what came of collecting its grant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionView {
    /// Rises with each decision, though not by one.
    pub decision: u64,
    pub at: Timestamp,
    pub agent: AgentId,
    /// The agent's name, or else its role.
    pub label: Text,
    pub call: Text,
    pub tool: Text,
    /// The start of the arguments, ending in `…` if there is more.
    pub preview: Text,
    pub verdict: Verdict,
    /// The stricter verdict that findings in audit mode would have given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub would: Option<Verdict>,
    /// The check behind `would`, or else behind the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
    /// The approval that it opened or took over, or whose grant it used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionDetail {
    pub decision: DecisionView,
    /// Absent once erased.
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Option<Json>,
    /// The hash of the policy that it was made under.
    pub policy: Fingerprint,
    /// Every other check passed, except that none runs after a finding of `identity` or `tool`.
    pub findings: Vec<Explained>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub charges: Vec<Charge>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: Option<AnswerView>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub meter: Text,
    pub amount: Amount,
    /// The report's `cost` replaces it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimate: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerView {
    pub verdict: Answer,
    pub by: Text,
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalView {
    pub approval: ApprovalId,
    pub session: SessionId,
    pub agent: AgentId,
    pub call: Text,
    pub tool: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub effect: Option<Effect>,
    pub args: Json,
    /// Where relative paths in the arguments start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    /// What the paths in the arguments really name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Option<Json>,
    pub findings: Vec<Explained>,
    pub asked: Timestamp,
    pub expires: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The user's words, in the order said.
    pub words: Vec<Text>,
    /// The labels of the agents from the root down to the caller.
    pub chain: Vec<Text>,
    /// The budgets that the call would be charged to.
    pub budgets: Vec<Gauge>,
}
