//! What a draft changes, in a line and in full.

use remit_shared::protocol::Verdict;
use remit_shared::replay::{Changed, Group, Report};

use crate::widgets::findings::file_name;
use crate::widgets::{Page, Phrase, count, dim, findings, plain, styled, theme};

/// `3 of 40 calls changed: 2 denied, 1 held`.
pub fn changes(report: &Report) -> Phrase {
    let calls = count(report.calls as usize, "call");
    let newly = Verdict::ALL.iter().rev().filter_map(|verdict| {
        let number = report.changed.iter().filter(|change| change.now == *verdict).count();
        (number > 0).then(|| styled(format!("{number} {}", participle(*verdict)), theme::of(*verdict)))
    });
    let reasked =
        (!report.reasked.is_empty()).then(|| styled(format!(", {} asked anew", report.reasked.len()), theme::HELD));
    let undetermined = (!report.undetermined.is_empty())
        .then(|| styled(format!(", {} undetermined", report.undetermined.len()), theme::AUDIT));
    match report.changed.len() {
        0 => plain(format!("No verdict changed in {calls}")),
        changed => styled(format!("{changed} of {calls} changed: "), theme::STRONG).then(Phrase::join(newly, ", ")),
    }
    .then(reasked)
    .then(undetermined)
}

pub fn prompts(report: &Report) -> Phrase {
    let (was, now) = (report.prompts.was, report.prompts.now);
    dim("prompts ").styled(format!("{was} → {now}"), if was == now { theme::PLAIN } else { theme::STRONG })
}

pub fn write_totals(page: &mut Page, report: &Report) {
    page.field("Verdicts", changes(report));
    page.field("Prompts", plain(format!("{} before, {} after", report.prompts.was, report.prompts.now)));
}

pub fn write_causes(page: &mut Page, report: &Report) {
    page.section("Because of", |page| report.groups().iter().for_each(|group| write_group(page, group)));
    page.gap();
    if !report.unfired.is_empty() {
        page.field("Unfired", Phrase::join(report.unfired.iter().map(plain), ", "));
    }
}

fn write_group(page: &mut Page, Group { now, changes }: &Group) {
    let Some(Changed { check, rule, tool, line, .. }) = changes.first() else { return };
    let check = check.map_or("the gate", |check| check.word());
    let cause = rule.as_ref().map_or_else(|| format!("{check} of {tool}"), |rule| format!("{check} {rule}"));
    let line = line.as_ref().map(|line| dim(format!(" ({}:{})", file_name(&line.file), line.line)));
    let link = if *now == Verdict::Allow { ", once stopped by " } else { " by " };
    let part = |what: &str, is: fn(&Changed) -> bool| {
        let number = changes.iter().filter(|change| is(change)).count();
        (number > 0).then(|| dim(format!(", {number} {what}")))
    };
    let marks = Phrase::default()
        .then(part("following from an earlier change", |change| change.follows))
        .then(part("assumed approved", |change| change.assumed));
    let what = styled(format!("{} newly {}", changes.len(), participle(*now)), theme::of(*now));
    page.hanging(findings::sign(*now), what.plain(link).plain(cause).then(line).then(marks));
}

fn participle(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "allowed",
        Verdict::Ask => "held",
        Verdict::Deny => "denied",
    }
}
