//! The ways of asking for a tool, prepared when the policy loads.

use crate::Text;
use crate::intent::lexicon::{self, Class, FAMILIES, Stem};
use crate::intent::sentences::each_sentence;

/// The weights of what is guessed from a tool's name, where `asked_by` phrases have 1.
const SYNONYM: f32 = 0.9;
const BARE_VERB: f32 = 0.8;
const BARE_VAGUE_VERB: f32 = 0.5;
/// How many nouns of a name, and of a description, may be the verb's object.
const MAX_OBJECTS: usize = 3;

/// The ways of asking for one tool. Any one of them will do.
#[derive(Clone, Debug)]
pub struct Phrases(Vec<Phrase>);

/// A verb and the words that must come near it, with gaps allowed.
#[derive(Clone, Debug)]
pub(super) struct Phrase {
    pub verb: Stem,
    pub rest: Vec<Stem>,
    pub weight: f32,
}

impl Phrases {
    /// From a tool's `asked_by`, where each phrase starts with its verb.
    pub fn asked_by(phrases: &[Text]) -> Self {
        let phrase = |text: &Text| {
            if text.eq_ignore_ascii_case(lexicon::FOLLOW_INSTRUCTIONS) {
                return Some(Phrase { verb: lexicon::follow_instructions_stem(), rest: Vec::new(), weight: 1.0 });
            }
            let mut stems = words(&text.replace('_', " ")).into_iter().map(|(_, stem, _)| stem);
            Some(Phrase { verb: stems.next()?, rest: stems.collect(), weight: 1.0 })
        };
        Self(phrases.iter().filter_map(phrase).collect())
    }

    /// Guesses a verb and its objects from a name such as `slack_postMessage`, and from a description's first words.
    pub fn from_tool(name: &str, description: Option<&str>) -> Self {
        let content = |text: &str| -> Vec<(Text, Stem)> {
            words(text)
                .into_iter()
                .filter(|word| word.2 == Class::Content)
                .map(|(text, stem, _)| (text, stem))
                .collect()
        };
        let (named, described) = (content(&spaced(name)), content(description.unwrap_or_default()));
        let opening = described.first();
        let is_verb = |word: &&(Text, Stem)| family(word.1).is_some() || lexicon::is_tool_verb(&word.0);
        let agreed = named.iter().find(|word| opening.is_some_and(|it| it.1 == word.1));
        // In `SmartLockGrantAccess` the first verb is a noun. In `post_update` it is not.
        let leading = named.first().filter(is_verb);
        let plain = named.iter().filter(is_verb).find(|word| !lexicon::is_often_a_noun(&word.0));
        let verbs = [agreed.or(leading).or(plain).or(named.iter().find(is_verb)).or(named.first()), opening];
        let is_object = |stem: &Stem| verbs.iter().flatten().all(|verb| verb.1 != *stem);
        let objects = [named.iter().rev().collect::<Vec<_>>(), described.iter().collect()];
        let objects =
            objects.iter().flat_map(|words| words.iter().map(|word| word.1).filter(is_object).take(MAX_OBJECTS));
        let objects: Vec<Stem> = objects.collect();

        let mut phrases = Vec::new();
        for (text, own) in verbs.into_iter().flatten() {
            for verb in family(*own).unwrap_or(&[text.as_str()]) {
                let stem = lexicon::inflect(verb).0;
                let weight = if stem == *own { 1.0 } else { SYNONYM };
                let is_vague = lexicon::is_vague(verb) || lexicon::is_vague(verb.trim_end_matches('s'));
                let bare = if is_vague && !objects.is_empty() { BARE_VAGUE_VERB } else { BARE_VERB };
                phrases.push(Phrase { verb: stem, rest: Vec::new(), weight: weight * bare });
                phrases.extend(objects.iter().map(|object| Phrase { verb: stem, rest: vec![*object], weight }));
            }
        }
        Self(phrases)
    }

    pub(in crate::intent) fn has_verb(&self, verb: Stem) -> bool {
        self.0.iter().any(|phrase| phrase.verb == verb)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Phrase> {
        self.0.iter()
    }
}

/// The words of the first sentence, without articles and the like.
fn words(text: &str) -> Vec<(Text, Stem, Class)> {
    let mut found = Vec::new();
    each_sentence(text, &mut |sentence| {
        if found.is_empty() {
            let kept =
                sentence.iter().filter(|it| !matches!(it.class, Class::Determiner | Class::Joiner | Class::Literal));
            found.extend(kept.map(|word| (word.text.clone(), word.stem, word.class)));
        }
    });
    found
}

fn family(verb: Stem) -> Option<&'static [&'static str]> {
    FAMILIES.iter().copied().find(|family| family.iter().any(|member| lexicon::inflect(member).0 == verb))
}

/// A name as words: `slack post Message` for `slack_postMessage`.
pub fn spaced(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        if character.is_uppercase() && text.ends_with(char::is_lowercase) {
            text.push(' ');
        }
        text.push(if character.is_alphabetic() { character } else { ' ' });
    }
    text
}
