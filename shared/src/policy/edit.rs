//! Edits of a policy's text that keep its comments and layout.

use std::str::FromStr;

use yaml_edit::{Mapping, YamlFile, YamlNode};

use super::syntax::yaml;
use crate::Text;
use crate::json::Json;
use crate::visible::Visible;

/// One change at one place. The mappings that lead there are made if they are missing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edit {
    /// The keys from the top of the file.
    path: Vec<Text>,
    /// In YAML: one line, or a block that starts with a line break.
    value: String,
    /// The value is one more item of the list at that place.
    appends: bool,
    /// The items before it, if there is no such list yet.
    first: Vec<String>,
}

/// Why an edit was not made.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// The text is not YAML that a policy could be.
    #[error("the file is not valid YAML")]
    Unreadable,
    /// The result would have said something else than was meant.
    #[error("`{0}` cannot be edited by itself, as happens where an anchor or an alias shares it")]
    Shared(String),
}

impl Edit {
    /// Gives the key at `path` this value, in place of any that it has.
    pub fn set(path: &[&str], value: impl Into<String>) -> Self {
        Self { path: path.iter().map(Text::new).collect(), value: value.into(), appends: false, first: Vec::new() }
    }

    /// Adds an item to the list at `path`. A single value there becomes the list's first.
    pub fn append(path: &[&str], item: impl Into<String>) -> Self {
        Self { appends: true, ..Self::set(path, item) }
    }

    /// For an `append` that makes the list: it then starts with these items.
    pub fn after(self, first: Vec<String>) -> Self {
        Self { first, ..self }
    }

    /// The text with these edits. It is read again, and must differ by just them.
    pub fn apply_all<'a>(text: &str, edits: impl IntoIterator<Item = &'a Self>) -> Result<String, EditError> {
        let clean = yaml::clean(text);
        let mut wanted = meaning(&clean).ok_or(EditError::Unreadable)?;
        let file = YamlFile::from_str(&format!("{}\n", clean.strip_suffix('\n').unwrap_or(&clean)));
        let file = file.map_err(|_| EditError::Unreadable)?;
        let root = file.documents().find_map(|document| document.as_mapping()).ok_or(EditError::Unreadable)?;
        let mut last = String::new();
        for edit in edits {
            last = edit.path.join(".");
            let done = edit.change_meaning(&mut wanted, &edit.path).and_then(|()| edit.change_text(&root, &edit.path));
            done.ok_or_else(|| EditError::Shared(last.clone()))?;
        }
        let edited = file.to_string();
        // Keys that `<<` merges come last, so a new key may stand before them.
        if !meaning(&edited).is_some_and(|found| found.is_alike(&wanted)) {
            return Err(EditError::Shared(last));
        }
        let mark = if text.starts_with('\u{feff}') { "\u{feff}" } else { "" };
        Ok(mark.to_owned() + &if text.contains("\r\n") { edited.replace('\n', "\r\n") } else { edited })
    }

    fn change_meaning(&self, place: &mut Json, path: &[Text]) -> Option<()> {
        let Some((key, rest)) = path.split_first() else {
            let value = meaning_of_value(&self.value)?;
            *place = match std::mem::take(place) {
                _ if !self.appends => value,
                Json::List(items) if items.contains(&value) => Json::List(items),
                Json::List(items) => Json::List([items, vec![value]].concat()),
                Json::Null => meaning_of_value(&self.new_list()?)?,
                only => Json::List(vec![only, value]),
            };
            return Some(());
        };
        if *place == Json::Null {
            *place = Json::empty_object();
        }
        let Json::Object(members) = place else { return None };
        if members.iter().all(|(name, _)| name != key) {
            members.push((key.clone(), Json::Null));
        }
        self.change_meaning(&mut members.iter_mut().find(|(name, _)| name == key)?.1, rest)
    }

    fn change_text(&self, mapping: &Mapping, path: &[Text]) -> Option<()> {
        let (key, rest) = path.split_first()?;
        let value = match (mapping.get(key.as_str()), rest) {
            (Some(YamlNode::Mapping(inner)), [_, ..]) => return self.change_text(&inner, rest),
            (Some(YamlNode::Sequence(list)), []) if self.appends => {
                let wanted = meaning_of_value(&self.value);
                if list.values().all(|item| meaning_of_value(item.to_string().trim()) != wanted) {
                    list.push(node(&fitted(&self.value, list.is_flow_style())?)?);
                }
                return Some(());
            }
            (Some(only), []) if self.appends => {
                format!("[{}, {}]", only.to_string().trim(), fitted(&self.value, true)?)
            }
            _ => self.new_value(rest, path.len() == self.path.len() && !mapping.is_flow_style())?,
        };
        mapping.set(node(&scalar(key))?, node(&fitted(&value, mapping.is_flow_style())?)?);
        Some(())
    }

    fn new_list(&self) -> Option<String> {
        Some(format!("[{}]", [self.first.clone(), vec![fitted(&self.value, true)?]].concat().join(", ")))
    }

    /// The value under the keys that are missing. At the top of the file it is a block, which has room for more.
    fn new_value(&self, missing: &[Text], is_block: bool) -> Option<String> {
        let value = match (self.appends, missing) {
            (true, []) if is_block && self.first.is_empty() => {
                return Some(format!("\n  - {}", self.value.trim_start().replace('\n', "\n  ")));
            }
            (true, _) => self.new_list()?,
            (false, _) => self.value.clone(),
        };
        Some(missing.iter().enumerate().rev().fold(value, |inner, (depth, key)| match depth == 0 && is_block {
            true => format!("\n  {}: {}", scalar(key), inner.replace('\n', "\n  ")),
            false => format!("{{{}: {inner}}}", scalar(key)),
        }))
    }
}

