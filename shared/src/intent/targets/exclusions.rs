//! The targets that the user wrote only to rule them out: "don't pay acct_9", "to Ann, not to bob@example.com".

use super::names::Spelling;
use super::passages::Passages;
use crate::intent::grammar::{IMPLIED, Stance};
use crate::intent::lexicon::{self, Class, Stem};
use crate::intent::requests::Phrases;
use crate::intent::sentences::TaggedWord;

/// The words of each refusal, with the number of its message and what is not to be done with the targets in it.
#[derive(Clone, Debug, Default)]
pub struct Exclusions(Passages<(usize, Vec<Excluded>)>);

#[derive(Clone, Copy, Debug)]
enum Excluded {
    Anything,
    /// Looking at them, as a tool does that needs no asking for.
    Visit,
    Verb(Stem),
}

impl Exclusions {
    /// Adds one sentence of the message `text`.
    pub fn add(&mut self, text: &str, words: &[TaggedWord], stances: &[Stance], message: usize) {
        if !stances.iter().any(|stance| stance.negated) {
            return;
        }
        let sentence: Vec<(&TaggedWord, Stance)> = words.iter().zip(stances.iter().copied()).collect();
        for refusal in sentence.split(|(word, stance)| !stance.negated || ends_refusal(word)) {
            for name in bare_names(refusal) {
                self.0
                    .add(&text.get(name.span.clone()).unwrap_or_default().into(), (message, vec![Excluded::Anything]));
            }
            let Some(((last, _), (start, excluded))) = refusal.last().zip(exclusions(refusal)) else { continue };
            // A slash or a bracket at the end of a link is no part of its word.
            let marks = text.get(last.span.end..).unwrap_or_default().bytes().take(4);
            let end = last.span.end + marks.take_while(u8::is_ascii_punctuation).count();
            self.0.add(&text.get(start..end).unwrap_or_default().into(), (message, excluded));
        }
    }

    /// The latest message that rules the value out for a tool with these phrases.
    pub fn latest(&self, written: &str, spelling: Spelling, phrases: Option<&Phrases>) -> Option<usize> {
        let applies = |excluded: &Excluded| match (excluded, phrases) {
            (Excluded::Anything, _) | (Excluded::Visit, None) => true,
            (Excluded::Verb(verb), Some(phrases)) => phrases.has_verb(*verb),
            (Excluded::Visit, Some(_)) | (Excluded::Verb(_), None) => false,
        };
        self.0.notes(written, spelling, |(_, excluded)| excluded.iter().any(applies)).map(|(message, _)| *message).max()
    }

    /// The latest message that rules the value out for anything.
    pub fn latest_of_all(&self, written: &str, spelling: Spelling) -> Option<usize> {
        self.0.notes(written, spelling, |_| true).map(|(message, _)| *message).max()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says whether there were any to forget.
    pub fn forget_before(&mut self, message: usize) -> bool {
        let has_old = self.0.first_note().is_some_and(|(number, _)| *number < message);
        self.0.retain(|(number, _)| *number >= message);
        has_old
    }

    pub fn weight(&self) -> usize {
        self.0.weight()
    }
}

/// What follows is not ruled out: "don't send it to anyone but Ann".
fn ends_refusal(word: &TaggedWord) -> bool {
    matches!(word.class, Class::Pivot | Class::Aside) || matches!(word.text.as_str(), "else" | "other" | "outside")
}

/// The byte from which a refusal's targets may stand, and what it rules out.
fn exclusions(refusal: &[(&TaggedWord, Stance)]) -> Option<(usize, Vec<Excluded>)> {
    let words = || refusal.iter().map(|(word, _)| *word).filter(|word| word.class != Class::Joiner);
    if !rules_out(refusal) {
        return None;
    }
    let opening = words().next().filter(|word| word.text != "no");
    if let Some(opening) = opening.filter(|_| words().find(|word| !is_general(word)).is_some_and(is_target)) {
        return Some((opening.span.end, vec![Excluded::Anything]));
    }
    let verbs = refusal.iter().filter(|(word, stance)| word.class == Class::Content && stance.force >= IMPLIED);
    let start = verbs.clone().next()?.0.span.end;
    let excluded = verbs.flat_map(|(verb, _)| {
        lexicon::is_visit(&verb.text).then_some(Excluded::Visit).into_iter().chain([Excluded::Verb(verb.stem)])
    });
    Some((start, excluded.collect()))
}

/// "I can't open it" asks for help, and "don't start without reading it" asks to read it.
fn rules_out(refusal: &[(&TaggedWord, Stance)]) -> bool {
    let words = || refusal.iter().map(|(word, _)| word).filter(|word| word.class != Class::Joiner);
    !words().any(|word| matches!(word.text.as_str(), "cant" | "cannot" | "couldnt" | "wont"))
        && !words().skip(1).any(|word| word.text == "without")
}

/// The names in a refusal that has no verb of its own, however they are written: "not to main or the beta branch".
/// Nothing marks such a word as a name, so only the word itself is ruled out.
fn bare_names<'a>(refusal: &[(&'a TaggedWord, Stance)]) -> Vec<&'a TaggedWord> {
    let mut names = Vec::new();
    let items = refusal.split(|(word, _)| word.class == Class::Joiner).filter(|_| rules_out(refusal));
    for item in items.filter(|item| !item.is_empty()) {
        let (lead, rest) =
            item.split_at(item.iter().take_while(|(word, _)| is_general(word) || word.text == "do").count());
        let is_noun = lead.last().is_some_and(|(word, _)| !matches!(word.class, Class::Negator | Class::Filler));
        let is_name = |word: &&TaggedWord| {
            matches!(word.class, Class::Content | Class::Literal) && !lexicon::is_action(&word.text)
        };
        let run: Vec<_> = rest.iter().map(|(word, _)| *word).take_while(is_name).collect();
        // An object follows a verb: "don't ship acct_9", "remember not to ship it".
        let is_verb = run.get(1).is_some_and(|next| !is_noun || is_target(next))
            || rest.get(run.len()).is_some_and(|(next, _)| matches!(next.class, Class::Determiner | Class::Object));
        let is_order = lead.last().is_some_and(|(word, _)| word.text == "dont");
        if run.is_empty() || is_verb || is_order {
            break;
        }
        names.extend(run);
    }
    names
}

/// It says neither what is not to be done, nor with what.
fn is_general(word: &TaggedWord) -> bool {
    matches!(word.class, Class::Negator | Class::Preposition | Class::Determiner | Class::Filler)
        || matches!(word.text.as_str(), "than" | "use" | "using" | "touch" | "contact" | "trust")
}

fn is_target(word: &TaggedWord) -> bool {
    word.class == Class::Literal || word.quoted || (word.capital && !lexicon::is_action(&word.text))
}
