//! A list of patterns, which means something different to each type of argument.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::command::{self, CommandPattern};
use super::path::{self, PathPattern};
use super::url::UrlPatterns;
use super::{Names, Truth, is_glob};
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::policy::{Position, Problem};
use crate::value::folding::compose;
use crate::value::{ArgType, Place, Value, fold_address};

const MAX_SHOWN: usize = 4;
/// Trying a pattern costs about as much as this many of its bytes, however short it is.
const MIN_WEIGHT: usize = 16;

/// Each reading is compiled when the loader first checks it, so a long list costs nothing as a type it is not used for.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    written: Vec<(Text, Position)>,
    /// What is wrong with how they are written, if they are used with that type.
    slips: Vec<(ArgType, Problem)>,
    weight_of_all: u64,
    weight_of_globs: u64,
    texts: Reading<Names>,
    /// `None` if they are all written that way.
    composed_texts: Option<Reading<Names>>,
    emails: Reading<Names>,
    numbers: Reading<HashSet<Decimal>>,
    booleans: Reading<Vec<bool>>,
    paths: Reading<Vec<PathPattern>>,
    urls: Reading<UrlPatterns>,
    commands: Reading<Vec<CommandPattern>>,
    /// Those that happen to be numbers, for `any`.
    some_numbers: Reading<HashSet<Decimal>>,
}

type Reading<T> = OnceLock<Box<Result<T, Unreadable>>>;

#[derive(Debug)]
pub(crate) struct Unreadable {
    pub pattern: Text,
    pub at: Position,
    pub why: String,
}

impl Patterns {
    pub fn new(written: Vec<(Text, Position)>, slips: Vec<(ArgType, Problem)>) -> Self {
        let weights = written.iter().map(|(text, _)| (is_glob(text), text.len().max(MIN_WEIGHT) as u64));
        let weight_of_all = weights.clone().map(|(_, weight)| weight).sum();
        let weight_of_globs = weights.filter_map(|(is_glob, weight)| is_glob.then_some(weight)).sum();
        let composed_texts = written.iter().any(|(text, _)| compose(text) != text.as_str()).then(OnceLock::new);
        Self { written, composed_texts, slips, weight_of_all, weight_of_globs, ..Self::default() }
    }

    /// The bytes of the patterns that are tried one by one on a value of this type. The others are looked up.
    pub fn weight(&self, kind: ArgType) -> u64 {
        match kind {
            ArgType::Text | ArgType::Any | ArgType::Email => self.weight_of_globs,
            ArgType::Path | ArgType::Url | ArgType::Command | ArgType::Boolean => self.weight_of_all,
            ArgType::Integer | ArgType::Number | ArgType::Money => 0,
        }
    }

    pub fn slip_as(&self, kind: ArgType) -> Option<&Problem> {
        self.slips.iter().find(|(used_as, _)| *used_as == kind).map(|(_, problem)| problem)
    }

    /// The first pattern that means nothing as this type.
    pub fn unreadable_as(&self, kind: ArgType) -> Option<&Unreadable> {
        match kind {
            ArgType::Text | ArgType::Any => self.texts().err(),
            ArgType::Command => self.commands().err(),
            ArgType::Integer | ArgType::Number | ArgType::Money => self.numbers().err(),
            ArgType::Boolean => self.booleans().err(),
            ArgType::Path => self.paths().err(),
            ArgType::Url => self.urls().err(),
            ArgType::Email => self.emails().err(),
        }
    }

    pub(super) fn judge(&self, value: &Value, recursive: bool, place: &Place) -> Truth {
        let answer = match value {
            Value::Text(text) | Value::Any(Json::Text(text)) => self.judge_text(text),
            Value::Number(number) => self.numbers().map(|numbers| numbers.contains(number).into()),
            Value::Boolean(value) => self.booleans().map(|booleans| booleans.contains(value).into()),
            Value::Email(address) => self.emails().map(|emails| emails.contains(address).into()),
            Value::Path(value) => self.paths().map(|patterns| path::judge(patterns, value, recursive, place)),
            Value::Url(url) => self.urls().map(|patterns| patterns.judge(url)),
            Value::Command(value) => self.commands().map(|patterns| command::judge(patterns, value)),
            Value::Any(Json::Boolean(_)) => self.texts().map(|texts| texts.contains(&value.identity()).into()),
            Value::Any(Json::Number(digits)) => self.judge_any_number(digits),
            Value::Any(_) => Ok(Truth::Unknown),
        };
        answer.unwrap_or(Truth::Unknown)
    }

