//! Compositions: patterns of calls that must not be completed.

use std::sync::Arc;

use super::{Group, Likeness, Moves, Stake, Track, anchors, ended_by, groups};
use crate::engine::call::Call;
use crate::ledger::{Keep, Lane, LaneChange, Readings};
use crate::policy::{Candidate, Composition};
use crate::protocol::CallRef;
use crate::time::Timestamp;

/// The compositions with a step that could select the call's tool.
pub fn concerning<'a>(call: &'a Call) -> impl Iterator<Item = &'a Composition> {
    let indices = call.typed.iter().flat_map(|typed| &typed.tool.compositions);
    indices.filter_map(|index| call.active.policy.compositions.get(*index))
}

/// The earlier calls with which this one would complete the pattern, if there are such.
pub fn completed_by(
    composition: &Composition,
    call: &Call,
    readings: Readings,
    now: Timestamp,
) -> Option<Vec<CallRef>> {
    let (candidate, last) = (call.candidate()?, composition.pattern.len().checked_sub(1)?);
    let may_close = composition.pattern.iter().enumerate().skip(if composition.ordered { last } else { 0 });
    may_close.filter(|(_, step)| step.prohibits(&candidate)).find_map(|(closing, _)| {
        if last == 0 {
            return Some(Vec::new());
        }
        let track = Track::of(&composition.rule, call);
        let since = || track.since(now, readings);
        let earlier_in = |group| {
            let lane = track.lane(group, readings)?;
            if composition.ordered {
                return lane.chain(last, since());
            }
            lane.cover(&(0..=last).filter(|step| *step != closing).collect::<Vec<_>>(), since())
        };
        if composition.rule.same.is_empty() {
            return earlier_in(Group::All);
        }
        // A call that cannot be compared, this one or an earlier, might agree with any other.
        let unlike = anchors(&composition.rule, &candidate).into_iter().map(|own| Group::Anchored { absolute: !own });
        let vague = unlike.chain([Group::Vague]).any(|group| track.has_call(group, readings, since()));
        let own = groups(&composition.rule, &candidate, Likeness::Loose).filter(|_| !vague);
        own.unwrap_or_else(|| vec![Group::All]).into_iter().find_map(earlier_in)
    })
}

/// The longest part of the pattern that has happened, whatever the `same` arguments.
pub fn progress(composition: &Composition, lane: &Lane, since: Timestamp) -> Vec<CallRef> {
    let steps = composition.pattern.len();
    if composition.ordered {
        return (1..steps).rev().find_map(|length| lane.chain(length, since)).unwrap_or_default();
    }
    let mut covered = Vec::new();
    for step in 0..steps {
        covered.push(step);
        if covered.len() == steps || lane.cover(&covered, since).is_none() {
            covered.pop();
        }
    }
    lane.cover(&covered, since).unwrap_or_default()
}

pub(super) fn advance(
    composition: &Composition,
    call: &Call,
    candidate: &Candidate,
    reference: &Arc<CallRef>,
    moves: &mut Moves,
) {
    let Composition { rule, pattern, ordered } = composition;
    let Some(last) = pattern.len().checked_sub(1).filter(|last| *last > 0) else { return };
    let track = Track::of(rule, call);
    let mut mark = |group, step, keep| {
        let lane = track.id(group);
        moves.now.push((lane, LaneChange::Mark { step, call: reference.clone(), settled: false, keep }));
        moves.stakes.push(Stake::Counts(lane, keep));
    };
    let (remembered, keep) = if *ordered { (last, Keep::Chain) } else { (last + 1, Keep::Latest(last)) };
    for (step, _) in pattern.iter().enumerate().take(remembered).filter(|(_, step)| step.prohibits(candidate)) {
        mark(Group::All, step, keep);
        if rule.same.is_empty() {
            continue;
        }
        for absolute in anchors(rule, candidate) {
            mark(Group::Anchored { absolute }, 0, Keep::Latest(1));
        }
        match groups(rule, candidate, Likeness::Loose) {
            Some(groups) => groups.into_iter().for_each(|group| mark(group, step, keep)),
            None => mark(Group::Vague, 0, Keep::Latest(1)),
        }
    }
    if rule.until.as_ref().is_some_and(|until| until.permits(candidate)) {
        let ended = ended_by(rule, candidate, Likeness::Loose).unwrap_or_default();
        moves.stakes.extend(ended.into_iter().map(|group| Stake::Clears(track.id(group))));
    }
}
