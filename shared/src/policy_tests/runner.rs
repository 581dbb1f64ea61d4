//! Runs the steps of a policy's tests through the engine.

use serde::Serialize;

use crate::Text;
use crate::engine::{ActivePolicy, Fault, MemoryEngine, groups_of};
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::Json;
use crate::policy::{Act, Example, ExampleCall};
use crate::protocol::{Authorize, Check, Decision, Explained, Group, Need, OpenSession, PolicyLine, Resolve, Verdict};
use crate::record::{Event, Payload, Salt, excerpt};
use crate::time::Timestamp;

const OPERATOR: Text = Text::new_static("test");

/// An engine in memory, and the session that the next step acts in.
#[derive(Debug)]
pub struct Runner {
    engine: MemoryEngine,
    session: SessionId,
    /// Whose a session is, unless its step says.
    subject: Option<Text>,
    calls: u32,
}

/// The gate's first answer to a step.
#[derive(Debug, Serialize)]
pub struct Actual {
    /// A step that the gate refuses counts as denied.
    pub verdict: Verdict,
    /// The one that gave the verdict.
    pub check: Option<Check>,
    /// What the model is told.
    pub reason: Option<Text>,
    /// What every check found.
    pub findings: Vec<Explained>,
    /// The yeses that a held call waits for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<Need>,
}

/// What a test says of a step.
#[derive(Debug, Serialize)]
pub struct Expected {
    /// Before any answer.
    pub verdict: Verdict,
    /// A check that must have given that verdict.
    pub check: Option<Check>,
    /// A rule that must have given it.
    pub rule: Option<Text>,
    /// The groups that it must be put to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approvers: Option<Vec<Group>>,
    /// The most yeses that one of its needs must ask for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yeses: Option<u32>,
}

/// A step that did not go as its test says.
#[derive(Debug, Serialize)]
pub struct Mismatch {
    /// Where the step is written.
    #[serde(flatten)]
    pub line: PolicyLine,
    /// The step in a few words.
    pub step: String,
    /// What the test says.
    pub expected: Expected,
    /// What the gate said.
    pub actual: Actual,
}

impl Runner {
    /// Its clock begins at `start`.
    pub fn new(active: ActivePolicy, start: Timestamp) -> Self {
        Self {
            engine: MemoryEngine::starting_at(active, start),
            session: SessionId(Text::default()),
            subject: None,
            calls: 0,
        }
    }

    /// Runs a step each time that it is asked for the next mismatch, so the caller chooses whether to go on.
    pub fn run<'a>(&'a mut self, test: &'a Example) -> impl Iterator<Item = Mismatch> + 'a {
        self.run_as(None, test)
    }

    /// As `run`, with a subject for a test that names none.
    pub fn run_as<'a>(&'a mut self, subject: Option<Text>, test: &'a Example) -> impl Iterator<Item = Mismatch> + 'a {
        self.subject = subject;
        let mut is_first = true;
        test.steps.iter().filter_map(move |(line, act)| {
            if let (Act::Open(OpenSession { subject: Some(subject), .. }), true) = (act, std::mem::take(&mut is_first))
            {
                self.subject = Some(subject.clone());
            }
            let (expected, actual) = (Expected::of(act), self.act(act).unwrap_or_else(Actual::refusal));
            (!expected.is_met_by(&actual)).then(|| Mismatch { line: line.clone(), step: title(act), expected, actual })
        })
    }

    /// Takes one step, whatever its test expects.
    pub fn act(&mut self, act: &Act) -> Result<Actual, Fault> {
        match act {
            Act::Call(call) => return self.call(call),
            Act::Open(request) => {
                let subject = request.subject.clone().or_else(|| self.subject.clone());
                self.session = self.engine.open(OpenSession { subject, ..request.clone() })?.session;
            }
            Act::Delegate { by, request, .. } => _ = self.engine.delegate(&self.session.agent(*by), request.clone())?,
            Act::Say(text) => self.engine.say(&self.session.agent(0), text)?,
            Act::Propose(text) => self.engine.propose(&self.session.agent(0), text)?,
            Act::Wait(span) => self.engine.wait(*span)?,
        }
        Ok(Actual::plain(Verdict::Allow, None))
    }

    /// Lets time pass.
    pub fn wait_until(&mut self, time: Timestamp) -> Result<(), Fault> {
        self.engine.wait_until(time)
    }

    /// Decides a call of the agent with this number, and neither answers nor reports it.
    pub fn decide(&mut self, by: u32, call: Authorize) -> Result<Actual, Fault> {
        Ok(self.ask(&self.session.agent(by), call)?.1)
    }

