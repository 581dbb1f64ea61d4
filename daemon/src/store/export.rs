//! A recording of some sessions, found through the store's indexes.

use std::collections::HashMap;

use remit_shared::ids::SessionId;
use remit_shared::record::{GATE, Head};
use remit_shared::recording::{Selection, Writer};
use rusqlite::params;

use super::reader::Payloads;
use super::{Reader, StoreError, Stored};

const MAX_EXPORT_BYTES: usize = 64 << 20;
/// No event's line is shorter, apart from its change and payload.
const LINE_BYTES: usize = 128;

impl Reader {
    /// The inner error is a refusal.
    pub(crate) fn export(&self, selection: Selection) -> Result<Result<String, String>, StoreError> {
        let sessions = self.selected(&selection)?;
        if let Some(missing) = selection.sessions.iter().find(|wanted| !sessions.contains(wanted)) {
            return Ok(Err(format!("no session {:?} was found", remit_shared::record::excerpt(&missing.0))));
        }
        let mut export = match Writer::from_record(Vec::new(), selection, self.is_complete()?) {
            Ok(writer) => Export { writer, heads: HashMap::new(), bytes: 0 },
            Err(error) => return Ok(Err(error.to_string())),
        };
        let condition = r#"position IN (
            SELECT position FROM events WHERE session = 'gate' AND (body GLOB '{"policy_loaded"*' OR body GLOB '{"paused"*')
            UNION ALL SELECT position FROM events WHERE session IN (SELECT value FROM json_each(?1)) LIMIT ?2
        ) ORDER BY position"#;
        let mut added = Ok(());
        // So many events are past the limit whatever they hold.
        let most = MAX_EXPORT_BYTES / LINE_BYTES + 1;
        self.each(condition, params![serde_json::to_string(&sessions)?, most], Payloads::Clear, |stored| {
            added = export.add(&stored);
            Ok(added.is_ok())
        })?;
        Ok(added.and_then(|()| export.finish()))
    }

    fn selected(&self, selection: &Selection) -> Result<Vec<SessionId>, StoreError> {
        let mut sessions = Vec::new();
        let visit = |stored: Stored| {
            sessions.extend(selection.opens(&stored.event).then_some(stored.event.session));
            Ok(true)
        };
        if selection.sessions.is_empty() {
            let since = selection.since.map_or(0, |since| i64::try_from(since.0).unwrap_or(i64::MAX));
            let condition = "seq = 1 AND session IN (SELECT id FROM sessions WHERE opened >= ?)";
            self.each(condition, [since], Payloads::Inputs, visit)?;
        } else {
            let condition = "seq = 1 AND session IN (SELECT value FROM json_each(?))";
            self.each(condition, [serde_json::to_string(&selection.sessions)?], Payloads::Inputs, visit)?;
        }
        Ok(sessions)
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
