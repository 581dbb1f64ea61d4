//! The engine as it would be written if speed did not matter: it forgets nothing, and reads its history at each call.

use std::collections::BTreeMap;

use remit_shared::protocol::{Answer, Check, Extent, Outcome, Verdict};

use super::naive_checks::Objection;
use super::plan::{Plan, TIMEOUT_SECONDS};
use super::story::{Act, Call, Report, Start};

pub type ModelDecision = (Verdict, Option<Check>);

pub struct Model {
    pub plan: Plan,
    pub now: When,
    pub agents: Vec<Agent>,
    /// The calls that were allowed.
    pub history: Vec<Ran>,
    pub questions: Vec<Question>,
    /// Every call by its id, with its latest decision.
    pub sent: BTreeMap<usize, (Call, ModelDecision)>,
    /// Each of these begins with the root of its session.
    pub said: Vec<(usize, &'static str)>,
    pub refused: Vec<(usize, Call)>,
    pub lifted: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Default)]
pub struct When {
    /// Orders the acts within a second.
    pub tick: usize,
    pub second: u64,
}

pub struct Agent {
    pub start: Start,
    started: When,
    revoked: bool,
}

pub struct Ran {
    pub id: usize,
    pub call: Call,
    pub allowed: When,
    pub reported: Option<(When, Report)>,
}

pub struct Question {
    /// Of the call that waits on it now.
    pub id: usize,
    pub call: Call,
    pub granted: bool,
    shown: Vec<Objection>,
    since: When,
    closed: bool,
}

impl When {
    /// Whether `earlier` is less than `seconds` ago.
    pub fn is_within(self, seconds: Option<u64>, earlier: When) -> bool {
        seconds.is_none_or(|seconds| self.second < earlier.second + seconds)
    }
}

impl Ran {
    pub fn outcome(&self) -> Option<Outcome> {
        self.reported.map(|(_, report)| report.outcome)
    }
}

impl Model {
    pub fn new(plan: Plan) -> Self {
        let (agents, history, questions, sent, said, refused, lifted) = Default::default();
        Self { plan, now: When::default(), agents, history, questions, sent, said, refused, lifted }
    }

    pub fn play(&mut self, act: &Act) -> Option<ModelDecision> {
        self.now.tick += 1;
        match act {
            Act::Call { id, call } => return Some(self.authorize(*id, *call)),
            Act::Start(start) => self.agents.push(Agent { start: start.clone(), started: self.now, revoked: false }),
            Act::Report { id, report } => {
                self.history.iter_mut().find(|ran| ran.id == *id).unwrap().reported = Some((self.now, *report));
            }
            Act::Answer { id, answer, extent } => self.answer(*id, *answer, *extent),
            Act::Say { root, item } => {
                self.said.push((*root, item));
                self.refused.retain(|(session, _)| session != root);
            }
            Act::End { agent } => self.agents[*agent].revoked = true,
            Act::Wait { seconds } => self.now.second += seconds,
            Act::Reload(plan) => self.plan = plan.clone(),
        }
        None
    }

    /// The agent, then its parent, and so on.
    pub fn lineage(&self, agent: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(agent), |agent| self.agents[*agent].start.parent)
    }

    pub fn root(&self, agent: usize) -> usize {
        self.lineage(agent).last().unwrap()
    }

    pub fn subject(&self, agent: usize) -> Option<&str> {
        self.agents[self.root(agent)].start.subject
    }

    pub fn is_live(&self, agent: usize) -> bool {
        let mut lineage = self.lineage(agent).map(|agent| &self.agents[agent]);
        lineage.all(|agent| !agent.revoked && self.now.is_within(agent.start.ttl, agent.started))
    }

    pub fn is_open(&self, question: &Question) -> bool {
        !question.closed
            && self.is_live(question.call.agent)
            && self.now.is_within(Some(TIMEOUT_SECONDS), question.since)
    }

    fn authorize(&mut self, id: usize, call: Call) -> ModelDecision {
        if !self.is_live(call.agent) {
            return (Verdict::Deny, Some(Check::Identity));
        }
        if self.history.iter().any(|ran| ran.id == id && ran.reported.is_some()) {
            return strictest(&self.objections(call, true));
        }
        let own = self.questions.iter().position(|question| question.id == id && self.is_open(question));
        let decided = match (self.sent.get(&id), own) {
            (None, _) => self.decide(id, call),
            (_, Some(own)) if self.questions[own].granted => {
                let decided = self.decide(id, call);
                self.questions[own].closed = true;
                decided
            }
            (Some((_, (Verdict::Ask, _))), None) => (Verdict::Deny, Some(Check::Approval)),
            (Some((_, earlier)), _) => *earlier,
        };
        self.sent.insert(id, (call, decided));
        decided
    }

    fn decide(&mut self, id: usize, call: Call) -> ModelDecision {
        let objections = self.objections(call, false);
        let decided = strictest(&objections);
        if decided.0 == Verdict::Deny {
            return decided;
        }
        let mut is_excused = objections.is_empty();
        if let Some(earlier) = self.questions.iter().position(|asked| asked.call == call && self.is_open(asked)) {
            let earlier = &mut self.questions[earlier];
            let was_shown = objections.iter().all(|objection| earlier.shown.contains(objection));
            if was_shown && !earlier.granted && !is_excused {
                earlier.id = id;
                return decided;
            }
            earlier.closed = true;
            is_excused |= was_shown;
        }
        if is_excused {
            self.history.push(Ran { id, call, allowed: self.now, reported: None });
            return (Verdict::Allow, None);
        }
        self.questions.push(Question { id, call, granted: false, shown: objections, since: self.now, closed: false });
        decided
    }

    fn answer(&mut self, id: usize, answer: Answer, extent: Extent) {
        let root = self.root(self.sent[&id].0.agent);
        let question = self.questions.iter_mut().rfind(|question| question.id == id).unwrap();
        if answer == Answer::Deny {
            question.closed = true;
            return self.refused.push((root, question.call));
        }
        (question.granted, question.since) = (true, self.now);
        let lifts = question.shown.iter().filter_map(|shown| shown.lift.clone().filter(|_| extent == Extent::Session));
        self.lifted.extend(lifts.map(|lift| (root, lift)));
    }
}

fn strictest(objections: &[Objection]) -> ModelDecision {
    let verdict = objections.iter().map(|objection| objection.verdict).max().unwrap_or(Verdict::Allow);
    (verdict, objections.iter().filter(|objection| objection.verdict == verdict).map(|first| first.check).min())
}
