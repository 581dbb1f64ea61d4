//! Compiles a lasting budget.

use super::declared::{Declared, one_type, specs_named};
use super::expressions::expression;
use super::matchers::Compiler;
use super::settings::mode;
use crate::Text;
use crate::amount::Amount;
use crate::expression::Expected;
use crate::policy::compiled::{BudgetLimit, CALLS, LastingBudget, Tool, first_key};
use crate::policy::keys::{BUDGET, COMPUTED_LIMIT};
use crate::policy::syntax::{Items, Node, NodeContent, Result, quoted};
use crate::value::ArgType;

pub(super) fn budget(node: &Node, declared: Declared, compiler: &Compiler) -> Result<LastingBudget> {
    let fields = BUDGET.read(node)?;
    let name = fields.need("name", "daily-spend")?.name()?;
    let meter = fields.need("meter", "usd")?;
    declared.check_meter(meter.text()?, meter.at)?;
    let mut budget = LastingBudget {
        name,
        line: compiler.line_if_any(node.at),
        meter: meter.name()?,
        limit: BudgetLimit::Fixed(Amount::ZERO),
        per: fields.read("per", Node::duration)?,
        by_subject: false,
        by_arguments: Vec::new(),
        mode: mode(&fields)?,
    };
    let mut charged: Vec<&Tool> = declared.tools.iter().filter(|tool| tool.is_charged_on(&budget.meter)).collect();
    fields.read("by", |node| divide(&mut budget, node, &charged))?;
    charged.retain(|tool| budget.counts(tool));
    budget.limit = limit(fields.need("limit", "1000")?, &charged, declared, compiler)?;
    Ok(budget)
}

fn limit(node: &Node, counted: &[&Tool], declared: Declared, compiler: &Compiler) -> Result<BudgetLimit> {
    if !matches!(node.content, NodeContent::Mapping(_)) {
        return node.amount().map(BudgetLimit::Fixed);
    }
    let source = COMPUTED_LIMIT.read(node)?.need("compute", "\"facts.order[args.order].total\"")?;
    let program = expression(source, &[], counted, &declared.names.fact_kinds, Expected::Number, compiler)?;
    let is_used_blindly = |name: &&Text| !program.source().contains(&format!("has(args.{name}"));
    // An expression that looks at `tool` may well read another argument for each.
    for name in program.reads().arguments.iter().filter(is_used_blindly).filter(|_| !program.source().contains("tool"))
    {
        let lacks = |tool: &&&Tool| !tool.other_args && tool.args.iter().all(|spec| first_key(&spec.name) != name);
        if let Some(tool) = counted.iter().find(lacks) {
            let cause = format!("this budget counts {}, which has no argument {}", quoted(&tool.name), quoted(name));
            return Err(source
                .at
                .problem(cause, format!("test for it with `has(args.{name})`, or use a second meter")));
        }
    }
    Ok(BudgetLimit::Computed(Box::new(program)))
}

/// Reads `by`. `charged` are the tools with a cost on the budget's meter.
fn divide(budget: &mut LastingBudget, node: &Node, charged: &[&Tool]) -> Result<()> {
    let items = Items::Phrases.read(node)?;
    if items.is_empty() {
        return Err(node.at.problem("`by` is empty", "write `all`, `subject`, `args.NAME` or a list of the last two"));
    }
    for (index, item) in items.iter().enumerate() {
        let word = item.text()?;
        if items.iter().take(index).any(|earlier| earlier.text().is_ok_and(|earlier| earlier == word)) {
            return Err(item.at.problem(format!("{} is listed twice", quoted(word)), "remove one"));
        }
        match word.as_str() {
            "subject" => budget.by_subject = true,
            "all" if items.len() == 1 => {}
            "all" => return Err(item.at.problem("`all` is a single pool, so it stands alone", "remove it")),
            _ if let Some(name) = word.strip_prefix("args.") => {
                budget.by_arguments.push((name.into(), argument_type(name, item, &budget.meter, charged)?));
            }
            _ if charged.iter().any(|tool| tool.arg(word).is_some()) => {
                return Err(item
                    .at
                    .problem(format!("{} is an argument", quoted(word)), format!("write `args.{word}`")));
            }
            _ => item.choice("grouping", &["subject", "all", "args.NAME"]).map(drop)?,
        }
    }
    budget.by_arguments.sort_by(|(left, _), (right, _)| left.cmp(right));
    if !charged.iter().any(|tool| budget.counts(tool)) {
        return Err(node.at.problem("no tool has all of these arguments", "give each its own budget"));
    }
    Ok(())
}

fn argument_type(name: &str, item: &Node, meter: &Text, charged: &[&Tool]) -> Result<ArgType> {
    let specs = specs_named(charged, name, item.at)?;
    if let Some(tool) = charged.iter().find(|tool| meter != CALLS && tool.arg(name).is_none()) {
        let cause = format!("{} has a cost on {} and no argument {}", quoted(&tool.name), quoted(meter), quoted(name));
        let advice = "declare the argument, or count this budget on a second meter that only the other tools have";
        return Err(item.at.problem(cause, advice));
    }
    one_type(&specs, item.at)
}
