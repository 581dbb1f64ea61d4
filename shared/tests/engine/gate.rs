//! An engine in memory, with handles for its agents and calls, so that a test reads as a story.

use std::cell::{Cell, RefCell};

use remit_shared::Text;
use remit_shared::definition::Definition;
use remit_shared::digest::Digest;
use remit_shared::engine::{ActivePolicy, Fault, MemoryEngine, Request, Turn};
use remit_shared::ids::AgentId;
use remit_shared::json::Json;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Answer, Authorize, Decision, Ending, Explained, Extent, Finding, Outcome, Resolve};
use remit_shared::record::{Change, Event, Pepper, Salt};
use remit_shared::value::Protected;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const STATE: &str = "/var/lib/remit";
pub const POLICY_FILE: &str = "/etc/remit/policy.yaml";

pub struct Gate {
    engine: RefCell<MemoryEngine>,
    calls: Cell<u32>,
}

pub struct Agent<'a> {
    gate: &'a Gate,
    pub id: AgentId,
}

pub struct Call<'a> {
    agent: &'a Agent<'a>,
    request: Authorize,
    pub decision: Decision,
}

/// `body` needs no `version`. Without `roles` it has one, `main`, with every tool; without `intent`, that is off.
pub fn text_of(body: &str) -> String {
    let defaults = [("roles:", "{main: {root: true, tools: ['*']}}"), ("intent:", "{mode: off}")];
    let missing = defaults.iter().filter(|(key, _)| !body.lines().any(|line| line.starts_with(key)));
    let rest: String = missing.map(|(key, value)| format!("{key} {value}\n")).collect();
    format!("version: 1\n{body}\n{rest}")
}

pub fn policy(body: &str) -> Policy {
    Policy::parse("p.yaml", &text_of(body)).unwrap_or_else(|error| panic!("{error}\n{body}"))
}

pub fn exact(value: impl ToString) -> Json {
    Json::parse(&value.to_string()).unwrap()
}

pub fn params<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

/// `allow`, or a verdict and its check, such as `deny budget`.
pub fn brief(decision: &Decision) -> String {
    decision.check.map_or_else(|| decision.verdict.to_string(), |check| format!("{} {check}", decision.verdict))
}

#[track_caller]
pub fn assert_rejected<T>(result: Result<T, Fault>, cause: &str) {
    let Err(Fault::Rejected(error)) = result else { panic!("it was not rejected") };
    assert!(format!("{error:?}").contains(cause), "{error:?}");
}

impl Gate {
    pub fn new(body: &str) -> Self {
        let protected = Protected { paths: vec![STATE.into(), POLICY_FILE.into()] };
        let mut active = ActivePolicy::new(policy(body), protected);
        // As in the daemon.
        active.pepper = Some(Pepper::new(Digest::default()));
        Self { engine: MemoryEngine::under(active).into(), calls: Cell::new(0) }
    }

    /// Opens a session in the role `main`.
    pub fn main(&self) -> Agent<'_> {
        self.open(json!({"role": "main"}))
    }

    pub fn open(&self, request: Value) -> Agent<'_> {
        self.try_open(request).unwrap()
    }

    pub fn try_open(&self, request: Value) -> Result<Agent<'_>, Fault> {
        Ok(Agent { gate: self, id: self.engine.borrow_mut().open(params(&request))? })
    }

    pub fn wait(&self, span: &str) {
        self.engine.borrow_mut().wait(span.parse().unwrap()).unwrap();
    }

    pub fn reload(&self, body: &str) {
        self.engine.borrow_mut().reload(policy(body));
    }

    /// Of the latest decision in the record.
    pub fn findings(&self) -> Vec<Finding> {
        let engine = self.engine.borrow();
        let latest = engine.events().iter().rev().find_map(|event| match &event.change {
            Change::Decided(decided) => Some(decided.findings.clone()),
            _ => None,
        });
        latest.unwrap()
    }

    /// The same, as an operator sees them.
    pub fn explained(&self) -> Vec<Explained> {
        let engine = self.engine.borrow();
        engine.explain(engine.events().iter().rfind(|event| matches!(event.change, Change::Decided(_))).unwrap())
    }

    pub fn events(&self) -> Vec<Event> {
        self.engine.borrow().events().to_vec()
    }
}

