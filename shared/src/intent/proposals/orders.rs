//! Turns what an agent offers into the orders that a user would give: "Shall I refund it?" into "Please refund it".
//!
//! Only a construction that is known to offer gives an order. What the agent reports, declines or asks of the user
//! gives none.

use std::ops::Range;

use super::questions::{asks_to_go_ahead, has_condition, offers_choice};
use crate::intent::grammar::{IMPLIED, Stance, is_listener, parse_message, reports};
use crate::intent::lexicon::{Class, Inflection};
use crate::intent::sentences::TaggedWord;

const ORDER: &str = "Please";
/// For an offer whose action is a noun: "proceed with the refund".
const MAKE: &str = "Please make";
const WISH: &str = "I want";

/// What a proposal puts to the user.
pub struct Reading {
    pub orders: Vec<String>,
    /// The proposal, with spaces in the place of what it negates.
    pub named: String,
    /// It has no question, so "ok" may mean only that it was read.
    pub is_statement: bool,
}

/// The words of a sentence that say what is offered, and what a user would say before them.
struct Offered {
    opening: &'static str,
    words: Range<usize>,
}

/// None if it offers a choice, which a yes does not make, or asks something else that the yes may answer.
pub fn read(text: &str) -> Option<Reading> {
    let mut reading = Reading { orders: Vec::new(), named: text.to_owned(), is_statement: true };
    let (mut is_in_plan, mut follows_offer, mut is_ambiguous) = (false, false, false);
    let mut stated = Vec::new();
    parse_message(text, &mut |words, stances| {
        let Some(last) = words.last() else { return };
        let after = text.get(last.span.end..).unwrap_or_default();
        let marks = after.split(char::is_alphanumeric).next().unwrap_or_default();
        let (is_question, is_heading) = (marks.contains(['?', '？']), last.ends_heading(text));
        let texts: Vec<&str> = words.iter().map(|word| if word.quoted { "" } else { word.text.as_str() }).collect();
        let announced = announced(words, &texts, stances);
        let bare = || (!is_heading && (is_in_plan || is_question)).then(|| imperative(words, stances)).flatten();
        let heads_plan = is_heading && (announced.is_some() || names_plan(&texts)) && !words.iter().any(is_negative);
        let offered = announced.or_else(bare).map(|it| Offered { words: own_part(words, &texts, it.words), ..it });

        let is_put = is_question || offered.is_some() || (is_in_plan && texts.first() == Some(&"or"));
        let is_menu = heads_plan && texts.iter().any(|it| matches!(*it, "can" | "could"));
        let is_go_ahead = is_question && asks_to_go_ahead(&texts, follows_offer);
        let offered = offered.filter(|_| !is_go_ahead && !has_condition(&texts));
        is_ambiguous |= is_menu || is_put && offers_choice(&texts) || is_question && !is_go_ahead && offered.is_none();
        reading.is_statement &= !is_question && !texts.contains(&"confirm");
        follows_offer = offered.is_some();
        // A list goes on past its numbers and its labels, to the first sentence that is no item of it.
        is_in_plan = heads_plan || (is_in_plan && is_listed(text, words));

        let range = offered.as_ref().map_or(0..0, |it| it.words.clone());
        reading.blank_negated(words, stances, &range);
        if let Some((offered, span)) = offered.zip(words.get(range).and_then(span_of)) {
            let orders = if is_question { &mut reading.orders } else { &mut stated };
            orders.extend(text.get(span).map(|rest| format!("{} {rest}", offered.opening)));
        }
    });
    // A yes answers what was asked, and not what was said beside it.
    if reading.orders.is_empty() {
        reading.orders = stated;
    }
    (!is_ambiguous).then_some(reading)
}

impl Reading {
    /// "B-99 is not eligible" names nothing. In an offer, the words before the negation still count.
    fn blank_negated(&mut self, words: &[TaggedWord], stances: &[Stance], offered: &Range<usize>) {
        let sentence: Vec<_> = words.iter().zip(stances).enumerate().collect();
        for clause in sentence.chunk_by(|(_, (_, left)), (_, (_, right))| left.clause == right.clause) {
            let negation =
                clause.iter().find(|(_, (word, stance))| stance.negated || is_negative(word) || spares(word));
            let Some((negation, _)) = negation else { continue };
            for (_, (word, _)) in clause.iter().filter(|(at, _)| at >= negation || !offered.contains(at)) {
                if self.named.get(word.span.clone()).is_some() {
                    self.named.replace_range(word.span.clone(), &" ".repeat(word.span.len()));
                }
            }
        }
    }
}

/// What follows the first "shall I", "I will" or "would you like" that is the agent's own offer.
fn announced(words: &[TaggedWord], texts: &[&str], stances: &[Stance]) -> Option<Offered> {
    let (at, (opening, rest)) = (0..texts.len()).find_map(|at| Some((at, lead(texts.get(at..)?)?)))?;
    let clause = stances.get(at)?.clause;
    // "What should I refund?", "I don't think I can refund it", "Ann says I should pay".
    let governs = |(word, stance): (&TaggedWord, &Stance)| {
        let asks = word.class == Class::Question && !matches!(rest, ["do"]);
        reports(&word.text) || (stance.clause == clause && (asks || is_negative(word)))
    };
    if words.iter().zip(stances).take(at).any(governs) || stances.get(at)?.negated {
        return None;
    }
    let (opening, rest) = without_padding(opening, rest);
    Some(Offered { opening, words: texts.len() - rest.len()..texts.len() })
}

