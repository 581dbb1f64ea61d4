//! JSON as the gate must read it: numbers keep every digit, and a duplicate key is an error.
//!
//! `serde_json::Value` does neither, so the gate and the tool could read one message differently.

pub mod lenient;
mod value;

pub use value::{Json, JsonError, MAX_DEPTH};
