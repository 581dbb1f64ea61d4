//! Decides, from the words around it, whether a word asks for something, forbids it or only mentions it.
//!
//! A verb asks only in a construction that is known to ask. Under any other governing word it is talk. So a gap in a
//! list of words that ask costs a prompt, and a gap in a list of words that refuse still lets no such verb ask.

mod governors;
mod infinitive;
mod message;
mod reader;
mod retraction;
mod sentence;
mod stance;

pub use governors::{is_listener, reports};
pub use message::parse_message;
pub use retraction::takes_all_back;
pub use stance::{IMPLIED, MENTION, Stance};
