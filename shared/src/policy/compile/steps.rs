//! Compiles the steps of rules.

use std::sync::Arc;

use super::declared::{Declared, specs_named};
use super::deeds::{deed_selector, maps_a_kind};
use super::include::Edited;
use super::matchers::Compiler;
use crate::Text;
use crate::matcher::Matcher;
use crate::policy::compiled::{FieldTest, Selector, Step, Tool};
use crate::policy::keys::{STEP, STEP_WITH_DOES};
use crate::policy::syntax::{Items, MapEntry, Node, NodeContent, Result, quoted};
use crate::protocol::Effect;
use crate::value::ArgType;
use crate::value::glob::is_glob;

/// A step cannot use these as the names of arguments, so that later versions can give them a meaning.
const RESERVED_KEYS: &[&str] = &["outcome", "not"];
const MAX_SUGGESTED: usize = 6;

pub(super) fn step(node: &Node, declared: Declared, edited: Edited, compiler: &mut Compiler) -> Result<Step> {
    let selectors = non_empty(node)?.iter().map(|node| selector(node, &[], declared, edited, compiler));
    selectors.collect::<Result<_>>().map(Step)
}

/// As `step`, for a `needs` or an `until`, which may say what the call must have returned.
pub(super) fn step_with_result(
    node: &Node,
    declared: Declared,
    edited: Edited,
    compiler: &mut Compiler,
) -> Result<Step> {
    let with_result = |node: &Node| {
        let selector = selector(node, &["result"], declared, edited, compiler)?;
        let result = node.get("result").map(|node| result(node, compiler)).transpose()?;
        Ok(Selector { result, ..selector })
    };
    non_empty(node)?.iter().map(with_result).collect::<Result<_>>().map(Step)
}

fn result(node: &Node, compiler: &mut Compiler) -> Result<Arc<[FieldTest]>> {
    if !matches!(&node.content, NodeContent::Mapping(entries) if !entries.is_empty()) {
        let advice = "write such as {granted: true}; for an argument with this name, write `args.result`";
        return Err(node.expected("fields of the result, each with a matcher", advice));
    }
    let test = |entry: &MapEntry| {
        non_empty(&entry.value)?;
        if let Some(name) = entry.key.strip_prefix("args.") {
            let cause = format!("`result` reads the result, and {} is an argument", quoted(&entry.key));
            return Err(entry.at.problem(cause, format!("put `{name}` beside `result`")));
        }
        compiler.field_test(entry, ArgType::Any)
    };
    node.entries("`result`")?.iter().map(test).collect()
}

/// The caller reads `other_keys`.
fn selector(
    node: &Node,
    other_keys: &[&str],
    declared: Declared,
    edited: Edited,
    compiler: &mut Compiler,
) -> Result<Selector> {
    if let Ok(name) = node.text() {
        return Err(node.expected("a step", format!("write {{action: {name}}}")));
    }
    let entries = node.entries(STEP.what)?;
    if entries.is_empty() {
        return Err(node.at.problem("this step says nothing", "write {action: \"*\"} to select every call"));
    }
    let (action, mut tools) = match node.get("action") {
        Some(node) => (Some(non_empty(node).and_then(|_| declared.tool_names(node))?), declared.tools_listed(node)?),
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
    let does = does(entries, &tools, edited)?.map(|does| deed_selector(node, does, compiler)).transpose()?;
    let keys = if does.is_some() { &STEP_WITH_DOES } else { &STEP };
    let conditions = entries.iter().filter(|entry| !keys.has(&entry.key) && !other_keys.contains(&entry.key.as_str()));
    let args = conditions.clone().map(|entry| condition(entry, &tools, compiler)).collect::<Result<_>>()?;
    if let Some(does) = &does {
        tools.retain(|tool| does.kinds().any(|kind| tool.may_do(kind)));
    }
    conditions.filter(|entry| edited.includes(entry.at.file)).try_for_each(|entry| refuse_lacking(entry, &tools))?;
    // A tool that is declared by its name is called by no other.
    let action = action.filter(|_| tools.iter().any(|tool| is_glob(&tool.name)));
    let mut tools: Vec<usize> = tools.iter().map(|tool| tool.index).collect();
    tools.sort_unstable();
    tools.dedup();
    Ok(Selector { tools, action, roles, args, does: does.map(Box::new), result: None })
}

/// The value of `does`, unless that names an argument, as it did in the first release.
fn does<'a>(entries: &'a [MapEntry], tools: &[&Tool], edited: Edited) -> Result<Option<&'a Node>> {
    let Some(MapEntry { at, value, .. }) = entries.iter().find(|entry| entry.key == "does") else { return Ok(None) };
    match tools.iter().find(|tool| tool.arg("does").is_some()).filter(|_| !maps_a_kind(value)) {
        None => Ok(Some(value)),
        Some(_) if !edited.includes(at.file) => Ok(None),
        Some(tool) => Err(at.problem(
            format!(
                "`does` selects by deeds, and is also an argument of {}; for that, write `args.does`",
                quoted(&tool.name)
            ),
            "to select by deeds here, write a mapping, such as {does: {discard: true}}",
        )),
    }
}

