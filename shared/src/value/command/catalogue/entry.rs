//! One program or subcommand of the catalogue. `docs/catalogue.md` says what each key means.

use std::sync::Arc;

use super::condition::{Condition, fits};
use super::role::Role;
use crate::Text;
use crate::value::deed::DeedKind;

#[derive(Debug, Default)]
pub struct Entry {
    /// What holds whatever the arguments are.
    pub base: Case,
    pub cases: Vec<Case>,
    /// These hold in its subcommands too.
    pub always: Vec<Case>,
    pub style: Option<Style>,
    pub keys: Vec<(Text, Role)>,
    /// Each with its names, which have spaces between them.
    pub commands: Vec<(Text, Subcommand)>,
    pub dry_run: Condition,
    pub help: Option<Text>,
    pub verbs: bool,
}

/// Finds an entry that ships in the binary, by its place among them.
pub type FindShipped = fn(usize) -> Option<&'static Entry>;

#[derive(Debug)]
pub enum Subcommand {
    Parsed(Box<Entry>),
    /// It is parsed when it is first chosen, since a hook's process needs one of git's dozens.
    Shipped(usize, FindShipped),
}

/// What a command does, and how its operands are read, under some condition.
#[derive(Debug, Default)]
pub struct Case {
    pub when: Option<Condition>,
    pub unless: Condition,
    /// Each with its names, which have spaces between them, and the roles of its values.
    pub options: Vec<(Text, Vec<Role>)>,
    pub does: Vec<Declared>,
    /// `does` replaces the deeds so far.
    pub is_only: bool,
    pub asked_by: Arc<[Text]>,
    pub usual: Vec<Text>,
    pub operands: Option<Operands>,
    pub default: Option<Text>,
    pub recursive: Option<Recursion>,
    pub stdin: Option<Role>,
    pub runs: Option<(Role, Text)>,
    /// Its output names all things of a kind.
    pub lists: bool,
}

/// One deed of `does`.
#[derive(Debug)]
pub struct Declared {
    pub kind: DeedKind,
    pub object: Option<Text>,
    pub is_certain: bool,
}

/// The roles of the operands, by position.
#[derive(Debug, Default)]
pub struct Operands {
    pub first: Vec<Role>,
    pub repeated: Option<Role>,
    pub last: Vec<Role>,
    /// The repeated role was written with `...`, so text in that role is joined.
    pub is_joined: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `-name` is one option, and the same as `--name`.
    Words,
    /// The first argument is a cluster of options, even with no dash.
    Bundled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recursion {
    All,
    /// Hidden files are read only if a filter picks them.
    Visible,
}

impl Entry {
    /// The subcommand that this operand chooses.
    pub fn command(&self, operand: &str) -> Option<&Self> {
        let is_chosen = |names: &str| names.split(' ').any(|name| name != "**" && fits(name, operand));
        self.commands.iter().find(|(names, _)| is_chosen(names))?.1.entry()
    }

    /// The subcommands that may stand after any number of operands.
    pub fn at_any_depth(&self) -> Option<&Self> {
        self.commands.iter().find(|(names, _)| names == "**")?.1.entry()
    }
}

impl Subcommand {
    fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Parsed(entry) => Some(entry.as_ref()),
            Self::Shipped(index, find) => find(*index),
        }
    }
}

impl Operands {
    /// The role of the operand at `index`, among `count`.
    pub fn role(&self, index: usize, count: usize) -> Role {
        let last_start = count.saturating_sub(self.last.len()).max(self.first.len());
        let from_last = || self.last.get(index.checked_sub(last_start)?);
        self.first.get(index).or_else(from_last).copied().or(self.repeated).unwrap_or(Role::Text)
    }
}
