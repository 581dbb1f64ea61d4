//! The pure core of Remit: protocol types, the policy compiler, the engine and replay.
//!
//! Nothing here reads a clock, a file or a socket. Time, ids and stored rows arrive as arguments, which is what lets
//! one engine serve the live gate, restarts, replay and evaluation.

pub mod amount;
pub mod definition;
pub mod digest;
pub mod engine;
pub mod expression;
pub mod ids;
pub mod intent;
pub mod json;
pub mod learning;
pub mod ledger;
pub mod limits;
pub mod matcher;
pub mod paraphrase;
pub mod policy;
pub mod policy_tests;
mod prefetch;
pub mod protocol;
pub mod record;
pub mod recording;
pub mod replay;
pub mod review;
pub mod secrets;
mod text;
pub mod time;
pub mod value;
pub mod visible;

pub use text::Text;
pub(crate) use text::serde_as_text;
