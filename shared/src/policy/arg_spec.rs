//! How a tool declares one argument.

use super::Target;
use super::bounds::Bounds;
use super::error::{Result, quoted};
use super::node::{Content, Entry, Node};
use super::sets::Compiler;
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::protocol::PolicyLine;
use crate::value::{ArgType, Place};

pub(super) const ARG_KEYS: &[&str] = &[
    "type",
    "optional",
    "default",
    "list",
    "max_items",
    "recursive",
    "unreadable",
    "target",
    "secret",
    "in",
    "not_in",
    "min",
    "max",
];

#[derive(Clone, Debug)]
pub struct ArgSpec {
    /// Dotted, for a field inside an object.
    pub name: Text,
    pub kind: ArgType,
    pub line: PolicyLine,
    pub list: bool,
    pub recursive: bool,
    /// A person answers for what cannot be read of a command, and patterns judge only the rest.
    pub asks_if_unreadable: bool,
    pub optional: bool,
    pub default: Option<Json>,
    pub targets: Vec<Target>,
    /// Its value must not be sent out by a later call.
    pub secret: bool,
    pub bounds: Bounds,
}

impl ArgSpec {
    pub(super) fn compile(entry: &Entry, compiler: &mut Compiler) -> Result<Self> {
        if entry.key.split('.').any(|part| part.is_empty() || part.contains(['*', '['])) {
            let advice = "write keys joined by dots, such as `items.price`; lists need no mark";
            return Err(entry.at.problem(format!("{} cannot be an argument's name", quoted(&entry.key)), advice));
        }
        if let Some(word) = entry.value.plain().filter(|word| ArgType::ALL.iter().any(|kind| kind.word() == *word)) {
            return Err(entry.value.expected("a mapping for an argument", format!("write {{type: {word}}}")));
        }
        let fields = entry.value.fields("an argument", ARG_KEYS)?.named_at(entry.at);
        let kind = fields.need("type", "text")?.choice("type", ArgType::ALL, ArgType::word)?;
        let unreadable = fields.read("unreadable", |node| node.choice("setting", &["match", "ask"], |word| word))?;
        let mut spec = Self {
            name: entry.key.clone(),
            kind,
            line: compiler.line(entry.at),
            list: fields.flag("list")?,
            recursive: fields.flag("recursive")?,
            asks_if_unreadable: unreadable == Some("ask"),
            optional: fields.flag("optional")?,
            default: fields.get("default").map(|node| as_json(node, kind)),
            targets: fields.read("target", |node| Target::compile_all(node, kind, compiler))?.unwrap_or_default(),
            secret: fields.flag("secret")?,
            bounds: Bounds::compile(&fields, compiler)?,
        };
        spec.bounds.recursive = spec.recursive;
        spec.bounds.check(kind, spec.may_be_several(), compiler)?;
        if kind == ArgType::Money {
            if fields.get("max").is_none() {
                return Err(entry
                    .at
                    .problem("money needs a `max`", "add the most that one call may move, such as `max: 500`"));
            }
            spec.bounds.refuse_negatives(entry.at, compiler);
        }
        if let Some(node) = fields.get("recursive").filter(|_| !matches!(kind, ArgType::Path | ArgType::Command)) {
            return Err(node.at.problem(format!("`recursive` means nothing for type {kind}"), "use `type: path`"));
        }
        if let Some(node) = fields.get("unreadable").filter(|_| kind != ArgType::Command) {
            return Err(node.at.problem(format!("`unreadable` means nothing for type {kind}"), "use `type: command`"));
        }
        if let Some((node, default)) = fields.get("default").zip(spec.default.as_ref()) {
            if node.is_null() {
                return Err(node.expected("a default", "write `optional: true` instead, or put `~` in quotes"));
            }
            let advice = "give the value that the tool uses when the argument is left out";
            let refused = |(_, why)| node.at.problem(format!("the default {why}"), advice);
            spec.read_leaf(default, &Place::default()).map_err(refused)?;
        }
        Ok(spec)
    }

    /// Whether it is a list, or may pass through one.
    pub fn may_be_several(&self) -> bool {
        self.list || self.name.contains('.')
    }
}

/// The type decides what a plain scalar means, so `default: 007` is text for a text argument.
fn as_json(node: &Node, kind: ArgType) -> Json {
    match &node.content {
        _ if node.is_null() => Json::Null,
        Content::List(items) => Json::List(items.iter().map(|item| as_json(item, kind)).collect()),
        Content::Mapping(entries) => {
            Json::Object(entries.iter().map(|entry| (entry.key.clone(), as_json(&entry.value, kind))).collect())
        }
        Content::Scalar { text, plain, .. } => {
            let typed = *plain && (kind.is_numeric() || matches!(kind, ArgType::Boolean | ArgType::Any));
            let number = || exact_decimal(text).map(|number| Json::Number(number.to_string().into()));
            let value = node.as_boolean().map(Json::Boolean).or_else(number).filter(|_| typed);
            value.unwrap_or_else(|| Json::Text(text.clone()))
        }
    }
}
