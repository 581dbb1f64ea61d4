//! `composition`: the call does not complete a prohibited pattern.

use super::{Case, Findings};
use crate::engine::rules::composition::{completed_by, concerning};
use crate::protocol::{Check, Finding};

pub(super) fn check(Case { call, readings, now, .. }: &Case, findings: &mut Findings) {
    for composition in concerning(call) {
        let Some(causes) = completed_by(composition, call, *readings, *now) else { continue };
        let rule = &composition.rule;
        let earlier: Vec<String> = causes.iter().map(|cause| format!("{} by {}", cause.tool, cause.label)).collect();
        let (message, cause) = match (earlier.is_empty(), &rule.reason) {
            (true, Some(reason)) => (format!("{}: {reason}", rule.name), ""),
            (true, None) => (format!("{}: the call matches this rule", rule.name), "A rule restricts this call."),
            (false, _) => (
                format!("{}: it follows {}", rule.name, earlier.join(", then ")),
                "A rule restricts this call because of earlier ones.",
            ),
        };
        findings.add(Finding { causes, ..Finding::of_rule(Check::Composition, rule, call, message, cause) });
    }
}
