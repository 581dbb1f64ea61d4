//! Tools that nobody can call, and those that can be called too freely.

use super::callers::{Callers, covers, unguarded_callers};
use crate::intent::Part;
use crate::policy::compiled::{
    Across, Aim, ArgSpec, Composition, LastingBudget, Limit, Policy, Role, Selector, Step, Tool, first_key,
};
use crate::policy::syntax::{MapEntry, Position, Problem, quoted};
use crate::protocol::{Effect, Mode};
use crate::value::JsonForm;

/// Arguments that say what is sent. A tool that has only these sends to one fixed place.
const CONTENT_NAMES: &[&str] = &["body", "content", "message", "subject", "summary", "text", "title"];

/// `at` is where the tool's name is written.
pub(super) fn tool(policy: &Policy, callers: &Callers, tool: &Tool, at: Position) -> Vec<Problem> {
    let has_callers = !callers.of_tool(tool).is_empty();
    match tool.effect {
        // A shared file declares more than each policy uses.
        _ if !has_callers && policy.is_included(tool) => Vec::new(),
        _ if !has_callers => vec![unused(policy, tool, at)],
        _ if tool.always_ask => Vec::new(),
        Effect::Pay => unbudgeted(policy, tool, at).into_iter().chain(unkeyed(policy, tool, at)).collect(),
        Effect::Send => sends_anywhere(policy, tool, at),
        Effect::Read | Effect::Write | Effect::Delete => Vec::new(),
    }
}

pub(super) fn role(policy: &Policy, role: &MapEntry) -> Option<Problem> {
    let star = role.value.listed("tools").iter().find(|name| name.text().is_ok_and(|name| name == "*"))?;
    let has_included_tools = policy.tools.iter().any(|tool| policy.is_included(tool));
    (has_included_tools && star.at.file == 0).then(|| {
        let cause = format!("the role {} gets every tool that an included file adds", quoted(&role.key));
        star.at.problem(cause, "list its tools, or use a glob with a fixed part, such as `github_*`")
    })
}

fn unused(policy: &Policy, tool: &Tool, at: Position) -> Problem {
    let name = quoted(&tool.name);
    match policy.roles().find(|role| covers(&role.tools, tool)) {
        None => at.problem(format!("{name} is in no role"), "add it to a role's `tools`, or remove it"),
        Some(role) => at.problem(
            format!("no agent can call {name}, though the role {} lists it", quoted(&role.name)),
            "give that role `root: true`, or have a role delegate to it and pass this tool down",
        ),
    }
}

fn unbudgeted(policy: &Policy, tool: &Tool, at: Position) -> Option<Problem> {
    let has_cost = |wanted: &str| tool.costs.iter().any(|(meter, _)| meter == wanted);
    let binds = |limit: &Limit| has_cost(&limit.meter);
    let mut lasting = policy.budgets.iter().filter(|budget| budget.mode == Mode::Enforce && has_cost(&budget.meter));
    let first_lasting = lasting.clone().next();
    if lasting.any(|budget| has_limited_pools(policy, tool, budget)) {
        return None;
    }
    let role = *unguarded_callers(policy, tool, |role| role.budget.iter().any(binds)).first()?;
    if let Some(budget) = first_lasting {
        let (tool, budget) = (quoted(&tool.name), quoted(&budget.name));
        let cause = format!("{tool} can pay without end, as each new value gets a new pool of {budget}");
        return Some(
            at.problem(cause, "limit the arguments in its `by` with `in` or `target`, or add an overall budget"),
        );
    }
    let advice = match tool.costs.first() {
        Some((meter, _)) => {
            format!("give the role a `budget` on {}, or add one under `budgets`", quoted(meter))
        }
        None => "give the tool a `cost`, such as {usd: amount}, and the role a `budget` on that meter".into(),
    };
    let cause = format!("no budget limits what the role {} pays with {}", quoted(&role.name), quoted(&tool.name));
    Some(at.problem(cause, advice))
}

/// Whether an agent cannot get a fresh pool by making up a value.
fn has_limited_pools(policy: &Policy, tool: &Tool, budget: &LastingBudget) -> bool {
    if budget.expression().is_some_and(|limit| !limit.reads().kinds.is_empty()) {
        return true;
    }
    let mut specs = budget.argument_names().filter_map(|name| tool.spec(name));
    specs.all(|(_, spec)| spec.arg_type.form() == JsonForm::Boolean || !is_open(policy, tool, &[spec]))
}

