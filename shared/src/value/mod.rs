//! Typed argument values. Each type reads JSON strictly, so that the gate and the tool agree on what was sent.

mod any;
mod command;
mod email;
pub(crate) mod folding;
pub(crate) mod glob;
mod number;
mod path;
mod place;
mod url;

use std::fmt;

use rust_decimal::Decimal;

pub use self::command::{Command, PathWord, path_words};
pub(crate) use self::command::{Form, Simple, Word, abbreviates, expand_braces, pattern_words};
pub(crate) use self::email::fold_address;
pub(crate) use self::path::{Base, Location};
pub use self::path::{Path, is_same_name};
pub use self::place::{Place, Protected};
pub use self::url::Url;
pub(crate) use self::url::fold_host;
use crate::Text;
use crate::amount::exact_decimal;
use crate::json::Json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ArgType {
    Text,
    Integer,
    Number,
    Boolean,
    Money,
    Path,
    Url,
    Email,
    Command,
    Any,
}

#[derive(Clone, Debug)]
pub enum Value {
    Text(Text),
    /// An integer, a number or money.
    Number(Decimal),
    Boolean(bool),
    Path(Path),
    Url(Url),
    /// In lower case.
    Email(Text),
    Command(Command),
    Any(Json),
}

impl ArgType {
    pub const ALL: &[Self] = &[
        Self::Text,
        Self::Integer,
        Self::Number,
        Self::Boolean,
        Self::Money,
        Self::Path,
        Self::Url,
        Self::Email,
        Self::Command,
        Self::Any,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Money => "money",
            Self::Path => "path",
            Self::Url => "url",
            Self::Email => "email",
            Self::Command => "command",
            Self::Any => "any",
        }
    }

    /// Whether a value can name files, and so may reach the gate's own.
    pub fn names_files(self) -> bool {
        matches!(self, Self::Path | Self::Command)
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::Money)
    }
}

impl fmt::Display for ArgType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.word())
    }
}

impl Value {
    /// The error completes "the argument …", and never quotes the value.
    pub fn read(kind: ArgType, json: &Json, place: &Place) -> Result<Self, &'static str> {
        match (kind, json) {
            (ArgType::Any, _) => Ok(Self::Any(json.clone())),
            (ArgType::Integer, _) => number::integer(json).map(Self::Number),
            (ArgType::Number, _) => number::number(json).map(Self::Number),
            (ArgType::Money, _) => number::money(json).map(Self::Number),
            (ArgType::Boolean, Json::Boolean(value)) => Ok(Self::Boolean(*value)),
            (ArgType::Boolean, _) => Err("must be true or false"),
            (ArgType::Text, Json::Text(text)) => Ok(Self::Text(text.clone())),
            (ArgType::Path, Json::Text(text)) => Path::read(text, place).map(Self::Path),
            (ArgType::Url, Json::Text(text)) => Url::read(text).map(Self::Url),
            (ArgType::Email, Json::Text(text)) => email::read(text).map(Self::Email),
            (ArgType::Command, Json::Text(text)) => Command::read(text, place).map(Self::Command),
            _ => Err("must be a string"),
        }
    }

    /// A command whose unreadable parts are left to a person. Any other value stays as it is.
    pub fn readable_part(self) -> Self {
        match self {
            Self::Command(command) => Self::Command(command.readable_part()),
            other => other,
        }
    }

    /// Whether a part could not be read, and is left to a person.
    pub fn needs_a_person(&self) -> bool {
        matches!(self, Self::Command(command) if command.needs_a_person())
    }

    /// Reads a scalar that was vouched for or given as known, where only its text was kept.
    pub fn from_known(kind: ArgType, text: &str, place: &Place) -> Option<Self> {
        let json = match kind {
            ArgType::Boolean => Json::Boolean(text.parse().ok()?),
            _ if kind.is_numeric() => Json::Number(text.into()),
            _ => Json::Text(text.into()),
        };
        Self::read(kind, &json, place).ok()
    }

    /// Equal for two values of one type exactly when they are the same value, however each was spelt.
    pub fn identity(&self) -> Text {
        match self {
            Self::Text(text) | Self::Email(text) => text.clone(),
            Self::Number(number) => smol_str::format_smolstr!("{number}"),
            Self::Boolean(value) => Text::new_static(if *value { "true" } else { "false" }),
            Self::Path(path) => path.identity(),
            Self::Url(url) => url.as_str().into(),
            Self::Command(command) => command.identity(),
            Self::Any(json) => any::identity(json),
        }
    }

    pub fn number(&self) -> Option<Decimal> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Any(Json::Number(digits)) => exact_decimal(digits),
            _ => None,
        }
    }

    /// Whether the adapter gave up on a path in this, which may then lead anywhere.
    pub(crate) fn is_unresolved(&self) -> bool {
        match self {
            Self::Path(path) => path.is_unresolved(),
            Self::Command(command) => command.operands().iter().flatten().any(Path::is_unresolved),
            _ => false,
        }
    }

    /// Whether this names one of the gate's own files or, if `recursive`, a folder that holds one.
    pub fn reaches(&self, protected: &Protected, recursive: bool) -> bool {
        match self {
            Self::Path(path) => path.reaches(protected, recursive),
            Self::Command(command) => command.reaches(protected, recursive),
            _ => false,
        }
    }
}
