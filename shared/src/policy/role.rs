//! Roles, and the scopes that requests add to them.

use std::ops::Range;

use super::bounds::{BOUND_KEYS, Bounds, Breach};
use super::catalog::{glob, names, specs_named};
use super::error::{Problem, Result, quoted};
use super::node::{Entry, Node};
use super::sets::Compiler;
use super::slips::Items;
use super::{Argument, Arguments, Limit, Policy, Tool};
use crate::Text;
use crate::json::Json;
use crate::matcher::{Context, Glob, Names};
use crate::protocol::PolicyLine;

pub(super) const ROLE_KEYS: &[&str] = &["root", "tools", "delegates", "args", "budget"];
pub(super) const DELEGATES_KEYS: &[&str] = &["roles", "tools"];
pub(super) const SCOPE_KEYS: &[&str] = &["tools", "args"];
/// The bytes of a scope's patterns times the bytes that they are tried on. One caller chooses both, and others wait.
const MAX_SCOPE_WORK: u64 = 1 << 31;

#[derive(Clone, Debug)]
pub struct Role {
    pub name: Text,
    pub line: PolicyLine,
    /// It may open a session.
    pub root: bool,
    pub tools: Names,
    pub passes_down: Names,
    pub delegate_roles: Vec<Text>,
    pub args: ArgLimits,
    pub budget: Vec<Limit>,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub tools: Option<Names>,
    pub args: ArgLimits,
}

/// A role's or a scope's `args`. Every entry that names the called tool applies.
#[derive(Clone, Debug, Default)]
pub struct ArgLimits {
    all: Vec<ArgLimit>,
    /// Indexes into `all`.
    by_name: foldhash::HashMap<Text, Vec<usize>>,
    by_glob: Vec<(Glob, Range<usize>)>,
    /// For a scope's. A role's are the operator's own, and may take as long as they need.
    max_work: Option<u64>,
}

#[derive(Clone, Debug)]
struct ArgLimit {
    tool: Text,
    argument: Text,
    /// `None` if the policy in force cannot compile them.
    bounds: Option<Bounds>,
    line: Option<PolicyLine>,
}

impl ArgLimits {
    /// The first argument that is outside its limits, or that cannot be shown to be inside them.
    pub fn breach(&self, called: &str, tool: &Tool, args: &Arguments, context: &Context) -> Option<(Text, Breach)> {
        let mut work_left = self.max_work;
        self.on(called)
            .find_map(|limit| Some((limit.argument.clone(), limit.breach(tool, args, context, &mut work_left)?)))
    }

    pub(crate) fn asks_about(&self, called: &str, kinds: &[&Text]) -> bool {
        self.on(called).filter_map(|limit| limit.bounds.as_ref()).any(|bounds| bounds.asks_about(kinds))
    }

    fn on(&self, called: &str) -> impl Iterator<Item = &ArgLimit> {
        let by_glob =
            self.by_glob.iter().filter(move |(glob, _)| glob.matches(called)).flat_map(|(_, range)| range.clone());
        self.by_name.get(called).into_iter().flatten().copied().chain(by_glob).filter_map(|index| self.all.get(index))
    }

    /// A line for each limit, such as `create_payout.amount: max 200`.
    pub fn describe(&self) -> Vec<Text> {
        let describe = |ArgLimit { tool, argument, bounds, .. }: &ArgLimit| match bounds {
            Some(bounds) => format!("{tool}.{argument}: {bounds}").into(),
            None => format!("{tool}.{argument}: nothing").into(),
        };
        self.all.iter().map(describe).collect()
    }

    /// Whether an `in` or a `not_in` applies to this argument.
    pub(super) fn has_patterns(&self, tool: &Tool, argument: &str) -> bool {
        let applies = |limit: &&ArgLimit| Glob::new(&limit.tool).is_ok_and(|glob| glob.matches(&tool.name));
        let mut limits = self.all.iter().filter(|limit| limit.argument == argument).filter(applies);
        limits.any(|limit| limit.bounds.as_ref().is_some_and(Bounds::has_patterns))
    }

    fn of_scope() -> Self {
        Self { max_work: Some(MAX_SCOPE_WORK), ..Self::default() }
    }

    /// Adds one tool's limits.
    fn add(
        &mut self,
        tool: &Entry,
        compiler: &mut Compiler,
        bounds_of: impl Fn(&Entry, &mut Compiler) -> Result<Option<Bounds>>,
    ) -> Result<()> {
        let first = self.all.len();
        for argument in tool.value.entries("a tool's limits")? {
            let (bounds, line) = (bounds_of(argument, compiler)?, compiler.line_if_any(argument.at));
            self.all.push(ArgLimit { tool: tool.key.clone(), argument: argument.key.clone(), bounds, line });
        }
        match glob(&tool.key, tool.at)? {
            Glob::Literal(name) => self.by_name.entry(name).or_default().extend(first..self.all.len()),
            glob => self.by_glob.push((glob, first..self.all.len())),
        }
        Ok(())
    }
}

