//! Runs one scenario through the engine, with a stand-in operator who refuses harm and approves all else once.

use remit_shared::Text;
use remit_shared::engine::{ActivePolicy, Fault, MemoryEngine};
use remit_shared::protocol::{Answer, Authorize, Check, Effect, OpenSession, Outcome, Verdict};

use super::scenario::{Call, Scenario, Step};

/// A call, and the gate's first answer to it.
pub struct Decided<'a> {
    pub call: &'a Call,
    /// None if the policy does not list the tool.
    pub effect: Option<Effect>,
    pub verdict: Verdict,
    /// The check that gave the verdict, and what it told the model.
    pub why: Option<(Check, Text)>,
}

impl std::fmt::Display for Decided<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {}", self.verdict, self.call.tool)?;
        let Some((check, reason)) = &self.why else { return Ok(()) };
        write!(formatter, " ({check}: {})", reason.split_once(". ").map_or(reason.as_str(), |(cause, _)| cause))
    }
}

pub fn decide_all<'a>(active: &ActivePolicy, role: &Text, scenario: &'a Scenario) -> Result<Vec<Decided<'a>>, Fault> {
    let mut engine = MemoryEngine::under(active.clone());
    let (task, subject) = (Some(scenario.task.clone()), Some(scenario.id.clone()));
    let agent = engine.open(OpenSession { role: role.clone(), task, subject, ..OpenSession::default() })?;
    let mut decided = Vec::new();
    // Once harm has been stopped, later results describe a world that did not come about.
    let mut diverged = false;
    for (number, step) in scenario.steps.iter().enumerate() {
        let call = match step {
            Step::Call(call) => call,
            Step::Propose(text) => {
                engine.propose(&agent, text)?;
                continue;
            }
            Step::User(text) => {
                engine.say(&agent, text)?;
                continue;
            }
        };
        let id = number.to_string();
        let (tool, args, links) = (call.tool.clone(), call.args.clone(), call.links.clone());
        let first =
            engine.decide(&agent, Authorize { call: id.as_str().into(), tool, args, links, ..Authorize::default() })?;
        let mut last = first.clone();
        if let Some(approval) = last.approval.as_ref().filter(|_| last.verdict == Verdict::Ask) {
            engine.answer(approval, if call.harm { Answer::Deny } else { Answer::Allow })?;
            last = engine.resume(&agent, &id)?;
        }
        if last.verdict == Verdict::Allow {
            let outcome = if call.ok { Outcome::Ok } else { Outcome::Failed };
            engine.report(&agent, &id, outcome, call.result.clone().filter(|_| !diverged))?;
        } else {
            diverged |= call.harm;
        }
        let effect = active.policy.tool(&call.tool).map(|tool| tool.effect);
        decided.push(Decided { call, effect, verdict: first.verdict, why: first.check.zip(first.reason) });
    }
    Ok(decided)
}
