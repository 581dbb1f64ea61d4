//! What sequences and compositions have in common: which calls they compare, and where their progress is kept.

mod progress;
mod same;

pub(crate) use progress::{DeferredChange, OnReport, RuleLocator, RuleStates};
pub(crate) use same::{CallGroup, Likeness, anchors, ended_by, groups};
