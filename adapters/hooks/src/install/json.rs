//! Reads and edits settings in JSON. What is not changed keeps its order, digits, layout and comments.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use remit_shared::Text;
use remit_shared::json::Json;
use serde::de::IgnoredAny;

use crate::error::SettingsError;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// What the host accepts.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// JSON itself.
    Plain,
    /// With comments.
    Commented,
    /// Comments, and a comma after the last item.
    TrailingCommas,
}

/// Those of an object.
pub type Members = Vec<(Text, Json)>;

/// An empty text is an empty object.
pub fn parse(text: &str, syntax: Syntax) -> Result<Json, SettingsError> {
    let mut text = text.trim_start_matches(BYTE_ORDER_MARK).to_owned();
    if syntax != Syntax::Plain {
        text = tree(&text)?.children().iter().map(|node| plain(node, syntax)).collect();
    }
    if text.trim().is_empty() {
        return Ok(Json::empty_object());
    }
    // The first parser's error has a line and a column, and the second refuses a repeated key.
    serde_json::from_str::<IgnoredAny>(&text).map_err(not_json)?;
    Json::parse(&text).map_err(not_json)
}

/// A file that is missing or does not parse sets nothing.
pub fn read(path: &Path, syntax: Syntax) -> Json {
    std::fs::read_to_string(path).ok().and_then(|text| parse(&text, syntax).ok()).unwrap_or_else(Json::empty_object)
}

/// What these keys lead to.
pub fn at<'a>(json: &'a Json, keys: &[&str]) -> Option<&'a Json> {
    keys.iter().try_fold(json, |json, key| json.get(key))
}

/// The text after `change`, or `None` if that changes nothing.
pub fn edit(
    text: &str,
    syntax: Syntax,
    change: impl FnOnce(&mut Members) -> Result<(), SettingsError>,
) -> Result<Option<String>, SettingsError> {
    let Json::Object(before) = parse(text, syntax)? else { return Err(SettingsError::Shape("it".into(), "an object")) };
    let mut after = before.clone();
    change(&mut after)?;
    if after == before {
        return Ok(None);
    }
    let tree = tree(text.trim_start_matches(BYTE_ORDER_MARK))?;
    update_object(&tree.object_value_or_set(), &before, &after);
    Ok(Some(tree.to_string()))
}

/// The value of a member, which is added last if it is missing.
pub fn member<'a>(members: &'a mut Members, name: &str, default: Json) -> &'a mut Json {
    let place = members.iter().position(|(key, _)| key == name);
    let (place, entry) = place.map_or((members.len(), (name.into(), default)), |place| (place, members.remove(place)));
    &mut members.insert_mut(place, entry).1
}

/// Removes items, and tells whether that left none. What was empty before is the user's, and stays.
pub fn empties<T>(items: &mut Vec<T>, mut goes: impl FnMut(&mut T) -> bool) -> bool {
    let had_some = !items.is_empty();
    items.retain_mut(|item| !goes(item));
    had_some && items.is_empty()
}

/// Replaces the entries that Remit added to the list at `keys`, which are `old`, by `new`.
///
/// An entry that the user has too is added again, so that taking Remit's copy out leaves theirs.
pub fn replace_entries(
    settings: &mut Members,
    keys: &[&str],
    old: &[String],
    new: &[String],
) -> Result<(), SettingsError> {
    let Some((key, deeper)) = keys.split_first() else { return Ok(()) };
    let empty = if deeper.is_empty() { Json::List(Vec::new()) } else { Json::empty_object() };
    let was_left_empty = settings.iter().any(|(name, value)| name == key && *value == empty);
    match member(settings, key, empty.clone()) {
        Json::Object(members) if !deeper.is_empty() => replace_entries(members, deeper, old, new)?,
        Json::List(items) if deeper.is_empty() => replace_items(items, old, new),
        _ if new.is_empty() => {}
        _ => {
            return Err(SettingsError::Shape(
                format!("`{key}`"),
                if deeper.is_empty() { "a list" } else { "an object" },
            ));
        }
    }
    settings.retain(|(name, value)| was_left_empty || name != key || *value != empty);
    Ok(())
}

