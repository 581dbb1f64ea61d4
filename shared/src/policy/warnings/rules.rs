//! Rules with a step that no call can be.

use super::Review;
use crate::policy::error::quoted;
use crate::policy::node::Node;
use crate::policy::{Composition, Rule, Sequence, Step};

const NEVER_FIRES: &str = "can never fire";

impl Review<'_> {
    pub(super) fn composition(&mut self, composition: &Composition, node: &Node) {
        let mut steps = composition.pattern.iter().zip(node.listed("pattern"));
        steps.any(|(step, node)| self.is_dead(&composition.rule, step, node, NEVER_FIRES));
    }

    pub(super) fn sequence(&mut self, Sequence { rule, call, needs, .. }: &Sequence, node: &Node) {
        let steps = [(call, "call", NEVER_FIRES), (needs, "needs", "can never be satisfied")];
        steps.into_iter().any(|(step, key, result)| self.is_dead(rule, step, node.part(key).unwrap_or(node), result));
    }

    /// Warns if so.
    fn is_dead(&mut self, rule: &Rule, step: &Step, node: &Node, result: &str) -> bool {
        let tools = &self.policy.tools;
        let callable: Vec<_> = step
            .cases(tools)
            .filter(|case| self.reach.callers(case.tool).iter().any(|role| case.admits_role(&role.name)))
            .collect();
        let (why, advice) = if callable.is_empty() {
            // A shared file's rules cover its own tools, which a policy need not use.
            let is_shared = node.at.file > 0 && step.cases(tools).all(|case| self.is_included(case.tool));
            if is_shared && result == NEVER_FIRES {
                return true;
            }
            ("no agent can make this call", "check its `action` and `role` against what the roles may call")
        } else if callable.iter().all(|case| case.is_out_of_range()) {
            ("the tool's `min` or `max` already denies every such call", "move the step's bound inside the tool's")
        } else {
            return false;
        };
        self.warn(node.at, format!("the rule {} {result}: {why}", quoted(&rule.name)), advice);
        true
    }
}
