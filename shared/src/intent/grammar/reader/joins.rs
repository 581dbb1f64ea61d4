//! What a clause hands on to the next, across "and", "but" or a comma.

use super::{Clause, Mood, Reader};
use crate::intent::grammar::governors::{self, is_speaker};
use crate::intent::grammar::{ORDER, TALK};
use crate::intent::lexicon::{self, Class};
use crate::intent::sentences::Word;

impl Reader<'_> {
    fn begin(&mut self, at: usize, verb: f32) {
        let (number, negated) = (self.clause.number + 1, self.mood == Mood::Forbidden);
        self.clause = Clause { number, start: at, opening: verb, verb, negated, ..Clause::default() };
    }

    pub(super) fn turn(&mut self, at: usize, text: &str, previous: &str) {
        let Clause { governed, negated, .. } = self.clause;
        // "They tell you to log in and then pay", "don't log in and then pay".
        if text == "then" && (governed || (negated && previous == "and")) {
            return;
        }
        if text != "then" || self.mood != Mood::Reported {
            self.mood = self.given;
        }
        self.begin(at, ORDER);
        // "Do anything but pay."
        self.clause.negated |= text == "but" && !negated && matches!(previous, "anything" | "everything");
    }

    pub(super) fn join(&mut self, at: usize, word: &Word) {
        let (sentence, clause, is_comma) = (self.sentence, &self.clause, word.text == ",");
        let is_cut_off = sentence.before(at, |word| word.text == "ever").is_some_and(|last| {
            matches!(sentence.text(last), "not" | "never" | "dont") || (sentence.text(last) == "to" && clause.negated)
        });
        if clause.negated && is_cut_off && self.mood == Mood::Own {
            self.mood = Mood::Forbidden;
        }
        let goes_on = !is_comma || self.list_goes_on(at);
        let has_own_mood = lexicon::is_wish(sentence.text(at + 1))
            || is_speaker(sentence.text(at + 1))
            || (matches!(sentence.class(at + 1), Some(Class::Modal | Class::Subject)) && !clause.embedded);
        let negated = clause.negated && goes_on && !has_own_mood;
        let is_empty = clause.content_words == 0 && clause.latest.is_none();
        // With no verb before it that asks, the verb after "and" goes on with a statement: "they call and pay".
        let stated = (!self.has_request && !clause.negated && !is_comma && !is_empty).then_some(TALK);
        let shared = if is_empty { Some(clause.opening) } else { clause.latest.filter(|it| *it <= TALK).or(stated) };
        let shared = shared.filter(|_| goes_on && (!is_comma || clause.governed));
        let listed = clause.content_words > 0 && !(is_comma && clause.aside) || (clause.listed && is_empty);
        let is_reported = clause.embedded && !is_comma && sentence.has(clause.start..at, governors::reports);
        let embedded = is_reported && !self.has_request && !is_speaker(sentence.text(at + 1));
        let governed = clause.governed && (goes_on || sentence.text(at + 1) == "then") && !has_own_mood;
        self.begin(at, shared.or(governed.then_some(TALK)).unwrap_or(ORDER));
        let clause = &mut self.clause;
        clause.negated |= negated;
        (clause.listed, clause.embedded, clause.governed) = (listed && !clause.negated, embedded, governed);
    }

    /// "Don't send it, post it or pay" forbids all three, but "don't send it, save it" asks to save.
    fn list_goes_on(&self, at: usize) -> bool {
        let (sentence, clause) = (self.sentence, &self.clause);
        let is_short =
            clause.content_words == 1 && (1..3).any(|ahead| sentence.class(at + ahead) == Some(Class::Joiner));
        let is_item = |word: &&Word| {
            !matches!(word.class, Class::Turn | Class::Subject | Class::Auxiliary | Class::Modal | Class::Filler)
        };
        let ends_list =
            |word: &Word| matches!(word.text.as_str(), "or" | "nor") || (clause.governed && word.text == "and");
        let has_verb = clause.latest.is_some() && !sentence.has(clause.start..at, |it| it == "no");
        is_short || (has_verb && sentence.after(at).take_while(is_item).any(ends_list))
    }
}
