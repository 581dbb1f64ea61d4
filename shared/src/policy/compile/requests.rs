//! The scope and the budget that a request gives an agent. They are JSON, in the language of a role.
//!
//! A request has no lines, so what is wrong with one is told in a sentence for the caller.

use super::declared::{Declared, unresolved_names};
use super::matchers::{Compiler, Compiling};
use super::roles::{add_limits, arg_bounds, arg_limits, budget, limit};
use crate::amount::Amount;
use crate::json::Json;
use crate::policy::compiled::{ArgLimits, CALLS, Limit, Policy, Scope, Tool};
use crate::policy::keys::SCOPE;
use crate::policy::syntax::{Node, Problem, Result};
use crate::value::glob::Names;

impl Policy {
    /// A request's scope, read as strictly as a role.
    pub fn scope(&self, json: &Json) -> Result<Scope, String> {
        scope(&Node::from_json(json), self).map_err(Problem::into_sentence)
    }

    /// A scope that an earlier policy accepted. Its tools may be gone; what cannot be compiled permits nothing.
    pub fn restore_scope(&self, json: &Json) -> Scope {
        let nothing = |_| Scope { tools: Some(Names::default()), ..Scope::default() };
        restored_scope(&Node::from_json(json), self).unwrap_or_else(nothing)
    }

    /// A request's budget, read as strictly as a role's.
    pub fn budget(&self, json: &Json) -> Result<Vec<Limit>, String> {
        budget(&Node::from_json(json), Declared::of(self), &compiler(self)).map_err(Problem::into_sentence)
    }

    /// A budget that an earlier policy accepted. Its meters may be gone; if it cannot be read, it permits no call.
    pub fn restore_budget(&self, json: &Json) -> Vec<Limit> {
        let (node, compiler) = (Node::from_json(json), compiler(self));
        let limits = node.entries("a budget").and_then(|all| all.iter().map(|entry| limit(entry, &compiler)).collect());
        limits.unwrap_or_else(|_| vec![Limit { meter: CALLS.into(), limit: Amount::ZERO, per: None, line: None }])
    }
}

fn scope(node: &Node, policy: &Policy) -> Result<Scope> {
    let (fields, declared) = (SCOPE.read(node)?, Declared::of(policy));
    Ok(Scope {
        tools: fields.read("tools", |node| declared.tool_names(node))?,
        args: arg_limits(fields.entries("args")?, ArgLimits::of_scope(), declared, &mut compiler(policy))?,
    })
}

fn restored_scope(node: &Node, policy: &Policy) -> Result<Scope> {
    let fields = SCOPE.read(node)?;
    let mut args = ArgLimits::of_scope();
    for tool in fields.entries("args")? {
        let tools: Vec<&Tool> = Declared::of(policy).tools_named(&tool.key, tool.at).into_iter().flatten().collect();
        // Each has a compiler of its own, so that a kind that is gone spoils only the limit that names it.
        add_limits(&mut args, tool, &mut compiler(policy), |argument, _| {
            Ok(arg_bounds(argument, &tools, &mut compiler(policy)).ok())
        })?;
    }
    Ok(Scope { tools: fields.read("tools", unresolved_names)?, args })
}

fn compiler(policy: &Policy) -> Compiler<'_> {
    Compiler::new(Compiling::Request(&policy.kinds), &policy.declarations.sets)
}
