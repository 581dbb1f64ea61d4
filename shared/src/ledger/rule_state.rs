//! The state machine behind a rule: for each step, the calls that could still complete it.
//!
//! A plain "at step 2 of 3" would not do, because the call that got it there may yet fail or grow too old. The state
//! keeps just the calls that could take over, so its size follows the running calls and not the history. No two allowed
//! calls share a timestamp, so the timestamp both names a call and orders it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::protocol::{CallRef, is_default};
use crate::time::Timestamp;

/// With more unreported calls than this at one step, the newest counts for good, even if it then fails.
const MAX_UNSETTLED: usize = 64;

/// How far one rule has got, for one group of calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleState {
    /// The calls that met each step, oldest first. The commonest state needs no memory of its own.
    steps: SmallVec<[SmallVec<[Mark; 2]>; 1]>,
    /// Calls before this time do not count.
    #[serde(default, skip_serializing_if = "is_default")]
    forgotten: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mark {
    call: Arc<CallRef>,
    /// It can no longer turn out to have failed.
    #[serde(default, skip_serializing_if = "is_default")]
    settled: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum RuleStateChange {
    /// A call has met a step.
    Mark { step: usize, call: Arc<CallRef>, settled: bool, keep: Keep },
    /// The call that was allowed at that time can no longer fail.
    Settle { at: Timestamp, keep: Keep },
    /// The call that was allowed at that time has failed.
    Retract { at: Timestamp },
    /// Earlier calls no longer count.
    Forget { before: Timestamp },
    /// Uses up the oldest call at the first step that is not older than `since`.
    UseOldest { since: Timestamp },
    /// Uses up the newest call at the first step.
    UseNewest,
}

/// Which settled calls are still needed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Keep {
    /// The latest at each step, and the latest before each call that is kept at the next.
    Chain,
    Latest(usize),
}

impl RuleState {
    pub(crate) fn forgotten(&self) -> Timestamp {
        self.forgotten
    }

    /// How many calls it remembers. What it has forgotten counts as one, so a state of size 0 is as good as none.
    pub(crate) fn size(&self) -> usize {
        self.steps.iter().map(SmallVec::len).sum::<usize>() + usize::from(self.forgotten != Timestamp::default())
    }

    /// A call for each of the first `length` steps, in order, none older than `since`.
    pub(crate) fn chain(&self, length: usize, since: Timestamp) -> Option<Vec<CallRef>> {
        // The latest candidate for each step leaves the most room for those before it.
        let mut chain: Vec<&CallRef> = Vec::new();
        for step in (0..length).rev() {
            let before = chain.last().map_or(Timestamp(u64::MAX), |next| next.at);
            chain.push(self.newest_first(step, since).find(|call| call.at < before)?);
        }
        Some(chain.into_iter().rev().cloned().collect())
    }

    /// A different call for each of `steps`, in any order, none older than `since`.
    pub(crate) fn cover(&self, steps: &[usize], since: Timestamp) -> Option<Vec<CallRef>> {
        let mut chosen = Vec::new();
        self.choose(steps, steps.len(), since, &mut chosen).then(|| {
            chosen.sort_by_key(|call| call.at);
            chosen.into_iter().cloned().collect()
        })
    }

