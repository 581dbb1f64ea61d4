//! The examples under `tests`: short sessions with the verdicts expected. They never affect a decision.

use foldhash::HashSet;

use super::error::{Result, quoted};
use super::node::{Content, Entry, Fields, Node};
use super::role::role_names;
use super::sets::Compiler;
use super::slips::Items;
use super::{Policy, Tool};
use crate::Text;
use crate::json::Json;
use crate::protocol::{Answer, Check, Delegate, Extent, OpenSession, Outcome, PolicyLine, Verdict};
use crate::time::Duration;
use crate::value::ArgType;

pub(super) const TEST_KEYS: &[&str] = &["name", "role", "task", "subject", "known", "cwd", "home", "steps"];
pub(super) const CALL_KEYS: &[&str] =
    &["call", "args", "links", "by", "expect", "check", "rule", "answer", "for", "outcome", "result", "cost"];
pub(super) const DELEGATE_KEYS: &[&str] = &["delegate", "by", "name", "scope", "budget", "expect"];
pub(super) const OPEN_KEYS: &[&str] = &["open", "task", "subject", "known", "cwd", "home"];
/// Each step has one of these, which says what the step is.
const ACT_KEYS: &[&str] = &["call", "delegate", "say", "wait", "open"];

#[derive(Clone, Debug)]
pub struct Example {
    pub name: Text,
    pub line: PolicyLine,
    /// The first opens a session.
    pub steps: Vec<(PolicyLine, Act)>,
}

/// `by` counts a session's agents in the order that they start, from the root at 0.
#[derive(Clone, Debug)]
pub enum Act {
    Open(OpenSession),
    Delegate { by: u32, request: Delegate, expect: Verdict },
    Call(ExampleCall),
    Say(Text),
    Wait(Duration),
}

#[derive(Clone, Debug)]
pub struct ExampleCall {
    pub by: u32,
    pub tool: Text,
    pub args: Json,
    /// What its paths and globs really name, as an adapter would say.
    pub links: Option<Json>,
    pub expect: Verdict,
    /// Some finding that gives the verdict must come from this check, and from this rule.
    pub check: Option<Check>,
    pub rule: Option<Text>,
    pub answer: Option<(Answer, Extent)>,
    /// What is reported, if the call runs.
    pub outcome: Outcome,
    pub result: Option<Json>,
    pub cost: Option<Json>,
}

impl Policy {
    /// Runs when all that a test may name is known.
    pub(super) fn examples(&self, nodes: &[Node], compiler: &Compiler) -> Result<Vec<Example>> {
        let mut names = HashSet::default();
        let example = |node: &Node| {
            let example = self.example(node, compiler)?;
            if !names.insert(example.name.clone()) {
                return Err(node.at.problem(format!("two tests are named {}", quoted(&example.name)), "rename one"));
            }
            Ok(example)
        };
        nodes.iter().map(example).collect()
    }

    fn example(&self, node: &Node, compiler: &Compiler) -> Result<Example> {
        let fields = node.fields("a test", TEST_KEYS)?;
        let name = fields.need("name", "small refunds pass")?.name()?;
        let mut roots = self.roles().filter(|role| role.root);
        let role = match (fields.get("role"), roots.next(), roots.next()) {
            (None, Some(only), None) => only.name.clone(),
            (_, first, _) => self.root_role(fields.need("role", first.map_or("agent", |role| &role.name))?)?,
        };
        let mut agents = vec![role.clone()];
        let mut steps = vec![(compiler.line(node.at), Act::Open(self.opening(role, &fields)?))];
        let written = fields.need("steps", "[{call: read_file, expect: allow}]")?;
        for step in written.items("steps")? {
            steps.push((compiler.line(step.at), self.act(step, &mut agents)?));
        }
        if !steps.iter().any(|(_, act)| matches!(act, Act::Call(_) | Act::Delegate { .. })) {
            return Err(written.at.problem("this test cannot fail", "add a step with `call` and `expect`"));
        }
        Ok(Example { name, line: compiler.line(node.at), steps })
    }