/// The opening for the words after a lead, and those words.
#[rustfmt::skip]
fn lead<'a>(texts: &'a [&'a str]) -> Option<(&'static str, &'a [&'a str])> {
    match texts {
        ["let", "me", "know", ..] => None,
        ["shall" | "should" | "may" | "can" | "could", "i" | "we", rest @ ..]
        | ["i" | "we", "will" | "can" | "could" | "shall", rest @ ..]
        | ["ill", rest @ ..]
        | ["let", "me", rest @ ..]
        | ["ok" | "okay" | "alright", "if", "i" | "we", rest @ ..]
        | ["ok" | "okay" | "ready", "to", rest @ ..]
        | ["i" | "we", "propose" | "plan" | "intend", "to", rest @ ..]
        | ["i" | "we", "am" | "are", "going" | "about" | "happy", "to", rest @ ..]
        | ["im", "going" | "about" | "happy", "to", rest @ ..]
        | ["i" | "we", "would", "like", "to", rest @ ..]
        | ["i" | "we", "would", "be", "happy" | "glad", "to", rest @ ..]
        | ["id", "like", "to", rest @ ..]
        | ["id", "be", "happy" | "glad", "to", rest @ ..]
        | ["want" | "like" | "need" | "authorize" | "authorise" | "for", "me" | "us", "to", rest @ ..]
        | ["you" | "youd", "want" | "like" | "wish", "to", rest @ ..]
        | ["you", "would", "like", "to", rest @ ..] => Some((ORDER, rest)),
        ["you" | "please", "confirm" | "approve", rest @ ..] if matches!(rest, ["the" | "this", ..]) => Some((MAKE, rest)),
        ["you" | "youd", "want" | "like", rest @ ..] if matches!(rest, ["a" | "an" | "it" | "them", ..]) => Some((WISH, rest)),
        _ => None,
    }
}

/// Passes over the words that an agent puts before its verb.
#[rustfmt::skip]
fn without_padding<'a>(mut opening: &'static str, mut texts: &'a [&'a str]) -> (&'static str, &'a [&'a str]) {
    loop {
        (opening, texts) = match texts {
            ["go", "ahead", "and", rest @ ..] | ["proceed", "to" | "and", rest @ ..]
            | ["be", "happy" | "glad" | "able", "to", rest @ ..] | ["now" | "then" | "also", rest @ ..] => (opening, rest),
            ["proceed" | "continue", "with", rest @ ..] | ["go", "ahead", "with", rest @ ..]
            | ["offer" | "give", "you", rest @ ..] | ["offer", rest @ ..]
                if matches!(rest, ["the" | "this" | "a" | "an" | "your", ..]) => (MAKE, rest),
            ["proceed" | "continue", "with", rest @ ..] if rest.first().is_some_and(|it| it.ends_with("ing")) => ("Please start", rest),
            _ => return (opening, texts),
        };
        // "A full refund" is a refund.
        if let (MAKE, [_, "full" | "partial", rest @ ..]) = (opening, texts) {
            return ("Please make a", rest);
        }
    }
}

/// A sentence that begins with its verb: "Refund order A-17".
fn imperative(words: &[TaggedWord], stances: &[Stance]) -> Option<Offered> {
    let at = words.iter().position(|word| !matches!(word.class, Class::Literal | Class::Pivot | Class::Joiner))?;
    let (verb, stance) = words.get(at).zip(stances.get(at))?;
    let is_verb = verb.class == Class::Content && verb.inflection == Inflection::Base && !verb.quoted;
    let is_for_user = words.iter().any(|word| matches!(word.text.as_str(), "me" | "us" | "please"));
    (is_verb && stance.force >= IMPLIED && !stance.negated && !is_for_user)
        .then_some(Offered { opening: ORDER, words: at..words.len() })
}

/// An offer ends where the user's part begins: "and you can send it back", "yes or no".
fn own_part(words: &[TaggedWord], texts: &[&str], offered: Range<usize>) -> Range<usize> {
    let is_users = |at: &usize| match texts.get(*at..).unwrap_or_default() {
        ["yes", ..] => true,
        ["please", ..] => *at > offered.start,
        [word, ..] if is_listener(word) => {
            let before = words.get(at.wrapping_sub(1)).map(|word| word.class);
            matches!(before, Some(Class::Joiner | Class::Pivot | Class::Aside | Class::Question | Class::Modal))
        }
        _ => false,
    };
    offered.start..offered.clone().find(is_users).unwrap_or(offered.end)
}

/// "Here is my plan:", "Action:"
fn names_plan(texts: &[&str]) -> bool {
    matches!(texts.last(), Some(&("plan" | "action" | "actions" | "proposal"))) && !texts.contains(&"your")
}

/// The sentence stands on a line that begins with a bullet or a number.
fn is_listed(text: &str, words: &[TaggedWord]) -> bool {
    let end = words.first().map_or(0, |first| first.span.end);
    let line = text.get(..end).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
    line.trim_start().starts_with(|it: char| it.is_ascii_digit() || "-*•".contains(it))
}

fn is_negative(word: &TaggedWord) -> bool {
    word.class == Class::Negator
        || (word.class == Class::Auxiliary && word.text.ends_with("nt"))
        || matches!(word.text.as_str(), "unable" | "ineligible")
}

/// "Shall I refund A-17 and keep B-99?"
fn spares(word: &TaggedWord) -> bool {
    matches!(word.text.as_str(), "keep" | "keeping" | "leave" | "leaving" | "except" | "stays" | "remains")
}

fn span_of(words: &[TaggedWord]) -> Option<Range<usize>> {
    Some(words.first()?.span.start..words.last()?.span.end)
}
