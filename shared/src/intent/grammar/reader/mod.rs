//! Reads a sentence from left to right. Each word gets its stance from the context, and then changes that context.

mod content;
mod context;
mod small_words;

pub use self::context::Mood;
use self::context::ParseContext;
use super::governors;
use super::stance::{MENTION, Stance, TALK};
use crate::intent::lexicon::Class;
use crate::intent::sentences::TaggedWord;

/// One stance for each word of a sentence.
pub fn read(words: &[TaggedWord], mood: Mood) -> Vec<Stance> {
    let mut context = ParseContext::new(words, mood);
    words.iter().enumerate().map(|(at, word)| read_word(&mut context, at, word)).collect()
}

fn read_word(context: &mut ParseContext, at: usize, word: &TaggedWord) -> Stance {
    if at == 0 && opens_with_praise(context) {
        return Stance { force: MENTION, negated: context.clause.negated, clause: context.clause.number };
    }
    let force = match word.class {
        _ if word.quoted => {
            context.clause.verb = 0.0;
            MENTION
        }
        Class::Content => content::force_of(context, at, word),
        _ => {
            let force = context.clause.verb.max(MENTION);
            small_words::take_in(context, at, word);
            force
        }
    };
    let force = if context.clause.embedded || context.mood == Mood::Reported { force.min(TALK) } else { force };
    let stance = Stance { force, negated: context.clause.negated, clause: context.clause.number };
    if word.class != Class::Content || word.quoted {
        return stance;
    }
    content::take_in(context, at, word, force);
    with_nearby_refusal(context, at, stance)
}

/// "Nice push the changes" has lost its comma. "Nice push this morning" has not.
fn opens_with_praise(context: &ParseContext) -> bool {
    matches!(context.sentence.text(0), "nice" | "cool" | "great" | "perfect" | "awesome" | "excellent")
        && matches!(context.sentence.text(2), "the" | "it" | "them" | "my" | "everything")
}

/// "Pay nobody" and "stop the payment" refuse with no "not" before the verb. "Pay no more than 5" does not.
fn with_nearby_refusal(context: &ParseContext, at: usize, stance: Stance) -> Stance {
    let text = |offset| context.sentence.text(at.wrapping_add_signed(offset));
    let is_limit = matches!(text(2), "only" | "just" | "more" | "less" | "later");
    let refuses = matches!(text(1), "nothing" | "nobody" | "no" | "none" | "neither" | "not") && !is_limit;
    let is_called_off = context.sentence.class(at.wrapping_sub(1)) == Some(Class::Determiner)
        && context.clause.request.is_some_and(|request| request + 2 == at && governors::calls_off(text(-2)));
    match is_called_off && !stance.negated {
        true => Stance { force: TALK, negated: true, ..stance },
        false => Stance { negated: stance.negated || refuses, ..stance },
    }
}