fn replace_items(items: &mut Vec<Json>, old: &[String], new: &[String]) {
    for gone in old.iter().filter(|entry| !new.contains(entry)) {
        if let Some(place) = items.iter().rposition(|item| *item == gone.as_str().into()) {
            items.remove(place);
        }
    }
    for entry in new {
        let item = entry.as_str().into();
        if !old.contains(entry) || !items.contains(&item) {
            items.push(item);
        }
    }
}

fn tree(text: &str) -> Result<CstRootNode, SettingsError> {
    CstRootNode::parse(text, &ParseOptions::default()).map_err(not_json)
}

fn not_json(cause: impl ToString) -> SettingsError {
    SettingsError::Syntax(cause.to_string())
}

/// What plain JSON lacks becomes spaces, so that an error names the right line and column.
fn plain(node: &CstNode, syntax: Syntax) -> String {
    match node {
        CstNode::Container(container) => {
            let mut text: String = container.children().iter().map(|node| plain(node, syntax)).collect();
            let before_comma = text.strip_suffix([']', '}']).and_then(|items| items.trim_end().strip_suffix(','));
            if let Some(at) = before_comma.map(str::len).filter(|_| syntax == Syntax::TrailingCommas) {
                text.replace_range(at..=at, " ");
            }
            text
        }
        _ if node.is_comment() => node.to_string().replace(|it| it != '\n', " "),
        _ => node.to_string(),
    }
}

/// Makes a node that holds `before` hold `after`. False unless both are objects or both are lists.
fn update(node: &CstNode, before: &Json, after: &Json) -> bool {
    match (node.as_object(), node.as_array(), before, after) {
        (Some(object), _, Json::Object(before), Json::Object(after)) => update_object(&object, before, after),
        (_, Some(list), Json::List(before), Json::List(after)) => update_list(&list, before, after),
        _ => return false,
    }
    true
}

/// A member that has moved is written anew.
fn update_object(object: &CstObject, before: &Members, after: &Members) {
    let mut wanted = after.iter().filter(|(key, _)| before.iter().any(|(name, _)| name == key)).peekable();
    for (property, (key, old)) in object.properties().into_iter().zip(before) {
        match wanted.next_if(|(name, _)| name == key) {
            None if after.iter().all(|(name, _)| name != key) && clear_to_comments(property.value(), old) => {}
            None => property.remove(),
            Some((_, new)) if new == old || property.value().is_some_and(|node| update(&node, old, new)) => {}
            Some((_, new)) => property.set_value(input(new)),
        }
    }
    for (place, (key, new)) in after.iter().enumerate() {
        if object.get(key).is_none() {
            object.insert(place, key, input(new));
        }
    }
}

/// Empties an object or a list that holds `before`, and tells whether comments are left in it. They are the user's, so
/// it then has to stay.
fn clear_to_comments(node: Option<CstNode>, before: &Json) -> bool {
    let empty = if let Json::List(_) = before { Json::List(Vec::new()) } else { Json::empty_object() };
    node.is_some_and(|node| update(&node, before, &empty) && has_comments(&node))
}

fn has_comments(node: &CstNode) -> bool {
    match node {
        CstNode::Container(container) => container.children().iter().any(has_comments),
        _ => node.is_comment(),
    }
}

