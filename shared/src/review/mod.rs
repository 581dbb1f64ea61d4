//! Looking back over the record: the log's entries, and the statistics of held calls.
//!
//! Both take events in order from any point of a record. What they need of earlier events, their caller looks up.

mod held;
mod log;
mod stats;
mod waits;

pub use held::{Cause, HeldCall, HeldCalls, Resolution};
pub use log::{Entry, EntryKind, Opener};
pub use stats::StatsCounter;
