//! One session, run again from its record.

use foldhash::HashMap;

use super::Changed;
use crate::Text;
use crate::engine::{Fault, Regime, Request, Session, Turn};
use crate::ids::SessionId;
use crate::ledger::Ledger;
use crate::protocol::{Answer, Decision, Ending, Extent, Outcome, Verdict};
use crate::record::{Answered, Change, Decided, Event};

#[derive(Debug)]
pub(super) struct Rerun {
    session: Session,
    /// What has happened this time, for when the policy changes.
    events: Vec<Event>,
    /// The questions that the operator was asked the first time, by approval, each with the call that waited last.
    asked: HashMap<u32, Decided>,
    ended_as_recorded: bool,
}

impl Rerun {
    pub fn new(id: &SessionId) -> Self {
        Self {
            session: Session::new(id.clone()),
            events: Vec::new(),
            asked: HashMap::default(),
            ended_as_recorded: false,
        }
    }

    pub fn add(&mut self, regime: &Regime, ledger: &mut dyn Ledger, event: &Event) -> Result<Option<Changed>, Fault> {
        let mut turn = Turn::begin(regime, &mut self.session, ledger, event.at, &mut self.events)?;
        match &event.change {
            Change::Decided(was) => {
                let earlier = was.follows.and_then(|approval| self.asked.remove(&approval));
                if let Some(approval) = was.approval {
                    let shown = earlier.clone().filter(|_| was.follows == was.approval);
                    self.asked.insert(approval, Decided { call: was.call.clone(), ..shown.unwrap_or(*was.clone()) });
                }
                return decide(&mut turn, was, earlier.map(|earlier| earlier.call));
            }
            Change::Answered(answer) => reuse(&mut turn, answer, self.asked.get(&answer.approval))?,
            Change::Lapsed { approval } => {
                if let Some(was) = self.asked.remove(approval) {
                    give_up(&mut turn, was.agent, &was.call)?;
                }
            }
            Change::Reported(report) if turn.session().awaits_report(report.agent, &report.call) => {
                turn.record(event.change.clone())?;
            }
            // The turn's own timers decide what is overdue, and a call that is now denied has no report.
            Change::Overdue { .. } | Change::Reported(_) => {}
            Change::Ended { agent, ending, by } => {
                self.ended_as_recorded |= *agent == 0;
                if *ending != Ending::Expired {
                    turn.end(*agent, *ending, by.clone())?;
                }
            }
            // A delegation that the policy would now refuse still stands, and `scope` denies the child's calls.
            other => turn.record(other.clone())?,
        }
        Ok(None)
    }

    pub fn refold(&mut self, regime: &Regime) {
        self.session = Session::new(self.session.id().clone());
        self.events.iter().for_each(|event| _ = self.session.apply(regime, event.at, &event.change));
    }

    pub fn forget_events(&mut self) {
        self.events.clear();
    }

    pub fn is_over(&self) -> bool {
        self.ended_as_recorded && self.session.is_finished()
    }
}

/// `replaced` is the call whose approval this one took over in the record.
fn decide(turn: &mut Turn, was: &Decided, replaced: Option<Text>) -> Result<Option<Changed>, Fault> {
    let Decided { agent, call, tool, input, .. } = was;
    // The two were one request sent twice, so if the first is now allowed it must not be paid for again.
    if let Some(replaced) =
        replaced.filter(|replaced| replaced != call && turn.session().awaits_report(*agent, replaced))
    {
        turn.report(*agent, replaced, Outcome::Failed, None, None)?;
    }
    let now = if was.collected {
        turn.resume(*agent, call)?
    } else {
        turn.authorize(*agent, Request { call: call.clone(), tool: tool.clone(), input: input.clone() })?
    };
    let changed = (!was.collected && now.verdict != was.verdict).then(|| change(turn, was, &now));
    match (was.verdict, now.verdict) {
        // It ran, so an operator would presumably have let it.
        (Verdict::Allow, Verdict::Ask) => {
            grant(turn, *agent, call)?;
            turn.resume(*agent, call)?;
        }
        (Verdict::Deny, Verdict::Ask | Verdict::Allow) => give_up(turn, *agent, call)?,
        _ => {}
    }
    Ok(changed)
}

fn change(turn: &Turn, was: &Decided, now: &Decision) -> Changed {
    let cause = if now.verdict == Verdict::Allow { was.cause() } else { turn.last_decided().and_then(Decided::cause) };
    Changed {
        session: turn.session().id().clone(),
        agent: turn.session().id().agent(was.agent),
        call: was.call.clone(),
        tool: was.tool.clone(),
        was: was.verdict,
        now: now.verdict,
        check: now.check.or(was.check()),
        message: cause.map(|finding| finding.message.clone()),
    }
}

/// Gives the operator's recorded answer, if the question is still one that they were asked.
fn reuse(turn: &mut Turn, answer: &Answered, shown: Option<&Decided>) -> Result<(), Fault> {
    match turn.session().question(answer.agent, &answer.call) {
        Some((approval, question)) if shown.is_some_and(|shown| shown.covers(question.questions())) => {
            Ok(turn.record(Change::Answered(Box::new(Answered { approval, ..answer.clone() })))?)
        }
        _ if answer.verdict == Answer::Allow => grant(turn, answer.agent, &answer.call),
        _ => give_up(turn, answer.agent, &answer.call),
    }
}

fn grant(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    let Some((approval, _)) = turn.session().question(agent, call) else { return Ok(()) };
    let (verdict, extent, by) = (Answer::Allow, Extent::Once, "replay".into());
    let answer = Answered { approval, agent, call: call.clone(), verdict, extent, note: None, by };
    Ok(turn.record(Change::Answered(Box::new(answer)))?)
}

/// Ends a call that never ran: nobody answers it if it is now held, and nothing is known of it if it is now allowed.
fn give_up(turn: &mut Turn, agent: u32, call: &Text) -> Result<(), Fault> {
    if let Some((approval, _)) = turn.session().question(agent, call) {
        turn.record(Change::Lapsed { approval })?;
    } else if turn.session().awaits_report(agent, call) {
        turn.report(agent, call.clone(), Outcome::Unknown, None, None)?;
    }
    Ok(())
}
