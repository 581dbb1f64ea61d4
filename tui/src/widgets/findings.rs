//! Verdicts, findings, and the evidence for them.

use remit_shared::Text;
use remit_shared::protocol::{CallRef, Explained, Finding, IntentScore, Operand, Origin, Verdict};

use super::{Page, Phrase, dim, plain, styled, theme};
use crate::model::Model;

const SCALE_WIDTH: usize = 20;

/// What is wrong, and which rule, line and ancestor say so.
pub fn write(page: &mut Page, explained: &Explained, model: &Model) {
    let Finding { check, verdict, audit, message, rule, line, ancestor, .. } = &explained.finding;
    let (sign, style) = match audit {
        true => (styled("! ", theme::AUDIT), theme::AUDIT),
        false => (sign(*verdict), theme::of(*verdict)),
    };
    let would = audit.then(|| styled(format!(" would {verdict}"), style));
    let ancestor = ancestor.as_ref().map(|id| match model.sessions.agent(id) {
        Some(agent) => format!("set by {}", agent.label()),
        None => format!("set by {id}"),
    });
    let rule = rule.as_ref().map(|rule| format!("rule {rule}"));
    let line = line.as_ref().map(|line| format!("{}:{}", file_name(&line.file), line.line));
    let sources: Vec<String> = [rule, ancestor, line].into_iter().flatten().collect();
    let sources = (!sources.is_empty()).then(|| dim(format!(" ({})", sources.join(", "))));
    page.hanging(sign, styled(check, style.bold()).then(would).styled(": ", style).plain(message).then(sources));
    for Operand { expression, value } in &explained.operands {
        page.hanging(plain("  "), plain(expression).dim(" is ").styled(value, theme::HELD_BAR));
    }
    write_difference(page, &explained.difference);
}

/// Lines that each start with `-`, `+` or a space.
pub fn write_difference(page: &mut Page, lines: &[Text]) {
    for (sign, rest) in lines.iter().filter_map(|line| line.split_at_checked(2)) {
        let style = match sign {
            "- " => theme::BAD,
            "+ " => theme::GOOD,
            _ => theme::DIM,
        };
        page.hanging(styled(sign, style), styled(rest, style));
    }
}

/// Where doubtful values came from, the calls that led here, and how the user's words scored.
pub fn write_evidence(page: &mut Page, findings: &[Explained], model: &Model) {
    for Explained { finding, value, origin, operands, .. } in findings {
        match (origin, value) {
            (Some(origin), _) => page.section("Came from", |page| write_origin(page, origin, model)),
            (None, Some(value)) if operands.is_empty() => page.field("Value", styled(value, theme::HELD_BAR)),
            (None, _) => {}
        }
        page.section("Led here", |page| {
            for cause in &finding.causes {
                page.line(call(cause).dim(format!(" at {}", model.time(cause.at))));
            }
        });
        page.section("Score", |page| finding.score.iter().for_each(|score| write_score(page, score)));
    }
}

pub fn sign(verdict: Verdict) -> Phrase {
    let sign = match verdict {
        Verdict::Allow => "✓ ",
        Verdict::Ask => "? ",
        Verdict::Deny => "✗ ",
    };
    styled(sign, theme::of(verdict))
}

pub fn verdict(verdict: Verdict) -> Phrase {
    sign(verdict).styled(verdict, theme::of(verdict))
}

/// `reader's call 14 (read_file)`.
pub fn call(call: &CallRef) -> Phrase {
    plain(format!("{}'s call {} (", call.label, call.call)).styled(&call.tool, theme::STRONG).plain(")")
}

pub fn quoted(words: &Text) -> Phrase {
    dim("“").plain(words).dim("”")
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn write_origin(page: &mut Page, origin: &Origin, model: &Model) {
    page.line(plain("the result of ").then(call(&origin.call)).dim(format!(" at {}", model.time(origin.call.at))));
    let around = plain(&origin.before).styled(&origin.value, theme::HELD_BAR).plain(&origin.after);
    for line in around.wrapped(page.width().saturating_sub(2)) {
        page.hanging(dim("▎ "), line);
    }
}

fn write_score(page: &mut Page, intent: &IntentScore) {
    let IntentScore { score, allow_at, deny_below, clause } = intent;
    let zone = |point: f32| match point {
        _ if point < *deny_below => theme::BAD,
        _ if point < *allow_at => theme::HELD,
        _ => theme::GOOD,
    };
    let cell = |point: f32| ((point * SCALE_WIDTH as f32) as usize).min(SCALE_WIDTH - 1);
    let scale = (0..SCALE_WIDTH).fold(Phrase::default(), |scale, index| match index {
        _ if index == cell(*score) => scale.styled("●", theme::STRONG),
        _ if index == cell(*allow_at) => scale.styled("┼", theme::GOOD),
        _ => scale.styled("─", zone((index as f32 + 0.5) / SCALE_WIDTH as f32)),
    });
    let denied = (*deny_below > 0.0).then(|| dim(format!(", denied under {deny_below:.2}")));
    let thresholds = dim(format!(" passes at {allow_at:.2}")).then(denied);
    page.line(styled(format!("{score:.2} "), zone(*score).bold()).then(scale).then(thresholds));
    if let Some(clause) = clause {
        page.line(dim("closest words: ").then(quoted(clause)));
    }
}
