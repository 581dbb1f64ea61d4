//! Looking through the record for an operator. Every search is bounded.

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::protocol::{
    CallRef, Check, DecisionDetail, DecisionView, Decisions, Explained, ListDecisions, Origin, SessionView, Update,
    Verdict,
};
use remit_shared::record::{CallOutcome, Change, Decided, Event, Outcomes};
use remit_shared::time::Timestamp;

use super::error::StoreError;
use super::reader::{Payloads, Reader, StoredEvent};
use super::sql::values;

const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;
/// How many events one search looks at, and how many bytes of results.
const MAX_SEARCHED_EVENTS: u64 = 50_000;
const MAX_SEARCHED_BYTES: usize = 64 << 20;

/// Tells this record from any other.
pub fn record_id(reader: &Reader) -> Result<Digest, StoreError> {
    Ok(reader.database().find("SELECT hash FROM events ORDER BY position LIMIT 1", values![])?.unwrap_or_default())
}

/// What a viewer is told of the events that follow a position, up to and with another.
pub fn updates(reader: &Reader, after: u64, through: u64) -> Result<Vec<Update>, StoreError> {
    let mut updates = Vec::new();
    let condition = "position > ?1 AND position <= ?2 ORDER BY position";
    reader.visit_events("events", condition, values![after, through], Payloads::Inputs, |stored| {
        let mut update = stored.event.update(stored.position);
        if let Some(Update::Reopened { session, was }) = &mut update {
            let view = "SELECT view FROM sessions WHERE id = ?1 AND view IS NOT NULL";
            let view: Option<String> = reader.database().find(view, values![&*session])?;
            *was = view.as_deref().map(serde_json::from_str).transpose()?;
        }
        updates.extend(update);
        updates.extend(denial(reader, &stored)?.map(Update::Decided));
        Ok(true)
    })?;
    Ok(updates)
}

/// The sessions that ended last, no later than `by`.
pub fn ended_sessions(reader: &Reader, by: Timestamp, count: u32) -> Result<Vec<SessionView>, StoreError> {
    let query = "SELECT view FROM sessions WHERE ended <= ?1 ORDER BY ended DESC LIMIT ?2";
    let views: Vec<(String,)> = reader.database().list(query, values![by, u64::from(count)])?;
    views.iter().map(|(view,)| Ok(serde_json::from_str(view)?)).collect()
}

/// A page of decisions, latest first. It may be short or empty though there is a next one.
pub fn decisions(reader: &Reader, filter: &ListDecisions) -> Result<Decisions, StoreError> {
    let limit = filter.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE) as usize;
    let before = filter.before.unwrap_or(u64::MAX).min(reader.last_position()? + 1);
    let mut from = before.saturating_sub(MAX_SEARCHED_EVENTS);
    let session = filter.session.as_ref().or(filter.agent.as_ref().map(|agent| &agent.session));
    let condition = r#"position < ?1 AND position >= ?2 AND session = coalesce(?3, session)
                       AND (body LIKE '{"decided"%' OR body LIKE '{"answered"%' OR body LIKE '{"lapsed"%')
                       ORDER BY position DESC"#;
    let mut decisions = Vec::new();
    reader.visit_events("events", condition, values![before, from, session], Payloads::Inputs, |stored| {
        let view = match &stored.event.change {
            Change::Decided(decided) => Some(decided.view(&stored.event.session, stored.event.at, stored.position)),
            _ => denial(reader, &stored)?,
        };
        decisions.extend(view.filter(|view| filter.selects(view)));
        Ok(decisions.len() < limit)
    })?;
    if let Some(last) = decisions.last().filter(|_| decisions.len() == limit) {
        from = last.decision;
    }
    Ok(Decisions { decisions, next: Some(from).filter(|from| *from > 1) })
}

/// None unless the event at that position is a decision, a refusal or a lapse.
pub fn decision(reader: &Reader, position: u64) -> Result<Option<DecisionDetail>, StoreError> {
    let mut found = None;
    reader.visit_events("events", "position = ?1", values![position], Payloads::Inputs, |stored| {
        found = Some(stored);
        Ok(false)
    })?;
    let Some(stored) = found else { return Ok(None) };
    let question = question_denied_by(reader, &stored)?;
    let StoredEvent { event, head, .. } = question.as_ref().unwrap_or(&stored);
    let Change::Decided(decided) = &event.change else { return Ok(None) };
    let CallOutcome { yeses, answer, held, outcome } = outcome_of(reader, &event.session, head.length, decided)?;
    let mut detail = DecisionDetail {
        decision: match question {
            Some(_) => stored.event.denial(decided, position),
            None => decided.view(&event.session, event.at, position),
        },
        args: decided.input.shown().args().cloned(),
        policy: decided.policy,
        findings: match state_for_conditions(reader, &event.session, head.length, decided)? {
            Some((session, active)) => session.explain(&active, decided, event.at),
            None => decided.findings.iter().map(|finding| finding.explained(&decided.input)).collect(),
        },
        charges: decided.charges.clone(),
        yeses,
        answer,
        held,
        outcome,
    };
    find_origins(reader, &event.session, event.at, &mut detail.findings)?;
    Ok(Some(detail))
}

