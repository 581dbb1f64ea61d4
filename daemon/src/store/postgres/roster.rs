//! The daemons that share the store, each as it last described itself.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::DaemonView;
use remit_shared::time::Timestamp;

use super::connection_of;
use crate::store::sql::values;
use crate::store::{Reader, StoreError};

const SIGN: &str = "INSERT INTO daemons VALUES (?1, ?2, ?3, clock_timestamp()) \
                    ON CONFLICT (name) DO UPDATE SET policy = ?2, trouble = ?3, seen = clock_timestamp()";
const FORGET: &str = "DELETE FROM daemons WHERE seen < clock_timestamp() - interval '10 minutes'";
const LIST: &str = "SELECT name, daemons.policy, CASE \
        WHEN seen < clock_timestamp() - interval '5 seconds' THEN 'it has fallen silent' \
        WHEN trouble IS NOT NULL THEN trouble \
        WHEN daemons.policy <> gate.policy THEN 'it has yet to load the policy in force' END \
    FROM daemons, gate ORDER BY name";

impl Reader {
    /// Notes how this daemon stands, and returns how they all do.
    pub(crate) fn sign_roster(&self, own: &DaemonView) -> Result<Vec<DaemonView>, StoreError> {
        let trouble = own.lag.as_ref().map(|lag| lag.replace('\0', " "));
        let sign = (SIGN, values![own.name.as_str(), own.policy, trouble]);
        let all = connection_of(self)?.last(&[sign, (FORGET, values![]), (LIST, values![])])?;
        let view = |(name, policy, lag): (String, Fingerprint, Option<String>)| DaemonView {
            name: name.into(),
            policy,
            lag: lag.map(Into::into),
        };
        Ok(all.into_iter().map(view).collect())
    }

    pub(crate) fn leave_roster(&self, name: &str) -> Result<(), StoreError> {
        connection_of(self)?.run(&[("DELETE FROM daemons WHERE name = ?1", values![name])])
    }

    /// By the database server's clock.
    pub(crate) fn time(&self) -> Result<Timestamp, StoreError> {
        let query = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint";
        Ok(self.connection.find(query, values![])?.unwrap_or_default())
    }
}