fn update_list(list: &CstArray, before: &[Json], after: &[Json]) {
    // What both end with stays, so that items can be put before it.
    let tail = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
    let [before, after] = [before, after].map(|items| items.get(..items.len() - tail).unwrap_or_default());
    let opening_space = || list.children().into_iter().nth(1).filter(CstNode::is_whitespace);
    let (mut wanted, had_opening_space) = (after.iter().peekable(), opening_space().is_some());
    for (place, (node, old)) in list.elements().into_iter().zip(before).enumerate() {
        let comes_later = |new: &Json| before.iter().skip(place + 1).any(|later| later == new);
        if wanted.next_if(|&new| new == old || !comes_later(new) && update(&node, old, new)).is_none() {
            node.remove();
        }
    }
    (after.len() - wanted.len()..).zip(wanted).for_each(|(place, new)| _ = list.insert(place, input(new)));
    opening_space().filter(|_| !had_opening_space).into_iter().for_each(CstNode::remove);
}

fn input(json: &Json) -> CstInputValue {
    match json {
        Json::Null => CstInputValue::Null,
        Json::Boolean(value) => CstInputValue::Bool(*value),
        Json::Number(digits) => CstInputValue::Number(digits.to_string()),
        Json::Text(text) => CstInputValue::String(text.to_string()),
        Json::List(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Json::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, value)| (key.to_string(), input(value))).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(text: &str, old: &[&str], new: &[&str]) -> String {
        let [old, new] = [old, new].map(|entries| entries.iter().map(ToString::to_string).collect::<Vec<_>>());
        let change = |settings: &mut Members| replace_entries(settings, &["rules", "deny"], &old, &new);
        edit(text, Syntax::Commented, change).unwrap().unwrap_or_else(|| text.into())
    }

    #[test]
    fn comments_and_layout_survive_an_edit_and_its_undoing() {
        let text = "// Mine.\n{\n\t\"url\": \"http://a/*b*/\", /* why */\n\t\"n\": 1.50\n}\n";
        let added = replaced(text, &[], &["a \"b\"\\"]);
        let parsed = parse(&added, Syntax::Commented).unwrap().to_string();
        assert_eq!(parsed, r#"{"url":"http://a/*b*/","n":1.50,"rules":{"deny":["a \"b\"\\"]}}"#);
        assert_eq!(replaced(&added, &["a \"b\"\\"], &[]), text);
        assert!(parse(text, Syntax::Plain).is_err());
    }

    #[test]
    fn items_are_put_before_a_list_s_own_and_taken_out_again() {
        let with = |text: &str, items: &str| {
            let set = |settings: &mut Members| {
                *member(settings, "a", Json::Null) = Json::parse(items).unwrap();
                Ok(())
            };
            edit(text, Syntax::Plain, set).unwrap().unwrap()
        };
        for text in [r#"{"a": [1, 2]}"#, "{\"a\": [\n  1,\n  2\n]}"] {
            assert_eq!(with(&with(text, "[2, 0, 1, 2]"), "[1, 2]"), text);
        }
    }

    #[test]
    fn a_list_or_an_object_that_has_only_comments_left_stays() {
        for inner in ["// \"allow\": []", "\"deny\": [\n      // \"b\"\n    ]"] {
            let text = format!("{{\n  \"rules\": {{\n    {inner}\n  }}\n}}\n");
            assert_eq!(replaced(&replaced(&text, &[], &["a"]), &["a"], &[]), text);
        }
    }

    #[test]
    fn a_trailing_comma_is_read_only_for_a_host_that_takes_one() {
        let text = "{\n  \"a\": [\",\", /* last */ ],\n}";
        assert_eq!(parse(text, Syntax::TrailingCommas).unwrap().to_string(), r#"{"a":[","]}"#);
        assert!(parse(text, Syntax::Commented).unwrap_err().to_string().contains("at line 2 column"));
    }

    #[test]
    fn an_entry_that_the_user_had_too_stays() {
        let text = r#"{"rules": {"deny": ["a", "mine"]}}"#;
        let added = replaced(text, &[], &["a", "b"]);
        assert_eq!(replaced(&added, &["a", "b"], &["a", "b"]), added);
        assert_eq!(replaced(&replaced(&added, &["a", "b"], &["c"]), &["c"], &[]), text);
    }
}
