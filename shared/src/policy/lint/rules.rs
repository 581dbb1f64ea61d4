//! Rules with a step that no call can be. Only the first such step of a rule is reported.

use super::callers::Callers;
use crate::policy::compiled::{Composition, Condition, Policy, Rule, Sequence, Step};
use crate::policy::syntax::{Node, Problem, quoted};

/// Why a step selects no call.
#[derive(Clone, Copy)]
enum NoCall {
    NobodyMayCall,
    OutOfRange,
    NoToolDoes,
}

pub(super) fn composition(
    policy: &Policy,
    callers: &Callers,
    composition: &Composition,
    node: &Node,
) -> Option<Problem> {
    let mut steps = composition.pattern.iter().zip(node.listed("pattern"));
    let (cause, step, node) = steps.find_map(|(step, node)| Some((why_no_call(policy, callers, step)?, step, node)))?;
    never_fires(policy, &composition.rule, cause, step, node)
}

pub(super) fn sequence(policy: &Policy, callers: &Callers, sequence: &Sequence, node: &Node) -> Option<Problem> {
    let Sequence { rule, call, needs, .. } = sequence;
    match why_no_call(policy, callers, call) {
        Some(cause) => never_fires(policy, rule, cause, call, node.get("call")?),
        None => Some(why_no_call(policy, callers, needs)?.warning(rule, "can never be satisfied", node.get("needs")?)),
    }
}

pub(super) fn condition(policy: &Policy, callers: &Callers, condition: &Condition, node: &Node) -> Option<Problem> {
    let Condition { rule, call, .. } = condition;
    never_fires(policy, rule, why_no_call(policy, callers, call)?, call, node.get("call")?)
}

fn why_no_call(policy: &Policy, callers: &Callers, step: &Step) -> Option<NoCall> {
    if step.tools().next().is_none() {
        return Some(NoCall::NoToolDoes);
    }
    let mut callable = step
        .selections(&policy.tools)
        .filter(|(tool, selector)| callers.of_tool(tool).iter().any(|role| selector.admits_role(&role.name)))
        .peekable();
    if callable.peek().is_none() {
        return Some(NoCall::NobodyMayCall);
    }
    callable.all(|(tool, selector)| selector.is_out_of_range(tool)).then_some(NoCall::OutOfRange)
}

fn never_fires(policy: &Policy, rule: &Rule, cause: NoCall, step: &Step, node: &Node) -> Option<Problem> {
    // A shared file's rules cover its own tools, which a policy need not use.
    let is_shared = node.at.file > 0 && step.selections(&policy.tools).all(|(tool, _)| policy.is_included(tool));
    match cause {
        NoCall::NobodyMayCall | NoCall::NoToolDoes if is_shared => None,
        _ => Some(cause.warning(rule, "can never fire", node)),
    }
}

impl NoCall {
    fn warning(self, rule: &Rule, result: &str, step: &Node) -> Problem {
        let (why, advice) = match self {
            Self::NobodyMayCall => {
                ("no agent can make this call", "check its `action` and `role` against what the roles may call")
            }
            Self::NoToolDoes => {
                ("no tool can do such a deed", "give a tool a `path`, `url` or `command` argument, or its own `does`")
            }
            Self::OutOfRange => {
                ("the tool's `min` or `max` already denies every such call", "move the step's bound inside the tool's")
            }
        };
        step.at.problem(format!("the rule {} {result}: {why}", quoted(&rule.name)), advice)
    }
}
