//! Events, as they are stored. The names of their variants and fields are part of the stored format.

use serde::{Deserialize, Serialize};

use super::payload::Payload;
use crate::Text;
use crate::digest::{Digest, Fingerprint};
use crate::ids::SessionId;
use crate::json::Json;
use crate::ledger::Reading;
use crate::paraphrase::Paraphrase;
use crate::policy::SourceFile;
use crate::protocol::{Answer, Charge, Check, Ending, Extent, Finding, Group, KeyKind, Outcome, Verdict, is_default};
use crate::time::{Duration, Timestamp};
use crate::value::Protected;

/// The chain of the events that belong to no session. No session can have this id.
pub const GATE: SessionId = SessionId(Text::new_static("gate"));

/// One thing that happened. The record is a list of these.
#[derive(Clone, Debug)]
pub struct Event {
    /// The session in whose chain it stands, or [`GATE`].
    pub session: SessionId,
    /// By the gate's clock. The events of one turn share it.
    pub at: Timestamp,
    /// The only part that is stored as JSON. The chain's hash covers that text.
    pub change: Change,
}

/// What an event says. Agents and approvals go by their numbers within the session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The session began, with its root agent.
    Opened(Box<Opened>),
    /// An agent started a sub-agent.
    Delegated {
        /// The new agent.
        agent: u32,
        /// The agent that started it, which always has a lower number.
        parent: u32,
        /// As they were asked for, before the parent's bounds narrow them.
        terms: Box<Terms>,
    },
    /// The user said more.
    Said {
        /// With any secret masked.
        text: Text,
        /// The words as they were said, if they hold a secret.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        whole: Option<Payload>,
        /// The name of the key that passed the words on.
        by: Text,
    },
    /// The agent showed the user something, which a yes as their next words would agree to.
    Proposed {
        /// A payload, since a model's reply may quote any result. None leaves nothing to confirm.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        text: Option<Payload>,
        /// The name of the key that passed it on.
        by: Text,
    },
    /// A call was given a verdict.
    Decided(Box<Decided>),
    /// The adapter said what came of an allowed call.
    Reported(Box<Reported>),
    /// An allowed call went unreported for `limits.in_flight`.
    Overdue {
        /// The agent that made the call.
        agent: u32,
        /// The call's id.
        call: Text,
    },
    /// A held call was refused, or had the last yes that it needed.
    Answered(Box<Answered>),
    /// A held call had a yes, and waits for more.
    PartlyApproved(Box<Answered>),
    /// A yes no longer counts, for a held call or for the session, because its key was revoked.
    YesWithdrawn {
        /// The approval that the yes was given to.
        approval: u32,
        /// The name of the revoked key.
        key: Text,
    },
    /// A held call needs no further answer, after a policy edit or an approval for the session. Its agent has yet to
    /// come for it, and it is decided again then.
    Settled {
        /// The approval that no longer waits.
        approval: u32,
        /// The agent that made the call.
        agent: u32,
        /// The id of the call that waited on the approval.
        call: Text,
    },
    /// A question or a grant waited too long, or a grant lost a yes with its key.
    Lapsed {
        /// The approval that ended unanswered, or unused.
        approval: u32,
    },
    /// An operator took back an approval for the session.
    LiftRevoked {
        /// Stands for the finding that was lifted.
        lift: Fingerprint,
        /// The name of the operator's key.
        by: Text,
    },
    /// An agent ended, with all below it. The root's end is the session's.
    Ended {
        /// The highest of the agents that ended.
        agent: u32,
        /// Given to each of those agents. It decides whether the session can be reopened.
        ending: Ending,
        /// The name of the key that ended it, if one did.
        #[serde(default, skip_serializing_if = "is_default")]
        by: Option<Text>,
    },
    /// The agents that went idle are live again or, if the session was revoked, its root alone.
    Reopened {
        /// The session had been revoked.
        #[serde(default, skip_serializing_if = "is_default")]
        was_revoked: bool,
    },
    /// An operator paused or resumed one session or, in the gate's chain, all of them.
    Paused {
        /// False for a resumption.
        paused: bool,
        /// The name of the operator's key.
        by: Text,
    },

    /// A policy came into force. This and the variants below stand only in the gate's chain.
    PolicyLoaded(Box<PolicyLoaded>),
    /// An operator sent a policy to replace the file. `PolicyLoaded` follows once it is in force.
    PolicyPublished {
        /// The hash of the policy that was sent.
        hash: Fingerprint,
        /// The name of the operator's key.
        by: Text,
        /// It is an earlier policy, taken from the record.
        #[serde(default, skip_serializing_if = "is_default")]
        restored: bool,
    },
    /// An operator paused or resumed the sessions of one subject.
    SubjectPaused {
        /// As `session.open` is given it.
        subject: Text,
        /// False for a resumption.
        paused: bool,
        /// The name of the operator's key.
        by: Text,
    },
    /// A key was made. The key itself is never recorded.
    KeyAdded {
        /// What later events give as `by`.
        name: Text,
        /// What the key may do.
        kind: KeyKind,
        /// Those of an approver key.
        #[serde(default, skip_serializing_if = "is_default")]
        groups: Vec<Group>,
        /// The name of the key that added it.
        by: Text,
    },
    /// A key stopped working.
    KeyRevoked {
        /// The name of the revoked key.
        name: Text,
        /// The name of the key that revoked it.
        by: Text,
    },
    /// The heads of the sessions that moved since the last seal, so that none can be cut short or removed unseen.
    Sealed {
        /// Each session, with the length and the last hash of its chain.
        heads: Vec<(SessionId, u64, Digest)>,
    },
    /// Retention erases the payloads of some sessions. This is recorded before anything is deleted.
    Erased {
        /// Their events stay.
        sessions: Vec<SessionId>,
    },
    /// Retention prunes whole sessions. This is recorded before anything is deleted.
    Pruned {
        /// Only their ids and seals stay.
        sessions: Vec<SessionId>,
    },
}

