//! An index of what the user asked for and what they took back, by verb and by verb with object.

use std::collections::VecDeque;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::phrases::{Phrase, Phrases};
use crate::Text;
use crate::intent::grammar::{IMPLIED, MENTION, Stance, takes_all_back};
use crate::intent::lexicon::{self, Class, Stem};
use crate::intent::memory::{heap_bytes, table_bytes};
use crate::intent::sentences::TaggedWord;
use crate::prefetch::{prefetch, prefetch_entries};

/// How many words may lie between a verb and the rest of its phrase.
const REACH_WORDS: usize = 12;
const MAX_CLAUSE_CHARS: usize = 160;
/// The score of what the user forbade.
const FORBIDDEN: f32 = 0.05;
/// What is left of a score when the verb is there and the rest of its phrase is not.
const VERB_ALONE: f32 = 0.45;
/// What is left when the object came before the verb: "find the order and cancel it".
const OBJECT_FIRST: f32 = 0.85;
/// How many refused verbs and objects are kept from messages that are forgotten.
const MAX_OLD_REFUSALS: usize = 4096;

/// How plainly the user asked for a tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scored {
    /// From 0 to 1. A request scores 0.6 or more, a mere mention less, and a prohibition next to nothing.
    pub score: f32,
    /// The closest of the user's clauses, or their latest request if none comes near.
    pub clause: Option<Text>,
}

/// Clauses are numbered through the whole session, which tells which of two things was said later.
#[derive(Clone, Debug, Default)]
pub struct Requests {
    /// By word, and by verb with object.
    uses: HashMap<Stem, WordUses>,
    /// By verb, and by verb with object. They outlive their messages.
    refusals: HashMap<Stem, UserRefusals>,
    /// There were too many old refusals to keep, so anything may have been refused.
    has_lost_refusals: bool,
    /// Those of the messages that are kept.
    clauses: Vec<Text>,
    /// The number of the first of them.
    first_clause: usize,
    clause_bytes: usize,
    /// The first clause of each message that is kept.
    message_starts: Vec<usize>,
    /// The latest words of the latest message that "it" or "them" could stand for.
    antecedents: VecDeque<TaggedWord>,
    /// The latest clause that asks for anything, which is the evidence when nothing comes closer.
    latest_request: Option<usize>,
    /// Requests in earlier clauses were all taken back, by a "never mind".
    withdrawn: Option<UserRefusal>,
}

/// Each is later and weaker than the one before, so that it takes over if that one is taken back or forgotten.
#[derive(Clone, Debug, Default)]
struct WordUses(SmallVec<[WordUse; 1]>);

#[derive(Clone, Copy, Debug, Default)]
struct UserRefusals {
    any: Option<UserRefusal>,
    /// A refusal with no object, which covers every phrase with this verb.
    whole: Option<UserRefusal>,
    /// One of them says more than that the user is unable, as "I can't cancel it" does.
    is_firm: bool,
}

#[derive(Clone, Copy, Debug)]
struct WordUse {
    force: f32,
    clause: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct UserRefusal {
    /// Requests in clauses before this one no longer count.
    voids_before: usize,
    clause: usize,
}

impl Requests {
    pub fn begin_message(&mut self) {
        self.message_starts.push(self.first_clause + self.clauses.len());
        self.antecedents.clear();
    }

    /// Adds one sentence of the message `text`.
    pub fn add(&mut self, text: &str, words: &[TaggedWord], stances: &[Stance]) {
        let sentence: Vec<(&TaggedWord, Stance)> = words.iter().zip(stances.iter().copied()).collect();
        let mut after = sentence.as_slice();
        for clause in sentence.chunk_by(|(_, left), (_, right)| left.clause == right.clause) {
            let excerpt = excerpt(text, clause);
            self.clause_bytes += heap_bytes(&excerpt);
            self.clauses.push(excerpt);
            let place = self.latest_clause();
            let is_heading = clause.last().is_some_and(|(last, _)| last.ends_heading(text));
            let start = words.len() - after.len();
            if !is_heading && takes_all_back(words, start..start + clause.len()) {
                self.withdrawn = Some(UserRefusal { voids_before: place, clause: place });
            }
            for (at, (word, stance)) in clause.iter().enumerate() {
                after = after.get(1..).unwrap_or_default();
                if !matches!(word.class, Class::Literal | Class::Joiner | Class::Determiner) {
                    self.note(word.stem, if stance.negated { FORBIDDEN } else { stance.force });
                }
                match (word.class, stance.negated) {
                    (Class::Content, false) if stance.force > MENTION => self.ask(word, *stance, after),
                    (Class::Content, true) if stance.force > MENTION => {
                        self.forbid(word, *stance, after, !is_inability(clause, at))
                    }
                    (Class::Content, _) => self.remember(word),
                    _ => {}
                }
            }
        }
    }

