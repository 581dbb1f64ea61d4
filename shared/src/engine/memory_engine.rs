//! The engine with everything in memory and a clock that moves only when told to.

use foldhash::HashMap;

use super::active_policy::ActivePolicy;
use super::fault::{Fault, refused};
use super::session::Session;
use super::turn::{Request, Turn};
use crate::Text;
use crate::ids::{AgentId, ApprovalId, SessionId};
use crate::json::Json;
use crate::ledger::Rows;
use crate::policy::Policy;
use crate::protocol::{Answer, Authorize, Decision, Delegate, Explained, OpenSession, Outcome, Resolve};
use crate::record::{Change, Event, GATE, Payload, Salt};
use crate::time::{Duration, Timestamp};
use crate::value::Protected;

/// The name of the key that everything is done with.
const KEY: Text = Text::new_static("sandbox");

/// A gate for evaluation and tests.
#[derive(Debug)]
pub struct MemoryEngine {
    active: ActivePolicy,
    sessions: HashMap<SessionId, Session>,
    rows: Rows,
    now: Timestamp,
    events: Vec<Event>,
}

impl MemoryEngine {
    /// Where the clock starts: 2027-01-15T08:00:00Z, which is far enough from zero for any window to reach back from.
    pub const START: Timestamp = Timestamp(1_800_000_000_000_000);

    /// An engine that has no files of its own to protect.
    pub fn new(policy: Policy) -> Self {
        Self::under(ActivePolicy::new(policy, Protected::default()))
    }

    /// Its record begins with the loading of this policy.
    pub fn under(active: ActivePolicy) -> Self {
        Self::starting_at(active, Self::START)
    }

    /// As `under`, with the clock at another time.
    pub fn starting_at(active: ActivePolicy, now: Timestamp) -> Self {
        let events = vec![Event { session: GATE, at: now, change: Change::PolicyLoaded(Box::new(active.to_record())) }];
        Self { active, sessions: HashMap::default(), rows: Rows::default(), now, events }
    }

    /// Opens a new session, whatever its `join` name, and returns its root. Sessions are `s1`, `s2` and so on.
    pub fn open(&mut self, request: OpenSession) -> Result<AgentId, Fault> {
        let id = SessionId(format!("s{}", self.sessions.len() + 1).into());
        self.sessions.insert(id.clone(), Session::new(id.clone()));
        self.turn(&id, |turn| turn.open(request, &KEY)).inspect_err(|_| _ = self.sessions.remove(&id))?;
        Ok(id.agent(0))
    }

    /// As `agent.delegate`, whose token is not read. Returns the child.
    pub fn delegate(&mut self, parent: &AgentId, request: Delegate) -> Result<AgentId, Fault> {
        self.turn(&parent.session, |turn| turn.delegate(parent.number, request))
            .map(|child| parent.session.agent(child))
    }

    /// As `session.say`.
    pub fn say(&mut self, agent: &AgentId, text: &str) -> Result<(), Fault> {
        self.turn(&agent.session, |turn| turn.say(agent.number, text.into(), &KEY))
    }

    /// As `session.propose`.
    pub fn propose(&mut self, agent: &AgentId, text: &str) -> Result<(), Fault> {
        self.turn(&agent.session, |turn| turn.propose(agent.number, &text.into(), Salt::default(), &KEY))
    }

    /// As `call.authorize`.
    pub fn authorize(&mut self, agent: &AgentId, call: &str, tool: &str, args: Json) -> Result<Decision, Fault> {
        self.decide(agent, Authorize { call: call.into(), tool: tool.into(), args, ..Authorize::default() })
    }

    /// As `authorize`, for a call that has more than its arguments. Its token is not read.
    pub fn decide(&mut self, agent: &AgentId, call: Authorize) -> Result<Decision, Fault> {
        let request = Request::new(call, Salt::default())?;
        self.turn(&agent.session, |turn| turn.authorize(agent.number, request))
    }

    /// As `call.await`, except that a call that is still held gives `ask`.
    pub fn resume(&mut self, agent: &AgentId, call: &str) -> Result<Decision, Fault> {
        self.turn(&agent.session, |turn| turn.resume(agent.number, &call.into()))
    }

    /// As `call.report`, with no `cost`.
    pub fn report(&mut self, agent: &AgentId, call: &str, outcome: Outcome, result: Option<Json>) -> Result<(), Fault> {
        let result = result.map(|result| Payload::new(result, Salt::default()));
        self.turn(&agent.session, |turn| turn.report(agent.number, call.into(), outcome, result, None))
    }

    /// Answers for this call alone, as whoever may approve it.
    pub fn answer(&mut self, approval: &ApprovalId, verdict: Answer) -> Result<(), Fault> {
        let answer = Resolve { approval: approval.clone(), verdict, note: None, extent: None };
        self.turn(&approval.session, |turn| turn.stand_in(answer, &KEY))
    }

    /// Does anything that the engine can, a microsecond after the last thing done.
    pub fn turn<T>(&mut self, id: &SessionId, act: impl FnOnce(&mut Turn) -> Result<T, Fault>) -> Result<T, Fault> {
        let Some(session) = self.sessions.get_mut(id) else { return refused(format!("there is no session {id}")) };
        self.now.0 += 1;
        act(&mut Turn::begin(&self.active, session, &mut self.rows, self.now, &mut self.events)?)
    }

    /// Lets time pass, and the timers fire.
    pub fn wait(&mut self, span: Duration) -> Result<(), Fault> {
        self.wait_until(self.now + span)
    }

    /// As `wait`. The clock never goes back.
    pub fn wait_until(&mut self, time: Timestamp) -> Result<(), Fault> {
        self.now = self.now.max(time);
        let is_due = |session: &&Session| session.deadline(&self.active).is_some_and(|due| due <= self.now);
        let mut due: Vec<SessionId> =
            self.sessions.values().filter(is_due).map(|session| session.id().clone()).collect();
        due.sort();
        due.iter().try_for_each(|id| self.turn(id, |_| Ok(())))
    }

    /// Puts a policy in force, rebuilding every session and the ledger from the events.
    pub fn reload(&mut self, policy: Policy) {
        self.active = ActivePolicy::new(policy, self.active.protected.clone());
        self.sessions.values_mut().for_each(|session| *session = Session::new(session.id().clone()));
        self.rows = Rows::default();
        for event in &self.events {
            let session = self.sessions.get_mut(&event.session);
            let postings = session.map(|session| session.apply(&self.active, event.at, &event.change));
            postings.into_iter().flatten().for_each(|posting| self.rows.enter(posting));
        }
        self.now.0 += 1;
        let change = Change::PolicyLoaded(Box::new(self.active.to_record()));
        self.events.push(Event { session: GATE, at: self.now, change });
    }

    /// The findings of an event that has just happened, as an operator sees them.
    pub fn explain(&self, event: &Event) -> Vec<Explained> {
        let Change::Decided(decided) = &event.change else { return Vec::new() };
        self.sessions.get(&event.session).map(|it| it.explain(&self.active, decided, event.at)).unwrap_or_default()
    }

    /// Hands over the record so far. After that, the engine can no longer be reloaded.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// The record so far.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}
