//! Finding secrets: in a result's marked fields, by a credential's shape, and again in any later text.
//!
//! This matches values. It does not follow data: a secret that is paraphrased, cut up or enciphered gets past it.

pub(crate) mod credentials;
mod fields;
mod folding;
pub(crate) mod masking;
mod prose;
mod purpose;
mod shapes;
mod values;

pub(crate) use fields::{Extracted, scalars_in};
pub(crate) use folding::{is_plain_word, words_in};
pub use masking::MASK;
pub(crate) use purpose::{Destination, Purpose};
pub(crate) use values::{Length, Values};

/// How many marked values a session remembers. Past that, any text might hold one.
pub const MAX_SECRETS: usize = 1024;
/// How many guesses at a secret it remembers, from results that could not be read. Past that, the same holds.
pub const MAX_GUESSES: usize = 4096;
/// How many credentials it remembers. Further ones are still known by their shapes.
pub const MAX_CREDENTIALS: usize = 256;