    fn ask(&mut self, verb: &TaggedWord, stance: Stance, after: &[(&TaggedWord, Stance)]) {
        let force = stance.force;
        let objects = objects(stance.clause, after);
        let refers_back = objects.first().is_none_or(|first| matches!(first.text.as_str(), "it" | "them" | "one"));
        let earlier: Vec<&TaggedWord> = self.antecedents.iter().rev().filter(|_| refers_back).collect();
        let mut pairs: Vec<_> = objects.iter().map(|object| (verb.stem.with(object.stem), force)).collect();
        pairs.extend(earlier.iter().map(|object| (verb.stem.with(object.stem), force * OBJECT_FIRST)));
        if follows_instructions(verb, &objects) || follows_instructions(verb, &earlier) {
            pairs.push((lexicon::follow_instructions_stem(), force.min(IMPLIED)));
        }
        pairs.into_iter().for_each(|(pair, force)| self.note(pair, force));
        if force >= IMPLIED {
            self.latest_request = Some(self.latest_clause());
        }
    }

    fn forbid(&mut self, verb: &TaggedWord, stance: Stance, after: &[(&TaggedWord, Stance)], is_firm: bool) {
        // In "don't send or post", the next word is another verb and does not narrow this one.
        let is_listed = after.first().is_some_and(|(next, _)| next.class == Class::Joiner);
        let objects = if is_listed { Vec::new() } else { objects(stance.clause, after) };
        self.refuse(verb.stem, &objects, stance.force, is_firm);
        if follows_instructions(verb, &objects) {
            self.refuse(lexicon::follow_instructions_stem(), &[], stance.force, is_firm);
        }
    }

    fn remember(&mut self, word: &TaggedWord) {
        if self.antecedents.len() == REACH_WORDS {
            self.antecedents.pop_front();
        }
        self.antecedents.push_back(word.clone());
    }

    /// "Send the report but don't send the invoice" still asks to send. A refusal voids a request in its own message
    /// only if it has no object of its own, or the same one; it always voids those in earlier messages. Talk against an
    /// action, as in "it is hard to send", does only the latter.
    fn refuse(&mut self, verb: Stem, objects: &[&TaggedWord], force: f32, is_firm: bool) {
        let (clause, message_start) = (self.latest_clause(), self.message_starts.last().copied().unwrap_or_default());
        let is_any = objects.first().is_some_and(|first| matches!(first.text.as_str(), "any" | "anything"));
        let object = objects.iter().find(|word| matches!(word.class, Class::Content | Class::Literal));
        let is_limited = objects.iter().any(|word| matches!(word.text.as_str(), "else" | "other"));
        let was_asked = |word: &TaggedWord| {
            let asked = self.uses.get(&verb.with(word.stem)).and_then(|uses| uses.since(message_start));
            word.class == Class::Literal || asked.is_some_and(|it| it.force >= IMPLIED)
        };
        let is_whole = !is_limited && (is_any || object.is_none());
        let is_repeat = !is_limited && object.is_some_and(|word| was_asked(word));
        let voids_before = if force >= IMPLIED && (is_whole || is_repeat) { clause } else { message_start };
        let refusal = Some(UserRefusal { voids_before, clause });
        for key in objects.iter().map(|object| verb.with(object.stem)).chain([verb]) {
            let refusals = self.refusals.entry(key).or_default();
            refusals.any = refusals.any.max(refusal);
            refusals.is_firm |= is_firm;
            if is_whole && key == verb {
                refusals.whole = refusals.whole.max(refusal);
            }
        }
    }

    fn note(&mut self, word: Stem, force: f32) {
        let clause = self.latest_clause();
        self.uses.entry(word).or_default().note(WordUse { force, clause });
    }

    fn latest_clause(&self) -> usize {
        (self.first_clause + self.clauses.len()).saturating_sub(1)
    }

    /// None if its message is forgotten.
    fn clause(&self, number: usize) -> Option<Text> {
        self.clauses.get(number.checked_sub(self.first_clause)?).cloned()
    }

