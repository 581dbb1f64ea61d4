//! The log and the statistics, read from the record. Their memory does not grow with it: what they need of an earlier
//! event is cached, and otherwise looked up.

use std::collections::BTreeMap;

use foldhash::HashMap;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{GetStats, Selection, Stats};
use remit_shared::record::{Change, Event, GATE};
use remit_shared::review::{Entry, HeldCall, HeldCalls, Opener, StatsCounter};

use super::error::StoreError;
use super::period::{Positions, RawEvent};
use super::reader::Reader;
use super::sql::values;

/// The cache is emptied at this size, and fills again with the sessions that are in use.
const MAX_CACHED_SESSIONS: usize = 20_000;

/// A place in the log. It can go on when the record has grown.
#[derive(Debug)]
pub struct Log<'a> {
    reader: &'a Reader,
    selection: Selection,
    unread: Positions,
    openers: Openers,
    held: HeldCalls,
}

impl<'a> Log<'a> {
    pub(super) fn new(reader: &'a Reader, selection: Selection) -> Result<Self, StoreError> {
        let unread = Positions::of(reader, selection.since, selection.until)?;
        Ok(Self { reader, selection, unread, openers: Openers::default(), held: HeldCalls::default() })
    }

    /// The next entries, oldest first, of which there may be none. None at the end of the period, or of the record.
    pub fn next_page(&mut self) -> Result<Option<Vec<Entry>>, StoreError> {
        let Self { reader, selection, unread, openers, held } = self;
        let mut entries = Vec::new();
        let has_read = unread.read_page(reader, |raw| {
            let is_wanted = selection.sessions.is_empty() || selection.sessions.contains(&raw.session);
            if !is_wanted || raw.is("reported") || raw.is("sealed") {
                return Ok(());
            }
            let (event, opener) = (raw.parse()?, openers.of(reader, &raw)?);
            let held = held.apply(&event, |approval| held_call(reader, &raw.session, raw.seq, approval))?;
            let entry = Entry::of(raw.position, &event, opener, held.as_ref()).filter(|it| selection.spans(it.at));
            entries.extend(entry.filter(|it| selection.subject.is_none() || selection.subject == it.subject));
            Ok(())
        })?;
        Ok(has_read.then_some(entries))
    }
}

/// Counts the questions of a period. It reads on past the period's end until each has its answer.
pub fn stats(reader: &Reader, GetStats { since, until, subject }: GetStats) -> Result<Stats, StoreError> {
    let (period, selection) =
        (Positions::of(reader, since, until)?, Selection { since, until, ..Selection::default() });
    let mut unread = Positions { through: reader.last_position()?, ..period };
    let (mut counter, mut openers) = (StatsCounter::default(), Openers::default());
    while unread.after < period.through || counter.is_following() {
        let has_read = unread.read_page(reader, |raw| {
            if counter.follows(&raw.session) {
                counter.follow(&raw.parse()?, || parents(reader, &raw.session))?;
            }
            let is_call = raw.is("decided") && selection.spans(raw.at);
            if is_call && (subject.is_none() || openers.of(reader, &raw)?.subject == subject) {
                // Most decisions need no parsing. Text cannot pass for a key, since its quotes are escaped.
                if !raw.body.contains(r#""collected":true"#) {
                    counter.count_call();
                }
                if raw.body.contains(r#""approval":"#) {
                    counter.count_question(&raw.parse()?);
                }
            }
            Ok(())
        })?;
        if !has_read {
            break;
        }
    }
    Ok(counter.finish())
}

/// The call of an approval, as it stood before the session's event number `seq`.
pub fn held_call(
    reader: &Reader,
    session: &SessionId,
    seq: u64,
    approval: u32,
) -> Result<Option<HeldCall>, StoreError> {
    let query = "SELECT seq, at, body FROM chains WHERE session = ?1 AND seq < ?2 AND instr(body, ?3) > 0 \
                 ORDER BY seq DESC";
    let (mut first, mut later) = (None, Vec::new());
    let values = values![session, seq, format!(r#""approval":{approval}"#)];
    reader.database().scan(query, values, |(_, at, body): (u64, _, String)| {
        let event = Event { session: session.clone(), at, change: serde_json::from_str(&body)? };
        first = HeldCall::opened_by(&event).filter(|(number, _)| *number == approval);
        // Only the latest change of each kind can still matter, however often the call was sent again.
        let is_new = later.iter().all(|it| std::mem::discriminant(it) != std::mem::discriminant(&event.change));
        if is_new && event.change.earlier_approval() == Some(approval) {
            later.push(event.change);
        }
        Ok(first.is_none())
    })?;
    Ok(first.and_then(|(_, first)| later.iter().rev().try_fold(first, HeldCall::after)))
}

/// The parent of each of a session's sub-agents.
fn parents(reader: &Reader, session: &SessionId) -> Result<BTreeMap<u32, u32>, StoreError> {
    let query = r#"SELECT body FROM chains WHERE session = ?1 AND body LIKE '{"delegated"%'"#;
    let mut parents = BTreeMap::new();
    reader.database().scan(query, values![session], |(body,): (String,)| {
        if let Change::Delegated { agent, parent, .. } = serde_json::from_str(&body)?
            && parent < agent
        {
            parents.insert(agent, parent);
        }
        Ok(true)
    })?;
    Ok(parents)
}

#[derive(Debug, Default)]
struct Openers(HashMap<SessionId, Opener>);

impl Openers {
    /// The gate's own chain has the default one, as has what remains of a pruned session.
    fn of(&mut self, reader: &Reader, raw: &RawEvent) -> Result<&Opener, StoreError> {
        let mut opener = Opener::default();
        if !self.0.contains_key(&raw.session) && raw.session != GATE {
            let query = "SELECT body FROM chains WHERE session = ?1 AND seq = 1";
            let first = if raw.seq == 1 {
                Some(raw.body.clone())
            } else {
                reader.database().find(query, values![&raw.session])?
            };
            if let Some(Change::Opened(opened)) = first.as_deref().map(serde_json::from_str).transpose()? {
                opener = Opener::from(&*opened);
            }
            if self.0.len() >= MAX_CACHED_SESSIONS {
                self.0.clear();
            }
        }
        Ok(self.0.entry(raw.session.clone()).or_insert(opener))
    }
}
