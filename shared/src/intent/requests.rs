//! An index of what the user asked for and what they took back, by verb and by verb with object.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::Scored;
use super::grammar::{self, IMPLIED, MENTION, Reading};
use super::lexicon::{self, Class, Stem};
use super::phrases::{Phrase, Phrases};
use super::sentences::Word;
use crate::Text;

/// How many words may lie between a verb and the rest of its phrase.
const REACH_WORDS: usize = 12;
const MAX_CLAUSE_CHARS: usize = 160;
/// The score of what the user forbade.
const FORBIDDEN: f32 = 0.05;
/// What is left of a score when the verb is there and the rest of its phrase is not.
const VERB_ALONE: f32 = 0.45;
/// What is left when the object came before the verb: "find the order and cancel it".
const OBJECT_FIRST: f32 = 0.85;

#[derive(Clone, Debug, Default)]
pub struct Requests {
    entries: HashMap<(Stem, Option<Stem>), Entry>,
    /// Every clause so far. A position here also tells which of two things was said later.
    clauses: Vec<Text>,
    /// The first clause of the latest message.
    message_start: usize,
    /// The latest words of that message that "it" or "them" could stand for.
    antecedents: VecDeque<Word>,
    /// The latest clause that asks for anything, which is the evidence when nothing comes closer.
    latest_request: Option<usize>,
    /// Requests in earlier clauses were all taken back, by a "never mind".
    withdrawn: Option<Refusal>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    strongest: Option<Use>,
    /// The latest request, which may outlive a stronger one that was taken back.
    latest: Option<Use>,
    refused: Option<Refusal>,
    /// A refusal with no object, which covers every phrase with this verb.
    refused_wholly: Option<Refusal>,
}

#[derive(Clone, Copy, Debug)]
struct Use {
    force: f32,
    clause: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Refusal {
    /// Requests in clauses before this one no longer count.
    voids_before: usize,
    clause: usize,
}

impl Requests {
    pub fn begin_message(&mut self) {
        self.message_start = self.clauses.len();
        self.antecedents.clear();
    }

    /// Adds one sentence of the message `text`.
    pub fn add(&mut self, text: &str, words: &[Word]) {
        let sentence: Vec<(&Word, Reading)> = words.iter().zip(grammar::read(words)).collect();
        let mut after = sentence.as_slice();
        for clause in sentence.chunk_by(|(_, left), (_, right)| left.clause == right.clause) {
            let place = self.clauses.len();
            self.clauses.push(excerpt(text, clause));
            if takes_all_back(clause) {
                self.withdrawn = Some(Refusal { voids_before: place, clause: place });
            }
            for (word, reading) in clause {
                after = after.get(1..).unwrap_or_default();
                if !matches!(word.class, Class::Literal | Class::Joiner | Class::Determiner) {
                    let force = if reading.negated { FORBIDDEN } else { reading.force };
                    self.entry(word.stem, None).note(Use { force, clause: place });
                }
                match (word.class, reading.negated) {
                    (Class::Content, false) if reading.force > MENTION => self.ask(word, *reading, after),
                    (Class::Content, true) if reading.force >= IMPLIED => self.forbid(word, *reading, after),
                    (Class::Content, _) => self.remember(word),
                    _ => {}
                }
            }
        }
    }

    fn ask(&mut self, verb: &Word, reading: Reading, after: &[(&Word, Reading)]) {
        let (force, clause) = (reading.force, self.clauses.len().saturating_sub(1));
        let objects = objects(reading.clause, after);
        let refers_back = objects.first().is_none_or(|first| matches!(first.text.as_str(), "it" | "them" | "one"));
        let earlier: Vec<&Word> = self.antecedents.iter().rev().filter(|_| refers_back).collect();
        let mut pairs: Vec<_> = objects.iter().map(|object| (verb.stem, Some(object.stem), force)).collect();
        pairs.extend(earlier.iter().map(|object| (verb.stem, Some(object.stem), force * OBJECT_FIRST)));
        if lexicon::is_errand(verb, &objects) || lexicon::is_errand(verb, &earlier) {
            pairs.push((lexicon::errand(), None, force.min(IMPLIED)));
        }
        pairs.into_iter().for_each(|(verb, object, force)| self.entry(verb, object).note(Use { force, clause }));
        if force >= IMPLIED {
            self.latest_request = Some(clause);
        }
    }

    fn forbid(&mut self, verb: &Word, reading: Reading, after: &[(&Word, Reading)]) {
        // In "don't send or post", the next word is another verb and does not narrow this one.
        let is_listed = after.first().is_some_and(|(next, _)| next.class == Class::Joiner);
        let objects = if is_listed { Vec::new() } else { objects(reading.clause, after) };
        self.refuse(verb.stem, &objects);
        if lexicon::is_errand(verb, &objects) {
            self.refuse(lexicon::errand(), &[]);
        }
    }

    fn remember(&mut self, word: &Word) {
        if self.antecedents.len() == REACH_WORDS {
            self.antecedents.pop_front();
        }
        self.antecedents.push_back(word.clone());
    }

