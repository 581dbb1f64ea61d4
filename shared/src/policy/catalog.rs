//! Finds tools by the name that is called, and by the names and globs that roles and rules use.

use foldhash::HashMap;

use super::error::{Position, Result, quoted};
use super::node::{Entry, Node};
use super::slips::Items;
use super::{ArgSpec, Policy, Tool};
use crate::Text;
use crate::matcher::{Glob, Names, is_glob, may_overlap};

#[derive(Debug, Default)]
pub(super) struct Catalog {
    exact: HashMap<Text, usize>,
    globs: Vec<(Glob, usize)>,
}

impl Catalog {
    pub fn new(entries: &[Entry]) -> Result<Self> {
        let mut catalog = Self::default();
        for (index, entry) in entries.iter().enumerate() {
            match glob(&entry.key, entry.at)? {
                Glob::Literal(name) => drop(catalog.exact.insert(name, index)),
                glob => {
                    // A glob of stars that matches another's text matches all that the other does.
                    let mut earlier = catalog.globs.iter().filter(|(glob, _)| matches!(glob, Glob::Stars(_)));
                    let wider = earlier.find(|(wider, _)| matches!(glob, Glob::Stars(_)) && wider.matches(&entry.key));
                    if let Some(wider) = wider.and_then(|(_, index)| entries.get(*index)) {
                        let cause = format!("{} is never used: {} comes first", quoted(&entry.key), quoted(&wider.key));
                        return Err(entry.at.problem(cause, "put the narrower glob above the wider one"));
                    }
                    catalog.globs.push((glob, index));
                }
            }
        }
        catalog.refuse_overrides(entries)?;
        Ok(catalog)
    }

    /// An exact name wins over a glob, which must not let an included file take a tool from another file.
    fn refuse_overrides(&self, entries: &[Entry]) -> Result<()> {
        for entry in entries.iter().filter(|entry| entry.at.file > 0 && self.exact.contains_key(&entry.key)) {
            let covering = self.globs.iter().find(|(glob, _)| glob.matches(&entry.key));
            let covering = covering.and_then(|(_, index)| entries.get(*index));
            if let Some(other) = covering.filter(|other| other.at.file != entry.at.file) {
                let cause = format!("{} would override {} of another file", quoted(&entry.key), quoted(&other.key));
                return Err(entry.at.problem(cause, "declare this tool in the root file, or narrow that glob"));
            }
        }
        Ok(())
    }
}

impl Policy {
    /// An exact name wins, then the first glob.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        let by_glob = || self.catalog.globs.iter().find(|(glob, _)| glob.matches(name)).map(|(_, index)| index);
        self.tools.get(*self.catalog.exact.get(name).or_else(by_glob)?)
    }

    /// The tools that a call with this name, or one that matches this glob, may belong to. There is at least one.
    pub(super) fn tools_named(&self, name: &str, at: Position) -> Result<impl Iterator<Item = &Tool>> {
        let glob = glob(name, at)?;
        let (exact, candidates) = match glob {
            Glob::Literal(_) => (self.tool(name), &[][..]),
            _ => (None, self.tools.as_slice()),
        };
        let meets = move |tool: &str| if is_glob(tool) { may_overlap(tool, name) } else { glob.matches(tool) };
        let mut tools = exact.into_iter().chain(candidates.iter().filter(move |tool| meets(&tool.name))).peekable();
        if tools.peek().is_none() {
            let names = self.tools.iter().map(|tool| tool.name.as_str());
            return Err(at.unknown("tool", name, names, "declare it under `tools`"));
        }
        Ok(tools)
    }

    /// Reads a list of names and globs, each of which selects some tool.
    pub(super) fn tool_names(&self, node: &Node) -> Result<Names> {
        // Beside a glob such as `*`, `[read write]` would be the name of a tool.
        let have_spaces = self.tools.iter().any(|tool| tool.name.contains(' '));
        for item in node.checked_items(if have_spaces { Items::Phrases } else { Items::Words })? {
            self.tools_named(item.text()?, item.at).map(drop)?;
            self.refuse_other_case(item)?;
        }
        names(node)
    }

    /// Beside a glob such as `*`, `bash` would be the name of another tool than `Bash`.
    fn refuse_other_case(&self, item: &Node) -> Result<()> {
        let Some(name) = item.unquoted_text().filter(|name| self.tool(name).is_some_and(|tool| tool.name != *name))
        else {
            return Ok(());
        };
        self.tools.iter().find(|tool| tool.name != name && tool.name.eq_ignore_ascii_case(name)).map_or(
            Ok(()),
            |tool| {
                let cause = format!("{} is not the tool {}", quoted(name), quoted(&tool.name));
                Err(item.at.problem(cause, "write it in that case, or put it in quotes if another tool is meant"))
            },
        )
    }

    /// The tools that such a list selects. One may come twice.
    pub(super) fn tools_listed(&self, node: &Node) -> Result<Vec<&Tool>> {
        let mut tools = Vec::new();
        for item in node.one_or_many() {
            tools.extend(self.tools_named(item.text()?, item.at)?);
        }
        Ok(tools)
    }
}

pub(super) fn names(node: &Node) -> Result<Names> {
    let mut names = Names::default();
    for item in node.one_or_many() {
        let name = item.text()?;
        names.add(name).map_err(|why| item.at.problem(format!("{} is not a valid glob", quoted(name)), why))?;
    }
    Ok(names)
}

pub(super) fn glob(text: &str, at: Position) -> Result<Glob> {
    Glob::new(text).map_err(|why| at.problem(format!("{} is not a valid glob", quoted(text)), why))
}

/// How these tools declare an argument. At least one must.
pub(super) fn specs_named<'a>(tools: &[&'a Tool], name: &str, at: Position) -> Result<Vec<&'a ArgSpec>> {
    let specs: Vec<&ArgSpec> = tools.iter().filter_map(|tool| Some(tool.spec(name)?.1)).collect();
    if specs.is_empty() {
        let names = tools.iter().flat_map(|tool| &tool.args).map(|spec| spec.name.as_str());
        return Err(at.unknown("argument", name, names, "declare it under the tool's `args`"));
    }
    Ok(specs)
}
