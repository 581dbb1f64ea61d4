//! Reads as much of a JSON Schema as a draft needs.

use remit_shared::json::Json;

/// How many references and wrappers are followed to reach a type.
const MAX_SCHEMA_HOPS: usize = 8;

/// Follows local references, and choices between one type and null.
pub fn resolve<'a>(mut schema: &'a Json, root: &'a Json) -> &'a Json {
    for _ in 0..MAX_SCHEMA_HOPS {
        let pointer = schema.get("$ref").and_then(|pointer| pointer.scalar()?.strip_prefix("#/"));
        let referred = pointer.and_then(|pointer| pointer.split('/').try_fold(root, Json::get));
        let chosen = ["anyOf", "oneOf", "allOf"].into_iter().find_map(|key| match schema.get(key)? {
            Json::List(choices) => only(choices.iter().filter(|choice| type_of(choice) != Some("null"))),
            _ => None,
        });
        let Some(inner) = referred.or(chosen) else { break };
        schema = inner;
    }
    schema
}

pub fn type_of(schema: &Json) -> Option<&str> {
    let name = match schema.get("type")? {
        Json::List(names) => only(names.iter().filter_map(Json::scalar).filter(|name| *name != "null")),
        name => name.scalar(),
    };
    name.map(|name| name.as_str())
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
