//! Looking around in a sentence. A place past either end has no text and no class.

use std::ops::Range;

use crate::intent::lexicon::{Class, Inflection};
use crate::intent::sentences::TaggedWord;

#[derive(Clone, Copy, Default)]
pub struct Sentence<'a>(pub &'a [TaggedWord]);

impl<'a> Sentence<'a> {
    pub fn text(self, at: usize) -> &'a str {
        self.0.get(at).map_or("", |word| &word.text)
    }

    pub fn class(self, at: usize) -> Option<Class> {
        self.0.get(at).map(|word| word.class)
    }

    pub fn inflection(self, at: usize) -> Option<Inflection> {
        self.0.get(at).filter(|word| word.class == Class::Content).map(|word| word.inflection)
    }

    /// Those in the range that are not quoted.
    pub fn within(self, range: Range<usize>) -> impl DoubleEndedIterator<Item = &'a TaggedWord> + Clone {
        self.0.get(range.start..range.end.min(self.0.len())).unwrap_or_default().iter().filter(|word| !word.quoted)
    }

    pub fn after(self, at: usize) -> impl DoubleEndedIterator<Item = &'a TaggedWord> + Clone {
        self.within(at + 1..usize::MAX)
    }

    pub fn has(self, range: Range<usize>, wanted: impl Fn(&str) -> bool) -> bool {
        self.within(range).any(|word| wanted(&word.text))
    }

    /// The nearest place before `at` whose word is not to be skipped.
    pub fn before(self, at: usize, skips: impl Fn(&TaggedWord) -> bool) -> Option<usize> {
        self.0.get(..at)?.iter().rposition(|word| !skips(word))
    }

    /// Whether what stands at `at` is said only of some case: "if it fails, stop", "otherwise don't".
    pub fn is_conditional(self, at: usize) -> bool {
        let is_condition = |word: &TaggedWord| {
            word.class == Class::Aside || matches!(word.text.as_str(), "when" | "otherwise" | "else")
        };
        self.within(0..at.saturating_add(1)).any(is_condition)
    }

    /// The word that would be the subject of a verb at `at`.
    pub fn subject_of(self, at: usize) -> Option<&'a TaggedWord> {
        let helps = |word: &TaggedWord| {
            matches!(word.class, Class::Filler | Class::Modal | Class::Auxiliary | Class::Negator)
                || matches!(word.text.as_str(), "do" | "be" | "have" | "going" | "to" | "much" | "very" | "already")
                || word.is_adverb()
        };
        self.0.get(self.before(at, helps)?).filter(|word| !matches!(word.class, Class::Joiner | Class::Pivot))
    }
}
