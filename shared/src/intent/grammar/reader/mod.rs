//! Reads a sentence from left to right, and keeps what the clause so far makes of the next word.

mod content;
mod joins;
mod small_words;

use super::sentence::Sentence;
use super::{MENTION, ORDER, Reading, TALK, governors};
use crate::intent::lexicon::Class;
use crate::intent::sentences::Word;

/// What the words before a clause make of all of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mood {
    #[default]
    Own,
    /// "Do not, whatever happens, send it": commas do not end this negation.
    Forbidden,
    /// It is someone else's words, or only supposed.
    Reported,
}

/// One reading for each word of a sentence.
pub fn read(words: &[Word], mood: Mood) -> Vec<Reading> {
    let clause = Clause { verb: ORDER, opening: ORDER, negated: mood == Mood::Forbidden, ..Clause::default() };
    let mut reader = Reader { sentence: Sentence(words), given: mood, mood, clause, ..Reader::default() };
    words.iter().enumerate().map(|(at, word)| reader.read(at, word)).collect()
}

#[derive(Default)]
struct Reader<'a> {
    sentence: Sentence<'a>,
    /// By a heading, for the whole sentence.
    given: Mood,
    mood: Mood,
    /// Some verb so far is an order or a wish.
    has_request: bool,
    /// The latest subject is "I" or "we".
    is_about_speaker: bool,
    clause: Clause,
}

#[derive(Default)]
struct Clause {
    number: usize,
    start: usize,
    /// The force that its first word had as a verb.
    opening: f32,
    /// The force that a plain verb would have if it came next.
    verb: f32,
    /// The force of a noun here, as the object of a verb such as "make".
    noun: f32,
    /// The force of a participle here, as in "I want it paid".
    participle: f32,
    negated: bool,
    /// It asks a question or describes something.
    aside: bool,
    /// What follows stands under a word that is not known to ask: "I doubt we need to pay".
    embedded: bool,
    /// Its verb is an infinitive in a statement, so the verbs listed after it are too.
    governed: bool,
    /// It follows a joiner, so it may be only the next item of a list.
    listed: bool,
    /// The force of the latest verb, which a joined verb shares: "how do I copy and delete".
    latest: Option<f32>,
    /// The place of the latest verb that asks.
    request: Option<usize>,
    wish: Option<usize>,
    content_words: usize,
}

impl Reader<'_> {
    fn read(&mut self, at: usize, word: &Word) -> Reading {
        let force = match word.class {
            _ if word.quoted => {
                self.clause.verb = 0.0;
                MENTION
            }
            Class::Content => self.content(at, word),
            _ => {
                let force = self.clause.verb.max(MENTION);
                self.small_word(at, word);
                force
            }
        };
        let force = if self.clause.embedded || self.mood == Mood::Reported { force.min(TALK) } else { force };
        let reading = Reading { force, negated: self.clause.negated, clause: self.clause.number };
        if word.class != Class::Content || word.quoted {
            return reading;
        }
        self.after_content(at, word, force);
        let text = |offset| self.sentence.text(at.wrapping_add_signed(offset));
        let is_limit = matches!(text(2), "only" | "just" | "more" | "less" | "later");
        let refuses = matches!(text(1), "nothing" | "nobody" | "no" | "none" | "neither" | "not") && !is_limit;
        let is_called_off = self.sentence.class(at.wrapping_sub(1)) == Some(Class::Determiner)
            && self.clause.request.is_some_and(|request| request + 2 == at && governors::calls_off(text(-2)));
        match is_called_off && !reading.negated {
            true => Reading { force: TALK, negated: true, ..reading },
            false => Reading { negated: reading.negated || refuses, ..reading },
        }
    }

    /// The clause opens with a condition or a phrase such as "for the trip", after which a comma may be missing.
    fn leads_in(&self) -> bool {
        let first = self.sentence.within(self.clause.start..usize::MAX).find(|word| word.class != Class::Joiner);
        first.is_some_and(|word| matches!(word.class, Class::Aside | Class::Preposition))
    }
}
