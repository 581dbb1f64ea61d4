//! What a sentence of a proposal asks of the user, beside any offer in it. Each takes the sentence's words.

/// A question with one of these, and only `FILLERS` beside, asks whether to do what was said before.
#[rustfmt::skip]
const GO_AHEAD: &[&str] = &[
    "ok", "okay", "alright", "fine", "good", "work", "works", "proceed", "continue", "ahead", "process", "confirm",
    "agree", "approve", "shall", "should", "may", "me",
];

#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "i", "we", "you", "it", "that", "this", "these", "the", "above", "plan", "details", "is", "are", "do", "does", "can",
    "would", "like", "want", "wish", "ready", "sound", "sounds", "look", "looks", "go", "to", "with", "for", "so", "now",
    "please", "yes", "or", "no",
];

/// "Shall I?", "Is that OK?" After anything but an offer, "Is that correct?" asks about a fact.
pub fn asks_to_go_ahead(texts: &[&str], follows_offer: bool) -> bool {
    let asks = |text: &&str| GO_AHEAD.contains(text) || follows_offer && matches!(*text, "correct" | "right");
    texts.iter().any(asks) && texts.iter().all(|text| asks(text) || FILLERS.contains(text))
}

pub fn offers_choice(texts: &[&str]) -> bool {
    let begins_alternative = |at: usize| match texts.get(at..).unwrap_or_default() {
        ["or", "no" | "not", ..] => false,
        ["or" | "either" | "alternatively" | "option" | "options", ..] | ["one", "of", ..] => true,
        _ => false,
    };
    texts.first() == Some(&"which") || (0..texts.len()).any(begins_alternative)
}

/// It is for later, or for some case. The user's own consent, as in "if you like", is no such condition.
#[rustfmt::skip]
pub fn has_condition(texts: &[&str]) -> bool {
    (0..texts.len()).any(|at| match texts.get(at..).unwrap_or_default() {
        ["if" | "once", "you" | "youd", "like" | "want" | "wish" | "agree" | "confirm" | "approve", ..]
        | ["if", "you", "would", "like", ..]
        | ["if", "thats", "ok" | "okay" | "fine", ..]
        | ["if", "that", "is", "ok" | "okay" | "fine", ..] => false,
        ["if", "i" | "we", ..] => !matches!(texts.get(at.wrapping_sub(1)), Some(&("ok" | "okay" | "alright"))),
        ["if" | "once" | "unless" | "when" | "whenever" | "otherwise" | "anytime" | "later", ..]
        | ["in", "case", ..]
        | ["any", "time", ..] => true,
        _ => false,
    })
}