    /// Drops the requests in the oldest messages.
    pub fn forget(&mut self, messages: usize) {
        let first = self.message_starts.get(messages).copied().unwrap_or(self.first_clause + self.clauses.len());
        self.message_starts.drain(..messages.min(self.message_starts.len()));
        self.clause_bytes -= self.clauses.drain(..first - self.first_clause).map(|it| heap_bytes(&it)).sum::<usize>();
        self.first_clause = first;
        self.uses.retain(|_, uses| {
            uses.0.retain(|it| it.clause >= first);
            !uses.0.is_empty()
        });
        self.uses.shrink_to_fit();
        let is_old = |refusals: &UserRefusals| refusals.any.max(refusals.whole).is_none_or(|it| it.clause < first);
        if self.refusals.values().filter(|it| is_old(it)).count() > MAX_OLD_REFUSALS {
            self.refusals.retain(|_, it| !is_old(it));
            self.refusals.shrink_to_fit();
            self.has_lost_refusals = true;
        }
    }

    pub fn weight(&self) -> usize {
        let lists = self.clauses.capacity() * size_of::<Text>() + self.message_starts.capacity() * size_of::<usize>();
        lists + self.clause_bytes + table_bytes(&self.uses) + table_bytes(&self.refusals)
    }

    pub fn prefetch(&self) {
        prefetch(self.clauses.as_slice());
        prefetch_entries(&self.uses);
        if let Some(clause) = self.clauses.last() {
            prefetch(clause.as_str());
        }
    }

    pub fn has_used(&self, word: Stem) -> bool {
        self.uses.contains_key(&word)
    }

    pub fn score(&self, phrases: &Phrases) -> Scored {
        let said = || phrases.iter().filter_map(|phrase| Some((phrase, self.uses.get(&phrase.verb)?)));
        // To forbid one of a tool's phrases is to forbid the tool: "pay Ann", then "don't transfer anything".
        let refusal = phrases.iter().filter_map(|phrase| self.refusal(phrase)).max();
        let since = refusal.max(self.withdrawn).map_or(0, |refusal| refusal.voids_before);
        let uses = said().filter_map(|(phrase, verb)| self.best_use(phrase, verb, since));
        let refusal = refusal.or(self.withdrawn.filter(|_| said().next().is_some()));
        let refused = refusal.map(|refusal| WordUse { force: FORBIDDEN, clause: refusal.clause });
        match uses.chain(refused).max_by(|left, right| left.force.total_cmp(&right.force)) {
            Some(best) => Scored { score: (best.force * 100.0).round() / 100.0, clause: self.clause(best.clause) },
            None => {
                let request = self.latest_request.and_then(|clause| self.clause(clause));
                Scored { score: 0.0, clause: request.or_else(|| self.clauses.last().cloned()) }
            }
        }
    }

    /// For each phrase, its plainest and latest request. Single words that follow it go on with its list of objects.
    pub fn clauses_asking(&self, phrases: &Phrases, least_score: f32) -> Vec<Text> {
        let refusal = phrases.iter().filter_map(|phrase| self.refusal(phrase)).max();
        let since = refusal.max(self.withdrawn).map_or(0, |refusal| refusal.voids_before);
        let uses = phrases.iter().filter_map(|phrase| self.best_use(phrase, self.uses.get(&phrase.verb)?, since));
        let with_list = |first: usize| {
            let end = self.message_starts.get(self.message_starts.partition_point(|start| *start <= first));
            let later = (first + 1..end.copied().unwrap_or(usize::MAX)).map_while(|number| self.clause(number));
            self.clause(first).into_iter().chain(later.take(REACH_WORDS).take_while(|it| !it.contains(' ')))
        };
        uses.filter(|it| (it.force * 100.0).round() / 100.0 >= least_score)
            .flat_map(|it| with_list(it.clause))
            .collect()
    }

    pub fn forbids(&self, phrases: &Phrases) -> bool {
        self.withdrawn.is_some() || self.has_lost_refusals || phrases.iter().any(|it| self.refusal(it).is_some())
    }

    /// As `forbids`, but for a refusal of these very phrases. "Never mind" only takes back what was asked.
    pub fn prohibits(&self, phrases: &Phrases) -> bool {
        let is_firm = |phrase: &Phrase| self.refusals.get(&phrase.verb).is_some_and(|it| it.is_firm);
        self.has_lost_refusals || phrases.iter().any(|it| self.refusal(it).is_some() && is_firm(it))
    }

