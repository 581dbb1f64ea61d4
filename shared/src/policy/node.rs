//! The tree that policies and requests are compiled from, and how its parts are read.

use std::rc::Rc;

use rust_decimal::Decimal;

use super::error::{Position, Problem, Result, quoted};
use super::slips::Items;
use crate::Text;
use crate::amount::{Amount, exact_decimal};
use crate::digest::Hasher;
use crate::json::Json;
use crate::time::Duration;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub at: Position,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// `plain` is without quotes.
    Scalar {
        text: Text,
        plain: bool,
        spelling: Spelling,
    },
    List(Rc<[Node]>),
    Mapping(Rc<[Entry]>),
}

/// How a scalar stands in its file, where that may show a slip.
#[derive(Clone, Debug)]
pub(super) enum Spelling {
    /// It is in quotes, a request or a record, and is taken as it is.
    Exact,
    Line,
    /// It starts its line, with a dash that YAML did not take for a list's.
    Dashed,
    /// It ends at a `#` with no space behind it, and this is the rest of the line.
    BeforeHash(Text),
    /// As written, before YAML joined the lines.
    Lines(Text),
    /// The lines below a `|` or a `>`.
    Block(Text),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Text,
    /// The key's spelling is [`Spelling::Exact`].
    pub is_exact: bool,
    pub at: Position,
    pub value: Node,
}

/// A mapping whose keys have all been recognised.
pub(super) struct Fields<'a> {
    what: &'a str,
    at: Position,
    entries: &'a [Entry],
}

impl Node {
    pub fn from_json(json: &Json) -> Self {
        let at = Position::default();
        let plain = |text: &str| Content::Scalar { text: text.into(), plain: true, spelling: Spelling::Exact };
        let entry =
            |(key, value): &(Text, Json)| Entry { key: key.clone(), is_exact: true, at, value: Self::from_json(value) };
        let content = match json {
            Json::Null => plain("null"),
            Json::Boolean(value) => plain(&value.to_string()),
            Json::Number(digits) => plain(digits),
            Json::Text(text) => Content::Scalar { text: text.clone(), plain: false, spelling: Spelling::Exact },
            Json::List(items) => Content::List(items.iter().map(Self::from_json).collect()),
            Json::Object(members) => Content::Mapping(members.iter().map(entry).collect()),
        };
        Self { at, content }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Some("" | "~" | "null" | "Null" | "NULL"))
    }

    pub fn plain(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { text, plain: true, .. } => Some(text),
            _ => None,
        }
    }

    pub fn entries(&self, what: &str) -> Result<&[Entry]> {
        match &self.content {
            Content::Mapping(entries) => Ok(entries),
            _ => {
                Err(self.expected(&format!("a mapping for {what}"), "write {KEY: VALUE, …}, or indent its keys below"))
            }
        }
    }

    pub fn fields<'a>(&'a self, what: &'a str, keys: &[&str]) -> Result<Fields<'a>> {
        let entries = self.entries(what)?;
        match entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) if entry.key.contains(':') => {
                Err(entry.at.problem(format!("unknown key {}", quoted(&entry.key)), "put a space after the colon"))
            }
            Some(entry) => Err(entry.at.unknown("key", &entry.key, keys.iter().copied(), "")),
            None => Ok(Fields { what, at: self.at, entries }),
        }
    }

    pub fn items(&self, what: &str) -> Result<&[Node]> {
        match &self.content {
            Content::List(items) => Ok(items),
            _ => Err(self.expected(&format!("a list of {what}"), "write [A, B], or start each on a line with `- `")),
        }
    }

    pub fn one_or_many(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Result<&Text> {
        match &self.content {
            Content::Scalar { text, .. } if !self.is_null() => Ok(text),
            Content::Scalar { .. } => Err(self.expected("a value", "give one, or put `~` or `null` in quotes")),
            _ => Err(self.expected("a single value", "put it in quotes if it holds brackets or `: `")),
        }
    }

    /// Text that is not blank.
    pub fn name(&self) -> Result<Text> {
        let name = Some(self.text()?).filter(|text| !text.trim().is_empty());
        name.cloned().ok_or_else(|| self.at.problem("this is blank", "fill it in, or remove it"))
    }

    pub fn names(&self, items: Items) -> Result<Vec<Text>> {
        self.checked_items(items)?.iter().map(Self::name).collect()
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

    pub fn span(&self) -> Result<Duration> {
        self.parsed(|text| text.parse().ok()).ok_or_else(|| self.expected("a duration", crate::time::BadDuration))
    }

    pub fn choice<T: Copy>(&self, what: &str, choices: &[T], word: impl Fn(T) -> &'static str) -> Result<T> {
        let text = self.text()?;
        let found = choices.iter().copied().find(|choice| word(*choice) == text);
        found.ok_or_else(|| self.at.unknown(what, text, choices.iter().map(|choice| word(*choice)), ""))
    }

    fn parsed<T>(&self, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        parse(self.text().ok()?)
    }

    pub fn expected(&self, wanted: &str, advice: impl std::fmt::Display) -> Problem {
        let found = match &self.content {
            _ if self.is_null() => "nothing".into(),
            Content::Scalar { text, .. } => quoted(text),
            Content::List(_) => "a list".into(),
            Content::Mapping(_) => "a mapping".into(),
        };
        self.at.problem(format!("expected {wanted}, found {found}"), advice)
    }

    /// Hashes what the node says, and not where or in what style.
    pub fn hash_into(&self, hasher: &mut Hasher) {
        match &self.content {
            Content::Scalar { text, plain, .. } => {
                let typed = *plain && (self.is_null() || self.as_boolean().is_some() || exact_decimal(text).is_some());
                hasher.part(if typed { "=" } else { "'" }).part(text.as_bytes());
            }
            Content::List(items) => {
                hasher.part("[").part((items.len() as u64).to_le_bytes());
                items.iter().for_each(|item| item.hash_into(hasher));
            }
            Content::Mapping(entries) => {
                hasher.part("{").part((entries.len() as u64).to_le_bytes());
                entries.iter().for_each(|entry| entry.value.hash_into(hasher.part(entry.key.as_bytes())));
            }
        }
    }
}

impl<'a> Fields<'a> {
    /// Where a missing key is reported, such as at the name of the tool that lacks it.
    pub fn named_at(self, at: Position) -> Self {
        Self { at, ..self }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn need(&self, key: &str, example: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| {
            self.at.problem(format!("{} needs `{key}`", self.what), format!("add it, such as `{key}: {example}`"))
        })
    }

    pub fn read<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.read(key, Node::boolean)?.unwrap_or(false))
    }

    /// The entries of a mapping that may be left out.
    pub fn entries(&self, key: &str) -> Result<&'a [Entry]> {
        self.get(key).map_or(Ok(&[]), |node| node.entries(&format!("`{key}`")))
    }

    /// The items of a list that may be left out.
    pub fn items(&self, key: &str) -> Result<&'a [Node]> {
        self.get(key).map_or(Ok(&[]), |node| node.items(key))
    }
}
