//! What sequences and compositions have in common: which calls they compare, and where their progress is kept.

mod progress;
mod same;

pub(crate) use progress::{DeferredChange, OnReport, PENDING_UNTIL, RuleLocator, RuleStates};
pub(crate) use same::{CallGroup, Likeness, anchors, combinations, ended_by, groups};
