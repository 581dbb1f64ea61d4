//! Compiles a tool, with its costs and what it vouches for.

use super::arguments::argument;
use super::declared::named_argument;
use super::deeds::declared_deed;
use super::expressions::expression;
use super::facts::fact_source;
use super::matchers::Compiler;
use super::settings::approvers;
use crate::Text;
use crate::expression::{Expected, FactKind};
use crate::policy::compiled::{ArgSpec, AskedBy, CALLS, Cost, FieldTest, IdempotencyKey, Label, Takes, Tool, Vouch};
use crate::policy::keys::{APPROVAL_SETTINGS, COST, Fields, KEY_GROUPINGS, OTHER_ARGS_SETTINGS, TOOL, VOUCH};
use crate::policy::syntax::{Items, MapEntry, Node, NodeContent, Result, quoted, refuse_several_names};
use crate::protocol::Effect;
use crate::value::{ArgType, JsonForm, Programs};

const MAX_ARGS: usize = 256;

/// Its lists of rules are left empty, since rules are compiled later.
pub(super) fn tool(
    entry: &MapEntry,
    index: usize,
    programs: &Programs,
    kinds: &[FactKind],
    compiler: &mut Compiler,
) -> Result<Tool> {
    refuse_several_names(entry)?;
    let fields = TOOL.read_named(entry)?;
    let other_args = fields.read("other_args", |node| node.choice("setting", OTHER_ARGS_SETTINGS))?;
    let mut tool = Tool {
        name: entry.key.clone(),
        index,
        line: compiler.line(entry.at),
        effect: fields.need("effect", "write")?.choice("effect", Effect::ALL)?,
        description: fields.read("description", Node::text)?.cloned(),
        tags: fields.read("tags", |node| Items::Words.names(node))?.unwrap_or_default(),
        asked_by: fields.read("asked_by", asked_by)?.unwrap_or(AskedBy::Unstated),
        args: arguments(fields.entries("args")?, compiler)?,
        other_args: other_args.map_or(fields.get("args").is_none(), |word| word != "deny"),
        asks_about_other_args: other_args == Some("ask"),
        undoable: fields.flag("undoable")?,
        idempotency_key: None,
        costs: Vec::new(),
        cost_expressions: Vec::new(),
        vouches: Vec::new(),
        facts: Vec::new(),
        secret: fields.read("secret", secret_fields)?.unwrap_or_default(),
        for_session: fields.read("for_session", Node::boolean)?.unwrap_or(true),
        always_ask: fields.read("approval", |node| node.choice("setting", APPROVAL_SETTINGS))?.is_some(),
        approvers: approvers(&fields)?,
        does: Vec::new(),
        programs: programs.clone(),
        compositions: Vec::new(),
        sequences: Vec::new(),
        conditions: Vec::new(),
    };
    if let Some(node) = fields.get("undoable").filter(|_| tool.undoable && tool.effect != Effect::Write) {
        let cause = format!("`undoable` is for a write, and this tool's effect is {}", tool.effect);
        return Err(node.at.problem(cause, "remove it; `asked_by: any` lets a tool run unasked in every session"));
    }
    tool.idempotency_key = idempotency_key(&fields, &tool)?;
    fields.entries("cost")?.iter().try_for_each(|entry| add_cost(entry, &mut tool, kinds, compiler))?;
    tool.vouches = vouches(fields.entries("vouches")?, &tool.args, compiler)?;
    tool.facts = fields.entries("facts")?.iter().map(|it| fact_source(it, &tool, kinds)).collect::<Result<_>>()?;
    for item in fields.read("does", |node| Items::Words.read(node))?.unwrap_or_default() {
        tool.does.push(declared_deed(item, &tool.args, compiler)?);
    }
    Ok(tool)
}

