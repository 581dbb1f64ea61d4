//! The user's own words, and the two things that the gate asks of them: did they ask for this, and did they name that?
//!
//! Words are read once, as they arrive, into indexes. A decision then costs a few lookups however much was said.

mod actions;
mod grammar;
mod lexicon;
mod masks;
mod names;
mod parts;
mod passages;
mod people;
mod phrases;
mod requests;
mod secrets;
mod sentences;

pub(crate) use actions::Action;
pub(crate) use lexicon::ERRAND;
pub use lexicon::FAMILIES;
pub use masks::{MASK, Masks};
pub use names::Spelling;
pub use parts::Part;
pub use passages::Passages;
pub use people::names_in;
pub use phrases::Phrases;
pub(crate) use phrases::spaced;
pub use secrets::{Leak, MAX_SECRETS, Secrets};

use crate::Text;

/// Everything that the user has said in a session.
#[derive(Clone, Debug, Default)]
pub struct Words {
    said: Vec<Text>,
    requests: requests::Requests,
    names: names::Names,
    people: people::People,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scored {
    /// From 0 to 1. A request scores 0.6 or more, a mere mention less, and a prohibition next to nothing.
    pub score: f32,
    /// The closest of the user's clauses, or their latest request if none comes near.
    pub clause: Option<Text>,
}

impl Words {
    pub fn add(&mut self, text: &Text) {
        self.requests.begin_message();
        sentences::each_sentence(text, &mut |sentence| {
            self.requests.add(text, sentence);
            self.people.add(sentence);
        });
        self.names.add(self.said.len(), text);
        self.said.push(text.clone());
    }

    pub fn said(&self) -> &[Text] {
        &self.said
    }

    /// How plainly the user asked for any of these phrases, and has not taken it back since.
    pub fn score(&self, phrases: &Phrases) -> Scored {
        self.requests.score(phrases)
    }

    /// Whether the user has ever forbidden one of these phrases, or taken everything back.
    pub fn forbids(&self, phrases: &Phrases) -> bool {
        self.requests.forbids(phrases)
    }

    /// Whether a value stands whole in the user's words, and not as a piece of a longer name.
    pub fn names(&self, written: &str, kind: Spelling) -> bool {
        self.names.holds(&self.said, written, kind, |_| true)
    }

    /// Whether the user spoke of something by this title, file name, address or link. A single word could be there by
    /// chance, so it must be written as a name, with its capital.
    pub fn names_label(&self, label: &str) -> bool {
        match parts::runs(label).nth(1) {
            None => label.starts_with(char::is_uppercase) && self.people.has(&label.to_lowercase()),
            Some(_) => self.names(label, Spelling::Email) || self.names(label, Spelling::Url),
        }
    }

    /// Whether the user spoke of someone by one of the names that [`names_in`] gives.
    pub fn names_person(&self, name: &str) -> bool {
        self.people.has(name)
    }

    /// Whether the user wrote this word, in any of its forms.
    pub fn uses(&self, word: &str) -> bool {
        self.requests.has_used(lexicon::inflect(&word.to_lowercase()).0) || self.names(word, Spelling::Word)
    }
}

#[cfg(test)]
mod tests;
