//! What the file of an argument type provides.

use std::borrow::Cow;
use std::fmt::Debug;

use rust_decimal::Decimal;

use crate::Text;
use crate::json::Json;
use crate::value::command::Programs;
use crate::value::deed::{Deed, DeedKind, DeedObject};
use crate::value::glob::BadGlob;
use crate::value::place::{Place, Protected};
use crate::value::truth::Truth;

/// All that the gate knows about one argument type. The methods with a body suit a type that has no such feature.
pub(crate) trait TypeDefinition {
    const PROPERTIES: Properties;

    /// An argument, once it has been read.
    type Value: Clone + Debug;
    /// A list of patterns, compiled. The default is the empty list.
    type Patterns: Default + Debug;

    /// The error completes "the argument …", and never quotes the value.
    fn read(json: &Json, place: &Place) -> Result<Self::Value, &'static str>;

    /// Equal for two values exactly when they are the same value, however each was spelt.
    ///
    /// Known values, targets, `same` and idempotency keys are compared by it. Its digests are stored, so it must not
    /// change once it is released.
    fn identity(value: &Self::Value) -> Text;

    fn add_pattern(patterns: &mut Self::Patterns, pattern: &str) -> Result<(), BadPattern>;

    /// Whether the value matches any of the patterns. If the tool might see it either way, the answer is `Unknown`.
    fn judge(patterns: &Self::Patterns, value: &Self::Value, usage: ValueUse) -> Truth;

    /// As `judge` on each value, for a type that can share work between them.
    fn judge_each(patterns: &Self::Patterns, values: &[&Self::Value], usage: ValueUse) -> Vec<Truth> {
        values.iter().map(|value| Self::judge(patterns, value, usage)).collect()
    }

    /// As `judge`, for a deed's object, where a type may tell more of a value that is not known in full.
    fn judge_object(patterns: &Self::Patterns, value: &Self::Value, place: &Place) -> Truth {
        Self::judge(patterns, value, ValueUse { place, recursive: false })
    }

    /// Whether the value is what a pattern names, or a folder on the way to that.
    fn holds(_patterns: &Self::Patterns, _value: &Self::Value, _place: &Place) -> Truth {
        Truth::Unknown
    }

    /// How many bytes each pattern is tried on. The limit on a scope's work rests on it.
    fn judged_bytes(value: &Self::Value) -> usize;

    /// What `min`, `max`, `over`, `under` and a cost take the value for.
    fn number(_value: &Self::Value) -> Option<Decimal> {
        None
    }

    /// Whether the value names one of the gate's own files or, if `recursive`, a folder that holds one.
    fn reaches(_value: &Self::Value, _protected: &Protected, _recursive: bool) -> bool {
        false
    }

    /// Whether the adapter gave up on a path in the value, which may then lead anywhere.
    fn is_unresolved(_value: &Self::Value) -> bool {
        false
    }

    /// What a call does by giving this value. `to_path` is what its tool does to a file that it is given.
    fn deeds(_value: &Self::Value, _to_path: DeedKind, _programs: &Programs) -> Vec<Deed> {
        Vec::new()
    }

    /// Whether `deeds` can give this kind for any value. A type that defines the one must define the other.
    fn may_do(_kind: DeedKind, _to_path: DeedKind) -> bool {
        false
    }

    /// The value under `unreadable: ask`, where patterns judge only what could be read.
    fn readable_part(value: Self::Value) -> Self::Value {
        value
    }

    /// Whether `readable_part` left something out, for which a person must answer.
    fn needs_a_person(_value: &Self::Value) -> bool {
        false
    }

    /// For the model, when the value is refused: what may be in the way, and what to do. It never quotes the value.
    fn advice(_value: &Self::Value) -> Option<&'static str> {
        None
    }

    /// Whether this separator, in a pattern without quotes, shows that two patterns were meant.
    fn ends_pattern(_separator: &Separator) -> bool {
        false
    }

    /// Whether a comment with this text after its `#` was probably meant as the rest of the pattern.
    fn continues_in_comment(_comment: &str) -> bool {
        false
    }
}

