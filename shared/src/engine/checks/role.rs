//! `role`: the agent's own role lists the tool.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::engine::call::Call;
use crate::ledger::RowKey;
use crate::protocol::{Check, Finding, Verdict};

#[derive(Clone, Debug, Default)]
pub(crate) struct RoleCheck;

impl Checker for RoleCheck {
    const NAME: Check = Check::Role;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = false;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        if call.agent.may_use(call.name) {
            return;
        }
        let name = &call.agent.view.role;
        let message = match call.agent.role {
            Some(_) => format!("the role {name} may not use {}", call.name),
            None => format!("the policy no longer has the role {name}"),
        };
        let finding = Finding::advising(Check::Role, Verdict::Deny, message, "Your role may not use this tool.");
        findings.add(Finding { line: call.agent.role.as_ref().map(|role| role.line.clone()), ..finding });
    }

    fn doubts(_: &ReplayedCall) -> Vec<Doubt> {
        Vec::new()
    }
}
