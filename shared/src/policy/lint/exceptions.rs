//! Exceptions that lift nothing.

use crate::policy::compiled::{Exception, Policy};
use crate::policy::syntax::{Node, Problem, quoted};
use crate::protocol::{Check, Verdict};

pub(super) fn exception(policy: &Policy, exception: &Exception, node: &Node) -> Option<Problem> {
    let rule = policy.rules().find(|rule| Some(&rule.name) == exception.lifts.as_ref());
    if let Some(rule) = rule.filter(|rule| rule.verdict == Verdict::Deny) {
        let cause = format!("this exception lifts nothing, since {} denies", quoted(&rule.name));
        return Some(node.at.problem(cause, "narrow that rule, or give it `verdict: ask`"));
    }
    let check = if rule.is_some() { Check::Composition } else { Check::Intent };
    let mut tools = exception.call.tools().filter_map(|index| policy.tools.get(index));
    let may_lift = tools.any(|tool| tool.for_session && policy.approvers_for(rule, Some(tool), check).count == 1);
    let cause = "this exception lifts nothing, since its tools have `for_session: false` or need several yeses";
    (!may_lift).then(|| node.at.problem(cause, "remove it"))
}
