//! Steps: how a rule selects calls.

use super::catalog::specs_named;
use super::error::Result;
use super::node::{Entry, Node};
use super::role::role_names;
use super::sets::Compiler;
use super::slips::Items;
use super::{Arguments, Policy, Tool};
use crate::Text;
use crate::matcher::{Context, Matcher, Names, Truth};
use crate::protocol::Effect;

/// Any other key of a step names an argument.
pub(super) const STEP_KEYS: &[&str] = &["action", "effect", "tag", "role"];
const RESERVED_KEYS: &[&str] = &["outcome", "result", "not"];

/// Selects the calls that any of its alternatives does.
#[derive(Clone, Debug)]
pub struct Step(Vec<Selector>);

#[derive(Clone, Debug)]
struct Selector {
    /// The sorted indexes of the tools that `action`, `effect` and `tag` leave.
    tools: Vec<usize>,
    /// A tool that is declared by a glob is called by many names, of which this may select some.
    action: Option<Names>,
    roles: Option<Vec<Text>>,
    args: Vec<(Text, Matcher)>,
}

pub(super) struct Case<'a> {
    selector: &'a Selector,
    pub tool: &'a Tool,
}

/// A call, as a step sees it.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub called: &'a str,
    pub tool: &'a Tool,
    pub role: &'a str,
    pub args: &'a Arguments,
    pub context: Context<'a>,
}

impl Step {
    /// Whether the call may be one of these: what cannot be compared counts, and one item of a list is enough.
    pub fn prohibits(&self, call: &Candidate) -> bool {
        self.selects(call, |name, matcher| {
            answers(call, name, matcher).is_none_or(|mut answers| answers.any(|answer| answer != Truth::No))
        })
    }

    /// Whether the call is certainly one of these, with every item of a list. An empty list shows nothing.
    pub fn permits(&self, call: &Candidate) -> bool {
        self.selects(call, |name, matcher| answers(call, name, matcher).and_then(Truth::agreed) == Some(Truth::Yes))
    }

    /// The indexes of the tools that it can select. One may come twice.
    pub fn tools(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|selector| selector.tools.iter().copied())
    }

    /// Each tool that it can select, with the alternative that does.
    pub(super) fn cases<'a>(&'a self, tools: &'a [Tool]) -> impl Iterator<Item = Case<'a>> {
        self.0.iter().flat_map(|selector| {
            selector.tools.iter().filter_map(|index| tools.get(*index)).map(move |tool| Case { selector, tool })
        })
    }

    /// Whether it judges this argument of this tool.
    pub(super) fn looks_at(&self, tool: &Tool, argument: &str) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && it.args.iter().any(|(name, _)| name == argument))
    }

    pub(crate) fn judges_arguments_of(&self, tool: &Tool) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && !it.args.is_empty())
    }

    pub(crate) fn asks_about(&self, kinds: &[&Text]) -> bool {
        self.0.iter().flat_map(|it| &it.args).any(|(_, matcher)| matcher.asks_about(kinds))
    }

    pub(super) fn takes_all(&self, tool: &Tool) -> bool {
        self.0.iter().any(|it| it.tools.contains(&tool.index) && it.roles.is_none() && it.args.is_empty())
    }

    fn selects(&self, call: &Candidate, meets: impl Fn(&str, &Matcher) -> bool) -> bool {
        self.0.iter().any(|selector| {
            selector.tools.binary_search(&call.tool.index).is_ok()
                && selector.action.as_ref().is_none_or(|names| names.contains(call.called))
                && selector.roles.as_ref().is_none_or(|roles| roles.iter().any(|role| role == call.role))
                && selector.args.iter().all(|(name, matcher)| meets(name, matcher))
        })
    }
}

impl Case<'_> {
    pub fn admits_role(&self, role: &Text) -> bool {
        self.selector.roles.as_ref().is_none_or(|roles| roles.contains(role))
    }

    /// Whether it asks for a number that the tool never takes. One that is left out would still meet a prohibition.
    pub fn is_out_of_range(&self) -> bool {
        self.selector.args.iter().any(|(name, matcher)| {
            self.tool.spec(name).is_some_and(|(_, spec)| !spec.optional && spec.bounds.excludes(matcher))
        })
    }
}

