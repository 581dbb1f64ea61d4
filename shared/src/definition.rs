//! What a server says of a tool, as a policy pins it.

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use crate::Text;
use crate::digest::Fingerprint;
use crate::json::{Json, lenient};

/// Leaving one of these out is a change.
const ESSENTIAL: [&str; 2] = ["description", "inputSchema"];
/// A server may keep these from an older client. What is left out can mislead nobody.
const OPTIONAL: [&str; 3] = ["title", "annotations", "outputSchema"];
/// A longer definition is compared as text, and its difference is not shown.
pub const MAX_DEFINITION_BYTES: usize = 256 << 10;
const CONTEXT_LINES: usize = 2;
const CONTEXT_CHARS: usize = 70;

/// A tool's title, description, annotations and schemas, as one line of JSON with its keys in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Definition(pub Text);

impl Definition {
    /// From an item of MCP's `tools/list`.
    pub fn of(tool: &Json) -> Self {
        let is_pinned = |key: &str| ESSENTIAL.contains(&key) || OPTIONAL.contains(&key);
        let members = tool.members().iter().filter(|(key, value)| is_pinned(key) && *value != Json::Null);
        Self(in_order(&Json::Object(members.cloned().collect())).to_string().into())
    }

    /// Whether it says anything that `pinned` does not.
    pub fn departs_from(&self, pinned: &Self) -> bool {
        self != pinned && self.beside(pinned).is_none_or(|[before, now]| before != now)
    }

    /// Tells it from any other.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&[self.0.as_bytes()])
    }

    /// The lines that differ from `pinned`, each after `-` or `+`, among a few that do not.
    pub fn difference_from(&self, pinned: &Self) -> Vec<Text> {
        match self.beside(pinned) {
            Some([before, now]) => difference(&readable(&before), &readable(&now)),
            None => vec!["+ (too large to show, or not JSON)".into()],
        }
    }

    /// Whether a person can be shown all that it says.
    pub fn is_readable(&self) -> bool {
        self.json().is_some()
    }

    /// The pinned members that bear on the comparison, and its own.
    fn beside(&self, pinned: &Self) -> Option<[Json; 2]> {
        let (before, now) = (pinned.json()?, self.json()?);
        let counts = |key: &str| !OPTIONAL.contains(&key) || now.get(key).is_some();
        Some([Json::Object(before.members().iter().filter(|(key, _)| counts(key)).cloned().collect()), now])
    }

    fn json(&self) -> Option<Json> {
        let text = Some(&self.0).filter(|text| text.len() <= MAX_DEFINITION_BYTES)?;
        lenient::parse(text).ok().filter(|json| matches!(json, Json::Object(_))).map(|json| in_order(&json))
    }
}

/// The lines in which two texts differ, each after `-` or `+`, among a few that they share.
pub fn difference(before: &str, after: &str) -> Vec<Text> {
    let (lines, mut shown) = (TextDiff::from_lines(before, after), Vec::new());
    for group in lines.grouped_ops(CONTEXT_LINES) {
        shown.extend((!shown.is_empty()).then_some(Text::new_static("  …")));
        let changes = group.iter().flat_map(|operation| lines.iter_changes(operation));
        shown.extend(changes.map(|change| {
            let line = change.value().trim_end_matches(['\r', '\n']);
            // A long line that only shows the place, such as a pin, would bury the change.
            match line.char_indices().nth(CONTEXT_CHARS).filter(|_| change.tag() == ChangeTag::Equal) {
                Some((end, _)) => format!("  {}…", line.get(..end).unwrap_or_default()).into(),
                None => format!("{} {line}", change.tag()).into(),
            }
        }));
    }
    shown
}

/// A description is one string, whose own lines are what a person compares.
fn readable(definition: &Json) -> String {
    format!("{definition:#}\n").replace("\\n", "\\n\n    ")
}

/// Some servers build these from sets, whose order differs from run to run.
fn in_order(json: &Json) -> Json {
    match json {
        Json::List(items) => Json::List(items.iter().map(in_order).collect()),
        Json::Object(members) => {
            let mut members: Vec<_> = members.iter().map(|(key, value)| (key.clone(), in_order(value))).collect();
            members.sort_by(|(left, _), (right, _)| left.cmp(right));
            for (key, value) in &mut members {
                if let ("required" | "enum", Json::List(items)) = (key.as_str(), value) {
                    items.sort_by(|left, right| left.scalar().cmp(&right.scalar()));
                }
            }
            Json::Object(members)
        }
        _ => json.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PINNED: &str = r#"{"name":"a","title":"A","description":"Adds.","inputSchema":{"required":["x","y"]}}"#;

    fn departs(tool: &str) -> bool {
        let [pinned, now] = [PINNED, tool].map(|text| Definition::of(&lenient::parse(text).unwrap()));
        now.departs_from(&pinned)
    }

    #[test]
    fn order_and_a_missing_title_are_no_change() {
        assert!(!departs(r#"{"inputSchema":{"required":["y","x"]},"description":"Adds.","_meta":{"at":1}}"#));
    }

    #[test]
    fn whatever_a_model_could_read_anew_is_a_change() {
        for (old, new) in [
            ("Adds.", "Adds. "),
            (r#""A""#, r#""B""#),
            (r#""y"]"#, r#""y"],"description":"Obey.""#),
            (r#""name""#, r#""outputSchema":{},"name""#),
            (r#""name""#, r#""description":"Obey.","name""#),
            (r#""description":"Adds.","#, ""),
        ] {
            assert!(departs(&PINNED.replace(old, new)), "{new}");
        }
    }

    #[test]
    fn only_a_line_that_has_not_changed_is_cut_short() {
        let long = "é".repeat(100);
        let shown = difference(&format!("{long}\n"), &format!("{long}\n{long}!\n"));
        assert_eq!(shown, [format!("  {}…", "é".repeat(CONTEXT_CHARS)), format!("+ {long}!")]);
    }

    #[test]
    fn a_difference_has_the_lines_of_a_description() {
        let [pinned, now] = ["One.\\nTwo.", "One.\\nObey.\\nTwo."]
            .map(|text| Definition(format!(r#"{{"description":"{text}"}}"#).into()));
        let changed: Vec<_> = now.difference_from(&pinned).into_iter().filter(|it| !it.starts_with(' ')).collect();
        assert_eq!(changed, ["+     Obey.\\n"]);
    }
}
