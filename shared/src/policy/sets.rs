//! Compiles matchers and the sets that name them, and checks each against the type that it is used with.

use std::sync::Arc;

use foldhash::HashMap;

use super::SourceFile;
use super::error::{Position, Result, quoted};
use super::node::{Content, Entry, Node};
use super::slips::{self, Items};
use crate::Text;
use crate::matcher::{Matcher, Patterns};
use crate::protocol::PolicyLine;
use crate::value::ArgType;

pub(super) const MATCHER_KEYS: &[&str] = &["not", "over", "under", "known", "path", "written_path"];
const MAX_MATCHER_DEPTH: usize = 32;

pub(super) type Sets = HashMap<Text, Arc<Matcher>>;
/// The types of the arguments that use each kind.
pub(super) type Kinds = HashMap<Text, Vec<ArgType>>;

/// What compiling any part of a policy, or of a request, needs.
pub(super) struct Compiler<'a> {
    /// `None` for a request.
    pub files: Option<&'a [SourceFile]>,
    pub sets: &'a Sets,
    /// Those that this compiler has met.
    pub kinds: Kinds,
}

impl Compiler<'_> {
    pub fn line(&self, at: Position) -> PolicyLine {
        PolicyLine { file: at.file_name(self.files.unwrap_or_default()), line: at.line }
    }

    pub fn line_if_any(&self, at: Position) -> Option<PolicyLine> {
        self.files.map(|_| self.line(at))
    }

    pub fn matcher(&self, node: &Node) -> Result<Matcher> {
        compile(node, self.sets)
    }

    pub fn declare_kind(&mut self, kind: &Text, used_as: ArgType) {
        let types = self.kinds.entry(kind.clone()).or_default();
        if !types.contains(&used_as) {
            types.push(used_as);
        }
    }

    /// Refuses a matcher that could never be compared with this type. `at` is where it is used.
    pub fn check(&mut self, matcher: &Matcher, kind: ArgType, at: Position) -> Result<()> {
        match matcher {
            Matcher::Set(_, inner) | Matcher::Not(inner) => self.check(inner, kind, at),
            Matcher::Patterns(patterns) if let Some(slip) = patterns.slip_as(kind) => Err(slip.clone()),
            Matcher::Patterns(patterns) => patterns.unreadable_as(kind).map_or(Ok(()), |bad| {
                let elsewhere = self.files.filter(|_| (bad.at.file, bad.at.line) != (at.file, at.line));
                let used = elsewhere.map(|files| format!(" ({})", at.seen_from(bad.at, files))).unwrap_or_default();
                Err(bad
                    .at
                    .problem(format!("{} is not a pattern for type {kind}{used}", quoted(&bad.pattern)), &bad.why))
            }),
            Matcher::Over(_) | Matcher::Under(_) if kind.is_numeric() || kind == ArgType::Any => Ok(()),
            Matcher::Over(_) | Matcher::Under(_) => Err(at.problem(
                format!("`over` and `under` compare numbers, and this argument's type is {kind}"),
                "make it integer, number or money",
            )),
            Matcher::Known(name) => {
                self.declare_kind(name, kind);
                Ok(())
            }
            Matcher::Path(inner) | Matcher::WrittenPath(inner) if kind == ArgType::Command => {
                self.check(inner, ArgType::Path, at)
            }
            Matcher::Path(_) | Matcher::WrittenPath(_) => Err(at.problem(
                format!("`path` looks inside a command, and this argument's type is {kind}"),
                "give the patterns directly, without {path: …}",
            )),
        }
    }
}

/// Sets may name each other in any order, so each is compiled after the one that it names.
pub(super) fn compile_sets(entries: &[Entry]) -> Result<Sets> {
    let by_name: HashMap<&str, &Entry> = entries.iter().map(|entry| (entry.key.as_str(), entry)).collect();
    let pending = Arc::new(Matcher::Patterns(Arc::default()));
    let mut sets: Sets = entries.iter().map(|entry| (entry.key.clone(), pending.clone())).collect();
    for entry in entries {
        if !is_word(&entry.key) {
            let advice = "start with a letter, and use only letters, digits, `_` and `-`";
            return Err(entry.at.problem(format!("{} cannot be a set's name", quoted(&entry.key)), advice));
        }
        let named = |entry: &&Entry| by_name.get(named_set(&entry.value)?).copied();
        let chain: Vec<&Entry> = std::iter::successors(Some(entry), named).take(MAX_MATCHER_DEPTH + 1).collect();
        if let Some(last) = chain.get(MAX_MATCHER_DEPTH) {
            let cause = format!("the set {} leads back to itself, or through too many others", quoted(&last.key));
            return Err(last.at.problem(cause, "give one of these sets a list of patterns"));
        }
        for link in chain.iter().rev() {
            if sets.get(&link.key).is_some_and(|set| Arc::ptr_eq(set, &pending)) {
                sets.insert(link.key.clone(), Arc::new(compile(&link.value, &sets)?));
            }
        }
    }
    Ok(sets)
}

/// The kind that a matcher asks about.
pub(super) fn kind_in(matcher: &Matcher) -> Option<&Text> {
    match matcher {
        Matcher::Set(_, inner) | Matcher::Not(inner) | Matcher::Path(inner) | Matcher::WrittenPath(inner) => {
            kind_in(inner)
        }
        Matcher::Known(kind) => Some(kind),
        _ => None,
    }
}

fn named_set(node: &Node) -> Option<&str> {
    match &node.content {
        Content::Scalar { text, .. } => (is_word(text) && node.as_boolean().is_none()).then_some(text),
        Content::Mapping(entries) => {
            named_set(&entries.first().filter(|it| matches!(it.key.as_str(), "not" | "path" | "written_path"))?.value)
        }
        Content::List(_) => None,
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

fn compile(node: &Node, sets: &Sets) -> Result<Matcher> {
    if let Content::Mapping(entries) = &node.content {
        node.fields("a matcher", MATCHER_KEYS)?;
        let [Entry { key, value, .. }] = &**entries else {
            let advice = format!("give exactly one of: {}", MATCHER_KEYS.join(", "));
            return Err(node.at.problem(format!("a matcher has one key, and this has {}", entries.len()), advice));
        };
        return Ok(match key.as_str() {
            "not" => Matcher::Not(Arc::new(compile(value, sets)?)),
            "path" => Matcher::Path(Arc::new(compile(value, sets)?)),
            "written_path" => Matcher::WrittenPath(Arc::new(compile(value, sets)?)),
            "over" => Matcher::Over(value.decimal()?),
            "under" => Matcher::Under(value.decimal()?),
            _ => Matcher::Known(value.name()?),
        });
    }
    let items = node.checked_items(Items::Patterns)?;
    if let Some(name) = named_set(node).filter(|_| !node.is_null()) {
        let otherwise = format!("write [{name}] for the word itself");
        let unknown = || node.at.unknown("set", name, sets.keys().map(Text::as_str), &otherwise);
        return Ok(Matcher::Set(name.into(), sets.get(name).ok_or_else(unknown)?.clone()));
    }
    let pattern = |item: &Node| match item.text()? {
        text if sets.contains_key(text) => Err(item.at.problem(
            format!("{} is a set, and a list holds only patterns", quoted(text)),
            "name the set without brackets, or rename it if the word itself is meant",
        )),
        text => Ok((text.clone(), item.at)),
    };
    let written = items.iter().map(pattern).collect::<Result<_>>()?;
    Ok(Matcher::Patterns(Arc::new(Patterns::new(written, slips::by_type(items)))))
}
