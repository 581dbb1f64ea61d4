//! Sequences: calls that need another to have succeeded first.

use super::{Group, Likeness, Moves, Stake, Track, ended_by, groups};
use crate::engine::call::Call;
use crate::ledger::{Keep, LaneChange, Readings};
use crate::policy::{Candidate, Sequence};
use crate::time::Timestamp;

/// How many unused prerequisites a `once` rule remembers for each value of its `same` arguments.
const MAX_UNUSED: usize = 1024;

/// The sequences with a step that could select the call's tool.
pub fn concerning<'a>(call: &'a Call) -> impl Iterator<Item = &'a Sequence> {
    let indices = call.typed.iter().flat_map(|typed| &typed.tool.sequences);
    indices.filter_map(|index| call.active.policy.sequences.get(*index))
}

/// Whether the rule governs this call, and what it needs has not happened.
pub fn is_unmet(sequence: &Sequence, call: &Call, readings: Readings, now: Timestamp) -> bool {
    let Some(candidate) = call.candidate().filter(|candidate| sequence.call.prohibits(candidate)) else { return false };
    let track = Track::of(&sequence.rule, call);
    let since = track.since(now, readings);
    let is_met = |group| track.has_call(group, readings, since);
    !groups(&sequence.rule, &candidate, Likeness::Strict).is_some_and(|groups| groups.into_iter().all(is_met))
}

pub(super) fn advance(sequence: &Sequence, call: &Call, candidate: &Candidate, at: Timestamp, moves: &mut Moves) {
    let Sequence { rule, needs, once, .. } = sequence;
    let track = Track::of(rule, call);
    let lanes = || groups(rule, candidate, Likeness::Strict).into_iter().flatten().map(|group| track.id(group));
    if *once && sequence.call.prohibits(candidate) {
        // The oldest is the best to use up, as it expires first. But a lane with `same` values does not hear of an
        // `until` that concerned them all, and there only the newest is sure to count.
        let sure = rule.same.is_empty() || rule.until.is_none();
        let change = if sure { LaneChange::UseOldest { since: track.horizon(at) } } else { LaneChange::UseNewest };
        moves.now.extend(lanes().map(|lane| (lane, change.clone())));
    }
    if rule.until.as_ref().is_some_and(|until| until.permits(candidate)) {
        let ended = ended_by(rule, candidate, Likeness::Strict).unwrap_or_else(|| vec![Group::All]);
        moves.now.extend(ended.into_iter().map(|group| (track.id(group), LaneChange::Forget { before: at })));
    }
    if needs.permits(candidate) {
        let keep = Keep::Latest(if *once { MAX_UNUSED } else { 1 });
        moves.stakes.extend(lanes().map(|lane| Stake::Earns(lane, keep)));
    }
}
