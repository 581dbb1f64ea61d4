//! Copies a record from SQLite into PostgreSQL, all of it or nothing.

use super::connection::Connection;
use super::dialect::columns;
use super::url::PostgresUrl;
use super::{locks, schema};
use crate::store::error::StoreError;
use crate::store::pieces::Reference;
use crate::store::reader::{Reader, StoredEvent};
use crate::store::sql::{Database, Value, values};
use crate::store::sqlite;
use crate::store::verify::{Verified, verify_shared};
use crate::store::write::Claim;

const BYTES_AT_ONCE: usize = 4 << 20;

/// A name, the columns, and their types in PostgreSQL.
type Table = (&'static str, &'static str, &'static str);

const TABLES: [Table; 8] = [
    ("events", "position, session, seq, at, body, hash", "bigint text bigint bigint text bytea"),
    ("payloads", "position, salt, body", "bigint bytea bytea"),
    ("sessions", "id, opened, join_key, ended, view, erased", "text bigint bytea bigint text bigint"),
    ("sweeps", "session, prune", "text bigint"),
    ("tokens", "hash, session, agent", "bytea text bigint"),
    ("keys", "name, hash, view", "text bytea text"),
    ("ledger", "family, id, version, at, body", "bytea bytea bigint bigint text"),
    ("families", "family, current, memory", "bytea bigint bigint"),
];

/// It verifies the record, copies it, and verifies the copy. `progress` is told the share of the verifying that is
/// done.
pub fn migrate(
    source: &Reader<rusqlite::Connection>,
    url: &PostgresUrl,
    mut progress: impl FnMut(u64, u64),
) -> Result<Verified, StoreError> {
    let target = Reader::new(schema::open_to_write(url)?, source.key_file().clone());
    let (mut done, total) = (0, 2 * source.as_dyn().last_position()?);
    let mut count = |_: &StoredEvent| {
        done += 1;
        progress(done, total);
        Ok::<_, StoreError>(())
    };
    let head = sqlite::verify(source, None, &mut count)?.head;
    let begin = [("BEGIN", values![])].into_iter().chain(locks::of_claim(&Claim::Everything));
    target.database().run(&begin.collect::<Vec<_>>())?;
    if target.as_dyn().last_position()? > 0 {
        return Err(StoreError::NotEmpty(url.to_string()));
    }
    copy_record(source.database(), target.database())?;
    let verified = verify_shared(&target, Some(head), &mut count)?;
    target.database().run(&[("COMMIT", values![])])?;
    Ok(verified)
}

fn copy_record(source: &dyn Database, target: &Connection) -> Result<(), StoreError> {
    TABLES.into_iter().try_for_each(|table| copy_table(source, target, table))?;
    schema::index_sessions(target)?;
    for settings in source.list("SELECT paused, erased, pruned, secrets_key, policy FROM gate", values![])? {
        let update = "UPDATE gate SET paused = ?1, erased = ?2, pruned = ?3, secrets_key = ?4, policy = ?5";
        target.run(&[(update, settings)])?;
    }
    // The source is not upgraded, and version 1 cannot pause a subject.
    if source.find::<u64>("SELECT user_version FROM pragma_user_version", values![])? > Some(1) {
        for subjects in source.list("SELECT paused_subjects FROM gate", values![])? {
            target.run(&[("UPDATE gate SET paused_subjects = ?1", subjects)])?;
        }
    }
    Ok(())
}

fn copy_table(source: &dyn Database, target: &Connection, (table, names, types): Table) -> Result<(), StoreError> {
    let lists: Vec<String> = types.split(' ').zip(1..).map(|(kind, number)| format!("?{number}::{kind}[]")).collect();
    let insert = format!("INSERT INTO {table} ({names}) SELECT * FROM unnest({})", lists.join(", "));
    let send = |rows: Vec<Vec<Value>>| if rows.is_empty() { Ok(()) } else { target.run(&[(&insert, columns(rows))]) };
    let (mut rows, mut bytes) = (Vec::new(), 0);
    source.scan(&format!("SELECT {names} FROM {table}"), values![], |mut row: Vec<Value>| {
        if let ("payloads", [_, Value::Bytes(_), Value::Bytes(body)]) = (table, row.as_mut_slice())
            && let Some(reference) = Reference::read(body)
        {
            *body = reference.join(source)?;
        }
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
