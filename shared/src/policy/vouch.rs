//! One item of a tool's `vouches`: a field of its result, and what must hold for the field to count.

use super::error::{Result, quoted};
use super::node::{Content, Entry, Node};
use super::sets::{Compiler, kind_in};
use super::slips::Items;
use super::{ArgSpec, Tool};
use crate::Text;
use crate::json::Json;
use crate::matcher::{Context, Matcher, NothingKnown, Truth};
use crate::value::{ArgType, Place, Value};

pub(super) const VOUCH_KEYS: &[&str] = &["field", "keys", "text", "if", "if_named"];

#[derive(Clone, Debug)]
pub struct Vouch {
    pub kind: Text,
    pub takes: Takes,
    /// The path to the objects that hold the field. Conditions read other fields of the same object.
    record: Text,
    field: Text,
    conditions: Vec<(Text, Matcher)>,
    if_named: Option<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// The field's value.
    Field,
    /// The keys of an object.
    Keys,
    /// Whatever stands whole in a text.
    Text,
}

/// Where to find what the user would call a record.
#[derive(Clone, Debug)]
enum Label {
    Field(Text),
    Argument(Text),
}

/// A text that a result vouches for.
#[derive(Clone, Copy, Debug)]
pub struct Vouched<'a> {
    pub text: &'a Text,
    /// It counts only once the user has named this.
    pub label: Option<&'a Text>,
}

impl Vouch {
    pub fn find<'a>(&self, args: &'a Json, result: &'a Json) -> Vec<Vouched<'a>> {
        let mut found = Vec::new();
        result.each_at(&self.record, &mut |record| {
            let label = match &self.if_named {
                None => None,
                Some(Label::Field(path)) => only_scalar(record, path),
                Some(Label::Argument(name)) => only_scalar(args, name),
            };
            if label.is_some() != self.if_named.is_some() || !self.conditions.iter().all(|it| is_met(it, record)) {
                return;
            }
            record.each_at(&self.field, &mut |value| match self.takes {
                Takes::Keys => found.extend(value.members().iter().map(|(text, _)| Vouched { text, label })),
                Takes::Field | Takes::Text => found.extend(value.scalar().map(|text| Vouched { text, label })),
            });
        });
        found
    }

    pub(super) fn compile_all(entries: &[Entry], tool: &Tool, compiler: &mut Compiler) -> Result<Vec<Self>> {
        let mut vouches = Vec::new();
        for entry in entries {
            for item in entry.value.checked_items(Items::Phrases)? {
                vouches.push(Self::compile(&entry.key, item, &tool.args, compiler)?);
            }
        }
        Ok(vouches)
    }

    fn compile(kind: &Text, node: &Node, args: &[ArgSpec], compiler: &mut Compiler) -> Result<Self> {
        let plain = |takes, path: Text| {
            let (record, field) = path.rsplit_once('.').unwrap_or(("", &path));
            let (record, field) = (record.into(), field.into());
            Self { kind: kind.clone(), takes, record, field, conditions: Vec::new(), if_named: None }
        };
        if !matches!(node.content, Content::Mapping(_)) {
            return Ok(plain(Takes::Field, node.name()?));
        }
        let fields = node.fields("an item of `vouches`", VOUCH_KEYS)?;
        let forms = [("field", Takes::Field), ("keys", Takes::Keys), ("text", Takes::Text)];
        let given: Vec<_> = forms.into_iter().filter_map(|(key, takes)| Some((takes, fields.get(key)?))).collect();
        let [(takes, path)] = given.as_slice() else {
            let advice = "write such as {field: id, if_named: title}";
            return Err(node.at.problem("this needs exactly one of `field`, `keys` and `text`", advice));
        };
        let conditions = fields.entries("if")?.iter().map(|entry| condition(entry, compiler)).collect::<Result<_>>()?;
        let if_named = fields.read("if_named", |node| label(node, args))?;
        Ok(Self { conditions, if_named, ..plain(*takes, path.name()?) })
    }
}

fn condition(entry: &Entry, compiler: &mut Compiler) -> Result<(Text, Matcher)> {
    if entry.key.starts_with("args.") {
        let cause = format!("`if` reads the result, and {} is an argument", quoted(&entry.key));
        return Err(entry.at.problem(cause, "name a field of the result, or use `if_named`"));
    }
    let matcher = compiler.matcher(&entry.value)?;
    if kind_in(&matcher).is_some() {
        return Err(entry.value.at.problem("`if` cannot refer to a kind", "list the values, or name a set"));
    }
    compiler.check(&matcher, ArgType::Text, entry.value.at)?;
    Ok((entry.key.clone(), matcher))
}

fn label(node: &Node, args: &[ArgSpec]) -> Result<Label> {
    let path = node.name()?;
    let names = || args.iter().map(|spec| spec.name.as_str());
    match path.strip_prefix("args.") {
        None => Ok(Label::Field(path)),
        Some(name) if names().any(|declared| declared == name) => Ok(Label::Argument(name.into())),
        Some(name) => Err(node.at.unknown("argument", name, names(), "declare it under the tool's `args`")),
    }
}

fn is_met((path, matcher): &(Text, Matcher), record: &Json) -> bool {
    let context = Context { place: Place::default(), known: &NothingKnown };
    let mut values = Vec::new();
    record.each_at(path, &mut |value| values.push(value));
    let text = match values.as_slice() {
        [Json::Boolean(flag)] => Text::new_static(if *flag { "true" } else { "false" }),
        [Json::Text(text) | Json::Number(text)] => text.clone(),
        _ => return false,
    };
    // As plain text, `x@evil.test, y@example.com` would match `*@example.com`.
    let kind = if text.contains('@') { ArgType::Email } else { ArgType::Text };
    let value = Value::from_known(kind, &text, &context.place);
    value.is_some_and(|value| matcher.judge(&value, false, &context) == Truth::Yes)
}

fn only_scalar<'a>(json: &'a Json, path: &str) -> Option<&'a Text> {
    let (mut first, mut count) = (None, 0);
    json.each_at(path, &mut |value| (first, count) = (first.or(value.scalar()), count + 1));
    first.filter(|_| count == 1)
}
