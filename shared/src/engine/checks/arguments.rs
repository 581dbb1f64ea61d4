//! `arguments`: each is listed, of its type and among the permitted values, and none names the gate's own files.

use super::checker::{CheckInput, Checker};
use super::findings::Findings;
use super::missing_payloads::{Doubt, ReplayedCall};
use crate::Text;
use crate::engine::call::Call;
use crate::intent::Spelling;
use crate::json::Json;
use crate::ledger::RowKey;
use crate::policy::{ArgSpec, Argument};
use crate::protocol::{Check, Finding, Mode, Verdict};
use crate::value::{DeedKind, Value};

/// A malformed argument with more texts than this cannot be shown to keep clear of the gate's files.
const MAX_SEARCHED_TEXTS: usize = 64;

#[derive(Clone, Debug, Default)]
pub(crate) struct ArgumentsCheck;

impl Checker for ArgumentsCheck {
    const NAME: Check = Check::Arguments;
    const STOPS_LATER_CHECKS: bool = false;
    const READS_ARGUMENTS: bool = true;

    fn rows_to_decide(_: &Call, _: &mut Vec<RowKey>) {}

    fn evaluate(&self, CheckInput { call, .. }: &CheckInput, findings: &mut Findings) {
        let Some(typed) = &call.typed else { return };
        for fault in &typed.args.faults {
            let message = format!("{} {}", fault.name, fault.message);
            let reason = format!("The argument `{}` {}.", fault.name, fault.message);
            let spec = typed.tool.args.iter().find(|spec| spec.name == fault.name);
            if fault.asks && spec.is_some_and(|spec| is_users_own(call, spec)) {
                continue;
            }
            let finding = match fault.asks {
                true => Finding::advising(Check::Arguments, Verdict::Ask, message, &reason),
                false => Finding::new(
                    Check::Arguments,
                    Verdict::Deny,
                    message,
                    format!("{reason} Correct it, and call again."),
                ),
            };
            findings.add(finding.about(&fault.name, fault.item).at(spec.map_or(&typed.tool.line, |spec| &spec.line)));
        }
        let mut is_at_own_files = false;
        for (spec, argument) in typed.arguments() {
            if let Some(finding) = own_files(call, spec, argument) {
                is_at_own_files = true;
                findings.add_enforced(finding);
            }
            if let Some(finding) = unreadable(spec, argument) {
                findings.add(finding);
            }
            if let Some(breach) = spec.bounds.membership(argument, &call.context()) {
                findings.add(Finding::of_breach(Check::Arguments, spec, breach, "is not permitted"));
            }
        }
        if !is_at_own_files && let Some(finding) = deed_on_own_files(call) {
            findings.add_enforced(finding);
        }
    }

    /// A value may be permitted only if it is known, or if the user wrote it.
    fn doubts(replayed @ ReplayedCall { call, tool, doubtful_kinds, .. }: &ReplayedCall) -> Vec<Doubt> {
        let asks = call.typed.iter().flat_map(|typed| &typed.args.faults).any(|fault| fault.asks);
        let needs_known = tool.args.iter().any(|spec| spec.bounds.asks_about(doubtful_kinds));
        Doubt::Check(Self::NAME).when(needs_known || asks && replayed.lacks_words())
    }
}

/// A target that is not of its type, such as `about:blank`, needs no question if the user wrote it.
fn is_users_own(call: &Call, spec: &ArgSpec) -> bool {
    let (words, phrases) = (&call.session.words, call.tool().and_then(|tool| call.active.phrases(tool)));
    let is_named = |text: &Text| words.names(text, Spelling::Exact) && !words.excludes(text, Spelling::Exact, phrases);
    let values = call.input.args().map(|args| args.values_at(&spec.name)).unwrap_or_default();
    !spec.targets.is_empty() && !values.is_empty() && values.iter().all(|value| value.scalar().is_some_and(is_named))
}

