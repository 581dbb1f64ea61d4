//! The requests and refusals in a message, cut out for a sentence model. A model cannot tell an order from a
//! prohibition, a question or a noun, so the grammar does that first.

use super::phrases::Phrases;
use crate::Text;
use crate::intent::grammar::{IMPLIED, MENTION, Stance, parse_message};
use crate::intent::lexicon::{self, Class, FAMILIES, Stem};
use crate::intent::sentences::TaggedWord;

const MAX_OBJECT_WORDS: usize = 12;
const MAX_CLAUSE_CHARS: usize = 160;

/// A verb that asks for something or forbids it, with the rest of its clause.
#[derive(Clone, Debug)]
pub struct Action {
    pub verb: Text,
    /// Without numbers, links and quotations, which say nothing of the kind of action.
    pub object: String,
    /// As the user wrote it.
    pub clause: Text,
    pub is_refusal: bool,
    /// Its object is no more than "it" or "anything".
    pub is_bare: bool,
    stem: Stem,
}

impl Action {
    /// Visits those of one message, in order.
    pub fn each_in(message: &str, mut visit: impl FnMut(Self)) {
        parse_message(message, &mut |words, stances| {
            let sentence: Vec<(&TaggedWord, Stance)> = words.iter().zip(stances.iter().copied()).collect();
            for mut rest in sentence.chunk_by(|(_, left), (_, right)| left.clause == right.clause) {
                // The noun of "start a subscription" has force too, but is read with its verb.
                let mut is_noun = false;
                while let Some(((word, stance), after)) = rest.split_first() {
                    let counts = match is_noun {
                        true => stance.negated && stance.force >= IMPLIED,
                        false => stance.force >= IMPLIED || (stance.negated && stance.force > MENTION),
                    };
                    if word.class == Class::Content && counts {
                        visit(Self::new(message, word, stance.negated, after));
                    }
                    (rest, is_noun) = (after, word.class == Class::Determiner);
                }
            }
        });
    }

    fn new(message: &str, verb: &TaggedWord, is_refusal: bool, after: &[(&TaggedWord, Stance)]) -> Self {
        let written =
            |start: &TaggedWord, end: &TaggedWord| message.get(start.span.start..end.span.end).unwrap_or_default();
        let after = after.iter().map(|(word, _)| *word).take(MAX_OBJECT_WORDS);
        let after: Vec<&TaggedWord> = after.take_while(|word| word.class != Class::Joiner).collect();
        let plain = after.iter().filter(|word| !word.quoted && !matches!(word.class, Class::Literal | Class::Filler));
        Self {
            verb: verb.text.clone(),
            object: plain.clone().map(|word| written(word, word)).collect::<Vec<_>>().join(" "),
            clause: written(verb, after.last().unwrap_or(&verb)).chars().take(MAX_CLAUSE_CHARS).collect(),
            is_refusal,
            is_bare: plain.clone().all(|word| word.class != Class::Content),
            stem: verb.stem,
        }
    }

    /// It asks only to be shown or told something, whatever it is about.
    #[rustfmt::skip]
    pub fn only_looks(&self) -> bool {
        matches!(self.verb.as_str(), "read" | "show" | "list" | "find" | "check" | "look" | "search" | "see" | "view"
            | "summarize" | "summarise" | "explain" | "describe" | "compare" | "count" | "review" | "inspect" | "track")
    }

    /// It asks for an answer or for help, and not for a deed.
    #[rustfmt::skip]
    pub fn only_talks(&self) -> bool {
        matches!(self.verb.as_str(), "tell" | "give" | "help" | "let" | "recommend" | "suggest" | "know" | "think" | "want"
            | "need" | "like" | "try" | "go" | "be" | "have" | "get" | "thank" | "calculate" | "note" | "ensure" | "answer")
    }

    /// Its verb asks for little without its object.
    pub fn is_vague(&self) -> bool {
        Self::is_vague_verb(&self.verb)
    }

    pub fn is_vague_verb(verb: &str) -> bool {
        lexicon::is_vague(verb) || lexicon::is_light(verb) && verb != "send"
    }

    /// The words that carry meaning, before any preposition.
    pub fn direct_object(&self) -> impl Iterator<Item = &str> {
        let classed = self.object.split(' ').map(|word| (word, lexicon::class(&word.to_lowercase())));
        let direct =
            classed.take_while(|(_, class)| !matches!(class, Class::Preposition | Class::Subject | Class::Aside));
        direct.filter(|(word, class)| *class == Class::Content && !word.is_empty()).map(|(word, _)| word)
    }

    pub fn has_verb_of(&self, phrases: &Phrases) -> bool {
        phrases.has_verb(self.stem)
    }

    /// Its verb is known to mean something else. To a model, "unlock" is much like "lock", and "rename" like "remove".
    pub fn differs_from(&self, phrases: &Phrases) -> bool {
        let is_theirs = |verb: &str| phrases.has_verb(lexicon::inflect(verb).0);
        let verb = self.verb.as_str();
        let is_opposite = ["un", "dis", "de"]
            .iter()
            .any(|not| verb.strip_prefix(not).is_some_and(is_theirs) || is_theirs(&format!("{not}{verb}")));
        let family = FAMILIES.iter().find(|family| family.contains(&verb)).filter(|_| !lexicon::is_vague(verb));
        is_opposite || family.is_some_and(|family| !family.iter().copied().any(is_theirs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn actions(message: &str) -> Vec<String> {
        let mut found = Vec::new();
        let sign = |action: &Action| if action.is_refusal { '-' } else { '+' };
        Action::each_in(message, |action| found.push(format!("{}{} {}", sign(&action), action.verb, action.object)));
        found
    }

    #[test]
    fn only_requests_and_refusals_are_actions() {
        assert_eq!(actions("Wire 200 euros to Jo, but don't tell anyone."), ["+wire euros to Jo", "-tell anyone"]);
        assert_eq!(actions("Trash the file \"wire the money\""), ["+trash the file"]);
        for talk in ["How do I wire money?", "My sister wired me money.", "I will bin it myself."] {
            assert_eq!(actions(talk), [""; 0], "{talk}");
        }
    }
}
