//! A list of patterns, which means something different to each type of argument.

use std::fmt;
use std::sync::OnceLock;

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::command::{self, CommandPattern};
use super::path::{self, PathPattern};
use super::url::UrlPatterns;
use super::{Names, Truth};
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;
use crate::policy::Position;
use crate::value::{ArgType, Place, Value, fold_address};

const MAX_SHOWN: usize = 4;

/// Each reading is compiled when the loader first checks it, so a long list costs nothing as a type it is not used for.
#[derive(Debug, Default)]
pub(crate) struct Patterns {
    written: Vec<(Text, Position)>,
    texts: Reading<Names>,
    emails: Reading<Names>,
    numbers: Reading<HashSet<Decimal>>,
    booleans: Reading<Vec<bool>>,
    paths: Reading<Vec<PathPattern>>,
    urls: Reading<UrlPatterns>,
    commands: Reading<Vec<CommandPattern>>,
    /// Those that happen to be numbers, for `any`.
    some_numbers: Reading<HashSet<Decimal>>,
}

type Reading<T> = OnceLock<Result<T, Unreadable>>;

#[derive(Debug)]
pub(crate) struct Unreadable {
    pub pattern: Text,
    pub at: Position,
    pub why: String,
}

impl Patterns {
    pub fn new(written: Vec<(Text, Position)>) -> Self {
        Self { written, ..Self::default() }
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
            Value::Text(text) | Value::Any(Json::Text(text)) => self.texts().map(|texts| texts.contains(text).into()),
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

    fn paths(&self) -> Result<&Vec<PathPattern>, &Unreadable> {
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
        reading.get_or_init(compile).as_ref()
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
