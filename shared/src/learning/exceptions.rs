//! Works out an exception for a call's like: the same rule and tool, and the same of whatever says where the call goes.

use super::known::page_pattern;
use super::possible_edit::{PossibleEdit, Reach, list, may_be_written};
use crate::Text;
use crate::engine::Call;
use crate::policy::edit::{Edit, literal_glob, scalar};
use crate::policy::{Aim, ArgSpec, SelectedDeed, Step, Tool, exact_text};
use crate::protocol::{Check, Effect, Finding};
use crate::value::{ArgType, DeedKind, Location, Value};

/// The keys of an exception that say which calls it covers.
#[derive(Default)]
struct Like {
    /// Those of its step, beside `action`.
    step: Vec<String>,
    exactly: Vec<String>,
    /// It names something that is another thing in another folder.
    is_local: bool,
    /// For a person.
    about: String,
}

/// The narrower comes first.
pub(super) fn edits_for(call: &Call, finding: &Finding) -> Vec<PossibleEdit> {
    let likes = call.may_except(finding).then(|| likes(call, finding)).flatten().unwrap_or_default();
    let lifts = finding.rule.as_deref().unwrap_or(Check::Intent.word());
    let cwd = Some(Location::of_call(&call.context().place).text()).filter(|cwd| cwd.starts_with('/'));
    let subjects = call.subject().map(|it| (Some(it), Reach::LikeOfSubject)).into_iter().chain([(None, Reach::Like)]);
    let possible = |(subject, reach): (Option<&Text>, Reach), like: &Like| {
        let step = [format!("action: {}", scalar(&literal_glob(call.name)))].into_iter().chain(like.step.clone());
        let cwd = cwd.as_ref().filter(|_| like.is_local);
        let keys = [
            Some(format!("lifts: {}", scalar(lifts))),
            Some(format!("call: {}", mapping(step))),
            (!like.exactly.is_empty()).then(|| format!("exactly: {}", mapping(like.exactly.clone()))),
            subject.map(|subject| format!("subject: {}", scalar(subject))),
            cwd.map(|cwd| format!("cwd: {}", scalar(cwd))),
        ];
        let question =
            finding.rule.as_ref().map_or("whether the user asked for".into(), |it| format!("under {it} about"));
        let scope = [cwd.map(|cwd| format!(" in {cwd}")), subject.map(|subject| format!(", for {subject}"))];
        PossibleEdit {
            edit: Edit::append(&["exceptions"], mapping(keys.into_iter().flatten())),
            title: format!(
                "Stop asking {question} {}{}{}.",
                call.name,
                like.about,
                scope.into_iter().flatten().collect::<String>()
            ),
            reach,
            instance: Text::default(),
        }
    };
    subjects.flat_map(|subject| likes.iter().map(move |like| possible(subject, like))).collect()
}

/// One for each deed that the rule selects, or else one for the call. None if one cannot be written.
fn likes(call: &Call, finding: &Finding) -> Option<Vec<Like>> {
    let (candidate, policy) = (call.candidate()?, &call.active.policy);
    let is_its = |name: &Text| Some(name) == finding.rule.as_ref();
    let patterns = policy.compositions.iter().filter(|it| is_its(&it.rule.name));
    let closing = patterns.flat_map(|it| it.pattern.iter().skip(if it.ordered { it.pattern.len() - 1 } else { 0 }));
    let steps: Vec<&Step> =
        closing.chain(policy.sequences.iter().filter(|it| is_its(&it.rule.name)).map(|it| &it.call)).collect();
    let deeds: Vec<SelectedDeed> = steps.iter().flat_map(|step| step.selected_deeds(&candidate)).collect();
    if deeds.is_empty() || steps.iter().any(|step| step.prohibits_without_deeds(&candidate)) {
        return Some(vec![of_arguments(call, candidate.tool, finding)?]);
    }
    deeds.iter().map(|deed| of_deed(call, candidate.tool, finding, deed)).collect()
}

fn of_deed(call: &Call, tool: &Tool, finding: &Finding, selected: &SelectedDeed) -> Option<Like> {
    let deed = Some(&selected.of_call.deed).filter(|deed| deed.is_certain)?;
    let (kind, program) = (deed.kind.name(), &deed.program);
    let at = |pattern: String, is_local| {
        let step = vec![format!("does: {{{kind}: {}}}", list([&pattern]))];
        may_be_written(call, &pattern).then(|| Like {
            step,
            is_local,
            about: format!(" ({kind} {pattern})"),
            ..Like::default()
        })
    };
    let mut like = match selected.object {
        Some(Value::Url(url)) => at(page_pattern(url)?, false)?,
        Some(path @ Value::Path(_)) if path.identity().starts_with('/') && !path.identity().contains('\0') => {
            at(literal_glob(&path.identity()), false)?
        }
        _ if deed.has_usual_destination() => Like {
            step: vec![format!("does: [{kind}]"), "usual: true".into()],
            is_local: true,
            about: format!(" ({kind} to the usual destination)"),
            ..Like::default()
        },
        Some(name) if deed.has_known_destination && deed.kind == DeedKind::Publish => {
            at(literal_glob(&name.identity()), true)?
        }
        _ => Like { step: vec![format!("does: [{kind}]")], ..of_arguments(call, tool, finding)? },
    };
    if !program.is_empty() {
        like.step
            .push(format!("program: {}", list([literal_glob(Some(program).filter(|it| may_be_written(call, it))?)])));
    }
    Some(like)
}

fn of_arguments(call: &Call, tool: &Tool, finding: &Finding) -> Option<Like> {
    let looks_at =
        |spec: &ArgSpec| finding.rule.as_ref().is_some_and(|it| call.active.policy.rule_looks_at(it, tool, &spec.name));
    let matters = |spec: &&ArgSpec| {
        spec.targets.iter().any(|target| matches!(target.aim, Aim::Value | Aim::Site))
            || !matches!(
                spec.arg_type,
                ArgType::Text | ArgType::Integer | ArgType::Number | ArgType::Boolean | ArgType::Any
            )
            || tool.args.iter().any(|it| it.under.as_ref() == Some(&spec.name))
            || looks_at(spec)
    };
    let mut fixed: Vec<&ArgSpec> = tool.args.iter().filter(matters).collect();
    if fixed.is_empty() || tool.effect == Effect::Delete || finding.check == Check::Condition {
        // An exception cannot name the arguments that the policy does not, and those might be all that matters.
        call.typed.as_ref().filter(|typed| finding.rule.is_some() || typed.args.others.is_empty())?;
        fixed = tool.args.iter().collect();
    }
    let (args, mut like) = (call.input.shown().args()?, Like::default());
    for spec in fixed {
        let values = args.values_at(&spec.name).into_iter().map(exact_text);
        let values: Vec<Text> =
            values.map(|it| it.filter(|it| !spec.secret && may_be_written(call, it))).collect::<Option<_>>()?;
        let is_relative = |value: &Text| spec.arg_type != ArgType::Path || !value.starts_with('/');
        like.is_local |= spec.arg_type.names_files() && values.iter().any(is_relative);
        like.exactly.push(match values.as_slice() {
            [] => format!("{}: null", scalar(&spec.name)),
            [only] => format!("{}: {}", scalar(&spec.name), scalar(only)),
            _ => format!("{}: {}", scalar(&spec.name), list(&values)),
        });
        if !values.is_empty() {
            like.about +=
                &format!("{} {} {}", if like.about.is_empty() { " with" } else { "," }, spec.name, values.join(" or "));
        }
    }
    Some(like)
}

fn mapping(entries: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", entries.into_iter().collect::<Vec<_>>().join(", "))
}