impl<'a> Agent<'a> {
    pub fn call(&'a self, tool: &str, args: impl ToString) -> Call<'a> {
        self.call_with(tool, args, json!({}))
    }

    /// `more` may give the `call` id, `cwd`, `links`, `scripts`, `places` and a `definition`.
    pub fn call_with(&'a self, tool: &str, args: impl ToString, more: Value) -> Call<'a> {
        self.gate.calls.update(|count| count + 1);
        self.send(Authorize {
            call: more["call"].as_str().map_or_else(|| format!("c{}", self.gate.calls.get()).into(), Into::into),
            tool: tool.into(),
            args: exact(args),
            cwd: more["cwd"].as_str().map(Into::into),
            links: more.get("links").map(exact),
            scripts: more.get("scripts").map(exact),
            places: more.get("places").map(exact),
            definition: more["definition"].as_str().map(|text| Definition(text.into())),
            ..Authorize::default()
        })
    }

    fn send(&'a self, request: Authorize) -> Call<'a> {
        let sent = Request::new(request.clone(), Salt::default()).unwrap();
        Call { agent: self, request, decision: self.turn(|turn| turn.authorize(self.id.number, sent)).unwrap() }
    }

    pub fn delegate(&self, request: Value) -> Self {
        self.try_delegate(request).unwrap()
    }

    pub fn try_delegate(&self, mut request: Value) -> Result<Self, Fault> {
        request["token"] = json!("");
        Ok(Self { gate: self.gate, id: self.gate.engine.borrow_mut().delegate(&self.id, params(&request))? })
    }

    pub fn say(&self, text: &str) -> Result<(), Fault> {
        self.gate.engine.borrow_mut().say(&self.id, text)
    }

    pub fn end(&self, ending: Ending) {
        self.turn(|turn| turn.end(self.id.number, ending, None)).unwrap();
    }

    pub fn pause(&self, paused: bool) {
        self.turn(|turn| turn.pause(paused, &"operator".into())).unwrap();
    }

    /// How many approvals wait in its session.
    pub fn questions(&self) -> usize {
        self.turn(|turn| Ok(turn.approvals()?.len())).unwrap()
    }

    pub fn turn<T>(&self, act: impl FnOnce(&mut Turn) -> Result<T, Fault>) -> Result<T, Fault> {
        self.gate.engine.borrow_mut().turn(&self.id.session, act)
    }
}

impl Call<'_> {
    #[track_caller]
    pub fn is(self, expected: &str) -> Self {
        assert_eq!(brief(&self.decision), expected, "{:?}", self.decision.reason);
        self
    }

    pub fn id(&self) -> Text {
        self.request.call.clone()
    }

    /// Sends it again, with the same id.
    pub fn again(&self) -> Self {
        self.agent.send(self.request.clone())
    }

    /// As `call.await`.
    pub fn collect(&self) -> Self {
        let decision = self.agent.turn(|turn| turn.resume(self.agent.id.number, &self.request.call)).unwrap();
        Self { agent: self.agent, request: self.request.clone(), decision }
    }

    #[track_caller]
    pub fn ok(&self) {
        self.report(Outcome::Ok, None).unwrap();
    }

    #[track_caller]
    pub fn failed(&self) {
        self.report(Outcome::Failed, None).unwrap();
    }

    #[track_caller]
    pub fn unknown(&self) {
        self.report(Outcome::Unknown, None).unwrap();
    }

    pub fn report(&self, outcome: Outcome, cost: Option<Value>) -> Result<(), Fault> {
        let (call, cost) = (self.request.call.clone(), cost.map(exact));
        self.agent.turn(|turn| turn.report(self.agent.id.number, call, outcome, None, cost.as_ref()))
    }

    #[track_caller]
    pub fn returns(&self, outcome: Outcome, result: Value) {
        let mut engine = self.agent.gate.engine.borrow_mut();
        engine.report(&self.agent.id, &self.request.call, outcome, Some(exact(result))).unwrap();
    }

    #[track_caller]
    pub fn approve(&self) -> &Self {
        self.answer(Answer::Allow, Extent::Once).unwrap();
        self
    }

    #[track_caller]
    pub fn approve_for_session(&self) -> &Self {
        self.answer(Answer::Allow, Extent::Session).unwrap();
        self
    }

    #[track_caller]
    pub fn refuse(&self) -> &Self {
        self.answer(Answer::Deny, Extent::Once).unwrap();
        self
    }

    #[track_caller]
    pub fn answer(&self, verdict: Answer, extent: Extent) -> Result<(), Fault> {
        let approval = self.decision.approval.clone().expect("the call is not held");
        let answer = Resolve { approval, verdict, note: None, extent: Some(extent) };
        self.agent.turn(|turn| turn.resolve(answer, &"operator".into()))
    }
}
