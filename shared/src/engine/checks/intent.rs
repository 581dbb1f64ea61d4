//! `intent`: the user asked for this kind of action, and its targets are not the model's own choice.

use super::{Case, Findings};
use crate::Text;
use crate::engine::call::{Call, Typed};
use crate::intent::Spelling;
use crate::json::Json;
use crate::policy::{ArgSpec, Argument};
use crate::protocol::{Check, Finding, IntentScore, Mode, Verdict};
use crate::value::ArgType;

pub(super) fn check(Case { call, .. }: &Case, findings: &mut Findings) {
    let mode = call.regime.policy.intent.mode;
    let Some(typed) = call.typed.as_ref().filter(|_| mode != Mode::Off) else { return };
    let targets = typed.arguments().flat_map(|(spec, argument)| unchosen_targets(call, spec, argument));
    for finding in unasked_action(call, typed).into_iter().chain(targets) {
        findings.add(Finding { audit: mode == Mode::Audit, ..finding });
    }
}

fn unasked_action(call: &Call, typed: &Typed) -> Option<Finding> {
    let settings = &call.regime.policy.intent;
    let (allow_at, deny_below) = (settings.allow_at, settings.deny_below);
    let scored = call.session.words.score(call.regime.phrases(typed.tool)?);
    if scored.score >= allow_at {
        return None;
    }
    let verdict = if scored.score < deny_below { Verdict::Deny } else { Verdict::Ask };
    let message = match call.session.words.said() {
        [] => format!("the session has no task, so nothing asks for {}", call.name),
        _ => format!("the user's words do not ask for {}", call.name),
    };
    let finding = Finding::advising(Check::Intent, verdict, message, "The user does not seem to have asked for this.");
    let finding = finding.liftable(call, &["action", call.name], format!("whether the user asked for {}", call.name));
    let score = IntentScore { score: scored.score, allow_at, deny_below, clause: scored.clause };
    Some(Finding { score: Some(score), ..finding }.at(&typed.tool.line))
}

fn unchosen_targets<'a>(call: &'a Call, spec: &'a ArgSpec, argument: &'a Argument) -> impl Iterator<Item = Finding> {
    let spelling = match spec.kind {
        ArgType::Email => Spelling::Email,
        ArgType::Url => Spelling::Url,
        _ => Spelling::Exact,
    };
    let written =
        std::cell::LazyCell::new(|| call.input.args().map(|args| args.values_at(&spec.name)).unwrap_or_default());
    let values = argument.values().iter().enumerate();
    values.filter_map(move |(item, value)| {
        let kind = spec.target.as_ref().filter(|kind| !call.context().known.knows(kind, value))?;
        // A default was not written, and a value of type `any` may be a whole list.
        let as_written = written.get(item).filter(|_| written.len() == argument.values().len());
        let text: Text = as_written.copied().and_then(Json::scalar).cloned().unwrap_or_else(|| value.identity());
        if call.session.words.names(&text, spelling) {
            return None;
        }
        let message = format!("the user did not name this {kind}, and no trusted source vouches for it");
        let cause = format!("The value of `{}` came from neither the user nor a trusted source.", spec.name);
        let finding = Finding::advising(Check::Intent, Verdict::Ask, message, &cause);
        let finding = finding.liftable(call, &["target", kind, &value.identity()], format!("this {kind}"));
        Some(finding.about(&spec.name, matches!(argument, Argument::Many(_)).then_some(item as u32)).at(&spec.line))
    })
}
