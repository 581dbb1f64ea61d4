//! `tool`: the policy lists the tool.

use super::{Case, Findings};
use crate::protocol::{Check, Finding, Verdict};

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    if call.typed.is_none() {
        let message = format!("the policy does not list {}", call.name);
        findings.add(Finding::advising(Check::Tool, Verdict::Deny, message, "This tool is not permitted."));
    }
}
