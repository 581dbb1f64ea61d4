//! The methods that adapters call on an agent's behalf.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::{Check, Outcome, Verdict, is_default};
use crate::Text;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::{Json, lenient};
use crate::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenSession {
    pub role: Text,
    /// The user's own words.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub budget: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<Duration>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub join: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub home: Option<Text>,
    /// `{KIND: [VALUE, …]}`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known: Option<Json>,
    /// If the session ends by going idle, the next use of one of its tokens opens it again, with its history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reopen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Say {
    pub token: Text,
    pub text: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Delegate {
    pub token: Text,
    pub role: Text,
    /// Written by a model, so it is shown and counts for nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub budget: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<Duration>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub join: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Admitted {
    pub session: SessionId,
    pub agent: AgentId,
    pub token: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Close {
    pub token: Text,
    /// A session that can be reopened only goes idle, and not even that while it has an unfinished call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub idle: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Authorize {
    pub token: Text,
    pub call: Text,
    pub tool: Text,
    pub args: Json,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    /// `{PATH AS WRITTEN: PATH or [PATH, …]}`: what links and globs really name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub links: Option<Json>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Await {
    pub token: Text,
    pub call: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Report {
    pub token: Text,
    pub call: Text,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "any_result")]
    pub result: Option<Json>,
    /// The tool returned more than `result` holds, as when it was too large to send.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unread: bool,
    /// `{METER: NUMBER}`, for the meters that the call only estimated.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Option<Json>,
}

/// The tool has run, so a result that is not strict JSON is taken as text and not refused.
fn any_result<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Ok(Option::<&RawValue>::deserialize(deserializer)?.map(|source| lenient::reportable(source.get())))
}

/// Asks which of these tools are worth showing to a model. It needs no session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RoleTools {
    pub role: Text,
    pub tools: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usable {
    pub tools: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    /// Tells the model what to do next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalId>,
}

impl Decision {
    pub const ALLOW: Self = Self { verdict: Verdict::Allow, check: None, reason: None, approval: None };

    pub fn deny(check: Check, reason: impl Into<Text>) -> Self {
        Self { verdict: Verdict::Deny, check: Some(check), reason: Some(reason.into()), approval: None }
    }
}
