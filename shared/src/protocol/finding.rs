//! What a check found.
//!
//! A finding points at an argument and never quotes it, so that erasing a payload erases the value. The operator
//! methods fill the text in, as [`Explained`].

use serde::{Deserialize, Serialize};

use super::{Check, Verdict, is_default};
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::AgentId;
use crate::time::Timestamp;

/// One check's objection to a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The one that objects.
    pub check: Check,
    /// `ask` or `deny`.
    pub verdict: Verdict,
    /// It was recorded and did not act.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit: bool,
    /// For the operator: what is wrong, in a line.
    pub message: Text,
    /// For the model: what to do next.
    pub reason: Text,
    /// The name of the composition, sequence, condition or lasting budget.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<Text>,
    /// Where the policy says so, if it does in one place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<PolicyLine>,
    /// The agent whose role, scope or budget is responsible.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ancestor: Option<AgentId>,
    /// The value that is at fault, if one is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub argument: Option<ArgumentRef>,
    /// The earlier calls that led to it, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub causes: Vec<CallRef>,
    /// For a finding of `intent` that a score led to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub score: Option<IntentScore>,
    /// What an approval `for: session` would lift. Without one, the finding will ask again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lift: Option<Lift>,
}

/// A place in one of a policy's files.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyLine {
    /// As the policy was loaded, or as an `include` led to it.
    pub file: Text,
    /// From 1.
    pub line: u32,
}

/// Where in a call's arguments a value stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArgumentRef {
    /// As the policy writes it, which may be a path into the arguments.
    pub name: Text,
    /// Which of the values that the name reaches, from 0, where there may be several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub item: Option<u32>,
    /// The bytes of that value, for a link or an address in free text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<(u32, u32)>,
}

/// An earlier call, with enough to show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallRef {
    /// The one that made it.
    pub agent: AgentId,
    /// The agent's name, or else its role.
    pub label: Text,
    /// The id that its adapter gave it.
    pub call: Text,
    /// The one that was called.
    pub tool: Text,
    /// When it was decided.
    pub at: Timestamp,
}

/// How closely the user's words ask for a tool, with the policy's thresholds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IntentScore {
    /// Higher is closer.
    pub score: f32,
    /// From here up, the tool counts as asked for.
    pub allow_at: f32,
    /// Under this the call is denied, and otherwise it is held.
    pub deny_below: f32,
    /// The closest of the user's clauses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clause: Option<Text>,
}

/// A finding that an operator can switch off for the rest of a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lift {
    /// The same for every finding that it lifts. `lift.revoke` takes it.
    pub id: Fingerprint,
    /// Completes "stop asking about …". A target's value is the finding's.
    pub about: Text,
}

/// A finding with the text that it points at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explained {
    /// Its fields stand beside these in JSON.
    #[serde(flatten)]
    pub finding: Finding,
    /// The text of the finding's `argument`, unless that is erased.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Text>,
    /// Where a doubtful value was first seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
    /// The values in the clause of a condition that failed, or of a computed limit, unless a payload that it read is erased.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operands: Vec<Operand>,
    /// For a tool that has changed since it was pinned, the lines of the difference.
    #[serde(default, skip_serializing_if = "is_default")]
    pub difference: Vec<Text>,
}

/// One side of a clause that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Operand {
    /// As the policy writes it.
    pub expression: Text,
    /// In the notation of CEL, cut short if it is long, and masked if it comes from a secret.
    pub value: Text,
}

impl std::fmt::Display for Operand {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} is {}", self.expression, self.value)
    }
}

/// Where a value stood in an earlier result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The call whose result held the value.
    #[serde(flatten)]
    pub call: CallRef,
    /// A little of the text before it.
    pub before: Text,
    /// As it was written there.
    pub value: Text,
    /// A little of the text after it.
    pub after: Text,
}

impl Finding {
    /// It is a condition's, or a budget's that read facts, so [`Explained`] may have operands for it.
    pub fn may_have_operands(&self) -> bool {
        self.check == Check::Condition || self.check == Check::Budget && self.rule.is_some() && !self.causes.is_empty()
    }
}

impl std::fmt::Display for PolicyLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}
