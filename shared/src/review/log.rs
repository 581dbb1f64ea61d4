//! The log: an entry for each decision, answer, lapse and administrative act. None holds an argument or a result.

use serde::Serialize;

use super::held::HeldCall;
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::protocol::{Answer, Check, Ending, Extent, Verdict, is_default, words};
use crate::record::{Answered, Change, Decided, Event, GATE, Opened};
use crate::time::Timestamp;

words! {
    /// What an entry of the log tells of.
    EntryKind {
        /// A call was given a verdict.
        Decision = "decision",
        /// Someone answered a held call.
        Answer = "answer",
        /// A held call, or its grant, ran out of time.
        Lapse = "lapse",
        /// A held call no longer needed an answer.
        Settled = "settled",
        /// A yes stopped counting, as its key was revoked.
        YesWithdrawn = "yes_withdrawn",
        /// A session, a subject or the gate was paused.
        Pause = "pause",
        /// A pause was undone.
        Resume = "resume",
        /// An agent was revoked.
        Revoke = "revoke",
        /// An operator gave a session words that count as the user's.
        Brief = "brief",
        /// An approval for a session was taken back.
        LiftRevoked = "lift_revoked",
        /// A key was made.
        KeyAdded = "key_added",
        /// A key stopped working.
        KeyRevoked = "key_revoked",
        /// An operator sent a policy.
        PolicyPublished = "policy_published",
        /// A policy came into force.
        PolicyLoaded = "policy_loaded",
        /// Retention erased or pruned sessions.
        Retention = "retention",
    }
}

/// One line of the log. A field that does not apply is left out of the JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// By the gate's clock.
    pub at: Timestamp,
    /// It is `type` in JSON.
    #[serde(rename = "type")]
    pub kind: EntryKind,
    /// Of its event in the record. It rises with each entry, and is a decision's id.
    pub position: u64,
    /// Absent for what concerns the whole gate, or a whole subject.
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<SessionId>,
    /// The one that made the call, or was revoked.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<AgentId>,
    /// The session's, or the one that was paused or resumed.
    #[serde(skip_serializing_if = "is_default")]
    pub subject: Option<Text>,
    /// The id that the adapter gave the call.
    #[serde(skip_serializing_if = "is_default")]
    pub call: Option<Text>,
    /// The one that was called.
    #[serde(skip_serializing_if = "is_default")]
    pub tool: Option<Text>,
    /// The word of the decision's verdict, or of the answer. A lapse denies.
    #[serde(skip_serializing_if = "is_default")]
    pub verdict: Option<&'static str>,
    /// The stricter verdict that findings in audit mode would have given.
    #[serde(skip_serializing_if = "is_default")]
    pub would: Option<Verdict>,
    /// The check behind the verdict or the question, or else behind `would`.
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    /// The first named rule behind them.
    #[serde(skip_serializing_if = "is_default")]
    pub rule: Option<Text>,
    /// The other named rules behind them.
    #[serde(skip_serializing_if = "is_default")]
    pub other_rules: Vec<Text>,
    /// The same in every entry about one held call.
    #[serde(skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalId>,
    /// The name of the key that was added or revoked.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<Text>,
    /// The hash of the policy that was published or loaded.
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<Fingerprint>,
    /// The name of the key that did it.
    #[serde(skip_serializing_if = "is_default")]
    pub by: Option<Text>,
    /// For people: a finding's message, a note, or whatever else there is to say.
    #[serde(skip_serializing_if = "is_default")]
    pub detail: Option<Text>,
}

/// Who a session was opened by, and for.
#[derive(Clone, Debug, Default)]
pub struct Opener {
    /// The name of the key.
    pub key: Text,
    /// The user.
    pub subject: Option<Text>,
}

impl From<&Opened> for Opener {
    fn from(opened: &Opened) -> Self {
        Self { key: opened.by.clone(), subject: opened.subject.clone() }
    }
}

