//! What the gate asks of a store, and what a commit can hold. Each store writes events and ledger rows in its own way,
//! and the rest in the same one.

use std::collections::{BTreeMap, BTreeSet};

use remit_shared::Text;
use remit_shared::digest::{Digest, Fingerprint};
use remit_shared::ids::{AgentId, SessionId};
use remit_shared::ledger::{Row, RowKey};
use remit_shared::protocol::{KeyView, PausedSubject, SessionView};
use remit_shared::record::{Change, Event, Head, Salt};
use remit_shared::time::{Duration, Timestamp};

use super::error::StoreError;
use super::pieces::Piece;
use super::reader::{Reader, ResumePoint, StoredEvent};
use super::retention::RetentionStep;
use super::sql::{Statement, values};

/// The most events that one claim returns.
pub const MAX_CLAIM_EVENTS: usize = 1024;

/// The one connection that a gate writes through.
pub trait Store {
    /// What the gate needs in order to carry on, at its start or after a failure.
    fn resume_point(&mut self) -> Result<ResumePoint, StoreError>;
    /// It reads through the same connection, so within a claim it sees all that was committed before.
    fn reader(&mut self) -> Result<&Reader, StoreError>;
    /// Waits until no other gate holds any part of the claim, and holds it until the next commit or release. Returns
    /// the events that follow a position.
    fn claim(&mut self, claim: &Claim, after: u64) -> Result<Vec<StoredEvent>, StoreError>;
    /// Those of these ledger rows that exist. Under a claim, it locks them all, also those that do not.
    fn rows(&mut self, keys: &[RowKey]) -> Result<Vec<StoredRow>, StoreError>;
    /// Writes all or nothing, and returns the position of the last event written, if any was. It fails if a session or
    /// a row is no longer as the writes expect. A failure does not prove that nothing was written.
    fn commit(&mut self, writes: &[Write], flush: bool) -> Result<Option<u64>, StoreError>;
    /// Ends a batch that writes nothing.
    fn release(&mut self);
}

/// What a gate locks in a shared store, from before it decides until it commits.
#[derive(Clone, Debug, Default)]
pub enum Claim {
    /// It only polls for the events of other gates.
    #[default]
    Nothing,
    /// These sessions, and the right to open one under each of these `join` names.
    Sessions(BTreeSet<SessionId>, BTreeSet<Fingerprint>),
    Everything,
}

/// A row of the ledger as it is stored.
pub struct StoredRow {
    pub key: RowKey,
    pub row: Row,
    /// How many times it has been written, and when that last was.
    pub version: u64,
    pub at: Timestamp,
}

/// One change in a commit.
#[derive(Debug)]
pub enum Write {
    Event {
        event: Event,
        /// The JSON that `head` covers.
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
    /// All that are paused from now on.
    PausedSubjects(Vec<PausedSubject>),
    Key {
        hash: Digest,
        key: KeyView,
    },
    KeyRevoked(Text),
    RetentionStep(RetentionStep),
    /// Only SQLite takes these two.
    Piece(Piece),
    /// Of the payload with this digest.
    LoosePiecesDeleted(Digest),
}

impl Write {
    /// All that it does, apart from adding an event, a ledger row or a piece.
    pub(super) fn statements(&self, reader: &Reader) -> Result<Vec<Statement>, StoreError> {
        Ok(vec![match self {
            Self::Event { event: Event { change: Change::PolicyLoaded(loaded), .. }, .. } => (
                "UPDATE gate SET policy = ?1, secrets_key = coalesce(secrets_key, ?2)",
                values![loaded.hash, loaded.pepper],
            ),
            Self::Event { .. } | Self::Row { .. } | Self::Piece(_) | Self::LoosePiecesDeleted(_) => {
                return Ok(Vec::new());
            }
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
            Self::PausedSubjects(all) => ("UPDATE gate SET paused_subjects = ?1", values![serde_json::to_string(all)?]),
            Self::Key { hash, key } => {
                ("INSERT INTO keys VALUES (?1, ?2, ?3)", values![key.name.as_str(), *hash, serde_json::to_string(key)?])
            }
            Self::KeyRevoked(name) => ("DELETE FROM keys WHERE name = ?1", values![name.as_str()]),
            Self::RetentionStep(step) => return Ok(step.statements()),
        }])
    }
}

/// An event's arguments or result, as the table `payloads` holds them.
pub(super) enum StoredPayload<'a> {
    Clear(Salt, &'a str),
    /// The salt is among what is encrypted.
    Encrypted(Vec<u8>),
}

impl<'a> StoredPayload<'a> {
    pub fn of(event: &'a Event, reader: &Reader) -> Result<Option<Self>, StoreError> {
        Ok(match event.change.payload() {
            Some(secret) if secret.is_secret() => Some(Self::Encrypted(reader.key()?.encrypt(secret)?)),
            Some(payload) => payload.content().map(|(salt, text)| Self::Clear(salt, text)),
            None => None,
        })
    }
}

/// Writes only the families that differ, since most edits change none and a large policy has many.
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
