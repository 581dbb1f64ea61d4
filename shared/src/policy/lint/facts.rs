//! Facts that nothing reads or nobody can get, and conditions that cannot do what they seem to.

use super::callers::Callers;
use crate::Text;
use crate::policy::compiled::{Condition, FactSource, Policy, Tool, first_key};
use crate::policy::syntax::{MapEntry, Node, Problem, quoted};

/// `entry` is the tool as written, and `conditions` are all the policy's.
pub(super) fn facts(policy: &Policy, tool: &Tool, entry: &MapEntry, conditions: &[Node]) -> Vec<Problem> {
    let written = entry.value.get("facts").and_then(|node| node.entries("`facts`").ok()).unwrap_or_default();
    let problem = |(source, MapEntry { key, at, .. }): (&FactSource, &MapEntry)| {
        if !policy.expressions().any(|program| program.reads().kinds.contains(&source.kind)) {
            let cause = format!("nothing reads the facts of the kind {}", quoted(key));
            // A shared file declares more than each policy uses.
            return (!policy.is_included(tool)).then(|| at.problem(cause, "use them in a condition, or remove them"));
        }
        let field = dropped_field(policy, source, conditions)?;
        let cause = format!("a result of {} replaces a fact with one that lacks {}", quoted(&tool.name), quoted(field));
        Some(at.problem(cause, "list that field here too, or give this tool's records a kind of their own"))
    };
    tool.facts.iter().zip(written).filter_map(problem).collect()
}

/// `node` is the condition as written.
pub(super) fn condition(policy: &Policy, callers: &Callers, condition: &Condition, node: &Node) -> Option<Problem> {
    let (name, reads, at) = (quoted(&condition.rule.name), condition.require.reads(), node.get("require")?.at);
    let can_be_had = |kind: usize| policy.tools.iter().any(|it| it.gives(kind) && !callers.of_tool(it).is_empty());
    if let Some(kind) = reads.kinds.iter().find(|kind| !can_be_had(**kind)) {
        let kind = quoted(&policy.fact_kinds().get(*kind)?.name);
        let cause = format!("the rule {name} reads {kind}, and no agent can call a tool that gives it");
        return Some(at.problem(cause, "add such a tool to a role's `tools`"));
    }
    let is_guarded = |argument: &Text| {
        let guards = ["has(args.", "args.?", "args[?'", "args[?\""].map(|guard| format!("{guard}{argument}"));
        guards.iter().any(|guard| mentions(node, guard)) || mentions(node, "in args") || mentions(node, "tool")
    };
    for argument in reads.arguments.iter().filter(|argument| !is_guarded(argument)) {
        for (tool, _) in condition.call.selections(&policy.tools) {
            let how = match tool.args.iter().find(|spec| first_key(&spec.name) == argument) {
                None if !tool.other_args => "has no",
                Some(spec) if spec.name == *argument && spec.optional && spec.default.is_none() => "may leave out",
                _ => continue,
            };
            let (tool, quoted_argument) = (quoted(&tool.name), quoted(argument));
            let cause = format!("{tool} {how} {quoted_argument}, and a call without it breaks the rule {name}");
            return Some(at.problem(cause, format!("test for it with `has(args.{argument})`, or narrow `call`")));
        }
    }
    None
}

/// A field that another tool keeps for the same kind, that a condition seems to read, and that this source lacks.
fn dropped_field<'a>(policy: &'a Policy, source: &FactSource, conditions: &[Node]) -> Option<&'a str> {
    let readers =
        policy.conditions.iter().zip(conditions).filter(|(it, _)| it.require.reads().kinds.contains(&source.kind));
    policy.fact_kinds().get(source.kind)?.fields.iter().map(|path| first_key(path)).find(|field| {
        source.fields.iter().all(|path| first_key(path) != *field)
            && readers.clone().any(|(_, node)| [".", ".?"].iter().any(|dot| mentions(node, &format!("{dot}{field}"))))
    })
}

/// Whether a condition's `require` or `let` has this text, and not as the start of a longer name.
fn mentions(condition: &Node, wanted: &str) -> bool {
    let lets = condition.get("let").and_then(|node| node.entries("`let`").ok()).unwrap_or_default();
    let expressions = lets.iter().map(|entry| &entry.value).chain(condition.get("require"));
    let mut rests = expressions.filter_map(|node| node.text().ok()).flat_map(|text| text.split(wanted).skip(1));
    rests.any(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'))
}
