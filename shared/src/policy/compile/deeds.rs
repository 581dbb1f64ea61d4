//! Compiles a step's `does`, a tool's `does`, and `programs`.

use super::declared::{named_argument, unresolved_names};
use super::matchers::Compiler;
use crate::Text;
use crate::json::Json;
use crate::matcher::Matcher;
use crate::policy::compiled::{ArgSpec, DeclaredDeed, DeedSelector};
use crate::policy::keys::{DECLARED_DEED, deed_kinds};
use crate::policy::syntax::{Items, MapEntry, Node, NodeContent, Position, Result, quoted};
use crate::value::{ArgType, BadEntry, DeedKind, JsonForm, Programs};

/// `step` has the key `does`, whose value is `does`.
pub(super) fn deed_selector(step: &Node, does: &Node, compiler: &mut Compiler) -> Result<DeedSelector> {
    let mut wanted = Vec::new();
    for item in Items::Words.read(does)? {
        let NodeContent::Mapping(entries) = &item.content else {
            wanted.push((kind(item.text()?, item.at)?, None));
            continue;
        };
        for MapEntry { key, at, value, .. } in entries.iter() {
            let kind = kind(key, *at)?;
            let is_any = value.as_boolean() == Some(true);
            wanted.push((kind, (!is_any).then(|| object_matcher(value, &[kind], compiler)).transpose()?));
        }
    }
    if wanted.is_empty() {
        return Err(does.at.problem("this selects no deed", "list some kinds, such as [discard, destroy]"));
    }
    let kinds: Vec<DeedKind> = wanted.iter().map(|(kind, _)| *kind).collect();
    let programs = |node: &Node| match Items::Words.read(node)? {
        [] => Err(node.at.problem("an empty list selects no program", "fill it in, or remove it")),
        _ => unresolved_names(node),
    };
    let program = step.get("program");
    let excepted_programs = program.and_then(|node| match &node.content {
        NodeContent::Mapping(entries) if entries.len() == 1 => node.get("not"),
        _ => None,
    });
    Ok(DeedSelector {
        wanted,
        except: step.get("except").map(|node| object_matcher(node, &kinds, compiler)).transpose()?,
        programs: excepted_programs.or(program).map(programs).transpose()?,
        are_programs_excepted: excepted_programs.is_some(),
        certain: step.get("certain").map(Node::boolean).transpose()?,
        from_template: step.get("from_template").map(Node::boolean).transpose()?,
        usual: step.get("usual").map(Node::boolean).transpose()?,
        computed: step.get("computed").map(Node::boolean).transpose()?,
    })
}

/// Whether it has a mapping from a kind of deed, and so cannot be a matcher on an argument.
pub(super) fn maps_a_kind(does: &Node) -> bool {
    does.one_or_many().iter().any(|item| deed_kinds().any(|kind| item.get(kind).is_some()))
}

/// One item of a tool's `does`: a kind, `{KIND: ARGUMENT}`, or a mapping with `kind`.
pub(super) fn declared_deed(node: &Node, args: &[ArgSpec], compiler: &mut Compiler) -> Result<DeclaredDeed> {
    let plain = |kind, object| DeclaredDeed { kind, object, recursive: false, conditions: Vec::new() };
    let NodeContent::Mapping(entries) = &node.content else { return Ok(plain(kind(node.text()?, node.at)?, None)) };
    if let [MapEntry { key, at, value, .. }] = &**entries
        && !DECLARED_DEED.has(key)
    {
        let kind = kind(key, *at)?;
        return Ok(plain(kind, Some(object_argument(value, kind, args)?)));
    }
    let fields = DECLARED_DEED.read(node)?;
    let written = fields.need("kind", "publish")?;
    let kind = kind(written.text()?, written.at)?;
    let object = fields.read("object", |node| object_argument(node, kind, args))?;
    if let Some(node) = fields.get("recursive").filter(|_| object.is_none() || !kind.takes_path()) {
        return Err(node.at.problem("`recursive` needs a path as the object", "name a path argument under `object`"));
    }
    let conditions = fields.entries("if")?.iter().map(|entry| condition(entry, args, compiler));
    let conditions = conditions.collect::<Result<_>>()?;
    Ok(DeclaredDeed { kind, object, recursive: fields.flag("recursive")?, conditions })
}

