//! Whether a call would send a secret out.

use super::in_call::CallSecrets;
use super::memory::{Disclosure, Remembered, SecretMemory, Unknown};
use crate::Text;
use crate::intent::{Spelling, Words};
use crate::json::Json;
use crate::limits::MAX_FINDINGS;
use crate::policy::{Aim, Tool};
use crate::protocol::{Check, Effect, Finding};
use crate::secrets::credentials::{self, Strength};
use crate::secrets::{Destination, Length, is_plain_word, scalars_in, words_in};
use crate::value::ArgType;

/// Arguments that say who gets a message, where the policy gives them no type that does.
const RECIPIENTS: &[&str] = &["to", "cc", "bcc", "recipient", "recipients", "channel", "user", "phone", "destination"];

pub(crate) enum Leak<'a> {
    Marked(&'a Disclosure),
    Possible(&'a Disclosure),
    /// The secret is not known, and the text could be it.
    Unknown(Unknown, &'a Disclosure),
    Credential(Remembered),
}

/// Whether the finding reports a leak.
pub(crate) fn is_about_a_secret(finding: &Finding) -> bool {
    finding.check == Check::Composition && finding.rule.is_none()
}

/// Whether a call of the tool could carry a secret out.
pub(crate) fn is_outgoing(tool: &Tool) -> bool {
    tool.effect == Effect::Send || tool.args.iter().any(|spec| spec.arg_type == ArgType::Url)
}

/// Each argument that would carry a secret out: any of a `send`, and a URL of any tool, since fetching it sends it.
pub(crate) fn leaks<'a>(call: CallSecrets<'a>, words: &Words) -> Vec<(&'a Text, Leak<'a>)> {
    let memory = call.memory;
    let has_credentials = || !memory.credentials.is_empty() || !call.input.credentials().is_empty();
    let tool = call.tool.filter(|tool| is_outgoing(tool) && (call.active.has_secrets() || has_credentials()));
    let Some((tool, args)) = tool.zip(call.input.args()) else { return Vec::new() };
    let outgoing: Vec<(&Text, &Json)> = match tool.effect {
        Effect::Send => args.members().iter().map(|(name, value)| (name, value)).collect(),
        _ => urls_in(tool, args).collect(),
    };
    let destinations = std::cell::LazyCell::new(|| destinations(tool, args));
    let mut leaks = Vec::new();
    for (name, value) in outgoing {
        let mut texts = if tool.arg(name).is_some() { Vec::new() } else { vec![name.as_str()] };
        value.each_text(&mut |text| texts.push(text));
        let marked = memory.marked.find(texts.iter().copied());
        let mut found: Vec<Leak> = marked.iter().copied().map(Leak::Marked).collect();
        if !call.active.marked_secrets_only {
            let possible = memory.possible.find(texts.iter().copied()).into_iter();
            let is_new = |source: &&Disclosure| marked.iter().all(|known| known.call.at != source.call.at);
            found.extend(possible.filter(is_new).map(Leak::Possible));
            found.extend(unknown_in(value, &texts, memory, words));
            let credentials = credentials_in(call, name, value, &texts).into_iter();
            let unasked = credentials.filter(|credential| !is_for_this(credential, tool, &destinations, memory, words));
            found.extend(unasked.map(Leak::Credential));
        }
        found.dedup_by(|next, last| next.is_like(last));
        leaks.extend(found.into_iter().map(|leak| (name, leak)));
    }
    leaks
}

impl Leak<'_> {
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Marked(left), Self::Marked(right)) | (Self::Possible(left), Self::Possible(right)) => {
                (&left.call.tool, &left.field) == (&right.call.tool, &right.field)
            }
            _ => false,
        }
    }
}

fn urls_in<'a>(tool: &'a Tool, args: &'a Json) -> impl Iterator<Item = (&'a Text, &'a Json)> {
    let urls = tool.args.iter().filter(|spec| spec.arg_type == ArgType::Url);
    urls.flat_map(|spec| args.values_at(&spec.name).into_iter().map(|value| (&spec.name, value)))
}

