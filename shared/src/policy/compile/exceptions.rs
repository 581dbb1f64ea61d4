//! Compiles exceptions and pins.

use foldhash::HashMap;

use super::declared::{Declared, specs_named};
use super::include::Edited;
use super::matchers::Compiler;
use super::steps::step;
use crate::Text;
use crate::definition::Definition;
use crate::policy::compiled::{Exception, Tool};
use crate::policy::keys::EXCEPTION;
use crate::policy::syntax::{Items, MapEntry, Node, Result, quoted};
use crate::protocol::Check;
use crate::time::BadTimestamp;

/// `rules` are the names of those that the policy has.
pub(super) fn exception(
    node: &Node,
    rules: &[&str],
    declared: Declared,
    edited: Edited,
    compiler: &mut Compiler,
) -> Result<Exception> {
    let fields = EXCEPTION.read(node)?;
    let call = step(fields.need("call", "{action: send_email}")?, declared, edited, compiler)?;
    let tools: Vec<&Tool> = call.tools().filter_map(|index| declared.tools.get(index)).collect();
    let time = |node: &Node| node.text()?.parse().map_err(|why: BadTimestamp| node.expected("a time", why));
    fields.read("note", Node::text)?;
    Ok(Exception {
        lifts: lifted(fields.need("lifts", "publishing")?, rules)?,
        exactly: fields.entries("exactly")?.iter().map(|entry| exact(entry, &tools)).collect::<Result<_>>()?,
        subject: fields.read("subject", Node::name)?,
        cwd: fields.read("cwd", folder)?,
        until: fields.read("until", time)?,
        call,
    })
}

pub(super) fn pins(entries: &[MapEntry]) -> Result<HashMap<Text, Definition>> {
    entries.iter().map(|entry| Ok((entry.key.clone(), Definition(entry.value.name()?)))).collect()
}

fn lifted(node: &Node, rules: &[&str]) -> Result<Option<Text>> {
    match node.text()? {
        name if rules.contains(&name.as_str()) => Ok(Some(name.clone())),
        name if name == Check::Intent.word() => Ok(None),
        name => {
            let choices = rules.iter().copied().chain([Check::Intent.word()]);
            Err(node.at.unknown("rule", name, choices, "name a composition, a sequence or a condition"))
        }
    }
}

fn exact(MapEntry { key, at, value, .. }: &MapEntry, tools: &[&Tool]) -> Result<(Text, Vec<Text>)> {
    specs_named(tools, key, *at)?;
    let items = if value.is_null() { &[] } else { Items::Phrases.read(value)? };
    Ok((key.clone(), items.iter().map(|item| item.text().cloned()).collect::<Result<_>>()?))
}

fn folder(node: &Node) -> Result<Text> {
    let folder = node.name()?;
    if folder.starts_with('/') || folder == "~" || folder.starts_with("~/") {
        return Ok(folder);
    }
    Err(node.at.problem(format!("{} is not an absolute folder", quoted(&folder)), "start it with `/` or `~/`"))
}