/// A key or a value in YAML, in quotes unless it is plainly words.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with([' ', '.'])
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_- ".contains(c) || "@.".contains(c) && !text.contains(' '))
        && !text.eq_ignore_ascii_case("null");
    if is_plain {
        return text.into();
    }
    let is_hidden = |c: char| c != '\\' && Visible(c).to_string().starts_with('\\');
    if text.contains(['"', '\\']) && !text.contains(is_hidden) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let spelt = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_hidden(c) => format!("\\U{:08x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(spelt).collect::<String>())
}

/// A glob that matches this text alone.
pub fn literal_glob(text: &str) -> String {
    if !text.contains(['*', '?', '[', '{', '\\']) {
        return text.into();
    }
    text.chars().map(|c| if "*?[]{}\\".contains(c) { format!("\\{c}") } else { c.into() }).collect()
}

fn node(value: &str) -> Option<YamlNode> {
    YamlFile::from_str(&format!("value: {value}\n")).ok()?.document()?.as_mapping()?.get("value")
}

/// What a text says, with its aliases followed and each scalar as text.
fn meaning(text: &str) -> Option<Json> {
    Some(yaml::parse(text, 0, false, &mut 0).ok()?.to_json_with(&|_, text, _| Json::Text(text.clone())))
}

fn meaning_of_value(value: &str) -> Option<Json> {
    meaning(&format!("value: {value}\n"))?.get("value").cloned()
}

/// Inside brackets or braces, a value cannot be a block.
fn fitted(value: &str, is_in_flow: bool) -> Option<String> {
    fn spelt(json: &Json) -> String {
        match json {
            Json::List(items) => format!("[{}]", items.iter().map(spelt).collect::<Vec<_>>().join(", ")),
            Json::Object(members) => {
                let members = members.iter().map(|(key, value)| format!("{}: {}", scalar(key), spelt(value)));
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
            _ => json.scalar().map_or("null".into(), |text| scalar(text)),
        }
    }
    match is_in_flow && value.starts_with('\n') {
        true => Some(spelt(&meaning_of_value(value)?)),
        false => Some(value.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str =
        "# Ours.\ntools:\n  a: {effect: read}  # why\n  \"b*\": &b\n    asked_by: [x]  # guess\n  c: *b\n";

    fn edited(text: &str, edit: Edit) -> String {
        Edit::apply_all(text, [&edit]).unwrap()
    }

    #[test]
    fn an_edit_changes_nothing_else() {
        let vouch = Edit::append(&["tools", "a", "vouches", "payee"], "iban");
        let once = edited(TEXT, vouch.clone());
        assert_eq!(once, TEXT.replace("read}", "read, vouches: {payee: [iban]}}"));
        assert_eq!(edited(&once, vouch), once);
        let exception = Edit::append(&["exceptions"], "{lifts: r}");
        assert_eq!(edited(TEXT.trim_end(), exception), format!("{TEXT}exceptions:\n  - {{lifts: r}}\n"));
    }

    #[test]
    fn a_block_is_added_to_a_list_in_any_style() {
        let rule = || Edit::append(&["rules"], "\n  name: b  # guess\n  steps:\n    - {x: &x [1,\n       2], y: *x}");
        let block = "  - name: b  # guess\n    steps:\n      - {x: &x [1,\n         2], y: *x}\n";
        assert_eq!(edited("a: 1\n", rule()), format!("a: 1\nrules:\n{block}"));
        assert_eq!(
            edited("rules:\n  - name: a\n\n# End.\nz: 1\n", rule()),
            format!("rules:\n  - name: a\n{block}\n# End.\nz: 1\n")
        );
        assert!(edited("rules: [{name: a}]\n", rule()).starts_with("rules: [{name: a}, {name: b, steps: "));
    }

    #[test]
    fn a_file_keeps_its_line_endings_and_its_mark() {
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let known = || Edit::append(&["known", "payee"], "a");
        assert_eq!(edited(&saved(TEXT), known()), saved(&format!("{TEXT}known:\n  payee: [a]\n")));
    }

    #[test]
    fn what_an_anchor_shares_is_not_edited() {
        for tool in ["b*", "c"] {
            let edit = Edit::append(&["tools", tool, "asked_by"], "y");
            assert!(matches!(Edit::apply_all(TEXT, [&edit]), Err(EditError::Shared(_))), "{tool}");
        }
    }

    #[test]
    fn any_text_is_written_as_itself() {
        for text in ["a: b # c", "it's \"x\"", "a\\b", "a\n\u{202e}\"", "null", "<<", "*a", "ann@x.example", ""] {
            let found = meaning(&edited(TEXT, Edit::set(&["pins", text], scalar(text)))).unwrap();
            assert_eq!(found.get("pins").unwrap().members(), [(text.into(), text.into())]);
        }
    }
}
