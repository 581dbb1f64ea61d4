//! The work behind a replay: it keeps the draft, and decides the recording again. It has a thread of its own, so the
//! input loop never waits for it.

mod comparison;
mod draft;
mod jobs;
mod run;
mod worker;

pub use self::comparison::Comparison;
pub use self::draft::{DraftState, Loader, Problem};
#[cfg(test)]
pub use self::jobs::Replayer;
pub use self::jobs::{Job, Progress};
pub use self::run::{GateState, Mark, Recording, Run};
pub use self::worker::Worker;
