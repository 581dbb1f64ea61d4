//! Where a rule's progress is kept, and how calls move it.

pub(super) mod composition;
mod same;
pub(super) mod sequence;

use std::sync::Arc;

pub(super) use self::same::Group;
use self::same::{Likeness, anchors, ended_by, groups};
use super::call::Call;
use super::{ActivePolicy, Session};
use crate::digest::Fingerprint;
use crate::ledger::{Entry, Keep, Lane, LaneChange, Posting, Readings, RowKey};
use crate::policy::{Across, Rule};
use crate::protocol::{CallRef, Outcome};
use crate::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct LaneKey {
    rule: Fingerprint,
    agent: Option<u32>,
    group: Group,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum LaneId {
    Session(LaneKey),
    Ledger(RowKey),
}

/// What allowing a call does to the rules: some changes at once, and others when it is reported.
#[derive(Default)]
pub(super) struct Moves {
    pub now: Vec<(LaneId, LaneChange)>,
    pub stakes: Vec<Stake>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Stake {
    /// It counts towards a composition unless it fails.
    Counts(LaneId, Keep),
    /// It ends a composition's memory if it succeeds.
    Clears(LaneId),
    /// It meets a sequence's need if it succeeds.
    Earns(LaneId, Keep),
}

impl Moves {
    pub fn of(call: &Call, reference: &Arc<CallRef>) -> Self {
        let mut moves = Self::default();
        if let Some(candidate) = call.candidate() {
            for rule in composition::concerning(call) {
                composition::advance(rule, call, &candidate, reference, &mut moves);
            }
            for rule in sequence::concerning(call) {
                sequence::advance(rule, call, &candidate, reference.at, &mut moves);
            }
        }
        moves
    }
}

impl Stake {
    pub fn settled(self, call: &Arc<CallRef>, outcome: Outcome) -> Option<(LaneId, LaneChange)> {
        Some(match (self, outcome) {
            (Self::Counts(lane, _), Outcome::Failed) => (lane, LaneChange::Retract { at: call.at }),
            (Self::Counts(lane, keep), _) => (lane, LaneChange::Settle { at: call.at, keep }),
            (Self::Clears(lane), Outcome::Ok) => (lane, LaneChange::Forget { before: call.at }),
            (Self::Earns(lane, keep), Outcome::Ok) => {
                (lane, LaneChange::Mark { step: 0, call: call.clone(), settled: true, keep })
            }
            (Self::Clears(_) | Self::Earns(..), _) => return None,
        })
    }
}

/// One rule's lanes, as one agent sees them.
#[derive(Clone, Copy)]
pub(super) struct Track<'a> {
    pub rule: &'a Rule,
    pub active: &'a ActivePolicy,
    pub session: &'a Session,
    pub agent: u32,
}

impl<'a> Track<'a> {
    pub fn of(rule: &'a Rule, call: &Call<'a>) -> Self {
        Self { rule, active: call.active, session: call.session, agent: call.agent.number() }
    }

    pub fn id(self, group: Group) -> LaneId {
        let rule = self.rule.fingerprint;
        let row = |kind: &[u8], values: &[u8]| LaneId::Ledger(self.session.subject_row(rule, [kind, values]));
        match (&self.rule.across, group) {
            (Across::Agent, _) => LaneId::Session(LaneKey { rule, agent: Some(self.agent), group }),
            (Across::Session, _) => LaneId::Session(LaneKey { rule, agent: None, group }),
            (Across::Subject, Group::All) => row(b"all", &[]),
            (Across::Subject, Group::Vague | Group::Anchored { .. }) => row(b"vague", &[]),
            // Any value may be a secret to one session and not to the next, and both must find the same row.
            (Across::Subject, Group::Agreeing(values)) if self.active.has_secrets() => {
                row(b"same", &self.active.peppered(values).0)
            }
            (Across::Subject, Group::Agreeing(values)) => row(b"same", &values.0),
        }
    }

    pub fn row(self, group: Group) -> Option<RowKey> {
        if let LaneId::Ledger(row) = self.id(group) { Some(row) } else { None }
    }

    pub fn lane(self, group: Group, readings: Readings<'a>) -> Option<&'a Lane> {
        match self.id(group) {
            LaneId::Session(key) => self.session.lanes.get(&key),
            LaneId::Ledger(row) => readings.lane(row),
        }
    }

    /// Whether a call that is not older than `since` stands at the group's first step.
    pub fn has_call(self, group: Group, readings: Readings<'a>, since: Timestamp) -> bool {
        self.lane(group, readings).is_some_and(|lane| lane.newest_first(0, since).next().is_some())
    }

    /// The oldest call that `within` still counts.
    pub fn horizon(self, now: Timestamp) -> Timestamp {
        self.rule.within.map_or(Timestamp::default(), |within| now - within)
    }

    /// The oldest call that counts in any group, by `within` and by an `until` that concerned them all.
    pub fn since(self, now: Timestamp, readings: Readings<'a>) -> Timestamp {
        self.horizon(now).max(self.lane(Group::All, readings).map_or(Timestamp::default(), Lane::forgotten))
    }
}

/// The ledger rows that judging a call by the rules needs.
pub(super) fn rows(call: &Call, rows: &mut Vec<RowKey>) {
    let Some(candidate) = call.candidate() else { return };
    let compositions = composition::concerning(call).map(|composition| (&composition.rule, Likeness::Loose));
    let sequences = sequence::concerning(call).map(|sequence| (&sequence.rule, Likeness::Strict));
    for (rule, likeness) in compositions.chain(sequences).filter(|(rule, _)| rule.across == Across::Subject) {
        let own = groups(rule, &candidate, likeness).unwrap_or_default().into_iter().filter(|own| *own != Group::All);
        let groups = [Group::All, Group::Vague].into_iter().chain(own);
        rows.extend(groups.filter_map(|group| Track::of(rule, call).row(group)));
    }
}

impl Session {
    pub(super) fn change_lane(&mut self, (lane, change): (LaneId, LaneChange), postings: &mut Vec<Posting>) {
        match lane {
            LaneId::Session(key) => {
                let lane = self.lanes.entry(key).or_default();
                let before = lane.size();
                lane.change(change);
                self.rule_progress = self.rule_progress + lane.size() - before;
                if lane.size() == 0 {
                    self.lanes.remove(&key);
                }
            }
            LaneId::Ledger(row) => postings.push(Posting { row, entry: Entry::Lane(change) }),
        }
    }
}
