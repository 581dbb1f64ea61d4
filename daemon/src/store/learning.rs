//! Reads the events that suggestions are learned from, and held against.

use foldhash::HashSet;
use remit_shared::ids::SessionId;
use remit_shared::learning::Recorded;
use remit_shared::protocol::Selection;
use remit_shared::record::{Change, Event, GATE, Payload};

use super::error::StoreError;
use super::period;
use super::reader::Reader;
use super::sql::values;

/// About what an event takes in memory, beside its payload.
const EVENT_BYTES: usize = 512;

/// The selected sessions, and every other in which a person refused a call. None if they take over `max_bytes`.
pub fn recorded(reader: &Reader, selection: Selection, max_bytes: usize) -> Result<Option<Recorded>, StoreError> {
    let query = r#"SELECT DISTINCT session FROM events WHERE body LIKE '{"answered"%"verdict":"deny"%'"#;
    let refused: Vec<SessionId> = reader.database().column(query, values![])?;
    let (chosen, mut wanted) = (period::choose(reader, selection)?, HashSet::from_iter(refused));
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
