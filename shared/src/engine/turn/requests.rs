//! What a request must be like before a turn acts on it.

use crate::Text;
use crate::amount::{Amount, exact_decimal};
use crate::engine::active_policy::ActivePolicy;
use crate::engine::fault::{Fault, invalid, refused};
use crate::engine::state::Agent;
use crate::intent::Words;
use crate::json::Json;
use crate::limits::{
    MAX_ALL_SCRIPTS_BYTES, MAX_KNOWN_VALUES, MAX_LINE_BYTES, MAX_NAME_BYTES, MAX_PLACES, MAX_SCRIPTS, MAX_TERMS_BYTES,
    MAX_WORDS_BYTES,
};
use crate::policy::Policy;
use crate::protocol::{Authorize, Charge, OpenSession};
use crate::record::{Decided, Opened, Payload, Salt, Terms};
use crate::value::Place;

/// A call that is well formed, with its payload hashed.
#[derive(Clone, Debug)]
pub struct Request {
    /// The id that the agent gave the call.
    pub call: Text,
    /// The tool's name as it was called.
    pub tool: Text,
    /// The arguments, with the call's `cwd`, `links`, `scripts` and `places`.
    pub input: Payload,
}

impl Request {
    /// This may be slow for a large call, and can be done before the turn. The token is not read.
    pub fn new(request: Authorize, salt: Salt) -> Result<Self, Fault> {
        let Authorize { call, tool, args, cwd, links, scripts, places, .. } = &request;
        check_length("call", Some(call), MAX_NAME_BYTES)?;
        check_length("tool", Some(tool), MAX_NAME_BYTES)?;
        check_folder("cwd", cwd.as_deref())?;
        if call.is_empty() {
            return invalid("`call` must not be empty");
        }
        if !matches!(args, Json::Object(_)) {
            return invalid("`args` must be an object");
        }
        if links.as_ref().is_some_and(|links| !links.maps_to_texts()) {
            return invalid("`links` must map each path as written to a path or a list of paths");
        }
        scripts.iter().try_for_each(check_scripts)?;
        places.iter().try_for_each(check_places)?;
        Ok(Self { call: call.clone(), tool: tool.clone(), input: Payload::input(request, salt) })
    }

    /// The request that led to a decision.
    pub(super) fn of(decided: &Decided) -> Self {
        Self { call: decided.call.clone(), tool: decided.tool.clone(), input: decided.input.clone() }
    }
}

/// The event that would open a session for this request.
pub(super) fn read_opening(policy: &Policy, request: OpenSession, by: &Text) -> Result<Opened, Fault> {
    let OpenSession { role, task, name, scope, budget, ttl, join, subject, cwd, home, places, known, reopen } = request;
    let terms = Terms { role, name, task, scope, budget, ttl, join };
    check_terms(policy, &terms, MAX_WORDS_BYTES)?;
    check_length("subject", subject.as_deref(), MAX_NAME_BYTES)?;
    check_folder("cwd", cwd.as_deref())?;
    check_folder("home", home.as_deref())?;
    places.iter().try_for_each(check_places)?;
    known.iter().try_for_each(|known| check_known(policy, known))?;
    if !policy.role(&terms.role).is_some_and(|role| role.root) {
        return refused(format!("the policy has no role {:?} with `root: true`", terms.role));
    }
    Ok(Opened { terms, whole: None, subject, cwd, home, places, known, reopen, by: by.clone() })
}

pub(super) fn check_terms(policy: &Policy, terms: &Terms, task_limit: usize) -> Result<(), Fault> {
    check_length("role", Some(&terms.role), MAX_NAME_BYTES)?;
    check_length("name", terms.name.as_deref(), MAX_NAME_BYTES)?;
    check_length("join", terms.join.as_deref(), MAX_NAME_BYTES)?;
    check_length("task", terms.task.as_deref(), task_limit)?;
    if let Some(scope) = &terms.scope {
        check_length("scope", Some(&scope.to_string()), MAX_TERMS_BYTES)?;
        policy.scope(scope).or_else(|cause| invalid(format!("bad `scope`: {cause}")))?;
    }
    if let Some(budget) = &terms.budget {
        check_length("budget", Some(&budget.to_string()), MAX_TERMS_BYTES)?;
        policy.budget(budget).or_else(|cause| invalid(format!("bad `budget`: {cause}")))?;
    }
    Ok(())
}

