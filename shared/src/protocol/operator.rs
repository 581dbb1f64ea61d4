//! The methods that operators call.

use serde::{Deserialize, Serialize};

use super::{Answer, ApprovalView, Check, DecisionView, Extent, KeyKind, SessionView, Verdict, is_default};
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::time::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetStatus {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListSessions {
    /// Also list this many of the sessions that ended last.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ended: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sessions {
    /// Oldest first.
    pub sessions: Vec<SessionView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribeAgent {
    pub agent: AgentId,
}

/// Pages back through the store. The filters must all hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListDecisions {
    /// Only decisions with a lower id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub before: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent: Option<AgentId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tool: Option<Text>,
    /// Part of the agent's label, the tool, the preview or the message, in any case.
    #[serde(default, skip_serializing_if = "is_default")]
    pub text: Option<Text>,
}

impl ListDecisions {
    pub fn selects(&self, view: &DecisionView) -> bool {
        let holds = |text: &Text| {
            let (text, message) = (text.to_lowercase(), view.message.clone().unwrap_or_default());
            [&view.label, &view.tool, &view.preview, &message].iter().any(|field| field.to_lowercase().contains(&text))
        };
        self.session.as_ref().is_none_or(|session| *session == view.agent.session)
            && self.agent.as_ref().is_none_or(|agent| *agent == view.agent)
            && self.verdict.is_none_or(|verdict| verdict == view.verdict || Some(verdict) == view.would)
            && self.check.is_none_or(|check| Some(check) == view.check)
            && self.tool.as_ref().is_none_or(|tool| *tool == view.tool)
            && self.text.as_ref().is_none_or(holds)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decisions {
    /// Newest first. One request searches only so far, so a page can be short or empty and still have a next.
    pub decisions: Vec<DecisionView>,
    /// The `before` of the next page, unless this one reached the start of the store.
    #[serde(default, skip_serializing_if = "is_default")]
    pub next: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescribeDecision {
    pub decision: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListApprovals {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Approvals {
    /// Oldest first.
    pub approvals: Vec<ApprovalView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    pub approval: ApprovalId,
    pub verdict: Answer,
    /// The agent receives it with a denial.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Text>,
    #[serde(rename = "for", default, skip_serializing_if = "is_default")]
    pub extent: Option<Extent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Revoke {
    pub agent: AgentId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PauseSession {
    pub session: SessionId,
    /// `false` resumes it.
    pub paused: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PauseGate {
    pub paused: bool,
}

/// Gives a session the user's words, as `session.say` does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Brief {
    pub session: SessionId,
    pub text: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevokeLift {
    pub session: SessionId,
    pub lift: Fingerprint,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListKeys {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    pub keys: Vec<KeyView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyView {
    pub name: Text,
    pub kind: KeyKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: Option<Vec<Text>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subjects: Option<Vec<Text>>,
    /// The two keys in the state folder have no such time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub added: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddKey {
    pub name: Text,
    pub kind: KeyKind,
    /// The only root roles that an agent key may open.
    #[serde(default, skip_serializing_if = "is_default")]
    pub roles: Option<Vec<Text>>,
    /// The only subjects that an agent key may work for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subjects: Option<Vec<Text>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewKey {
    /// Shown once: the daemon keeps only its hash.
    pub key: Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevokeKey {
    pub name: Text,
}
