//! Reads a file of the catalogue at run time, for the test that checks them. It has no anchors, and every scalar is text.

use saphyr_parser::{Event, Parser};

use crate::json::Json;

pub fn read(text: &str) -> Result<Json, String> {
    // The lists and maps that are open, innermost last. A map's keys and values alternate.
    let mut open: Vec<Vec<Json>> = Vec::new();
    for event in Parser::new_from_str(text) {
        let value = match event.map_err(|error| error.to_string())?.0 {
            Event::Scalar(text, ..) => Json::Text(text.as_ref().into()),
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Json::List(open.pop().unwrap_or_default()),
            Event::MappingEnd => object(open.pop().unwrap_or_default())?,
            Event::Alias(_) => return Err("an entry is read by itself, so it can have no alias".into()),
            _ => continue,
        };
        match open.last_mut() {
            Some(items) => items.push(value),
            None => return Ok(value),
        }
    }
    Ok(Json::Null)
}

fn object(items: Vec<Json>) -> Result<Json, String> {
    let (mut members, mut items) = (Vec::with_capacity(items.len() / 2), items.into_iter());
    while let Some((key, value)) = items.next().zip(items.next()) {
        let Json::Text(key) = key else { return Err("a key must be text".into()) };
        if members.iter().any(|(earlier, _)| *earlier == key) {
            return Err(format!("the key `{key}` appears twice"));
        }
        members.push((key, value));
    }
    Ok(Json::Object(members))
}
