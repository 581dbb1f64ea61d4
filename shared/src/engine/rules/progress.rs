//! Where a rule's progress is kept, and how it is read and changed.
//!
//! A rule has one state for each [`CallGroup`]. A rule `across: subject` keeps them in the ledger, and any other in the
//! session.

use std::sync::Arc;

use foldhash::HashMap;

use super::same::{CallGroup, Likeness, groups};
use crate::Text;
use crate::digest::Fingerprint;
use crate::engine::active_policy::{ActivePolicy, subject_row};
use crate::engine::ids::AgentNumber;
use crate::engine::weight::MARK_BYTES;
use crate::ledger::{Keep, Posting, Readings, RowChange, RowKey, RuleState, RuleStateChange};
use crate::policy::{Across, Candidate, ExpectedResult, Rule};
use crate::prefetch::prefetch_entries;
use crate::protocol::{CallRef, Outcome};
use crate::record::Reported;
use crate::time::Timestamp;
use crate::value::Truth;

/// The step of a sequence's state that holds the `until` calls whose results are awaited. Until they come, earlier
/// calls do not count.
pub(crate) const PENDING_UNTIL: usize = 1;

/// The states that a session keeps for the rules of one check.
#[derive(Clone, Debug, Default)]
pub(crate) struct RuleStates {
    states: HashMap<StateKey, RuleState>,
    /// The sizes of the states, summed.
    size: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StateAddress {
    Session(StateKey),
    Ledger(RowKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StateKey {
    rule: Fingerprint,
    /// Only for a rule `across: agent`.
    agent: Option<AgentNumber>,
    group: CallGroup,
}

/// A change to a rule's state that waits for the outcome of a running call.
#[derive(Clone, Debug)]
pub(crate) struct DeferredChange {
    pub(crate) address: StateAddress,
    pub(crate) on_report: OnReport,
    /// With one, the call has succeeded only if its result is as expected.
    pub(crate) expected: Option<Arc<ExpectedResult>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum OnReport {
    /// The call counts already. It is taken back if it fails, and otherwise counts for good.
    Confirm(Keep),
    /// If the call succeeds, those before it are forgotten.
    Forget,
    /// If the call succeeds, it counts from then on.
    Count(Keep),
    /// The call stands at [`PENDING_UNTIL`]. Unless it is shown not to have had the expected result, those before it
    /// are forgotten.
    ForgetUnlessRuledOut,
}

impl RuleStates {
    /// How many calls the rules remember.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub(crate) fn weight(&self) -> usize {
        self.size * MARK_BYTES
    }

    pub(crate) fn prefetch(&self) {
        prefetch_entries(&self.states);
    }

    pub(crate) fn reader<'a>(&'a self, locator: RuleLocator<'a>, readings: Readings<'a>) -> RuleReader<'a> {
        RuleReader { locator, states: self, readings }
    }

    /// Changes a state of the session's, or posts the change to the ledger.
    pub(crate) fn change(&mut self, address: StateAddress, change: RuleStateChange, postings: &mut Vec<Posting>) {
        match address {
            StateAddress::Session(key) => {
                let state = self.states.entry(key).or_default();
                let before = state.size();
                state.change(change);
                self.size = self.size + state.size() - before;
                if state.size() == 0 {
                    self.states.remove(&key);
                }
            }
            StateAddress::Ledger(row) => postings.push(Posting { row, change: RowChange::RuleState(change) }),
        }
    }

    /// Makes the changes that waited for this call's outcome.
    pub(crate) fn apply_deferred<'a>(
        &mut self,
        deferred: impl Iterator<Item = &'a DeferredChange>,
        call: &Arc<CallRef>,
        report: &Reported,
        postings: &mut Vec<Posting>,
    ) {
        let (at, outcome) = (call.at, report.outcome);
        for DeferredChange { address, on_report, expected } in deferred {
            let answer = expected.as_ref().map_or(Truth::Yes, |expected| is_as_expected(expected, report));
            let has_succeeded = outcome == Outcome::Ok && answer == Truth::Yes;
            let mut make = |change| self.change(*address, change, postings);
            match *on_report {
                OnReport::Confirm(_) if outcome == Outcome::Failed => make(RuleStateChange::Retract { at }),
                OnReport::Confirm(keep) => make(RuleStateChange::Settle { at, keep }),
                OnReport::Forget if has_succeeded => make(RuleStateChange::Forget { before: at }),
                OnReport::Count(keep) if has_succeeded => {
                    make(RuleStateChange::Mark { step: 0, call: call.clone(), settled: true, keep });
                }
                OnReport::Forget | OnReport::Count(_) => {}
                OnReport::ForgetUnlessRuledOut => {
                    make(RuleStateChange::Retract { at });
                    if answer != Truth::No {
                        make(RuleStateChange::Forget { before: at });
                    }
                }
            }
        }
    }
}

