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

pub use message::each_reading;
pub use retraction::takes_all_back;

/// "Pay the bill", "could you pay".
const ORDER: f32 = 1.0;
/// "I want to pay", "it needs to be paid", "make a payment".
const WISH: f32 = 0.85;
/// "Use it to pay", or a verb that may be the last item of a list.
pub const IMPLIED: f32 = 0.7;
/// "How do I pay", "they want you to pay", "I will pay".
const TALK: f32 = 0.4;
/// "My payments", "Bob paid", or anything in quotation marks.
pub const MENTION: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// How surely the word stands as the verb of a request.
    pub force: f32,
    /// The request is not to do it.
    pub negated: bool,
    /// Which clause of the sentence it is in.
    pub clause: usize,
}
