//! Limits on meters: a role's, a request's, and those that outlive sessions.

use super::Policy;
use super::error::{Position, Problem, Result};
use super::node::{Content, Entry, Node};
use super::sets::Compiler;
use super::settings::rule_mode;
use crate::Text;
use crate::amount::Amount;
use crate::json::Json;
use crate::protocol::{Mode, PolicyLine};
use crate::time::Duration;

/// The meter on which every call costs 1.
pub const CALLS: &str = "calls";

pub(super) const LIMIT_KEYS: &[&str] = &["limit", "per"];
pub(super) const BUDGET_KEYS: &[&str] = &["name", "meter", "limit", "per", "by", "mode"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    pub meter: Text,
    pub limit: Amount,
    /// The length of a sliding window.
    pub per: Option<Duration>,
    pub line: Option<PolicyLine>,
}

#[derive(Clone, Debug)]
pub struct LastingBudget {
    pub name: Text,
    pub limit: Limit,
    pub by_subject: bool,
    pub mode: Mode,
}

impl Policy {
    pub fn has_meter(&self, meter: &str) -> bool {
        self.meters.contains(meter)
    }

    /// A request's budget, read as strictly as a role's.
    pub fn budget(&self, json: &Json) -> Result<Vec<Limit>, String> {
        self.limits(&Node::from_json(json), &self.request_compiler()).map_err(Problem::into_sentence)
    }

    /// A budget that an earlier policy accepted. Its meters may be gone; if it cannot be read, it permits no call.
    pub fn restore_budget(&self, json: &Json) -> Vec<Limit> {
        let (node, compiler) = (Node::from_json(json), self.request_compiler());
        let limits = node.entries("a budget").and_then(|all| all.iter().map(|entry| limit(entry, &compiler)).collect());
        limits.unwrap_or_else(|_| vec![Limit { meter: CALLS.into(), limit: Amount::ZERO, per: None, line: None }])
    }

    pub(super) fn limits(&self, node: &Node, compiler: &Compiler) -> Result<Vec<Limit>> {
        let checked = |entry: &Entry| self.check_meter(&entry.key, entry.at).and_then(|()| limit(entry, compiler));
        node.entries("a budget")?.iter().map(checked).collect()
    }

    pub(super) fn lasting_budget(&self, node: &Node, compiler: &Compiler) -> Result<LastingBudget> {
        let fields = node.fields("a budget", BUDGET_KEYS)?;
        let name = fields.need("name", "daily-spend")?.name()?;
        let meter = fields.need("meter", "usd")?;
        self.check_meter(meter.text()?, meter.at)?;
        let limit = Limit {
            meter: meter.name()?,
            limit: fields.need("limit", "1000")?.amount()?,
            per: fields.read("per", Node::span)?,
            line: compiler.line_if_any(node.at),
        };
        let by = fields.read("by", |node| node.choice("grouping", &["subject", "all"], |word| word))?;
        Ok(LastingBudget { name, limit, by_subject: by == Some("subject"), mode: rule_mode(&fields)? })
    }

    pub(super) fn check_meter(&self, meter: &str, at: Position) -> Result<()> {
        if self.has_meter(meter) {
            return Ok(());
        }
        Err(at.unknown("meter", meter, self.meters.iter().map(Text::as_str), "give a tool a `cost` on it"))
    }
}

fn limit(Entry { key, at, value, .. }: &Entry, compiler: &Compiler) -> Result<Limit> {
    let (limit, per) = match value.content {
        Content::Mapping(_) => {
            let fields = value.fields("a limit", LIMIT_KEYS)?;
            (fields.need("limit", "60")?.amount()?, fields.read("per", Node::span)?)
        }
        _ => (value.amount()?, None),
    };
    Ok(Limit { meter: key.clone(), limit, per, line: compiler.line_if_any(*at) })
}
