//! A replayed call as a row, as a cell of the timeline, and as its two verdicts.

use remit_shared::protocol::{Explained, HeldState, Verdict};
use remit_shared::record::CallOutcome;

use crate::model::Model;
use crate::replayer::{Mark, Run};
use crate::views::parts::decision;
use crate::widgets::{Page, Phrase, dim, findings, plain, styled, theme};

const TIME_WIDTH: usize = 9;
const VERDICT_WIDTH: usize = 8;

pub fn titles(width: usize) -> Phrase {
    columns(["TIME", "WAS", "  NOW", "AGENT", "CALL"].map(dim), Phrase::default(), width)
}

pub fn row(run: &Run, step: usize, model: &Model, width: usize) -> Option<Phrase> {
    let ((event, was), now) = (run.recording.call(step)?, run.calls.get(step)?);
    let verdict = match now.mark {
        Some(Mark::Undetermined) => styled("  ?", theme::AUDIT),
        Some(_) => styled("→ ", theme::STRONG).then(findings::verdict(now.verdict).patched(theme::STRONG)),
        None => dim("  same"),
    };
    let tag = match now.mark {
        Some(Mark::Changed { follows: true, assumed: true }) => "follows, assumed",
        Some(Mark::Changed { follows: true, .. }) => "follows",
        Some(Mark::Changed { assumed: true, .. }) => "assumed",
        Some(Mark::Reasked) => "new question",
        Some(Mark::Undetermined) => "undetermined",
        _ => "",
    };
    let call = styled(&was.tool, theme::STRONG).plain(" ").dim(was.view(&event.session, event.at, 0).preview);
    let cells = [dim(model.time(event.at)), findings::verdict(was.verdict), verdict, plain(&was.label), call];
    let outcome = run.recording.outcome(step);
    let tag = match outcome.held {
        _ if !tag.is_empty() => styled(tag, theme::AUDIT),
        Some(state @ (HeldState::Refused | HeldState::Lapsed)) => styled(state, theme::BAD),
        Some(HeldState::Allowed) if was.verdict == Verdict::Ask => styled(HeldState::Allowed, theme::GOOD),
        _ => Phrase::default(),
    };
    Some(columns(cells, tag, width))
}

/// The whole recording in a line: where the step is, and where the changes are.
pub fn timeline(run: &Run, step: usize, width: usize) -> Phrase {
    let cell_of = |step: usize| step * width.saturating_sub(1) / run.calls.len().saturating_sub(1).max(1);
    let mut strictest = vec![None; width];
    for (cell, replayed) in run.marked.iter().filter_map(|at| Some((cell_of(*at), run.calls.get(*at)?))) {
        strictest.get_mut(cell).into_iter().for_each(|cell| *cell = Some(replayed.verdict).max(*cell));
    }
    strictest.into_iter().enumerate().fold(Phrase::default(), |line, (cell, verdict)| match verdict {
        _ if cell == cell_of(step) => line.styled("█", theme::REPLAY),
        Some(verdict) => line.styled("◆", theme::of(verdict)),
        None if cell < cell_of(step) => line.styled("━", theme::REPLAY),
        None => line.dim("─"),
    })
}

/// Who answered a call, and what came of it, in a line.
pub fn write_outcome(page: &mut Page, verdict: Verdict, call: &CallOutcome) {
    if call.held.is_some() || call.outcome.is_some() {
        let answers = call.yeses.iter().chain(&call.answer).map(decision::answer);
        page.line(Phrase::join(answers.chain([decision::outcome(verdict, call)]), " · "));
    }
}

/// Why a call had a verdict.
pub fn write_reasons(page: &mut Page, verdict: Verdict, found: &[Explained], model: &Model) {
    found.iter().for_each(|finding| findings::write(page, finding, model));
    if found.is_empty() && verdict == Verdict::Allow {
        page.line(dim("Every check passed."));
    }
}

/// What the replay cannot be sure of.
pub fn write_caveats(page: &mut Page, mark: Option<Mark>, was: Verdict, now: Verdict) {
    let caveats = [
        (matches!(mark, Some(Mark::Changed { follows: true, .. })), "Follows from an earlier change."),
        (matches!(mark, Some(Mark::Changed { assumed: true, .. })), "Assumed approved, as it did run."),
        (mark == Some(Mark::Reasked), "Nobody was asked this question."),
        (mark == Some(Mark::Undetermined), "It turns on an absent payload, so it counts as recorded."),
        (was == Verdict::Deny && now != was, "It never ran, so it has no result."),
    ];
    caveats.into_iter().filter(|(holds, _)| *holds).for_each(|(_, caveat)| page.line(styled(caveat, theme::AUDIT)));
}

fn columns([time, was, now, agent, call]: [Phrase; 5], tag: Phrase, width: usize) -> Phrase {
    let verdicts = was.fitted(VERDICT_WIDTH).then(now.fitted(VERDICT_WIDTH + 2));
    let row = time.fitted(TIME_WIDTH).then(verdicts).then(agent.fitted((width / 8).min(16))).plain(" ").then(call);
    row.against(tag, width)
}
