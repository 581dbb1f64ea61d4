//! A recording of some sessions, found through the store's indexes.

use std::collections::HashMap;

use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::record::{GATE, Head};
use remit_shared::recording::{Selection, Writer};

use super::reader::Payloads;
use super::sql::values;
use super::{Reader, StoreError, Stored};

const MAX_EXPORT_BYTES: usize = 64 << 20;
/// No event's line is shorter, apart from its change and payload.
const LINE_BYTES: usize = 128;
const EVENTS_AT_ONCE: usize = 4096;

impl Reader {
    /// The paths that agents are kept out of, such as the policy's files. An export must not replace one either.
    pub fn protected_paths(&self) -> Result<Vec<Text>, StoreError> {
        Ok(self.policy()?.map(|policy| policy.protected.paths).unwrap_or_default())
    }

    /// The inner error is a refusal.
    pub(crate) fn export(&self, selection: Selection) -> Result<Result<String, String>, StoreError> {
        self.connection.snapshot(|| self.export_now(selection))
    }

    fn export_now(&self, selection: Selection) -> Result<Result<String, String>, StoreError> {
        let sessions = self.selected(&selection)?;
        if let Some(missing) = selection.sessions.iter().find(|wanted| !sessions.contains(wanted)) {
            return Ok(Err(format!("no session {:?} was found", remit_shared::record::excerpt(&missing.0))));
        }
        let mut export = match Writer::from_record(Vec::new(), selection, self.is_complete()?) {
            Ok(writer) => Export { writer, heads: HashMap::new(), bytes: 0 },
            Err(error) => return Ok(Err(error.to_string())),
        };
        // So many events are past the limit whatever they hold.
        let (positions, mut added) = (self.positions(&sessions, MAX_EXPORT_BYTES / LINE_BYTES + 1)?, Ok(()));
        for some in positions.chunks(EVENTS_AT_ONCE) {
            let condition =
                "position IN (SELECT CAST(value AS BIGINT) FROM json_each(CAST(?1 AS TEXT))) ORDER BY position";
            self.each("events", condition, values![serde_json::to_string(some)?], Payloads::Clear, |stored| {
                added = export.add(&stored);
                Ok(added.is_ok())
            })?;
            if added.is_err() {
                break;
            }
        }
        Ok(added.and_then(|()| export.finish()))
    }

    fn selected(&self, selection: &Selection) -> Result<Vec<SessionId>, StoreError> {
        let (condition, values) = if selection.sessions.is_empty() {
            let since = selection.since.unwrap_or_default();
            ("seq = 1 AND session IN (SELECT id FROM sessions WHERE opened >= ?1)", values![since])
        } else {
            let named = serde_json::to_string(&selection.sessions)?;
            ("seq = 1 AND session IN (SELECT value FROM json_each(CAST(?1 AS TEXT)))", values![named])
        };
        let mut sessions = Vec::new();
        self.each("chains", condition, values, Payloads::Inputs, |stored| {
            sessions.extend(selection.opens(&stored.event).then_some(stored.event.session));
            Ok(true)
        })?;
        Ok(sessions)
    }

    /// Of the sessions' events, and of the policies and pauses that governed them.
    fn positions(&self, sessions: &[SessionId], most: usize) -> Result<Vec<u64>, StoreError> {
        let query = r#"SELECT position FROM chains
            WHERE session = 'gate' AND (body LIKE '{"policy_loaded"%' OR body LIKE '{"paused"%')
            UNION ALL SELECT position FROM chains
            WHERE session IN (SELECT value FROM json_each(CAST(?1 AS TEXT))) LIMIT ?2"#;
        let found = self.connection.list(query, values![serde_json::to_string(sessions)?, most as u64])?;
        let mut positions: Vec<u64> = found.into_iter().map(|(position,)| position).collect();
        positions.sort_unstable();
        Ok(positions)
    }
}

struct Export {
    writer: Writer<Vec<u8>>,
    heads: HashMap<SessionId, Head>,
    bytes: usize,
}

impl Export {
    fn add(&mut self, Stored { event, body, head, .. }: &Stored) -> Result<(), String> {
        let (session, payload) = (&event.session, event.change.payload());
        self.bytes += LINE_BYTES;
        if *session != GATE {
            self.bytes += body.len() + payload.and_then(|payload| payload.content()).map_or(0, |(_, text)| text.len());
            // A recording has hashes of its own, which must not come to vouch for an altered session.
            let expected = self.heads.entry(session.clone()).or_default();
            *expected = expected.extended(session, event.at, body);
            if expected != head || payload.is_some_and(|payload| !payload.is_absent() && !payload.is_intact()) {
                return Err(format!("the record of session {session} was altered; `remit verify` says more"));
            }
        }
        if self.bytes > MAX_EXPORT_BYTES {
            let limit = MAX_EXPORT_BYTES >> 20;
            return Err(format!("these sessions hold more than {limit} MiB; choose fewer, or use `remit export`"));
        }
        self.writer.add(event).map_err(|error| error.to_string())
    }

    fn finish(self) -> Result<String, String> {
        String::from_utf8(self.writer.finish().map_err(|error| error.to_string())?).map_err(|error| error.to_string())
    }
}
