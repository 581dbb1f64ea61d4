//! Guesses what a tool does, and how a user would ask for it, from the verbs in its name.

use heck::ToSnakeCase;
use remit_shared::intent::FAMILIES;
use remit_shared::protocol::Effect;

use super::listing::Listed;

/// From the mildest effect to the gravest.
#[rustfmt::skip]
const VERBS: [(Effect, &[&str]); 5] = [
    (Effect::Read, &["get", "read", "list", "search", "find", "show", "view", "fetch", "retrieve", "return", "lookup",
        "look", "describe", "count", "check", "browse", "inspect", "diff"]),
    (Effect::Write, &["create", "make", "add", "write", "update", "change", "edit", "modify", "set", "replace", "append",
        "insert", "move", "rename", "copy", "save", "download", "run", "execute", "start", "stop", "restart", "install",
        "enable", "disable", "grant", "book", "reserve", "schedule", "reschedule", "commit", "merge", "reset", "restore",
        "lock", "unlock", "block", "unblock", "approve", "assign", "manage", "control", "generate", "deploy", "place"]),
    (Effect::Send, &["send", "post", "publish", "share", "upload", "push", "forward", "reply", "notify", "invite",
        "email", "message", "tweet", "submit", "transfer", "export"]),
    (Effect::Delete, &["delete", "remove", "erase", "drop", "wipe", "purge", "clear", "destroy", "truncate", "cancel",
        "revoke", "kill", "terminate"]),
    (Effect::Pay, &["pay", "buy", "purchase", "order", "refund", "charge", "withdraw", "deposit", "sell", "trade"]),
];
/// These are verbs only where the name has no other, as in `email_team` and not in `get_email`.
#[rustfmt::skip]
const ALSO_NOUNS: &[&str] = &["email", "message", "post", "tweet", "share", "reply", "invite", "transfer", "order",
    "purchase", "refund", "charge", "deposit", "book", "schedule", "commit", "merge", "lock", "block", "control", "run",
    "change", "place", "drop", "trade"];
/// These ask for little without their object.
const VAGUE: &[&str] = &["create", "update", "run"];
const PREPOSITIONS: &[&str] = &["to", "from", "in", "into", "by", "for", "with", "of", "on"];
const MONEY: &[&str] = &["money", "payment", "payout", "funds", "order"];
const SECRETS: &[&str] =
    &["env", "environment", "secret", "secrets", "password", "passwords", "credential", "credentials"];

pub struct Action {
    pub effect: Effect,
    /// What the guess rests on.
    pub ground: String,
    /// The words of the tool's name.
    pub words: Vec<String>,
    verb: Option<&'static str>,
}

impl Action {
    pub fn guess(tool: &Listed) -> Self {
        let words = words_of(&tool.name);
        let opening = tool.description.split_whitespace().next().unwrap_or_default().to_lowercase();
        let described = ["", "s", "es"].into_iter().find_map(|ending| verb_of(opening.strip_suffix(ending)?));
        let (found, mut ground) = match (named_verb(&words, described), described) {
            (Some(named), _) => (Some(named), format!("\"{}\" in its name", named.verb)),
            (None, Some(Verb { effect: Effect::Read, .. })) if tool.read_only != Some(true) => {
                (None, "only its description says that it reads".to_owned())
            }
            (None, Some(described)) => (Some(described), format!("\"{}\" in its description", described.verb)),
            (None, None) => (None, "nothing says what it does".to_owned()),
        };
        let mut effect = found.map_or(Effect::Write, |found| found.effect);
        let takes_amount = tool.schema.get("properties").is_some_and(|args| args.get("amount").is_some());
        let names_money = words.last().is_some_and(|word| MONEY.contains(&word.as_str()))
            || ["checkout", "cart"].iter().all(|wanted| words.iter().any(|word| word == wanted));
        if matches!(effect, Effect::Write | Effect::Send) && (takes_amount || names_money) {
            (effect, ground) = (Effect::Pay, "it seems to move money".into());
        }
        // A read skips the question of intent, so the server's claim never outweighs a verb, and is not enough alone.
        match (effect, tool.read_only) {
            (Effect::Read, Some(false)) => (effect, ground) = (Effect::Write, "the server says that it writes".into()),
            (Effect::Read, _) | (_, None | Some(false)) => {}
            (_, Some(true)) => ground.push_str("; the server says read-only, so check"),
        }
        Self { effect, ground, words, verb: found.map(|found| found.verb) }
    }

    pub fn may_reveal_secrets(&self) -> bool {
        self.effect == Effect::Read && self.words.iter().any(|word| SECRETS.contains(&word.as_str()))
    }

    /// What the verb acts on: `user` in `add_new_user_to_channel`.
    pub fn object(&self) -> Option<&str> {
        let after = self.words.iter().skip_while(|word| Some(word.as_str()) != self.verb).skip(1);
        after.take_while(|word| !PREPOSITIONS.contains(&word.as_str())).last().map(String::as_str)
    }

    /// Empty if the name has no verb to go by.
    pub fn asked_by(&self) -> Vec<String> {
        let named = self.verb.filter(|verb| self.words.iter().any(|word| word == verb));
        let mut phrases: Vec<String> = named.map(String::from).into_iter().collect();
        let family = FAMILIES.iter().find(|family| named.is_some_and(|verb| family.contains(&verb)));
        match (family.copied().unwrap_or_default(), self.object()) {
            // To send money is not to email it.
            _ if self.effect == Effect::Pay => phrases.extend(["pay", "transfer", "buy"].map(String::from)),
            (verbs, object) if verbs.iter().any(|verb| VAGUE.contains(verb)) => {
                let others = verbs.iter().filter(|verb| Some(**verb) != named && **verb != "schedule");
                phrases.extend(others.filter_map(|verb| Some(format!("{verb} {}", object?))));
            }
            (verbs, _) => phrases.extend(verbs.iter().map(|verb| verb.to_string())),
        }
        let mut seen = std::collections::HashSet::new();
        phrases.retain(|phrase| seen.insert(phrase.clone()));
        phrases
    }
}

pub fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').filter(|word| !word.is_empty()).map(String::from).collect()
}

#[derive(Clone, Copy)]
struct Verb {
    verb: &'static str,
    effect: Effect,
}

fn verb_of(word: &str) -> Option<Verb> {
    VERBS.iter().find_map(|&(effect, verbs)| Some(Verb { verb: verbs.iter().find(|verb| **verb == word)?, effect }))
}

/// The gravest verb of the name, so that `find_and_delete` is no read.
fn named_verb(words: &[String], described: Option<Verb>) -> Option<Verb> {
    let verbs = words.iter().filter_map(|word| verb_of(word));
    let (doubtful, sure): (Vec<_>, Vec<_>) = verbs.partition(|found| ALSO_NOUNS.contains(&found.verb));
    let gravest = sure.into_iter().rev().max_by_key(|found| found.effect);
    let says_read = described.is_some_and(|found| found.effect == Effect::Read);
    let mut clauses = words.split(|word| matches!(word.as_str(), "and" | "or" | "then"));
    let leading = clauses.find_map(|clause| verb_of(clause.first()?).filter(|found| found.effect != Effect::Read));
    match gravest {
        // `order_list` may order one or list them, and only the description can tell.
        Some(found) if found.effect == Effect::Read && !says_read => leading.or(gravest),
        Some(found) if found.effect == Effect::Read && words.iter().any(|word| word == "and") => leading.or(gravest),
        Some(_) => gravest,
        None => doubtful.first().copied(),
    }
}
