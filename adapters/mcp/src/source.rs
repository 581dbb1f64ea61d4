//! Reads and changes parts of a server's message in its source, so that a flaw in one part hides no other, and so that
//! the client gets the rest as the server wrote it.

use remit_shared::Text;
use remit_shared::json::{Json, lenient};

/// The source of a member that is not null. Of two with one key it is the last, which is the one that clients take.
pub fn at<'a>(json: &'a str, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(json, |json, key| member(&lenient::members(json).ok()?, key))
}

pub fn member<'a>(members: &[(Text, &'a str)], key: &str) -> Option<&'a str> {
    members.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value).filter(|value| *value != "null")
}

pub fn text_at(json: &str, path: &[&str]) -> Option<Text> {
    text(at(json, path)?)
}

/// The text of a string, or the digits of a number.
pub fn text(json: &str) -> Option<Text> {
    lenient::parse(json).ok()?.scalar().cloned()
}

/// The same JSON with one member set. The objects that lead to it must be there.
pub fn with(json: &str, path: &[&str], value: &str) -> Option<String> {
    let Some((key, rest)) = path.split_first() else { return Some(value.into()) };
    let mut members = lenient::members(json).ok()?;
    let changed = with(member(&members, key).unwrap_or_default(), rest, value)?;
    members.retain(|(name, _)| name != key);
    members.push(((*key).into(), &changed));
    let members: Vec<_> = members.into_iter().map(|(key, value)| format!("{}:{value}", Json::Text(key))).collect();
    Some(format!("{{{}}}", members.join(",")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_leaves_the_flaws_of_other_members_as_they_are() {
        let json = r#"{"a": [NaN, "\ud83d"], "b": {"c": 1, "c": 2, "d": null}}"#;
        assert_eq!((at(json, &["b", "c"]), at(json, &["b", "d"])), (Some("2"), None));
        assert_eq!(with(json, &["b", "c"], "3").unwrap(), r#"{"a":[NaN, "\ud83d"],"b":{"d":null,"c":3}}"#);
        assert_eq!(with(json, &["e", "f"], "3"), None);
    }
}
