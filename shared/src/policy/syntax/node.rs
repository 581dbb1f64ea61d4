//! The tree that policies and requests are compiled from, and how its parts are read.

use std::fmt::Display;
use std::rc::Rc;

use rust_decimal::Decimal;

use super::layout::ScalarLayout;
use super::problem::{Position, Problem, Result, quoted};
use crate::Text;
use crate::amount::{Amount, exact_decimal};
use crate::digest::Hasher;
use crate::json::Json;
use crate::time::Duration;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: Position,
    pub content: NodeContent,
}

#[derive(Clone, Debug)]
pub(crate) enum NodeContent {
    /// `plain` is without quotes.
    Scalar {
        text: Text,
        plain: bool,
        layout: ScalarLayout,
    },
    List(Rc<[Node]>),
    Mapping(Rc<[MapEntry]>),
}

#[derive(Clone, Debug)]
pub(crate) struct MapEntry {
    pub key: Text,
    /// The key's layout is [`ScalarLayout::Exact`].
    pub is_exact: bool,
    pub at: Position,
    pub value: Node,
}

impl Node {
    pub fn from_json(json: &Json) -> Self {
        let at = Position::default();
        let plain = |text: &str| NodeContent::Scalar { text: text.into(), plain: true, layout: ScalarLayout::Exact };
        let entry = |(key, value): &(Text, Json)| MapEntry {
            key: key.clone(),
            is_exact: true,
            at,
            value: Self::from_json(value),
        };
        let content = match json {
            Json::Null => plain("null"),
            Json::Boolean(value) => plain(&value.to_string()),
            Json::Number(digits) => plain(digits),
            Json::Text(text) => NodeContent::Scalar { text: text.clone(), plain: false, layout: ScalarLayout::Exact },
            Json::List(items) => NodeContent::List(items.iter().map(Self::from_json).collect()),
            Json::Object(members) => NodeContent::Mapping(members.iter().map(entry).collect()),
        };
        Self { at, content }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    /// The text of a scalar without quotes, which may stand for a number, a boolean or null.
    pub fn plain(&self) -> Option<&str> {
        match &self.content {
            NodeContent::Scalar { text, plain: true, .. } => Some(text),
            _ => None,
        }
    }

    /// The text of a scalar whose layout may show a slip.
    pub fn unquoted_text(&self) -> Option<&str> {
        self.unquoted().map(|(text, _)| text)
    }

    pub(super) fn unquoted(&self) -> Option<(&str, &ScalarLayout)> {
        match &self.content {
            NodeContent::Scalar { layout: ScalarLayout::Exact, .. }
            | NodeContent::List(_)
            | NodeContent::Mapping(_) => None,
            NodeContent::Scalar { text, layout, .. } => Some((text, layout)),
        }
    }

    /// `what` is how an error speaks of the mapping, such as "a tool".
    pub fn entries(&self, what: &str) -> Result<&[MapEntry]> {
        match &self.content {
            NodeContent::Mapping(entries) => Ok(entries),
            _ => {
                Err(self.expected(&format!("a mapping for {what}"), "write {KEY: VALUE, …}, or indent its keys below"))
            }
        }
    }

    /// The entries of a mapping that may have no keys but these.
    pub fn entries_among<'k>(&self, what: &str, keys: impl Iterator<Item = &'k str> + Clone) -> Result<&[MapEntry]> {
        let entries = self.entries(what)?;
        match entries.iter().find(|entry| keys.clone().all(|key| key != entry.key)) {
            Some(entry) if entry.key.contains(':') => {
                Err(entry.at.problem(format!("unknown key {}", quoted(&entry.key)), "put a space after the colon"))
            }
            Some(entry) => Err(entry.at.unknown("key", &entry.key, keys, "")),
            None => Ok(entries),
        }
    }

    /// The value of a key, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let NodeContent::Mapping(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// As `one_or_many` on the value of a key, and empty without it.
    pub fn listed(&self, key: &str) -> &[Node] {
        self.get(key).map(Self::one_or_many).unwrap_or_default()
    }

    pub fn items(&self, what: &str) -> Result<&[Node]> {
        match &self.content {
            NodeContent::List(items) => Ok(items),
            _ => Err(self.expected(&format!("a list of {what}"), "write [A, B], or start each on a line with `- `")),
        }
    }

