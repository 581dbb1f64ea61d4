//! `composition`: the call does not complete a prohibited pattern, or send out a secret.

use super::{Case, Findings};
use crate::engine::call::Call;
use crate::engine::leaks::{Disclosure, leaks};
use crate::engine::rules::composition::{completed_by, concerning};
use crate::intent::{Leak, MAX_SECRETS};
use crate::protocol::{CallRef, Check, Finding};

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
    for (argument, leak) in leaks(call) {
        findings.add(leaking(call, leak).about(argument, None));
    }
}

fn leaking(call: &Call, leak: Leak<Disclosure>) -> Finding {
    let verdict = call.regime.policy.secrets_verdict;
    let Leak::Of(Disclosure { call: source, field, line }) = leak else {
        let message =
            format!("it may hold a secret: the session has seen more than the {MAX_SECRETS} that are tracked");
        let finding = Finding::advising(Check::Composition, verdict, message, "This may hold a secret value.");
        return finding.liftable(call, &["secrets", call.name], format!("untracked secrets in {}", call.name));
    };
    let message = format!("it holds the secret `{field}` from {} by {}", source.tool, source.label);
    let finding = Finding::advising(Check::Composition, verdict, message, "This holds a secret value.");
    let about = format!("`{field}` from {} in {}", source.tool, call.name);
    let finding = finding.liftable(call, &["secret", &source.tool, field, call.name], about);
    Finding { causes: vec![CallRef::clone(source)], ..finding }.at(line)
}
