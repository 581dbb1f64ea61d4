//! A table of keys, which both reads a mapping and gives its schema.

use serde_json::{Map, Value, json};

use super::shapes::with;
use crate::policy::syntax::{MapEntry, Node, Position, Result};

/// The keys that one kind of mapping may have.
pub(crate) struct Table {
    /// How an error speaks of such a mapping.
    pub what: &'static str,
    /// In groups, so that tables can share some.
    pub keys: &'static [&'static [Key]],
}

#[derive(Clone, Copy)]
pub(crate) struct Key {
    pub name: &'static str,
    /// The JSON Schema of its value.
    shape: fn() -> Value,
    /// What an editor shows for it.
    description: &'static str,
    is_required: bool,
}

/// A mapping whose keys are all in its table.
pub(crate) struct Fields<'a> {
    table: &'static Table,
    at: Position,
    entries: &'a [MapEntry],
}

pub(super) const fn key(name: &'static str, shape: fn() -> Value, description: &'static str) -> Key {
    Key { name, shape, description, is_required: false }
}

pub(super) const fn required(name: &'static str, shape: fn() -> Value, description: &'static str) -> Key {
    Key { is_required: true, ..key(name, shape, description) }
}

impl Table {
    /// Refuses anything but a mapping with keys from this table.
    pub fn read<'a>(&'static self, node: &'a Node) -> Result<Fields<'a>> {
        Ok(Fields { table: self, at: node.at, entries: node.entries_among(self.what, self.names())? })
    }

    /// As `read`, for the value of a name such as a tool's. A missing key is reported at that name.
    pub fn read_named<'a>(&'static self, entry: &'a MapEntry) -> Result<Fields<'a>> {
        Ok(Fields { at: entry.at, ..self.read(&entry.value)? })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.all().map(|key| key.name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    pub(super) fn schema(&self) -> Value {
        object(self.all())
    }

    fn all(&self) -> impl Iterator<Item = Key> + Clone {
        self.keys.iter().copied().flatten().copied()
    }
}

/// The schema of a mapping with these keys and no others.
pub(super) fn object(keys: impl Iterator<Item = Key> + Clone) -> Value {
    let required: Vec<&str> = keys.clone().filter(|key| key.is_required).map(|key| key.name).collect();
    let described = keys.map(|key| (key.name.into(), with((key.shape)(), "description", key.description)));
    let properties: Map<_, _> = described.collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        debug_assert!(self.table.has(key), "the compiler reads `{key}`, which is not in its table");
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// `example` is a value to suggest if the key is missing.
    pub fn need(&self, key: &str, example: &str) -> Result<&'a Node> {
        self.get(key).ok_or_else(|| {
            self.at.problem(format!("{} needs `{key}`", self.table.what), format!("add it, such as `{key}: {example}`"))
        })
    }

    pub fn read<T>(&self, key: &str, read: impl FnOnce(&'a Node) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// False if it is left out.
    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.read(key, Node::boolean)?.unwrap_or(false))
    }

    /// The mapping under a key, which is empty if it is left out.
    pub fn section(&self, key: &str, table: &'static Table) -> Result<Self> {
        self.get(key).map_or(Ok(Self { table, at: self.at, entries: &[] }), |node| table.read(node))
    }

    /// The entries of a mapping that may be left out.
    pub fn entries(&self, key: &str) -> Result<&'a [MapEntry]> {
        self.get(key).map_or(Ok(&[]), |node| node.entries(&format!("`{key}`")))
    }

    /// The items of a list that may be left out.
    pub fn items(&self, key: &str) -> Result<&'a [Node]> {
        self.get(key).map_or(Ok(&[]), |node| node.items(key))
    }
}
