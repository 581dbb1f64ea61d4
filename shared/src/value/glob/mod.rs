//! Globs over plain text, alone and in sets.

mod automaton;
mod syntax;

use std::sync::Arc;

use foldhash::HashSet;

use self::automaton::Automaton;
pub(crate) use self::syntax::BadGlob;
use self::syntax::{MAX_BRACES, MAX_GLOB_BYTES, tokens};
use super::folding::fold_case;
use crate::Text;

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A clone shares what was compiled.
#[derive(Clone, Debug)]
pub(crate) enum Glob {
    Literal(Text),
    /// The text around each `*`. Most globs use nothing else, and so need no automaton.
    Stars(Arc<[Text]>),
    Full(Arc<Automaton>),
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, BadGlob> {
        if !is_glob(text) {
            return Ok(Self::Literal(text.into()));
        }
        if text.len() > MAX_GLOB_BYTES || text.matches('{').count() > MAX_BRACES {
            return Err(BadGlob::TooLarge);
        }
        if !text.contains(['?', '[', '{', '\\']) {
            return Ok(Self::Stars(text.split('*').map(Text::from).collect()));
        }
        Ok(Self::Full(Arc::new(Automaton::new(&tokens(text)?))))
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == text,
            Self::Stars(parts) => after_parts(parts, text).is_some(),
            Self::Full(automaton) => automaton.matches(text),
        }
    }
}

fn after_parts<'a>(parts: &[Text], text: &'a str) -> Option<&'a str> {
    let [first, middle @ .., last] = parts else { return None };
    let rest = if first.is_empty() { text } else { text.strip_prefix(first.as_str())? };
    let inner = if last.is_empty() { rest } else { rest.strip_suffix(last.as_str())? };
    middle.iter().try_fold(inner, |rest, part| Some(rest.split_once(part.as_str())?.1))
}

/// Names and globs, such as a role's tools.
#[derive(Clone, Debug, Default)]
pub struct Names {
    literals: HashSet<Text>,
    globs: Vec<Glob>,
    written: Vec<Text>,
}

impl Names {
    /// Whether it is one of the names, or matches one of the globs.
    pub fn contains(&self, name: &str) -> bool {
        self.literals.contains(name) || self.globs.iter().any(|glob| glob.matches(name))
    }

    /// As the policy gave them.
    pub fn written(&self) -> &[Text] {
        &self.written
    }

    pub(crate) fn add(&mut self, text: &str) -> Result<(), BadGlob> {
        match Glob::new(text)? {
            Glob::Literal(literal) => drop(self.literals.insert(literal)),
            glob => self.globs.push(glob),
        }
        self.written.push(text.into());
        Ok(())
    }
}

pub(crate) fn is_glob(text: &str) -> bool {
    text.contains(SPECIAL)
}

/// False only if no text can match both globs, going by how each begins and ends.
pub(crate) fn may_overlap(left: &str, right: &str) -> bool {
    let [(left_start, left_end), (right_start, right_end)] = [left, right].map(fixed_ends);
    (left_start.starts_with(right_start) || right_start.starts_with(left_start))
        && (left_end.ends_with(right_end) || right_end.ends_with(left_end))
}

/// False only if a glob that a caller sent cannot name `name`, in any case. Nothing is compiled.
pub(crate) fn may_expand_to(glob: &str, name: &str) -> bool {
    let (glob, name) = (fold_case(glob), fold_case(name));
    let (start, end) = fixed_ends(&glob);
    is_glob(&glob) && name.starts_with(start) && name.ends_with(end)
}

fn fixed_ends(glob: &str) -> (&str, &str) {
    let start = glob.split(SPECIAL).next().unwrap_or_default();
    (start, glob.rsplit(['*', '?', ']', '}', '\\']).next().unwrap_or_default())
}
