//! Rules over a session's history: compositions prohibit, and sequences require.

use super::catalog::specs_named;
use super::error::{Result, quoted};
use super::node::{Fields, Node};
use super::sets::Compiler;
use super::settings::rule_mode;
use super::slips::Items;
use super::{Policy, Step, Tool};
use crate::Text;
use crate::digest::{Fingerprint, Hasher};
use crate::protocol::{Mode, PolicyLine, Verdict};
use crate::time::Duration;

pub(super) const COMPOSITION_KEYS: &[&str] =
    &["name", "pattern", "ordered", "verdict", "reason", "mode", "same", "across", "within", "until"];
pub(super) const SEQUENCE_KEYS: &[&str] =
    &["name", "call", "needs", "once", "verdict", "reason", "mode", "same", "across", "within", "until"];

/// The most steps in a composition's pattern.
pub const MAX_STEPS: usize = 8;

#[derive(Clone, Debug)]
pub struct Composition {
    pub rule: Rule,
    pub pattern: Vec<Step>,
    pub ordered: bool,
}

#[derive(Clone, Debug)]
pub struct Sequence {
    pub rule: Rule,
    pub call: Step,
    pub needs: Step,
    pub once: bool,
}

/// What compositions and sequences have in common.
#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Text,
    pub line: PolicyLine,
    pub verdict: Verdict,
    pub reason: Option<Text>,
    pub mode: Mode,
    pub same: Vec<Text>,
    pub across: Across,
    pub within: Option<Duration>,
    pub until: Option<Step>,
    /// Changes whenever the calls that the rule selects, or how it groups them, could change.
    pub fingerprint: Fingerprint,
}

/// Whose calls count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Across {
    Agent,
    Session,
    Subject,
}

impl Across {
    pub const ALL: &[Self] = &[Self::Agent, Self::Session, Self::Subject];

    pub fn word(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Session => "session",
            Self::Subject => "subject",
        }
    }
}

impl Composition {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.pattern.iter().chain(&self.rule.until)
    }
}

impl Sequence {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        [&self.call, &self.needs].into_iter().chain(&self.rule.until)
    }
}

impl Policy {
    pub(super) fn composition(&self, node: &Node, compiler: &mut Compiler) -> Result<Composition> {
        let fields = node.fields("a composition", COMPOSITION_KEYS)?;
        let written = fields.need("pattern", "[{action: read_file}, {effect: send}]")?;
        let steps = written.items("steps")?;
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            let cause = format!("a pattern has 1 to {MAX_STEPS} steps, and this has {}", steps.len());
            return Err(written.at.problem(cause, "to limit how often a tool is called, use a budget"));
        }
        let pattern = steps.iter().map(|step| self.step(step, compiler)).collect::<Result<Vec<_>>>()?;
        let rule = self.rule(node, &fields, &pattern.iter().collect::<Vec<_>>(), compiler)?;
        Ok(Composition { rule, pattern, ordered: fields.read("ordered", Node::boolean)?.unwrap_or(true) })
    }

    pub(super) fn sequence(&self, node: &Node, compiler: &mut Compiler) -> Result<Sequence> {
        let fields = node.fields("a sequence", SEQUENCE_KEYS)?;
        let call = self.step(fields.need("call", "{action: drop_table}")?, compiler)?;
        let needs = self.step(fields.need("needs", "{action: backup}")?, compiler)?;
        let rule = self.rule(node, &fields, &[&call, &needs], compiler)?;
        Ok(Sequence { rule, call, needs, once: fields.flag("once")? })
    }

    fn rule(&self, node: &Node, fields: &Fields, steps: &[&Step], compiler: &mut Compiler) -> Result<Rule> {
        let mut hasher = Hasher::default();
        node.hash_into(hasher.part(self.vocabulary.0));
        let verdict = |node: &Node| node.choice("verdict", &[Verdict::Deny, Verdict::Ask], Verdict::word);
        let across = |node: &Node| node.choice("reach", Across::ALL, Across::word);
        let until = fields.read("until", |node| self.step(node, compiler))?;
        let rule = Rule {
            name: fields.need("name", "backup-first")?.name()?,
            line: compiler.line(node.at),
            verdict: fields.read("verdict", verdict)?.unwrap_or(Verdict::Deny),
            reason: fields.read("reason", Node::name)?.map(|reason| reason.trim_end().into()),
            mode: rule_mode(fields)?,
            same: fields.read("same", |node| self.same(node, steps, until.as_ref()))?.unwrap_or_default(),
            across: fields.read("across", across)?.unwrap_or(Across::Session),
            within: fields.read("within", Node::span)?,
            until,
            fingerprint: hasher.finish(),
        };
        match fields.get("across") {
            Some(node) if rule.across == Across::Subject && rule.within.is_none() => Err(node
                .at
                .problem("`across: subject` needs `within`", "say how long to remember, as in `within: 24h`")),
            _ => Ok(rule),
        }
    }

    fn same(&self, node: &Node, steps: &[&Step], until: Option<&Step>) -> Result<Vec<Text>> {
        let tools: Vec<&Tool> = steps.iter().flat_map(|step| step.tools()).filter_map(|i| self.tools.get(i)).collect();
        for item in node.checked_items(Items::Phrases)? {
            let name = item.text()?;
            let mut specs = specs_named(&tools, name, item.at)?;
            let ending = until.into_iter().flat_map(Step::tools);
            specs.extend(ending.filter_map(|index| Some(self.tools.get(index)?.spec(name)?.1)));
            // Values of two types are spelt differently, so they might never be found to agree.
            let differ = |[left, right]: &&[&super::ArgSpec; 2]| {
                left.kind != right.kind && !(left.kind.is_numeric() && right.kind.is_numeric())
            };
            if let Some([left, right]) = specs.array_windows().find(differ) {
                let cause =
                    format!("{} is {} in one tool and {} in another", quoted(&left.name), left.kind, right.kind);
                return Err(item.at.problem(cause, "give it one type, so that its values can be compared"));
            }
        }
        node.names(Items::Phrases)
    }
}
