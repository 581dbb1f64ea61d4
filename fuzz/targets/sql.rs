//! Input: SQL. The second opinion is from SQLite, whose authorizer is told what a statement would do. None is run.

#![no_main]

use std::sync::{Arc, LazyLock, Mutex};

use remit_fuzz::probe::{Answer, Probe};
use remit_shared::value::Place;
use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Batch, Connection};

static SELECTS: LazyLock<Probe> = LazyLock::new(|| Probe::new("sql", "[select]").unwrap());
static SALARIES: LazyLock<Probe> = LazyLock::new(|| Probe::new("sql", "{table: [salaries]}").unwrap());

libfuzzer_sys::fuzz_target!(|sql: &str| {
    let judge = |probe: &Probe| probe.judge(&sql.into(), Place::default());
    let (only_selects, avoids_salaries) = (judge(&SELECTS) == Some(Answer::Yes), judge(&SALARIES) == Some(Answer::No));
    if !only_selects {
        return;
    }
    let mut database = Connection::open_in_memory().unwrap();
    database.execute_batch("CREATE TABLE t (a, b); CREATE TABLE orders (id); CREATE TABLE salaries (id, pay)").unwrap();
    let read = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&read);
    let note = move |context: AuthContext| {
        // A name from `WITH` is reported too, but with no column.
        if let AuthAction::Read { table_name, column_name: "id" | "pay" } = context.action {
            noted.lock().unwrap().push(table_name.to_owned());
        }
        Authorization::Allow
    };
    database.authorizer(Some(note)).unwrap();
    let mut statements = Batch::new(&database, sql);
    while let Ok(Some(statement)) = statements.next() {
        assert!(statement.readonly(), "it passes as a query, and writes");
        let reads_salaries = read.lock().unwrap().iter().any(|table| table == "salaries");
        assert!(!(avoids_salaries && reads_salaries), "it reads a table that the gate did not see");
    }
});
