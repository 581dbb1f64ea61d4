//! Tools that nobody can call, and those that can be called too freely.

use super::Review;
use super::reach::{callers, covers};
use crate::intent::Part;
use crate::policy::error::{Position, quoted};
use crate::policy::node::Entry;
use crate::policy::{Aim, ArgSpec, Limit, Role, Step, Tool};
use crate::protocol::{Effect, Mode};
use crate::value::ArgType;

/// Arguments that say what is sent. A tool that has only these sends to one fixed place.
const CONTENT_NAMES: &[&str] = &["body", "content", "message", "subject", "summary", "text", "title"];

impl Review<'_> {
    pub(super) fn tool(&mut self, tool: &Tool, at: Position) {
        if self.reach.callers(tool).is_empty() {
            return self.unused(tool, at);
        }
        match tool.effect {
            Effect::Pay => self.pay(tool, at),
            Effect::Send if !tool.always_ask => self.send(tool, at),
            _ => {}
        }
    }

    pub(super) fn role(&mut self, role: &Entry) {
        let has_included_tools = self.policy.tools.iter().any(|tool| self.is_included(tool));
        let star = role.value.listed("tools").iter().find(|name| name.text().is_ok_and(|name| name == "*"));
        if let Some(star) = star.filter(|star| has_included_tools && star.at.file == 0) {
            let cause = format!("the role {} gets every tool that an included file adds", quoted(&role.key));
            self.warn(star.at, cause, "list its tools, or use a glob with a fixed part, such as `github_*`");
        }
    }

    pub(super) fn is_included(&self, tool: &Tool) -> bool {
        self.policy.files.first().is_some_and(|root| root.name != tool.line.file)
    }

    fn unused(&mut self, tool: &Tool, at: Position) {
        // A shared file declares more than each policy uses.
        if self.is_included(tool) {
            return;
        }
        let name = quoted(&tool.name);
        match self.policy.roles().find(|role| covers(&role.tools, tool)) {
            None => self.warn(at, format!("{name} is in no role"), "add it to a role's `tools`, or remove it"),
            Some(role) => self.warn(
                at,
                format!("no agent can call {name}, though the role {} lists it", quoted(&role.name)),
                "give that role `root: true`, or have a role delegate to it and pass this tool down",
            ),
        }
    }

    fn pay(&mut self, tool: &Tool, at: Position) {
        let name = quoted(&tool.name);
        let binds = |limit: &Limit| tool.costs.iter().any(|(meter, _)| *meter == limit.meter);
        let lasting = self.policy.budgets.iter().any(|budget| budget.mode == Mode::Enforce && binds(&budget.limit));
        let unbound = callers(self.policy, tool, |role| role.budget.iter().any(binds));
        if let Some(role) = unbound.first().filter(|_| !lasting && !tool.always_ask) {
            let advice = match tool.costs.first() {
                Some((meter, _)) => {
                    format!("give the role a `budget` on {}, or add one under `budgets`", quoted(meter))
                }
                None => "give the tool a `cost`, such as {usd: amount}, and the role a `budget` on that meter".into(),
            };
            self.warn(at, format!("no budget limits what the role {} pays with {name}", quoted(&role.name)), advice);
        }
        if tool.idempotency_key.is_none() && !tool.always_ask {
            let cause = format!("{name} has no idempotency key, so a retry can pay twice");
            self.warn(at, cause, "name the argument that identifies one payment as its `idempotency_key`");
        }
    }

    fn send(&mut self, tool: &Tool, at: Position) {
        let name = quoted(&tool.name);
        let is_address = |spec: &&ArgSpec| matches!(spec.kind, ArgType::Email | ArgType::Url);
        let addresses: Vec<_> = tool.args.iter().filter(is_address).collect();
        for spec in &addresses {
            if self.is_open(tool, &[spec]) {
                let cause = format!("nothing limits where {name} sends by {}", quoted(&spec.name));
                self.warn(at, cause, "give that argument a `target`, or an `in`");
            }
        }
        let may_be_place =
            |spec: &&ArgSpec| spec.kind != ArgType::Boolean && !CONTENT_NAMES.contains(&spec.name.as_str());
        let places: Vec<_> = tool.args.iter().filter(may_be_place).collect();
        if addresses.is_empty() && (tool.other_args || !places.is_empty()) && self.is_open(tool, &places) {
            let advice = "list the argument that says where under `args`, with a `target` or an `in`";
            self.warn(at, format!("nothing limits where {name} sends"), advice);
        }
    }

    /// Whether some agent can call the tool with none of these arguments limited.
    fn is_open(&self, tool: &Tool, specs: &[&ArgSpec]) -> bool {
        let policy = self.policy;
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
        let guards = |role: &Role| specs.iter().any(|spec| role.args.has_patterns(tool, &spec.name));
        !(by_tool || by_composition || by_sequence || callers(policy, tool, guards).is_empty())
    }
}
