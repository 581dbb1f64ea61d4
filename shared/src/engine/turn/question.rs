//! The question that a held call puts to the session's own user.
//!
//! The reasons are the policy's words and the gate's. Of the model's it has only values, each quoted and either whole
//! or left out: never prose, which could pass for the gate's, and never a start that could hide the rest.

use crate::Text;
use crate::engine::approvals::Approval;
use crate::engine::secrets::SecretMemory;
use crate::json::Json;
use crate::policy::{ArgSpec, Policy, Tool};
use crate::protocol::{CallRef, Effect, Extent, Finding, Group, Question};
use crate::record::{Decided, Payload, excerpt};
use crate::value::ArgType;
use crate::visible::Visible;

const MAX_REASONS: usize = 5;
const MAX_VALUES: usize = 4;
const MAX_VALUE_CHARS: usize = 160;

/// `None` unless the user's yes would count.
pub(super) fn for_user(policy: &Policy, secrets: &SecretMemory, held: &Approval) -> Option<Question> {
    let (unmet, decided) = (held.unmet_after(None, &[Group::User])?, &held.question);
    let tool = policy.tool(&decided.tool);
    let reasons = distinct(decided.questions().map(|finding| reason(policy, finding, decided)));
    let is_alone = unmet.is_empty() && held.yeses.is_empty() && !held.quorum.needs_several();
    let covers = covers(decided).filter(|_| reasons.len() <= MAX_REASONS && is_alone);
    let extent = if covers.is_some() { held.quorum.extent } else { Extent::Once };

    let mut lines = vec![opening(tool, decided)];
    lines.extend(reasons.iter().take(MAX_REASONS).map(|reason| format!("- {reason}")));
    lines.extend((reasons.len() > MAX_REASONS).then(|| format!("- and {} more", reasons.len() - MAX_REASONS)));
    lines.extend(tool.and_then(|tool| values(tool, &decided.input)));
    if let Some(covers) = covers.as_ref().filter(|_| extent == Extent::Session) {
        lines.push(format!("For the rest of this session, a yes also covers {covers}, if this call succeeds."));
    }
    lines.extend(unmet.iter().cloned().map(|mut need| {
        need.groups.retain(|group| *group != Group::User);
        format!("It also needs a yes from {}.", need.who())
    }));
    let safe = |line: String| Visible(secrets.masked(&line.into())).to_string();
    let text = lines.into_iter().map(safe).collect::<Vec<_>>().join("\n").into();
    Some(Question { text, covers: covers.map(|covers| safe(covers).into()), extent, partial: !unmet.is_empty() })
}

fn opening(tool: Option<&Tool>, decided: &Decided) -> String {
    let name = word(&decided.tool);
    let runs_commands = |tool: &Tool| tool.args.iter().any(|spec| spec.arg_type == ArgType::Command);
    let deed = match tool.map(|tool| tool.effect) {
        _ if tool.is_some_and(runs_commands) => "runs a command",
        Some(Effect::Read) => "reads something",
        Some(Effect::Write) => "makes a change",
        Some(Effect::Send) => "sends something out",
        Some(Effect::Delete) => "deletes something",
        Some(Effect::Pay) => "moves money",
        None => "runs",
    };
    format!("Remit asks before {name} {deed}:")
}

fn reason(policy: &Policy, finding: &Finding, decided: &Decided) -> String {
    // A model may have named an agent or a tool.
    let unnamed = |message: String, cause: &CallRef| {
        message.replace(&format!("{} by {}", cause.tool, cause.label), &word(&cause.tool))
    };
    let mut line = finding.causes.iter().fold(finding.message.to_string(), unnamed);
    line = line.replace(decided.tool.as_str(), &word(&decided.tool));
    line.extend(value_of(finding, &decided.input).map(|value| format!(" ({value})")));
    let rule = policy.rules().find(|rule| Some(&rule.name) == finding.rule.as_ref());
    let own_words = rule.and_then(|rule| rule.reason.as_ref()).filter(|reason| !line.contains(reason.as_str()));
    own_words.map_or_else(|| line.clone(), |reason| format!("{line}. {reason}"))
}

/// What a finding points at, such as a file or a host, if it can be shown.
fn value_of(finding: &Finding, input: &Payload) -> Option<String> {
    quoted(&finding.value_in(input).filter(|value| !input.is_secret() && is_one_word(value))?)
}

/// What an answer for the session would lift. `None` if the call would be asked about again all the same, or if that
/// cannot be said in full.
fn covers(decided: &Decided) -> Option<String> {
    let about = |finding: &Finding| {
        // "This folder" means nothing without the value that it refers to.
        let is_part = finding.argument.as_ref().is_some_and(|argument| argument.span.is_some());
        let is_clear = !is_part || value_of(finding, &decided.input).is_some();
        finding
            .lift
            .as_ref()
            .filter(|_| is_clear)
            .map(|lift| lift.about.replace(decided.tool.as_str(), &word(&decided.tool)).into())
    };
    let all: Vec<Text> = decided.questions().map(about).collect::<Option<_>>()?;
    all.iter().all(|about| excerpt(about) == *about).then(|| distinct(all.iter().map(Text::to_string)).join(", and "))
}

/// The listed arguments that say what the call acts on. A call that may hold a secret shows none.
fn values(tool: &Tool, input: &Payload) -> Option<String> {
    let args = input.args().filter(|_| !input.is_secret())?;
    let shown: Vec<String> = tool.args.iter().filter_map(|spec| value(spec, args)).collect();
    let more = if shown.len() > MAX_VALUES { ", and more" } else { "" };
    let shown = shown.into_iter().take(MAX_VALUES).collect::<Vec<_>>().join(", ");
    (!shown.is_empty()).then(|| format!("The agent gave {shown}{more}."))
}

fn value(spec: &ArgSpec, args: &Json) -> Option<String> {
    let found = args.values_at(&spec.name);
    let texts: Vec<&Text> = found.iter().map(|value| value.scalar()).collect::<Option<_>>()?;
    let is_prose = |text: &&Text| match spec.arg_type {
        ArgType::Command => text.contains(['#', '\n']),
        ArgType::Path => false,
        _ => !is_one_word(text),
    };
    if texts.is_empty() || texts.iter().any(is_prose) {
        return None;
    }
    let quoted: Vec<String> = texts.iter().map(|text| quoted(text)).collect::<Option<_>>()?;
    (quoted.len() <= MAX_VALUES).then(|| format!("{} {}", spec.name, quoted.join(" and ")))
}

/// `None` if it is too long to show whole.
fn quoted(text: &Text) -> Option<String> {
    text.chars().nth(MAX_VALUE_CHARS).is_none().then(|| Json::Text(text.clone()).to_string())
}

/// A tool's name, which the model chose if the policy lists a glob.
fn word(name: &Text) -> String {
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.:/".contains(letter));
    if is_plain { name.to_string() } else { "a tool".into() }
}

fn is_one_word(text: &str) -> bool {
    !text.contains(char::is_whitespace)
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    texts.fold(Vec::new(), |mut kept, text| {
        if !kept.contains(&text) {
            kept.push(text);
        }
        kept
    })
}