/// The entries under `programs`.
pub(super) fn programs(entries: &[MapEntry]) -> Result<Programs> {
    let mut programs = Programs::default();
    for entry in entries {
        let mut replaced = entry.key.split_whitespace().filter(|name| Programs::is_catalogued(name));
        if let Some(name) = replaced.next().filter(|_| entry.at.file > 0) {
            let cause = format!("an included file cannot replace the catalogue's entry for {}", quoted(name));
            let advice = "move it to the root file, so that including a file cannot loosen the policy";
            return Err(entry.at.problem(cause, advice));
        }
        programs.add(&entry.key, &as_json(&entry.value)).map_err(|BadEntry { keys, message }| {
            position_of(entry, &keys).problem(message, "compare it with the keys of an entry, in docs/catalogue.md")
        })?;
    }
    Ok(programs)
}

fn kind(name: &str, at: Position) -> Result<DeedKind> {
    DeedKind::named(name).ok_or_else(|| at.unknown("kind of deed", name, deed_kinds(), ""))
}

fn object_type(kind: DeedKind) -> ArgType {
    match kind {
        _ if kind.takes_path() => ArgType::Path,
        _ if kind.takes_address() => ArgType::Url,
        _ => ArgType::Text,
    }
}

fn object_matcher(node: &Node, kinds: &[DeedKind], compiler: &mut Compiler) -> Result<Matcher> {
    if node.one_or_many().is_empty() || node.as_boolean().is_some() {
        return Err(node.expected("patterns or a set", "fill it in, or remove it"));
    }
    let written = compiler.matcher(node)?;
    kinds.iter().try_for_each(|kind| compiler.check(&written, object_type(*kind)))?;
    Ok(written.matcher)
}

fn object_argument(node: &Node, kind: DeedKind, args: &[ArgSpec]) -> Result<usize> {
    let (index, spec) = named_argument(node.text()?, node.at, args)?;
    let wanted = object_type(kind);
    let is_name = spec.arg_type.form() == JsonForm::String && !spec.arg_type.names_files();
    if spec.arg_type != wanted && !(wanted == ArgType::Text && is_name) {
        let cause =
            format!("{} cannot be the object of `{}`: its type is {}", quoted(&spec.name), kind.name(), spec.arg_type);
        return Err(node.at.problem(cause, format!("give it `type: {wanted}`")));
    }
    Ok(index)
}

fn condition(entry: &MapEntry, args: &[ArgSpec], compiler: &mut Compiler) -> Result<(usize, Matcher)> {
    let (index, spec) = named_argument(&entry.key, entry.at, args)?;
    Ok((index, compiler.if_matcher(&entry.value, spec.arg_type)?))
}

/// In an entry, every scalar but a boolean is text.
fn as_json(node: &Node) -> Json {
    node.to_json_with(&|scalar, text, _| scalar.as_boolean().map_or_else(|| Json::Text(text.clone()), Json::Boolean))
}

/// Follows keys and indexes from an entry for as long as they lead somewhere.
fn position_of(entry: &MapEntry, keys: &[Text]) -> Position {
    let (mut at, mut node) = (entry.at, &entry.value);
    for key in keys {
        let next = match &node.content {
            NodeContent::Mapping(entries) => entries.iter().find(|it| it.key == *key).map(|it| (it.at, &it.value)),
            NodeContent::List(items) => {
                key.parse().ok().and_then(|index: usize| items.get(index)).map(|it| (it.at, it))
            }
            NodeContent::Scalar { .. } => None,
        };
        let Some(next) = next else { break };
        (at, node) = next;
    }
    at
}
