//! `tool`: the policy lists the tool.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::Call;
use crate::ledger::RowKey;
use crate::protocol::{Check, Finding, Verdict};

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolCheck;

impl Checker for ToolCheck {
    const NAME: Check = Check::Tool;
    const STOPS_LATER_CHECKS: bool = true;
    const READS_ARGUMENTS: bool = false;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        if call.tool().is_none() {
            let message = format!("the policy does not list {}", call.name);
            findings.add(Finding::advising(Check::Tool, Verdict::Deny, message, "This tool is not permitted."));
        }
    }

    fn doubts(_: &ReplayedCall) -> Vec<Doubt> {
        Vec::new()
    }
}
