//! Roles, the scopes that requests add to them, and the limits in both.

use std::ops::Range;

use foldhash::HashMap;

use super::arguments::{Argument, Arguments};
use super::bounds::{Bounds, Breach};
use super::tool::Tool;
use crate::Text;
use crate::amount::Amount;
use crate::matcher::Context;
use crate::protocol::PolicyLine;
use crate::time::Duration;
use crate::value::glob::{Glob, Names};

/// The meter on which every call costs 1.
pub const CALLS: &str = "calls";
/// The bytes of a scope's patterns times the bytes that they are tried on. One caller chooses both, and others wait.
const MAX_SCOPE_WORK: u64 = 1 << 31;

/// What one kind of agent may call, spend and pass down.
#[derive(Clone, Debug)]
pub struct Role {
    /// Unique among the roles of all files.
    pub name: Text,
    /// Where its name is written.
    pub line: PolicyLine,
    /// It may open a session.
    pub root: bool,
    /// What it may call itself.
    pub tools: Names,
    /// What those below it may call. The default is its own `tools`.
    pub passes_down: Names,
    /// The roles that it may give to a sub-agent.
    pub delegate_roles: Vec<Text>,
    /// They bind its sub-agents too.
    pub args: ArgLimits,
    /// What it and its sub-agents may spend together.
    pub budget: Vec<Limit>,
}

/// What a request adds to narrow an agent's role.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The only tools that it may call. `None` leaves that to the role.
    pub tools: Option<Names>,
    /// They add to the role's.
    pub args: ArgLimits,
}

/// The most that may be spent on one meter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limit {
    /// `calls`, or a meter from a tool's `cost`.
    pub meter: Text,
    /// Inclusive.
    pub limit: Amount,
    /// The length of a sliding window. Without one, all that was ever spent counts.
    pub per: Option<Duration>,
    /// Where it is written. `None` for one in a request's budget.
    pub line: Option<PolicyLine>,
}

/// A role's or a scope's `args`. Every entry that names the called tool applies.
#[derive(Clone, Debug, Default)]
pub struct ArgLimits {
    all: Vec<ArgLimit>,
    /// Indexes into `all`.
    by_name: HashMap<Text, Vec<usize>>,
    by_glob: Vec<(Glob, Range<usize>)>,
    /// For a scope's. A role's are the operator's own, and may take as long as they need.
    max_work: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct ArgLimit {
    /// A name or a glob.
    pub tool: Text,
    pub argument: Text,
    /// `None` if the policy in force cannot compile them.
    pub bounds: Option<Bounds>,
    pub line: Option<PolicyLine>,
}

impl ArgLimits {
    /// The first argument that is outside its limits, or that cannot be shown to be inside them.
    pub fn breach(&self, called: &str, tool: &Tool, args: &Arguments, context: &Context) -> Option<(Text, Breach)> {
        let mut work_left = self.max_work;
        self.on(called)
            .find_map(|limit| Some((limit.argument.clone(), limit.breach(tool, args, context, &mut work_left)?)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.all.is_empty()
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
    pub(in crate::policy) fn has_patterns(&self, tool: &Tool, argument: &str) -> bool {
        let applies = |limit: &&ArgLimit| Glob::new(&limit.tool).is_ok_and(|glob| glob.matches(&tool.name));
        let mut limits = self.all.iter().filter(|limit| limit.argument == argument).filter(applies);
        limits.any(|limit| limit.bounds.as_ref().is_some_and(Bounds::has_patterns))
    }

    pub(in crate::policy) fn of_scope() -> Self {
        Self { max_work: Some(MAX_SCOPE_WORK), ..Self::default() }
    }

    /// Adds the limits that are written under one name or glob.
    pub(in crate::policy) fn add(&mut self, tools: Glob, limits: Vec<ArgLimit>) {
        let added = self.all.len()..self.all.len() + limits.len();
        self.all.extend(limits);
        match tools {
            Glob::Literal(name) => self.by_name.entry(name).or_default().extend(added),
            glob => self.by_glob.push((glob, added)),
        }
    }
}

impl ArgLimit {
    fn breach(&self, tool: &Tool, args: &Arguments, context: &Context, work_left: &mut Option<u64>) -> Option<Breach> {
        let breach = |message: &str| Some(Breach::new(message, self.line.clone()));
        let Some(bounds) = &self.bounds else { return breach("has a limit that no longer fits the policy") };
        let Some((index, spec)) = tool.spec(&self.argument) else {
            return breach("is limited, and this tool lacks it");
        };
        let Some(argument) = args.whole(index) else {
            let invalid = matches!(args.values.get(index), Some(Argument::Invalid));
            return breach(if invalid { "is limited, and cannot be read" } else { "is limited, so it must be given" });
        };
        if let Some(left) = work_left {
            let Some(rest) = left.checked_sub(bounds.work(spec.arg_type, argument)) else {
                return breach("is too large to be compared with so many patterns");
            };
            *left = rest;
        }
        let outside = bounds.membership_as(argument, spec.recursive, context);
        outside.or_else(|| bounds.range(argument)).or_else(|| bounds.count(argument.values().len()))
    }
}
