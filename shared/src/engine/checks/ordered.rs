//! All the checks as one value, made from the list in `protocol/check.rs`. Every call to a check is static.

use super::checker::{CheckEvent, CheckInput, Checker, FoldContext, ReportedCall};
use super::findings::Findings;
use super::missing_payloads::{Doubt, MissingHistory, ReplayedCall};
use crate::engine::call::Call;
use crate::ledger::{Posting, RowKey};
use crate::protocol::{Check, Finding, Mode, with_checks};
use crate::record::Decided;
use crate::time::Timestamp;

macro_rules! ordered_checks {
    ($($name:ident => $module:ident::$checker:ident,)*) => {
        $(
            use super::$module::$checker;
            const _: () = assert!(matches!($checker::NAME, Check::$name), "a check is listed under another's name");
        )*

        /// One session's checks, each with its own state.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Checks {
            $(pub(crate) $module: $checker,)*
        }

        impl Checks {
            pub(crate) fn rows_to_decide(call: &Call) -> Vec<RowKey> {
                let mut rows = Vec::new();
                $($checker::rows_to_decide(call, &mut rows);)*
                rows
            }

            pub(crate) fn evaluate(&self, input: &CheckInput) -> Vec<Finding> {
                let mut findings = Findings::new(input.call, input.now);
                $(
                    // A pause leaves a held call waiting, and is looked at when the agent comes for the call.
                    if !(input.is_review && matches!(Check::$name, Check::Identity)) {
                        self.$module.evaluate(input, &mut findings);
                    }
                    if $checker::STOPS_LATER_CHECKS && findings.has_one_of(Check::$name) {
                        return findings.finish();
                    }
                )*
                findings.finish()
            }

            pub(crate) fn apply(&mut self, mut event: CheckEvent, context: FoldContext, postings: &mut Vec<Posting>) {
                $(self.$module.apply(&mut event, context, postings);)*
            }

            pub(crate) fn rows_to_report(reported: &ReportedCall) -> Vec<RowKey> {
                let mut rows = Vec::new();
                $($checker::rows_to_report(reported, &mut rows);)*
                rows
            }

            pub(crate) fn weight(&self) -> usize {
                [$(self.$module.weight()),*].into_iter().sum()
            }

            fn doubts_without_arguments() -> Vec<Doubt> {
                [$(Doubt::Check(Check::$name).when($checker::READS_ARGUMENTS)),*].concat()
            }

            fn doubts_without_history(replayed: &ReplayedCall) -> Vec<Doubt> {
                [$($checker::doubts(replayed)),*].concat()
            }
        }

        impl Check {
            /// After a finding of this check, the later ones are not run.
            pub fn stops_later_checks(self) -> bool {
                match self {
                    $(Self::$name => $checker::STOPS_LATER_CHECKS,)*
                }
            }
        }
    };
}

with_checks!(ordered_checks);

/// The findings on a recorded call that turn on what the record lacks. `findings` are those that it now has.
pub(crate) fn doubts(
    call: &Call,
    was: &Decided,
    findings: &[Finding],
    missing: &MissingHistory,
    now: Timestamp,
) -> Vec<Doubt> {
    if was.input.is_incomplete() {
        return Checks::doubts_without_arguments();
    }
    // No earlier payload can change the verdict on an unlisted tool, or any verdict in audit mode.
    let Some(tool) = call.tool().filter(|_| call.active.policy.mode != Mode::Audit) else { return Vec::new() };
    let ran_every_check = !was.findings.iter().any(|finding| finding.check.stops_later_checks());
    let first_policy = || (missing.first_policy)().filter(|_| ran_every_check);
    Checks::doubts_without_history(&ReplayedCall {
        call,
        tool,
        was,
        findings,
        now,
        missing: missing.session,
        missing_from_ledger: missing.ledger,
        lacks_pepper: missing.lacks_pepper,
        doubtful_kinds: &missing.session.doubtful_kinds(&call.active.policy),
        first_policy: &first_policy,
    })
}
