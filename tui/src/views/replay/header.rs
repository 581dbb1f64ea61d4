//! The top of a replay, which must not be mistaken for the live header.

use crate::replayer::{DraftState, Problem, Run};
use crate::views::header;
use crate::views::parts::summary;
use crate::widgets::{Phrase, dim, plain, styled, theme};

const MAX_ADVICE_LINES: usize = 2;

pub fn lines(run: Option<&Run>, draft: &DraftState, live: Option<Phrase>, width: usize) -> Vec<Phrase> {
    let name = run.map(|run| plain(format!("{} · {}", run.recording.name(), policy(run, draft))));
    let live = live.unwrap_or_else(|| styled(" no daemon ", theme::REPLAY_BAR));
    let title = styled(" REPLAY  ", theme::STRONG).then(name).fitted(width.saturating_sub(live.width()));
    let mut lines = vec![title.patched(theme::REPLAY_BAR).then(live)];
    if let Some(problem) = &draft.problem {
        lines.extend(problem_lines(problem, width));
    }
    if let Some(run) = run {
        lines.push(
            plain(" ").then(summary::changes(&run.report)).against(summary::prompts(&run.report).plain(" "), width),
        );
    }
    lines
}

/// What the calls are decided under.
fn policy(run: &Run, draft: &DraftState) -> String {
    let is_live = draft.base.as_ref().is_some_and(|base| base.text == draft.text);
    match run.draft {
        None => "under the policy as recorded".into(),
        Some(hash) if draft.problem.is_some() => format!("under the last good draft {}", hash.short()),
        Some(hash) if is_live => format!("under the live policy {}", hash.short()),
        Some(hash) => format!("under draft {}", hash.short()),
    }
}

fn problem_lines(Problem { cause, advice, line }: &Problem, width: usize) -> Vec<Phrase> {
    let mut lines = header::alert(format!("DRAFT NOT LOADED · {cause}"), theme::BAD_BAR, width);
    lines.extend(line.iter().map(|(number, text)| dim(format!(" {number:>4} │ ")).plain(text)));
    let advice = advice.iter().flat_map(|advice| styled(advice, theme::HELD).wrapped(width.saturating_sub(8)));
    lines.extend(advice.take(MAX_ADVICE_LINES).map(|line| dim("      ╰ ").then(line)));
    lines
}
