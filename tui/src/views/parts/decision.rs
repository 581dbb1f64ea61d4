//! One decision, in full or as a row in a list.

use remit_shared::protocol::{
    Answer, AnswerView, Check, DecisionDetail, DecisionView, Group, HeldState, Outcome, Verdict,
};
use remit_shared::record::CallOutcome;

use crate::model::Model;
use crate::widgets::findings::{self, quoted};
use crate::widgets::{Page, Phrase, arguments, dim, plain, styled, theme};

/// Room for a sign, the longest check's name and a space.
const CHECK_WIDTH: usize = 14;
const TIME_WIDTH: usize = 9;
const VERDICT_WIDTH: usize = 8;
pub const PUT_TO_THE_USER: &str = "put to the user, at the agent's own prompt";

pub fn write(page: &mut Page, detail: &DecisionDetail, model: &Model) {
    let view = &detail.decision;
    if let Some(would) = view.would {
        page.line(styled(format!(" AUDIT: if enforced, the verdict would be {would} "), theme::AUDIT_BAR));
        page.gap();
    }
    page.section("Call", |page| {
        page.line(styled(&view.tool, theme::STRONG));
        match &detail.args {
            Some(args) => arguments::write(page, args, &detail.findings),
            None => page.line(dim("The arguments have been erased.")),
        }
    });
    page.field("Agent", plain(&view.label).dim(format!(" {}, call {}", view.agent, view.call)));
    page.gap();
    page.section("Findings", |page| detail.findings.iter().for_each(|finding| findings::write(page, finding, model)));
    findings::write_evidence(page, &detail.findings, model);
    let mut acting = detail.findings.iter().map(|explained| &explained.finding).filter(|finding| !finding.audit);
    if let Some(finding) = acting.find(|finding| finding.verdict == view.verdict) {
        page.field("Agent told", quoted(&finding.reason));
    }
    page.gap();
    page.section("Checks", |page| {
        for row in Check::ALL.chunks((page.width() / CHECK_WIDTH).clamp(1, 4)) {
            page.line(Phrase::join(row.iter().map(|check| result(*check, detail).fitted(CHECK_WIDTH)), ""));
        }
    });
    page.gap();
    let (yeses, answer, held, outcome) = (detail.yeses.clone(), detail.answer.clone(), detail.held, detail.outcome);
    write_charges(page, detail);
    write_outcome(page, view.verdict, &CallOutcome { yeses, answer, held, outcome }, model);
    page.field("Decided", plain(model.date_and_time(view.at)).dim(format!(" under policy {}", detail.policy.short())));
}

/// The call, and under it the reason, if there is one.
pub fn row(decision: &DecisionView, model: &Model, width: usize) -> Vec<Phrase> {
    let style = if decision.host_asks { theme::HELD } else { theme::of(decision.verdict) };
    let style = decision.would.map_or(style, |_| theme::AUDIT);
    let verdict = match decision.would {
        Some(_) => styled(format!("! {}", decision.verdict), style),
        None if decision.host_asks => styled("? user", style),
        None => findings::verdict(decision.verdict),
    };
    let call = dim(model.time(decision.at))
        .fitted(TIME_WIDTH)
        .then(verdict.fitted(VERDICT_WIDTH))
        .then(plain(&decision.label).fitted((width / 7).min(16)))
        .plain(" ")
        .then(styled(&decision.tool, theme::STRONG).fitted((width / 5).min(20)))
        .plain(" ")
        .dim(&decision.preview);
    let reason = has_reason(decision).then(|| {
        let would = decision
            .would
            .map(|would| styled(format!(" WOULD {} ", would.word().to_uppercase()), theme::AUDIT_BAR).plain(" "));
        let check = decision.check.map(|check| styled(format!("{check}: "), style));
        let message = decision.message.as_deref().or(decision.host_asks.then_some(PUT_TO_THE_USER)).map(plain);
        plain(" ".repeat(TIME_WIDTH)).styled("└ ", style).then(would).then(check).then(message)
    });
    [call].into_iter().chain(reason).map(|line| line.fitted(width)).collect()
}

pub fn row_height(decision: &DecisionView) -> usize {
    1 + usize::from(has_reason(decision))
}

fn has_reason(decision: &DecisionView) -> bool {
    decision.message.is_some() || decision.check.is_some() || decision.would.is_some() || decision.host_asks
}

/// `key` is the operator's, or that of the adapter that passed on the user's answer.
pub fn answerer<'a>(group: &Group, key: &'a str) -> &'a str {
    if *group == Group::User { "the user" } else { key }
}

