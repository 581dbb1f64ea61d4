//! Compiles a role, and the limits on arguments and meters that a role shares with a request.

use super::arguments::bounds;
use super::declared::{Declared, glob, specs_named};
use super::matchers::Compiler;
use crate::policy::compiled::{ArgLimit, ArgLimits, Bounds, Limit, Role, Tool};
use crate::policy::keys::{BOUNDS, DELEGATES, LIMIT, ROLE};
use crate::policy::syntax::{MapEntry, Node, NodeContent, Result, refuse_several_names};

pub(super) fn role(entry: &MapEntry, declared: Declared, compiler: &mut Compiler) -> Result<Role> {
    let fields = ROLE.read_named(entry)?;
    let tools = fields.read("tools", |node| declared.tool_names(node))?.unwrap_or_default();
    let delegates = fields.section("delegates", &DELEGATES)?;
    Ok(Role {
        name: entry.key.clone(),
        line: compiler.line(entry.at),
        passes_down: delegates.read("tools", |node| declared.tool_names(node))?.unwrap_or_else(|| tools.clone()),
        delegate_roles: delegates.read("roles", |node| declared.roles(node))?.unwrap_or_default(),
        root: fields.flag("root")?,
        tools,
        args: arg_limits(fields.entries("args")?, ArgLimits::default(), declared, compiler)?,
        budget: fields.read("budget", |node| budget(node, declared, compiler))?.unwrap_or_default(),
    })
}

/// Adds the entries under `args` to `limits`.
pub(super) fn arg_limits(
    entries: &[MapEntry],
    mut limits: ArgLimits,
    declared: Declared,
    compiler: &mut Compiler,
) -> Result<ArgLimits> {
    for tool in entries {
        refuse_several_names(tool)?;
        let tools: Vec<&Tool> = declared.tools_named(&tool.key, tool.at)?.collect();
        add_limits(&mut limits, tool, compiler, |argument, compiler| arg_bounds(argument, &tools, compiler).map(Some))?;
    }
    Ok(limits)
}

/// Adds what is written under one tool's name or glob.
pub(super) fn add_limits(
    limits: &mut ArgLimits,
    tool: &MapEntry,
    compiler: &mut Compiler,
    bounds_of: impl Fn(&MapEntry, &mut Compiler) -> Result<Option<Bounds>>,
) -> Result<()> {
    let mut added = Vec::new();
    for argument in tool.value.entries("a tool's limits")? {
        let (bounds, line) = (bounds_of(argument, compiler)?, compiler.line_if_any(argument.at));
        added.push(ArgLimit { tool: tool.key.clone(), argument: argument.key.clone(), bounds, line });
    }
    limits.add(glob(&tool.key, tool.at)?, added);
    Ok(())
}

/// The bounds on one argument, which must suit it in each of these tools that has it.
pub(super) fn arg_bounds(argument: &MapEntry, tools: &[&Tool], compiler: &mut Compiler) -> Result<Bounds> {
    let specs = specs_named(tools, &argument.key, argument.at)?;
    let bounds = bounds(&BOUNDS.read(&argument.value)?, &specs, compiler)?;
    compiler.refuse_new_kinds(argument.at)?;
    Ok(bounds)
}

pub(super) fn budget(node: &Node, declared: Declared, compiler: &Compiler) -> Result<Vec<Limit>> {
    let checked = |entry: &MapEntry| declared.check_meter(&entry.key, entry.at).and_then(|()| limit(entry, compiler));
    node.entries("a budget")?.iter().map(checked).collect()
}

/// The limit on one meter, which need not be declared.
pub(super) fn limit(MapEntry { key, at, value, .. }: &MapEntry, compiler: &Compiler) -> Result<Limit> {
    let (limit, per) = match value.content {
        NodeContent::Mapping(_) => {
            let fields = LIMIT.read(value)?;
            (fields.need("limit", "60")?.amount()?, fields.read("per", Node::duration)?)
        }
        _ => (value.amount()?, None),
    };
    Ok(Limit { meter: key.clone(), limit, per, line: compiler.line_if_any(*at) })
}
