//! `text`: any string. Its patterns are whole values and globs.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::definition::{BadPattern, Properties, TriedInTurn, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::folding::compose;
use crate::value::glob::Names;
use crate::value::place::Place;
use crate::value::truth::Truth;

pub(crate) struct TextType;

#[derive(Debug, Default)]
pub(crate) struct TextPatterns {
    exact: Names,
    /// Some pattern spells an accent as a character of its own.
    has_loose_accents: bool,
    /// The patterns with such accents composed, once they are needed. `None` if that spoils a glob.
    composed: OnceLock<Option<Box<Names>>>,
}

impl TypeDefinition for TextType {
    const PROPERTIES: Properties = Properties { tried_in_turn: TriedInTurn::Globs, ..Properties::named("text") };

    type Value = Text;
    type Patterns = TextPatterns;

    fn read(json: &Json, _: &Place) -> Result<Text, &'static str> {
        string(json).cloned()
    }

    fn identity(text: &Text) -> Text {
        text.clone()
    }

    fn add_pattern(patterns: &mut TextPatterns, pattern: &str) -> Result<(), BadPattern> {
        patterns.has_loose_accents |= compose(pattern) != pattern;
        Ok(patterns.exact.add(pattern)?)
    }

    /// Some tools take a composed `é` and an `e` with a combining accent for the same, and others do not.
    fn judge(patterns: &TextPatterns, text: &Text, _: ValueUse) -> Truth {
        Truth::by_readings(patterns.match_exactly(text), || match compose(text) {
            composed if patterns.has_loose_accents => patterns.composed().is_none_or(|it| it.contains(&composed)),
            Cow::Owned(composed) => patterns.match_exactly(&composed),
            Cow::Borrowed(_) => false,
        })
    }

    fn judged_bytes(text: &Text) -> usize {
        text.len()
    }

    fn continues_in_comment(_: &str) -> bool {
        true
    }
}

impl TextPatterns {
    pub(super) fn match_exactly(&self, text: &str) -> bool {
        self.exact.contains(text)
    }

    fn composed(&self) -> Option<&Names> {
        let compile = || {
            let mut composed = Names::default();
            self.exact.written().iter().try_for_each(|pattern| composed.add(&compose(pattern))).ok()?;
            Some(Box::new(composed))
        };
        self.composed.get_or_init(compile).as_deref()
    }
}
