//! Sessions, agents, decisions, approvals and keys as an operator sees them.

use serde::{Deserialize, Serialize};

use super::{
    Answer, CallRef, Check, Effect, Ending, Explained, Group, HeldState, KeyKind, Lift, Mode, Need, Outcome, Verdict,
    is_default,
};
use crate::Text;
use crate::amount::Amount;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::Json;
use crate::time::{Duration, Timestamp};

/// Which policy is in force, and how the gate stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    /// Of the policy in force.
    pub hash: Fingerprint,
    /// Of the policy's root file.
    pub path: Text,
    /// That of the policy as a whole.
    pub mode: Mode,
    /// When this daemon put it in force.
    pub loaded: Timestamp,
    /// Why the file on disk is not in force: `FILE:LINE:COLUMN: cause`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Text>,
    /// Every session is paused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
    /// The subjects whose sessions are paused, in the order in which they were paused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused_subjects: Vec<PausedSubject>,
    /// The tools that an adapter of this daemon has found to differ from their pins.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed_tools: Vec<Text>,
    /// The daemons that share the store, by name. A daemon that runs alone lists none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub daemons: Vec<DaemonView>,
}

impl Status {
    /// Whether an operator has paused this subject. A pause of the whole gate does not count.
    pub fn has_paused(&self, subject: Option<&Text>) -> bool {
        self.paused_subjects.iter().any(|paused| Some(&paused.subject) == subject)
    }
}

/// A user whose sessions are paused, also those to come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PausedSubject {
    /// As `session.open` is given it.
    pub subject: Text,
    /// The name of the operator's key.
    pub by: Text,
    /// When the pause began.
    pub at: Timestamp,
}

/// One of the daemons that share a store, as it last described itself.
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

/// A session and its tree of agents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionView {
    /// Each of its agents' ids begins with this.
    pub session: SessionId,
    /// The person or tenant that it works for, if it was opened with one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The start of the user's first words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    /// An operator has paused this session. A pause of its subject, or of the whole gate, shows in the status.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
    /// In the order of their numbers, so the root is first and a parent comes before its children.
    pub agents: Vec<AgentView>,
}

/// An agent in one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentView {
    /// The root's number is 0.
    pub agent: AgentId,
    /// Absent for the root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<AgentId>,
    /// By its name in the policy.
    pub role: Text,
    /// What its adapter called it, if anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    /// When it was opened or delegated to.
    pub started: Timestamp,
    /// Absent while it is live.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended: Option<Ending>,
    /// How many of its decisions were `allow`.
    pub allowed: u64,
    /// How many were `deny`, with the held calls that were refused or lapsed.
    pub denied: u64,
    /// Absent until it has made a call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last: Option<LastCall>,
}

impl AgentView {
    /// Its name, or else its role.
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

/// An agent's latest decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastCall {
    /// The one that was called.
    pub tool: Text,
    /// `ask` if the call was held.
    pub verdict: Verdict,
    /// When it was decided.
    pub at: Timestamp,
}

/// A proposal that the user said yes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    /// What the agent showed the user, with any secret masked.
    pub proposal: Text,
    /// The user's yes, which is among their words too.
    pub reply: Text,
    /// It counts now, since the user has not spoken again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stands: bool,
}

/// What an agent may do, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentDetail {
    /// As a list of sessions shows it.
    pub agent: AgentView,
    /// All of the user's words, in the order said.
    pub words: Vec<Text>,
    /// The latest proposals that the user said yes to, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirmations: Vec<Confirmation>,
    /// From the root down to this agent.
    pub chain: Vec<Hop>,
    /// The policy's tools that the chain leaves it.
    pub tools: Vec<Text>,
    /// Every budget that binds it.
    pub budgets: Vec<Gauge>,
    /// The compositions that earlier calls have advanced.
    pub rules: Vec<RuleProgress>,
    /// What operators have lifted for its session.
    pub lifts: Vec<Lifted>,
}

/// One agent in a chain of delegation, and how it narrows what reaches it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    /// The root, the described agent, or one between them.
    pub agent: AgentId,
    /// Its name, or else its role.
    pub label: Text,
    /// By its name in the policy.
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
    /// When its `ttl` runs out, if it has one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: Option<Timestamp>,
}

/// How much of one budget is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    /// What it counts, such as `usd`.
    pub meter: Text,
    /// The label of the agent whose budget it is, or the name of a lasting budget.
    pub owner: Text,
    /// It outlives sessions.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lasting: bool,
    /// The arguments whose values each have a pool. The pool shown is the held call's, or else the one that the
    /// session was last charged to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub by: Vec<Text>,
    /// Within the window, if there is one.
    pub spent: Amount,
    /// In the meter's unit.
    pub limit: Amount,
    /// The window that the limit is for. Without one, spending never runs out.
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
    /// Its name in the policy.
    pub rule: Text,
    /// How many its pattern has in all.
    pub steps: u32,
    /// The calls that match its steps so far.
    pub armed_by: Vec<CallRef>,
}