    /// `agents` holds the names of the current session's.
    fn act(&self, node: &Node, agents: &mut Vec<Text>) -> Result<Act> {
        let entries = node.entries("a step of a test")?;
        let Some(Entry { key, value, .. }) = entries.iter().find(|entry| ACT_KEYS.contains(&entry.key.as_str())) else {
            node.fields("a step", &[ACT_KEYS, CALL_KEYS, DELEGATE_KEYS, OPEN_KEYS].concat())?;
            return Err(node.at.problem("this step does nothing", format!("add one of: {}", ACT_KEYS.join(", "))));
        };
        match key.as_str() {
            "call" => self.example_call(value, &node.fields("a call", CALL_KEYS)?, agents).map(Act::Call),
            "delegate" => self.delegation(value, &node.fields("a delegation", DELEGATE_KEYS)?, agents),
            "say" => node.fields("a step", &["say"]).and_then(|_| value.name()).map(Act::Say),
            "wait" => node.fields("a step", &["wait"]).and_then(|_| value.span()).map(Act::Wait),
            _ => {
                let role = self.root_role(value)?;
                *agents = vec![role.clone()];
                self.opening(role, &node.fields("a session", OPEN_KEYS)?).map(Act::Open)
            }
        }
    }

    fn root_role(&self, node: &Node) -> Result<Text> {
        role_names(node, &self.role_names)?;
        let name = node.name()?;
        if !self.role(&name).is_some_and(|role| role.root) {
            let advice = "start from a role with `root: true`, and reach this one with a `delegate` step";
            return Err(node.at.problem(format!("{} cannot open a session", quoted(&name)), advice));
        }
        Ok(name)
    }

    fn opening(&self, role: Text, fields: &Fields) -> Result<OpenSession> {
        let kind = |entry: &Entry| {
            self.declared_kind(&entry.key, entry.at)?;
            texts_by_key(entry)
        };
        let known = fields.entries("known")?.iter().map(kind).collect::<Result<Vec<_>>>()?;
        let folder = |node: &Node| {
            let folder = Some(node.name()?).filter(|folder| folder.starts_with('/'));
            folder.ok_or_else(|| node.expected("an absolute path", "start it with `/`"))
        };
        Ok(OpenSession {
            role,
            task: fields.read("task", Node::name)?,
            subject: fields.read("subject", Node::name)?,
            cwd: fields.read("cwd", folder)?,
            home: fields.read("home", folder)?,
            known: (!known.is_empty()).then_some(Json::Object(known)),
            ..OpenSession::default()
        })
    }

    fn delegation(&self, role: &Node, fields: &Fields, agents: &mut Vec<Text>) -> Result<Act> {
        role_names(role, &self.role_names)?;
        let terms = |key: &str, check: &dyn Fn(&Json) -> Option<String>| {
            fields.read(key, |node| {
                let json = value_of(node, None, "");
                check(&json).map_or(Ok(json), |why| Err(node.at.problem(format!("this `{key}` is not valid"), why)))
            })
        };
        let request = Delegate {
            role: role.name()?,
            name: fields.read("name", Node::name)?,
            scope: terms("scope", &|json| self.scope(json).err())?,
            budget: terms("budget", &|json| self.budget(json).err())?,
            ..Delegate::default()
        };
        let verdict = |node: &Node| node.choice("verdict", &[Verdict::Allow, Verdict::Deny], Verdict::word);
        let (by, expect) = (actor(fields, agents)?, fields.read("expect", verdict)?.unwrap_or(Verdict::Allow));
        let name = request.name.as_ref().unwrap_or(&request.role);
        if expect == Verdict::Allow {
            if agents.contains(name) {
                return Err(role
                    .at
                    .problem(format!("two agents are named {}", quoted(name)), "give this one a `name`"));
            }
            agents.push(name.clone());
        }
        Ok(Act::Delegate { by, request, expect })
    }