/// It cannot be lifted for a session, since the next such line could run anything.
fn unreadable(spec: &ArgSpec, argument: &Argument) -> Option<Finding> {
    let item = argument.values().iter().position(Value::needs_a_person)?;
    let message = format!("{} cannot be read in full, so it could run any program on any file", spec.name);
    let reason = "What this command runs cannot be told from its text, so it needs approval. Written out plainly, with \
                  no computed program, eval or script piped to a shell, it may need none.";
    let item = matches!(argument, Argument::Many(_)).then_some(item as u32);
    Some(Finding::new(Check::Arguments, Verdict::Ask, message, reason).about(&spec.name, item).at(&spec.line))
}

fn own_files(call: &Call, spec: &ArgSpec, argument: &Argument) -> Option<Finding> {
    let about = |finding: Finding, item: Option<usize>| {
        finding.about(&spec.name, item.filter(|_| matches!(argument, Argument::Many(_))).map(|item| item as u32))
    };
    let item = argument.values().iter().position(|value| value.reaches(&call.active.protected, spec.recursive));
    if item.is_some() || (matches!(argument, Argument::Invalid) && hides_own_files(call, spec)) {
        let message = format!("{} reaches the gate's own files", spec.name);
        let cause = "The gate's own files are out of reach.";
        return Some(about(Finding::advising(Check::Arguments, Verdict::Deny, message, cause), item));
    }
    let item = argument.values().iter().position(Value::is_unresolved)?;
    let message = format!("{} could not be resolved, and may reach the gate's own files", spec.name);
    let reason = format!(
        "A path in `{}` could not be resolved: its links form a loop, or a glob is too wide. Name the files more exactly.",
        spec.name
    );
    Some(about(Finding::new(Check::Arguments, Verdict::Deny, message, reason), Some(item)))
}

/// Deeds show what the arguments do not: the files that a script touches, and the folders that are deleted whole.
fn deed_on_own_files(call: &Call) -> Option<Finding> {
    let candidate =
        call.candidate().filter(|it| call.active.policy.uses_deeds || it.context.place.scripts.is_some())?;
    let verdicts = candidate.deeds().iter().filter_map(|it| {
        let reaches = |recursive| it.objects.iter().any(|object| object.reaches(&call.active.protected, recursive));
        let verdict = match it.deed.kind {
            _ if it.is_computed() => return None,
            // As in `$(go env GOMODCACHE)/x`. It says no more about the gate's files than a computed name does.
            DeedKind::Read | DeedKind::Run if !it.deed.is_certain && it.deed.written.starts_with("*/") => return None,
            _ if reaches(false) && it.deed.is_certain => Verdict::Deny,
            DeedKind::Delete if reaches(it.deed.is_recursive) => Verdict::Ask,
            _ => reaches(false).then_some(Verdict::Ask)?,
        };
        Some((verdict, it.source))
    });
    let (verdict, source) = verdicts.max()?;
    let (message, cause) = match verdict {
        Verdict::Deny => ("the call reaches the gate's own files", "The gate's own files are out of reach."),
        _ => ("the call may reach the gate's own files", "This may reach the gate's own files."),
    };
    let finding = Finding::advising(Check::Arguments, verdict, message, cause);
    Some(match source.and_then(|(index, _)| candidate.tool.args.get(index)) {
        Some(spec) => finding.about(&spec.name, None),
        None => finding,
    })
}

/// Audit mode or a person may let a malformed argument through, and the tool may yet make sense of the paths in it.
fn hides_own_files(call: &Call, spec: &ArgSpec) -> bool {
    if call.active.policy.mode != Mode::Audit && !spec.asks_if_malformed() || !spec.arg_type.names_files() {
        return false;
    }
    let mut texts = Vec::new();
    for written in call.input.args().map(|args| args.values_at(&spec.name)).unwrap_or_default() {
        written.each_text(&mut |text| texts.push(text));
    }
    let reaches = |text: &Text| match Value::read(spec.arg_type, &Json::Text(text.clone()), &call.context().place) {
        Ok(value) => value.is_unresolved() || value.reaches(&call.active.protected, spec.recursive),
        Err(_) => !text.is_empty(),
    };
    texts.len() > MAX_SEARCHED_TEXTS || texts.into_iter().any(reaches)
}
