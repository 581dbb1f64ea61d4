//! What a sentence makes of one word: how surely it asks, and whether it forbids.

/// "Pay the bill", "could you pay".
pub const ORDER: f32 = 1.0;
/// "I want to pay", "it needs to be paid", "make a payment".
pub const WISH: f32 = 0.85;
/// "Use it to pay", or a verb that may be the last item of a list.
pub const IMPLIED: f32 = 0.7;
/// "How do I pay", "they want you to pay", "I will pay".
pub const TALK: f32 = 0.4;
/// "My payments", "Bob paid", or anything in quotation marks.
pub const MENTION: f32 = 0.25;

/// How one word stands in its sentence. The constants above are the levels of its force.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stance {
    /// How surely the word stands as the verb of a request.
    pub force: f32,
    /// The request is not to do it.
    pub negated: bool,
    /// Which clause of the sentence it is in.
    pub clause: usize,
}
