//! Everything needed to judge one held call.

use remit_shared::protocol::{ApprovalView, Explained, Group};

use super::agent::{write_all_words, write_leading_words};
use crate::model::Model;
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
    gap(page);
    page.section("Held by", |page| approval.findings.iter().for_each(|finding| findings::write(page, finding, model)));
    findings::write_evidence(page, &approval.findings, model);
    write_approvers(page, approval);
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

fn write_approvers(page: &mut Page, approval: &ApprovalView) {
    let approvers = match [Group::User, Group::Operators].map(|group| approval.approvers.contains(&group)) {
        [false, true] => return,
        [true, true] => plain("The user or an operator"),
        [true, false] => styled("Only the user.", theme::HELD).plain(" An operator may deny it."),
        [false, false] => styled("Nobody, under the policy now in force.", theme::HELD),
    };
    page.field("Approver", approvers);
}

/// What approving for the session would stop asking about, if anything.
pub fn lift(explained: &Explained) -> Option<Phrase> {
    let about = &explained.finding.lift.as_ref().filter(|_| !explained.finding.audit)?.about;
    let is_part = explained.finding.argument.as_ref().is_some_and(|argument| argument.span.is_some());
    let value = explained.value.as_ref().filter(|_| is_part || explained.finding.rule.is_none());
    Some(plain(about).then(value.map(|value| plain(": ").styled(value, theme::HELD_BAR))))
}
