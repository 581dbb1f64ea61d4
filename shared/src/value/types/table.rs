//! `table`: the name of a database table, with or without its schema.

use super::definition::{BadPattern, Properties, Separator, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::folding::fold_case;
use crate::value::glob::Glob;
use crate::value::place::Place;
use crate::value::truth::Truth;

/// PostgreSQL ignores the rest of a name.
const MAX_NAME_BYTES: usize = 63;

/// The parts of a table's name, without their quotes. The table's own is the last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Table(pub(super) Vec<Text>);

impl Table {
    /// What every spelling of one table has in common. Tables of one name in two schemas have it in common too.
    pub(crate) fn loose_name(&self) -> Text {
        let name = self.0.last().map_or("", Text::as_str);
        fold_case(name.get(..name.floor_char_boundary(MAX_NAME_BYTES)).unwrap_or(name)).into()
    }
}

#[derive(Debug)]
pub(crate) struct TablePattern {
    parts: Vec<Glob>,
    folded_name: Glob,
    /// Only for a pattern such as `hr.*`, which would match every table if its schema were ignored.
    folded_schema: Option<Glob>,
}

pub(crate) struct TableType;

impl TypeDefinition for TableType {
    const PROPERTIES: Properties = Properties::named("table");

    type Value = Table;
    type Patterns = Vec<TablePattern>;

    /// A tool may paste the name into a statement, so it can hold nothing that SQL gives a meaning.
    fn read(json: &Json, _: &Place) -> Result<Table, &'static str> {
        let is_name = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
        let parts: Option<_> = string(json)?.split('.').map(|part| is_name(part).then(|| part.into())).collect();
        parts.map(Table).ok_or("must be a table's name, of letters, digits and `_`, with or without its schema")
    }

    fn identity(table: &Table) -> Text {
        table.0.join(".").into()
    }

    fn add_pattern(patterns: &mut Self::Patterns, pattern: &str) -> Result<(), BadPattern> {
        let parts: Vec<&str> = pattern.split('.').collect();
        if parts.iter().any(|part| part.is_empty() || part.contains(['"', '`', '\''])) {
            return Err("write a name such as orders, hr.salaries or tmp_*, without SQL's quotes".into());
        }
        let folded = |part: &str| Glob::new(&fold_case(part));
        patterns.push(TablePattern {
            parts: parts.iter().map(|part| Glob::new(part)).collect::<Result<_, _>>()?,
            folded_name: folded(parts.last().unwrap_or(&pattern))?,
            folded_schema: if let [.., schema, "*"] = parts.as_slice() { Some(folded(schema)?) } else { None },
        });
        Ok(())
    }

    /// Whether case matters, and which schema a bare name is in, depend on the database and the connection.
    fn judge(patterns: &Self::Patterns, Table(parts): &Table, _: ValueUse) -> Truth {
        let is_exact = |pattern: &TablePattern| {
            pattern.parts.len() == parts.len() && pattern.parts.iter().zip(parts).all(|(glob, part)| glob.matches(part))
        };
        Truth::by_readings(patterns.iter().any(is_exact), || {
            let mut folded = parts.iter().rev().map(|part| fold_case(part));
            let (name, schema) = (folded.next().unwrap_or_default(), folded.next());
            let fits = |glob: &Glob, part: &str| {
                glob.matches(part)
                    || part.get(..part.floor_char_boundary(MAX_NAME_BYTES)).is_some_and(|cut| glob.matches(cut))
            };
            patterns.iter().any(|pattern| {
                let schemas = pattern.folded_schema.as_ref().zip(schema.as_deref());
                fits(&pattern.folded_name, &name) && schemas.is_none_or(|(glob, schema)| fits(glob, schema))
            })
        })
    }

    fn judged_bytes(table: &Table) -> usize {
        table.0.iter().map(|part| part.len() + 1).sum()
    }

    /// Few tables have a space or a comma in their name.
    fn ends_pattern(_: &Separator) -> bool {
        true
    }
}
