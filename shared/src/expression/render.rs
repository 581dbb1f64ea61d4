//! Values as an operator is shown them.

use super::context::Context;
use super::value::{Type, Value};

const MAX_CHARS: usize = 200;

/// On one line, with control characters escaped, and cut short if it is long.
pub(super) fn render<'a>(value: &Value<'a>, context: &Context<'a>) -> String {
    let mut text = String::new();
    write(value, context, &mut text);
    if let Some((end, _)) = text.char_indices().nth(MAX_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}

fn write<'a>(value: &Value<'a>, context: &Context<'a>, text: &mut String) {
    match value {
        Value::Null => text.push_str("null"),
        Value::Boolean(truth) => text.push_str(&truth.to_string()),
        Value::Number(number) => text.push_str(&number.to_string()),
        Value::String(string) => text.push_str(&format!("{:?}", string.chars().take(MAX_CHARS).collect::<String>())),
        Value::Timestamp(time) => text.push_str(&time.to_string()),
        Value::Duration(duration) => text.push_str(&format!("{:#}", jiff::SignedDuration::from_nanos(duration.0))),
        Value::Type(shown) => text.extend(Type::NAMES.iter().find(|(_, known)| known == shown).map(|(name, _)| *name)),
        Value::Optional(None) => text.push_str("optional.none()"),
        Value::Optional(Some(inner)) => {
            write_all(["optional.of(", ")"], [(None, Some(Value::clone(inner)))].into_iter(), context, text);
        }
        Value::List(list) => write_all(["[", "]"], list.iter().map(|item| (None, item.ok())), context, text),
        Value::Map(map) => match context.entries(map) {
            Ok(entries) => {
                write_all(["{", "}"], entries.into_iter().map(|(key, value)| (Some(key), value.ok())), context, text);
            }
            Err(_) => text.push_str("{…}"),
        },
    }
}

/// Each item has a key if it is in a map, and a value unless that cannot be read.
fn write_all<'a>(
    [opening, closing]: [&str; 2],
    items: impl Iterator<Item = (Option<Value<'a>>, Option<Value<'a>>)>,
    context: &Context<'a>,
    text: &mut String,
) {
    text.push_str(opening);
    for (position, (key, value)) in items.enumerate() {
        if text.chars().count() > MAX_CHARS {
            break;
        }
        text.push_str(if position == 0 { "" } else { ", " });
        if let Some(key) = key {
            write(&key, context, text);
            text.push_str(": ");
        }
        match value {
            Some(value) => write(&value, context, text),
            None => text.push('…'),
        }
    }
    text.push_str(closing);
}
