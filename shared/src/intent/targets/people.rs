//! Connects "Ann" or "Ann Lee" in the user's words with `ann.lee@example.com`.

use foldhash::HashMap;

use crate::Text;
use crate::digest::Fingerprint;
use crate::intent::lexicon::{Class, Inflection};
use crate::intent::memory::table_bytes;
use crate::intent::sentences::TaggedWord;
use crate::value::folding::compose;

/// The names in the user's words, in lower case: alone, and two together with a space between. Each is kept as a hash,
/// with the number of the latest message that has it.
#[derive(Clone, Debug, Default)]
pub struct People(HashMap<Fingerprint, usize>);

impl People {
    pub fn add(&mut self, sentence: &[TaggedWord], message: usize) {
        for (at, word) in sentence.iter().enumerate().filter(|(_, word)| is_capitalised(word)) {
            let next = sentence.get(at + 1);
            // Any word has a capital at the start of a sentence. There a name is followed by its verb, not by an object.
            let is_subject = next.is_some_and(|next| match next.class {
                Class::Content => next.capital || next.inflection != Inflection::Base,
                class => matches!(class, Class::Auxiliary | Class::Modal | Class::Filler),
            });
            let has_verb = sentence.get(at + 2).is_some_and(|it| matches!(it.text.as_str(), "me" | "us"));
            if at > 0 || is_subject || has_verb || word.possessive {
                self.0.insert(key(name(word)), message);
            }
            if let Some(surname) = next.filter(|next| is_capitalised(next)) {
                self.0.insert(key(&format!("{} {}", name(word), name(surname))), message);
                // Many addresses have only an initial, as `a.lee@example.com` does.
                let initial: String = name(word).chars().take(1).collect();
                self.0.insert(key(&format!("{initial} {}", name(surname))), message);
            }
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(&key(name))
    }

    pub fn forget_before(&mut self, message: usize) {
        self.0.retain(|_, latest| *latest >= message);
        self.0.shrink_to_fit();
    }

    pub fn weight(&self) -> usize {
        table_bytes(&self.0)
    }
}

fn key(name: &str) -> Fingerprint {
    Fingerprint::of(&[compose(name).as_bytes()])
}

/// What a person with an address such as `ann.lee@example.com` would be called: "ann" and "ann lee".
pub fn names_in(address: &str) -> impl Iterator<Item = Text> {
    let local = address.split_once('@').map(|(local, _)| local.to_lowercase().replace(['.', '_'], " "));
    let names = local.map(|local| match local.split_once(' ') {
        None => [Some(local.into()), None],
        Some((_, rest)) if rest.contains(|c: char| !c.is_alphabetic() && c != '-') => [None, None],
        Some((first, _)) => [Some(first.into()), Some(local.replace('-', "").into())],
    });
    names.into_iter().flatten().flatten()
}

fn is_capitalised(word: &TaggedWord) -> bool {
    word.capital && (word.class == Class::Content || word.possessive)
}

fn name(word: &TaggedWord) -> &str {
    word.text.strip_suffix('s').filter(|_| word.possessive).unwrap_or(&word.text)
}
