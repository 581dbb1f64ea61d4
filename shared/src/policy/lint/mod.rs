//! Holes in a policy that loads.

mod approvers;
mod callers;
mod exceptions;
mod facts;
mod rules;
mod tools;

use serde::Serialize;

use self::callers::Callers;
use super::compile::tree_of;
use super::compiled::Policy;
use super::syntax::{MapEntry, Node, Problem};
use crate::Text;
use crate::protocol::Mode;

/// Something that a policy allows, or fails to do, which its author may not have meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// The name of the root file, or of an included one.
    pub file: Text,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters from 1.
    pub column: u32,
    /// What is wrong, on one line.
    pub cause: String,
    /// What to do about it.
    pub advice: String,
}

impl Policy {
    /// In the order of the files and their lines.
    pub fn warnings(&self) -> Vec<Warning> {
        // A compiled policy keeps no columns, so its files are read again.
        let mut problems = tree_of(&self.files).map(|tree| problems(self, &tree)).unwrap_or_default();
        problems.sort_by_key(|Problem { at, .. }| (at.file, at.line, at.column));
        let warning = |Problem { at, cause, advice }| Warning {
            file: at.file_name(&self.files),
            line: at.line,
            column: at.column,
            cause,
            advice,
        };
        problems.into_iter().map(warning).collect()
    }
}

/// `tree` is what the policy was compiled from, so their parts are in the same order.
fn problems(policy: &Policy, tree: &Node) -> Vec<Problem> {
    let named = |key| -> &[MapEntry] { tree.get(key).and_then(|node| node.entries(key).ok()).unwrap_or_default() };
    let callers = Callers::of(policy);
    let mut problems = Vec::new();
    if let Some(node) = tree.get("mode").filter(|_| policy.mode == Mode::Audit) {
        let advice = "remove it once the record shows only what you want stopped";
        problems.push(node.at.problem("with `mode: audit`, this policy stops nothing", advice));
    }
    for (tool, entry) in policy.tools.iter().zip(named("tools")) {
        problems.extend(tools::tool(policy, &callers, tool, entry.at));
        problems.extend(facts::facts(policy, tool, entry, tree.listed("conditions")));
    }
    problems.extend(named("roles").iter().filter_map(|role| tools::role(policy, role)));
    for (composition, node) in policy.compositions.iter().zip(tree.listed("compositions")) {
        problems.extend(rules::composition(policy, &callers, composition, node));
    }
    for (sequence, node) in policy.sequences.iter().zip(tree.listed("sequences")) {
        problems.extend(rules::sequence(policy, &callers, sequence, node));
    }
    for (condition, node) in policy.conditions.iter().zip(tree.listed("conditions")) {
        let never_fires = rules::condition(policy, &callers, condition, node);
        problems.extend(never_fires.or_else(|| facts::condition(policy, &callers, condition, node)));
    }
    for (exception, node) in policy.exceptions.iter().zip(tree.listed("exceptions")) {
        problems.extend(exceptions::exception(policy, exception, node));
    }
    problems.extend(approvers::problems(policy, tree, named("tools")));
    problems
}
