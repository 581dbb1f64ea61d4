//! The yeses that a held call needs, and those that it has.
//!
//! The needs come from the policy in force and are not recorded, so an edit also binds the calls that already wait.

use crate::Text;
use crate::limits::MAX_FINDINGS;
use crate::policy::{FindingApprovers, Policy};
use crate::protocol::{Check, Extent, Finding, Group, Need, Verdict};
use crate::record::{Answered, Decided};
use crate::time::{Duration, Timestamp};

/// What all the questions of one decision ask for together.
#[derive(Clone, Debug)]
pub(crate) struct Quorum {
    /// None of them is implied by another, so nobody is asked whose yes would add nothing.
    needs: Vec<Need>,
    /// The shortest of any question.
    pub(crate) timeout: Duration,
    /// How long a yes lasts where the user is offered no choice. Every question must agree to more than `once`.
    pub(crate) extent: Extent,
    pub(crate) is_reachable: bool,
}

/// One person's yes to a held call.
#[derive(Clone, Debug)]
pub(crate) struct Yes {
    pub(crate) answer: Answered,
    /// All that it counts for.
    pub(crate) groups: Vec<Group>,
    pub(crate) at: Timestamp,
}

impl Quorum {
    pub(crate) fn of(policy: &Policy, decided: &Decided) -> Self {
        let all: Vec<_> = approvers_of_each_question(policy, decided).collect();
        let mut needs: Vec<Need> = Vec::new();
        for FindingApprovers { groups, count, .. } in &all {
            let need = Need { groups: groups.to_vec(), count: *count, given: Vec::new(), may: Vec::new() };
            if !needs.iter().any(|kept| implies(kept, &need)) {
                needs.retain(|kept| !implies(&need, kept));
                needs.push(need);
            }
        }
        Self {
            needs,
            timeout: all.iter().map(|it| it.timeout).min().unwrap_or(policy.approval_timeout),
            extent: all.iter().map(|it| it.extent).min().unwrap_or(Extent::Once),
            is_reachable: all.iter().all(FindingApprovers::is_reachable),
        }
    }

    /// The needs, each with the yeses that count for it. No key may have two of `yeses`.
    pub(crate) fn tally(&self, yeses: &[Yes]) -> Vec<Need> {
        let mut needs = self.needs.clone();
        for yes in yeses {
            needs
                .iter_mut()
                .filter(|need| need.admits(&yes.groups))
                .for_each(|need| need.given.push(Yes::name(yes.key())));
        }
        needs
    }

    /// As `tally`, without the needs that are met.
    pub(crate) fn unmet(&self, yeses: &[Yes]) -> Vec<Need> {
        self.tally(yeses).into_iter().filter(|need| !need.is_met()).collect()
    }

    /// Those of all its needs, each once.
    pub(crate) fn groups(&self) -> Vec<Group> {
        groups_of(&self.needs)
    }

    /// Some question takes more than one yes.
    pub(crate) fn needs_several(&self) -> bool {
        self.needs.iter().any(|need| need.count > 1)
    }
}

impl Yes {
    pub(crate) fn new(answer: &Answered, at: Timestamp) -> Self {
        let groups = [&answer.group].into_iter().chain(&answer.other_groups).cloned().collect();
        Self { answer: answer.clone(), groups, at }
    }

    /// The name of the person's key. The user has none.
    pub(crate) fn key(&self) -> Option<&Text> {
        (self.answer.group != Group::User).then_some(&self.answer.by)
    }

    /// What a need calls the one who has this key.
    pub(crate) fn name(key: Option<&Text>) -> Text {
        key.cloned().unwrap_or(Text::new_static(Need::USER))
    }
}

/// Each once, in order.
pub(crate) fn groups_of(needs: &[Need]) -> Vec<Group> {
    let mut groups: Vec<Group> = needs.iter().flat_map(|need| &need.groups).cloned().collect();
    groups.sort();
    groups.dedup();
    groups
}

/// Who may answer one finding about a call of `tool`.
pub(crate) fn approvers_of<'a>(policy: &'a Policy, tool: &str, finding: &Finding) -> FindingApprovers<'a> {
    let rule = finding.rule.as_ref().and_then(|name| policy.rules().find(|rule| rule.name == *name));
    policy.approvers_for(rule, policy.tool(tool), finding.check)
}

fn approvers_of_each_question<'a>(
    policy: &'a Policy,
    decided: &'a Decided,
) -> impl Iterator<Item = FindingApprovers<'a>> {
    // A check lists only so many findings, and those that it left out could be any rule's.
    let is_cut = |check| decided.questions().filter(|finding| finding.check == check).count() > MAX_FINDINGS;
    let may_hide_a_rule = [Check::Composition, Check::Sequence, Check::Condition].into_iter().any(is_cut);
    let unlisted = policy.rules().filter(move |rule| may_hide_a_rule && rule.verdict == Verdict::Ask);
    let unlisted =
        unlisted.map(move |rule| policy.approvers_for(Some(rule), policy.tool(&decided.tool), Check::Composition));
    decided.questions().map(move |finding| approvers_of(policy, &decided.tool, finding)).chain(unlisted)
}

/// Whether any yeses that meet `strict` also meet `loose`.
fn implies(strict: &Need, loose: &Need) -> bool {
    strict.count >= loose.count && strict.groups.iter().all(|group| loose.groups.contains(group))
}
