//! Generated sessions, and how the engine is taken through them.

use std::collections::HashMap;

use fastrand::Rng;
use remit_shared::engine::MemoryEngine;
use remit_shared::ids::AgentId;
use remit_shared::protocol::{Answer, Decision, Ending, Extent, Outcome, Resolve};
use remit_shared::record::{Event, Payload, Salt};
use remit_shared::time::Duration;
use serde_json::json;

use super::model::Model;
use super::plan::{Bounds, ITEMS, MAX_SUM, Plan, ROLES, one_in, pick, seconds};
use crate::gate::{exact, params};

const LENGTH: usize = 120;

#[derive(Clone, Debug)]
pub struct Story {
    pub seed: u64,
    pub plan: Plan,
    pub acts: Vec<Act>,
}

/// Agents are numbered across sessions, in the order that they start. No two calls share an id.
#[derive(Clone, Debug)]
pub enum Act {
    Start(Start),
    Call { id: usize, call: Call },
    Report { id: usize, report: Report },
    Answer { id: usize, answer: Answer, extent: Extent },
    Say { root: usize, item: &'static str },
    End { agent: usize },
    Wait { seconds: u64 },
    Reload(Plan),
}

#[derive(Clone, Debug)]
pub struct Start {
    pub parent: Option<usize>,
    pub role: usize,
    /// Only a root's counts.
    pub subject: Option<&'static str>,
    pub bounds: Bounds,
    pub ttl: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub agent: usize,
    pub tool: &'static str,
    pub item: &'static str,
    pub sum: u64,
    pub key: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub outcome: Outcome,
    pub coins: Option<u64>,
    pub found: &'static str,
}

pub struct Played {
    /// One for each act, if that is a call.
    pub decisions: Vec<Option<Decision>>,
    pub events: Vec<Event>,
}

impl Story {
    /// With an odd seed, reloads bring other policies. With an even one they bring the same.
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let plan = Plan::generate(rng);
        let (mut model, mut acts) = (Model::new(plan.clone()), Vec::new());
        while acts.len() < LENGTH {
            let Some(act) = next_act(rng, &model, acts.len(), seed % 2 == 1) else { continue };
            model.play(&act);
            acts.push(act);
        }
        Self { seed, plan, acts }
    }

    pub fn keeps_its_policy(&self) -> bool {
        self.seed.is_multiple_of(2)
    }

    /// A report or an answer that the engine refuses is passed over, so that each law judges the engine by itself.
    pub fn play(&self) -> Played {
        let mut engine = MemoryEngine::new(self.plan.policy());
        let mut agents: Vec<AgentId> = Vec::new();
        let mut calls: HashMap<usize, (AgentId, Decision)> = HashMap::new();
        let mut decisions = vec![None; self.acts.len()];
        for (act, decision) in self.acts.iter().zip(&mut decisions) {
            match act {
                Act::Start(start) => agents.push(start.send(&mut engine, &agents)),
                Act::Call { id, call } => {
                    let agent = &agents[call.agent];
                    let decided = engine.authorize(agent, &id.to_string(), call.tool, exact(call.args())).unwrap();
                    calls.insert(*id, (agent.clone(), decision.insert(decided).clone()));
                }
                Act::Report { id, report } => report.send(&mut engine, &calls[id].0, *id),
                Act::Answer { id, answer, extent } => {
                    let Some(approval) = calls[id].1.approval.clone() else { continue };
                    let answer = Resolve { approval, verdict: *answer, note: None, extent: Some(*extent) };
                    _ = engine.turn(&calls[id].0.session, |turn| turn.resolve(answer, &"operator".into()));
                }
                Act::Say { root, item } => engine.say(&agents[*root], item).unwrap(),
                Act::End { agent } => {
                    let AgentId { session, number } = &agents[*agent];
                    engine.turn(session, |turn| turn.end(*number, Ending::Revoked, None)).unwrap();
                }
                Act::Wait { seconds } => engine.wait(Duration::from_secs(*seconds)).unwrap(),
                Act::Reload(plan) => engine.reload(plan.policy()),
            }
        }
        Played { decisions, events: engine.events().to_vec() }
    }
}