/// What a step asks of one argument.
fn condition(
    MapEntry { key, at, value, .. }: &MapEntry,
    tools: &[&Tool],
    compiler: &mut Compiler,
) -> Result<(Text, Matcher)> {
    if key == "result" {
        let advice = "put it in a `needs` or an `until`; for an argument, write `args.result`";
        return Err(at.problem("this step cannot have `result`", advice));
    }
    if RESERVED_KEYS.contains(&key.as_str()) {
        let advice = format!("for an argument, write `args.{key}`");
        return Err(at.problem(format!("`{key}` is reserved in a step"), advice));
    }
    let name = key.strip_prefix("args.").unwrap_or(key);
    let specs = specs_named(tools, name, *at).map_err(|_| {
        if STEP_WITH_DOES.has(key) && !STEP.has(key) {
            return at.problem(
                format!("`{key}` narrows `does`, and this step has none"),
                "add the kinds of deed under `does`",
            );
        }
        let names = tools.iter().flat_map(|tool| &tool.args).map(|spec| spec.name.as_str());
        let choices = names.chain(STEP.names()).chain(["does"]);
        at.unknown("argument or key", name, choices, "declare it under the tool's `args`")
    })?;
    let written = non_empty(value).and_then(|_| compiler.matcher(value))?;
    for spec in specs {
        compiler.check(&written, spec.arg_type)?;
    }
    Ok((name.into(), written.matcher))
}

/// For a tool without the argument the answer is unknown, so a prohibition would stop its every call.
fn refuse_lacking(MapEntry { key, at, .. }: &MapEntry, tools: &[&Tool]) -> Result<()> {
    let name = key.strip_prefix("args.").unwrap_or(key);
    let (having, lacking): (Vec<&Tool>, Vec<&Tool>) = tools.iter().partition(|tool| tool.spec(name).is_some());
    let Some(first) = lacking.first() else { return Ok(()) };
    let mut names: Vec<String> = having.iter().take(MAX_SUGGESTED).map(|tool| format!("{:?}", tool.name)).collect();
    names.extend((having.len() > MAX_SUGGESTED).then(|| "…".to_owned()));
    Err(at.problem(
        format!("this step selects {}, which has no argument {}", quoted(&first.name), quoted(name)),
        format!(
            "narrow it with `action: [{}]` or a `tag`, or declare the argument; to cover every call of that tool too, \
             give it a step of its own in a list",
            names.join(", ")
        ),
    ))
}

fn non_empty(node: &Node) -> Result<&[Node]> {
    let items = Some(node.one_or_many()).filter(|items| !items.is_empty());
    items.ok_or_else(|| node.at.problem("an empty list selects no call", "fill it in, or remove the rule"))
}
