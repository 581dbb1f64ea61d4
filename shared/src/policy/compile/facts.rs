//! Compiles the `facts` of tools.

use super::declared::named_argument;
use crate::Text;
use crate::expression::FactKind;
use crate::policy::compiled::{FactKey, FactSource, Tool, first_key};
use crate::policy::keys::{FACT, Fields, TOOL};
use crate::policy::syntax::{Items, MapEntry, Node, Result, quoted};

/// The kinds that these entries of `tools` give, each with the fields that any of them keeps.
pub(super) fn fact_kinds(tools: &[MapEntry]) -> Result<Vec<FactKind>> {
    let mut kinds: Vec<FactKind> = Vec::new();
    for tool in tools {
        for entry in TOOL.read_named(tool)?.entries("facts")? {
            check_name(entry)?;
            let paths = kept_fields(&FACT.read_named(entry)?)?;
            let kind = match kinds.iter_mut().find(|kind| kind.name == entry.key) {
                Some(kind) => kind,
                None => kinds.push_mut(FactKind { name: entry.key.clone(), fields: Vec::new() }),
            };
            kind.fields.extend(paths);
            kind.fields.sort_unstable();
            kind.fields.dedup();
        }
    }
    Ok(kinds)
}

/// `kinds` are the whole policy's.
pub(super) fn fact_source(entry: &MapEntry, tool: &Tool, kinds: &[FactKind]) -> Result<FactSource> {
    let fields = FACT.read_named(entry)?;
    Ok(FactSource {
        kind: kinds.iter().take_while(|kind| kind.name != entry.key).count(),
        from: fields.read("from", path)?.unwrap_or_default(),
        key: key(fields.need("key", "id")?, tool)?,
        fields: kept_fields(&fields)?,
        within: fields.read("within", Node::duration)?,
    })
}

fn check_name(MapEntry { key, at, .. }: &MapEntry) -> Result<()> {
    let is_word = key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word && key.starts_with(|first: char| !first.is_ascii_digit()) {
        return Ok(());
    }
    let cause = format!("an expression could not name the kind {}", quoted(key));
    Err(at.problem(cause, "use letters, digits and `_`, as in `gift_card`"))
}

fn kept_fields(fields: &Fields) -> Result<Vec<Text>> {
    let field = |node: &Node| match path(node)? {
        path if matches!(first_key(&path), "" | "*") => {
            Err(node.expected("the name of a field", "list each field that a condition reads, such as [total, owner]"))
        }
        path => Ok(path),
    };
    fields.read("fields", |node| Items::Words.read(node))?.unwrap_or_default().iter().map(field).collect()
}

fn key(node: &Node, tool: &Tool) -> Result<FactKey> {
    let path = path(node)?;
    let Some(name) = path.strip_prefix("args.") else { return Ok(FactKey::Field(path)) };
    if !tool.lists_no_arguments() && named_argument(name, node.at, &tool.args)?.1.list {
        let cause = format!("{} is a list, so it names no one record", quoted(name));
        return Err(node.at.problem(cause, "give the field of each record that names it, such as `key: id`"));
    }
    Ok(FactKey::Argument(name.into()))
}

/// Written as for jq or JSONPath, a path would name nothing.
fn path(node: &Node) -> Result<Text> {
    let path = node.name()?;
    if path != "." && (path.starts_with('.') || path.starts_with("$.") || path.contains('[')) {
        return Err(node.expected("keys joined by dots", "write such as `data.orders`, since lists need no mark"));
    }
    Ok(path)
}