    /// All that the steps so far have recorded.
    pub fn events(&self) -> &[Event] {
        self.engine.events()
    }

    fn call(&mut self, call: &ExampleCall) -> Result<Actual, Fault> {
        let agent = self.session.agent(call.by);
        let ExampleCall { tool, args, links, scripts, places, .. } = call.clone();
        let request = Authorize { tool, args, links, scripts, places, ..Authorize::default() };
        let (mut decision, actual) = self.ask(&agent, request)?;
        let id = self.last_call();
        if let Some((approval, (verdict, extent))) = decision.approval.clone().zip(call.answer) {
            let answer = Resolve { approval, verdict, note: None, extent: Some(extent) };
            self.engine.turn(&agent.session, |turn| turn.stand_in(answer, &OPERATOR))?;
            decision = self.engine.resume(&agent, &id)?;
        }
        if decision.verdict == Verdict::Allow {
            // A step with no `result` means that nothing came back, and not that the result is unknown.
            let result = Some(Payload::new(call.result.clone().unwrap_or(Json::Null), Salt::default()));
            let cost = call.cost.as_ref();
            self.engine.turn(&agent.session, |turn| turn.report(agent.number, id, call.outcome, result, cost))?;
        }
        Ok(actual)
    }

    fn ask(&mut self, agent: &AgentId, call: Authorize) -> Result<(Decision, Actual), Fault> {
        self.calls += 1;
        let before = self.engine.events().len();
        let decision = self.engine.decide(agent, Authorize { call: self.last_call(), ..call })?;
        let findings = self.engine.events().iter().skip(before).flat_map(|event| self.engine.explain(event)).collect();
        let needs = decision.approval.as_ref().map(|id| self.needs(id)).transpose()?.unwrap_or_default();
        let Decision { verdict, check, .. } = decision;
        let actual = Actual { verdict, check, reason: decision.reason.clone(), findings, needs };
        Ok((decision, actual))
    }

    fn needs(&mut self, approval: &ApprovalId) -> Result<Vec<Need>, Fault> {
        self.engine.turn(&approval.session, |turn| Ok(turn.session().needs(approval.number)))
    }

    fn last_call(&self) -> Text {
        format!("c{}", self.calls).into()
    }
}

/// The time at which a test starts.
pub fn start_of(test: &Example) -> Timestamp {
    test.now.unwrap_or(MemoryEngine::START)
}

fn title(act: &Act) -> String {
    match act {
        Act::Open(request) => format!("open {}", request.role),
        Act::Delegate { request, .. } => format!("delegate {}", request.role),
        Act::Call(call) => format!("{} {}", call.tool, excerpt(&call.args.to_string().into())),
        Act::Say(_) => "say".into(),
        Act::Propose(_) => "propose".into(),
        Act::Wait(span) => format!("wait {span}"),
    }
}

impl Actual {
    fn refusal(fault: Fault) -> Self {
        Self::plain(Verdict::Deny, Some(fault.to_string().into()))
    }

    fn plain(verdict: Verdict, reason: Option<Text>) -> Self {
        Self { verdict, check: None, reason, findings: Vec::new(), needs: Vec::new() }
    }
}

impl Expected {
    fn of(act: &Act) -> Self {
        let only = |verdict| Self { verdict, check: None, rule: None, approvers: None, yeses: None };
        match act {
            Act::Call(ExampleCall { expect, check, rule, approvers, yeses, .. }) => Self {
                verdict: *expect,
                check: *check,
                rule: rule.clone(),
                approvers: approvers.clone(),
                yeses: *yeses,
            },
            Act::Delegate { expect, .. } => only(*expect),
            _ => only(Verdict::Allow),
        }
    }

    fn is_met_by(&self, actual: &Actual) -> bool {
        let is_cause = |Explained { finding, .. }: &Explained| {
            !finding.audit
                && finding.verdict == self.verdict
                && self.check.is_none_or(|check| check == finding.check)
                && (self.rule.is_none() || self.rule == finding.rule)
        };
        let needs_cause = self.check.is_some() || self.rule.is_some();
        actual.verdict == self.verdict
            && (!needs_cause || actual.findings.iter().any(is_cause))
            && self.approvers.as_ref().is_none_or(|groups| *groups == groups_of(&actual.needs))
            && self.yeses.is_none_or(|yeses| actual.needs.iter().map(|need| need.count).max() == Some(yeses))
    }
}