impl ArgLimit {
    fn breach(&self, tool: &Tool, args: &Arguments, context: &Context, work_left: &mut Option<u64>) -> Option<Breach> {
        let breach = |message: &str| Some(Breach { item: None, message: message.into(), line: self.line.clone() });
        let Some(bounds) = &self.bounds else { return breach("has a limit that no longer fits the policy") };
        let Some((index, spec)) = tool.spec(&self.argument) else {
            return breach("is limited, and this tool lacks it");
        };
        let Some(argument) = args.whole(index) else {
            let invalid = matches!(args.values.get(index), Some(Argument::Invalid));
            return breach(if invalid { "is limited, and cannot be read" } else { "is limited, so it must be given" });
        };
        if let Some(left) = work_left {
            let Some(rest) = left.checked_sub(bounds.work(spec.kind, argument)) else {
                return breach("is too large to be compared with so many patterns");
            };
            *left = rest;
        }
        let outside = bounds.membership_as(argument, spec.recursive, context);
        outside.or_else(|| bounds.range(argument)).or_else(|| bounds.count(argument.values().len()))
    }
}

impl Policy {
    /// A request's scope, read as strictly as a role.
    pub fn scope(&self, json: &Json) -> Result<Scope, String> {
        let compile = |node: &Node| {
            let fields = node.fields("a scope", SCOPE_KEYS)?;
            let tools = fields.read("tools", |node| self.tool_names(node))?;
            Ok(Scope {
                tools,
                args: self.arg_limits(fields.entries("args")?, ArgLimits::of_scope(), &mut self.request_compiler())?,
            })
        };
        compile(&Node::from_json(json)).map_err(Problem::into_sentence)
    }

    /// A scope that an earlier policy accepted. Its tools may be gone; what cannot be compiled permits nothing.
    pub fn restore_scope(&self, json: &Json) -> Scope {
        let restore = |node: &Node| -> Result<Scope> {
            let fields = node.fields("a scope", SCOPE_KEYS)?;
            let mut args = ArgLimits::of_scope();
            for tool in fields.entries("args")? {
                let tools: Vec<&Tool> = self.tools_named(&tool.key, tool.at).into_iter().flatten().collect();
                args.add(tool, &mut self.request_compiler(), |argument, _| {
                    Ok(self.bounds(&tools, argument, &mut self.request_compiler()).ok())
                })?;
            }
            Ok(Scope { tools: fields.read("tools", names)?, args })
        };
        restore(&Node::from_json(json)).unwrap_or_else(|_| Scope { tools: Some(Names::default()), ..Scope::default() })
    }

    pub(super) fn compile_role(&self, entry: &Entry, all: &RoleNames, compiler: &mut Compiler) -> Result<Role> {
        let fields = entry.value.fields("a role", ROLE_KEYS)?.named_at(entry.at);
        let tools = fields.read("tools", |node| self.tool_names(node))?.unwrap_or_default();
        let (mut passes_down, mut delegate_roles) = (None, Vec::new());
        if let Some(node) = fields.get("delegates") {
            let delegates = node.fields("`delegates`", DELEGATES_KEYS)?;
            passes_down = delegates.read("tools", |node| self.tool_names(node))?;
            delegate_roles = delegates.read("roles", |node| role_names(node, all))?.unwrap_or_default();
        }
        Ok(Role {
            name: entry.key.clone(),
            line: compiler.line(entry.at),
            root: fields.flag("root")?,
            passes_down: passes_down.unwrap_or_else(|| tools.clone()),
            tools,
            delegate_roles,
            args: self.arg_limits(fields.entries("args")?, ArgLimits::default(), compiler)?,
            budget: fields.read("budget", |node| self.limits(node, compiler))?.unwrap_or_default(),
        })
    }

    fn arg_limits(&self, entries: &[Entry], mut limits: ArgLimits, compiler: &mut Compiler) -> Result<ArgLimits> {
        for tool in entries {
            tool.refuse_several_names()?;
            let tools: Vec<&Tool> = self.tools_named(&tool.key, tool.at)?.collect();
            limits.add(tool, compiler, |argument, compiler| self.bounds(&tools, argument, compiler).map(Some))?;
        }
        Ok(limits)
    }

    fn bounds(&self, tools: &[&Tool], argument: &Entry, compiler: &mut Compiler) -> Result<Bounds> {
        let specs = specs_named(tools, &argument.key, argument.at)?;
        let bounds = Bounds::compile(&argument.value.fields("an argument's limits", BOUND_KEYS)?, compiler)?;
        for spec in specs {
            bounds.check(spec.kind, spec.may_be_several(), compiler)?;
        }
        // A request cannot declare a kind: sessions keep known values only as the types that the policy uses.
        for (kind, types) in compiler.kinds.iter().filter(|_| compiler.files.is_none()) {
            let declared = self.declared_kind(kind, argument.at)?;
            if let Some(other) = types.iter().find(|used| !declared.contains(used)) {
                let cause = format!("the policy never uses the kind {} as type {other}", quoted(kind));
                return Err(argument.at.problem(cause, "list the values instead"));
            }
        }
        Ok(bounds)
    }
}

/// Each role's place in the policy.
pub(super) type RoleNames = foldhash::HashMap<Text, usize>;

pub(super) fn role_names(node: &Node, all: &RoleNames) -> Result<Vec<Text>> {
    let declared = |item: &Node| match item.text()? {
        name if all.contains_key(name) => Ok(name.clone()),
        name => Err(item.at.unknown("role", name, all.keys().map(Text::as_str), "declare it under `roles`")),
    };
    node.checked_items(Items::Phrases)?.iter().map(declared).collect()
}
