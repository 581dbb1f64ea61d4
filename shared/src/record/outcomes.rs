//! What came of calls after they were decided: who answered, how each wait ended, and what was reported.

use std::collections::{BTreeMap, HashMap};

use super::event::{Change, Decided, Event};
use super::views::excerpt;
use crate::Text;
use crate::protocol::{Answer, AnswerView, Check, DecisionView, Group, HeldState, Outcome, Verdict};

/// A fold of one session's events. Those about calls that nobody will ask after may be left out.
#[derive(Debug, Default)]
pub struct Outcomes {
    parents: HashMap<u32, u32>,
    /// The approvals that still wait, or whose grant does. Each has its agent.
    open: BTreeMap<u32, u32>,
    approvals: HashMap<u32, Approval>,
    reports: HashMap<(u32, Text), Outcome>,
}

/// What came of one call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallOutcome {
    /// The yeses that were not enough by themselves, oldest first.
    pub yeses: Vec<AnswerView>,
    /// The answer that ended the wait.
    pub answer: Option<AnswerView>,
    /// Absent if the call was never held.
    pub held: Option<HeldState>,
    /// Absent until the call is reported.
    pub outcome: Option<Outcome>,
}

#[derive(Debug)]
struct Approval {
    /// The id of the call that waited on it last.
    call: Text,
    yeses: Vec<AnswerView>,
    answer: Option<AnswerView>,
    state: HeldState,
    /// The later approval that the call went on to wait for, with a new question.
    next: Option<u32>,
}

impl Outcomes {
    /// Takes the session's next event.
    pub fn add(&mut self, Event { at, change, .. }: &Event) {
        match change {
            Change::Delegated { agent, parent, .. } => _ = self.parents.insert(*agent, *parent),
            Change::Decided(decided) => self.decided(decided),
            Change::PartlyApproved(yes) => self.change(yes.approval, |approval| approval.yeses.push(yes.view(*at))),
            Change::YesWithdrawn { approval, key } => {
                self.change(*approval, |approval| approval.yeses.retain(|yes| yes.by != *key));
            }
            Change::Answered(answer) => {
                self.change(answer.approval, |approval| approval.answer = Some(answer.view(*at)));
                let state = if answer.verdict == Answer::Deny { HeldState::Refused } else { HeldState::Granted };
                self.advance(answer.approval, state);
            }
            Change::Settled { approval, .. } => self.advance(*approval, HeldState::Granted),
            Change::Lapsed { approval } => self.advance(*approval, HeldState::Lapsed),
            Change::Ended { agent: top, .. } => {
                let ended = self.open.iter().filter(|(_, agent)| self.is_within(**agent, *top));
                for number in ended.map(|(number, _)| *number).collect::<Vec<_>>() {
                    self.advance(number, HeldState::Ended);
                }
            }
            Change::Reported(report) => _ = self.reports.insert((report.agent, report.call.clone()), report.outcome),
            Change::Overdue { agent, call } => _ = self.reports.insert((*agent, call.clone()), Outcome::Unknown),
            _ => {}
        }
    }

    /// What came of the call of one of the decisions that were added.
    pub fn of(&self, decided: &Decided) -> CallOutcome {
        let first = decided.approval.or(decided.follows).and_then(|number| self.approvals.get(&number));
        let last = std::iter::successors(first, |approval| self.approvals.get(&approval.next?)).last();
        let held = last.map(|last| if last.call == decided.call { last.state } else { HeldState::Replaced });
        let has_run = decided.verdict == Verdict::Allow || held == Some(HeldState::Allowed);
        CallOutcome {
            yeses: last.map(|last| last.yeses.clone()).unwrap_or_default(),
            answer: last.and_then(|last| last.answer.clone()),
            held,
            outcome: self.reports.get(&(decided.agent, decided.call.clone())).copied().filter(|_| has_run),
        }
    }

    fn decided(&mut self, decided: &Decided) {
        if let Some(earlier) = decided.follows {
            self.change(earlier, |approval| {
                approval.call = decided.call.clone();
                approval.next = decided.approval.filter(|next| *next > earlier);
            });
            match decided.verdict {
                Verdict::Allow => self.advance(earlier, HeldState::Allowed),
                Verdict::Deny => self.advance(earlier, HeldState::Denied),
                Verdict::Ask if decided.approval == Some(earlier) => {}
                Verdict::Ask => self.advance(earlier, HeldState::Replaced),
            }
        }
        if let Some(number) = decided.approval {
            let (call, state) = (decided.call.clone(), HeldState::Waiting);
            self.open.insert(number, decided.agent);
            self.approvals.entry(number).or_insert(Approval { call, yeses: vec![], answer: None, state, next: None });
        }
    }

    fn advance(&mut self, number: u32, state: HeldState) {
        self.change(number, |approval| approval.state = state);
        if state != HeldState::Granted {
            self.open.remove(&number);
        }
    }

    fn change(&mut self, number: u32, change: impl FnOnce(&mut Approval)) {
        if let Some(approval) = self.approvals.get_mut(&number) {
            change(approval);
        }
    }

    fn is_within(&self, agent: u32, top: u32) -> bool {
        let parent = |agent: &u32| self.parents.get(agent).copied().filter(|parent| parent < agent);
        top == 0 || std::iter::successors(Some(agent), parent).any(|above| above == top)
    }
}

impl Change {
    /// The approval that this ends with a denial, by a person's no or by a lapse.
    pub fn denies(&self) -> Option<u32> {
        match self {
            Change::Answered(answer) if answer.verdict == Answer::Deny => Some(answer.approval),
            Change::Lapsed { approval } => Some(*approval),
            _ => None,
        }
    }
}

impl Event {
    /// A refusal or a lapse as a row among decisions. `held` is the last decision that waited on the approval.
    pub fn denial(&self, held: &Decided, position: u64) -> DecisionView {
        let message = match &self.change {
            Change::Answered(answer) => {
                let by = if answer.group == Group::User { "the user" } else { &answer.by };
                let note = answer.note.as_ref().map(|note| format!(": {}", excerpt(note)));
                format!("refused by {by}{}", note.unwrap_or_default())
            }
            _ => "it lapsed before it could run".into(),
        };
        let (verdict, check, message) = (Verdict::Deny, Some(Check::Approval), Some(message.into()));
        DecisionView { verdict, would: None, check, message, ..held.view(&self.session, self.at, position) }
    }
}
