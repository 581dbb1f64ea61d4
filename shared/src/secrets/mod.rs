//! Finding secrets: in a result's marked fields, by a credential's shape, and again in any later text.
//!
//! This matches values. It does not follow data: a secret that is paraphrased, cut up or enciphered gets past it.

pub(crate) mod credentials;
mod fields;
mod folding;
pub(crate) mod masking;
mod prose;
mod purpose;
mod values;

pub(crate) use fields::{Extracted, scalars_in};
pub(crate) use folding::{is_plain_word, words_in};
pub(crate) use masking::MASK;
pub use prose::MAX_GUESSES;
pub(crate) use purpose::{Destination, Purpose};
pub use values::MAX_SECRETS;
pub(crate) use values::{Length, MAX_CREDENTIALS, Values};