    /// The items of a list, or else this one value.
    pub fn one_or_many(&self) -> &[Node] {
        match &self.content {
            NodeContent::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Result<&Text> {
        match &self.content {
            NodeContent::Scalar { text, .. } if !self.is_null() => Ok(text),
            NodeContent::Scalar { .. } => Err(self.expected("a value", "give one, or put `~` or `null` in quotes")),
            _ => Err(self.expected("a single value", "put it in quotes if it holds brackets or `: `")),
        }
    }

    /// Text that is not blank.
    pub fn name(&self) -> Result<Text> {
        let name = Some(self.text()?).filter(|text| !text.trim().is_empty());
        name.cloned().ok_or_else(|| self.at.problem("this is blank", "fill it in, or remove it"))
    }

    /// `scalar` converts each scalar that is not null, given its node, its text and whether it is unquoted.
    pub fn to_json_with(&self, scalar: &impl Fn(&Node, &Text, bool) -> Json) -> Json {
        match &self.content {
            _ if self.is_null() => Json::Null,
            NodeContent::List(items) => Json::List(items.iter().map(|item| item.to_json_with(scalar)).collect()),
            NodeContent::Mapping(entries) => Json::Object(
                entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json_with(scalar))).collect(),
            ),
            NodeContent::Scalar { text, plain, .. } => scalar(self, text, *plain),
        }
    }

    pub fn as_boolean(&self) -> Option<bool> {
        self.plain().and_then(|text| text.to_ascii_lowercase().parse().ok())
    }

    pub fn boolean(&self) -> Result<bool> {
        self.as_boolean().ok_or_else(|| self.expected("true or false", "write one of those two, without quotes"))
    }

    pub fn decimal(&self) -> Result<Decimal> {
        let advice = "write at most 28 digits, such as 500 or 19.99, with no unit or separator";
        self.parsed(exact_decimal).ok_or_else(|| self.expected("a number", advice))
    }

    pub fn count(&self) -> Result<u32> {
        self.parsed(|text| text.parse().ok()).ok_or_else(|| self.expected("a whole number", "write digits, such as 8"))
    }

    pub fn amount(&self) -> Result<Amount> {
        let amount = self.parsed(|text| Amount::exactly(text).ok());
        amount.ok_or_else(|| self.expected("an amount", crate::amount::BadAmount))
    }

    pub fn duration(&self) -> Result<Duration> {
        self.parsed(|text| text.parse().ok()).ok_or_else(|| self.expected("a duration", crate::time::BadDuration))
    }

    /// The choice that displays as this text.
    pub fn choice<T: Copy + Display>(&self, what: &str, choices: &[T]) -> Result<T> {
        let text = self.text()?;
        choices.iter().copied().find(|choice| choice.to_string() == *text).ok_or_else(|| {
            let words: Vec<String> = choices.iter().map(T::to_string).collect();
            self.at.unknown(what, text, words.iter().map(String::as_str), "")
        })
    }

    fn parsed<T>(&self, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        parse(self.text().ok()?)
    }

    pub fn expected(&self, wanted: &str, advice: impl Display) -> Problem {
        let found = match &self.content {
            _ if self.is_null() => "nothing".into(),
            NodeContent::Scalar { text, .. } => quoted(text),
            NodeContent::List(_) => "a list".into(),
            NodeContent::Mapping(_) => "a mapping".into(),
        };
        self.at.problem(format!("expected {wanted}, found {found}"), advice)
    }

    /// Hashes what the node says, and not where or in what style.
    pub fn hash_into(&self, hasher: &mut Hasher) {
        match &self.content {
            NodeContent::Scalar { text, plain, .. } => {
                let typed = *plain && (self.is_null() || self.as_boolean().is_some() || exact_decimal(text).is_some());
                hasher.part(if typed { "=" } else { "'" }).part(text.as_bytes());
            }
            NodeContent::List(items) => {
                hasher.part("[").part((items.len() as u64).to_le_bytes());
                items.iter().for_each(|item| item.hash_into(hasher));
            }
            NodeContent::Mapping(entries) => {
                hasher.part("{").part((entries.len() as u64).to_le_bytes());
                entries.iter().for_each(|entry| entry.value.hash_into(hasher.part(entry.key.as_bytes())));
            }
        }
    }
}
