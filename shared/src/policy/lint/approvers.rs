//! `approvers` that nobody could satisfy, or that do not do what they say.

use crate::policy::compiled::{Approvers, Policy, Rule, Step, Tool};
use crate::policy::syntax::{MapEntry, Node, Problem};
use crate::protocol::{Check, Extent, Verdict};

/// A key `approvers`, with the findings that it bears on.
struct Written<'a> {
    approvers: &'a Approvers,
    node: &'a Node,
    rule: Option<&'a Rule>,
    tools: Vec<Option<&'a Tool>>,
    checks: &'static [Check],
}

/// At most one for each place where `approvers` is written.
pub(super) fn problems<'a>(policy: &'a Policy, tree: &'a Node, tools: &'a [MapEntry]) -> Vec<Problem> {
    let mut all = Vec::new();
    let mut add = |approvers, parent: Option<&'a Node>, rule, tools, checks: &'static [Check]| {
        let node = parent.and_then(|parent| parent.get("approvers"));
        all.extend(node.map(|node| Written { approvers, node, rule, tools, checks }));
    };
    add(&policy.approvers, tree.get("approvals"), None, vec![None], &[Check::Approval]);
    add(&policy.intent.approvers, tree.get("intent"), None, vec![None], &[Check::Intent]);
    for (tool, entry) in policy.tools.iter().zip(tools) {
        add(&tool.approvers, Some(&entry.value), None, vec![Some(tool)], &[Check::Approval, Check::Intent]);
    }
    let compositions =
        policy.compositions.iter().map(|it| (&it.rule, it.pattern.last())).zip(tree.listed("compositions"));
    let sequences = policy.sequences.iter().map(|it| (&it.rule, Some(&it.call))).zip(tree.listed("sequences"));
    let conditions = policy.conditions.iter().map(|it| (&it.rule, Some(&it.call))).zip(tree.listed("conditions"));
    for ((rule, call), node) in compositions.chain(sequences).chain(conditions) {
        let tools = call.into_iter().flat_map(Step::tools).map(|index| policy.tools.get(index)).collect();
        add(&rule.approvers, Some(node), Some(rule), tools, &[Check::Composition]);
    }
    all.iter().filter_map(|written| problem(policy, written)).collect()
}

fn problem(policy: &Policy, Written { approvers, node, rule, tools, checks }: &Written) -> Option<Problem> {
    // A rule that denies still asks about a deed that is uncertain.
    if rule.is_some_and(|rule| rule.verdict == Verdict::Deny) && !policy.uses_deeds {
        return Some(node.at.problem("this rule denies, so its `approvers` are never asked", "add `verdict: ask`"));
    }
    let findings =
        tools.iter().flat_map(|tool| checks.iter().map(move |check| policy.approvers_for(*rule, *tool, *check)));
    let sets_quorum = approvers.groups.is_some() || approvers.count.is_some();
    if let Some(unreachable) = findings.clone().find(|it| sets_quorum && !it.is_reachable()) {
        let cause =
            format!("the user is one person and cannot give {} yeses, so such calls are denied", unreachable.count);
        return Some(node.at.problem(cause, "write `count: 1` here, or add a group"));
    }
    if approvers.extent == Some(Extent::Session) && approvers.count.is_some_and(|count| count > 1) {
        let cause = "what needs several yeses is never lifted for the session";
        return Some(node.at.problem(cause, "remove `for: session`"));
    }
    let timeout = approvers.timeout.filter(|timeout| *timeout > policy.limits.idle)?;
    let cause = format!("a session that only waits ends after {}, so no call waits for {timeout}", policy.limits.idle);
    Some(node.at.problem(cause, "shorten `timeout`, or raise `limits.idle`"))
}
