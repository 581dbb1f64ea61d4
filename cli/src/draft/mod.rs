//! Drafts a policy from an MCP server's list of tools.

mod argument;
mod effect;
mod error;
mod listing;
mod spelling;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::limits::MAX_NAME_BYTES;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy};
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use self::argument::{Argument, Target};
use self::effect::Action;
pub use self::error::DraftError;
use self::error::{Omission, Unusable};
use self::listing::Listed;
pub use self::listing::Listing;
use self::spelling::{comment, scalar, tool_key};

const HEAD: &str = "\
# A draft from `remit policy init`. Read each line marked \"guess\", and delete the tools that the agent does not need:
# whatever is not listed is denied. The comment above a tool is its server's own description.
#
#   effect     read, write, send, delete or pay. All but a read must have been asked for by the user.
#   asked_by   the words with which a user asks for it, or `any` if it needs no asking
#   target     the value must come from the user, or from a result that `vouches` for its kind
#
# Nothing vouches yet. Where no outsider can write a field of a result, add such as `vouches: {channel: [name]}`.
version: 1

# Findings are recorded and no call is stopped. Write `enforce` once the verdicts look right.
mode: audit

tools:
";
const ROLES: &str = "
roles:
  agent:
    root: true
    tools: [\"*\"]  # every tool above
";
const BUDGET: &str = "    budget: {spend: 1000}  # guess: the most that one session may pay\n";
const COST: &str = "    cost: {spend: ";
const MAX_CALL_AMOUNT: u32 = 100;
const MAX_LISTED_ARGS: usize = 256;

pub struct Draft {
    pub text: String,
    pub omissions: Vec<Omission>,
}

pub fn draft(listing: &Listing) -> Result<Draft, DraftError> {
    let (mut entries, mut omissions, mut bytes) = (Vec::new(), Vec::new(), 0);
    for tool in &listing.tools {
        match loadable_entry(tool) {
            Ok(entry) => {
                bytes += entry.len() + 1;
                entries.push(entry);
            }
            Err(why) => omissions.push(Omission::Tool { name: tool.name.clone(), why }),
        }
        if bytes + HEAD.len() + ROLES.len() + BUDGET.len() > MAX_POLICY_BYTES {
            return Err(DraftError::DraftTooLarge);
        }
    }
    if entries.is_empty() {
        return Err(omissions.into_iter().next().map_or(DraftError::NoTools, DraftError::NoUsableTool));
    }
    if listing.cursor.is_some() {
        omissions.push(Omission::MorePages);
    }
    let has_cost = entries.iter().flat_map(|entry| entry.lines()).any(|line| line.starts_with(COST));
    Ok(Draft { text: [HEAD, &entries.join("\n"), ROLES, if has_cost { BUDGET } else { "" }].concat(), omissions })
}

/// The entry is compiled alone, so that one odd tool cannot spoil the draft.
fn loadable_entry(tool: &Listed) -> Result<String, Unusable> {
    if tool.name.len() > MAX_NAME_BYTES {
        return Err(Unusable::LongName);
    }
    let entry = entry(tool).join("\n") + "\n";
    match Policy::parse("draft", &format!("version: 1\ntools:\n{entry}{ROLES}")) {
        Ok(policy) if policy.tool(&tool.name).is_some() => Ok(entry),
        Ok(_) => Err(Unusable::OddName),
        Err(error) => Err(Unusable::Rejected(error.cause().into())),
    }
}

fn entry(tool: &Listed) -> Vec<String> {
    let action = Action::guess(tool);
    let description = Some(comment(&tool.description)).filter(|text| !text.is_empty());
    let mut lines: Vec<String> = description.map(|text| format!("  # {text}")).into_iter().collect();
    lines.push(format!("  {}:", tool_key(&tool.name)));
    lines.push(format!("    effect: {}  # guess: {}", action.effect, action.ground));
    let phrases: Vec<String> = action.asked_by().iter().map(|phrase| scalar(phrase)).collect();
    match (action.effect, phrases.join(", ").as_str()) {
        (Effect::Read, _) => {}
        (_, "") => lines.push("    # guess: add `asked_by`, or the gate goes by the tool's name".into()),
        (_, phrases) => lines.push(format!("    asked_by: [{phrases}]  # guess")),
    }
    if action.may_reveal_secrets() {
        lines.push("    approval: always  # guess: it may reveal secrets".into());
    }
    match tool.schema.get("properties") {
        Some(Json::Object(properties)) => lines.extend(arguments(properties, &tool.schema, &action)),
        _ => lines.push("    other_args: allow  # the server declares none".into()),
    }
    lines
}

fn arguments(properties: &[(Text, Json)], schema: &Json, action: &Action) -> Vec<String> {
    let required = schema.values_at("required");
    // A policy reads these characters as the way into an object.
    let can_be_listed = |name: &str| !name.is_empty() && !name.contains(['.', '*', '[']);
    let listed: Vec<_> = properties.iter().filter(|(name, _)| can_be_listed(name)).take(MAX_LISTED_ARGS).collect();
    let mut lines = vec![if listed.is_empty() { "    args: {}" } else { "    args:" }.to_owned()];
    let (mut cost, mut key) = (None, None);
    for (name, written) in &listed {
        let is_required = required.iter().any(|item| item.scalar() == Some(name));
        let argument = Argument::guess(name, written, is_required, schema, action);
        lines.push(argument_line(name, &argument, is_required));
        if argument.kind == ArgType::Money && is_required {
            cost.get_or_insert_with(|| format!("{COST}{}}}  # guess", scalar(name)));
        }
        let is_key = name.to_lowercase().starts_with("idempotency") && argument.kind == ArgType::Text && !argument.list;
        if is_key && action.effect != Effect::Read {
            key.get_or_insert_with(|| format!("    idempotency_key: {}  # guess", scalar(name)));
        }
    }
    if listed.len() < properties.len() {
        lines.push("    other_args: allow  # it has arguments that a policy cannot list".into());
    } else if matches!(schema.get("additionalProperties"), Some(Json::Boolean(true) | Json::Object(_))) {
        lines.push("    other_args: allow  # the server takes more".into());
    }
    lines.extend(cost.into_iter().chain(key));
    lines
}

fn argument_line(name: &str, argument: &Argument, is_required: bool) -> String {
    let is_money = argument.kind == ArgType::Money;
    let target = argument.target.as_ref().map(|target| match target {
        Target::Kind(kind) => format!("target: {}", scalar(kind)),
        Target::Site => "target: {site: page}".into(),
        Target::Addresses => "target: {addresses: address}".into(),
        Target::Links => "target: {links: page}".into(),
    });
    let guessed = [("type", argument.is_kind_guessed), ("max", is_money), ("target", target.is_some())];
    let guessed: Vec<&str> = guessed.into_iter().filter_map(|(key, is_guessed)| is_guessed.then_some(key)).collect();
    let note = match guessed.as_slice() {
        [] if argument.kind == ArgType::Any => "  # what it holds is not judged".into(),
        [] => String::new(),
        keys => format!("  # guess: {}", keys.join(", ")),
    };
    let keys = [
        Some(format!("type: {}", argument.kind)),
        argument.list.then(|| "list: true".into()),
        (!is_required).then(|| "optional: true".into()),
        is_money.then(|| format!("max: {MAX_CALL_AMOUNT}")),
        target,
    ];
    format!("      {}: {{{}}}{note}", scalar(name), keys.into_iter().flatten().collect::<Vec<_>>().join(", "))
}
