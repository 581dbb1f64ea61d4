//! The record: what happened, in enough detail to rebuild every session and to decide every call again.

mod chain;
mod payload;
mod pepper;
mod verifier;
mod views;

pub use chain::{BadHead, Head, RecordHead};
pub use payload::{Payload, Salt};
pub use pepper::Pepper;
pub use verifier::{Tampering, Verifier};
pub use views::excerpt;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::digest::{Digest, Fingerprint};
use crate::ids::SessionId;
use crate::json::Json;
use crate::ledger::Reading;
use crate::paraphrase::Paraphrase;
use crate::policy::SourceFile;
use crate::protocol::{Answer, Charge, Check, Ending, Extent, Finding, KeyKind, Outcome, Verdict, is_default};
use crate::time::{Duration, Timestamp};
use crate::value::Protected;

/// The chain of the events that belong to no session. No session can have this id.
pub const GATE: SessionId = SessionId(Text::new_static("gate"));

#[derive(Clone, Debug)]
pub struct Event {
    pub session: SessionId,
    pub at: Timestamp,
    pub change: Change,
}

/// Agents and approvals go by their numbers within the session, and `by` is the name of a key.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Opened(Box<Opened>),
    Delegated {
        agent: u32,
        parent: u32,
        terms: Box<Terms>,
    },
    Said {
        /// With any secret masked.
        text: Text,
        /// The words as they were said, if they hold a secret.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        whole: Option<Payload>,
        by: Text,
    },
    Decided(Box<Decided>),
    Reported(Box<Reported>),
    /// An allowed call went unreported for `limits.in_flight`.
    Overdue {
        agent: u32,
        call: Text,
    },
    Answered(Box<Answered>),
    /// A question or a grant waited for `approvals.timeout`.
    Lapsed {
        approval: u32,
    },
    LiftRevoked {
        lift: Fingerprint,
        by: Text,
    },
    Ended {
        agent: u32,
        ending: Ending,
        #[serde(default, skip_serializing_if = "is_default")]
        by: Option<Text>,
    },
    /// The agents that went idle are live again or, if the session was revoked, its root alone.
    Reopened {
        #[serde(default, skip_serializing_if = "is_default")]
        was_revoked: bool,
    },
    /// Of one session or, in the gate's chain, of all.
    Paused {
        paused: bool,
        by: Text,
    },

    PolicyLoaded(Box<PolicyLoaded>),
    /// An operator sent a policy to replace the file. `PolicyLoaded` follows once it is in force.
    PolicyPublished {
        hash: Fingerprint,
        by: Text,
    },
    KeyAdded {
        name: Text,
        kind: KeyKind,
        by: Text,
    },
    KeyRevoked {
        name: Text,
        by: Text,
    },
    /// The heads of the sessions that moved since the last seal, so that none can be cut short or removed unseen.
    Sealed {
        heads: Vec<(SessionId, u64, Digest)>,
    },
    /// Retention removes the arguments and results of these sessions.
    Erased {
        sessions: Vec<SessionId>,
    },
    /// Retention removes these sessions.
    Pruned {
        sessions: Vec<SessionId>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    pub terms: Terms,
    /// The task as it was given, if it holds a credential. `terms` then has it masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<Payload>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub home: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub known: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reopen: bool,
    pub by: Text,
}

/// What an agent was started with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub role: Text,
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub budget: Option<Json>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<Duration>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub join: Option<Text>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decided {
    pub agent: u32,
    pub label: Text,
    pub call: Text,
    pub tool: Text,
    /// `{args, cwd?, links?}`.
    pub input: Payload,
    pub policy: Fingerprint,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Vec<Finding>,
    /// The approval that the call now waits on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<u32>,
    /// The earlier approval that it took over, used or replaced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: Option<u32>,
    /// The call was held before, and this came of collecting its grant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collected: bool,
    /// What it cost or, if it is held, would cost.
    #[serde(default, skip_serializing_if = "is_default")]
    pub charges: Vec<Charge>,
    /// The ledger rows that it read, but for the empty ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub readings: Vec<Reading>,
    /// The sentence model's score, if it was asked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paraphrase: Option<Paraphrase>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    pub agent: u32,
    pub call: Text,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Payload>,
    /// The tool returned more than `result` holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unread: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Vec<Charge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub approval: u32,
    pub agent: u32,
    pub call: Text,
    pub verdict: Answer,
    pub extent: Extent,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Text>,
    pub by: Text,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyLoaded {
    pub hash: Fingerprint,
    pub files: Vec<SourceFile>,
    pub protected: Protected,
    /// The id of the pepper in use, if the policy marks secrets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pepper: Option<Fingerprint>,
    /// The gate also asked about credentials and possible secrets. The first release's did not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all_secrets: bool,
}

impl Change {
    /// An event has at most one.
    pub fn payload(&self) -> Option<&Payload> {
        match self {
            Self::Decided(decided) => Some(&decided.input),
            Self::Reported(reported) => reported.result.as_ref(),
            Self::Opened(opened) => opened.whole.as_ref(),
            Self::Said { whole, .. } => whole.as_ref(),
            _ => None,
        }
    }

    pub fn payload_mut(&mut self) -> Option<&mut Payload> {
        match self {
            Self::Decided(decided) => Some(&mut decided.input),
            Self::Reported(reported) => reported.result.as_mut(),
            Self::Opened(opened) => opened.whole.as_mut(),
            Self::Said { whole, .. } => whole.as_mut(),
            _ => None,
        }
    }
}

impl Decided {
    /// The finding that gave the verdict. An allowed call has none.
    pub fn cause(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| !finding.audit && finding.verdict == self.verdict)
    }

    /// The finding in audit mode that would have made the verdict stricter.
    pub fn would(&self) -> Option<&Finding> {
        let audited = self.findings.iter().filter(|finding| finding.audit && finding.verdict > self.verdict);
        // Reversed, because the last of equals is the one returned.
        audited.rev().max_by_key(|finding| finding.verdict)
    }

    pub fn check(&self) -> Option<Check> {
        self.cause().map(|finding| finding.check)
    }

    /// The findings that an operator is asked about.
    pub fn questions(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.audit && finding.verdict == Verdict::Ask)
    }
}
