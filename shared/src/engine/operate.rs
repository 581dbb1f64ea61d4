//! What operators do to a session. In each, `by` is the name of the operator's key.

use super::{Fault, Turn, check_length, refused};
use crate::Text;
use crate::digest::Fingerprint;
use crate::limits::MAX_LINE_BYTES;
use crate::protocol::{Extent, Resolve};
use crate::record::{Answered, Change};

impl Turn<'_> {
    pub fn resolve(&mut self, Resolve { approval, verdict, note, extent }: Resolve, by: &Text) -> Result<(), Fault> {
        check_length("note", note.as_deref(), MAX_LINE_BYTES)?;
        let Some((number, waiting)) = self.session.approvals.waiting().find(|(number, _)| *number == approval.number)
        else {
            return refused(format!(
                "approval {approval} is not waiting: it was answered, it lapsed, or its agent ended"
            ));
        };
        Ok(self.record(Change::Answered(Box::new(Answered {
            approval: number,
            agent: waiting.question.agent,
            call: waiting.call.clone(),
            verdict,
            extent: extent.unwrap_or(Extent::Once),
            note: note.filter(|note| !note.trim().is_empty()),
            by: by.clone(),
        })))?)
    }

    pub fn pause(&mut self, paused: bool, by: &Text) -> Result<(), Fault> {
        self.live_agent(0)?;
        if self.session.paused != paused {
            self.record(Change::Paused { paused, by: by.clone() })?;
        }
        Ok(())
    }

    pub fn revoke_lift(&mut self, lift: Fingerprint, by: &Text) -> Result<(), Fault> {
        if !self.session.approvals.lifts.contains_key(&lift) {
            return refused(format!("session {} has no lift {lift}", self.session.id));
        }
        Ok(self.record(Change::LiftRevoked { lift, by: by.clone() })?)
    }
}
