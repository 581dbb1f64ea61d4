//! Compiles the declaration of an argument, with its targets and its bounds.

use rust_decimal::Decimal;

use super::matchers::{Compiler, WrittenMatcher};
use crate::amount::exact_decimal;
use crate::intent::Part;
use crate::json::Json;
use crate::policy::compiled::{Aim, ArgSpec, Bound, Bounds, Target};
use crate::policy::keys::{ARGUMENT, Fields, TARGET, UNREADABLE_SETTINGS};
use crate::policy::syntax::{MapEntry, Node, NodeContent, Position, Result, quoted};
use crate::value::{ArgType, JsonForm, Place};

pub(super) fn argument(entry: &MapEntry, compiler: &mut Compiler) -> Result<ArgSpec> {
    if entry.key.split('.').any(|part| part.is_empty() || part.contains(['*', '['])) {
        let advice = "write keys joined by dots, such as `items.price`; lists need no mark";
        return Err(entry.at.problem(format!("{} cannot be an argument's name", quoted(&entry.key)), advice));
    }
    if let Some(word) = entry.value.plain().filter(|word| ArgType::ALL.iter().any(|it| it.word() == *word)) {
        return Err(entry.value.expected("a mapping for an argument", format!("write {{type: {word}}}")));
    }
    let fields = ARGUMENT.read_named(entry)?;
    let arg_type = fields.need("type", "text")?.choice("type", ArgType::ALL)?;
    let unreadable = fields.read("unreadable", |node| node.choice("setting", UNREADABLE_SETTINGS))?;
    let mut spec = ArgSpec {
        name: entry.key.clone(),
        arg_type,
        line: compiler.line(entry.at),
        list: fields.flag("list")?,
        recursive: fields.flag("recursive")?,
        asks_if_unreadable: unreadable == Some("ask"),
        optional: fields.flag("optional")?,
        default: fields.get("default").map(|node| as_json(node, arg_type)),
        targets: fields.read("target", |node| targets(node, arg_type, compiler))?.unwrap_or_default(),
        under: fields.read("under", Node::name)?,
        secret: fields.flag("secret")?,
        bounds: Bounds::default(),
    };
    spec.bounds = Bounds { recursive: spec.recursive, ..bounds(&fields, &[&spec], compiler)? };
    if arg_type.properties().is_money {
        if spec.bounds.max.is_none() {
            let advice = "add the most that one call may move, such as `max: 500`";
            return Err(entry.at.problem("money needs a `max`", advice));
        }
        spec.bounds.min.get_or_insert_with(|| Bound { limit: Decimal::ZERO, line: compiler.line_if_any(entry.at) });
    }
    let is_whole_name = matches!(arg_type, ArgType::Text | ArgType::Any)
        && matches!(spec.targets.as_slice(), [Target { aim: Aim::Value, .. }]);
    if let Some(node) = fields.get("under").filter(|_| !is_whole_name) {
        return Err(node.at.problem("`under` is for a name that is a target", "use `type: text` and `target: KIND`"));
    }
    refuse_keys_without_effect(&fields, arg_type)?;
    fields.read("default", |node| check_default(node, &spec))?;
    Ok(spec)
}

fn refuse_keys_without_effect(fields: &Fields, arg_type: ArgType) -> Result<()> {
    let keys = [
        ("recursive", arg_type.names_files(), ArgType::Path),
        ("unreadable", arg_type.properties().may_be_unreadable, ArgType::Command),
    ];
    for (key, applies, suggested) in keys {
        if let Some(node) = fields.get(key).filter(|_| !applies) {
            let cause = format!("`{key}` means nothing for type {arg_type}");
            return Err(node.at.problem(cause, format!("use `type: {suggested}`")));
        }
    }
    Ok(())
}

fn check_default(node: &Node, spec: &ArgSpec) -> Result<()> {
    if node.is_null() {
        return Err(node.expected("a default", "write `optional: true` instead, or put `~` in quotes"));
    }
    let Some(Err(malformed)) = spec.default.as_ref().map(|default| spec.read_leaf(default, &Place::default())) else {
        return Ok(());
    };
    let advice = "give the value that the tool uses when the argument is left out";
    Err(node.at.problem(format!("the default {}", malformed.message), advice))
}

/// The type decides what a plain scalar means, so `default: 007` is text for a text argument.
fn as_json(node: &Node, arg_type: ArgType) -> Json {
    node.to_json_with(&|scalar, text, plain| {
        let typed = plain && arg_type.form() != JsonForm::String;
        let number = || exact_decimal(text).map(|number| Json::Number(number.to_string().into()));
        let value = scalar.as_boolean().map(Json::Boolean).or_else(number).filter(|_| typed);
        value.unwrap_or_else(|| Json::Text(text.clone()))
    })
}

