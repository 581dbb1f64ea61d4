//! One agent: what the user asked for, what it may do, what it may spend, and how near its session is to a rule.

use remit_shared::Text;
use remit_shared::protocol::{AgentDetail, Hop, Lifted, RuleProgress};

use crate::keys::{Command, key_for};
use crate::model::Model;
use crate::widgets::findings::{self, quoted};
use crate::widgets::{Page, Phrase, dim, gauges, plain, styled, theme};

/// More of the user's words than this are moved to the end, where they push nothing out of view.
const MAX_LEADING_LINES: usize = 3;

pub fn write(page: &mut Page, detail: &AgentDetail, model: &Model) {
    let advice = model.may_operate().then(|| dim(format!(": {} gives the task", key_for(Command::Brief))));
    let all_shown = write_leading_words(page, &detail.words, styled("Nothing yet", theme::HELD).then(advice));
    page.gap();
    write_usage(page, detail, model);
    page.gap();
    let tools = Phrase::join(detail.tools.iter().map(|tool| styled(tool, theme::GOOD)), ", ");
    page.field("May use", if detail.tools.is_empty() { dim("no tool") } else { tools });
    page.section("Chain", |page| {
        for (depth, hop) in detail.chain.iter().enumerate() {
            page.beside(dim(if depth == 0 { "" } else { "└ " }), |page| write_hop(page, hop, model));
        }
    });
    page.gap();
    let agent = &detail.agent;
    let counts = plain(format!("{} allowed, {} denied", agent.allowed, agent.denied));
    page.field("Calls", counts.dim(format!(" since {}", model.date_and_time(agent.started))));
    if !all_shown {
        write_all_words(page, &detail.words);
    }
}

/// What its session's calls have used up and set going.
pub fn write_usage(page: &mut Page, detail: &AgentDetail, model: &Model) {
    page.section("Budgets", |page| gauges::write(page, &detail.budgets));
    page.gap();
    page.section("Rules", |page| detail.rules.iter().for_each(|rule| write_rule(page, rule)));
    page.section("Lifted", |page| {
        for lifted in &detail.lifts {
            page.hanging(dim("- "), lift(lifted).dim(format!(" ({}, {})", lifted.by, model.time(lifted.at))));
        }
    });
}

/// Writes the user's words, or the start of the latest if they are long, and says whether that was all.
pub fn write_leading_words(page: &mut Page, words: &[Text], if_none: Phrase) -> bool {
    let mut all_shown = true;
    page.section("User said", |page| {
        let wrap = |words| quoted(words).wrapped(page.width());
        let mut lines: Vec<Phrase> = words.iter().flat_map(wrap).take(MAX_LEADING_LINES + 1).collect();
        if lines.len() > MAX_LEADING_LINES {
            all_shown = false;
            lines = words.last().into_iter().flat_map(wrap).take(MAX_LEADING_LINES - 1).collect();
            lines.push(dim("… and more: all of it is at the end"));
        }
        lines.into_iter().chain(words.is_empty().then_some(if_none)).for_each(|line| page.line(line));
    });
    all_shown
}

pub fn write_all_words(page: &mut Page, words: &[Text]) {
    page.gap();
    page.section("User said", |page| words.iter().for_each(|words| page.line(quoted(words))));
}

pub fn lift(lifted: &Lifted) -> Phrase {
    plain(&lifted.lift.about).then(lifted.value.as_ref().map(|value| plain(": ").styled(value, theme::STRONG)))
}

fn write_rule(page: &mut Page, progress: &RuleProgress) {
    let (done, steps) = (progress.armed_by.len(), progress.steps as usize);
    let style = if done == 0 { theme::DIM } else { theme::HELD };
    let dots = styled("●".repeat(done), style).dim("○".repeat(steps.saturating_sub(done))).plain(" ");
    let calls = Phrase::join(progress.armed_by.iter().map(findings::call), ", ");
    let armed = (done > 0).then(|| plain(", armed by ").then(calls));
    page.hanging(dots, styled(format!("{}: {done} of {steps}", progress.rule), style).then(armed));
}

fn write_hop(page: &mut Page, hop: &Hop, model: &Model) {
    let role = (hop.label != hop.role).then(|| dim(format!(" {}", hop.role)));
    let expires = hop.expires.map(|at| dim(format!(", until {}", model.date_and_time(at))));
    page.line(styled(&hop.label, theme::STRONG).then(role).then(expires));
    if let Some(task) = &hop.task {
        page.hanging(dim("  was told  "), dim(format!("“{task}”")));
    }
    if !hop.withholds.is_empty() {
        page.hanging(styled("  withholds ", theme::BAD), Phrase::join(hop.withholds.iter().map(plain), ", "));
    }
    page.beside(styled("  limits    ", theme::HELD), |page| {
        hop.limits.iter().for_each(|limit| page.line(plain(limit)))
    });
}
