//! Who may approve a held call.
//!
//! It is worked out from the policy in force whenever it is needed, so an edit also binds the calls that already wait.

use crate::limits::MAX_FINDINGS;
use crate::policy::{Approvers, Policy, Rule};
use crate::protocol::{Check, Extent, Finding, Group, Verdict};
use crate::record::Decided;

/// The `approvers` that bear on one finding, nearest first.
struct Layers<'a>([Option<&'a Approvers>; 4]);

/// The groups that every one of a decision's questions lists.
pub(super) fn groups(policy: &Policy, decided: &Decided) -> Vec<Group> {
    let is_listed = |group: &Group| layers(policy, decided).all(|layers| layers.groups().contains(group));
    Group::ALL.iter().copied().filter(is_listed).collect()
}

/// How long a yes lasts where the user is offered no choice. Every question must agree to more than `once`.
pub(super) fn extent(policy: &Policy, decided: &Decided) -> Extent {
    layers(policy, decided).map(|layers| layers.extent()).min().unwrap_or(Extent::Once)
}

fn layers<'a>(policy: &'a Policy, decided: &'a Decided) -> impl Iterator<Item = Layers<'a>> {
    let tool = policy.tool(&decided.tool).map(|tool| &tool.approvers);
    let of = move |rule: Option<&'a Rule>, check| {
        let intent = (check == Check::Intent).then_some(&policy.intent.approvers);
        Layers([rule.map(|rule| &rule.approvers), tool, intent, Some(&policy.approvers)])
    };
    let rule_of = |finding: &Finding| policy.rules().find(|rule| Some(&rule.name) == finding.rule.as_ref());
    // A check lists only so many findings, and those that it left out could be any rule's.
    let is_cut = |check| decided.questions().filter(|finding| finding.check == check).count() > MAX_FINDINGS;
    let may_hide_a_rule = [Check::Composition, Check::Sequence, Check::Condition].into_iter().any(is_cut);
    let unlisted = policy.rules().filter(move |rule| may_hide_a_rule && rule.verdict == Verdict::Ask);
    let listed = decided.questions().map(move |finding| of(rule_of(finding), finding.check));
    listed.chain(unlisted.map(move |rule| of(Some(rule), Check::Composition)))
}

impl Layers<'_> {
    fn groups(&self) -> &[Group] {
        self.0.iter().flatten().find_map(|layer| layer.groups.as_deref()).unwrap_or(&[Group::Operators])
    }

    fn extent(&self) -> Extent {
        self.0.iter().flatten().find_map(|layer| layer.extent).unwrap_or(Extent::Once)
    }
}
