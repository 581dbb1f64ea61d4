//! Compiles lasting budgets, compositions, sequences and their steps.

use foldhash::HashMap;

use super::declared::{Declared, specs_named};
use super::matchers::Compiler;
use super::settings::{mode, verdict};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::matcher::Matcher;
use crate::policy::compiled::{
    Across, ArgSpec, Composition, LastingBudget, Limit, Rule, Selector, Sequence, Step, Tool,
};
use crate::policy::keys::{BUDGET, COMPOSITION, Fields, GROUPINGS, MAX_STEPS, SEQUENCE, STEP};
use crate::policy::syntax::{Items, MapEntry, Node, Position, Result, quoted};
use crate::protocol::Effect;

/// A step cannot use these as the names of arguments, so that later versions can give them a meaning.
const RESERVED_KEYS: &[&str] = &["outcome", "result", "not"];

/// Compiles the rules of one policy, and sees that no two have the same name.
pub(super) struct RuleCompiler<'a, 'c> {
    declared: Declared<'a>,
    compiler: &'a mut Compiler<'c>,
    /// Of `sets`, `known` and `tools`, which give the words in a rule their meaning.
    vocabulary: Fingerprint,
    names: HashMap<Text, Position>,
}

impl<'a, 'c> RuleCompiler<'a, 'c> {
    pub fn new(policy: &Fields, declared: Declared<'a>, compiler: &'a mut Compiler<'c>) -> Self {
        let mut hasher = Hasher::default();
        for key in ["sets", "known", "tools"] {
            if let Some(node) = policy.get(key) {
                node.hash_into(hasher.part(key));
            }
        }
        Self { declared, compiler, vocabulary: hasher.finish(), names: HashMap::default() }
    }

    pub fn budget(&mut self, node: &Node) -> Result<LastingBudget> {
        let fields = BUDGET.read(node)?;
        let name = fields.need("name", "daily-spend")?.name()?;
        let meter = fields.need("meter", "usd")?;
        self.declared.check_meter(meter.text()?, meter.at)?;
        let limit = Limit {
            meter: meter.name()?,
            limit: fields.need("limit", "1000")?.amount()?,
            per: fields.read("per", Node::duration)?,
            line: self.compiler.line_if_any(node.at),
        };
        let by = fields.read("by", |node| node.choice("grouping", GROUPINGS))?;
        let budget = LastingBudget { name, limit, by_subject: by == Some("subject"), mode: mode(&fields)? };
        self.reserve_name(&budget.name, node.at)?;
        Ok(budget)
    }