fn answers(call: &Candidate, name: &str, matcher: &Matcher) -> Option<impl Iterator<Item = Truth>> {
    let (index, spec) = call.tool.spec(name)?;
    Some(call.args.whole(index)?.values().iter().map(|value| matcher.judge(value, spec.recursive, &call.context)))
}

impl Policy {
    pub(super) fn step(&self, node: &Node, compiler: &mut Compiler) -> Result<Step> {
        let selectors = some(node)?.iter().map(|node| self.selector(node, compiler));
        selectors.collect::<Result<_>>().map(Step)
    }

    fn selector(&self, node: &Node, compiler: &mut Compiler) -> Result<Selector> {
        if let Ok(name) = node.text() {
            return Err(node.expected("a step", format!("write {{action: {name}}}")));
        }
        let entries = node.entries("a step")?;
        if entries.is_empty() {
            return Err(node.at.problem("this step says nothing", "write {action: \"*\"} to select every call"));
        }
        let get = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let (action, mut tools) = match get("action") {
            Some(node) => (Some(some(node).and_then(|_| self.tool_names(node))?), self.tools_listed(node)?),
            None => (None, self.tools.iter().collect()),
        };
        if let Some(node) = get("effect") {
            let effects = some(node)
                .and(node.checked_items(Items::Words))?
                .iter()
                .map(|item| item.choice("effect", Effect::ALL, Effect::word));
            let effects = effects.collect::<Result<Vec<_>>>()?;
            tools.retain(|tool| effects.contains(&tool.effect));
        }
        if let Some(node) = get("tag") {
            let tags = some(node)
                .and(node.checked_items(Items::Phrases))?
                .iter()
                .map(|item| self.tag(item))
                .collect::<Result<Vec<_>>>()?;
            tools.retain(|tool| tool.tags.iter().any(|tag| tags.contains(&tag)));
        }
        if tools.is_empty() {
            return Err(node.at.problem("no tool fits this step", "compare it with the tools' `effect` and `tags`"));
        }
        let roles = get("role").map(|node| some(node).and_then(|_| role_names(node, &self.role_names))).transpose()?;
        let conditions = entries.iter().filter(|entry| !STEP_KEYS.contains(&entry.key.as_str()));
        let args = conditions.map(|entry| condition(entry, &tools, compiler)).collect::<Result<_>>()?;
        let mut tools: Vec<usize> = tools.iter().map(|tool| tool.index).collect();
        tools.sort_unstable();
        tools.dedup();
        Ok(Selector { tools, action, roles, args })
    }

    fn tag<'a>(&self, node: &'a Node) -> Result<&'a Text> {
        let tag = node.text()?;
        let declared = self.tools.iter().flat_map(|tool| &tool.tags).map(Text::as_str);
        if !declared.clone().any(|declared| declared == tag) {
            return Err(node.at.unknown("tag", tag, declared, "add it to a tool's `tags`"));
        }
        Ok(tag)
    }
}

fn condition(
    Entry { key, at, value, .. }: &Entry,
    tools: &[&Tool],
    compiler: &mut Compiler,
) -> Result<(Text, Matcher)> {
    if RESERVED_KEYS.contains(&key.as_str()) {
        return Err(
            at.problem(format!("`{key}` is reserved in a step"), format!("for an argument, write `args.{key}`"))
        );
    }
    let name = key.strip_prefix("args.").unwrap_or(key);
    let specs = specs_named(tools, name, *at).map_err(|_| {
        let names = tools.iter().flat_map(|tool| &tool.args).map(|spec| spec.name.as_str());
        let choices = names.chain(STEP_KEYS.iter().copied());
        at.unknown("argument or key", name, choices, "declare it under the tool's `args`")
    })?;
    let matcher = some(value).and_then(|_| compiler.matcher(value))?;
    for spec in specs {
        compiler.check(&matcher, spec.kind, value.at)?;
    }
    Ok((name.into(), matcher))
}

fn some(node: &Node) -> Result<&[Node]> {
    let items = Some(node.one_or_many()).filter(|items| !items.is_empty());
    items.ok_or_else(|| node.at.problem("an empty list selects no call", "fill it in, or remove the rule"))
}
