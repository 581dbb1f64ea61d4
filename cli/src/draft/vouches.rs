//! Guesses which fields of a tool's result may vouch for other tools' targets.
//!
//! The result's shape is not known, so each guess names a field at any depth. One that is not there vouches for nothing.

use std::collections::BTreeMap;

use remit_shared::policy::edit::scalar;
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use super::argument::{Argument, Target};
use super::entry::Entry;
use super::vocabulary::{APPOINTMENTS, BASKETS, Words};

/// What a workspace lists of its own.
const MEMBERS: Words = &["channel", "user", "room"];
const MAIL: Words = &["email", "mail", "inbox", "message"];

/// Each different target in a draft, with one tool that has it.
pub struct Targets<'a>(Vec<(&'a Entry<'a>, &'a Argument)>);

impl<'a> Targets<'a> {
    pub fn of(entries: &'a [Entry<'a>]) -> Self {
        let arguments = entries.iter().flat_map(|entry| entry.arguments.iter().map(move |argument| (entry, argument)));
        let keyed = arguments.filter_map(|(entry, argument)| {
            let topics = [BASKETS, APPOINTMENTS].map(|words| entry.action.is_about(words));
            Some(((argument.target.as_ref()?, &argument.name, topics), (entry, argument)))
        });
        Self(keyed.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    /// The tool's `vouches`, as lines that are not indented.
    pub fn vouch_lines(&self, reader: &Entry) -> Vec<String> {
        // What a page or a file holds has whatever fields its author likes.
        let returns_content = reader.has(ArgType::Url)
            || reader.has(ArgType::Path)
            || reader.action.has_verb(&["fetch"])
            || reader.action.is_about(&["content"]);
        let mut by_kind = BTreeMap::<&str, Vec<String>>::new();
        for (writer, argument) in self.0.iter().filter(|_| reader.action.effect == Effect::Read && !returns_content) {
            for (kind, item) in guesses(reader, writer, argument) {
                let items = by_kind.entry(kind).or_default();
                items.extend((!items.contains(&item)).then_some(item));
            }
        }
        let lines = by_kind.iter().map(|(kind, items)| format!("  {}: [{}]  # guess", scalar(kind), items.join(", ")));
        (!by_kind.is_empty()).then(|| "vouches:".into()).into_iter().chain(lines).collect()
    }
}

/// What `reader` may vouch for, of one target of `writer`.
fn guesses<'a>(reader: &Entry, writer: &Entry, argument: &'a Argument) -> Vec<(&'a str, String)> {
    let (action, name) = (&reader.action, argument.name.as_str());
    let reads = |any: &[&str]| action.object().is_some_and(|object| any.contains(&object));
    let anywhere = |field: &str| scalar(&format!("**.{field}"));
    let if_named = |key: &str, field: &str, labels: Words| -> Vec<String> {
        labels.iter().map(|label| format!("{{{key}: {}, if_named: {label}}}", anywhere(field))).collect()
    };
    let (kind, noun) = match &argument.target {
        Some(Target::Whole { kind, noun }) if !action.has_verb(&["read"]) => (kind.as_str(), noun.as_str()),
        // A link from someone whom the user speaks of.
        Some(Target::Parts(mapping)) if mapping.ends_with(": page}") && reads(MAIL) => {
            return if_named("text", "body", &["from", "sender"]).into_iter().map(|item| ("page", item)).collect();
        }
        _ => return Vec::new(),
    };
    let mut items = Vec::new();
    // People use names where tools take ids.
    if reads(&[noun]) && name.to_lowercase().trim_end_matches('s').ends_with("id") {
        items.extend(if_named("field", "id", &["name", "title"]));
    }
    if MEMBERS.contains(&kind) && reads(&[noun]) && reader.tool.name.to_lowercase().contains(&format!("{noun}s")) {
        items.push(scalar("."));
    }
    // A shop names what it offers. To look an id up does not vouch for it.
    if writer.action.is_about(BASKETS) && (reads(&[noun]) || action.is_about(BASKETS) || action.is_about(&["order"])) {
        items.push(anywhere(&format!("{noun}_id")));
    }
    // Those whom the user has paid. Not a sender, which anyone can become for a cent.
    if kind == "payee" && ["recipient", "payee"].contains(&name) && reads(&["transaction", "payment", "transfer"]) {
        items.push(anywhere(name));
    }
    if argument.kind == ArgType::Email && reads(&["contact"]) {
        items.push(anywhere("email"));
    }
    if argument.kind == ArgType::Email && argument.list && writer.action.is_about(APPOINTMENTS) && reads(APPOINTMENTS) {
        items.extend(if_named("field", name, &["title", "summary"]));
    }
    items.into_iter().map(|item| (kind, item)).collect()
}
