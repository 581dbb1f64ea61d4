//! Compiles the examples under `tests`, and refuses one that could pass for the wrong reason.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::declared::Declared;
use super::matchers::{Compiler, declared_kind};
use super::settings::{groups, yeses};
use crate::Text;
use crate::json::Json;
use crate::policy::compiled::{Act, Example, ExampleCall, Policy, Tool};
use crate::policy::keys::{
    ACTS, CALL, DELEGATE, DELEGATION_VERDICTS, Fields, OPEN, PLACES, PROPOSE, SAY, TEST, Table, WAIT,
};
use crate::policy::syntax::{Items, MapEntry, Node, NodeContent, Result, quoted};
use crate::protocol::{Answer, Check, Delegate, Extent, OpenSession, Outcome, Verdict};
use crate::time::BadTimestamp;
use crate::value::{ArgType, JsonForm};

/// `policy` is complete but for its tests.
pub(super) fn examples(policy: &Policy, nodes: &[Node], compiler: &Compiler) -> Result<Vec<Example>> {
    let mut names = HashSet::default();
    let unique = |node: &Node| {
        let example = example(policy, node, compiler)?;
        if !names.insert(example.name.clone()) {
            return Err(node.at.problem(format!("two tests are named {}", quoted(&example.name)), "rename one"));
        }
        Ok(example)
    };
    nodes.iter().map(unique).collect()
}

fn example(policy: &Policy, node: &Node, compiler: &Compiler) -> Result<Example> {
    let fields = TEST.read(node)?;
    let name = fields.need("name", "small refunds pass")?.name()?;
    let mut roots = policy.roles().filter(|role| role.root);
    let role = match (fields.get("role"), roots.next(), roots.next()) {
        (None, Some(only), None) => only.name.clone(),
        (_, first, _) => root_role(policy, fields.need("role", first.map_or("agent", |role| &role.name))?)?,
    };
    let mut agents = vec![role.clone()];
    let mut steps = vec![(compiler.line(node.at), Act::Open(opening(policy, role, &fields)?))];
    let written = fields.need("steps", "[{call: read_file, expect: allow}]")?;
    for step in written.items("steps")? {
        steps.push((compiler.line(step.at), act(policy, step, &mut agents)?));
    }
    if !steps.iter().any(|(_, act)| matches!(act, Act::Call(_) | Act::Delegate { .. })) {
        return Err(written.at.problem("this test cannot fail", "add a step with `call` and `expect`"));
    }
    let time = |node: &Node| node.text()?.parse().map_err(|why: BadTimestamp| node.expected("a time", why));
    Ok(Example { name, line: compiler.line(node.at), now: fields.read("now", time)?, steps })
}

/// `agents` holds the names of the current session's.
fn act(policy: &Policy, node: &Node, agents: &mut Vec<Text>) -> Result<Act> {
    let entries = node.entries("a step of a test")?;
    let acts: Vec<&str> = ACTS.iter().filter_map(|table| table.names().next()).collect();
    let Some(MapEntry { key, value, .. }) = entries.iter().find(|entry| acts.contains(&entry.key.as_str())) else {
        node.entries_among("a step", ACTS.iter().flat_map(Table::names))?;
        return Err(node.at.problem("this step does nothing", format!("add one of: {}", acts.join(", "))));
    };
    match key.as_str() {
        "call" => example_call(policy, value, &CALL.read(node)?, agents).map(Act::Call),
        "delegate" => delegation(policy, value, &DELEGATE.read(node)?, agents),
        "say" => SAY.read(node).and_then(|_| value.name()).map(Act::Say),
        "propose" => PROPOSE.read(node).and_then(|_| value.name()).map(Act::Propose),
        "wait" => WAIT.read(node).and_then(|_| value.duration()).map(Act::Wait),
        _ => {
            let role = root_role(policy, value)?;
            *agents = vec![role.clone()];
            opening(policy, role, &OPEN.read(node)?).map(Act::Open)
        }
    }
}

fn root_role(policy: &Policy, node: &Node) -> Result<Text> {
    Declared::of(policy).roles(node)?;
    let name = node.name()?;
    if !policy.role(&name).is_some_and(|role| role.root) {
        let advice = "start from a role with `root: true`, and reach this one with a `delegate` step";
        return Err(node.at.problem(format!("{} cannot open a session", quoted(&name)), advice));
    }
    Ok(name)
}

