//! Tools: what each does, takes, costs and vouches for.

use super::budget::CALLS;
use super::error::{Result, quoted};
use super::node::{Content, Entry, Node};
use super::sets::Compiler;
use super::slips::Items;
use super::{ArgSpec, Vouch};
use crate::Text;
use crate::amount::Amount;
use crate::intent::Phrases;
use crate::protocol::{Effect, PolicyLine};
use crate::value::ArgType;

pub(super) const TOOL_KEYS: &[&str] = &[
    "effect",
    "description",
    "tags",
    "asked_by",
    "args",
    "other_args",
    "idempotency_key",
    "cost",
    "vouches",
    "secret",
    "approval",
    "for_session",
];
pub(super) const ESTIMATE_KEYS: &[&str] = &["estimate"];
const MAX_ARGS: usize = 256;

#[derive(Clone, Debug)]
pub struct Tool {
    /// A name or a glob.
    pub name: Text,
    /// Its place among the policy's tools.
    pub index: usize,
    pub line: PolicyLine,
    pub effect: Effect,
    pub description: Option<Text>,
    pub tags: Vec<Text>,
    pub asked_by: AskedBy,
    pub args: Vec<ArgSpec>,
    /// Whether it takes arguments that are not listed.
    pub other_args: bool,
    /// An index into `args`.
    pub idempotency_key: Option<usize>,
    /// By meter. The 1 on `calls` is not among them.
    pub costs: Vec<(Text, Cost)>,
    pub vouches: Vec<Vouch>,
    /// The paths of the result's fields that must not be sent out.
    pub secret: Vec<Text>,
    pub always_ask: bool,
    /// Whether an operator may lift its questions for the rest of a session.
    pub for_session: bool,
    /// The rules with a step that can select this tool, as indexes into the policy's.
    pub compositions: Vec<usize>,
    pub sequences: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AskedBy {
    Any,
    Phrases(Vec<Text>),
    Unstated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    Fixed(Amount),
    Estimate(Amount),
    /// An index into the tool's `args`.
    Argument(usize),
}

impl Tool {
    pub fn arg(&self, name: &str) -> Option<usize> {
        self.args.iter().position(|spec| spec.name == name)
    }

    /// What a user says to ask for the tool, or `None` if it needs no asking for. Each call builds them anew.
    pub fn phrases(&self) -> Option<Phrases> {
        match &self.asked_by {
            _ if self.effect == Effect::Read => None,
            AskedBy::Any => None,
            AskedBy::Phrases(phrases) => Some(Phrases::asked_by(phrases)),
            AskedBy::Unstated => Some(Phrases::from_tool(&self.name, self.description.as_deref())),
        }
    }

    pub(super) fn spec(&self, name: &str) -> Option<(usize, &ArgSpec)> {
        self.args.iter().enumerate().find(|(_, spec)| spec.name == name)
    }

    pub(super) fn compile(entry: &Entry, index: usize, compiler: &mut Compiler) -> Result<Self> {
        entry.refuse_several_names()?;
        let fields = entry.value.fields("a tool", TOOL_KEYS)?.named_at(entry.at);
        let other_args = fields.read("other_args", |node| node.choice("setting", &["allow", "deny"], |word| word))?;
        let mut tool = Self {
            name: entry.key.clone(),
            index,
            line: compiler.line(entry.at),
            effect: fields.need("effect", "write")?.choice("effect", Effect::ALL, Effect::word)?,
            description: fields.read("description", Node::text)?.cloned(),
            tags: fields.read("tags", |node| node.names(Items::Words))?.unwrap_or_default(),
            asked_by: fields.read("asked_by", asked_by)?.unwrap_or(AskedBy::Unstated),
            args: compile_args(fields.entries("args")?, compiler)?,
            other_args: other_args.map_or(fields.get("args").is_none(), |word| word == "allow"),
            idempotency_key: None,
            costs: Vec::new(),
            vouches: Vec::new(),
            secret: fields.read("secret", secret_fields)?.unwrap_or_default(),
            for_session: fields.read("for_session", Node::boolean)?.unwrap_or(true),
            always_ask: fields.read("approval", |node| node.choice("setting", &["always"], |word| word))?.is_some(),
            compositions: Vec::new(),
            sequences: Vec::new(),
        };
        tool.idempotency_key = fields.read("idempotency_key", |node| tool.key_argument(node))?;
        tool.costs = fields.entries("cost")?.iter().map(|entry| tool.cost(entry)).collect::<Result<_>>()?;
        tool.vouches = Vouch::compile_all(fields.entries("vouches")?, &tool, compiler)?;
        Ok(tool)
    }

