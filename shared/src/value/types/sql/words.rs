//! Words that one database reads as code, and another as a name or a comment.

use super::functions::is_unlike_a_column;

/// Without one of these or punctuation, words cannot add a table or a kind to the statement that they stand in.
const CLAUSE_WORDS: &[&str] = &[
    "delete",
    "from",
    "insert",
    "into",
    "join",
    "replace",
    "select",
    "share",
    "straight_join",
    "table",
    "update",
    "using",
];
/// They need more than prose to matter, except that SQLite reads `1 IN orders` as a query of that table.
const JOINING_WORDS: &[&str] = &["except", "for", "in", "intersect", "union"];

/// What MySQL takes between a statement's first word and its table.
const MODIFIERS: [(&str, &[&str]); 4] = [
    ("delete", &["ignore", "low_priority", "quick"]),
    ("insert", &["delayed", "high_priority", "ignore", "low_priority"]),
    ("replace", &["delayed", "low_priority"]),
    ("update", &["ignore", "low_priority"]),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Database {
    Postgres,
    MySql,
    Sqlite,
}

pub(super) fn in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// What follows the words that the text starts with. `None` if they would matter as code.
pub(super) fn after_prose(text: &str, database: Database) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || " \t_.:!?".contains(c));
    let prose = text.get(..text.len() - rest.len())?.to_ascii_lowercase();
    let matters = |word: &str| {
        CLAUSE_WORDS.contains(&word) || hides_keyword_in_number(word) || (word == "in" && database == Database::Sqlite)
    };
    // PostgreSQL reads `p.pg_terminate_backend` as a call, also if the name is on the next line.
    let may_call = |after_dot: &str| {
        let name = if after_dot.trim_ascii().is_empty() { rest } else { after_dot }.trim_ascii_start();
        name.starts_with('"') || is_unlike_a_column(&first_word(name).to_ascii_lowercase())
    };
    let calls = database == Database::Postgres && {
        let mut dots = prose.match_indices('.');
        dots.any(|(at, _)| may_call(prose.get(at + 1..).unwrap_or_default()))
    };
    (!calls && !prose.split(|c| !in_word(c)).any(matters)).then_some(rest)
}

/// Whether some database reads this as a number or a parameter and then a keyword, as in `1e0from` or `$1into`.
pub(super) fn hides_keyword_in_number(word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    if let Some(parameter) = word.strip_prefix('$') {
        return parameter.starts_with(is_digit) && parameter.contains(char::is_alphabetic);
    }
    // A name in MySQL may start with a digit, as `2fa_login` does.
    let is_number =
        |start: &str| !start.ends_with('_') && start.chars().all(|c| c.is_ascii_hexdigit() || "xo_".contains(c));
    let ends_in_keyword = |part: &str| keywords().any(|keyword| part.strip_suffix(keyword).is_some_and(is_number));
    word.starts_with(is_digit) && word.to_ascii_lowercase().split('.').any(ends_in_keyword)
}

/// Whether `rest` ends a driver's placeholder and goes on with a keyword, as in `%sfrom` or `%(id)s.from`.
pub(super) fn hides_keyword_in_placeholder(before: &str, rest: &str) -> bool {
    let after = rest.strip_prefix('s').filter(|_| before.ends_with(['%', ')']));
    let word = after.map(|after| first_word(after.strip_prefix('.').unwrap_or(after)));
    word.is_some_and(|word| keywords().any(|keyword| word.eq_ignore_ascii_case(keyword)))
}

/// Whether `word` only says how the statement that `before` starts is run. A grammar would take it for the table.
pub(super) fn is_modifier(before: &str, word: &str, database: Database) -> bool {
    let previous = before.trim_ascii_end().rsplit(|c| !in_word(c)).next().unwrap_or_default();
    MODIFIERS.iter().any(|(verb, modifiers)| {
        // Elsewhere, `UPDATE ignore t` changes a table of that name.
        previous.eq_ignore_ascii_case(verb)
            && (database == Database::MySql || *verb != "update")
            && modifiers.iter().any(|modifier| word.eq_ignore_ascii_case(modifier))
    })
}

fn keywords() -> impl Iterator<Item = &'static str> {
    CLAUSE_WORDS.iter().chain(JOINING_WORDS).copied()
}

fn first_word(text: &str) -> &str {
    text.split(|c| !in_word(c)).next().unwrap_or_default()
}