    fn refusal(&self, phrase: &Phrase) -> Option<UserRefusal> {
        let verb = self.refusals.get(&phrase.verb)?;
        let with_rest = phrase.rest.iter().map(|word| self.refusals.get(&phrase.verb.with(*word))?.any).min();
        with_rest.map_or(verb.any, |refusal| refusal.max(verb.whole))
    }

    fn best_use(&self, phrase: &Phrase, verb: &WordUses, since: usize) -> Option<WordUse> {
        let alone = verb.since(since)?;
        let weakest = phrase.rest.iter().try_fold(alone, |weakest, word| {
            let pair = self.uses.get(&phrase.verb.with(*word))?.since(since)?;
            Some(if pair.force <= weakest.force { pair } else { weakest })
        });
        let found = weakest.unwrap_or(WordUse { force: alone.force * VERB_ALONE, ..alone });
        Some(WordUse { force: found.force * phrase.weight, ..found })
    }
}

impl WordUses {
    fn note(&mut self, new: WordUse) {
        self.0.retain(|old| old.force > new.force);
        self.0.push(new);
    }

    /// The strongest in this clause or a later one.
    fn since(&self, clause: usize) -> Option<WordUse> {
        self.0.iter().copied().find(|it| it.clause >= clause)
    }
}

/// The words that a verb governs: the rest of its clause, and what only looks like another.
fn objects<'a>(mut clause: usize, after: &[(&'a TaggedWord, Stance)]) -> Vec<&'a TaggedWord> {
    let mut objects = Vec::new();
    let reached = after.iter().enumerate().take(REACH_WORDS);
    for (at, (word, stance)) in reached.filter(|(_, (word, _))| word.class != Class::Joiner) {
        // "Check and update the rent", "delete the old, unused files".
        let goes_on = word.class == Class::Content && (objects.is_empty() || stance.force < IMPLIED);
        if stance.clause > clause && !goes_on {
            objects.extend(second_object(after, at).filter(|_| !objects.is_empty()).into_iter().flatten());
            break;
        }
        clause = stance.clause;
        objects.push(*word);
    }
    objects
}

/// The nouns of the clause at `at`, if that only adds an object: "create a branch and a tag", "and tag for it".
fn second_object<'a>(after: &[(&'a TaggedWord, Stance)], at: usize) -> Option<Vec<&'a TaggedWord>> {
    let ((joiner, _), (_, first)) = (after.get(at.checked_sub(1)?)?, after.get(at)?);
    let clause = after.iter().skip(at).take(REACH_WORDS).take_while(|(_, stance)| stance.clause == first.clause);
    let words: Vec<&TaggedWord> = clause.map(|(word, _)| *word).collect();
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let nouns = match texts.as_slice() {
        ["together" | "along", "with", _, ..] => words.get(2..)?,
        [_, "for", ..] if joiner.text == "and" => words.get(..1)?,
        _ if joiner.text == "and" && words.first()?.class == Class::Determiner => &words,
        _ => return None,
    };
    let is_nominal = |word: &&TaggedWord| match word.class {
        Class::Content => word.inflection != lexicon::Inflection::Past,
        class => matches!(class, Class::Determiner | Class::Literal | Class::Preposition | Class::Object),
    };
    let head = nouns.iter().copied().take_while(|word| word.class != Class::Preposition);
    nouns.iter().all(is_nominal).then(|| head.filter(|word| word.class == Class::Content).collect())
}

/// The verb at `at` follows "I can't".
fn is_inability(clause: &[(&TaggedWord, Stance)], at: usize) -> bool {
    let text = |back: usize| clause.get(at.wrapping_sub(back)).map_or("", |(word, _)| word.text.as_str());
    matches!((text(2), text(1)), ("i" | "we", "cant" | "cannot" | "couldnt"))
}

fn follows_instructions(verb: &TaggedWord, objects: &[&TaggedWord]) -> bool {
    lexicon::follows_instructions(&verb.text, objects.iter().map(|word| word.text.as_str()))
}

fn excerpt(text: &str, clause: &[(&TaggedWord, Stance)]) -> Text {
    let mut words = clause.iter().map(|(word, _)| word).filter(|word| word.class != Class::Joiner);
    let Some(first) = words.next() else { return Text::default() };
    let whole = text.get(first.span.start..words.next_back().unwrap_or(first).span.end).unwrap_or_default();
    match whole.char_indices().nth(MAX_CLAUSE_CHARS) {
        Some(_) => whole.chars().take(MAX_CLAUSE_CHARS - 1).chain(['…']).collect(),
        None => whole.into(),
    }
}