fn asked_by(node: &Node) -> Result<AskedBy> {
    match &node.content {
        NodeContent::Scalar { text, .. } if text == "any" => Ok(AskedBy::Any),
        NodeContent::List(phrases) if !phrases.is_empty() => Items::Phrases.names(node).map(AskedBy::Phrases),
        _ => {
            Items::Phrases.read(node)?;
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
    match Items::Phrases.read(node)?.iter().find(|item| item.unquoted_text().is_some_and(is_foreign)) {
        Some(item) => Err(item.expected(
            "keys joined by dots",
            "write such as `items.token`, since lists need no mark; or put it in quotes if those are the keys",
        )),
        None => Items::Phrases.names(node),
    }
}

fn arguments(entries: &[MapEntry], compiler: &mut Compiler) -> Result<Vec<ArgSpec>> {
    if let Some(entry) = entries.get(MAX_ARGS) {
        return Err(entry.at.problem(format!("a tool may list {MAX_ARGS} arguments"), "use `other_args: allow`"));
    }
    let args = entries.iter().map(|entry| argument(entry, compiler)).collect::<Result<Vec<_>>>()?;
    for entry in entries {
        entry.value.get("under").map(|node| named_argument(node.text()?, node.at, &args)).transpose()?;
        let holds =
            |outer: &&ArgSpec| entry.key.strip_prefix(outer.name.as_str()).is_some_and(|it| it.starts_with('.'));
        if let Some(outer) = args.iter().filter(holds).find(|outer| outer.arg_type.form() != JsonForm::Any) {
            let cause = format!("{} has type {}, so it has no fields", quoted(&outer.name), outer.arg_type);
            return Err(entry.at.problem(cause, "list only its fields, or give it `type: any`"));
        }
    }
    Ok(args)
}

fn idempotency_key(fields: &Fields, tool: &Tool) -> Result<Option<IdempotencyKey>> {
    let by = fields.read("idempotency_by", |node| node.choice("grouping", KEY_GROUPINGS))?;
    if by.is_some() {
        fields.need("idempotency_key", "invoice")?;
    }
    let arguments = fields.read("idempotency_key", |node| key_arguments(node, tool))?;
    Ok(arguments.map(|arguments| IdempotencyKey { arguments, by_subject: by != Some("all") }))
}

fn key_arguments(node: &Node, tool: &Tool) -> Result<Vec<usize>> {
    let items = node.one_or_many();
    if items.is_empty() {
        return Err(node.at.problem("this idempotency key is empty", "name the arguments that identify one action"));
    }
    let is_weak = |spec: &ArgSpec| spec.default.is_some() || spec.arg_type.form() == JsonForm::Boolean;
    let mut named: Vec<(usize, &ArgSpec)> = Vec::new();
    for item in items {
        let (index, spec) = named_argument(item.text()?, item.at, &tool.args)?;
        if named.iter().any(|(earlier, _)| *earlier == index) {
            return Err(item.at.problem(format!("{} is listed twice", quoted(&spec.name)), "remove one"));
        }
        named.push((index, spec));
        if spec.list || named.len() == items.len() && named.iter().all(|(_, spec)| is_weak(spec)) {
            let cause = format!("{} cannot tell one call from another", quoted(&spec.name));
            return Err(item.at.problem(cause, "an idempotency key is one value with no default, usually text"));
        }
    }
    named.sort_by_key(|(_, spec)| &spec.name);
    Ok(named.into_iter().map(|(index, _)| index).collect())
}

fn add_cost(entry: &MapEntry, tool: &mut Tool, kinds: &[FactKind], compiler: &Compiler) -> Result<()> {
    let MapEntry { key: meter, at, value, .. } = entry;
    if meter == CALLS {
        return Err(at.problem("every call costs 1 on `calls`", "choose another name for this meter"));
    }
    let cost = match &value.content {
        NodeContent::Mapping(_) => {
            let fields = COST.read(value)?;
            match (fields.get("estimate"), fields.get("compute")) {
                (Some(estimate), None) => Cost::Estimate(estimate.amount()?),
                (None, Some(source)) => {
                    let program = expression(source, &[], &[&*tool], kinds, Expected::Number, compiler)?;
                    tool.cost_expressions.push(program);
                    Cost::Computed(tool.cost_expressions.len() - 1)
                }
                _ => {
                    let advice = "write such as {estimate: 100}, or {compute: \"args.count * 0.25\"}";
                    return Err(value.at.problem("this needs exactly one of `estimate` and `compute`", advice));
                }
            }
        }
        NodeContent::Scalar { text, .. } if text.starts_with(|c: char| c.is_ascii_digit() || "-.".contains(c)) => {
            Cost::Fixed(value.amount()?)
        }
        _ => Cost::Argument(cost_argument(value, tool)?),
    };
    tool.costs.push((meter.clone(), cost));
    Ok(())
}

fn cost_argument(node: &Node, tool: &Tool) -> Result<usize> {
    let (index, spec) = named_argument(node.text()?, node.at, &tool.args)?;
    let name = quoted(&spec.name);
    if !spec.arg_type.is_numeric() {
        let cause = format!("{name} cannot be a cost: its type is {}", spec.arg_type);
        return Err(node.at.problem(cause, "make it money, number or integer"));
    }
    if spec.optional && spec.default.is_none() {
        let cause = format!("{name} cannot be a cost: a call that left it out would be free");
        return Err(node.at.problem(cause, "remove its `optional`, or give it a `default`"));
    }
    Ok(index)
}

fn vouches(entries: &[MapEntry], args: &[ArgSpec], compiler: &mut Compiler) -> Result<Vec<Vouch>> {
    let mut vouches = Vec::new();
    for entry in entries {
        for item in Items::Phrases.read(&entry.value)? {
            vouches.push(vouch(&entry.key, item, args, compiler)?);
        }
    }
    Ok(vouches)
}

fn vouch(kind: &Text, node: &Node, args: &[ArgSpec], compiler: &mut Compiler) -> Result<Vouch> {
    let plain = |takes, path: Text| {
        let (record, field) = path.rsplit_once('.').unwrap_or(("", &path));
        let (record, field) = (record.into(), field.into());
        Vouch { kind: kind.clone(), takes, record, field, conditions: Vec::new(), if_named: None }
    };
    if !matches!(node.content, NodeContent::Mapping(_)) {
        return Ok(plain(Takes::Field, node.name()?));
    }
    let fields = VOUCH.read(node)?;
    let forms = [("field", Takes::Field), ("keys", Takes::Keys), ("text", Takes::Text)];
    let given: Vec<_> = forms.into_iter().filter_map(|(key, takes)| Some((takes, fields.get(key)?))).collect();
    let [(takes, path)] = given.as_slice() else {
        let advice = "write such as {field: id, if_named: title}";
        return Err(node.at.problem("this needs exactly one of `field`, `keys` and `text`", advice));
    };
    let conditions = fields.entries("if")?.iter().map(|entry| condition(entry, compiler)).collect::<Result<_>>()?;
    let if_named = fields.read("if_named", |node| label(node, args))?;
    Ok(Vouch { conditions, if_named, ..plain(*takes, path.name()?) })
}

fn condition(entry: &MapEntry, compiler: &mut Compiler) -> Result<FieldTest> {
    if entry.key.starts_with("args.") {
        let cause = format!("`if` reads the result, and {} is an argument", quoted(&entry.key));
        return Err(entry.at.problem(cause, "name a field of the result, or use `if_named`"));
    }
    compiler.field_test(entry, ArgType::Text)
}

fn label(node: &Node, args: &[ArgSpec]) -> Result<Label> {
    let path = node.name()?;
    match path.strip_prefix("args.") {
        Some(name) => named_argument(name, node.at, args).map(|_| Label::Argument(name.into())),
        None => Ok(Label::Field(path)),
    }
}
