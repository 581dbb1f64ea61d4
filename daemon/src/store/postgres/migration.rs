//! Copies a record from SQLite into PostgreSQL, all of it or nothing.

use super::value::columns;
use super::{Connection, PostgresUrl, READER_PATIENCE, connection_of, locks, schema};
use crate::store::sql::{self, Value, values};
use crate::store::{Claim, Reader, StoreError, Stored, Verified};

const BYTES_AT_ONCE: usize = 4 << 20;

/// Each with its columns and their types.
const TABLES: [(&str, &str, &str); 8] = [
    ("events", "position, session, seq, at, body, hash", "bigint text bigint bigint text bytea"),
    ("payloads", "position, salt, body", "bigint bytea bytea"),
    ("sessions", "id, opened, join_key, ended, view, erased", "text bigint bytea bigint text bigint"),
    ("sweeps", "session, prune", "text bigint"),
    ("tokens", "hash, session, agent", "bytea text bigint"),
    ("keys", "name, hash, view", "text bytea text"),
    ("ledger", "family, id, version, at, body", "bytea bytea bigint bigint text"),
    ("families", "family, current, memory", "bytea bigint bigint"),
];

/// It verifies the record, copies it, and verifies the copy. `progress` is told the share of the verifying that is done.
pub fn migrate(source: &Reader, url: &PostgresUrl, mut progress: impl FnMut(u64, u64)) -> Result<Verified, StoreError> {
    let connection = Connection::open(url, READER_PATIENCE)?;
    schema::provide(&connection, url)?;
    let target = Reader { connection: sql::Connection::Postgres(connection), vault: source.vault.clone() };
    let (connection, mut done, total) = (connection_of(&target)?, 0, 2 * source.last_position()?);
    let mut verify = |reader: &Reader, head| {
        reader.verify(head, |_: &Stored| {
            done += 1;
            progress(done, total);
            Ok::<_, StoreError>(())
        })
    };
    let head = verify(source, None)?.head;
    connection
        .run(&[("BEGIN", values![])].into_iter().chain(locks::of_claim(&Claim::Everything)).collect::<Vec<_>>())?;
    if target.last_position()? > 0 {
        return Err(StoreError::Refused(format!("{url} already holds a record; choose an empty database")));
    }
    TABLES.into_iter().try_for_each(|table| copy(source, connection, table))?;
    schema::index_sessions(connection)?;
    for settings in source.connection.list("SELECT paused, erased, pruned, secrets_key, policy FROM gate", values![])? {
        let update = "UPDATE gate SET paused = ?1, erased = ?2, pruned = ?3, secrets_key = ?4, policy = ?5";
        connection.run(&[(update, settings)])?;
    }
    let verified = verify(&target, Some(head))?;
    connection.run(&[("COMMIT", values![])]).map(|()| verified)
}

fn copy(source: &Reader, target: &Connection, (table, names, types): (&str, &str, &str)) -> Result<(), StoreError> {
    let lists: Vec<String> = types.split(' ').zip(1..).map(|(kind, number)| format!("?{number}::{kind}[]")).collect();
    let insert = format!("INSERT INTO {table} ({names}) SELECT * FROM unnest({})", lists.join(", "));
    let send = |rows: Vec<Vec<Value>>| if rows.is_empty() { Ok(()) } else { target.run(&[(&insert, columns(rows))]) };
    let (mut rows, mut bytes) = (Vec::new(), 0);
    source.connection.scan(&format!("SELECT {names} FROM {table}"), values![], |row: Vec<Value>| {
        bytes += row.iter().map(Value::bytes).sum::<usize>();
        rows.push(row);
        if bytes >= BYTES_AT_ONCE {
            bytes = 0;
            send(std::mem::take(&mut rows))?;
        }
        Ok(true)
    })?;
    send(rows)
}
