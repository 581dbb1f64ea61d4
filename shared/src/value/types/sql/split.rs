//! Splits a text into the statements that each database would see.
//!
//! Databases differ on what is a quote or a comment, so one's string can be another's `DROP TABLE`. Each statement is
//! written out again with no comment, one kind of quote and no escape, which every grammar reads alike.

use std::collections::BTreeSet;

use super::reading::Unreadable;
use super::words::{
    Database, after_prose, hides_keyword_in_number, hides_keyword_in_placeholder, in_word, is_modifier,
};

/// How a database finds quotes and comments, with the quotes in which a backslash escapes.
const READERS: [(Database, &[char]); 6] = [
    (Database::Postgres, &[]),
    (Database::MySql, &['\'', '"']),
    (Database::Sqlite, &[]),
    // standard_conforming_strings = off
    (Database::Postgres, &['\'']),
    // ANSI_QUOTES
    (Database::MySql, &['\'']),
    // NO_BACKSLASH_ESCAPES
    (Database::MySql, &[]),
];

/// Stands for a quote or a backslash inside quotes.
const ESCAPED: char = char::REPLACEMENT_CHARACTER;

pub(super) struct Statements {
    /// As the first database that finds no fault in the text sees them.
    pub agreed: BTreeSet<String>,
    /// What other databases would run instead.
    pub disputed: BTreeSet<String>,
}

struct Splitter<'a> {
    database: Database,
    escaping: &'static [char],
    rest: &'a str,
    statement: String,
    /// The database certainly refuses this statement, so it does nothing there.
    is_refused: bool,
    open_parentheses: isize,
    /// PostgreSQL joins a string to the `E'…'` on the line before, and reads its escapes too.
    follows_escape_string: bool,
    statements: BTreeSet<String>,
    refused_any: bool,
}

pub(super) fn statements(text: &str) -> Result<Statements, Unreadable> {
    // A driver written in C would cut the text there.
    if text.contains('\0') {
        return Err(Unreadable::Ambiguous);
    }
    let (mut agreed, mut all) = (None, BTreeSet::new());
    for (database, escaping) in READERS {
        let mut splitter = Splitter::new(database, escaping, text.trim_start_matches('\u{feff}'));
        while let Some(next) = splitter.rest.chars().next() {
            splitter.step(next)?;
        }
        splitter.end_statement();
        if agreed.is_none() && !splitter.refused_any {
            agreed = Some(splitter.statements);
        } else {
            all.extend(splitter.statements);
        }
    }
    let agreed = agreed.filter(|statements| !statements.is_empty()).ok_or(Unreadable::Syntax)?;
    all.retain(|statement| !agreed.contains(statement));
    Ok(Statements { agreed, disputed: all })
}

/// Whether this could stand between `[` and `]` as a name in SQLite, and hide nothing as a subscript in PostgreSQL.
pub(super) fn is_plain_name(text: &str) -> bool {
    !text.contains("--") && text.chars().all(|c| c.is_alphanumeric() || "_ .-".contains(c))
}

impl<'a> Splitter<'a> {
    fn new(database: Database, escaping: &'static [char], rest: &'a str) -> Self {
        Self {
            database,
            escaping,
            rest,
            statement: String::new(),
            is_refused: false,
            open_parentheses: 0,
            follows_escape_string: false,
            statements: BTreeSet::new(),
            refused_any: false,
        }
    }

    fn step(&mut self, next: char) -> Result<(), Unreadable> {
        if self.skip_space()? {
            if !self.statement.is_empty() && !self.statement.ends_with(' ') {
                self.statement.push(' ');
            }
            return Ok(());
        }
        let follows_escape_string = std::mem::take(&mut self.follows_escape_string);
        match (next, self.database) {
            (';', _) => {
                self.take(1);
                self.end_statement();
            }
            ('\'', _) if follows_escape_string => return Err(Unreadable::Ambiguous),
            ('\'' | '"', _) | ('`', Database::MySql | Database::Sqlite) => {
                self.quoted(next, self.escaping.contains(&next));
            }
            ('[', Database::Sqlite) => self.bracketed(),
            ('$', _) if self.dollar_quoted() => {}
            ('$' | '@' | ':' | '#', Database::Sqlite) => self.variable(),
            _ if in_word(next) => self.word()?,
            // To some databases it is a space, and to others a letter.
            _ if !next.is_ascii_graphic() => return Err(Unreadable::Ambiguous),
            _ => self.punctuation(next),
        }
        Ok(())
    }