    pub fn composition(&mut self, node: &Node) -> Result<Composition> {
        let fields = COMPOSITION.read(node)?;
        let written = fields.need("pattern", "[{action: read_file}, {effect: send}]")?;
        let steps = written.items("steps")?;
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            let cause = format!("a pattern has 1 to {MAX_STEPS} steps, and this has {}", steps.len());
            return Err(written.at.problem(cause, "to limit how often a tool is called, use a budget"));
        }
        let pattern = steps.iter().map(|step| self.step(step)).collect::<Result<Vec<_>>>()?;
        let rule = self.rule(node, &fields, &pattern.iter().collect::<Vec<_>>())?;
        let ordered = fields.read("ordered", Node::boolean)?.unwrap_or(true);
        self.reserve_name(&rule.name, node.at)?;
        Ok(Composition { rule, pattern, ordered })
    }

    pub fn sequence(&mut self, node: &Node) -> Result<Sequence> {
        let fields = SEQUENCE.read(node)?;
        let call = self.step(fields.need("call", "{action: drop_table}")?)?;
        let needs = self.step(fields.need("needs", "{action: backup}")?)?;
        let rule = self.rule(node, &fields, &[&call, &needs])?;
        let once = fields.flag("once")?;
        self.reserve_name(&rule.name, node.at)?;
        Ok(Sequence { rule, call, needs, once })
    }

    fn rule(&mut self, node: &Node, fields: &Fields, steps: &[&Step]) -> Result<Rule> {
        let mut hasher = Hasher::default();
        node.hash_into(hasher.part(self.vocabulary.0));
        let until = fields.read("until", |node| self.step(node))?;
        let rule = Rule {
            name: fields.need("name", "backup-first")?.name()?,
            line: self.compiler.line(node.at),
            verdict: verdict(fields)?,
            reason: fields.read("reason", Node::name)?.map(|reason| reason.trim_end().into()),
            mode: mode(fields)?,
            same: fields.read("same", |node| self.same(node, steps, until.as_ref()))?.unwrap_or_default(),
            across: fields.read("across", |node| node.choice("reach", Across::ALL))?.unwrap_or(Across::Session),
            within: fields.read("within", Node::duration)?,
            until,
            fingerprint: hasher.finish(),
        };
        if let Some(node) = fields.get("across").filter(|_| rule.across == Across::Subject && rule.within.is_none()) {
            let advice = "say how long to remember, as in `within: 24h`";
            return Err(node.at.problem("`across: subject` needs `within`", advice));
        }
        Ok(rule)
    }

    fn reserve_name(&mut self, name: &Text, at: Position) -> Result<()> {
        let Some(other) = self.names.insert(name.clone(), at) else { return Ok(()) };
        let other = other.seen_from(at, self.compiler.files().unwrap_or_default());
        let advice = format!("the other is on {other}; rename one, so that a finding says which it means");
        Err(at.problem(format!("two rules are named {}", quoted(name)), advice))
    }

    fn same(&self, node: &Node, steps: &[&Step], until: Option<&Step>) -> Result<Vec<Text>> {
        let tool = |index: usize| self.declared.tools.get(index);
        let tools: Vec<&Tool> = steps.iter().flat_map(|step| step.tools()).filter_map(tool).collect();
        for item in Items::Phrases.read(node)? {
            let name = item.text()?;
            let mut specs = specs_named(&tools, name, item.at)?;
            let ending = until.into_iter().flat_map(Step::tools);
            specs.extend(ending.filter_map(|index| Some(tool(index)?.spec(name)?.1)));
            // Values of two types are spelt differently, so they might never be found to agree.
            let differ = |[left, right]: &&[&ArgSpec; 2]| {
                left.arg_type != right.arg_type && !(left.arg_type.is_numeric() && right.arg_type.is_numeric())
            };
            if let Some([left, right]) = specs.array_windows().find(differ) {
                let cause = format!(
                    "{} is {} in one tool and {} in another",
                    quoted(&left.name),
                    left.arg_type,
                    right.arg_type
                );
                return Err(item.at.problem(cause, "give it one type, so that its values can be compared"));
            }
        }
        Items::Phrases.names(node)
    }

    fn step(&mut self, node: &Node) -> Result<Step> {
        let selectors = non_empty(node)?.iter().map(|node| self.selector(node));
        selectors.collect::<Result<_>>().map(Step)
    }

    fn selector(&mut self, node: &Node) -> Result<Selector> {
        if let Ok(name) = node.text() {
            return Err(node.expected("a step", format!("write {{action: {name}}}")));
        }
        let entries = node.entries(STEP.what)?;
        if entries.is_empty() {
            return Err(node.at.problem("this step says nothing", "write {action: \"*\"} to select every call"));
        }
        let declared = self.declared;
        let (action, mut tools) = match node.get("action") {
            Some(node) => {
                (Some(non_empty(node).and_then(|_| declared.tool_names(node))?), declared.tools_listed(node)?)
            }
            None => (None, declared.tools.iter().collect()),
        };
        if let Some(node) = node.get("effect") {
            let items = non_empty(node).and(Items::Words.read(node))?;
            let effects = items.iter().map(|item| item.choice("effect", Effect::ALL)).collect::<Result<Vec<_>>>()?;
            tools.retain(|tool| effects.contains(&tool.effect));
        }
        if let Some(node) = node.get("tag") {
            let items = non_empty(node).and(Items::Phrases.read(node))?;
            let tags = items.iter().map(|item| declared.tag(item)).collect::<Result<Vec<_>>>()?;
            tools.retain(|tool| tool.tags.iter().any(|tag| tags.contains(&tag)));
        }
        if tools.is_empty() {
            return Err(node.at.problem("no tool fits this step", "compare it with the tools' `effect` and `tags`"));
        }
        let roles = node.get("role").map(|node| non_empty(node).and_then(|_| declared.roles(node))).transpose()?;
        let conditions = entries.iter().filter(|entry| !STEP.has(&entry.key));
        let args = conditions.map(|entry| condition(entry, &tools, self.compiler)).collect::<Result<_>>()?;
        let mut tools: Vec<usize> = tools.iter().map(|tool| tool.index).collect();
        tools.sort_unstable();
        tools.dedup();
        Ok(Selector { tools, action, roles, args })
    }
}

/// What a step asks of one argument.
fn condition(
    MapEntry { key, at, value, .. }: &MapEntry,
    tools: &[&Tool],
    compiler: &mut Compiler,
) -> Result<(Text, Matcher)> {
    if RESERVED_KEYS.contains(&key.as_str()) {
        let advice = format!("for an argument, write `args.{key}`");
        return Err(at.problem(format!("`{key}` is reserved in a step"), advice));
    }
    let name = key.strip_prefix("args.").unwrap_or(key);
    let specs = specs_named(tools, name, *at).map_err(|_| {
        let names = tools.iter().flat_map(|tool| &tool.args).map(|spec| spec.name.as_str());
        let choices = names.chain(STEP.names());
        at.unknown("argument or key", name, choices, "declare it under the tool's `args`")
    })?;
    let written = non_empty(value).and_then(|_| compiler.matcher(value))?;
    for spec in specs {
        compiler.check(&written, spec.arg_type)?;
    }
    Ok((name.into(), written.matcher))
}

fn non_empty(node: &Node) -> Result<&[Node]> {
    let items = Some(node.one_or_many()).filter(|items| !items.is_empty());
    items.ok_or_else(|| node.at.problem("an empty list selects no call", "fill it in, or remove the rule"))
}
