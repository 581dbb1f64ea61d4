//! The top of a replay, which must not be mistaken for the live header.

use super::{ReplayView, summary};
use crate::views::header;
use crate::widgets::{Phrase, dim, plain, styled, theme};
use crate::workbench::Problem;

const MAX_LINES_OF_A_PART: usize = 2;

impl ReplayView {
    /// `live` is what the daemon has waiting, if there is a daemon.
    pub fn header(&self, live: Option<Phrase>, width: usize) -> Vec<Phrase> {
        let name = self.run.as_ref().map(|run| plain(format!("{} · {}", run.tape.name(), self.policy())));
        let live = live.unwrap_or_else(|| styled(" no daemon ", theme::REPLAY_BAR));
        let title = styled(" REPLAY  ", theme::STRONG).then(name).fitted(width.saturating_sub(live.width()));
        let mut lines = vec![title.patched(theme::REPLAY_BAR).then(live)];
        if let Some(problem) = &self.draft.problem {
            lines.extend(self.complaint(problem, width));
        }
        if let Some(run) = &self.run {
            lines.push(
                plain(" ").then(summary::changes(&run.report)).against(summary::prompts(&run.report).plain(" "), width),
            );
        }
        lines
    }

    /// What the calls are decided under.
    fn policy(&self) -> String {
        let is_live = self.draft.base.as_ref().is_some_and(|base| base.text == self.draft.text);
        match self.run.as_ref().and_then(|run| run.draft) {
            None => "under the policy as recorded".into(),
            Some(hash) if self.draft.problem.is_some() => format!("under the last good draft {}", hash.short()),
            Some(hash) if is_live => format!("under the live policy {}", hash.short()),
            Some(hash) => format!("under draft {}", hash.short()),
        }
    }

    fn complaint(&self, Problem { cause, advice, line }: &Problem, width: usize) -> Vec<Phrase> {
        let mut lines = header::alert(format!("DRAFT NOT LOADED · {cause}"), theme::BAD_BAR, width);
        lines.extend(line.iter().map(|(number, text)| dim(format!(" {number:>4} │ ")).plain(text)));
        let advice = advice.iter().flat_map(|advice| styled(advice, theme::HELD).wrapped(width.saturating_sub(8)));
        lines.extend(advice.take(MAX_LINES_OF_A_PART).map(|line| dim("      ╰ ").then(line)));
        lines
    }
}