/// The session as the decision at `seq` left it, and the policy that made that decision. None unless a finding may have
/// operands, or if the session is too long to read again.
fn state_for_conditions(
    reader: &Reader,
    id: &SessionId,
    seq: u64,
    decided: &Decided,
) -> Result<Option<(Session, ActivePolicy)>, StoreError> {
    if seq > MAX_SEARCHED_EVENTS || !decided.findings.iter().any(|finding| finding.may_have_operands()) {
        return Ok(None);
    }
    let Some(Ok(active)) = reader.policy_with(decided.policy)?.as_ref().map(ActivePolicy::recorded) else {
        return Ok(None);
    };
    let (mut session, mut searched) = (Session::new(id.clone()), 0);
    let condition = "session = ?1 AND seq <= ?2 ORDER BY seq";
    reader.visit_events("chains", condition, values![id, seq], Payloads::All, |StoredEvent { event, .. }| {
        session.apply(&active, event.at, &event.change);
        searched += event.change.payload().and_then(|payload| payload.content()).map_or(0, |(_, text)| text.len());
        Ok(searched < MAX_SEARCHED_BYTES)
    })?;
    Ok((searched < MAX_SEARCHED_BYTES).then_some((session, active)))
}

/// Fills in where each doubtful value was first seen, among the results that came before `at`.
pub fn find_origins(
    reader: &Reader,
    session: &SessionId,
    at: Timestamp,
    findings: &mut [Explained],
) -> Result<(), StoreError> {
    let is_sought =
        |found: &Explained| found.finding.check == Check::Intent && found.value.is_some() && found.origin.is_none();
    let condition = r#"session = ?1 AND seq <= ?2 AND at < ?3 AND body LIKE '{"reported"%' ORDER BY seq"#;
    let mut searched = 0;
    if !findings.iter().any(is_sought) {
        return Ok(());
    }
    reader.visit_events("chains", condition, values![session, MAX_SEARCHED_EVENTS, at], Payloads::All, |stored| {
        let Change::Reported(report) = &stored.event.change else { return Ok(true) };
        let Some(result) = &report.result else { return Ok(true) };
        for finding in findings.iter_mut().filter(|finding| is_sought(finding)) {
            let call = || allowed_call(reader, session, stored.head.length, report.agent, &report.call).ok().flatten();
            finding.origin = finding.value.as_ref().and_then(|value| Origin::within(result, value, call));
        }
        searched += result.content().map_or(0, |(_, text)| text.len());
        Ok(searched < MAX_SEARCHED_BYTES && findings.iter().any(is_sought))
    })
}

/// The decision that allowed a call, which was reported at `seq`.
fn allowed_call(
    reader: &Reader,
    session: &SessionId,
    seq: u64,
    agent: u32,
    call: &Text,
) -> Result<Option<CallRef>, StoreError> {
    let mut found = None;
    let values = values![session, seq, serde_json::to_string(call)?];
    reader.visit_events(
        "chains",
        "session = ?1 AND seq < ?2 AND instr(body, ?3) > 0 ORDER BY seq DESC",
        values,
        Payloads::Inputs,
        |stored| {
            if let Change::Decided(decided) = &stored.event.change
                && (decided.agent, &decided.call, decided.verdict) == (agent, call, Verdict::Allow)
            {
                found = Some(decided.reference(session, stored.event.at));
            }
            Ok(found.is_none())
        },
    )?;
    Ok(found)
}

/// The row for an event that refuses a held call, or lets one lapse.
fn denial(reader: &Reader, stored: &StoredEvent) -> Result<Option<DecisionView>, StoreError> {
    Ok(match question_denied_by(reader, stored)? {
        Some(StoredEvent { event: Event { change: Change::Decided(held), .. }, .. }) => {
            Some(stored.event.denial(&held, stored.position))
        }
        _ => None,
    })
}

/// The last decision that waited on the approval which an event denies, if it denies one.
fn question_denied_by(reader: &Reader, denial: &StoredEvent) -> Result<Option<StoredEvent>, StoreError> {
    let Some(approval) = denial.event.change.denies() else { return Ok(None) };
    let condition = r#"session = ?1 AND seq < ?2 AND body LIKE '{"decided"%' AND instr(body, ?3) > 0
                       ORDER BY seq DESC"#;
    let values = values![&denial.event.session, denial.head.length, format!(r#""approval":{approval}"#)];
    let mut found = None;
    reader.visit_events("chains", condition, values, Payloads::Inputs, |stored| {
        let is_it = matches!(&stored.event.change, Change::Decided(decided) if decided.approval == Some(approval));
        found = is_it.then_some(stored);
        Ok(!is_it)
    })?;
    Ok(found)
}

/// What came of a call, from the events around its decision at `seq`.
fn outcome_of(reader: &Reader, session: &SessionId, seq: u64, decided: &Decided) -> Result<CallOutcome, StoreError> {
    let approval = decided.approval.or(decided.follows);
    if decided.verdict == Verdict::Deny && approval.is_none() {
        return Ok(CallOutcome::default());
    }
    // Most of a session is the decisions and reports of other calls.
    let condition = r#"session = ?1 AND seq BETWEEN ?2 AND ?3
                       AND (instr(body, ?4) > 0 OR instr(body, ?5) > 0 OR instr(body, ?6) > 0
                            OR (body NOT LIKE '{"decided"%' AND body NOT LIKE '{"reported"%')) ORDER BY seq"#;
    let (first, last) = (seq.saturating_sub(MAX_SEARCHED_EVENTS), seq + MAX_SEARCHED_EVENTS);
    // No approval has the number 0.
    let [asks, follows] = ["approval", "follows"].map(|field| format!(r#""{field}":{}"#, approval.unwrap_or(0)));
    let values = values![session, first, last, serde_json::to_string(&decided.call)?, asks, follows];
    let mut outcomes = Outcomes::default();
    reader.visit_events("chains", condition, values, Payloads::Inputs, |stored| {
        outcomes.add(&stored.event);
        Ok(true)
    })?;
    Ok(outcomes.of(decided))
}