    fn named_argument(&self, node: &Node) -> Result<(usize, &ArgSpec)> {
        let name = node.text()?;
        let names = self.args.iter().map(|spec| spec.name.as_str());
        self.spec(name).ok_or_else(|| node.at.unknown("argument", name, names, "declare it under the tool's `args`"))
    }

    fn key_argument(&self, node: &Node) -> Result<usize> {
        let (index, spec) = self.named_argument(node)?;
        if spec.list || spec.default.is_some() || spec.kind == ArgType::Boolean {
            let cause = format!("{} cannot tell one call from another", quoted(&spec.name));
            return Err(node.at.problem(cause, "an idempotency key is one value with no default, usually text"));
        }
        Ok(index)
    }

    fn cost(&self, Entry { key: meter, at, value, .. }: &Entry) -> Result<(Text, Cost)> {
        if meter == CALLS {
            return Err(at.problem("every call costs 1 on `calls`", "choose another name for this meter"));
        }
        let cost = match &value.content {
            Content::Mapping(_) => {
                Cost::Estimate(value.fields("a cost", ESTIMATE_KEYS)?.need("estimate", "100")?.amount()?)
            }
            Content::Scalar { text, .. } if text.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c)) => {
                Cost::Fixed(value.amount()?)
            }
            _ => Cost::Argument(self.cost_argument(value)?),
        };
        Ok((meter.clone(), cost))
    }

    fn cost_argument(&self, node: &Node) -> Result<usize> {
        let (index, spec) = self.named_argument(node)?;
        let name = quoted(&spec.name);
        if !spec.kind.is_numeric() {
            let cause = format!("{name} cannot be a cost: its type is {}", spec.kind);
            return Err(node.at.problem(cause, "make it money, number or integer"));
        }
        if spec.optional && spec.default.is_none() {
            let cause = format!("{name} cannot be a cost: a call that left it out would be free");
            return Err(node.at.problem(cause, "remove its `optional`, or give it a `default`"));
        }
        Ok(index)
    }
}

fn asked_by(node: &Node) -> Result<AskedBy> {
    match &node.content {
        Content::Scalar { text, .. } if text == "any" => Ok(AskedBy::Any),
        Content::List(phrases) if !phrases.is_empty() => node.names(Items::Phrases).map(AskedBy::Phrases),
        _ => {
            node.checked_items(Items::Phrases)?;
            Err(node.expected("`any` or some phrases", "write a list of what a user would say, such as [pay, settle]"))
        }
    }
}

fn secret_fields(node: &Node) -> Result<Vec<Text>> {
    if node.as_boolean().is_some() {
        return Err(node.expected("fields of the result", "write such as [token], or [.] for the whole result"));
    }
    // Written as for jq or JSONPath, it would name no field and keep nothing secret.
    let is_foreign =
        |path: &str| path != "." && (path.starts_with('.') || path.starts_with("$.") || path.contains('['));
    match node.checked_items(Items::Phrases)?.iter().find(|item| item.unquoted_text().is_some_and(is_foreign)) {
        Some(item) => Err(item.expected(
            "keys joined by dots",
            "write such as `items.token`, since lists need no mark; or put it in quotes if those are the keys",
        )),
        None => node.names(Items::Phrases),
    }
}

fn compile_args(entries: &[Entry], compiler: &mut Compiler) -> Result<Vec<ArgSpec>> {
    if let Some(entry) = entries.get(MAX_ARGS) {
        return Err(entry.at.problem(format!("a tool may list {MAX_ARGS} arguments"), "use `other_args: allow`"));
    }
    let args = entries.iter().map(|entry| ArgSpec::compile(entry, compiler)).collect::<Result<Vec<_>>>()?;
    for entry in entries {
        let holds =
            |outer: &&ArgSpec| entry.key.strip_prefix(outer.name.as_str()).is_some_and(|it| it.starts_with('.'));
        if let Some(outer) = args.iter().filter(holds).find(|outer| outer.kind != ArgType::Any) {
            let cause = format!("{} has type {}, so it has no fields", quoted(&outer.name), outer.kind);
            return Err(entry.at.problem(cause, "list only its fields, or give it `type: any`"));
        }
    }
    Ok(args)
}
