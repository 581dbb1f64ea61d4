//! Compiles matchers and the sets that name them, and checks each against the type that it is used with.

use std::sync::Arc;

use foldhash::HashMap;

use crate::Text;
use crate::matcher::{Matcher, Patterns};
use crate::policy::compiled::{FieldTest, Kinds, Set, Sets};
use crate::policy::keys::matcher_keys;
use crate::policy::syntax::{Items, MapEntry, Node, NodeContent, PatternSource, Position, Result, SourceFile, quoted};
use crate::protocol::PolicyLine;
use crate::value::{ArgType, JsonForm, Parts};

const MAX_MATCHER_DEPTH: usize = 32;

/// What compiling any part of a policy, or of a request, needs. It notes the kinds that matchers and targets use.
pub(super) struct Compiler<'a> {
    compiling: Compiling<'a>,
    sets: &'a Sets,
    kinds: Kinds,
}

/// What is being compiled.
#[derive(Clone, Copy)]
pub(super) enum Compiling<'a> {
    Files(&'a [SourceFile]),
    /// A request under a policy with these kinds.
    Request(&'a Kinds),
}

/// A matcher that has yet to be checked against a type, with what the errors of that check point at.
pub(super) struct WrittenMatcher {
    pub matcher: Matcher,
    at: Position,
    /// Of the patterns that it leads to, which may be a set's.
    source: Arc<PatternSource>,
}

impl<'a> Compiler<'a> {
    pub fn new(compiling: Compiling<'a>, sets: &'a Sets) -> Self {
        Self { compiling, sets, kinds: Kinds::default() }
    }

    /// A request has none.
    pub fn files(&self) -> Option<&'a [SourceFile]> {
        match self.compiling {
            Compiling::Files(files) => Some(files),
            Compiling::Request(_) => None,
        }
    }

    pub fn line(&self, at: Position) -> PolicyLine {
        PolicyLine { file: at.file_name(self.files().unwrap_or_default()), line: at.line }
    }

    /// For a part that a request may hold too.
    pub fn line_if_any(&self, at: Position) -> Option<PolicyLine> {
        self.files().map(|_| self.line(at))
    }

    pub fn matcher(&self, node: &Node) -> Result<WrittenMatcher> {
        matcher(node, self.sets)
    }

    /// A matcher under an `if`, which judges a value of this type.
    pub fn if_matcher(&mut self, node: &Node, arg_type: ArgType) -> Result<Matcher> {
        let written = self.matcher(node)?;
        if written.matcher.kind().is_some() {
            return Err(node.at.problem("`if` cannot refer to a kind", "list the values, or name a set"));
        }
        self.check(&written, arg_type)?;
        Ok(written.matcher)
    }

    /// What a field of a result must match. Patterns judge it as `read_as`.
    pub fn field_test(&mut self, entry: &MapEntry, read_as: ArgType) -> Result<FieldTest> {
        let written = self.matcher(&entry.value)?;
        if written.matcher.kind().is_some() {
            let cause = "a matcher on a result cannot refer to a kind";
            return Err(entry.value.at.problem(cause, "list the values, or name a set"));
        }
        let is_numeric = written.matcher.compares_numbers();
        self.check(&written, if is_numeric { ArgType::Money } else { ArgType::Text })?;
        let read_as = if is_numeric { ArgType::Money } else { read_as };
        Ok(FieldTest { path: entry.key.clone(), matcher: written.matcher, read_as })
    }

    /// Refuses a matcher that could never be compared with this type.
    pub fn check(&mut self, written: &WrittenMatcher, arg_type: ArgType) -> Result<()> {
        self.check_within(written, &written.matcher, arg_type)
    }

    fn check_within(&mut self, written: &WrittenMatcher, matcher: &Matcher, arg_type: ArgType) -> Result<()> {
        match matcher {
            Matcher::Set(_, inner) | Matcher::Not(inner) => self.check_within(written, inner, arg_type),
            Matcher::Patterns(patterns) => self.check_patterns(written, patterns, arg_type),
            Matcher::Over(_) | Matcher::Under(_) if matches!(arg_type.form(), JsonForm::Number | JsonForm::Any) => {
                Ok(())
            }
            Matcher::Over(_) | Matcher::Under(_) => Err(written.at.problem(
                format!("`over` and `under` compare numbers, and this argument's type is {arg_type}"),
                "make it integer, number or money",
            )),
            Matcher::Holds(inner) if arg_type == ArgType::Path && inner.patterns().is_some() => {
                self.check_within(written, inner, arg_type)
            }
            Matcher::Holds(_) if arg_type == ArgType::Path => {
                Err(written.at.problem("`holds` takes patterns, or a set of them", "put any `not` outside it"))
            }
            Matcher::Holds(_) => Err(written.at.problem(
                format!("`holds` compares paths, and this value's type is {arg_type}"),
                "give the patterns directly, without {holds: …}",
            )),
            Matcher::Known(kind) => {
                self.declare_kind(kind, arg_type);
                Ok(())
            }
            Matcher::Parts { parts, inner, .. } if parts.holder == arg_type => {
                self.check_within(written, inner, parts.arg_type)
            }
            Matcher::Parts { parts: Parts { holder, keys, .. }, key, .. } => {
                let key = keys.first().map_or(*key, |first| first.name);
                Err(written.at.problem(
                    format!("`{key}` looks inside a {holder}, and this argument's type is {arg_type}"),
                    format!("give the patterns directly, without {{{key}: …}}"),
                ))
            }
        }
    }

    fn check_patterns(&self, written: &WrittenMatcher, patterns: &Patterns, arg_type: ArgType) -> Result<()> {
        if let Some(slip) = written.source.slip_as(arg_type) {
            return Err(slip.clone());
        }
        let Err(error) = patterns.typed(arg_type) else { return Ok(()) };
        let (at, used_at) = (written.source.position(error.index), written.at);
        let elsewhere = self.files().filter(|_| (at.file, at.line) != (used_at.file, used_at.line));
        let used = elsewhere.map(|files| format!(" ({})", used_at.seen_from(at, files))).unwrap_or_default();
        Err(at.problem(format!("{} is not a pattern for type {arg_type}{used}", quoted(&error.pattern)), &error.why))
    }

    pub fn declare_kind(&mut self, kind: &Text, used_as: ArgType) {
        let types = self.kinds.entry(kind.clone()).or_default();
        if !types.contains(&used_as) {
            types.push(used_as);
        }
    }

    /// A request cannot declare a kind: sessions keep known values only as the types that the policy uses.
    pub fn refuse_new_kinds(&self, at: Position) -> Result<()> {
        let Compiling::Request(of_policy) = self.compiling else { return Ok(()) };
        for (kind, types) in &self.kinds {
            let declared = declared_kind(of_policy, kind, at)?;
            if let Some(other) = types.iter().find(|used| !declared.contains(used)) {
                let cause = format!("the policy never uses the kind {} as type {other}", quoted(kind));
                return Err(at.problem(cause, "list the values instead"));
            }
        }
        Ok(())
    }

    /// Those that were met. One that only an unused set names has no types.
    pub fn take_kinds(&mut self) -> Kinds {
        let mut kinds = std::mem::take(&mut self.kinds);
        for kind in self.sets.values().filter_map(|set| set.matcher.kind()) {
            kinds.entry(kind.clone()).or_default();
        }
        kinds
    }
}

