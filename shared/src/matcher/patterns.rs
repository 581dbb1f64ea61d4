//! A list of patterns, which means something different to each type of argument.

use std::fmt;
use std::sync::OnceLock;

use crate::Text;
use crate::value::glob::is_glob;
use crate::value::{ArgType, BadPattern, TriedInTurn, Truth, TypedPatterns, Value, ValueUse};

const MAX_SHOWN: usize = 4;
/// Trying a pattern costs about as much as this many of its bytes, however short it is.
const MIN_WEIGHT: usize = 16;

/// It is compiled for a type when it is first used with that type, so a long list costs nothing for the others.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    written: Vec<Text>,
    weight_of_all: u64,
    weight_of_globs: u64,
    /// In the order of `ArgType::ALL`.
    by_type: [OnceLock<Box<Result<TypedPatterns, PatternError>>>; ArgType::ALL.len()],
}

/// The first pattern of a list that means nothing for a type.
#[derive(Debug)]
pub(crate) struct PatternError {
    /// Its index in the list.
    pub index: usize,
    pub pattern: Text,
    pub why: BadPattern,
}

impl Patterns {
    pub fn new(written: Vec<Text>) -> Self {
        let weight = |pattern: &Text| pattern.len().max(MIN_WEIGHT) as u64;
        Self {
            weight_of_all: written.iter().map(weight).sum(),
            weight_of_globs: written.iter().filter(|pattern| is_glob(pattern)).map(weight).sum(),
            written,
            by_type: Default::default(),
        }
    }

    /// The patterns as this type reads them.
    #[expect(clippy::indexing_slicing, reason = "`by_type` has a slot for each variant")]
    pub fn typed(&self, arg_type: ArgType) -> Result<&TypedPatterns, &PatternError> {
        self.by_type[arg_type as usize].get_or_init(|| Box::new(self.compile(arg_type))).as_ref().as_ref()
    }

    /// The bytes of the patterns that are tried one by one on a value of this type. The others are looked up.
    pub fn weight(&self, arg_type: ArgType) -> u64 {
        match arg_type.properties().tried_in_turn {
            TriedInTurn::All => self.weight_of_all,
            TriedInTurn::Globs => self.weight_of_globs,
            TriedInTurn::None => 0,
        }
    }

    pub(super) fn judge(&self, value: &Value, usage: ValueUse) -> Truth {
        self.typed(value.arg_type()).map_or(Truth::Unknown, |patterns| patterns.judge(value, usage))
    }

    fn compile(&self, arg_type: ArgType) -> Result<TypedPatterns, PatternError> {
        let mut typed = TypedPatterns::empty(arg_type);
        for (index, pattern) in self.written.iter().enumerate() {
            typed.add(pattern).map_err(|why| PatternError { index, pattern: pattern.clone(), why })?;
        }
        Ok(typed)
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<&str> = self.written.iter().take(MAX_SHOWN).map(Text::as_str).collect();
        match self.written.len() - shown.len() {
            0 => write!(formatter, "[{}]", shown.join(", ")),
            more => write!(formatter, "[{} and {more} more]", shown.join(", ")),
        }
    }
}
