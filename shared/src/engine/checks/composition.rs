//! `composition`: the call does not complete a prohibited pattern, or send out a secret.

use super::{Case, Findings};
use crate::engine::call::Call;
use crate::engine::leaks::{Leak, leaks};
use crate::engine::rules::composition::{completed_by, concerning};
use crate::engine::secret_memory::{Disclosure, Remembered, Unknown};
use crate::protocol::{CallRef, Check, Finding, Verdict};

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

/// Only a marked value gets the policy's verdict. In the other cases the gate cannot be sure, so a person decides.
fn leaking(call: &Call, leak: Leak) -> Finding {
    let (topic, doubt, source) = match leak {
        Leak::Credential(credential) => return leaking_credential(call, credential),
        Leak::Marked(source) => ("secret", None, source),
        Leak::Possible(source) => ("possible secret", Some("part of it is like what that call had"), source),
        Leak::Unknown(Unknown::TooMany, source) => ("untracked secret", Some("there were too many to track"), source),
        Leak::Unknown(Unknown::Unread, source) => ("unread secret", Some("the gate could not read them all"), source),
        Leak::Unknown(Unknown::Unreported, source) => ("unread secret", Some("that call was not reported"), source),
    };
    let Disclosure { call: source, field, line } = source;
    let secret = format!("the secret `{field}` from {} by {}", source.tool, source.label);
    let (verdict, message, cause) = match doubt {
        None => (call.active.policy.secrets_verdict, format!("it holds {secret}"), "This holds a secret value."),
        Some(doubt) => (Verdict::Ask, format!("it may hold {secret}: {doubt}"), "This may hold a secret value."),
    };
    let about = format!("`{field}` from {} in {}", source.tool, call.name);
    let finding = Finding::advising(Check::Composition, verdict, message, cause);
    let finding = finding.liftable(call, &[topic, &source.tool, field, call.name], about);
    Finding { causes: vec![CallRef::clone(source)], ..finding }.at(line)
}

fn leaking_credential(call: &Call, Remembered { name, id, call: source }: Remembered) -> Finding {
    let origin = source.as_ref().map(|source| format!(" from {} by {}", source.tool, source.label));
    let message = format!("it holds {name}{}, which the user did not give for this", origin.unwrap_or_default());
    let finding = Finding::advising(Check::Composition, Verdict::Ask, message, "This holds a credential.");
    let id = call.active.peppered(id).to_string();
    let finding = finding.liftable(call, &["credential", &id, call.name], format!("this credential in {}", call.name));
    Finding { causes: source.as_deref().cloned().into_iter().collect(), ..finding }
}
