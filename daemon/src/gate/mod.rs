//! The one synchronous step that decides. It takes waiting jobs in order, commits once, and only then replies.
//!
//! It has no clock, socket or thread, and waits on nothing but its store. From the top down:
//!
//! - [`Gate`] runs the step, with [`timers`] and [`adoption`] for what no job asks for.
//! - A [`Topology`] says how it stands to other gates. Nothing else here knows whether there are any.
//! - A [`Job`] is an [`Operation`] and where its reply goes. [`execute`] has those that run a turn of the engine.
//! - [`State`] is what they all work on. Each of its parts keeps its own fields private.

mod adoption;
mod current_policy;
pub mod execute;
mod job;
mod job_queue;
mod sessions;
mod staged_store;
mod state;
mod step;
#[cfg(test)]
mod tests;
mod timers;
mod topology;

pub use adoption::{Prepared, protect};
pub use job::{Halt, Job, Operation, Scope, Task, Ticket};
pub use sessions::Wait;
#[cfg(test)]
pub use sessions::{KeyLimits, Load};
pub use state::State;
pub use step::{Gate, Input, Output};
pub use topology::{Batching, Standalone, Topology};
