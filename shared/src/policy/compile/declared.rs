//! Resolves the names that roles, rules, tests and requests use: of tools, arguments, tags, roles and meters.

use crate::Text;
use crate::policy::compiled::{ArgSpec, Catalog, Declarations, Policy, Tool};
use crate::policy::syntax::{Items, MapEntry, Node, Position, Problem, Result, quoted};
use crate::value::ArgType;
use crate::value::glob::{BadGlob, Glob, Names, is_glob, may_overlap};

/// All that can be named. Each method refuses a name that leads nowhere.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub tools: &'a [Tool],
    pub names: &'a Declarations,
}

impl<'a> Declared<'a> {
    pub fn of(policy: &'a Policy) -> Self {
        Self { tools: &policy.tools, names: &policy.declarations }
    }

    /// The tools that a call with this name, or one that matches this glob, may belong to. There is at least one.
    pub fn tools_named(self, name: &str, at: Position) -> Result<impl Iterator<Item = &'a Tool>> {
        let glob = glob(name, at)?;
        let (exact, candidates) = match glob {
            Glob::Literal(_) => (self.tool(name), &[][..]),
            _ => (None, self.tools),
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
    pub fn tool_names(self, node: &Node) -> Result<Names> {
        // Beside a glob such as `*`, `[read write]` would be the name of a tool.
        let have_spaces = self.tools.iter().any(|tool| tool.name.contains(' '));
        let items = if have_spaces { Items::Phrases } else { Items::Words };
        for item in items.read(node)? {
            self.tools_named(item.text()?, item.at).map(drop)?;
            self.refuse_other_case(item)?;
        }
        unresolved_names(node)
    }

    /// Beside a glob such as `*`, `bash` would be the name of another tool than `Bash`.
    fn refuse_other_case(self, item: &Node) -> Result<()> {
        let Some(name) = item.unquoted_text().filter(|name| self.tool(name).is_some_and(|tool| tool.name != *name))
        else {
            return Ok(());
        };
        let Some(tool) = self.tools.iter().find(|tool| tool.name != name && tool.name.eq_ignore_ascii_case(name))
        else {
            return Ok(());
        };
        let cause = format!("{} is not the tool {}", quoted(name), quoted(&tool.name));
        Err(item.at.problem(cause, "write it in that case, or put it in quotes if another tool is meant"))
    }

    /// The tools that such a list selects. One may come twice.
    pub fn tools_listed(self, node: &Node) -> Result<Vec<&'a Tool>> {
        let mut tools = Vec::new();
        for item in node.one_or_many() {
            tools.extend(self.tools_named(item.text()?, item.at)?);
        }
        Ok(tools)
    }

    pub fn tag(self, node: &Node) -> Result<&Text> {
        let tag = node.text()?;
        let declared = self.tools.iter().flat_map(|tool| &tool.tags).map(Text::as_str);
        if !declared.clone().any(|declared| declared == tag) {
            return Err(node.at.unknown("tag", tag, declared, "add it to a tool's `tags`"));
        }
        Ok(tag)
    }

    /// Reads one role's name, or a list of them.
    pub fn roles(self, node: &Node) -> Result<Vec<Text>> {
        let all = &self.names.roles;
        let declared = |item: &Node| match item.text()? {
            name if all.contains_key(name) => Ok(name.clone()),
            name => Err(item.at.unknown("role", name, all.keys().map(Text::as_str), "declare it under `roles`")),
        };
        Items::Phrases.read(node)?.iter().map(declared).collect()
    }

    pub fn check_meter(self, meter: &str, at: Position) -> Result<()> {
        if self.names.meters.contains(meter) {
            return Ok(());
        }
        Err(at.unknown("meter", meter, self.names.meters.iter().map(Text::as_str), "give a tool a `cost` on it"))
    }

    fn tool(self, name: &str) -> Option<&'a Tool> {
        self.tools.get(self.names.catalog.find(name)?)
    }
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

/// The type that an argument has in several tools. All numeric types count as `number`.
///
/// Values of two types are spelt differently, so they might never be found to agree.
pub(super) fn one_type(specs: &[&ArgSpec], at: Position) -> Result<ArgType> {
    let type_of = |spec: &ArgSpec| if spec.arg_type.is_numeric() { ArgType::Number } else { spec.arg_type };
    if let Some([left, right]) = specs.array_windows().find(|[left, right]| type_of(left) != type_of(right)) {
        let cause =
            format!("{} is {} in one tool and {} in another", quoted(&left.name), left.arg_type, right.arg_type);
        return Err(at.problem(cause, "give it one type, so that its values can be compared"));
    }
    Ok(specs.first().map_or(ArgType::Any, |spec| type_of(spec)))
}

/// The argument with this name, and its index.
pub(super) fn named_argument<'a>(name: &str, at: Position, args: &'a [ArgSpec]) -> Result<(usize, &'a ArgSpec)> {
    let names = args.iter().map(|spec| spec.name.as_str());
    let found = args.iter().enumerate().find(|(_, spec)| spec.name == name);
    found.ok_or_else(|| at.unknown("argument", name, names, "declare it under the tool's `args`"))
}

/// A list of names and globs, which need not select any tool.
pub(super) fn unresolved_names(node: &Node) -> Result<Names> {
    let mut names = Names::default();
    for item in node.one_or_many() {
        let name = item.text()?;
        names.add(name).map_err(|why| bad_glob(name, item.at, why))?;
    }
    Ok(names)
}

pub(super) fn glob(text: &str, at: Position) -> Result<Glob> {
    Glob::new(text).map_err(|why| bad_glob(text, at, why))
}

fn bad_glob(text: &str, at: Position, why: BadGlob) -> Problem {
    at.problem(format!("{} is not a valid glob", quoted(text)), why)
}

/// Indexes the entries under `tools`, and refuses one that another would hide.
pub(super) fn catalog(entries: &[MapEntry]) -> Result<Catalog> {
    let mut catalog = Catalog::default();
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
    refuse_overrides(&catalog, entries)?;
    Ok(catalog)
}

/// An exact name wins over a glob, which must not let an included file take a tool from another file.
fn refuse_overrides(catalog: &Catalog, entries: &[MapEntry]) -> Result<()> {
    for entry in entries.iter().filter(|entry| entry.at.file > 0 && catalog.exact.contains_key(&entry.key)) {
        let covering = catalog.first_glob(&entry.key).and_then(|index| entries.get(index));
        if let Some(other) = covering.filter(|other| other.at.file != entry.at.file) {
            let cause = format!("{} would override {} of another file", quoted(&entry.key), quoted(&other.key));
            return Err(entry.at.problem(cause, "declare this tool in the root file, or narrow that glob"));
        }
    }
    Ok(())
}