/// A text that is too short to be a secret, or is all the user's own words, holds none of the unknown ones.
fn unknown_in<'a>(value: &Json, texts: &[&str], memory: &'a SecretMemory, words: &Words) -> Vec<Leak<'a>> {
    let overdue = memory.overdue.values().next().map(|source| Leak::Unknown(Unknown::Unreported, source));
    let mut leaks: Vec<Leak> =
        memory.unknown.iter().map(|(cause, source)| Leak::Unknown(*cause, source)).chain(overdue).collect();
    let running = memory.running.values().next().filter(|_| memory.overdue.is_empty());
    if leaks.is_empty() && running.is_none() {
        return leaks;
    }
    let is_users = |word: &str| matches!(word, "http" | "https" | "www") || words.wrote(word, Spelling::Word);
    let has_code = |text: &&str| {
        Length::of(text) != Length::TooShort && words_in(text).any(|(_, word)| !is_plain_word(word) && !is_users(word))
    };
    let is_foreign = |text: &Text| Length::of(text) == Length::Usual && words_in(text).any(|(_, word)| !is_users(word));
    if texts.iter().any(has_code) {
        // The model should not have seen this result yet, so calls that it made side by side are asked about only here.
        leaks.extend(running.map(|source| Leak::Unknown(Unknown::Unreported, source)));
    } else if !scalars_in(value).into_iter().any(is_foreign) {
        leaks.clear();
    }
    leaks
}

/// Those that the session remembers, in any spelling, and any others by their shapes.
fn credentials_in(call: CallSecrets, name: &Text, value: &Json, texts: &[&str]) -> Vec<Remembered> {
    let remembered = call.memory.credentials.find(texts.iter().copied());
    let mut found: Vec<Remembered> = remembered.into_iter().cloned().collect();
    if !call.input.credentials().is_empty() {
        // With its name, which may be what shows the value to be one.
        let source = format!("{}:{value}", Json::Text(name.clone()));
        for credential in credentials::find(&source).filter(|credential| credential.strength > Strength::Sample) {
            if found.len() > 2 * MAX_FINDINGS + call.memory.purposes.len() {
                break;
            }
            let id = credential.id();
            if found.iter().all(|known| known.id != id) {
                found.push(Remembered { name: credential.name, id, call: None });
            }
        }
    }
    found
}

/// Whether the user gave the credential for sending to these destinations.
fn is_for_this(
    credential: &Remembered,
    tool: &Tool,
    destinations: &[Destination],
    memory: &SecretMemory,
    words: &Words,
) -> bool {
    let is_visit = !destinations.is_empty() && destinations.iter().all(|it| matches!(it, Destination::Host(_)));
    let mut purposes = memory.purposes.iter().filter(|(id, _)| *id == credential.id);
    purposes.any(|(_, purpose)| {
        is_visit && destinations.iter().all(|host| purpose.allows_visiting(host, words))
            || tool.effect == Effect::Send && purpose.allows_sending(destinations, words)
    })
}

fn destinations(tool: &Tool, args: &Json) -> Vec<Destination> {
    let host_of = |link: &Text| {
        let link = if link.contains("://") { link.to_string() } else { format!("https://{link}") };
        url::Url::parse(&link).ok().and_then(|url| url.host_str().map(Text::from)).unwrap_or_else(|| link.into())
    };
    let links = urls_in(tool, args).filter_map(|(_, link)| link.scalar());
    let mut found: Vec<Destination> = links.map(|link| Destination::Host(host_of(link))).collect();
    for (name, value) in args.members().iter().filter(|_| tool.effect == Effect::Send) {
        let spec = tool.arg(name).and_then(|index| tool.args.get(index));
        let is_target = spec.is_some_and(|spec| spec.targets.iter().any(|target| target.aim == Aim::Value));
        let is_recipient = is_target || RECIPIENTS.contains(&name.as_str());
        for text in scalars_in(value).into_iter().filter(|_| spec.is_none_or(|spec| spec.arg_type != ArgType::Url)) {
            let is_word = !text.is_empty() && !text.contains(char::is_whitespace);
            let written = match text.contains("://") {
                true if is_word => host_of(text),
                _ if is_recipient && !text.is_empty() || is_word && text.contains('@') => text.clone(),
                _ => continue,
            };
            found.push(Destination::Recipient { written, is_target });
        }
    }
    found
}
