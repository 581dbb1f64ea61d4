//! The daemons that share the store, each as it last described itself. Only PostgreSQL has this table.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::DaemonView;
use remit_shared::time::Timestamp;

use crate::store::error::StoreError;
use crate::store::reader::Reader;
use crate::store::sql::values;

const UPDATE: &str = "INSERT INTO daemons VALUES (?1, ?2, ?3, clock_timestamp()) \
                    ON CONFLICT (name) DO UPDATE SET policy = ?2, trouble = ?3, seen = clock_timestamp()";
const FORGET: &str = "DELETE FROM daemons WHERE seen < clock_timestamp() - interval '10 minutes'";
const LIST: &str = "SELECT name, daemons.policy, CASE \
        WHEN seen < clock_timestamp() - interval '5 seconds' THEN 'it has fallen silent' \
        WHEN trouble IS NOT NULL THEN trouble \
        WHEN daemons.policy <> gate.policy THEN 'it has yet to load the policy in force' END \
    FROM daemons, gate ORDER BY name";

/// Notes how this daemon stands, and returns how they all do.
pub fn update(reader: &Reader, own: &DaemonView) -> Result<Vec<DaemonView>, StoreError> {
    let (database, lag) = (reader.database(), own.lag.as_ref().map(|lag| lag.replace('\0', " ")));
    database.execute(UPDATE, values![own.name.as_str(), own.policy, lag])?;
    database.execute(FORGET, values![])?;
    let view = |(name, policy, lag): (String, Fingerprint, Option<String>)| DaemonView {
        name: name.into(),
        policy,
        lag: lag.map(Into::into),
    };
    Ok(database.list(LIST, values![])?.into_iter().map(view).collect())
}

pub fn leave(reader: &Reader, name: &str) -> Result<(), StoreError> {
    reader.database().execute("DELETE FROM daemons WHERE name = ?1", values![name])
}

/// The time by the database server's clock, which all the daemons go by.
pub fn server_time(reader: &Reader) -> Result<Timestamp, StoreError> {
    let query = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint";
    Ok(reader.database().find(query, values![])?.unwrap_or_default())
}