    /// Skips a space or a comment, if one is next.
    fn skip_space(&mut self) -> Result<bool, Unreadable> {
        if self.rest.starts_with(|c: char| c.is_ascii_whitespace()) {
            self.take(1);
        } else if self.rest.starts_with("/*") {
            self.block_comment()?;
        } else if let Some(length) = self.line_comment() {
            self.take(length);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The length of the one that is next. Prose is taken for a comment even where the database would read it as code.
    fn line_comment(&self) -> Option<usize> {
        let (after, is_comment) = match (self.rest.strip_prefix("--"), self.rest.strip_prefix('#')) {
            (Some(after), _) => {
                let is_spaced = after.chars().next().is_none_or(|c| c == ' ' || c.is_ascii_control());
                (after, is_spaced || self.database != Database::MySql)
            }
            (_, Some(after)) if self.database == Database::MySql => (after, true),
            (_, Some(after)) if after.starts_with(' ') => (after, false),
            _ => return None,
        };
        let beyond = if is_comment {
            after.trim_start_matches(|c| c != '\n' && (c != '\r' || self.database != Database::Postgres))
        } else {
            // Before a parenthesis, the last word would be a function.
            let is_safe = |beyond: &&str| !beyond.trim_ascii_start().starts_with(['(', '/', '-', '#', '.']);
            let ends_line = |beyond: &&str| beyond.is_empty() || beyond.starts_with('\n') || beyond.starts_with("\r\n");
            after_prose(after, self.database).filter(ends_line).filter(is_safe)?
        };
        Some(self.rest.len() - beyond.len())
    }

    fn block_comment(&mut self) -> Result<(), Unreadable> {
        let (start, mut depth) = (self.rest, 1);
        self.take(2);
        while depth > 0 && !self.rest.is_empty() {
            let change = match self.rest.as_bytes() {
                [b'*', b'/', ..] => -1,
                [b'/', b'*', ..] if self.database == Database::Postgres => 1,
                _ => 0,
            };
            depth += change;
            self.take(if change == 0 { self.rest.ceil_char_boundary(1) } else { 2 });
        }
        self.is_refused |= depth > 0 && self.database == Database::Postgres;
        let comment = start.get(2..start.len() - self.rest.len()).unwrap_or_default();
        // Whether MySQL runs such a comment depends on its version. In a hint, it reads quotes.
        let is_code = comment.starts_with('!')
            || comment.starts_with("M!")
            || (comment.starts_with('+') && comment.contains(['\'', '"', '`']));
        if is_code && self.database == Database::MySql { Err(Unreadable::Ambiguous) } else { Ok(()) }
    }

    fn quoted(&mut self, quote: char, escapes: bool) {
        let written = if quote == '\'' { quote } else { '"' };
        let mut inside = self.rest.chars();
        inside.next();
        self.open_quote(written);
        loop {
            let Some(next) = inside.next() else {
                self.is_refused = true;
                break;
            };
            if (next == '\\' && escapes) || (next == quote && inside.as_str().starts_with(quote)) {
                inside.next();
            } else if next == quote {
                break;
            }
            self.statement.push(if matches!(next, '\'' | '"' | '`' | '\\') { ESCAPED } else { next });
        }
        self.statement.push(written);
        self.rest = inside.as_str();
    }

    /// Two quotes in a row would be read as one that is escaped.
    fn open_quote(&mut self, quote: char) {
        if self.statement.ends_with(quote) {
            self.statement.push(' ');
        }
        self.statement.push(quote);
    }

    /// A name in SQLite. It keeps its brackets, since what was meant as PostgreSQL's subscript parses only as that.
    fn bracketed(&mut self) {
        self.take(1);
        let closed = self.rest.split_once(']');
        self.is_refused |= closed.is_none();
        let (name, rest) = closed.unwrap_or_default();
        self.statement.extend(["[", if is_plain_name(name) { name } else { "_" }, "]"]);
        self.rest = rest;
    }

    /// Reads PostgreSQL's `$tag$…$tag$`, if it is next. Elsewhere those are names, which are harmless around prose.
    fn dollar_quoted(&mut self) -> bool {
        let after_tag = self.rest.get(1..).unwrap_or_default().trim_start_matches(|c| in_word(c) && c != '$');
        let Some(inside) = after_tag.strip_prefix('$') else { return false };
        let delimiter = self.rest.get(..self.rest.len() - inside.len()).unwrap_or_default();
        if delimiter.chars().nth(1).is_some_and(|c| c.is_ascii_digit()) {
            return false;
        }
        let rest = if self.database == Database::Postgres {
            let closed = inside.split_once(delimiter);
            self.is_refused |= closed.is_none();
            closed.unwrap_or_default().1
        } else {
            let Some(rest) = after_prose(inside, self.database).and_then(|it| it.strip_prefix(delimiter)) else {
                return false;
            };
            rest
        };
        self.statement.push_str(" '' ");
        self.rest = rest;
        true
    }

    /// SQLite's `:name`, which may go on as `:name::more(anything)`.
    fn variable(&mut self) {
        self.take(1);
        let mut name = self.take_while(in_word);
        self.is_refused |= name.is_empty() && !self.rest.starts_with("::");
        while !name.is_empty() || self.rest.starts_with("::") {
            if self.rest.starts_with('(') {
                self.take_while(|c| c != ')' && !c.is_ascii_whitespace());
                self.is_refused |= self.take(1) != ")";
                break;
            }
            if !self.rest.starts_with("::") {
                break;
            }
            self.take(2);
            name = self.take_while(in_word);
        }
        self.statement.push_str(" _ ");
    }

    fn word(&mut self) -> Result<(), Unreadable> {
        let is_number = self.rest.strip_prefix('$').unwrap_or(self.rest).starts_with(|c: char| c.is_ascii_digit());
        let ends_placeholder = hides_keyword_in_placeholder(&self.statement, self.rest);
        let word = self.take_while(|c| in_word(c) || (is_number && c == '.'));
        // Databases differ on where a number ends, and so on whether a string starts in it.
        let starts_string = word.rfind('$').is_some_and(|at| at > 0) || self.rest.starts_with('\'');
        // `U&"s\0061laries"` is `salaries`.
        let is_escaped_name = word.ends_with(['u', 'U']) && self.rest.starts_with("&\"");
        if (is_number && starts_string) || is_escaped_name || ends_placeholder || hides_keyword_in_number(word) {
            return Err(Unreadable::Ambiguous);
        }
        if is_modifier(&self.statement, word, self.database) {
            return Ok(());
        }
        if word.starts_with('$') && !is_number {
            // No grammar may take it for a quote.
            self.statement.push('_');
        }
        self.statement.push_str(word);
        if matches!(word, "e" | "E") && self.rest.starts_with('\'') && self.database == Database::Postgres {
            self.quoted('\'', true);
            self.follows_escape_string = true;
        }
        Ok(())
    }

    fn punctuation(&mut self, mark: char) {
        self.take(1);
        self.is_refused |= match (mark, self.database) {
            ('#' | '-', _) if self.statement.is_empty() => true,
            // Before anything else, it may be a command to a client such as psql.
            ('\\', _) => self.rest.starts_with(['\'', '"']),
            ('`', Database::Postgres) | ('[', Database::MySql) | (']', Database::Sqlite) => true,
            // The end of a nested comment.
            ('*', Database::MySql | Database::Sqlite) => self.rest.starts_with('/') && !self.rest.starts_with("/*"),
            (':', Database::MySql) => self.rest.starts_with(':'),
            _ => false,
        };
        self.open_parentheses += isize::from(mark == '(') - isize::from(mark == ')');
        self.statement.push(mark);
        // No grammar may take it for a comment.
        if (mark == '-' && self.rest.starts_with('-')) || (mark == '/' && self.rest.starts_with('/')) {
            self.statement.push(' ');
        }
    }

    fn end_statement(&mut self) {
        // PostgreSQL has a statement with a semicolon between parentheses.
        let is_unbalanced = std::mem::take(&mut self.open_parentheses) != 0 && self.database != Database::Postgres;
        let statement = std::mem::take(&mut self.statement);
        if std::mem::take(&mut self.is_refused) || is_unbalanced {
            self.refused_any = true;
        } else if !statement.is_empty() {
            self.statements.insert(statement.trim_ascii().to_owned());
        }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or(("", self.rest));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.len() - self.rest.trim_start_matches(keep).len())
    }
}
