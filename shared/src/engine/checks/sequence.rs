//! `sequence`: what the call needs has happened.

use super::{Case, Findings};
use crate::engine::rules::sequence::{concerning, is_unmet};
use crate::protocol::{Check, Finding, Verdict};

pub(super) fn check(Case { call, readings, now, .. }: &Case, findings: &mut Findings) {
    for rule in concerning(call).filter(|sequence| is_unmet(sequence, call, *readings, *now)).map(|s| &s.rule) {
        let same =
            if rule.same.is_empty() { String::new() } else { format!(" for the same {}", rule.same.join(" and ")) };
        let message = format!("{}: what must come first{same} has not succeeded", rule.name);
        let cause = format!("The rule `{}` needs another step{same} to succeed first.", rule.name);
        let mut finding = Finding::of_rule(Check::Sequence, rule, call, message, &cause);
        // Unlike other denials, this one the model can put right.
        if rule.reason.is_none() && rule.verdict == Verdict::Deny {
            finding.reason = format!("{cause} Take that step, then call again.").into();
        }
        findings.add(finding);
    }
}
