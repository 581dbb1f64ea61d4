//! The argument types. To add one, write a file that implements `TypeDefinition`, and give it a `mod` line and a line
//! in the list below. The policy language, its schema and the matcher follow from that.

// A type that is missing from the list is dead code, and so does not compile.
#![deny(dead_code)]

mod any;
mod boolean;
mod command;
mod definition;
mod dispatch;
mod email;
mod number;
mod patch;
mod path;
mod sql;
mod table;
mod text;
mod url;

use std::fmt;

use rust_decimal::Decimal;

pub(crate) use self::definition::{BadPattern, JsonForm, Separator, TriedInTurn, ValueUse};
use self::definition::{Holds, PartKey, Properties, TypeDefinition};
use self::dispatch::arg_types;
pub use self::patch::{Patch, patch_paths};
use super::command::Command;
use super::path::Path;
use super::place::{Place, Protected};
use super::truth::Truth;
use super::url::Url;
use crate::Text;
use crate::json::Json;

arg_types! {
    Text(Text): text::TextType;
    Integer(Decimal): number::IntegerType;
    Number(Decimal): number::NumberType;
    Boolean(bool): boolean::BooleanType;
    Money(Decimal): number::MoneyType;
    Path(Path): path::PathType;
    Url(Url): url::UrlType;
    Email(Text): email::EmailType;
    Command(Command): command::CommandType, holding path::PathType;
    Patch(Patch): patch::PatchType;
    Sql(sql::Sql): sql::SqlType, holding table::TableType;
    Table(table::Table): table::TableType;
    Any(Json): any::AnyType;
}

impl ArgType {
    /// What follows `type:` in a policy.
    pub fn word(self) -> &'static str {
        self.properties().word
    }

    pub(crate) fn form(self) -> JsonForm {
        self.properties().form
    }

    pub(crate) fn is_numeric(self) -> bool {
        self.form() == JsonForm::Number
    }

    /// Whether a value can name files, and so may reach the gate's own.
    pub(crate) fn names_files(self) -> bool {
        self.properties().names_files
    }
}

impl fmt::Display for ArgType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.word())
    }
}

impl Value {
    /// Reads a scalar that was vouched for or given as known, where only its text was kept.
    pub fn from_known(arg_type: ArgType, text: &str, place: &Place) -> Option<Self> {
        let json = match arg_type.form() {
            JsonForm::Boolean => Json::Boolean(text.parse().ok()?),
            JsonForm::Number => Json::Number(text.into()),
            JsonForm::String | JsonForm::Any => Json::Text(text.into()),
        };
        Self::read(arg_type, &json, place).ok()
    }
}

/// The values that one type holds inside its own, such as the paths in a command.
///
/// For `{path: MATCHER}`, the command's type picks the paths and combines their answers, in `Holds::judge_parts`. It
/// lies below the matcher, so it gets those answers through a [`PartJudge`].
#[derive(Debug)]
pub(crate) struct Parts {
    pub holder: ArgType,
    /// The type of each part.
    pub arg_type: ArgType,
    /// The keys of the matchers that judge them.
    pub keys: &'static [PartKey],
}

impl Parts {
    /// Those that a matcher with this key judges, and the key as their holder spells it.
    pub fn with_key(name: &str) -> Option<(&'static Self, &'static str)> {
        Self::ALL.iter().find_map(|parts| Some((parts, parts.keys.iter().find(|key| key.name == name)?.name)))
    }
}

/// The matcher inside one such as `{path: MATCHER}`, as the type that holds the parts sees it.
pub(crate) trait PartJudge {
    fn judge_each<T: Listed>(&self, parts: &[&T::Value]) -> Vec<Truth>;
}

/// Leads from a type's definition to its variants. The list implements it for each.
pub(crate) trait Listed: TypeDefinition {
    const ARG_TYPE: ArgType;

    fn to_value(value: &Self::Value) -> Value;

    /// `None` if they were compiled for another type.
    fn patterns(typed: &TypedPatterns) -> Option<&Self::Patterns>;
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_types_share_a_word_or_a_matcher_key() {
        let words: BTreeSet<_> = ArgType::ALL.iter().map(|arg_type| arg_type.word()).collect();
        assert_eq!(words.len(), ArgType::ALL.len());
        let keys = Parts::ALL.iter().flat_map(|parts| parts.keys).map(|key| key.name);
        assert_eq!(keys.clone().collect::<BTreeSet<_>>().len(), keys.count());
    }

    #[test]
    fn every_numeric_type_gives_its_number() {
        for arg_type in ArgType::ALL.iter().filter(|arg_type| arg_type.is_numeric()) {
            let value = Value::from_known(*arg_type, "7", &Place::default()).unwrap();
            assert_eq!(value.number(), Some(7.into()), "{arg_type}");
        }
    }
}