    fn example_call(&self, called: &Node, fields: &Fields, agents: &[Text]) -> Result<ExampleCall> {
        let expect = fields.need("expect", "allow")?.choice("verdict", Verdict::ALL, Verdict::word)?;
        let check = fields.read("check", |node| node.choice("check", Check::ALL, Check::word))?;
        let answer = fields.read("answer", |node| node.choice("answer", Answer::ALL, Answer::word))?;
        let extent = fields.read("for", |node| node.choice("extent", Extent::ALL, Extent::word))?;
        let outcome = fields.read("outcome", |node| node.choice("outcome", Outcome::ALL, Outcome::word))?;
        refuse_idle_keys(fields, expect, answer)?;

        // A misspelt name would be denied, and a test that expects a denial would pass for the wrong reason.
        let (name, tool) = (called.name()?, self.tool(called.text()?));
        if tool.is_none() && check != Some(Check::Tool) {
            let names = self.tools.iter().map(|tool| tool.name.as_str());
            return Err(called.at.unknown("tool", &name, names, "add `check: tool` if it is meant to be unlisted"));
        }
        let args = fields.entries("args")?;
        if let Some(tool) = tool.filter(|tool| !tool.other_args && check != Some(Check::Arguments)) {
            let names = tool.args.iter().filter_map(|spec| spec.name.split('.').next());
            if let Some(Entry { key, at, .. }) = args.iter().find(|arg| !names.clone().any(|name| name == arg.key)) {
                return Err(at.unknown("argument", key, names, "add `check: arguments` if it is meant to be unlisted"));
            }
        }
        for Entry { key, at, value, .. } in fields.entries("cost")? {
            self.check_meter(key, *at).and_then(|()| value.amount())?;
        }
        let links = fields.entries("links")?.iter().map(texts_by_key).collect::<Result<Vec<_>>>()?;
        Ok(ExampleCall {
            by: actor(fields, agents)?,
            tool: name,
            args: fields.get("args").map_or_else(Json::empty_object, |node| value_of(node, tool, "")),
            links: (!links.is_empty()).then_some(Json::Object(links)),
            expect,
            check,
            rule: fields.read("rule", |node| self.rule_name(node))?,
            answer: answer.map(|answer| (answer, extent.unwrap_or(Extent::Once))),
            outcome: outcome.unwrap_or(Outcome::Ok),
            result: fields.get("result").map(|node| value_of(node, None, "")),
            cost: fields.get("cost").map(|node| value_of(node, None, "")),
        })
    }

    fn rule_name(&self, node: &Node) -> Result<Text> {
        let rules = self.compositions.iter().map(|it| &it.rule).chain(self.sequences.iter().map(|it| &it.rule));
        let names = rules.map(|rule| &rule.name).chain(self.budgets.iter().map(|budget| &budget.name));
        let name = node.name()?;
        if names.clone().any(|known| *known == name) {
            return Ok(name);
        }
        Err(node.at.unknown("rule", &name, names.map(Text::as_str), "name a composition, sequence or lasting budget"))
    }
}

fn texts_by_key(entry: &Entry) -> Result<(Text, Json)> {
    Ok((entry.key.clone(), Json::List(entry.value.names(Items::Phrases)?.into_iter().map(Json::Text).collect())))
}

fn actor(fields: &Fields, agents: &[Text]) -> Result<u32> {
    let Some(node) = fields.get("by") else { return Ok(0) };
    let name = node.text()?;
    let number = agents.iter().position(|agent| agent == name).map(|number| number as u32);
    number.ok_or_else(|| node.at.unknown("agent", name, agents.iter().map(Text::as_str), "`delegate` to it first"))
}

fn refuse_idle_keys(fields: &Fields, expect: Verdict, answer: Option<Answer>) -> Result<()> {
    let runs = expect == Verdict::Allow || answer == Some(Answer::Allow);
    let needs: [(&[&str], bool, &str); 4] = [
        (&["check", "rule"], expect != Verdict::Allow, "`expect: ask` or `expect: deny`"),
        (&["answer"], expect == Verdict::Ask, "`expect: ask`"),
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
    let member = |Entry { key, value, .. }: &Entry| {
        let path = if path.is_empty() || tool.is_none() { key.to_string() } else { format!("{path}.{key}") };
        (key.clone(), value_of(value, tool, &path))
    };
    match &node.content {
        _ if node.is_null() => Json::Null,
        Content::List(items) => Json::List(items.iter().map(|item| value_of(item, tool, path)).collect()),
        Content::Mapping(entries) => Json::Object(entries.iter().map(member).collect()),
        Content::Scalar { text, plain, .. } => {
            let kind = tool.and_then(|tool| tool.spec(path)).map_or(ArgType::Any, |(_, spec)| spec.kind);
            let is_typed = *plain && (kind.is_numeric() || matches!(kind, ArgType::Boolean | ArgType::Any));
            let number = || Json::parse(text).ok().filter(|json| matches!(json, Json::Number(_)));
            let typed = node.as_boolean().map(Json::Boolean).or_else(number).filter(|_| is_typed);
            typed.unwrap_or_else(|| Json::Text(text.clone()))
        }
    }
}
