//! What writing a suggestion into the live policy would change.

use std::sync::Arc;

use remit_shared::protocol::{Answer, PolicyFile, PublishPolicy, Resolve, Suggestion};

use crate::messages::Action;
use crate::model::HeldCall;
use crate::views::parts::{card, suggestion};
use crate::widgets::{Page, plain, styled, theme};

/// The daemon refuses it if the file is no longer `base`, so only the lines that were shown can be written.
pub struct Acceptance {
    pub base: PolicyFile,
    pub suggestion: Suggestion,
    /// The call that it was made for, which is approved too.
    pub held: Option<Arc<HeldCall>>,
}

impl Acceptance {
    pub fn title(&self) -> &'static str {
        if self.held.is_some() { "Approve it, and its like from now on?" } else { "Write this into the live policy?" }
    }

    pub fn action_label(&self) -> &'static str {
        if self.held.is_some() { "Approve, and write it" } else { "Write it" }
    }

    pub fn action(&self) -> Option<Action> {
        let approve = |held: &Arc<HeldCall>| Resolve {
            approval: held.approval.clone(),
            verdict: Answer::Allow,
            note: None,
            extent: None,
        };
        let text = self.suggestion.splice.apply(&self.base.text)?.into();
        Some(Action::Accept(self.held.as_ref().map(approve), PublishPolicy { text, base: self.base.fingerprint }))
    }

    pub fn write(&self, page: &mut Page) {
        let reach = plain("This edits ").styled(&self.base.path, theme::STRONG);
        page.line(reach.plain(", and holds for every session from now on."));
        page.gap();
        let Some(held) = &self.held else { return suggestion::write(page, &self.suggestion) };
        suggestion::write_edit(page, &self.suggestion);
        if self.suggestion.saves.count == 0 {
            page.line(styled("Such a call will still be held, for another of its findings.", theme::HELD));
        }
        suggestion::write_others(page, &self.suggestion);
        card::write_caller(page, held);
        card::write_call(page, held);
    }
}
