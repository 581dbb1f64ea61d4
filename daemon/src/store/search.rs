//! Looking through the record for an operator. Every search is bounded.

use remit_shared::Text;
use remit_shared::digest::Digest;
use remit_shared::engine::{ActivePolicy, Session};
use remit_shared::ids::SessionId;
use remit_shared::protocol::{
    CallRef, Check, DecisionDetail, Decisions, Explained, ListDecisions, Origin, Outcome, SessionView, Update, Verdict,
};
use remit_shared::record::{Change, Decided};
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
                       AND body LIKE '{"decided"%' ORDER BY position DESC"#;
    let mut decisions = Vec::new();
    reader.visit_events("events", condition, values![before, from, session], Payloads::Inputs, |stored| {
        if let Some(Update::Decided(view)) = stored.event.update(stored.position) {
            decisions.extend(Some(view).filter(|view| filter.selects(view)));
        }
        Ok(decisions.len() < limit)
    })?;
    if let Some(last) = decisions.last().filter(|_| decisions.len() == limit) {
        from = last.decision;
    }
    Ok(Decisions { decisions, next: Some(from).filter(|from| *from > 1) })
}

/// None unless the event at that position is a decision.
pub fn decision(reader: &Reader, position: u64) -> Result<Option<DecisionDetail>, StoreError> {
    let mut found = None;
    reader.visit_events("events", "position = ?1", values![position], Payloads::Inputs, |stored| {
        found = Some(stored);
        Ok(false)
    })?;
    let Some(StoredEvent { event, head, .. }) = found else { return Ok(None) };
    let Change::Decided(decided) = &event.change else { return Ok(None) };
    let mut detail = DecisionDetail {
        decision: decided.view(&event.session, event.at, position),
        args: decided.input.shown().args().cloned(),
        policy: decided.policy,
        findings: match state_for_conditions(reader, &event.session, head.length, decided)? {
            Some((session, active)) => session.explain(&active, decided, event.at),
            None => decided.findings.iter().map(|finding| finding.explained(&decided.input)).collect(),
        },
        charges: decided.charges.clone(),
        yeses: Vec::new(),
        answer: None,
        outcome: None,
    };
    find_origins(reader, &event.session, event.at, &mut detail.findings)?;
    if decided.verdict != Verdict::Deny {
        find_answer_and_outcome(reader, &event.session, head.length, decided, &mut detail)?;
    }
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

/// Fills in the answer and the outcome, from the events around the decision at `seq`.
fn find_answer_and_outcome(
    reader: &Reader,
    session: &SessionId,
    seq: u64,
    decided: &Decided,
    detail: &mut DecisionDetail,
) -> Result<(), StoreError> {
    let approval = decided.approval.or(decided.follows);
    let condition = r#"session = ?1 AND seq BETWEEN ?2 AND ?3 AND body NOT LIKE '{"decided"%'
                       AND (instr(body, ?4) > 0 OR body LIKE '{"answered"%' OR body LIKE '{"partly%'
                       OR body LIKE '{"yes%') ORDER BY seq"#;
    let (first, last) = (seq.saturating_sub(MAX_SEARCHED_EVENTS), seq + MAX_SEARCHED_EVENTS);
    let values = values![session, first, last, serde_json::to_string(&decided.call)?];
    let is_own = |agent: u32, call: &Text| agent == decided.agent && *call == decided.call;
    reader.visit_events("chains", condition, values, Payloads::Inputs, |StoredEvent { event, .. }| {
        match event.change {
            Change::Answered(answer) if Some(answer.approval) == approval => {
                detail.answer = Some(answer.view(event.at));
            }
            Change::PartlyApproved(yes) if Some(yes.approval) == approval => detail.yeses.push(yes.view(event.at)),
            Change::YesWithdrawn { approval: number, key } if Some(number) == approval => {
                detail.yeses.retain(|yes| yes.by != key);
            }
            Change::Reported(report) if is_own(report.agent, &report.call) => detail.outcome = Some(report.outcome),
            Change::Overdue { agent, call } if is_own(agent, &call) => detail.outcome = Some(Outcome::Unknown),
            _ => {}
        }
        Ok(true)
    })
}
