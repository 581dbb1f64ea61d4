//! The life of a call, approvals included.

use std::sync::Arc;

use super::rules::Stake;
use crate::digest::Fingerprint;
use crate::ledger::RowKey;
use crate::protocol::{CallRef, Charge, Decision};
use crate::record::Payload;

#[derive(Clone, Debug)]
pub(super) struct CallState {
    /// Of its tool and typed arguments, to tell a call sent again from an id used again.
    pub content: Fingerprint,
    pub life: Life,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Life {
    #[default]
    New,
    /// Waiting on the approval with this number.
    Held(u32),
    /// That approval was given, and has not been collected.
    Granted(u32),
    Denied(Box<Decision>),
    Running(Box<Flight>),
    /// Counted as `unknown` until a report comes.
    Overdue(Box<Flight>),
    Reported,
}

/// What an allowed call's report will settle.
#[derive(Clone, Debug)]
pub(super) struct Flight {
    pub call: Arc<CallRef>,
    /// Kept only if the result can vouch for something.
    pub input: Option<Payload>,
    pub charges: Vec<Charge>,
    pub key: Option<RowKey>,
    pub stakes: Vec<Stake>,
    pub weight: usize,
}

#[derive(Debug)]
pub(super) enum Happening {
    Held(u32),
    Granted,
    /// By a check, an operator, a lapse or a takeover.
    Denied(Decision),
    Allowed(Box<Flight>),
    TimedOut,
    Reported,
}

impl Life {
    /// Moves on, and gives up the flight if a report ended it. What cannot happen in a state leaves it as it is.
    pub fn advance(&mut self, happening: Happening) -> Option<Box<Flight>> {
        let (next, landed) = match (std::mem::take(self), happening) {
            (Self::New | Self::Granted(_), Happening::Held(approval)) => (Self::Held(approval), None),
            (Self::New | Self::Granted(_), Happening::Allowed(flight)) => (Self::Running(flight), None),
            (Self::New | Self::Held(_) | Self::Granted(_), Happening::Denied(decision)) => {
                (Self::Denied(Box::new(decision)), None)
            }
            (Self::Held(approval), Happening::Granted) => (Self::Granted(approval), None),
            (Self::Running(flight), Happening::TimedOut) => (Self::Overdue(flight), None),
            (Self::Running(flight) | Self::Overdue(flight), Happening::Reported) => (Self::Reported, Some(flight)),
            (unchanged, _) => (unchanged, None),
        };
        *self = next;
        landed
    }

    pub fn flight(&self) -> Option<&Flight> {
        match self {
            Self::Running(flight) | Self::Overdue(flight) => Some(flight),
            _ => None,
        }
    }
}
