//! A session's dealings with operators: questions, grants, refusals and lifts.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::Text;
use crate::digest::Fingerprint;
use crate::protocol::{Finding, Lifted};
use crate::record::Decided;
use crate::time::Timestamp;

#[derive(Clone, Debug, Default)]
pub(super) struct Approvals {
    /// Questions and uncollected grants, by number.
    pub open: BTreeMap<u32, Approval>,
    /// The number of the last one opened.
    pub last: u32,
    /// What operators refused since the user last spoke, with their notes.
    pub refusals: HashMap<Fingerprint, Option<Text>>,
    pub lifts: HashMap<Fingerprint, Lifted>,
}

#[derive(Clone, Debug)]
pub(super) struct Approval {
    /// The decision that opened it, which is what the operator sees.
    pub question: Decided,
    /// The call that waits on it now.
    pub call: Text,
    /// That call's own decision. It may have fewer findings and, after a reload, arguments that are no longer equal.
    pub latest: Decided,
    pub content: Fingerprint,
    /// The content without the idempotency key, which is what a refusal covers.
    pub substance: Fingerprint,
    pub asked: Timestamp,
    pub granted: Option<Timestamp>,
    /// Of its two decisions' arguments.
    pub weight: usize,
}

impl Approvals {
    pub fn waiting(&self) -> impl Iterator<Item = (u32, &Approval)> {
        self.all().filter(|(_, approval)| approval.granted.is_none())
    }

    pub fn all(&self) -> impl Iterator<Item = (u32, &Approval)> {
        self.open.iter().map(|(number, approval)| (*number, approval))
    }

    pub fn for_call(&self, agent: u32, call: &Text) -> Option<(u32, &Approval)> {
        self.all().find(|(_, approval)| approval.question.agent == agent && approval.call == *call)
    }

    pub fn for_request(&self, agent: u32, content: Fingerprint) -> Option<(u32, &Approval)> {
        self.all().find(|(_, approval)| approval.question.agent == agent && approval.content == content)
    }
}

impl Approval {
    /// When its time began to run.
    pub fn since(&self) -> Timestamp {
        self.granted.unwrap_or(self.asked)
    }
}

impl Decided {
    /// Whether an operator who saw this decision's questions has seen all of `others`.
    pub(crate) fn covers<'a>(&self, mut others: impl Iterator<Item = &'a Finding>) -> bool {
        others.all(|other| self.questions().any(|shown| topic(shown) == topic(other)))
    }
}

/// What a finding is about, without the evidence, which can grow while the question stays the same.
fn topic(finding: &Finding) -> impl PartialEq {
    (finding.check, &finding.rule, &finding.argument, &finding.lift)
}
