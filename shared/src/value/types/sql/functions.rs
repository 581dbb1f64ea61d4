//! What the built-in functions of PostgreSQL, MySQL and SQLite do.

use std::sync::LazyLock;

use foldhash::HashSet;

/// Functions that change nothing, and read no table that the statement does not name.
static READING: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("reading_functions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
});

/// How the names start of functions that run text as SQL, take a table's name as text, or reach files or other servers.
const OPAQUE: &[&str] = &[
    "connectby",
    "crosstab",
    "cursor_to_xml",
    "database_to_xml",
    "dblink",
    "fsdir",
    "fts3_tokenizer",
    "get_raw_page",
    "lo_export",
    "lo_import",
    "load_extension",
    "load_file",
    "pg_file_",
    "pg_logical_",
    "pg_ls_",
    "pg_read_",
    "pg_stat_file",
    "query_to_xml",
    "readfile",
    "schema_to_xml",
    "sys_eval",
    "sys_exec",
    "table_to_xml",
    "ts_rewrite",
    "ts_stat",
    "writefile",
    "xpath_table",
];

/// How the names start of PostgreSQL's other functions that have one argument and an effect.
const WRITING: &[&str] = &["brin_", "gin_", "lo_close", "lo_creat", "lo_get", "lo_unlink", "nextval", "pg_", "setseed"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Function {
    Reads,
    /// One with an effect, such as `nextval`, or one that is not built in.
    MayWrite,
    Opaque,
}

/// `name` is in lower case, with any schema.
pub(super) fn named(name: &str) -> Function {
    let bare = name.rsplit('.').next().unwrap_or(name);
    if READING.contains(name.strip_prefix("pg_catalog.").unwrap_or(name)) {
        Function::Reads
    } else if bare == "eval" || OPAQUE.iter().any(|start| bare.starts_with(start)) {
        Function::Opaque
    } else {
        Function::MayWrite
    }
}

/// Whether a name after a dot is more likely a built-in function than a column.
pub(super) fn is_unlike_a_column(name: &str) -> bool {
    let starts = |start: &&str| name.starts_with(start);
    WRITING.iter().chain(OPAQUE).any(starts)
}
