//! What making a draft the live policy would change.

use std::time::Duration;

use remit_shared::Text;
use remit_shared::protocol::{PolicyFile, PublishPolicy};
use remit_shared::replay::Report;
use similar::{ChangeTag, TextDiff};

use crate::replayer::{DraftState, Run};
use crate::views::parts::summary;
use crate::widgets::{Page, dim, plain, styled, theme};

/// After this long the difference is still right, though perhaps not the shortest.
const DIFF_TIME: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 1;

/// It holds the very text that was replayed, so a later save cannot slip into it.
pub struct Publication {
    base: PolicyFile,
    text: Text,
    tried_on: String,
    report: Report,
}

impl Publication {
    pub fn new(draft: &DraftState, run: &Run) -> Option<Self> {
        let (base, text) = (draft.base.clone()?, draft.text.clone());
        Some(Self { base, text, tried_on: run.recording.name().into(), report: run.report.clone() })
    }

    pub fn request(&self) -> PublishPolicy {
        PublishPolicy { text: self.text.clone(), base: self.base.fingerprint }
    }

    pub fn write(&self, page: &mut Page) {
        let reach = plain("This replaces ").styled(&self.base.path, theme::STRONG);
        page.line(reach.plain(", and governs every session, running ones too."));
        page.field("Tried on", plain(&self.tried_on));
        summary::write_totals(page, &self.report);
        page.gap();
        self.write_lines(page);
        summary::write_causes(page, &self.report);
    }

    fn write_lines(&self, page: &mut Page) {
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(self.base.text.as_str(), self.text.as_str());
        for group in diff.grouped_ops(CONTEXT_LINES) {
            for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let (sign, style) = match change.tag() {
                    ChangeTag::Delete => ('-', theme::BAD),
                    ChangeTag::Insert => ('+', theme::GOOD),
                    ChangeTag::Equal => (' ', theme::DIM),
                };
                let number = change.new_index().or(change.old_index()).unwrap_or(0) + 1;
                let lead = dim(format!("{number:>4} ")).styled(format!("{sign} "), style);
                page.hanging(lead, styled(change.value().trim_end_matches(['\r', '\n']), style));
            }
            page.gap();
        }
    }
}
