//! Turns the parameters `?1`, `?2` and so on into PostgreSQL's `$1`, `$2`.

/// How each kind of literal, quoted name and comment that our statements may hold begins and ends. A doubled quote
/// reads as the end of one and the start of the next.
const QUOTED: [(&str, &str); 5] = [("'", "'"), ("\"", "\""), ("$$", "$$"), ("--", "\n"), ("/*", "*/")];

/// Any other `?` is text, or an operator on JSON.
pub fn with_dollars(statement: &str) -> String {
    let (mut rewritten, mut rest) = (String::with_capacity(statement.len()), statement);
    while let Some(first) = rest.chars().next() {
        let quoted = QUOTED.iter().find_map(|(start, end)| {
            let inside = rest.strip_prefix(start)?;
            Some(inside.find(end).map_or(rest.len(), |length| start.len() + length + end.len()))
        });
        let (taken, after) = rest.split_at(quoted.unwrap_or(first.len_utf8()));
        let is_parameter = taken == "?" && after.starts_with(|next: char| next.is_ascii_digit());
        rewritten.push_str(if is_parameter { "$" } else { taken });
        rest = after;
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::super::{Connection, READER_PATIENCE};
    use super::with_dollars;
    use crate::store::sql::values;

    const STATEMENT: &str = "SELECT 'it''s é?1' || $$?1$$ || ?1 AS \"?1\" -- isn't it?1\n\
                             /* isn't it?1 */ WHERE '{\"a\": 1}'::jsonb ? ?2";

    #[test]
    fn only_parameters_are_rewritten() {
        assert_eq!(with_dollars(STATEMENT), STATEMENT.replace("?1 AS", "$1 AS").replace("?2", "$2"));
    }

    #[test]
    #[ignore = "needs PostgreSQL"]
    fn the_server_gets_a_question_mark_as_it_was_written() {
        let url = format!("{}/postgres", std::env::var("REMIT_TEST_POSTGRES").unwrap()).parse().unwrap();
        let connection = Connection::open(&url, READER_PATIENCE).unwrap();
        let rows: Vec<(String,)> = connection.last(&[(STATEMENT, values!["?", "a"])]).unwrap();
        assert_eq!(rows, [("it's é?1?1?".to_owned(),)]);
    }
}
