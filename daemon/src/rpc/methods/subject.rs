//! `subject.pause`.

use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::protocol::rpc::RpcError;
use remit_shared::protocol::{Done, PauseSubject, PausedSubject};
use remit_shared::record::Change;

use crate::rpc::access::Operator;
use crate::rpc::handler::{Handler, Plan};
use crate::rpc::plans::gate_change;
use crate::store::Write;

/// Every reply to a `watch` lists them.
const MAX_PAUSED_SUBJECTS: usize = 1000;

impl Handler for PauseSubject {
    type Caller = Operator;

    fn plan(self, Operator(key): Operator) -> Result<impl Plan<Done>, RpcError> {
        let Self { subject, paused } = self;
        if subject.is_empty() || subject.len() > MAX_NAME_BYTES {
            return Err(RpcError::invalid_params(format!("`subject` must have from 1 to {MAX_NAME_BYTES} bytes")));
        }
        Ok(gate_change(move |state| {
            if paused == state.policy.status().has_paused(Some(&subject)) {
                return Ok(());
            }
            let mut subjects = state.policy.status().paused_subjects.clone();
            if !paused {
                subjects.retain(|it| it.subject != subject);
            } else if subjects.len() < MAX_PAUSED_SUBJECTS {
                subjects.push(PausedSubject { subject: subject.clone(), by: key.name.clone(), at: state.next_time() });
            } else {
                let advice = "resume some, or pause the whole gate";
                return Err(RpcError::refused(format!("{MAX_PAUSED_SUBJECTS} subjects may be paused; {advice}")).into());
            }
            state.store.stage(Write::PausedSubjects(subjects.clone()));
            state.record(Change::SubjectPaused { subject: subject.clone(), paused, by: key.name.clone() })?;
            state.policy.set_paused_subjects(subjects);
            Ok(())
        }))
    }
}
