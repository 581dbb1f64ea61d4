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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub check: Check,
    pub verdict: Verdict,
    /// It was recorded and did not act.
    #[serde(default, skip_serializing_if = "is_default")]
    pub audit: bool,
    /// For the operator: what is wrong, in a line.
    pub message: Text,
    /// For the model: what to do next.
    pub reason: Text,
    /// The name of the composition, sequence or lasting budget.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rule: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<PolicyLine>,
    /// The agent whose role, scope or budget is responsible.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ancestor: Option<AgentId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub argument: Option<ArgumentRef>,
    /// The earlier calls that led to it, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub causes: Vec<CallRef>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub score: Option<IntentScore>,
    /// What an approval `for: session` would lift. Without one, the finding will ask again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lift: Option<Lift>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyLine {
    pub file: Text,
    pub line: u32,
}

/// Where in a call's arguments a value stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArgumentRef {
    pub name: Text,
    /// Which of the values that the name reaches, from 0, where there may be several.
    #[serde(default, skip_serializing_if = "is_default")]
    pub item: Option<u32>,
    /// The bytes of that value, for a link or an address in free text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub span: Option<(u32, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallRef {
    pub agent: AgentId,
    /// The agent's name, or else its role.
    pub label: Text,
    pub call: Text,
    pub tool: Text,
    /// When it was decided.
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IntentScore {
    pub score: f32,
    pub allow_at: f32,
    pub deny_below: f32,
    /// The closest of the user's clauses.
    #[serde(default, skip_serializing_if = "is_default")]
    pub clause: Option<Text>,
}

/// A finding that an operator can switch off for the rest of a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Lift {
    pub id: Fingerprint,
    /// Completes "stop asking about …". A target's value is the finding's.
    pub about: Text,
}

/// A finding with the text that it points at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explained {
    #[serde(flatten)]
    pub finding: Finding,
    #[serde(default, skip_serializing_if = "is_default")]
    pub value: Option<Text>,
    /// Where a doubtful value was first seen.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The call whose result held the value.
    #[serde(flatten)]
    pub call: CallRef,
    pub before: Text,
    pub value: Text,
    pub after: Text,
}

impl std::fmt::Display for PolicyLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}
