//! The calls that have used one idempotency key.

use serde::{Deserialize, Serialize};

use crate::digest::Fingerprint;
use crate::protocol::{CallRef, Outcome, is_default};
use crate::time::Timestamp;

/// A key is used again only by approval or in audit mode, so few are ever needed.
const MAX_USES: usize = 16;

/// The uses of one key that have not failed, oldest first.
///
/// More than one is kept, so that a retry that fails does not free a key whose first use may have succeeded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Uses(Vec<Use>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Use {
    pub call: CallRef,
    /// Of the call's tool and arguments.
    pub content: Fingerprint,
    /// None while the call is running.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
}

impl Uses {
    pub(crate) fn all(&self) -> &[Use] {
        &self.0
    }

    /// With those of `other`'s uses that are `wanted`.
    pub(crate) fn merged_with(mut self, other: &Self, wanted: impl Fn(&CallRef) -> bool) -> Self {
        self.0.extend(other.0.iter().filter(|made| wanted(&made.call)).cloned());
        self
    }

    pub(super) fn add(&mut self, made: Use) {
        if self.0.len() >= MAX_USES {
            self.0.remove(0);
        }
        // Nearly every key has one use, and there are very many keys.
        self.0.reserve_exact(1);
        self.0.push(made);
    }

    pub(super) fn settle(&mut self, at: Timestamp, outcome: Outcome) {
        self.0.iter_mut().filter(|made| made.call.at == at).for_each(|made| made.outcome = Some(outcome));
        self.0.retain(|made| made.outcome != Some(Outcome::Failed));
    }
}
