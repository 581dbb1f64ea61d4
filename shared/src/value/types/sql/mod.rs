//! `sql`: statements for PostgreSQL, MySQL or SQLite. Its patterns are kinds of statement.
//!
//! The gate is not told which database it is, so a text does whatever any of them would do with it. `split` finds the
//! statements that each would see, `parse` gives a statement's tree, and `walk` notes what the tree does.

mod functions;
mod grammar;
mod parse;
mod reading;
mod split;
mod walk;
mod words;

use std::sync::Arc;

use self::reading::{Kind, Reading, Unreadable};
use super::definition::{BadPattern, Holds, PartKey, Properties, Separator, TypeDefinition, ValueUse, string};
use super::table::{Table, TableType};
use crate::Text;
use crate::json::Json;
use crate::value::folding::fold_case;
use crate::value::glob::Names;
use crate::value::place::Place;
use crate::value::truth::Truth;

const MAX_SQL_BYTES: usize = 128 << 10;
/// Each text of a list is parsed.
const MAX_TEXTS: usize = 64;

/// An `sql` argument, with what it does.
#[derive(Clone, Debug)]
pub struct Sql {
    text: Text,
    reading: Result<Arc<Reading>, Unreadable>,
}

#[derive(Debug, Default)]
pub(crate) struct SqlPatterns {
    kinds: Vec<Kind>,
    /// From patterns such as `call nextval`.
    functions: Names,
}

pub(crate) struct SqlType;

impl TypeDefinition for SqlType {
    const PROPERTIES: Properties = Properties { max_items: MAX_TEXTS, ..Properties::named("sql") };

    type Value = Sql;
    type Patterns = SqlPatterns;

    fn read(json: &Json, _: &Place) -> Result<Sql, &'static str> {
        let text = string(json)?;
        if text.len() > MAX_SQL_BYTES {
            return Err("must be at most 128 KiB of SQL");
        }
        Ok(Sql { text: text.clone(), reading: read(text).map(Arc::new) })
    }

    fn identity(sql: &Sql) -> Text {
        sql.text.clone()
    }

    fn add_pattern(patterns: &mut SqlPatterns, pattern: &str) -> Result<(), BadPattern> {
        let pattern = fold_case(pattern);
        match pattern.split_whitespace().collect::<Vec<_>>().as_slice() {
            ["call", function] => patterns.functions.add(function)?,
            [word] if let Some(kind) = Kind::named(word) => patterns.kinds.push(kind),
            _ => {
                let kinds = Kind::WORDS.map(|(word, _)| word).join(", ");
                return Err(format!("write one of {kinds}, or `call FUNCTION`; for tables, write {{table: …}}").into());
            }
        }
        Ok(())
    }

    fn judge(patterns: &SqlPatterns, sql: &Sql, _: ValueUse) -> Truth {
        let Ok(reading) = &sql.reading else { return Truth::Unknown };
        let kinds = reading.kinds.iter().map(|kind| patterns.kinds.contains(kind).into());
        let calls = reading.calls.iter().map(|name| {
            // As with a table, a prohibition ignores the schema.
            let bare = name.rsplit('.').next().unwrap_or(name);
            let is_listed = patterns.kinds.contains(&Kind::Call) || patterns.functions.contains(name);
            Truth::by_readings(is_listed, || patterns.functions.contains(bare))
        });
        Truth::agreed(kinds.chain(calls)).unwrap_or(Truth::Unknown)
    }

    fn judged_bytes(sql: &Sql) -> usize {
        sql.text.len()
    }

    fn advice(sql: &Sql) -> Option<&'static str> {
        match &sql.reading {
            Err(why) => Some(why.advice()),
            Ok(reading) if !reading.calls.is_empty() => {
                Some("It calls a function or procedure that may do more than read. If you need that, tell the user.")
            }
            Ok(_) => None,
        }
    }

    fn ends_pattern(separator: &Separator) -> bool {
        separator.text.contains([',', ';'])
    }
}

impl Holds<TableType> for SqlType {
    const KEYS: &[PartKey] = &[PartKey { name: "table", description: "SQL that names matching tables." }];

    /// A text that names no table is a no, so that `SELECT 1` and `COMMIT` meet no prohibition.
    fn judge_parts(sql: &Sql, _: &str, judge_each: impl Fn(&[&Table]) -> Vec<Truth>) -> Truth {
        match &sql.reading {
            Ok(reading) if !reading.hides_tables => {
                Truth::agreed(judge_each(&reading.tables.iter().collect::<Vec<_>>())).unwrap_or(Truth::No)
            }
            _ => Truth::Unknown,
        }
    }
}

fn read(text: &str) -> Result<Reading, Unreadable> {
    let split::Statements { agreed, disputed } = split::statements(text)?;
    let mut reading = Reading::default();
    for statement in &agreed {
        parse::with_tree(statement, |tree| walk::note(tree, &mut reading))?;
    }
    for statement in &disputed {
        let noted = parse::with_tree(statement, |tree| walk::note(tree, &mut reading));
        noted.map_err(|why| if why == Unreadable::Syntax { Unreadable::Ambiguous } else { why })?;
    }
    Ok(reading)
}