/// The types of the arguments that use a kind. Something must declare it.
pub(super) fn declared_kind<'a>(kinds: &'a Kinds, kind: &str, at: Position) -> Result<&'a [ArgType]> {
    let otherwise = "declare it with an argument's `target`, or with {known: KIND}";
    let types = kinds.get(kind).map(Vec::as_slice);
    types.ok_or_else(|| at.unknown("kind", kind, kinds.keys().map(Text::as_str), otherwise))
}

/// Sets may name each other in any order, so each is compiled after the one that it names.
pub(super) fn sets(entries: &[MapEntry]) -> Result<Sets> {
    let by_name: HashMap<&str, &MapEntry> = entries.iter().map(|entry| (entry.key.as_str(), entry)).collect();
    let pending = Set { matcher: Arc::new(Matcher::Patterns(Arc::default())), source: Arc::default() };
    let mut sets: Sets = entries.iter().map(|entry| (entry.key.clone(), pending.clone())).collect();
    for entry in entries {
        if !is_word(&entry.key) {
            let advice = "start with a letter, and use only letters, digits, `_` and `-`";
            return Err(entry.at.problem(format!("{} cannot be a set's name", quoted(&entry.key)), advice));
        }
        let named = |entry: &&MapEntry| by_name.get(named_set(&entry.value)?).copied();
        let chain: Vec<&MapEntry> = std::iter::successors(Some(entry), named).take(MAX_MATCHER_DEPTH + 1).collect();
        if let Some(last) = chain.get(MAX_MATCHER_DEPTH) {
            let cause = format!("the set {} leads back to itself, or through too many others", quoted(&last.key));
            return Err(last.at.problem(cause, "give one of these sets a list of patterns"));
        }
        for link in chain.iter().rev() {
            if sets.get(&link.key).is_some_and(|set| Arc::ptr_eq(&set.matcher, &pending.matcher)) {
                let WrittenMatcher { matcher, source, .. } = matcher(&link.value, &sets)?;
                sets.insert(link.key.clone(), Set { matcher: Arc::new(matcher), source });
            }
        }
    }
    Ok(sets)
}