fn opening(policy: &Policy, role: Text, fields: &Fields) -> Result<OpenSession> {
    let kind = |entry: &MapEntry| {
        declared_kind(&policy.kinds, &entry.key, entry.at)?;
        texts_by_key(entry)
    };
    let known = fields.entries("known")?.iter().map(kind).collect::<Result<Vec<_>>>()?;
    Ok(OpenSession {
        role,
        task: fields.read("task", Node::name)?,
        subject: fields.read("subject", Node::name)?,
        cwd: fields.read("cwd", folder)?,
        home: fields.read("home", folder)?,
        places: fields.read("places", places)?,
        known: (!known.is_empty()).then_some(Json::Object(known)),
        ..OpenSession::default()
    })
}

fn folder(node: &Node) -> Result<Text> {
    let folder = Some(node.name()?).filter(|folder| folder.starts_with('/'));
    folder.ok_or_else(|| node.expected("an absolute path", "start it with `/`"))
}

fn places(node: &Node) -> Result<Json> {
    let kind = |MapEntry { key, value, .. }: &MapEntry| {
        let folders = value.one_or_many().iter().map(|node| folder(node).map(Json::Text));
        Ok((key.clone(), Json::List(folders.collect::<Result<_>>()?)))
    };
    node.entries_among(PLACES.what, PLACES.names())?.iter().map(kind).collect::<Result<_>>().map(Json::Object)
}

/// A script with no text is one that could not be read.
fn script(MapEntry { key, value, .. }: &MapEntry) -> Result<(Text, Json)> {
    Ok((key.clone(), if value.is_null() { Json::Null } else { Json::Text(value.text()?.clone()) }))
}

fn delegation(policy: &Policy, role: &Node, fields: &Fields, agents: &mut Vec<Text>) -> Result<Act> {
    Declared::of(policy).roles(role)?;
    let terms = |key: &str, check: &dyn Fn(&Json) -> Option<String>| {
        fields.read(key, |node| {
            let json = value_of(node, None, "");
            check(&json).map_or(Ok(json), |why| Err(node.at.problem(format!("this `{key}` is not valid"), why)))
        })
    };
    let request = Delegate {
        role: role.name()?,
        name: fields.read("name", Node::name)?,
        scope: terms("scope", &|json| policy.scope(json).err())?,
        budget: terms("budget", &|json| policy.budget(json).err())?,
        ..Delegate::default()
    };
    let verdict = |node: &Node| node.choice("verdict", DELEGATION_VERDICTS);
    let (by, expect) = (actor(fields, agents)?, fields.read("expect", verdict)?.unwrap_or(Verdict::Allow));
    let name = request.name.as_ref().unwrap_or(&request.role);
    if expect == Verdict::Allow {
        if agents.contains(name) {
            let cause = format!("two agents are named {}", quoted(name));
            return Err(role.at.problem(cause, "give this one a `name`"));
        }
        agents.push(name.clone());
    }
    Ok(Act::Delegate { by, request, expect })
}

fn example_call(policy: &Policy, called: &Node, fields: &Fields, agents: &[Text]) -> Result<ExampleCall> {
    let expect = fields.need("expect", "allow")?.choice("verdict", Verdict::ALL)?;
    let check = fields.read("check", |node| node.choice("check", Check::ALL))?;
    let answer = fields.read("answer", |node| node.choice("answer", Answer::YES_OR_NO))?;
    let extent = fields.read("for", |node| node.choice("extent", Extent::ALL))?;
    let outcome = fields.read("outcome", |node| node.choice("outcome", Outcome::ALL))?;
    refuse_keys_without_effect(fields, expect, answer)?;

    // A misspelt name would be denied, and a test that expects a denial would pass for the wrong reason.
    let (name, tool) = (called.name()?, policy.tool(called.text()?));
    if tool.is_none() && check != Some(Check::Tool) {
        let names = policy.tools.iter().map(|tool| tool.name.as_str());
        return Err(called.at.unknown("tool", &name, names, "add `check: tool` if it is meant to be unlisted"));
    }
    let args = fields.entries("args")?;
    if let Some(tool) = tool.filter(|tool| !tool.other_args && check != Some(Check::Arguments)) {
        let names = tool.args.iter().filter_map(|spec| spec.name.split('.').next());
        if let Some(MapEntry { key, at, .. }) = args.iter().find(|arg| !names.clone().any(|name| name == arg.key)) {
            return Err(at.unknown("argument", key, names, "add `check: arguments` if it is meant to be unlisted"));
        }
    }
    for MapEntry { key, at, value, .. } in fields.entries("cost")? {
        Declared::of(policy).check_meter(key, *at).and_then(|()| value.amount())?;
    }
    let links = fields.entries("links")?.iter().map(texts_by_key).collect::<Result<Vec<_>>>()?;
    let scripts = fields.entries("scripts")?.iter().map(script).collect::<Result<Vec<_>>>()?;
    Ok(ExampleCall {
        by: actor(fields, agents)?,
        tool: name,
        args: fields.get("args").map_or_else(Json::empty_object, |node| value_of(node, tool, "")),
        links: (!links.is_empty()).then_some(Json::Object(links)),
        scripts: (!scripts.is_empty()).then_some(Json::Object(scripts)),
        places: fields.read("places", places)?,
        expect,
        check,
        rule: fields.read("rule", |node| rule_name(policy, node))?,
        approvers: fields.read("approvers", groups)?.map(|groups| BTreeSet::from_iter(groups).into_iter().collect()),
        yeses: fields.read("yeses", yeses)?,
        answer: answer.map(|answer| (answer, extent.unwrap_or(Extent::Once))),
        outcome: outcome.unwrap_or(Outcome::Ok),
        result: fields.get("result").map(|node| value_of(node, None, "")),
        cost: fields.get("cost").map(|node| value_of(node, None, "")),
    })
}