    fn choose<'a>(&'a self, steps: &[usize], width: usize, since: Timestamp, chosen: &mut Vec<&'a CallRef>) -> bool {
        let Some((step, rest)) = steps.split_first() else { return true };
        // The other steps can take at most `width - 1` of these, so older calls add nothing.
        for call in self.newest_first(*step, since).take(width) {
            if chosen.iter().any(|taken| taken.at == call.at) {
                continue;
            }
            chosen.push(call);
            if self.choose(rest, width, since, chosen) {
                return true;
            }
            chosen.pop();
        }
        false
    }

    pub(crate) fn newest_first(&self, step: usize, since: Timestamp) -> impl Iterator<Item = &CallRef> {
        let since = since.max(self.forgotten);
        let marks = self.steps.get(step).into_iter().flatten();
        marks.rev().map(|mark| &*mark.call).take_while(move |call| call.at >= since)
    }

    /// With those of `other`'s calls that are `wanted`, and without what it has forgotten.
    pub(crate) fn merged_with(mut self, other: &Self, wanted: impl Fn(&CallRef) -> bool) -> Self {
        self.forgotten = self.forgotten.max(other.forgotten);
        self.steps.resize_with(self.steps.len().max(other.steps.len()), SmallVec::new);
        for (own, others) in self.steps.iter_mut().zip(&other.steps) {
            own.extend(others.iter().filter(|mark| wanted(&mark.call)).cloned());
            own.sort_by_key(|mark| mark.call.at);
        }
        self
    }

    pub(crate) fn change(&mut self, change: RuleStateChange) {
        match change {
            RuleStateChange::Mark { step, call, settled, keep } => self.mark(step, Mark { call, settled }, keep),
            RuleStateChange::Settle { at, keep } => {
                self.steps.iter_mut().flatten().filter(|mark| mark.call.at == at).for_each(|mark| mark.settled = true);
                self.compact(keep);
            }
            RuleStateChange::Retract { at } => self.retain(|mark| mark.settled || mark.call.at != at),
            RuleStateChange::Forget { before } => {
                self.forgotten = self.forgotten.max(before);
                self.retain(|mark| mark.call.at >= before);
            }
            RuleStateChange::UseNewest => _ = self.steps.first_mut().and_then(SmallVec::pop),
            RuleStateChange::UseOldest { since } => {
                let since = since.max(self.forgotten);
                if let Some(marks) = self.steps.first_mut() {
                    let used = marks.partition_point(|mark| mark.call.at < since);
                    marks.drain(..marks.len().min(used + 1));
                }
            }
        }
    }

    fn mark(&mut self, step: usize, mut mark: Mark, keep: Keep) {
        if self.steps.len() <= step {
            self.steps.resize_with(step + 1, SmallVec::new);
        }
        let Some(marks) = self.steps.get_mut(step) else { return };
        mark.settled |= marks.len() >= MAX_UNSETTLED && marks.iter().filter(|m| !m.settled).count() >= MAX_UNSETTLED;
        let settled = mark.settled;
        // Nearly always the last place.
        let later = marks.iter().rev().take_while(|other| other.call.at >= mark.call.at).count();
        marks.insert(marks.len() - later, mark);
        if settled {
            self.compact(keep);
        }
    }

    fn retain(&mut self, wanted: impl Fn(&Mark) -> bool) {
        self.steps.iter_mut().for_each(|marks| marks.retain(|mark| wanted(mark)));
    }

    fn compact(&mut self, keep: Keep) {
        let mut following: &[Mark] = &[];
        for marks in self.steps.iter_mut().rev() {
            let (mut wanted, mut needs) = match keep {
                Keep::Chain => (1, following.iter().rev().peekable()),
                Keep::Latest(count) => (count, [].iter().rev().peekable()),
            };
            marks.reverse();
            marks.retain(|mark| {
                while needs.next_if(|later| later.call.at > mark.call.at).is_some() {
                    wanted = 1;
                }
                let kept = wanted > 0;
                wanted -= usize::from(kept && mark.settled);
                kept
            });
            marks.reverse();
            following = marks;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ids::SessionId;

    fn mark(state: &mut RuleState, step: usize, at: u64, settled: bool, keep: Keep) {
        let (agent, name) = (SessionId::from("s").agent(0), crate::Text::default());
        let call = CallRef { agent, label: name.clone(), call: name.clone(), tool: name, at: Timestamp(at) };
        state.change(RuleStateChange::Mark { step, call: Arc::new(call), settled, keep });
    }

    fn times(calls: Option<Vec<CallRef>>) -> Option<Vec<u64>> {
        calls.map(|calls| calls.iter().map(|call| call.at.0).collect())
    }

    #[test]
    fn an_earlier_match_takes_over_from_one_that_failed() {
        let mut state = RuleState::default();
        for (step, at, settled) in [(0, 1, true), (1, 2, true), (0, 3, true), (1, 4, false), (0, 5, true)] {
            mark(&mut state, step, at, settled, Keep::Chain);
        }
        assert_eq!(times(state.chain(2, Timestamp(0))), Some(vec![3, 4]));
        state.change(RuleStateChange::Retract { at: Timestamp(4) });
        assert_eq!(times(state.chain(2, Timestamp(0))), Some(vec![1, 2]));
        assert_eq!(times(state.chain(2, Timestamp(2))), None);
    }

    #[test]
    fn one_call_cannot_cover_two_steps() {
        let mut state = RuleState::default();
        mark(&mut state, 0, 2, true, Keep::Latest(2));
        mark(&mut state, 1, 2, true, Keep::Latest(2));
        assert_eq!(times(state.cover(&[0, 1], Timestamp(0))), None);
        mark(&mut state, 0, 1, true, Keep::Latest(2));
        assert_eq!(times(state.cover(&[0, 1], Timestamp(0))), Some(vec![1, 2]));
    }

    #[test]
    fn the_state_does_not_grow_with_history() {
        for settled in [true, false] {
            let mut state = RuleState::default();
            (0..10_000).for_each(|at| mark(&mut state, at as usize % 3, at, settled, Keep::Chain));
            assert!(state.steps.iter().flatten().count() <= if settled { 6 } else { 6 * (MAX_UNSETTLED + 1) });
            assert!(state.chain(3, Timestamp(9990)).is_some());
        }
    }
}
