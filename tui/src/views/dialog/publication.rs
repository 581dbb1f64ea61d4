//! What making a draft the live policy would change, or restoring an earlier one.

use remit_shared::digest::Fingerprint;
use remit_shared::protocol::{PolicyFile, PublishPolicy, RestorePolicy, StoredPolicy};

use crate::messages::Action;
use crate::replayer::Comparison;
use crate::views::parts::{difference, summary};
use crate::widgets::{Page, count, plain, styled, theme};

/// It holds the very text that was shown, so a later save cannot slip into it.
pub enum Publication {
    Draft(Comparison),
    Earlier { policy: StoredPolicy, in_force: StoredPolicy, file: PolicyFile },
}

impl Publication {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Draft(_) => "Make the draft the live policy?",
            Self::Earlier { .. } => "Restore this policy?",
        }
    }

    /// The policy that it was compared with.
    pub fn replaces(&self) -> Fingerprint {
        let (Self::Draft(Comparison { in_force, .. }) | Self::Earlier { in_force, .. }) = self;
        in_force.hash
    }

    pub fn action(&self) -> Action {
        match self {
            Self::Draft(draft) => {
                Action::Publish(PublishPolicy { text: draft.text.clone(), base: draft.base.fingerprint })
            }
            Self::Earlier { policy, file, .. } => {
                Action::Restore(RestorePolicy { hash: policy.hash, base: file.fingerprint })
            }
        }
    }

    pub fn write(&self, page: &mut Page) {
        let (Self::Draft(Comparison { base: file, .. }) | Self::Earlier { file, .. }) = self;
        let reach = plain("This replaces ").styled(&file.path, theme::STRONG);
        page.line(reach.plain(", and governs every session, running ones too. Held calls are decided again."));
        match self {
            Self::Draft(comparison) => write_comparison(page, comparison),
            Self::Earlier { policy, in_force, file } => {
                if file.text != in_force.root_text() {
                    page.line(styled("The file has edits that are not in force. They will be lost.", theme::BAD));
                }
                page.field(
                    "Restores",
                    plain(format!("{}, in place of {}", policy.hash.short(), in_force.hash.short())),
                );
                page.gap();
                difference::write_policies(page, in_force, policy);
            }
        }
    }
}

fn write_comparison(page: &mut Page, Comparison { text, in_force, tried_on, report, tests, .. }: &Comparison) {
    page.field("Tried on", plain(format!("{tried_on}, against policy {} in force", in_force.hash.short())));
    summary::write_totals(page, report);
    match tests {
        Ok(0) => {}
        Ok(passed) => page.field("Tests", styled(format!("{} passed", count(*passed, "test")), theme::GOOD)),
        Err(failed) => page.field("Tests", styled(format!("It will be refused, as {failed}"), theme::BAD)),
    }
    page.gap();
    difference::write_lines(page, in_force.root_text(), text);
    summary::write_causes(page, report);
}
