//! Compiles lasting budgets, compositions and sequences.

use foldhash::HashMap;

use super::budgets::budget;
use super::conditions::condition;
use super::declared::{Declared, one_type, specs_named};
use super::include::Edited;
use super::matchers::Compiler;
use super::settings::{approvers, mode, verdict};
use super::steps::{step, step_with_result};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::policy::compiled::{Across, Composition, Condition, LastingBudget, Rule, Sequence, Step, Tool, Unless};
use crate::policy::keys::{COMPOSITION, EXCUSES, Fields, MAX_STEPS, SEQUENCE};
use crate::policy::syntax::{Items, Node, Position, Result, quoted};
use crate::protocol::Verdict;
use crate::value::CATALOGUE_VERSION;

/// Compiles the rules of one policy, and sees that no two have the same name.
pub(super) struct RuleCompiler<'a, 'c> {
    declared: Declared<'a>,
    edited: Edited,
    compiler: &'a mut Compiler<'c>,
    /// Of `sets`, `known`, `tools` and `programs`, which give the words in a rule their meaning.
    vocabulary: Fingerprint,
    names: HashMap<Text, Position>,
}

impl<'a, 'c> RuleCompiler<'a, 'c> {
    pub fn new(policy: &Fields, declared: Declared<'a>, edited: Edited, compiler: &'a mut Compiler<'c>) -> Self {
        let mut hasher = Hasher::default();
        for key in ["sets", "known", "tools", "programs"] {
            if let Some(node) = policy.get(key) {
                node.hash_into(hasher.part(key));
            }
        }
        Self { declared, edited, compiler, vocabulary: hasher.finish(), names: HashMap::default() }
    }

    pub fn budget(&mut self, node: &Node) -> Result<LastingBudget> {
        let budget = budget(node, self.declared, self.compiler)?;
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
        let ordered = fields.read("ordered", Node::boolean)?.unwrap_or(true);
        let closing: Vec<&Step> = pattern.iter().skip(if ordered { pattern.len() - 1 } else { 0 }).collect();
        let rule = self.rule(node, &fields, &pattern.iter().collect::<Vec<_>>(), unless(&fields, &closing)?)?;
        self.reserve_name(&rule.name, node.at)?;
        Ok(Composition { rule, pattern, ordered })
    }

    pub fn sequence(&mut self, node: &Node) -> Result<Sequence> {
        let fields = SEQUENCE.read(node)?;
        let call = self.step(fields.need("call", "{action: drop_table}")?)?;
        let needs = self.step_with_result(fields.need("needs", "{action: backup}")?)?;
        let rule = self.rule(node, &fields, &[&call, &needs], unless(&fields, &[&call])?)?;
        let once = fields.flag("once")?;
        self.reserve_name(&rule.name, node.at)?;
        Ok(Sequence { rule, call, needs, once })
    }

    pub fn condition(&mut self, node: &Node) -> Result<Condition> {
        let condition = condition(node, self.declared, self.edited, self.compiler)?;
        self.reserve_name(&condition.rule.name, node.at)?;
        Ok(condition)
    }

    fn rule(&mut self, node: &Node, fields: &Fields, steps: &[&Step], unless: Unless) -> Result<Rule> {
        let mut hasher = Hasher::default();
        node.hash_into(hasher.part(self.vocabulary.0));
        let until = fields.read("until", |node| self.step_with_result(node))?;
        if steps.iter().copied().chain(&until).any(Step::has_does) {
            hasher.part(CATALOGUE_VERSION);
        }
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
            unless,
            approvers: approvers(fields)?,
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
            one_type(&specs, item.at)?;
        }
        Items::Phrases.names(node)
    }

    fn step_with_result(&mut self, node: &Node) -> Result<Step> {
        step_with_result(node, self.declared, self.edited, self.compiler)
    }

    fn step(&mut self, node: &Node) -> Result<Step> {
        step(node, self.declared, self.edited, self.compiler)
    }
}

/// `judged` are the steps that can give the rule's verdict.
fn unless(fields: &Fields, judged: &[&Step]) -> Result<Unless> {
    let Some(node) = fields.get("unless") else { return Ok(Unless::default()) };
    if verdict(fields)? != Verdict::Ask {
        return Err(node.at.problem("`unless` skips a question, and this rule denies", "give it `verdict: ask`"));
    }
    if !judged.iter().any(|step| step.has_does()) {
        return Err(node.at.problem("`unless` needs a deed to judge", "give `does` to the step that gets the verdict"));
    }
    let words = Items::Words.read(node)?.iter().map(|item| item.choice("setting", EXCUSES));
    let words = words.collect::<Result<Vec<_>>>()?;
    Ok(Unless { asked: words.contains(&"asked"), named: words.contains(&"named") })
}