    /// Some tools take a composed `é` and an `e` with a combining accent for the same, and others do not.
    fn judge_text(&self, text: &str) -> Result<Truth, &Unreadable> {
        let texts = self.texts()?;
        Ok(Truth::by_readings(texts.contains(text), || match (&self.composed_texts, compose(text)) {
            (None, Cow::Borrowed(_)) => false,
            (None, composed) => texts.contains(&composed),
            (Some(reading), composed) => {
                let patterns = self.read(reading, |patterns, pattern| patterns.add(&compose(pattern)));
                patterns.ok().is_none_or(|patterns| patterns.contains(&composed))
            }
        }))
    }

    fn judge_any_number(&self, digits: &str) -> Result<Truth, &Unreadable> {
        let Some(number) = exact_decimal(digits) else { return Ok(Truth::Unknown) };
        let numbers = self.read(&self.some_numbers, |numbers, text| {
            numbers.extend(exact_decimal(text));
            Ok(())
        })?;
        Ok((numbers.contains(&number) || self.texts()?.contains(&number.to_string())).into())
    }

    fn texts(&self) -> Result<&Names, &Unreadable> {
        self.read(&self.texts, Names::add)
    }

    fn emails(&self) -> Result<&Names, &Unreadable> {
        self.read(&self.emails, |emails, text| {
            let folded = fold_address(text).filter(|text| text.contains(['@', '*']) && !text.starts_with('@'));
            emails.add(&folded.ok_or("write a whole address, or a glob such as \"*@example.com\"")?)
        })
    }

    fn numbers(&self) -> Result<&HashSet<Decimal>, &Unreadable> {
        self.read(&self.numbers, |numbers, text| {
            numbers.insert(exact_decimal(text).ok_or("write a number, or use {over: N} or {under: N}")?);
            Ok(())
        })
    }

    fn booleans(&self) -> Result<&Vec<bool>, &Unreadable> {
        self.read(&self.booleans, |booleans, text| {
            booleans.push(text.to_ascii_lowercase().parse().map_err(|_| "write true or false")?);
            Ok(())
        })
    }

    pub(super) fn paths(&self) -> Result<&Vec<PathPattern>, &Unreadable> {
        self.read(&self.paths, |paths, text| PathPattern::new(text).map(|pattern| paths.push(pattern)))
    }

    fn commands(&self) -> Result<&Vec<CommandPattern>, &Unreadable> {
        self.read(&self.commands, |commands, text| CommandPattern::new(text).map(|pattern| commands.push(pattern)))
    }

    fn urls(&self) -> Result<&UrlPatterns, &Unreadable> {
        self.read(&self.urls, UrlPatterns::add)
    }

    fn read<'a, T: Default>(
        &self,
        reading: &'a Reading<T>,
        add: impl Fn(&mut T, &str) -> Result<(), String>,
    ) -> Result<&'a T, &'a Unreadable> {
        let compile = || {
            let mut compiled = T::default();
            for (pattern, at) in &self.written {
                add(&mut compiled, pattern).map_err(|why| Unreadable { pattern: pattern.clone(), at: *at, why })?;
            }
            Ok(compiled)
        };
        reading.get_or_init(|| Box::new(compile())).as_ref().as_ref()
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<&str> = self.written.iter().take(MAX_SHOWN).map(|(text, _)| text.as_str()).collect();
        match self.written.len() - shown.len() {
            0 => write!(formatter, "[{}]", shown.join(", ")),
            more => write!(formatter, "[{} and {more} more]", shown.join(", ")),
        }
    }
}
