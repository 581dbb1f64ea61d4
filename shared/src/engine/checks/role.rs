//! `role`: the agent's own role lists the tool.

use super::{Case, Findings};
use crate::protocol::{Check, Finding, Verdict};

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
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