/// Unknown if the result cannot be read whole. A call that failed and does not say what was expected has not had it.
fn is_as_expected(expected: &ExpectedResult, report: &Reported) -> Truth {
    let whole = report.result.as_ref().filter(|it| !report.unread && !it.is_incomplete() && !it.is_faulty_json());
    match whole.and_then(|payload| payload.result()).map_or(Truth::Unknown, |result| expected.judge(result)) {
        Truth::Unknown if report.outcome == Outcome::Failed => Truth::No,
        Truth::No if report.outcome == Outcome::Unknown => Truth::Unknown,
        answer => answer,
    }
}

impl StateAddress {
    pub(crate) fn row(self) -> Option<RowKey> {
        if let Self::Ledger(row) = self { Some(row) } else { None }
    }
}

/// Finds the states of one rule for one agent.
#[derive(Clone, Copy)]
pub(crate) struct RuleLocator<'a> {
    pub(crate) rule: &'a Rule,
    pub(crate) active: &'a ActivePolicy,
    pub(crate) subject: Option<&'a Text>,
    pub(crate) agent: AgentNumber,
}

impl RuleLocator<'_> {
    pub(crate) fn address(self, group: CallGroup) -> StateAddress {
        let rule = self.rule.fingerprint;
        let row = |kind: &[u8], values: &[u8]| StateAddress::Ledger(subject_row(self.subject, rule, [kind, values]));
        match (&self.rule.across, group) {
            (Across::Agent, _) => StateAddress::Session(StateKey { rule, agent: Some(self.agent), group }),
            (Across::Session, _) => StateAddress::Session(StateKey { rule, agent: None, group }),
            (Across::Subject, CallGroup::All) => row(b"all", &[]),
            (Across::Subject, CallGroup::Vague | CallGroup::Anchored { .. }) => row(b"vague", &[]),
            (Across::Subject, CallGroup::Agreeing(values)) => row(b"same", &self.active.storable(values).0),
        }
    }

    /// Adds the ledger rows that judging a call by the rule needs.
    pub(crate) fn add_rows(self, call: &Candidate, likeness: Likeness, rows: &mut Vec<RowKey>) {
        if self.rule.across != Across::Subject {
            return;
        }
        let own =
            groups(self.rule, call, likeness).unwrap_or_default().into_iter().filter(|own| *own != CallGroup::All);
        rows.extend(
            [CallGroup::All, CallGroup::Vague].into_iter().chain(own).filter_map(|group| self.address(group).row()),
        );
    }

    /// The oldest call that `within` still counts.
    pub(crate) fn horizon(self, now: Timestamp) -> Timestamp {
        self.rule.within.map_or(Timestamp::default(), |within| now - within)
    }
}

/// Reads the states of one rule for one agent, wherever they are kept.
#[derive(Clone, Copy)]
pub(crate) struct RuleReader<'a> {
    locator: RuleLocator<'a>,
    states: &'a RuleStates,
    readings: Readings<'a>,
}

impl<'a> RuleReader<'a> {
    pub(crate) fn state(self, group: CallGroup) -> Option<&'a RuleState> {
        match self.locator.address(group) {
            StateAddress::Session(key) => self.states.states.get(&key),
            StateAddress::Ledger(row) => self.readings.rule_state(row),
        }
    }

    /// Whether a call that is not older than `since` stands at the group's first step.
    pub(crate) fn has_call(self, group: CallGroup, since: Timestamp) -> bool {
        self.state(group).is_some_and(|state| state.newest_first(0, since).next().is_some())
    }

    /// When the newest call at the group's [`PENDING_UNTIL`] was allowed.
    pub(crate) fn suspended_before(self, group: CallGroup) -> Timestamp {
        let newest = self.state(group).and_then(|state| state.newest_first(PENDING_UNTIL, Timestamp::default()).next());
        newest.map_or(Timestamp::default(), |call| call.at)
    }

    /// The oldest call that counts in any group, by `within` and by an `until` that concerned them all.
    pub(crate) fn since(self, now: Timestamp) -> Timestamp {
        self.locator.horizon(now).max(self.state(CallGroup::All).map_or(Timestamp::default(), RuleState::forgotten))
    }
}