fn matcher(node: &Node, sets: &Sets) -> Result<WrittenMatcher> {
    if matches!(node.content, NodeContent::Mapping(_)) {
        return keyed_matcher(node, sets);
    }
    let items = Items::Patterns.read(node)?;
    if let Some(name) = named_set(node).filter(|_| !node.is_null()) {
        let otherwise = format!("write [{name}] for the word itself");
        let unknown = || node.at.unknown("set", name, sets.keys().map(Text::as_str), &otherwise);
        let Set { matcher, source } = sets.get(name).ok_or_else(unknown)?.clone();
        return Ok(WrittenMatcher { matcher: Matcher::Set(name.into(), matcher), at: node.at, source });
    }
    let pattern = |item: &Node| match item.text()? {
        text if sets.contains_key(text) => Err(item.at.problem(
            format!("{} is a set, and a list holds only patterns", quoted(text)),
            "name the set without brackets, or rename it if the word itself is meant",
        )),
        text => Ok(text.clone()),
    };
    let patterns = Patterns::new(items.iter().map(pattern).collect::<Result<_>>()?);
    let source = Arc::new(PatternSource::of(items));
    Ok(WrittenMatcher { matcher: Matcher::Patterns(Arc::new(patterns)), at: node.at, source })
}

fn keyed_matcher(node: &Node, sets: &Sets) -> Result<WrittenMatcher> {
    let keys = matcher_keys().map(|key| key.name);
    let entries = node.entries_among("a matcher", keys.clone())?;
    let [MapEntry { key, value, .. }] = entries else {
        let advice = format!("give exactly one of: {}", keys.collect::<Vec<_>>().join(", "));
        return Err(node.at.problem(format!("a matcher has one key, and this has {}", entries.len()), advice));
    };
    let alone = |matcher| Ok(WrittenMatcher { matcher, at: node.at, source: Arc::default() });
    let around = |wrap: &dyn Fn(Arc<Matcher>) -> Matcher| {
        let inner = matcher(value, sets)?;
        Ok(WrittenMatcher { matcher: wrap(Arc::new(inner.matcher)), at: node.at, source: inner.source })
    };
    match key.as_str() {
        key if let Some((parts, key)) = Parts::with_key(key) => around(&|inner| Matcher::Parts { parts, key, inner }),
        "not" => around(&Matcher::Not),
        "holds" => around(&Matcher::Holds),
        "over" => alone(Matcher::Over(value.decimal()?)),
        "under" => alone(Matcher::Under(value.decimal()?)),
        _ => alone(Matcher::Known(value.name()?)),
    }
}

/// The set that a matcher leads to, if any.
fn named_set(node: &Node) -> Option<&str> {
    match &node.content {
        NodeContent::Scalar { text, .. } => (is_word(text) && node.as_boolean().is_none()).then_some(text),
        NodeContent::Mapping(entries) => {
            let wraps = |key: &str| matches!(key, "not" | "holds") || Parts::with_key(key).is_some();
            named_set(&entries.first().filter(|it| wraps(&it.key))?.value)
        }
        NodeContent::List(_) => None,
    }
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
