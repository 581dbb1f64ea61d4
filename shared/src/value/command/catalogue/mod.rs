//! The catalogue of programs: what each makes of its options and operands. The entries are in `shared/catalogue`.

mod condition;
mod entry;
mod parse;
mod role;
mod yaml;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub(super) use self::condition::{Condition, Position, Term, fits};
pub(super) use self::entry::{Case, Declared, Entry, Operands, Recursion, Style};
pub use self::parse::BadEntry;
pub(super) use self::role::Role;
pub(super) use self::yaml::read as read_yaml;
use crate::Text;
use crate::json::Json;

// From the build script: `VERSION`, the JSON of the `COUNT` `ENTRIES`, and the place among them of each of the sorted
// `NAMES`, and of the `PREFIXES`, which end in `*`. Each text is a span of `TEXT`: in a table of `&str`, the loader
// would write every address at every start.
include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

/// Where a text starts and ends in `TEXT`.
type Span = (usize, usize);

static PARSED: [OnceLock<Option<Box<Entry>>>; COUNT] = [const { OnceLock::new() }; COUNT];

/// The entries that ship in the binary, under those that were added.
#[derive(Clone, Debug, Default)]
pub(super) struct Catalogue {
    added: HashMap<Text, Arc<Entry>>,
    added_prefixes: Vec<(Text, Arc<Entry>)>,
}

impl Catalogue {
    /// `names` has spaces between them.
    pub fn add(&mut self, names: &str, entry: &Json) -> Result<(), BadEntry> {
        let entry = Arc::new(parse::entry(entry, true, None)?);
        if names.trim().is_empty() {
            return Err(BadEntry::new("an entry needs the name of its program"));
        }
        for name in names.split_whitespace() {
            if name.contains('/') || name.trim_end_matches('*').contains('*') {
                return Err(BadEntry::new(format!("`{name}` must be a base name, with a `*` only at its end")));
            }
            if self.added.insert(name.into(), entry.clone()).is_some() {
                return Err(BadEntry::new(format!("`{name}` has an entry already")));
            }
            if name.ends_with('*') {
                self.added_prefixes.push((name.into(), entry.clone()));
            }
        }
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<&Entry> {
        let added_prefix = || self.added_prefixes.iter().find(|(prefix, _)| fits(prefix, name));
        let prefix = || PREFIXES.iter().find(|(prefix, _)| fits(text(*prefix), name));
        let exact = || NAMES.get(NAMES.binary_search_by_key(&name, |(name, _)| text(*name)).ok()?);
        (self.added.get(name).map(Arc::as_ref))
            .or_else(|| added_prefix().map(|(_, entry)| entry.as_ref()))
            .or_else(|| built_in(exact().or_else(prefix)?.1))
    }

    /// Whether an entry of this name, which may end in `*`, would hide one that ships in the binary.
    pub fn ships(name: &str) -> bool {
        NAMES
            .iter()
            .chain(PREFIXES)
            .map(|(span, _)| text(*span))
            .any(|shipped| fits(name, shipped) || fits(shipped, name))
    }
}

fn text((start, end): Span) -> &'static str {
    TEXT.get(start..end).unwrap_or_default()
}

/// A test runs every example against these.
fn built_in(index: usize) -> Option<&'static Entry> {
    let parse =
        || parse::entry(&Json::parse(text(*ENTRIES.get(index)?)).ok()?, true, Some(built_in)).ok().map(Box::new);
    PARSED.get(index)?.get_or_init(parse).as_deref()
}
