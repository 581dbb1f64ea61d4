//! Rules over history: compositions prohibit, and sequences require.

use std::fmt;

use super::approvers::Approvers;
use super::step::Step;
use crate::Text;
use crate::digest::Fingerprint;
use crate::protocol::{Mode, PolicyLine, Verdict};
use crate::time::Duration;

/// A pattern of calls that must not be completed.
#[derive(Clone, Debug)]
pub struct Composition {
    /// Its verdict is for the call that would complete the pattern.
    pub rule: Rule,
    /// One to eight steps.
    pub pattern: Vec<Step>,
    /// If false, the steps may come in any order.
    pub ordered: bool,
}

/// Calls that need an earlier call.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// Its verdict is for a call that lacks the earlier one.
    pub rule: Rule,
    /// The calls that it guards.
    pub call: Step,
    /// The call that must have succeeded first.
    pub needs: Step,
    /// Each allowed call uses one earlier call up.
    pub once: bool,
}

/// What compositions, sequences and conditions have in common.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Unique among rules and lasting budgets.
    pub name: Text,
    /// Where the rule starts.
    pub line: PolicyLine,
    /// `deny` or `ask`.
    pub verdict: Verdict,
    /// What the model is told.
    pub reason: Option<Text>,
    /// With `audit`, its findings are recorded and stop nothing. It is never `off`.
    pub mode: Mode,
    /// The arguments on which the calls must be equal.
    pub same: Vec<Text>,
    /// `Subject` always comes with `within`.
    pub across: Across,
    /// How long a call counts. `None` is for ever.
    pub within: Option<Duration>,
    /// A step that clears the history.
    pub until: Option<Step>,
    /// When the user's words make its question needless. Only a rule that asks has any.
    pub unless: Unless,
    /// Who may answer its question.
    pub approvers: Approvers,
    /// Changes whenever the calls that the rule selects, or how it groups them, could change.
    pub fingerprint: Fingerprint,
}

/// What a rule's `unless` lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unless {
    /// The user asked for the deed, and its object is the usual one or one that they named.
    pub asked: bool,
    /// The user named the deed's object.
    pub named: bool,
}

/// Whose calls count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Across {
    /// The calling agent's own.
    Agent,
    /// Those of every agent in the session. This is the default.
    Session,
    /// Those of every session with the same subject.
    Subject,
}

impl Across {
    /// From the narrowest to the widest.
    pub const ALL: &[Self] = &[Self::Agent, Self::Session, Self::Subject];

    /// What follows `across:` in a policy.
    pub fn word(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Session => "session",
            Self::Subject => "subject",
        }
    }
}

impl fmt::Display for Across {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.word())
    }
}

impl Composition {
    /// All its steps, with `until` last.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.pattern.iter().chain(&self.rule.until)
    }
}

impl Sequence {
    /// All its steps, with `until` last.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.call, &self.needs].into_iter().chain(&self.rule.until)
    }
}