fn rule_name(policy: &Policy, node: &Node) -> Result<Text> {
    let names = policy.rules().map(|rule| &rule.name).chain(policy.budgets.iter().map(|budget| &budget.name));
    let name = node.name()?;
    if names.clone().any(|known| *known == name) {
        return Ok(name);
    }
    Err(node.at.unknown(
        "rule",
        &name,
        names.map(Text::as_str),
        "name a composition, sequence, condition or lasting budget",
    ))
}

fn texts_by_key(entry: &MapEntry) -> Result<(Text, Json)> {
    Ok((entry.key.clone(), Json::List(Items::Phrases.names(&entry.value)?.into_iter().map(Json::Text).collect())))
}

fn actor(fields: &Fields, agents: &[Text]) -> Result<u32> {
    let Some(node) = fields.get("by") else { return Ok(0) };
    let name = node.text()?;
    let number = agents.iter().position(|agent| agent == name).map(|number| number as u32);
    number.ok_or_else(|| node.at.unknown("agent", name, agents.iter().map(Text::as_str), "`delegate` to it first"))
}

fn refuse_keys_without_effect(fields: &Fields, expect: Verdict, answer: Option<Answer>) -> Result<()> {
    let runs = expect == Verdict::Allow || answer == Some(Answer::Allow);
    let needs: [(&[&str], bool, &str); 4] = [
        (&["check", "rule"], expect != Verdict::Allow, "`expect: ask` or `expect: deny`"),
        (&["approvers", "yeses", "answer"], expect == Verdict::Ask, "`expect: ask`"),
        (&["for"], answer == Some(Answer::Allow), "`answer: allow`"),
        (&["outcome", "result", "cost"], runs, "`expect: allow` or `answer: allow`"),
    ];
    for (keys, _, needed) in needs.into_iter().filter(|(_, is_met, _)| !is_met) {
        if let Some((key, node)) = keys.iter().find_map(|key| Some((key, fields.get(key)?))) {
            return Err(node.at.problem(format!("`{key}` means nothing here"), format!("it goes with {needed}")));
        }
    }
    Ok(())
}

/// A plain scalar is a number or a boolean if it is spelt as one, unless `tool` takes text at this dotted `path`.
fn value_of(node: &Node, tool: Option<&Tool>, path: &str) -> Json {
    let member = |MapEntry { key, value, .. }: &MapEntry| {
        let path = if path.is_empty() || tool.is_none() { key.to_string() } else { format!("{path}.{key}") };
        (key.clone(), value_of(value, tool, &path))
    };
    match &node.content {
        _ if node.is_null() => Json::Null,
        NodeContent::List(items) => Json::List(items.iter().map(|item| value_of(item, tool, path)).collect()),
        NodeContent::Mapping(entries) => Json::Object(entries.iter().map(member).collect()),
        NodeContent::Scalar { text, plain, .. } => {
            let arg_type = tool.and_then(|tool| tool.spec(path)).map_or(ArgType::Any, |(_, spec)| spec.arg_type);
            let is_typed = *plain && arg_type.form() != JsonForm::String;
            let number = || Json::parse(text).ok().filter(|json| matches!(json, Json::Number(_)));
            let typed = node.as_boolean().map(Json::Boolean).or_else(number).filter(|_| is_typed);
            typed.unwrap_or_else(|| Json::Text(text.clone()))
        }
    }
}
