//! Works out `asked_by`, for a tool that the user's words did not ask for.

use super::possible_edit::{PossibleEdit, Reach, may_be_written, path_in, words_of};
use crate::engine::Call;
use crate::intent::{Action, FAMILIES, FOLLOW_INSTRUCTIONS, Phrases};
use crate::policy::edit::{Edit, scalar};
use crate::policy::{AskedBy, Tool};
use crate::protocol::Effect;

/// The request for a call is among the user's latest messages.
const MAX_MESSAGES: usize = 3;

pub(super) fn edits_for(call: &Call) -> Vec<PossibleEdit> {
    let Some((tool, latest)) = call.tool().zip(call.session.words.said().last()) else { return Vec::new() };
    let Some(path) = path_in(call, tool, &["asked_by"]) else { return Vec::new() };
    // A glob's phrases would ask for other tools too.
    if tool.name != *call.name || tool.phrases().is_some_and(|phrases| call.session.words.forbids(&phrases)) {
        return Vec::new();
    }
    let with_phrase = |phrase: String| PossibleEdit {
        title: format!("Take \"{phrase}\" as asking for {}.", tool.name),
        edit: Edit::append(&path, scalar(&phrase)).after(implied(tool)),
        reach: Reach::UsersWords,
        instance: latest.clone(),
    };
    let any = tool.undoable.then(|| PossibleEdit {
        edit: Edit::set(&path, "any"),
        title: format!("Let {}, which can be undone, run without being asked for.", tool.name),
        reach: Reach::All,
        instance: latest.clone(),
    });
    phrase(call, tool).filter(|it| may_be_written(call, it)).map(with_phrase).into_iter().chain(any).collect()
}

fn phrase(call: &Call, tool: &Tool) -> Option<String> {
    let (words, policy) = (&call.session.words, &call.active.policy);
    let is_grave = matches!(tool.effect, Effect::Pay | Effect::Delete);
    if words.score(&Phrases::asked_by(&[FOLLOW_INSTRUCTIONS.into()])).score >= policy.intent.allow_at {
        // Whoever wrote the instructions would choose what is done, so only a check of the targets makes that safe.
        let has_targets = tool.args.iter().any(|spec| !spec.targets.is_empty());
        return (has_targets && !is_grave).then(|| FOLLOW_INSTRUCTIONS.into());
    }
    let (mut actions, own) = (Vec::new(), words_of(&tool.name));
    for message in words.said().iter().rev().take(MAX_MESSAGES) {
        Action::each_in(message, |action| actions.push(action));
        actions.retain(|action| !action.is_refusal && !action.only_looks() && !action.only_talks());
        // At the start of a sentence, a name can pass for a verb.
        actions.retain(|action| !words.names_person(&action.verb));
        if !actions.is_empty() {
            break;
        }
    }
    let noun_of_tool =
        |action: &Action| nouns(action).into_iter().find(|noun| own.iter().any(|it| is_form_of(noun, it)));
    let names_a_value = |action: &&Action| {
        let mut values = call.input.shown().args().into_iter().flat_map(|args| args.members());
        values.any(|(_, value)| value.scalar().is_some_and(|it| it.len() > 2 && action.clause.contains(it.as_str())))
    };
    let only = || actions.first().filter(|_| actions.len() == 1);
    let action =
        actions.iter().find(|it| noun_of_tool(it).is_some()).or(actions.iter().find(names_a_value)).or_else(only)?;
    // A verb that asks for another tool means something else, unless its object says so.
    let asks_for_another = policy.tools.iter().filter_map(Tool::phrases).any(|it| action.has_verb_of(&it));
    match noun_of_tool(action).or_else(|| nouns(action).pop()) {
        Some(noun) if is_grave || asks_for_another || action.is_vague() => Some(format!("{} {noun}", action.verb)),
        None if asks_for_another || action.is_vague() => None,
        _ => Some(action.verb.to_string()),
    }
}

/// The plain words of its direct object. A name has a capital, and is left out.
fn nouns(action: &Action) -> Vec<String> {
    action.direct_object().filter(|word| word.chars().all(char::is_lowercase)).map(String::from).collect()
}

fn is_form_of(one: &str, other: &str) -> bool {
    one.trim_end_matches('s') == other.trim_end_matches('s')
}

/// Written phrases take the place of those guessed from the tool's name, so these keep the plainest of them.
fn implied(tool: &Tool) -> Vec<String> {
    if tool.asked_by != AskedBy::Unstated {
        return Vec::new();
    }
    let words = words_of(&tool.name);
    let family = words.iter().find_map(|word| FAMILIES.iter().find(|family| family.contains(&word.as_str())));
    let (verbs, object) = (family.copied().unwrap_or_default(), words.last().cloned().unwrap_or_default());
    let spelt = |verb: &&str| match Action::is_vague_verb(verb) {
        true => format!("{verb} {object}"),
        false => verb.to_string(),
    };
    [words.join(" ")].into_iter().chain(verbs.iter().map(spelt)).map(|phrase| scalar(&phrase)).collect()
}
