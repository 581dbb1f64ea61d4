//! Suggests edits of a policy from the calls that people approved. `docs/learning.md` says what is learned from what.
//!
//! Each finding calls for some edits. One that enough findings call for is tried by a replay, and is suggested only if it
//! takes no finding away from a refused call and fails none of the policy's tests.

mod answers;
mod arguments;
mod changes;
mod exceptions;
mod known;
mod learner;
mod phrases;
mod possible_edit;
mod trial;
mod vouches;

pub use self::changes::acceptances;
pub use self::learner::{Learned, Learner, LearningError};
pub use self::trial::Recorded;
