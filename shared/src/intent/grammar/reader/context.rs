//! What the words so far make of the next word of a sentence.

use crate::intent::grammar::sentence::Sentence;
use crate::intent::grammar::stance::ORDER;
use crate::intent::lexicon::Class;
use crate::intent::sentences::TaggedWord;

#[derive(Default)]
pub(super) struct ParseContext<'a> {
    pub sentence: Sentence<'a>,
    /// The mood that a heading gives the whole sentence. `mood` returns to it after "but" or "then".
    pub given: Mood,
    pub mood: Mood,
    /// Some verb so far is an order or a wish.
    pub has_request: bool,
    /// The latest subject is "I" or "we".
    pub is_about_speaker: bool,
    pub clause: Clause,
}

/// The clause that is being read. Places count words from the start of the sentence.
#[derive(Default)]
pub(super) struct Clause {
    pub number: usize,
    pub start: usize,
    /// The force that its first word had as a verb.
    pub opening: f32,
    /// The force that a plain verb would have if it came next.
    pub verb: f32,
    /// The force of a noun here, as the object of a verb such as "make".
    pub noun: f32,
    /// The force of a participle here, as in "I want it paid".
    pub participle: f32,
    pub negated: bool,
    /// It asks a question or describes something.
    pub aside: bool,
    /// What follows stands under a word that is not known to ask: "I doubt we need to pay".
    pub embedded: bool,
    /// Its verb is an infinitive in a statement, so the verbs listed after it are too.
    pub governed: bool,
    /// It follows a joiner, so it may be only the next item of a list.
    pub listed: bool,
    /// The force of the latest verb, which a joined verb shares: "how do I copy and delete".
    pub latest: Option<f32>,
    /// The place of the latest verb that asks.
    pub request: Option<usize>,
    /// The place of the latest verb by which the speaker wishes.
    pub wish: Option<usize>,
    pub content_words: usize,
}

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

impl<'a> ParseContext<'a> {
    /// At the start of a sentence, to which a heading gives this mood.
    pub fn new(words: &'a [TaggedWord], mood: Mood) -> Self {
        let clause = Clause { verb: ORDER, opening: ORDER, negated: mood == Mood::Forbidden, ..Clause::default() };
        Self { sentence: Sentence(words), given: mood, mood, clause, ..Self::default() }
    }

    /// `verb` is the force that a plain verb has as its first word.
    pub fn begin_clause(&mut self, at: usize, verb: f32) {
        let (number, negated) = (self.clause.number + 1, self.mood == Mood::Forbidden);
        self.clause = Clause { number, start: at, opening: verb, verb, negated, ..Clause::default() };
    }

    /// The clause opens with a condition or a phrase such as "for the trip", after which a comma may be missing.
    pub fn leads_in(&self) -> bool {
        let first = self.sentence.within(self.clause.start..usize::MAX).find(|word| word.class != Class::Joiner);
        first.is_some_and(|word| matches!(word.class, Class::Aside | Class::Preposition))
    }
}