fn unkeyed(policy: &Policy, tool: &Tool, at: Position) -> Option<Problem> {
    (tool.idempotency_key.is_none() && !stops_repeats(policy, tool)).then(|| {
        let cause = format!("{} has no idempotency key, so a retry can pay twice", quoted(&tool.name));
        at.problem(cause, "name the argument that identifies one payment as its `idempotency_key`")
    })
}

/// Whether a composition holds or denies every repeated call, also from a new session. That suits a tool with no key.
fn stops_repeats(policy: &Policy, tool: &Tool) -> bool {
    let selects_all = |it: &Selector| {
        let has_tool = it.tools.iter().filter_map(|index| policy.tools.get(*index)).any(|own| own.name == tool.name);
        has_tool && it.roles.is_none() && it.args.is_empty() && it.does.is_none()
    };
    policy.compositions.iter().any(|Composition { rule, pattern, .. }| {
        let lasts = rule.mode == Mode::Enforce && rule.across == Across::Subject && rule.until.is_none();
        lasts && pattern.len() == 2 && pattern.iter().all(|step| step.0.iter().any(selects_all))
    })
}

fn sends_anywhere(policy: &Policy, tool: &Tool, at: Position) -> Vec<Problem> {
    let name = quoted(&tool.name);
    let addresses: Vec<_> = tool.args.iter().filter(|spec| spec.arg_type.properties().is_address).collect();
    if !addresses.is_empty() {
        let warning = |spec: &ArgSpec| {
            let cause = format!("nothing limits where {name} sends by {}", quoted(&spec.name));
            at.problem(cause, "give that argument a `target`, or an `in`")
        };
        return addresses.into_iter().filter(|spec| is_open(policy, tool, &[spec])).map(warning).collect();
    }
    let may_say_where =
        |spec: &&ArgSpec| spec.arg_type.form() != JsonForm::Boolean && !CONTENT_NAMES.contains(&spec.name.as_str());
    let candidates: Vec<_> = tool.args.iter().filter(may_say_where).collect();
    if (tool.other_args || !candidates.is_empty()) && is_open(policy, tool, &candidates) {
        let advice = "list the argument that says where under `args`, with a `target` or an `in`";
        return vec![at.problem(format!("nothing limits where {name} sends"), advice)];
    }
    Vec::new()
}

/// Whether some agent can call the tool with none of these arguments limited.
fn is_open(policy: &Policy, tool: &Tool, specs: &[&ArgSpec]) -> bool {
    let is_target = |spec: &ArgSpec| {
        let aims_where = |aim| !matches!(aim, Aim::Each(Part::Links | Part::Words));
        policy.intent.mode == Mode::Enforce && spec.targets.iter().any(|target| aims_where(target.aim))
    };
    let looks = |step: &Step| specs.iter().any(|spec| step.looks_at(tool, &spec.name));
    let mut compositions = tool.compositions.iter().filter_map(|index| policy.compositions.get(*index));
    let mut sequences = tool.sequences.iter().filter_map(|index| policy.sequences.get(*index));
    let by_tool = specs.iter().any(|spec| spec.bounds.has_patterns() || is_target(spec));
    let by_composition = compositions.any(|it| {
        let stops_all = matches!(it.pattern.as_slice(), [step] if step.takes_all(tool));
        it.rule.mode == Mode::Enforce && (stops_all || it.pattern.iter().any(looks))
    });
    let by_sequence = sequences.any(|it| {
        let same = it.call.tools().any(|index| index == tool.index)
            && specs.iter().any(|spec| it.rule.same.contains(&spec.name));
        it.rule.mode == Mode::Enforce && (same || looks(&it.call))
    });
    let by_condition = tool.conditions.iter().filter_map(|index| policy.conditions.get(*index)).any(|it| {
        let reads = |spec: &&ArgSpec| it.require.reads().arguments.iter().any(|name| name == first_key(&spec.name));
        it.rule.mode == Mode::Enforce && (specs.iter().any(reads) || looks(&it.call))
    });
    let guards = |role: &Role| specs.iter().any(|spec| role.args.has_patterns(tool, &spec.name));
    !(by_tool || by_composition || by_sequence || by_condition || unguarded_callers(policy, tool, guards).is_empty())
}
