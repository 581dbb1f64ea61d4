//! Reads the events that suggestions are learned from, and held against.

use foldhash::HashSet;
use remit_shared::ids::SessionId;
use remit_shared::learning::Recorded;
use remit_shared::protocol::{Answer, Selection};
use remit_shared::record::{Change, Event, GATE, Payload};

use super::error::StoreError;
use super::period;
use super::reader::Reader;
use super::sql::values;

/// About what an event takes in memory, beside its payload.
const EVENT_BYTES: usize = 512;

/// The selected sessions, and every other in which a person refused a call. None if they take over `max_bytes`.
pub fn recorded(reader: &Reader, selection: Selection, max_bytes: usize) -> Result<Option<Recorded>, StoreError> {
    let (chosen, mut wanted) = (period::choose(reader, selection)?, with_refusals(reader)?);
    let (mut events, mut bytes) = (Vec::new(), 0);
    let mut keep = |position: u64, event: Event| {
        if bytes <= max_bytes && !matches!(event.change, Change::Sealed { .. }) {
            bytes += EVENT_BYTES + event.change.payload().and_then(Payload::content).map_or(0, |(_, text)| text.len());
            events.push((position, event));
        }
    };
    wanted.insert(GATE);
    if chosen.selection.since.is_some() || !chosen.selection.sessions.is_empty() {
        wanted.extend(chosen.active.iter().chain(&chosen.selection.sessions).cloned());
        wanted.iter().try_for_each(|session| reader.session(session, |stored| keep(stored.position, stored.event)))?;
    } else {
        reader.scan(|stored| {
            if chosen.opens(&stored.event) {
                wanted.insert(stored.event.session.clone());
            }
            if wanted.contains(&stored.event.session) {
                keep(stored.position, stored.event);
            }
            Ok::<_, StoreError>(())
        })?;
    }
    events.sort_unstable_by_key(|(position, _)| *position);
    let (events, pepper) = (events.into_iter().map(|(_, event)| event).collect(), reader.pepper()?);
    Ok((bytes <= max_bytes).then_some(Recorded { events, chosen, pepper }))
}

/// A no at a host's own prompt shows only in that the call is never reported `ok`.
fn with_refusals(reader: &Reader) -> Result<HashSet<SessionId>, StoreError> {
    let (database, mut refused, mut with_host) = (reader.database(), HashSet::default(), HashSet::default());
    let answers = r#"SELECT session, body FROM events WHERE body LIKE '{"answered"%'"#;
    database.scan(answers, values![], |(session, body): (SessionId, String)| {
        match serde_json::from_str(&body)? {
            Change::Answered(answer) if answer.verdict == Answer::Deny => _ = refused.insert(session),
            Change::Answered(answer) if answer.verdict == Answer::Host => {
                with_host.insert((session, answer.agent, answer.call.clone()));
            }
            _ => {}
        }
        Ok(true)
    })?;
    let reports = r#"SELECT body FROM chains WHERE session = ?1 AND body LIKE '{"reported"%"outcome":"ok"%'"#;
    for session in with_host.iter().map(|(session, ..)| session.clone()).collect::<HashSet<_>>() {
        for body in database.column::<String>(reports, values![&session])? {
            if let Change::Reported(report) = serde_json::from_str(&body)? {
                with_host.remove(&(session.clone(), report.agent, report.call));
            }
        }
    }
    refused.extend(with_host.into_iter().map(|(session, ..)| session));
    Ok(refused)
}
