//! Counts the questions of a period by the rule that asked, and follows each to its end.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::held::{Cause, HeldCall, Resolution};
use super::waits::Waits;
use crate::Text;
use crate::ids::SessionId;
use crate::protocol::{Outcome, Questions, RuleStats, Stats};
use crate::record::{Change, Event};
use crate::time::Timestamp;

/// An agent chooses the names of its tools, so past this many rows a check's further tools share one.
const MAX_ROWS: usize = 1000;

/// A rule or, for a check with no rule, the check and the tool.
type Row = (Cause, Option<Text>);

/// Takes events in order. It keeps only the questions that are open.
#[derive(Debug, Default)]
pub struct StatsCounter {
    calls: u64,
    all: Tally,
    rows: BTreeMap<Row, Tally>,
    open: HashMap<SessionId, Vec<Open>>,
}

#[derive(Debug, Default)]
struct Tally {
    questions: Questions,
    waits: Waits,
}

#[derive(Debug)]
struct Open {
    approval: u32,
    held: HeldCall,
    rows: Vec<Row>,
    /// The host is asking, so the call's report will tell.
    is_with_host: bool,
}

/// One of the counts of [`Questions`].
type Count = fn(&mut Questions) -> &mut u64;

impl StatsCounter {
    /// Counts a call that was first decided in the period.
    pub fn count_call(&mut self) {
        self.calls += 1;
    }

    /// Counts the event's question, if it puts one. It must be in the period.
    pub fn count_question(&mut self, event: &Event) {
        let Some((approval, held)) = HeldCall::opened_by(event) else { return };
        let mut rows = Vec::new();
        for cause in &held.causes {
            let mut row = (cause.clone(), cause.rule.is_none().then(|| held.tool.clone()));
            if self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&row) {
                row.1 = None;
            }
            self.rows.entry(row.clone()).or_default();
            rows.push(row);
        }
        self.update(&rows, |tally| {
            tally.questions.asked += 1;
            tally.questions.waiting += 1;
        });
        self.open.entry(event.session.clone()).or_default().push(Open { approval, held, rows, is_with_host: false });
    }

    /// Whether a counted question is open in this session. If not, [`Self::follow`] does nothing.
    pub fn follows(&self, session: &SessionId) -> bool {
        self.open.contains_key(session)
    }

    /// Whether any counted question is open.
    pub fn is_following(&self) -> bool {
        !self.open.is_empty()
    }

    /// Takes an event that may end questions. `parents` gives the parent of each of its session's sub-agents.
    pub fn follow<E>(
        &mut self,
        event: &Event,
        parents: impl FnOnce() -> Result<BTreeMap<u32, u32>, E>,
    ) -> Result<(), E> {
        let Some(questions) = self.open.remove(&event.session) else { return Ok(()) };
        let parents =
            if matches!(event.change, Change::Ended { agent: 1.., .. }) { parents()? } else { BTreeMap::new() };
        let mut kept = Vec::new();
        for mut open in questions {
            let Some((count, answered)) = open.follow(event, &parents) else {
                kept.push(open);
                continue;
            };
            self.update(&open.rows, |tally| {
                tally.questions.waiting -= 1;
                *count(&mut tally.questions) += 1;
                answered.into_iter().for_each(|at| tally.waits.add(at.since(open.held.asked)));
            });
        }
        if !kept.is_empty() {
            self.open.insert(event.session.clone(), kept);
        }
        Ok(())
    }

    /// The rules that ask most come first.
    pub fn finish(self) -> Stats {
        let row = |((cause, tool), tally): (Row, Tally)| RuleStats {
            rule: cause.name(),
            check: cause.check,
            tool,
            questions: tally.finish(),
        };
        let mut rules: Vec<RuleStats> = self.rows.into_iter().map(row).collect();
        rules.sort_by_key(|row| std::cmp::Reverse(row.questions.asked));
        Stats { calls: self.calls, questions: self.all.finish(), rules }
    }

    fn update(&mut self, rows: &[Row], change: impl Fn(&mut Tally)) {
        change(&mut self.all);
        rows.iter().for_each(|row| self.rows.get_mut(row).into_iter().for_each(&change));
    }
}

impl Open {
    /// If the event ends the question: what it counts as, and when a person answered it, if that is known.
    fn follow(&mut self, event: &Event, parents: &BTreeMap<u32, u32>) -> Option<(Count, Option<Timestamp>)> {
        let approved: Count = |it| &mut it.approved;
        let refused: Count = |it| &mut it.refused;
        let lapsed: Count = |it| &mut it.lapsed;
        let other: Count = |it| &mut it.other;
        let is_reported =
            |agent: u32, call: &Text| self.is_with_host && (agent, call) == (self.held.agent, &self.held.call);
        let mut lineage = std::iter::successors(Some(self.held.agent), |agent| parents.get(agent).copied());
        match &event.change {
            Change::Reported(report) if is_reported(report.agent, &report.call) => Some(match report.outcome {
                Outcome::Ok => (approved, None),
                Outcome::Failed => (refused, None),
                Outcome::Unknown => (other, None),
            }),
            Change::Overdue { agent, call } if is_reported(*agent, call) => Some((other, None)),
            Change::Ended { agent, .. } if *agent == 0 || lineage.any(|above| above == *agent) => Some((other, None)),
            change if change.earlier_approval() != Some(self.approval) => None,
            Change::Decided(decided) if decided.host_asks || decided.approval == decided.follows => {
                self.held.call = decided.call.clone();
                None
            }
            change => match change.resolution()? {
                Resolution::Approved => Some((approved, Some(event.at))),
                Resolution::Refused => Some((refused, Some(event.at))),
                Resolution::Lapsed => Some((lapsed, None)),
                Resolution::Settled => Some((other, None)),
                Resolution::Host => {
                    self.is_with_host = true;
                    None
                }
            },
        }
    }
}

impl Tally {
    fn finish(self) -> Questions {
        Questions { median_ms: self.waits.percentile(50), p90_ms: self.waits.percentile(90), ..self.questions }
    }
}
