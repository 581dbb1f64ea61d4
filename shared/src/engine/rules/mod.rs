//! What sequences and compositions have in common: which calls they compare, where their progress is kept, and
//! which of their questions need not be asked.

mod like;
mod places;
mod progress;
mod same;
mod unless;

pub(crate) use like::{Doer, Like};
pub(crate) use places::{page_spellings, pages};
pub(crate) use progress::{DeferredChange, OnReport, RuleLocator, RuleStates};
pub(crate) use same::{CallGroup, Likeness, anchors, ended_by, groups};
pub(crate) use unless::is_excused;
