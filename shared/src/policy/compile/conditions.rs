//! Compiles conditions.

use super::declared::Declared;
use super::expressions::expression;
use super::include::Edited;
use super::matchers::Compiler;
use super::settings::{approvers, mode, verdict};
use super::steps::step;
use crate::digest::Hasher;
use crate::expression::Expected;
use crate::policy::compiled::{Across, Condition, Rule, Tool, Unless};
use crate::policy::keys::CONDITION;
use crate::policy::syntax::{Node, Result};

pub(super) fn condition(node: &Node, declared: Declared, edited: Edited, compiler: &mut Compiler) -> Result<Condition> {
    let fields = CONDITION.read(node)?;
    let mut hasher = Hasher::default();
    node.hash_into(&mut hasher);
    let rule = Rule {
        name: fields.need("name", "as-invoiced")?.name()?,
        line: compiler.line(node.at),
        verdict: verdict(&fields)?,
        reason: fields.read("reason", Node::name)?.map(|reason| reason.trim_end().into()),
        mode: mode(&fields)?,
        same: Vec::new(),
        across: Across::Session,
        within: None,
        until: None,
        unless: Unless::default(),
        approvers: approvers(&fields)?,
        fingerprint: hasher.finish(),
    };
    let call = step(fields.need("call", "{action: refund}")?, declared, edited, compiler)?;
    let tools: Vec<&Tool> = call.tools().filter_map(|index| declared.tools.get(index)).collect();
    let written = fields.need("require", "args.amount <= facts.order[args.order].total")?;
    let kinds = &declared.names.fact_kinds;
    let require = expression(written, fields.entries("let")?, &tools, kinds, Expected::Boolean, compiler)?;
    Ok(Condition { rule, call, require })
}