fn targets(node: &Node, arg_type: ArgType, compiler: &mut Compiler) -> Result<Vec<Target>> {
    if arg_type.form() == JsonForm::Boolean {
        return Err(node.at.problem("a boolean cannot be a target", "put `target` on what names who or where"));
    }
    let NodeContent::Mapping(entries) = &node.content else {
        let kind = node.name()?;
        compiler.declare_kind(&kind, arg_type);
        return Ok(vec![Target { aim: Aim::Value, kind }]);
    };
    TARGET.read(node)?;
    if entries.is_empty() {
        return Err(node.at.problem("this `target` names nothing", "write a kind, or such as {links: page}"));
    }
    entries.iter().map(|entry| target(entry, arg_type, compiler)).collect()
}

fn target(entry: &MapEntry, arg_type: ArgType, compiler: &mut Compiler) -> Result<Target> {
    let (aim, needs, judged_as) = match entry.key.as_str() {
        "site" => (Aim::Site, ArgType::Url, ArgType::Url),
        "links" => (Aim::Each(Part::Links), ArgType::Text, ArgType::Url),
        "addresses" => (Aim::Each(Part::Addresses), ArgType::Text, ArgType::Email),
        _ => (Aim::Each(Part::Words), ArgType::Text, ArgType::Text),
    };
    if arg_type != needs {
        let cause = format!("`{}` means nothing for type {arg_type}", entry.key);
        return Err(entry.at.problem(cause, format!("use `type: {needs}`, or write the kind alone")));
    }
    let kind = entry.value.name()?;
    compiler.declare_kind(&kind, judged_as);
    Ok(Target { aim, kind })
}

/// Compiles the bounds among these fields, and refuses those that mean nothing for one of the arguments they are on.
pub(super) fn bounds(fields: &Fields, specs: &[&ArgSpec], compiler: &mut Compiler) -> Result<Bounds> {
    let written = WrittenBounds::read(fields, compiler)?;
    specs.iter().try_for_each(|spec| written.check(spec, compiler))?;
    let matcher = |bound: Written<WrittenMatcher>| Written { limit: bound.limit.matcher, at: bound.at };
    Ok(Bounds {
        within: written.within.map(|bound| matcher(bound).compile(compiler)),
        outside: written.outside.map(|bound| matcher(bound).compile(compiler)),
        min: written.min.map(|bound| bound.compile(compiler)),
        max: written.max.map(|bound| bound.compile(compiler)),
        max_items: written.max_items.map(|bound| bound.compile(compiler)),
        recursive: false,
    })
}

/// Bounds that have yet to be checked against a type.
struct WrittenBounds {
    within: Option<Written<WrittenMatcher>>,
    outside: Option<Written<WrittenMatcher>>,
    min: Option<Written<Decimal>>,
    max: Option<Written<Decimal>>,
    max_items: Option<Written<u32>>,
}

struct Written<T> {
    limit: T,
    at: Position,
}

impl WrittenBounds {
    fn read(fields: &Fields, compiler: &Compiler) -> Result<Self> {
        let bounds = Self {
            within: Written::read(fields, "in", |node| compiler.matcher(node))?,
            outside: Written::read(fields, "not_in", |node| compiler.matcher(node))?,
            min: Written::read(fields, "min", Node::decimal)?,
            max: Written::read(fields, "max", Node::decimal)?,
            max_items: Written::read(fields, "max_items", Node::count)?,
        };
        match (&bounds.min, &bounds.max) {
            (Some(min), Some(max)) if min.limit > max.limit => {
                Err(min.at.problem("`min` is above `max`, so no value can pass", "swap them, or correct one"))
            }
            _ => Ok(bounds),
        }
    }

    fn check(&self, spec: &ArgSpec, compiler: &mut Compiler) -> Result<()> {
        let arg_type = spec.arg_type;
        for bound in self.within.iter().chain(&self.outside) {
            compiler.check(&bound.limit, arg_type)?;
        }
        for bound in self.min.iter().chain(&self.max) {
            if !arg_type.is_numeric() {
                let cause = format!("`min` and `max` bound numbers, and this argument's type is {arg_type}");
                return Err(bound.at.problem(cause, "make it integer, number or money"));
            }
            if arg_type.properties().is_money && bound.limit < Decimal::ZERO {
                return Err(bound.at.problem("money is never below 0", "use `type: number` for a signed quantity"));
            }
        }
        match &self.max_items {
            Some(most) if !spec.may_be_several() => {
                Err(most.at.problem("`max_items` needs a list", "give the argument `list: true`"))
            }
            _ => Ok(()),
        }
    }
}

impl<T> Written<T> {
    fn read(fields: &Fields, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Option<Self>> {
        fields.read(key, |node| Ok(Self { limit: read(node)?, at: node.at }))
    }

    fn compile(self, compiler: &Compiler) -> Bound<T> {
        Bound { limit: self.limit, line: compiler.line_if_any(self.at) }
    }
}
