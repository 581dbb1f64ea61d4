//! A recording of some sessions, found through the store's indexes.

use std::collections::HashMap;
use std::io;

use remit_shared::ids::SessionId;
use remit_shared::protocol::Selection;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::record::{Change, Chosen, GATE, Head, excerpt};
use remit_shared::recording::Writer;

use super::error::StoreError;
use super::period;
use super::reader::{Payloads, Reader, StoredEvent};
use super::sql::values;

const MAX_EXPORT_BYTES: usize = 64 << 20;
/// No event's line is shorter, apart from its change and payload.
const LINE_BYTES: usize = 128;
const EVENTS_AT_ONCE: usize = 4096;

/// The text of a recording of the selected sessions. It needs no key, since encrypted payloads are left out.
pub fn export(reader: &Reader, selection: Selection) -> Result<String, ExportError> {
    reader.database().snapshot(|| {
        let chosen = period::choose(reader, selection)?;
        let (sessions, is_whole) = (selected(reader, &chosen)?, chosen.selection.is_everything());
        if let Some(missing) = chosen.selection.sessions.iter().find(|wanted| !sessions.contains(wanted)) {
            return Err(ExportError::NoSession { session: missing.clone() });
        }
        let writer = Writer::from_record(Vec::new(), chosen, reader.is_complete()?)?;
        let mut export = Export { writer, heads: HashMap::new(), bytes: 0 };
        // So many events are past the limit whatever they hold.
        let most = MAX_EXPORT_BYTES / LINE_BYTES + 1;
        for some in positions(reader, &sessions, is_whole, most)?.chunks(EVENTS_AT_ONCE) {
            export.add_events(reader, some)?;
        }
        Ok(String::from_utf8(export.writer.finish()?).map_err(io::Error::other)?)
    })
}

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("no session {:?} was found", excerpt(&session.0))]
    NoSession { session: SessionId },
    #[error("the record of session {0} was altered; `remit verify` says more")]
    Altered(SessionId),
    #[error("these sessions hold more than {} MiB; choose fewer, or use `remit export`", MAX_EXPORT_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Unwritable(#[from] io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<ExportError> for RpcError {
    fn from(error: ExportError) -> Self {
        match error {
            ExportError::Store(error) => error.into(),
            refusal => Self::refused(refusal),
        }
    }
}

fn selected(reader: &Reader, chosen: &Chosen) -> Result<Vec<SessionId>, StoreError> {
    let named = "seq = 1 AND session IN (SELECT value FROM json_each(CAST(?1 AS TEXT)))";
    let (condition, values) = match &chosen.selection {
        Selection { sessions, .. } if !sessions.is_empty() => (named, values![serde_json::to_string(sessions)?]),
        Selection { since: Some(_), .. } => (named, values![serde_json::to_string(&chosen.active)?]),
        _ => ("seq = 1 AND session IN (SELECT id FROM sessions)", values![]),
    };
    let mut sessions = Vec::new();
    reader.visit_events("chains", condition, values, Payloads::Inputs, |stored| {
        sessions.extend(chosen.opens(&stored.event).then_some(stored.event.session));
        Ok(true)
    })?;
    Ok(sessions)
}

/// Of the sessions' events, and of the policies and pauses that governed them. A whole record has all the gate's.
fn positions(reader: &Reader, sessions: &[SessionId], is_whole: bool, most: usize) -> Result<Vec<u64>, StoreError> {
    let query = r#"SELECT position FROM chains
        WHERE session = 'gate' AND (CAST(?3 AS BIGINT) = 1
            OR body LIKE '{"policy_loaded"%' OR body LIKE '{"paused"%' OR body LIKE '{"subject_paused"%')
        UNION ALL SELECT position FROM chains
        WHERE session IN (SELECT value FROM json_each(CAST(?1 AS TEXT))) LIMIT ?2"#;
    let mut positions: Vec<u64> =
        reader.database().column(query, values![serde_json::to_string(sessions)?, most as u64, is_whole])?;
    positions.sort_unstable();
    Ok(positions)
}

struct Export {
    writer: Writer<Vec<u8>>,
    heads: HashMap<SessionId, Head>,
    bytes: usize,
}

impl Export {
    fn add_events(&mut self, reader: &Reader, positions: &[u64]) -> Result<(), ExportError> {
        let condition = "position IN (SELECT CAST(value AS BIGINT) FROM json_each(CAST(?1 AS TEXT))) ORDER BY position";
        let (positions, mut added) = (serde_json::to_string(positions).map_err(StoreError::from)?, Ok(()));
        reader.visit_events("events", condition, values![positions], Payloads::Clear, |stored| {
            added = self.add(&stored);
            Ok(added.is_ok())
        })?;
        added
    }

    fn add(&mut self, StoredEvent { event, body, head, .. }: &StoredEvent) -> Result<(), ExportError> {
        let (session, payload) = (&event.session, event.change.payload());
        self.bytes += LINE_BYTES + if matches!(event.change, Change::Sealed { .. }) { body.len() } else { 0 };
        if *session != GATE {
            self.bytes += body.len() + payload.and_then(|payload| payload.content()).map_or(0, |(_, text)| text.len());
            // A recording has hashes of its own, which must not come to vouch for an altered session.
            let expected = self.heads.entry(session.clone()).or_default();
            *expected = expected.extended(session, event.at, body);
            if expected != head || payload.is_some_and(|payload| !payload.is_absent() && !payload.is_intact()) {
                return Err(ExportError::Altered(session.clone()));
            }
        }
        if self.bytes > MAX_EXPORT_BYTES {
            return Err(ExportError::TooLarge);
        }
        Ok(self.writer.add_stored(event, body)?)
    }
}
