//! The secrets that a session has met: remembering them, masking them in events, and seeing them leave.

mod in_call;
mod leaks;
mod masking;
mod memory;

pub(crate) use in_call::CallSecrets;
pub(crate) use leaks::{Leak, is_about_a_secret, is_outgoing, leaks};
pub(crate) use masking::Masker;
pub(crate) use memory::{Disclosure, Remembered, SecretMemory, Unknown};
