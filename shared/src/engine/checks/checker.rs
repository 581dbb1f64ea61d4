//! What a check must say about itself, and what it is given.

use std::fmt::Debug;

use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::digest::Fingerprint;
use crate::engine::active_policy::ActivePolicy;
use crate::engine::call::Call;
use crate::engine::state::{Agent, RunningCall, SharedState};
use crate::ledger::{Posting, Readings, RowKey};
use crate::paraphrase::Paraphrase;
use crate::protocol::{Charge, Check};
use crate::record::Reported;
use crate::time::Timestamp;

/// One check. Each session has a value of the type, which is the check's own state; most have none.
///
/// Nothing that a verdict depends on has a default. A check that left it unsaid would make replay call its verdicts
/// certain when they are not.
pub(crate) trait Checker: Clone + Debug + Default {
    const NAME: Check;

    /// After a finding of this check, the later ones would only say the same again, and so are not run.
    const STOPS_LATER_CHECKS: bool;

    /// The call's own arguments bear on its findings, so replay cannot repeat it if they were erased.
    const READS_ARGUMENTS: bool;

    /// Adds the ledger rows that `evaluate` reads, and those that allowing the call would change.
    fn rows_to_decide(call: &Call, rows: &mut Vec<RowKey>);

    /// Adds what it finds wrong with the call.
    fn evaluate(&self, input: &CheckInput, findings: &mut Findings);

    /// Which of its findings could appear or vanish if the earlier payloads that the record lacks were there.
    fn doubts(replayed: &ReplayedCall) -> Vec<Doubt>;

    // The rest is only for a check with state, in the session or in the ledger.

    /// Folds an event into its own state, and posts what the event does to its ledger rows.
    fn apply(&mut self, _event: &mut CheckEvent, _context: FoldContext, _postings: &mut Vec<Posting>) {}

    /// Adds the ledger rows that `apply` may change when this call is reported.
    fn rows_to_report(_reported: &ReportedCall, _rows: &mut Vec<RowKey>) {}

    /// About how many bytes its state takes.
    fn weight(&self) -> usize {
        0
    }
}

/// Everything that a check may look at, besides its own state.
pub(crate) struct CheckInput<'a> {
    pub(crate) call: &'a Call<'a>,
    pub(crate) charges: &'a [Charge],
    /// The values of the rows that the checks named.
    pub(crate) readings: Readings<'a>,
    /// The call's id belongs to another call.
    pub(crate) is_id_reused: bool,
    /// The call is held, and cannot run on this decision.
    pub(crate) is_review: bool,
    pub(crate) now: Timestamp,
    /// The sentence model's score, if it was asked.
    pub(crate) paraphrase: Option<&'a Paraphrase>,
}

/// What a check's state is folded from.
pub(crate) enum CheckEvent<'a> {
    /// Agents start in the order of their numbers.
    AgentStarted(&'a Agent),
    /// `content` is that of `call`. `running` comes back with the report, as the checks leave it.
    CallAllowed {
        call: &'a Call<'a>,
        content: Fingerprint,
        running: &'a mut RunningCall,
    },
    /// The call's outcome is unknown for now. It may still be reported.
    CallOverdue(&'a RunningCall),
    CallReported {
        running: &'a RunningCall,
        report: &'a Reported,
    },
}

/// Where and when a [`CheckEvent`] happened.
#[derive(Clone, Copy)]
pub(crate) struct FoldContext<'a> {
    pub(crate) active: &'a ActivePolicy,
    pub(crate) session: &'a SharedState,
    pub(crate) at: Timestamp,
}

/// A call whose report is about to be taken.
pub(crate) struct ReportedCall<'a> {
    pub(crate) active: &'a ActivePolicy,
    pub(crate) session: &'a SharedState,
    pub(crate) running: &'a RunningCall,
    /// The call failed, or the report states a cost.
    pub(crate) changes_cost: bool,
}
