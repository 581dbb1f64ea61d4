//! The results that several methods share, or that have behaviour of their own.

use serde::{Deserialize, Serialize};

use super::{Check, Extent, Verdict, is_default};
use crate::Text;
use crate::digest::Fingerprint;
use crate::ids::{AgentId, ApprovalId, SessionId};

/// The result of a method that has nothing to say: `{}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {}

/// An agent that was started or joined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Admitted {
    /// The one that the agent belongs to.
    pub session: SessionId,
    /// How operators and the record name it. It is no secret.
    pub agent: AgentId,
    /// Lets its holder act as the agent, so it must never reach the model.
    pub token: Text,
}

/// The gate's answer about a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The tool may run only on `allow`.
    pub verdict: Verdict,
    /// The check behind an `ask` or a `deny`. It is absent when the gate itself has failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub check: Option<Check>,
    /// Tells the model what to do next.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<Text>,
    /// What an operator answers, if the call was held.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<ApprovalId>,
    /// Present if the call is held and the session's user may answer it, with `call.answer`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub question: Option<Box<Question>>,
}

/// What an adapter puts to its user about a held call. It must not reach the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// A few lines that say what the call does and why it is held. They hold no secret and no control character.
    pub text: Text,
    /// What an answer `for: session` would stop asking about, if that would spare the user this question.
    #[serde(default, skip_serializing_if = "is_default")]
    pub covers: Option<Text>,
    /// The `for` to answer with where the user is offered only yes and no. If it is `session`, the text says so.
    #[serde(rename = "for")]
    pub extent: Extent,
    /// The user's yes is not enough, so the call will go on waiting for others, and `host` is no answer to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
}

impl Decision {
    /// An `allow` with nothing more to say.
    pub const ALLOW: Self = Self { verdict: Verdict::Allow, check: None, reason: None, approval: None, question: None };

    /// `reason` is for the model.
    pub fn deny(check: Check, reason: impl Into<Text>) -> Self {
        Self { check: Some(check), ..Self::undecided(reason) }
    }

    /// The denial that stands in when the gate has failed, or is out of reach. `reason` is for the model.
    pub fn undecided(reason: impl Into<Text>) -> Self {
        Self { verdict: Verdict::Deny, reason: Some(reason.into()), ..Self::ALLOW }
    }
}

/// The policy's root file as it is on disk, whether or not it loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyFile {
    /// On the machine of the daemon that loaded it.
    pub path: Text,
    /// This file alone, without what it includes.
    pub text: Text,
    /// The `base` for publishing an edit of this text.
    pub fingerprint: Fingerprint,
}

impl PolicyFile {
    /// Works out the fingerprint from the text.
    pub fn new(path: Text, text: Text) -> Self {
        Self { fingerprint: Fingerprint::of(&[text.as_bytes()]), path, text }
    }
}