impl Entry {
    /// The entry for the event at `position`, if the log has one. `held` is the call whose approval the event is about.
    pub fn of(position: u64, event: &Event, opener: &Opener, held: Option<&HeldCall>) -> Option<Self> {
        let session = &event.session;
        let new = |kind| Self::new(kind, position, event, opener);
        let act = |kind, by: &Text| Self { by: Some(by.clone()), ..new(kind) };
        let about = |kind| new(kind).about(event, held);
        let pause = |paused: bool, by| act(if paused { EntryKind::Pause } else { EntryKind::Resume }, by);
        Some(match &event.change {
            Change::Decided(decided) => new(EntryKind::Decision).decided(session, decided),
            Change::Answered(answer) => about(EntryKind::Answer).answered(answer, None),
            Change::PartlyApproved(answer) => about(EntryKind::Answer).answered(answer, Some("more yeses are needed")),
            Change::Lapsed { .. } => {
                let was_granted = held.is_some_and(|held| !held.is_waiting);
                let why = if was_granted { "its grant was not used in time" } else { "it was not answered in time" };
                Self { verdict: Some(Verdict::Deny.word()), ..about(EntryKind::Lapse).saying(why) }
            }
            Change::Settled { .. } => about(EntryKind::Settled).saying("it no longer needs an answer"),
            Change::YesWithdrawn { key, .. } => Self { key: Some(key.clone()), ..about(EntryKind::YesWithdrawn) },
            Change::Paused { paused, by } if *session == GATE => pause(*paused, by).saying("every session"),
            Change::Paused { paused, by } => pause(*paused, by),
            Change::SubjectPaused { subject, paused, by } => {
                Self { subject: Some(subject.clone()), ..pause(*paused, by) }
            }
            Change::Ended { agent, ending: Ending::Revoked, by } => {
                let detail = by.is_none().then(|| format!("the key {} was revoked", opener.key).into());
                Self { agent: Some(session.agent(*agent)), by: by.clone(), detail, ..new(EntryKind::Revoke) }
            }
            Change::Said { by, .. } if *by != opener.key => act(EntryKind::Brief, by),
            Change::LiftRevoked { by, .. } => act(EntryKind::LiftRevoked, by),
            Change::KeyAdded { name, kind, groups, by } => {
                let groups: String = groups.iter().map(|group| format!(" {group}")).collect();
                let detail = format!("{kind} key{}{groups}", if groups.is_empty() { "" } else { " for" });
                Self { key: Some(name.clone()), ..act(EntryKind::KeyAdded, by) }.saying(detail)
            }
            Change::KeyRevoked { name, by } => Self { key: Some(name.clone()), ..act(EntryKind::KeyRevoked, by) },
            Change::PolicyPublished { hash, by, restored } => Self {
                policy: Some(*hash),
                detail: restored.then(|| "restored".into()),
                ..act(EntryKind::PolicyPublished, by)
            },
            Change::PolicyLoaded(loaded) => {
                let detail = loaded.files.first().map(|file| file.name.clone());
                Self { policy: Some(loaded.hash), detail, ..new(EntryKind::PolicyLoaded) }
            }
            Change::Erased { sessions } => {
                new(EntryKind::Retention).saying(format!("sessions erased: {}", sessions.len()))
            }
            Change::Pruned { sessions } => {
                new(EntryKind::Retention).saying(format!("sessions pruned: {}", sessions.len()))
            }
            _ => return None,
        })
    }

    fn new(kind: EntryKind, position: u64, event: &Event, opener: &Opener) -> Self {
        let (session, subject) = (Some(event.session.clone()).filter(|it| *it != GATE), opener.subject.clone());
        let (agent, call, tool, verdict, would, check, rule, other_rules) = Default::default();
        let (approval, key, policy, by, detail) = Default::default();
        Self {
            at: event.at,
            kind,
            position,
            session,
            agent,
            subject,
            call,
            tool,
            verdict,
            would,
            check,
            rule,
            other_rules,
            approval,
            key,
            policy,
            by,
            detail,
        }
    }

    fn decided(self, session: &SessionId, decided: &Decided) -> Self {
        let would = decided.would();
        let cause = decided.cause().or(would);
        let rules = decided.causes().into_iter().filter_map(|cause| cause.rule);
        let entry = Self {
            agent: Some(session.agent(decided.agent)),
            call: Some(decided.call.clone()),
            tool: Some(decided.tool.clone()),
            verdict: Some(decided.verdict.word()),
            would: would.map(|finding| finding.verdict),
            check: cause.map(|finding| finding.check),
            approval: decided.approval.or(decided.follows).map(|number| session.approval(number)),
            detail: cause.map(|finding| finding.message.clone()),
            ..self
        };
        entry.with_rules(rules.chain(would.and_then(|finding| finding.rule.clone())))
    }

    fn about(self, event: &Event, held: Option<&HeldCall>) -> Self {
        let entry = Self {
            agent: held.map(|held| event.session.agent(held.agent)),
            call: held.map(|held| held.call.clone()),
            tool: held.map(|held| held.tool.clone()),
            check: held.and_then(|held| held.causes.first()).map(|cause| cause.check),
            approval: event.change.earlier_approval().map(|number| event.session.approval(number)),
            ..self
        };
        entry.with_rules(held.iter().flat_map(|held| &held.causes).filter_map(|cause| cause.rule.clone()))
    }

    fn answered(self, answer: &Answered, remark: Option<&str>) -> Self {
        let remarks = [
            (!is_default(&answer.group)).then(|| format!("as {}", answer.group)),
            (answer.verdict != Answer::Deny && answer.extent == Extent::Session).then(|| "for the session".into()),
            remark.map(String::from),
            answer.note.as_ref().map(|note| format!("note: {note}")),
        ];
        let detail = remarks.into_iter().flatten().reduce(|all, next| format!("{all}; {next}")).map(Text::from);
        Self { verdict: Some(answer.verdict.word()), by: Some(answer.by.clone()), detail, ..self }
    }

    fn with_rules(self, mut rules: impl Iterator<Item = Text>) -> Self {
        Self { rule: rules.next(), other_rules: rules.collect(), ..self }
    }

    fn saying(self, detail: impl Into<Text>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}