/// The model says which acts make sense, such as whose call is held. `None` asks for another throw.
fn next_act(rng: &mut Rng, model: &Model, id: usize, edits: bool) -> Option<Act> {
    let live: Vec<usize> = (0..model.agents.len()).filter(|agent| model.is_live(*agent)).collect();
    if live.is_empty() || one_in(rng, 25) {
        return Some(Act::Start(Start {
            parent: rng.choice(live).filter(|_| !one_in(rng, 3)),
            role: rng.usize(..ROLES),
            subject: pick(rng, &[None, None, Some("tenant")]),
            bounds: Bounds::generate(rng),
            ttl: one_in(rng, 5).then(|| rng.u64(3..20)),
        }));
    }
    let agent = if one_in(rng, 20) { rng.usize(..model.agents.len()) } else { pick(rng, &live) };
    let waiting = || model.questions.iter().filter(|question| model.is_open(question));
    let pending = rng.choice(waiting().map(|question| (question.id, question.call)).collect::<Vec<_>>());
    let recent = rng.choice(model.sent.iter().rev().take(8)).map(|(id, (call, _))| (*id, *call));
    Some(match rng.u32(..100) {
        0..36 => Act::Call { id, call: Call::generate(rng, agent) },
        36..41 => Act::Call { id, call: pending?.1 },
        41..45 => Act::Call { id, call: recent?.1 },
        45..51 => pending.map(|(id, call)| Act::Call { id, call })?,
        51..54 => recent.map(|(id, call)| Act::Call { id, call })?,
        54..78 => {
            let unreported: Vec<_> = model.history.iter().filter(|ran| ran.reported.is_none()).collect();
            let id = if rng.bool() { unreported.last()?.id } else { rng.choice(unreported)?.id };
            let outcome = pick(rng, &[Outcome::Ok, Outcome::Ok, Outcome::Ok, Outcome::Failed, Outcome::Unknown]);
            let report = Report { outcome, coins: rng.bool().then(|| rng.u64(..8)), found: pick(rng, &ITEMS) };
            Act::Report { id, report }
        }
        78..89 => Act::Answer {
            id: rng.choice(waiting().filter(|question| !question.granted).collect::<Vec<_>>())?.id,
            answer: pick(rng, &[Answer::Allow, Answer::Allow, Answer::Deny]),
            extent: pick(rng, &[Extent::Once, Extent::Once, Extent::Session]),
        },
        89..90 => Act::Say { root: model.root(pick(rng, &live)), item: pick(rng, &ITEMS) },
        90..91 => Act::End { agent },
        91..99 => Act::Wait { seconds: rng.u64(1..5) },
        _ => Act::Reload(if edits { Plan::generate(rng) } else { model.plan.clone() }),
    })
}

impl Start {
    fn send(&self, engine: &mut MemoryEngine, agents: &[AgentId]) -> AgentId {
        let (role, scope, budget) = (format!("role{}", self.role), self.bounds.scope(), self.bounds.budget());
        let mut request = json!({"role": role, "scope": scope, "budget": budget, "ttl": seconds(self.ttl)});
        let Some(parent) = self.parent else {
            request["subject"] = json!(self.subject);
            return engine.open(params(&request)).unwrap();
        };
        request["token"] = json!("");
        engine.delegate(&agents[parent], params(&request)).unwrap()
    }
}

impl Call {
    fn generate(rng: &mut Rng, agent: usize) -> Self {
        let usual = ["look", "look", "send", "send", "pay", "pay", "pay", "guess", "wipe", "reset"];
        let tool = if one_in(rng, 50) { "unlisted" } else { pick(rng, &usual) };
        let item = if one_in(rng, 30) { ITEMS[3] } else { pick(rng, &[ITEMS[0], ITEMS[0], ITEMS[1], ITEMS[2]]) };
        match tool {
            "pay" => Self { agent, tool, item, sum: rng.u64(..=MAX_SUM + 1), key: rng.u8(..6) },
            "reset" => Self { agent, tool, item: "", sum: 0, key: 0 },
            _ => Self { agent, tool, item, sum: 0, key: 0 },
        }
    }

    fn args(&self) -> serde_json::Value {
        match self.tool {
            "pay" => json!({"item": self.item, "sum": self.sum, "key": self.key.to_string()}),
            "reset" => json!({}),
            _ => json!({"item": self.item}),
        }
    }
}

impl Report {
    fn send(&self, engine: &mut MemoryEngine, agent: &AgentId, id: usize) {
        let result = Some(Payload::new(exact(json!({"found": self.found})), Salt::default()));
        let (call, cost) = (id.to_string().into(), self.coins.map(|coins| exact(json!({"coins": coins}))));
        _ = engine.turn(&agent.session, |turn| turn.report(agent.number, call, self.outcome, result, cost.as_ref()));
    }
}
