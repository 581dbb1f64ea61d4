//! What a commit can hold. Each store writes events and ledger rows in its own way, and the rest in the same one.

use std::collections::BTreeMap;

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::RowKey;
use remit_shared::protocol::{KeyView, SessionView};
use remit_shared::record::{Change, Event, Head};
use remit_shared::time::{Duration, Timestamp};

use super::sql::{Statement, values};
use super::{Reader, Removal, StoreError};

#[derive(Debug)]
pub enum Write {
    Event {
        event: Event,
        body: String,
        head: Head,
    },
    /// `version` is one more than the version that was read, or 1 for a new row. A row that was made from history has
    /// none, and replaces any that is left from when its family was last in use.
    Row {
        key: RowKey,
        row: String,
        version: Option<u64>,
        at: Timestamp,
    },
    Token {
        hash: Digest,
        agent: AgentId,
    },
    TokensRemoved(SessionId),
    Opened {
        session: SessionId,
        at: Timestamp,
        join: Option<Fingerprint>,
        /// The name of the key.
        owner: Text,
    },
    Ended {
        view: SessionView,
        at: Timestamp,
    },
    Reopened(SessionId),
    /// Whether a call is held in the session.
    Held(SessionId, bool),
    /// The families of rows that are kept current from now on, each with how long its rows count.
    Families(BTreeMap<Fingerprint, Option<Duration>>),
    Paused(bool),
    Key {
        hash: Digest,
        key: KeyView,
    },
    KeyRevoked(Text),
    Removal(Removal),
}

impl Write {
    /// All that it does, apart from adding an event or a ledger row.
    pub(super) fn statements(&self, reader: &Reader) -> Result<Vec<Statement>, StoreError> {
        Ok(vec![match self {
            Self::Event { event: Event { change: Change::PolicyLoaded(loaded), .. }, .. } => (
                "UPDATE gate SET policy = ?1, secrets_key = coalesce(secrets_key, ?2)",
                values![loaded.hash, loaded.pepper],
            ),
            Self::Event { .. } | Self::Row { .. } => return Ok(Vec::new()),
            Self::Token { hash, agent } => {
                ("INSERT INTO tokens VALUES (?1, ?2, ?3)", values![*hash, &agent.session, u64::from(agent.number)])
            }
            Self::TokensRemoved(session) => ("DELETE FROM tokens WHERE session = ?1", values![session]),
            Self::Opened { session, at, join, owner } => (
                "INSERT INTO sessions (id, opened, join_key, owner) VALUES (?1, ?2, ?3, ?4)",
                values![session, *at, *join, owner.as_str()],
            ),
            Self::Ended { view, at } => (
                "UPDATE sessions SET ended = ?1, view = ?2 WHERE id = ?3",
                values![*at, serde_json::to_string(view)?, &view.session],
            ),
            Self::Reopened(session) => ("UPDATE sessions SET ended = NULL WHERE id = ?1", values![session]),
            Self::Held(session, is_held) => ("UPDATE sessions SET held = ?1 WHERE id = ?2", values![*is_held, session]),
            Self::Families(wanted) => return family_statements(wanted, reader),
            Self::Paused(paused) => ("UPDATE gate SET paused = ?1", values![*paused]),
            Self::Key { hash, key } => {
                ("INSERT INTO keys VALUES (?1, ?2, ?3)", values![key.name.as_str(), *hash, serde_json::to_string(key)?])
            }
            Self::KeyRevoked(name) => ("DELETE FROM keys WHERE name = ?1", values![name.as_str()]),
            Self::Removal(removal) => return Ok(removal.statements()),
        }])
    }
}

/// Most edits change none of them, and a large policy has many.
fn family_statements(
    wanted: &BTreeMap<Fingerprint, Option<Duration>>,
    reader: &Reader,
) -> Result<Vec<Statement>, StoreError> {
    let mut current = reader.families()?;
    let upsert = "INSERT INTO families VALUES (?1, 1, ?2) ON CONFLICT (family) DO UPDATE SET current = 1, memory = ?2";
    let mut statements = Vec::new();
    for (family, memory) in wanted.iter().map(|(family, memory)| (*family, memory.map(Duration::micros))) {
        if current.remove(&family) != Some(memory) {
            statements.push((upsert, values![family, memory]));
        }
    }
    let retire = |family| ("UPDATE families SET current = 0 WHERE family = ?1", values![family]);
    statements.extend(current.into_keys().map(retire));
    Ok(statements)
}
