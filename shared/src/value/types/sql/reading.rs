//! What a text of SQL does, or why that cannot be told.

use std::collections::BTreeSet;

use crate::Text;
use crate::value::types::table::Table;

#[derive(Debug, Default)]
pub(super) struct Reading {
    /// Never `Call`: those are in `calls`.
    pub kinds: BTreeSet<Kind>,
    /// The procedures, and the functions that may do more than read, in lower case.
    pub calls: BTreeSet<Text>,
    pub tables: BTreeSet<Table>,
    /// It reaches tables that it does not name, as `DROP SCHEMA` does.
    pub hides_tables: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Select,
    Insert,
    Update,
    Delete,
    Merge,
    Truncate,
    Create,
    Alter,
    Drop,
    Grant,
    Revoke,
    Begin,
    Commit,
    Rollback,
    Savepoint,
    Lock,
    Explain,
    Show,
    Set,
    Pragma,
    Copy,
    Analyze,
    Vacuum,
    Refresh,
    Comment,
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    Syntax,
    /// Databases differ on where its quotes, comments or numbers end.
    Ambiguous,
    TooComplex,
    /// It runs or stores code that the parser does not see, or reaches outside the database.
    Opaque,
}

impl Kind {
    pub const WORDS: [(&str, Self); 26] = [
        ("select", Self::Select),
        ("insert", Self::Insert),
        ("update", Self::Update),
        ("delete", Self::Delete),
        ("merge", Self::Merge),
        ("truncate", Self::Truncate),
        ("create", Self::Create),
        ("alter", Self::Alter),
        ("drop", Self::Drop),
        ("grant", Self::Grant),
        ("revoke", Self::Revoke),
        ("begin", Self::Begin),
        ("commit", Self::Commit),
        ("rollback", Self::Rollback),
        ("savepoint", Self::Savepoint),
        ("lock", Self::Lock),
        ("explain", Self::Explain),
        ("show", Self::Show),
        ("set", Self::Set),
        ("pragma", Self::Pragma),
        ("copy", Self::Copy),
        ("analyze", Self::Analyze),
        ("vacuum", Self::Vacuum),
        ("refresh", Self::Refresh),
        ("comment", Self::Comment),
        ("call", Self::Call),
    ];

    pub fn named(word: &str) -> Option<Self> {
        Self::WORDS.iter().find(|(name, _)| *name == word).map(|(_, kind)| *kind)
    }
}

impl Unreadable {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Syntax => "It could not be parsed as SQL for PostgreSQL, MySQL or SQLite. Correct or simplify it.",
            Self::Ambiguous => {
                "Databases differ on where its quotes, comments or numbers end. Leave out comments, write a quote in a \
                 string as two quotes, and put a space after a number or a parameter."
            }
            Self::TooComplex => "It is too long or too deeply nested to check. Split it into simpler statements.",
            Self::Opaque => {
                "What it does cannot be told from its text, or it reaches outside the database. Tell the user."
            }
        }
    }
}
