//! The pieces that the schema is built from.

use serde_json::{Map, Value, json};

use crate::protocol::Effect;

/// A key, its schema and its description.
pub type Key = (&'static str, Value, &'static str);

pub fn object(required: &[&str], keys: impl IntoIterator<Item = Key>) -> Value {
    let described =
        keys.into_iter().map(|(key, schema, description)| (key.into(), with(schema, "description", description)));
    let properties: Map<_, _> = described.collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

pub fn with(mut schema: Value, keyword: &str, value: impl Into<Value>) -> Value {
    if let Value::Object(keywords) = &mut schema {
        keywords.insert(keyword.into(), value.into());
    }
    schema
}

/// Wrapped, since draft 7 ignores a description beside `$ref`.
pub fn defined(name: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{name}")}]})
}

pub fn either<const N: usize>(schemas: [Value; N]) -> Value {
    json!({"anyOf": schemas.as_slice()})
}

pub fn one_or_many(item: Value) -> Value {
    either([item.clone(), list(item)])
}

pub fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub fn by_name(value: Value) -> Value {
    json!({"type": "object", "additionalProperties": value})
}

pub fn words(words: impl IntoIterator<Item = &'static str>) -> Value {
    json!({"enum": words.into_iter().collect::<Vec<_>>()})
}

/// An editor takes `007` for a number, where the compiler keeps the text.
pub fn text() -> Value {
    json!({"type": ["string", "number", "boolean"]})
}

pub fn number() -> Value {
    json!({"type": ["number", "string"], "pattern": "^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$"})
}

pub fn count() -> Value {
    json!({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"})
}

pub fn duration() -> Value {
    json!({"type": "string", "pattern": "^[0-9]+(ms|s|m|h|d)$"})
}

pub fn flag() -> Value {
    json!({"type": "boolean"})
}

pub fn effect() -> Value {
    words(Effect::ALL.iter().map(|effect| effect.word()))
}

pub fn mode() -> Value {
    words(["enforce", "audit"])
}

pub fn verdict() -> Value {
    words(["deny", "ask"])
}