/// A finding that an operator has switched off for a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lifted {
    /// Its fields stand beside these in JSON.
    #[serde(flatten)]
    pub lift: Lift,
    /// The target, where it is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Text>,
    /// The name of the operator's key or, for the user's answer, of the adapter's.
    pub by: Text,
    /// When the approval was given.
    pub at: Timestamp,
}

/// A decision in one row. A held call has two: the question, and then its refusal, its lapse or what came of
/// collecting its grant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionView {
    /// Rises with each decision, though not by one.
    pub decision: u64,
    /// When it was decided.
    pub at: Timestamp,
    /// The one that made the call.
    pub agent: AgentId,
    /// The agent's name, or else its role.
    pub label: Text,
    /// The id that its adapter gave the call.
    pub call: Text,
    /// The one that was called, whether or not the policy has it.
    pub tool: Text,
    /// The start of the arguments, ending in `…` if there is more.
    pub preview: Text,
    /// What the agent was told.
    pub verdict: Verdict,
    /// The stricter verdict that findings in audit mode would have given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub would: Option<Verdict>,
    /// The check behind `would`, or else behind the verdict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    /// That check's finding, in a line for the operator.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<Text>,
    /// The approval that it opened or took over, or whose grant it used.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalId>,
    /// It was allowed only for the host to ask the user. Its outcome shows what they said.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host_asks: bool,
}

/// A decision with all that the record has about its call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DecisionDetail {
    /// As a list shows it.
    pub decision: DecisionView,
    /// Absent once erased.
    #[serde(default, skip_serializing_if = "is_default")]
    pub args: Option<Json>,
    /// The hash of the policy that it was made under.
    pub policy: Fingerprint,
    /// Every other check passed, except that none runs after a finding of `identity` or `tool`.
    pub findings: Vec<Explained>,
    /// What the call costs on each meter or, unless it was allowed, would have cost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub charges: Vec<Charge>,
    /// For a held call, the yeses that were not yet enough, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub yeses: Vec<AnswerView>,
    /// For a held call, the answer that ended its wait.
    #[serde(default, skip_serializing_if = "is_default")]
    pub answer: Option<AnswerView>,
    /// For a call that was held.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held: Option<HeldState>,
    /// Absent until the call is reported.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
}

/// What a call costs on one meter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    /// What is counted, such as `usd`.
    pub meter: Text,
    /// In the meter's unit.
    pub amount: Amount,
    /// The report's `cost` replaces it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub estimate: bool,
}

/// An answer to a held call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerView {
    /// An `allow` is only a grant, and the other checks run again when it is collected.
    pub verdict: Answer,
    /// Whose answer it is. It is left out for an operator's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Group,
    /// The name of the person's key, or of the adapter's.
    pub by: Text,
    /// When it was given.
    pub at: Timestamp,
    /// What the operator wrote with it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Text>,
}

/// A held call, with what a person needs in order to answer it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalView {
    /// What `approval.resolve` takes.
    pub approval: ApprovalId,
    /// The one that the call is held in.
    pub session: SessionId,
    /// The one that made the call.
    pub agent: AgentId,
    /// The id that its adapter gave the call.
    pub call: Text,
    /// The one that would run.
    pub tool: Text,
    /// Absent if the policy does not have the tool.
    #[serde(default, skip_serializing_if = "is_default")]
    pub effect: Option<Effect>,
    /// In full, but for secrets, which are masked.
    pub args: Json,
    /// Where relative paths in the arguments start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    /// What the paths in the arguments really name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Option<Json>,
    /// Why it is held.
    pub findings: Vec<Explained>,
    /// The names of the arguments that the compositions and sequences behind those findings test.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tested: Vec<Text>,
    /// The names of the arguments that are each a `target` as a whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub targets: Vec<Text>,
    /// The groups whose yes would still count. An operator may always deny it.
    #[serde(default = "operators")]
    pub approvers: Vec<Group>,
    /// It is granted once all of these are met.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs: Vec<Need>,
    /// Those that it has had, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub yeses: Vec<AnswerView>,
    /// When it was first held.
    pub asked: Timestamp,
    /// When it lapses if nobody answers.
    pub expires: Timestamp,
    /// The person or tenant that its session works for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The user's words, in the order said.
    pub words: Vec<Text>,
    /// The proposal that the user has just said yes to, if there is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirmations: Vec<Confirmation>,
    /// The labels of the agents from the root down to the caller.
    pub chain: Vec<Text>,
    /// The budgets that the call would be charged to.
    pub budgets: Vec<Gauge>,
}

/// A daemon of the first release names no approvers.
fn operators() -> Vec<Group> {
    vec![Group::Operators]
}

/// A key without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyView {
    /// The record gives it as the `by` of what the key does.
    pub name: Text,
    /// It settles which methods the key may call.
    pub kind: KeyKind,
    /// The only root roles that it may open, if it is limited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: Option<Vec<Text>>,
    /// The only subjects that it may work for, if it is limited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subjects: Option<Vec<Text>>,
    /// Those of an approver key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups: Vec<Group>,
    /// The two keys in the state folder have no such time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: Option<Timestamp>,
}