/// What `session.open` was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    /// The root agent's terms. Its task is the user's first words.
    pub terms: Terms,
    /// The task as it was given, if it holds a credential. `terms` then has it masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<Payload>,
    /// The user on whose behalf the session runs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The folder that relative paths start from, unless a call gives its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cwd: Option<Text>,
    /// The folder that `~` stands for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub home: Option<Text>,
    /// The folders that `$repository` and `$temp` stand for, unless a call gives its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub places: Option<Json>,
    /// Values that need no other source in this session, as they were sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known: Option<Json>,
    /// Using one of its tokens reopens the session after it goes idle, and `session.open` can after it is revoked.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reopen: bool,
    /// The name of the key that opened it.
    pub by: Text,
}

/// What an agent was started with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The name of a role in the policy.
    pub role: Text,
    /// Shown to operators in place of the role.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: Option<Text>,
    /// The user's words for a root, and the parent's for a sub-agent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub task: Option<Text>,
    /// Narrows the role's scope. It is kept as it was sent, so that any policy can compile it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<Json>,
    /// Limits of the agent's own, also kept as they were sent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub budget: Option<Json>,
    /// How long after its start the agent expires.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ttl: Option<Duration>,
    /// The name under which a repeated request gets this agent, and not a new one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub join: Option<Text>,
}

/// A call and its verdict, with all that is needed to decide it again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Decided {
    /// The agent that made the call.
    pub agent: u32,
    /// That agent's name, or else its role.
    pub label: Text,
    /// The id that the adapter gave the call.
    pub call: Text,
    /// The tool's name as it was sent, which the policy may not have.
    pub tool: Text,
    /// `{args, cwd?, links?, scripts?, places?, definition?}`.
    pub input: Payload,
    /// The hash of the policy that was in force.
    pub policy: Fingerprint,
    /// What the agent was told. Findings in audit mode have no part in it.
    pub verdict: Verdict,
    /// What the checks found, in the order that they ran.
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Vec<Finding>,
    /// The approval that the call now waits on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<u32>,
    /// The earlier approval that it took over, used or replaced.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: Option<u32>,
    /// The call was held before, and this came of collecting its grant, or of deciding it again while it waited.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collected: bool,
    /// It was allowed only for the host to ask the user.
    #[serde(default, skip_serializing_if = "is_default")]
    pub host_asks: bool,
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

/// What `call.report` was given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reported {
    /// The agent that made the call.
    pub agent: u32,
    /// The call's id.
    pub call: Text,
    /// Whether the call took effect.
    pub outcome: Outcome,
    /// What the tool returned, if the adapter sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Payload>,
    /// The tool returned more than `result` holds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unread: bool,
    /// What the call really cost. It replaces the estimates on those meters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cost: Vec<Charge>,
}

/// An answer to a held call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The approval that was answered.
    pub approval: u32,
    /// The agent that made the call.
    pub agent: u32,
    /// The id of the call that waited on the approval.
    pub call: Text,
    /// An allow is a grant, which the agent has yet to collect.
    pub verdict: Answer,
    /// Whether an allow is for this call alone, or for the session.
    pub extent: Extent,
    /// What the operator wrote with the answer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: Option<Text>,
    /// Whose answer it is.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Group,
    /// The key's further groups, for which its yes counts too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_groups: Vec<Group>,
    /// The name of the person's key or, for the user's answer, of the adapter's.
    pub by: Text,
}

/// A policy in full, so that the record can be decided again without its files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PolicyLoaded {
    /// What each decision under it gives as its `policy`.
    pub hash: Fingerprint,
    /// The text of the policy's file, and of each that it includes.
    pub files: Vec<SourceFile>,
    /// The gate's own files, which no call may touch.
    pub protected: Protected,
    /// The id of the pepper in use, if the policy marks secrets.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pepper: Option<Fingerprint>,
    /// The gate also asked about credentials and possible secrets. The first release's did not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub all_secrets: bool,
    /// The version of the catalogue of programs, if the policy selects by deeds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub catalogue: Option<Text>,
}

impl Change {
    /// The arguments, result, words or proposal that are stored apart from the event. It has at most one.
    pub fn payload(&self) -> Option<&Payload> {
        match self {
            Self::Decided(decided) => Some(&decided.input),
            Self::Reported(reported) => reported.result.as_ref(),
            Self::Opened(opened) => opened.whole.as_ref(),
            Self::Said { whole, .. } => whole.as_ref(),
            Self::Proposed { text, .. } => text.as_ref(),
            _ => None,
        }
    }

    /// As [`Self::payload`], for attaching or erasing the content.
    pub fn payload_mut(&mut self) -> Option<&mut Payload> {
        match self {
            Self::Decided(decided) => Some(&mut decided.input),
            Self::Reported(reported) => reported.result.as_mut(),
            Self::Opened(opened) => opened.whole.as_mut(),
            Self::Said { whole, .. } => whole.as_mut(),
            Self::Proposed { text, .. } => text.as_mut(),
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

    /// The check that gave the verdict. An allowed call has none.
    pub fn check(&self) -> Option<Check> {
        self.cause().map(|finding| finding.check)
    }

    /// The findings that an operator is asked about.
    pub fn questions(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.audit && finding.verdict == Verdict::Ask)
    }
}