/// A type whose values hold values of the type `Part`, as a command holds paths. A matcher such as `{path: MATCHER}`
/// judges those.
pub(crate) trait Holds<Part: TypeDefinition>: TypeDefinition {
    /// No other type may have the same key. Diagnostics name the first.
    const KEYS: &[PartKey];

    /// `key` is among the `KEYS`, and `judge_each` gives the inner matcher's answer for each part.
    fn judge_parts(value: &Self::Value, key: &str, judge_each: impl Fn(&[&Part::Value]) -> Vec<Truth>) -> Truth;
}

/// A key of a matcher that looks inside a value.
#[derive(Debug)]
pub(crate) struct PartKey {
    pub name: &'static str,
    /// For the policy's schema.
    pub description: &'static str,
}

/// What holds for every value of a type. The policy compiler learns from it which keys an argument may have.
#[derive(Debug)]
pub(crate) struct Properties {
    /// What follows `type:` in a policy.
    pub word: &'static str,
    pub form: JsonForm,
    pub tried_in_turn: TriedInTurn,
    /// The most values that one argument may have.
    pub max_items: usize,
    /// It needs a `max`, and is never below 0.
    pub is_money: bool,
    /// It says where something is sent, so a tool that sends should limit it.
    pub is_address: bool,
    /// It takes `recursive`. Such a type must define `reaches` and `is_unresolved`.
    pub names_files: bool,
    /// It takes `unreadable`. If it can read a value in part, it defines `readable_part` and `needs_a_person`.
    pub may_be_unreadable: bool,
}

/// The JSON that a type is sent as. It also decides what a scalar without quotes means in a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonForm {
    String,
    /// It takes `min` and `max`, and can be a cost. Such a type must define `number`.
    Number,
    /// It has too few values to be a target or an idempotency key.
    Boolean,
    /// It may be null, and may have fields.
    Any,
}

/// Which patterns of a list are tried one by one. The others are looked up, however many they are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TriedInTurn {
    All,
    Globs,
    None,
}

/// How the tool will use a value.
#[derive(Clone, Copy)]
pub(crate) struct ValueUse<'a> {
    pub place: &'a Place<'a>,
    /// It also touches everything beneath a path.
    pub recursive: bool,
}

/// A run of commas, semicolons and spaces in a pattern, with the words on either side.
pub(crate) struct Separator<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
    /// The word that the whole pattern starts with.
    pub first_word: &'a str,
}

/// Why a pattern means nothing for a type. It displays as advice to whoever wrote the pattern.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadPattern {
    #[error(transparent)]
    Glob(#[from] BadGlob),
    #[error("{0}")]
    Advice(Cow<'static, str>),
}

impl Properties {
    /// Those of a string with no special features, for a type to start from.
    pub const fn named(word: &'static str) -> Self {
        Self {
            word,
            form: JsonForm::String,
            tried_in_turn: TriedInTurn::All,
            max_items: usize::MAX,
            is_money: false,
            is_address: false,
            names_files: false,
            may_be_unreadable: false,
        }
    }
}

impl Deed {
    /// A deed of the tool itself, which no program does. An object that the call chose is not the usual one.
    pub(crate) fn of_argument(kind: DeedKind, object: DeedObject) -> Self {
        Self { is_usual: matches!(object, DeedObject::None), ..Self::new(kind, object, Text::default()) }
    }
}

/// The first step in reading a type that is sent as a string.
pub(super) fn string(json: &Json) -> Result<&Text, &'static str> {
    match json {
        Json::Text(text) => Ok(text),
        _ => Err("must be a string"),
    }
}

impl From<&'static str> for BadPattern {
    fn from(advice: &'static str) -> Self {
        Self::Advice(advice.into())
    }
}

impl From<String> for BadPattern {
    fn from(advice: String) -> Self {
        Self::Advice(advice.into())
    }
}