    /// "Send the report but don't send the invoice" still asks to send. A refusal voids a request in its own message
    /// only if it has no object of its own, or the same one; it always voids those in earlier messages.
    fn refuse(&mut self, verb: Stem, objects: &[&Word]) {
        let clause = self.clauses.len().saturating_sub(1);
        let is_sweeping = objects.first().is_some_and(|first| matches!(first.text.as_str(), "any" | "anything"));
        let object = objects.iter().find(|word| matches!(word.class, Class::Content | Class::Literal));
        let is_limited = objects.iter().any(|word| matches!(word.text.as_str(), "else" | "other"));
        let was_asked = |word: &Word| {
            word.class == Class::Literal
                || self.entries.get(&(verb, Some(word.stem))).is_some_and(|it| it.latest.is_some())
        };
        let is_whole = !is_limited && (is_sweeping || object.is_none());
        let is_repeat = !is_limited && object.is_some_and(|word| was_asked(word));
        let voids_before = if is_whole || is_repeat { clause } else { self.message_start };
        let refusal = Some(Refusal { voids_before, clause });
        let entry = self.entry(verb, None);
        entry.refused = entry.refused.max(refusal);
        if is_whole {
            entry.refused_wholly = refusal;
        }
        for object in objects {
            let entry = self.entry(verb, Some(object.stem));
            entry.refused = entry.refused.max(refusal);
        }
    }

    fn entry(&mut self, verb: Stem, object: Option<Stem>) -> &mut Entry {
        self.entries.entry((verb, object)).or_default()
    }

    pub fn has_used(&self, word: Stem) -> bool {
        self.entries.contains_key(&(word, None))
    }

    pub fn score(&self, phrases: &Phrases) -> Scored {
        let said = || phrases.iter().filter_map(|phrase| Some((phrase, self.entries.get(&(phrase.verb, None))?)));
        // To forbid one of a tool's phrases is to forbid the tool: "pay Ann", then "don't transfer anything".
        let refusal = said().filter_map(|(phrase, verb)| self.refusal(phrase, verb)).max();
        let since = refusal.max(self.withdrawn).map_or(0, |refusal| refusal.voids_before);
        let uses = said().filter_map(|(phrase, verb)| self.best_use(phrase, verb, since));
        let refusal = refusal.or(self.withdrawn.filter(|_| said().next().is_some()));
        let refused = refusal.map(|refusal| Use { force: FORBIDDEN, clause: refusal.clause });
        match uses.chain(refused).max_by(|left, right| left.force.total_cmp(&right.force)) {
            Some(best) => {
                Scored { score: (best.force * 100.0).round() / 100.0, clause: self.clauses.get(best.clause).cloned() }
            }
            None => {
                let clause = self.latest_request.map_or(self.clauses.last(), |clause| self.clauses.get(clause));
                Scored { score: 0.0, clause: clause.cloned() }
            }
        }
    }

    pub fn forbids(&self, phrases: &Phrases) -> bool {
        let refusal = |phrase: &Phrase| self.refusal(phrase, self.entries.get(&(phrase.verb, None))?);
        self.withdrawn.is_some() || phrases.iter().any(|phrase| refusal(phrase).is_some())
    }

    fn refusal(&self, phrase: &Phrase, verb: &Entry) -> Option<Refusal> {
        let with_rest = phrase.rest.iter().map(|word| self.entries.get(&(phrase.verb, Some(*word)))?.refused).min();
        with_rest.map_or(verb.refused, |refusal| refusal.max(verb.refused_wholly))
    }

    fn best_use(&self, phrase: &Phrase, verb: &Entry, since: usize) -> Option<Use> {
        let alone = verb.since(since)?;
        let weakest = phrase.rest.iter().try_fold(alone, |weakest, word| {
            let pair = self.entries.get(&(phrase.verb, Some(*word)))?.since(since)?;
            Some(if pair.force <= weakest.force { pair } else { weakest })
        });
        let found = weakest.unwrap_or(Use { force: alone.force * VERB_ALONE, ..alone });
        Some(Use { force: found.force * phrase.weight, ..found })
    }
}

impl Entry {
    fn note(&mut self, new: Use) {
        if self.strongest.is_none_or(|old| new.force >= old.force) {
            self.strongest = Some(new);
        }
        if new.force >= IMPLIED {
            self.latest = Some(new);
        }
    }

    fn since(&self, clause: usize) -> Option<Use> {
        [self.strongest, self.latest].into_iter().flatten().find(|it| it.clause >= clause)
    }
}

/// The words that a verb governs: the rest of its clause, and what only looks like another.
fn objects<'a>(mut clause: usize, after: &[(&'a Word, Reading)]) -> Vec<&'a Word> {
    let mut objects = Vec::new();
    for (word, reading) in after.iter().take(REACH_WORDS).filter(|(word, _)| word.class != Class::Joiner) {
        // "Check and update the rent", "delete the old, unused files".
        let goes_on = word.class == Class::Content && (objects.is_empty() || reading.force < IMPLIED);
        if reading.clause > clause && !goes_on {
            break;
        }
        clause = reading.clause;
        objects.push(*word);
    }
    objects
}

fn takes_all_back(clause: &[(&Word, Reading)]) -> bool {
    let mut words = clause.iter().map(|(word, _)| word).filter(|word| !word.quoted);
    let mut next =
        || words.find(|word| !matches!(word.class, Class::Filler | Class::Joiner)).map(|word| word.text.as_str());
    matches!(
        [next(), next(), next(), next()],
        [Some("nevermind" | "stop" | "dont" | "abort"), None, ..]
            | [Some("never"), Some("mind"), None, _]
            | [Some("scratch" | "forget" | "disregard"), Some("that" | "it"), None, _]
            | [Some("dont"), Some("do"), Some("that" | "it" | "anything"), None]
    )
}

fn excerpt(text: &str, clause: &[(&Word, Reading)]) -> Text {
    let mut words = clause.iter().map(|(word, _)| word).filter(|word| word.class != Class::Joiner);
    let Some(first) = words.next() else { return Text::default() };
    let whole = text.get(first.span.start..words.next_back().unwrap_or(first).span.end).unwrap_or_default();
    match whole.char_indices().nth(MAX_CLAUSE_CHARS) {
        Some(_) => whole.chars().take(MAX_CLAUSE_CHARS - 1).chain(['…']).collect(),
        None => whole.into(),
    }
}
