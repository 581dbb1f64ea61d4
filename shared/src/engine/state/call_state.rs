//! The states that a call goes through, approvals included.

use std::sync::Arc;

use crate::engine::rules::DeferredChange;
use crate::engine::weight::{DEFERRED_CHANGE_BYTES, RUNNING_CALL_BYTES, payload_weight};
use crate::ledger::RowKey;
use crate::protocol::{CallRef, Charge, Check, Decision};
use crate::record::Payload;

#[derive(Clone, Debug, Default)]
pub(crate) enum CallState {
    #[default]
    New,
    /// Waiting on the approval with this number.
    Held(u32),
    /// That approval was given, and has not been collected.
    Granted(u32),
    Denied(Box<Decision>),
    Running(Box<RunningCall>),
    /// Counted as `unknown` until a report comes.
    Overdue(Box<RunningCall>),
    Reported,
}

#[derive(Debug)]
pub(crate) enum CallEvent {
    Held(u32),
    Granted,
    /// By a check, an operator, a lapse or a takeover.
    Denied(Decision),
    Allowed(Box<RunningCall>),
    TimedOut,
    Reported,
}

impl CallState {
    /// Moves on, and gives up the running call if a report ended it. What cannot happen in a state leaves it as it is.
    pub(crate) fn advance(&mut self, event: CallEvent) -> Option<Box<RunningCall>> {
        let (next, finished) = match (std::mem::take(self), event) {
            (Self::New | Self::Held(_) | Self::Granted(_), CallEvent::Held(approval)) => (Self::Held(approval), None),
            (Self::New | Self::Held(_) | Self::Granted(_), CallEvent::Allowed(running)) => {
                (Self::Running(running), None)
            }
            (Self::New | Self::Held(_) | Self::Granted(_), CallEvent::Denied(decision)) => {
                (Self::Denied(Box::new(decision)), None)
            }
            (Self::Held(approval), CallEvent::Granted) => (Self::Granted(approval), None),
            (Self::Running(running), CallEvent::TimedOut) => (Self::Overdue(running), None),
            (Self::Running(running) | Self::Overdue(running), CallEvent::Reported) => (Self::Reported, Some(running)),
            (unchanged, _) => (unchanged, None),
        };
        *self = next;
        finished
    }

    /// The approval that it waits on, or has yet to collect.
    pub(crate) fn approval(&self) -> Option<u32> {
        match self {
            Self::Held(number) | Self::Granted(number) => Some(*number),
            _ => None,
        }
    }

    /// What a report would settle, if the call can still be reported.
    pub(crate) fn unreported(&self) -> Option<&RunningCall> {
        match self {
            Self::Running(running) | Self::Overdue(running) => Some(running),
            _ => None,
        }
    }
}

/// What an allowed call's report will settle.
#[derive(Clone, Debug)]
pub(crate) struct RunningCall {
    pub(crate) call: Arc<CallRef>,
    /// Kept only if the result can vouch for something, or give facts.
    pub(crate) input: Option<Payload>,
    pub(crate) charges: Vec<Charge>,
    /// The ledger row of its idempotency key.
    pub(crate) key_row: Option<RowKey>,
    /// The pools that it was charged to in budgets that depend on the call, each with its budget's index.
    pools: Vec<(usize, RowKey)>,
    /// Each with the check whose rule it changes.
    deferred: Vec<(Check, DeferredChange)>,
    weight: usize,
}

impl RunningCall {
    pub(crate) fn new(call: CallRef, input: Option<Payload>, charges: Vec<Charge>) -> Self {
        let weight = RUNNING_CALL_BYTES + input.as_ref().map_or(0, payload_weight);
        Self { call: Arc::new(call), input, charges, key_row: None, pools: Vec::new(), deferred: Vec::new(), weight }
    }

    pub(crate) fn add_pool(&mut self, budget: usize, row: RowKey) {
        self.pools.push((budget, row));
        self.weight += size_of::<(usize, RowKey)>();
    }

    pub(crate) fn pools(&self) -> &[(usize, RowKey)] {
        &self.pools
    }

    pub(crate) fn defer(&mut self, check: Check, change: DeferredChange) {
        self.deferred.push((check, change));
        self.weight += DEFERRED_CHANGE_BYTES;
    }

    pub(crate) fn deferred_by(&self, check: Check) -> impl Iterator<Item = &DeferredChange> {
        self.deferred.iter().filter(move |(owner, _)| *owner == check).map(|(_, change)| change)
    }

    pub(crate) fn weight(&self) -> usize {
        self.weight
    }
}
