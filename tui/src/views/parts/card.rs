//! Everything needed to judge one held call.

use std::sync::Arc;

use remit_shared::Text;
use remit_shared::protocol::{ApprovalView, Explained, Group, Need};

use super::agent::{write_all_words, write_leading_words};
use super::decision;
use crate::model::{HeldCall, Model};
use crate::widgets::{Page, Phrase, arguments, dim, findings, gauges, plain, styled, theme};

/// On a `roomy` card, blank lines set the parts apart.
pub fn write(page: &mut Page, approval: &ApprovalView, model: &Model, roomy: bool) {
    let gap = |page: &mut Page| {
        if roomy {
            page.gap();
        }
    };
    let all_shown = write_leading_words(page, &approval.words, styled("Nothing: the session has no task", theme::HELD));
    write_caller(page, approval);
    gap(page);
    write_call(page, approval);
    write_needs(page, approval, model);
    gap(page);
    page.section("Held by", |page| approval.findings.iter().for_each(|finding| findings::write(page, finding, model)));
    findings::write_evidence(page, &approval.findings, model);
    gap(page);
    page.section("Spends", |page| gauges::write(page, &approval.budgets));
    if !all_shown {
        write_all_words(page, &approval.words);
    }
}

pub fn write_caller(page: &mut Page, approval: &ApprovalView) {
    let subject = approval.subject.as_ref().map(|subject| dim(format!(", working for {subject}")));
    page.field("Agents", Phrase::join(approval.chain.iter().map(plain), " › ").then(subject));
}

pub fn write_call(page: &mut Page, approval: &ApprovalView) {
    page.section("Call", |page| {
        page.line(
            styled(&approval.tool, theme::STRONG).then(approval.effect.map(|effect| dim(format!(" ({effect})")))),
        );
        arguments::write(page, &approval.args, &approval.findings);
    });
    page.section("In folder", |page| approval.cwd.iter().for_each(|cwd| page.line(plain(cwd))));
    page.section("Links to", |page| approval.links.iter().for_each(|links| arguments::write(page, links, &[])));
}

/// Who has said yes and who may, unless any one operator's yes is all that it takes.
pub fn write_needs(page: &mut Page, approval: &ApprovalView, model: &Model) {
    let is_usual = |need: &Need| need.count == 1 && need.groups == [Group::Operators];
    let is_barred = model.may_answer() && !model.may_approve(approval);
    if approval.needs.iter().all(is_usual) && !is_barred {
        return;
    }
    page.section("Needs", |page| {
        approval.needs.iter().for_each(|need| write_need(page, need, model));
        for (yes, note) in approval.yeses.iter().filter_map(|yes| Some((yes, yes.note.as_ref()?))) {
            page.hanging(dim(format!("{}: ", decision::answerer(&yes.group, &yes.by))), findings::quoted(note));
        }
        if is_barred && !approval.needs.iter().any(|need| need.given.contains(&model.key)) {
            let denial = model.may_deny(approval).then(|| plain(" You may deny it."));
            page.line(styled("Your yes would not count.", theme::HELD).then(denial));
        }
    });
}

/// As [`write_needs`], for several calls.
pub fn write_needs_of_all(page: &mut Page, calls: &[Arc<HeldCall>], model: &Model) {
    let Some(first) = calls.first() else { return };
    let stands_alike = |call: &Arc<HeldCall>| call.needs == first.needs;
    if !calls.iter().all(stands_alike) {
        let alike = calls.iter().filter(|call| stands_alike(call)).count();
        let approvable = calls.iter().filter(|call| model.may_approve(call)).count();
        let text = format!("Your yes would count for {approvable} of {}. The needs below are of {alike}.", calls.len());
        page.field("Approvers", plain(text));
    }
    write_needs(page, first, model);
}

fn write_need(page: &mut Page, need: &Need, model: &Model) {
    let name = |name: &Text| if *name == model.key { styled("you", theme::STRONG) } else { plain(name) };
    let missing = (need.count as usize).saturating_sub(need.given.len());
    let dots = styled("●".repeat(need.given.len()), theme::GOOD).styled("○".repeat(missing), theme::HELD).plain(" ");
    let progress = format!("{} of {} from {}", need.given.len().min(need.count as usize), need.count, need.who());
    let names = |label, names: &[Text]| {
        (!names.is_empty()).then(|| dim(label).then(Phrase::join(names.iter().map(name), ", ")))
    };
    let is_short = !need.groups.contains(&Group::User) && need.may.is_empty() && missing > 0;
    let may = names(" · may answer: ", &need.may).filter(|_| missing > 0);
    let nobody = is_short.then(|| dim(" · ").styled("no key in force can answer", theme::BAD));
    page.hanging(
        dots,
        styled(progress, theme::STRONG).then(names(" · said yes: ", &need.given)).then(may).then(nobody),
    );
}

/// What approving for the session would stop asking about, if anything.
pub fn lift(explained: &Explained) -> Option<Phrase> {
    let about = &explained.finding.lift.as_ref().filter(|_| !explained.finding.audit)?.about;
    let is_part = explained.finding.argument.as_ref().is_some_and(|argument| argument.span.is_some());
    let value = explained.value.as_ref().filter(|_| is_part || explained.finding.rule.is_none());
    Some(plain(about).then(value.map(|value| plain(": ").styled(value, theme::HELD_BAR))))
}
