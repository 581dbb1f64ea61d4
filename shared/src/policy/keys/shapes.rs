//! The shapes that a key's value can have, as pieces of JSON Schema.

use serde_json::{Value, json};

pub(super) fn with(mut schema: Value, keyword: &str, value: impl Into<Value>) -> Value {
    if let Value::Object(keywords) = &mut schema {
        keywords.insert(keyword.into(), value.into());
    }
    schema
}

/// One of the `DEFINITIONS`. It is wrapped, since draft 7 ignores a description beside `$ref`.
pub(super) fn defined(name: &str) -> Value {
    json!({"allOf": [{"$ref": format!("#/definitions/{name}")}]})
}

pub(super) fn either<const N: usize>(schemas: [Value; N]) -> Value {
    json!({"anyOf": schemas.as_slice()})
}

pub(super) fn one_or_many(item: Value) -> Value {
    either([item.clone(), list(item)])
}

pub(super) fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub(super) fn by_name(value: Value) -> Value {
    json!({"type": "object", "additionalProperties": value})
}

pub(super) fn words(choices: &[impl ToString]) -> Value {
    json!({"enum": choices.iter().map(ToString::to_string).collect::<Vec<_>>()})
}

/// An editor takes `007` for a number, where the compiler keeps the text.
pub(super) fn text() -> Value {
    json!({"type": ["string", "number", "boolean"]})
}

pub(super) fn number() -> Value {
    json!({"type": ["number", "string"], "pattern": "^[-+]?[0-9.]+([eE][-+]?[0-9]+)?$"})
}

pub(super) fn count() -> Value {
    json!({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"})
}

pub(super) fn duration() -> Value {
    json!({"type": "string", "pattern": "^[0-9]+(ms|s|m|h|d)$"})
}

pub(super) fn flag() -> Value {
    json!({"type": "boolean"})
}

pub(super) fn anything() -> Value {
    json!({})
}

/// One text, or a list of them.
pub(super) fn texts() -> Value {
    one_or_many(text())
}