fn result(check: Check, detail: &DecisionDetail) -> Phrase {
    let findings = || detail.findings.iter().map(|explained| &explained.finding);
    let skipped = findings().any(|finding| finding.check.stops_later_checks() && finding.check < check);
    match findings().filter(|finding| finding.check == check).max_by_key(|finding| (!finding.audit, finding.verdict)) {
        Some(finding) if finding.audit => styled(format!("! {check}"), theme::AUDIT.bold()),
        Some(finding) => findings::sign(finding.verdict).styled(check, theme::of(finding.verdict).bold()),
        // A refusal or a lapse has the findings of its question.
        None if detail.decision.check == Some(check) && detail.decision.verdict == Verdict::Deny => {
            findings::sign(Verdict::Deny).styled(check, theme::of(Verdict::Deny).bold())
        }
        None if skipped => dim(format!("- {check}")),
        None => findings::sign(Verdict::Allow).plain(check),
    }
}

/// Who answered a call that had this verdict, and what came of it.
pub fn write_outcome(page: &mut Page, verdict: Verdict, call: &CallOutcome, model: &Model) {
    page.section("Answer", |page| {
        for given in call.yeses.iter().chain(&call.answer) {
            let note = given.note.as_ref().map(|note| plain(": ").then(quoted(note)));
            page.line(answer(given).plain(format!(" at {}", model.time(given.at))).then(note));
        }
    });
    page.field("Outcome", outcome(verdict, call));
}

/// `approved by ann`.
pub fn answer(answer: &AnswerView) -> Phrase {
    let by = format!(" by {}", answerer(&answer.group, &answer.by));
    match answer.verdict {
        Answer::Allow => styled("approved", theme::GOOD).plain(by),
        Answer::Deny => styled("denied", theme::BAD).plain(by),
        Answer::Host => styled(PUT_TO_THE_USER, theme::HELD).plain(","),
    }
}

/// What came of a call that had this verdict.
pub fn outcome(verdict: Verdict, call: &CallOutcome) -> Phrase {
    let host_asks = call.answer.as_ref().is_some_and(|answer| answer.verdict == Answer::Host);
    let not_run = |why| styled("not run", theme::BAD).dim(format!(": {why}"));
    match (call.outcome, call.held) {
        (Some(Outcome::Ok), _) if host_asks => styled("ok", theme::GOOD).dim(", so the user said yes"),
        (Some(Outcome::Failed), _) if host_asks => styled("not run", theme::BAD).dim(", as after the user's no"),
        (Some(Outcome::Ok), _) => styled("ok", theme::GOOD),
        (Some(Outcome::Failed), _) => styled("failed", theme::BAD).dim(", with no effect"),
        (Some(Outcome::Unknown), _) => styled("unknown", theme::HELD).dim(", so it may have had its effect"),
        (None, Some(HeldState::Refused)) => not_run("it was refused"),
        (None, Some(HeldState::Lapsed)) if call.answer.is_some() => not_run("its approval lapsed unused"),
        (None, Some(HeldState::Lapsed)) => not_run("it lapsed unanswered"),
        (None, Some(HeldState::Ended)) => not_run("its agent ended first"),
        (None, Some(HeldState::Denied)) => not_run("it was denied when it was decided again"),
        (None, Some(HeldState::Replaced)) => dim("a later call with the same arguments took its place"),
        (None, _) if host_asks => dim("no answer reported yet"),
        (None, Some(HeldState::Waiting)) => styled("held", theme::HELD),
        (None, Some(HeldState::Granted)) => dim("free to run, once its agent comes for it"),
        (None, None) if verdict == Verdict::Deny => dim("not run"),
        (None, None) if verdict == Verdict::Ask => styled("held", theme::HELD),
        (None, Some(HeldState::Allowed) | None) => dim("not reported yet"),
    }
}

/// Only a call that was let through is charged, and a failure gives that back.
fn write_charges(page: &mut Page, detail: &DecisionDetail) {
    let label = match (detail.decision.verdict, detail.held) {
        _ if detail.outcome == Some(Outcome::Failed) => "Refunded",
        (Verdict::Allow, _) | (_, Some(HeldState::Allowed)) => "Charged",
        (_, Some(HeldState::Waiting | HeldState::Granted)) => "Would cost",
        _ => return,
    };
    let charges = detail.charges.iter().map(|charge| {
        plain(format!("{} {}", charge.meter, charge.amount)).then(charge.estimate.then(|| dim(" (estimate)")))
    });
    if !detail.charges.is_empty() {
        page.field(label, Phrase::join(charges, ", "));
    }
}