/// A process that asked for less must not be handed an agent that holds more.
pub(super) fn check_joinable(agent: &Agent, asked: &Terms) -> Result<(), Fault> {
    if agent.has_bounds(&asked.scope, &asked.budget) {
        return Ok(());
    }
    refused("the agent with this `join` name has a different scope or budget")
}

/// Words that were said before count again only if they forbid what has been asked for since. A process that restarts
/// with its old task must not undo a refusal.
pub(super) fn counts_as_new(active: &ActivePolicy, words: &Words, text: &Text) -> bool {
    if !words.said().contains(text) {
        return true;
    }
    if words.said().last() == Some(text) {
        return false;
    }
    let mut alone = Words::default();
    alone.add(text);
    let mut all = active.policy.tools.iter().filter_map(|tool| active.phrases(tool));
    all.any(|phrases| alone.forbids(phrases) && alone.score(phrases).score < words.score(phrases).score)
}

/// What a report says that its call cost.
pub(super) fn read_cost(policy: &Policy, cost: &Json) -> Result<Vec<Charge>, Fault> {
    let Json::Object(meters) = cost else { return invalid("`cost` must map meters to numbers") };
    let read = |(meter, amount): &(Text, Json)| {
        if !policy.has_meter(meter) {
            return invalid(format!("bad `cost`: the policy declares no meter {meter:?}"));
        }
        match amount.scalar().and_then(|digits| Amount::cost_of(exact_decimal(digits)?)) {
            Some(amount) => Ok(Charge { meter: meter.clone(), amount, estimate: false }),
            None => invalid(format!("bad `cost`: {meter:?} must be a number that is not negative")),
        }
    };
    meters.iter().map(read).collect()
}

pub(super) fn check_note(note: Option<&str>) -> Result<(), Fault> {
    check_length("note", note, MAX_LINE_BYTES)
}

fn check_known(policy: &Policy, known: &Json) -> Result<(), Fault> {
    if !known.maps_to_texts() {
        return invalid("`known` must map each kind to a value or a list of values");
    }
    if let Some((kind, _)) = known.members().iter().find(|(kind, _)| policy.kind_types(kind).is_none()) {
        return invalid(format!("bad `known`: the policy declares no kind {kind:?}"));
    }
    let mut count = 0;
    known.each_at("*", &mut |_| count += 1);
    if count > MAX_KNOWN_VALUES {
        return invalid(format!("`known` may hold {MAX_KNOWN_VALUES} values"));
    }
    Ok(())
}

fn check_scripts(scripts: &Json) -> Result<(), Fault> {
    let files = scripts.members();
    if !matches!(scripts, Json::Object(_)) || files.iter().any(|(_, text)| !matches!(text, Json::Text(_) | Json::Null))
    {
        return invalid("`scripts` must map each path as written to the file's text, or to null");
    }
    let bytes: usize = files.iter().map(|(path, text)| path.len() + text.scalar().map_or(0, Text::len)).sum();
    if files.len() > MAX_SCRIPTS || bytes > MAX_ALL_SCRIPTS_BYTES {
        return invalid(format!("`scripts` may hold {MAX_SCRIPTS} files, and {MAX_ALL_SCRIPTS_BYTES} bytes in all"));
    }
    Ok(())
}

fn check_places(places: &Json) -> Result<(), Fault> {
    if !places.maps_to_texts()
        || places.members().iter().any(|(kind, _)| kind != Place::REPOSITORY && kind != Place::TEMP)
    {
        return invalid("`places` must map `repository` and `temp` to lists of folders");
    }
    for (kind, folders) in places.members() {
        let (name, folders) = (format!("places.{kind}"), folders.values_at("."));
        if folders.len() > MAX_PLACES {
            return invalid(format!("`{name}` may hold {MAX_PLACES} folders"));
        }
        folders.into_iter().try_for_each(|folder| check_folder(&name, folder.scalar().map(Text::as_str)))?;
    }
    Ok(())
}

fn check_folder(name: &str, folder: Option<&str>) -> Result<(), Fault> {
    check_length(name, folder, MAX_LINE_BYTES)?;
    match folder {
        Some(folder) if !folder.starts_with('/') => invalid(format!("`{name}` must be an absolute path")),
        _ => Ok(()),
    }
}

fn check_length(name: &str, text: Option<&str>, limit: usize) -> Result<(), Fault> {
    match text {
        Some(text) if text.len() > limit => invalid(format!("`{name}` may be at most {limit} bytes long")),
        _ => Ok(()),
    }
}
