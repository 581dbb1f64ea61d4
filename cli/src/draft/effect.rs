//! Guesses what a tool does, from the words of its name, the start of its description and the names of its arguments.

use std::collections::BTreeSet;

use remit_shared::json::Json;
use remit_shared::protocol::Effect;

use super::listing::{Listed, description};
use super::vocabulary::*;

/// How far into a description a server's own name may stand, before a `|`.
const MAX_PREFIX_BYTES: usize = 32;

pub struct Action {
    pub effect: Effect,
    /// What the guess rests on.
    pub ground: String,
    /// The words of the tool's name.
    pub words: Vec<String>,
    /// Those of its description's first sentence.
    pub described: Vec<String>,
    /// Those of its arguments' names.
    pub arguments: Vec<String>,
    /// What a user would ask for. It need not stand in the name.
    pub verb: Option<&'static str>,
    /// It works on a repository at a hosting service, so its paths are not this machine's.
    pub is_hosted: bool,
    /// An argument that may ask it to delete, with the values that do not.
    pub may_delete: Option<(&'static str, Vec<String>)>,
}

#[derive(Clone, Copy)]
struct Verb {
    verb: &'static str,
    effect: Effect,
}

impl Action {
    /// `own` names the arguments that stand for the user's own account.
    pub fn guess(tool: &Listed, own: &[&str]) -> Self {
        let (words, described) = (name_words(&tool.name), words_of(first_sentence(&tool.description)));
        let opening = described.first().and_then(|word| verb_of(word));
        let is_claimed_read = tool.read_only == Some(true);
        let is_reading = words.last().is_some_and(|word| READINGS.contains(&word.as_str()));
        let (found, ground) = match (named_verb(&words, opening), opening) {
            (Some(named), _) => (Some(named), format!("\"{}\" in its name", named.verb)),
            (None, Some(Verb { effect: Effect::Read, .. })) if !is_claimed_read && !is_reading => {
                (None, "only its description says that it reads".to_owned())
            }
            (None, _) if is_claimed_read && is_reading => (verb_of("get"), "its name and the server say so".into()),
            (None, None) if is_claimed_read && described.first().is_some_and(|word| word == "open") => {
                (verb_of("get"), "its description and the server say so".into())
            }
            (None, Some(opening)) => (Some(opening), format!("\"{}\" in its description", opening.verb)),
            (None, None) => (None, "nothing says what it does".to_owned()),
        };
        let names = tool.schema.get("properties").map_or(&[][..], Json::members);
        let arguments: Vec<String> = names
            .iter()
            .filter(|(name, _)| !own.contains(&name.as_str()))
            .flat_map(|(name, _)| words_of(name))
            .collect();
        let is_hosted =
            has_any(&arguments, &["repo", "repository", "project"]) && has_any(&arguments, &["owner", "workspace"]);
        let (effect, verb) = (found.map_or(Effect::Write, |found| found.effect), found.map(|found| found.verb));
        let mut action = Self { effect, ground, words, described, arguments, verb, is_hosted, may_delete: None };
        action.weigh_choices(tool);
        action.weigh_object(tool);
        action.weigh_claim(tool);
        action
    }

    pub fn may_reveal_secrets(&self) -> bool {
        self.effect == Effect::Read && self.is_about(SECRETS)
    }

    pub fn is_about(&self, any: &[&str]) -> bool {
        has_any(&self.words, any)
    }

    pub fn has_verb(&self, any: Words) -> bool {
        self.verb.is_some_and(|verb| any.contains(&verb))
    }

    pub fn is_about_files(&self) -> bool {
        self.is_about(FILES) || has_any(&self.described, FILES)
    }

    /// It acts on a page that is open, or on one that it names, as a person would.
    pub fn is_gesture(&self) -> bool {
        self.is_about(BROWSERS) && self.is_about(GESTURES)
    }

    /// What the verb acts on: `user` in `add_new_user_to_channel`. Without a verb, it is the name's last word.
    pub fn object(&self) -> Option<&str> {
        let start = self.words.iter().position(|word| Some(word.as_str()) == self.verb).map_or(0, |at| at + 1);
        let after = self.words.iter().skip(start).skip_while(|word| PREPOSITIONS.contains(&word.as_str()));
        let last = after.take_while(|word| !PREPOSITIONS.contains(&word.as_str())).last();
        last.or(self.words.iter().take(start.saturating_sub(1)).next_back()).map(String::as_str)
    }

    /// One tool may do several things, by an argument that says which. The gravest counts, but a rule asks about deleting.
    fn weigh_choices(&mut self, tool: &Listed) {
        for name in ["action", "operation", "method", "mode", "command"] {
            let Some(schema) = tool.schema.get("properties").and_then(|all| all.get(name)) else { continue };
            let mut choices: Vec<String> =
                schema.values_at("enum").into_iter().filter_map(Json::scalar).map(|it| it.to_string()).collect();
            if choices.is_empty() && self.verb == Some("manage") {
                let described = words_of(&description(schema)).into_iter().chain(self.described.clone());
                choices =
                    described.filter(|word| verb_of(word).is_some()).collect::<BTreeSet<_>>().into_iter().collect();
            }
            let effect_of = |choice: &String| {
                words_of(choice).iter().filter_map(|it| verb_of(it)).filter(is_sure).map(|it| it.effect).max()
            };
            let Some(gravest) = choices.iter().filter_map(effect_of).max().filter(|gravest| *gravest > self.effect)
            else {
                continue;
            };
            (self.verb, self.ground) = (Some("manage"), format!("its `{name}` says what it does"));
            if gravest == Effect::Delete {
                choices.retain(|choice| effect_of(choice) != Some(Effect::Delete));
                self.may_delete = Some((name, choices.clone()));
            }
            self.effect = choices.iter().filter_map(effect_of).fold(self.effect.max(Effect::Write), Effect::max);
        }
    }

    fn weigh_object(&mut self, tool: &Listed) {
        let object = self.object().unwrap_or_default();
        let is_making = self.has_verb(MAKING) || self.has_verb(&["send", "post", "issue"]) || self.verb.is_none();
        let payment = PAYMENTS.iter().find(|(noun, _)| *noun == object && is_making).map(|(_, verb)| *verb);
        let takes_amount = tool.schema.get("properties").is_some_and(|args| args.get("amount").is_some());
        let reaches_others = has_any(&self.arguments, &["participant", "attendee", "guest", "invitee"])
            || PUBLICATIONS.contains(&object) && (is_making || self.has_verb(&["push"]))
            || self.is_hosted;
        let (effect, ground) = match self.effect {
            Effect::Read => return,
            Effect::Send if self.is_about(&["port"]) => (Effect::Write, "it opens a connection"),
            _ if self.verb == Some("checkout") && (self.is_about(BASKETS) || has_any(&self.described, BASKETS)) => {
                self.verb = Some("buy");
                (Effect::Pay, "it seems to move money")
            }
            Effect::Write | Effect::Delete if self.is_about(BASKETS) => {
                (Effect::Write, "it only changes what is to be bought")
            }
            Effect::Write | Effect::Send if payment.is_some() || takes_amount => {
                self.verb = payment.filter(|_| !self.has_verb(&["send", "schedule"])).or(self.verb);
                (Effect::Pay, "it seems to move money")
            }
            Effect::Write if self.is_gesture() && self.is_about(&["type", "fill"]) => {
                (Effect::Send, "the page gets the text")
            }
            Effect::Write if reaches_others => (Effect::Send, "other people will see it"),
            Effect::Delete if self.verb == Some("drop") && self.is_about(BROWSERS) => {
                self.verb = Some("upload");
                (Effect::Send, "the page gets it")
            }
            _ => return,
        };
        (self.effect, self.ground) = (effect, ground.into());
    }

    /// A read skips the question of intent, so the server's claim never outweighs a verb, and is not enough alone.
    fn weigh_claim(&mut self, tool: &Listed) {
        let is_visit = self.has_verb(&["browse", "navigate", "visit"]);
        match (self.effect, tool.read_only) {
            (Effect::Read, Some(false)) if !is_visit => {
                (self.effect, self.ground) = (Effect::Write, "the server says that it writes".into());
            }
            (Effect::Read, _) | (_, None | Some(false)) => {}
            // To resolve a name is not to resolve a ticket.
            (_, Some(true)) if self.has_verb(&["resolve", "generate"]) => self.effect = Effect::Read,
            (_, Some(true)) => self.ground.push_str("; the server says read-only, so check"),
        }
    }
}

pub fn first_sentence(description: &str) -> &str {
    let prefix = description.split_once('|').filter(|(prefix, _)| prefix.len() < MAX_PREFIX_BYTES);
    let text = prefix.map_or(description, |(_, rest)| rest).trim_start();
    let line = text.split("\n\n").next().unwrap_or_default();
    line.split_inclusive(". ").next().unwrap_or_default().split(".\n").next().unwrap_or_default().trim_end()
}

/// In a name made from a web API, `post` and `put` are HTTP's, and say nothing of what is done.
fn name_words(name: &str) -> Vec<String> {
    let mut words = words_of(name);
    if words.first().is_some_and(|first| first == "api") {
        words.retain(|word| !["api", "post", "put", "a"].contains(&word.as_str()));
    }
    words
}

fn verb_of(word: &str) -> Option<Verb> {
    VERBS.iter().find_map(|&(effect, verbs)| Some(Verb { verb: verbs.iter().find(|verb| **verb == word)?, effect }))
}

fn is_sure(found: &Verb) -> bool {
    !ALSO_NOUNS.contains(&found.verb)
}

/// The gravest verb of the name, so that `find_and_delete` is no read.
fn named_verb(words: &[String], described: Option<Verb>) -> Option<Verb> {
    let (sure, doubtful): (Vec<_>, Vec<_>) = words.iter().filter_map(|word| verb_of(word)).partition(is_sure);
    let gravest = sure.into_iter().rev().max_by_key(|found| found.effect);
    let says_read = described.is_some_and(|found| found.effect == Effect::Read);
    let mut clauses = words.split(|word| matches!(word.as_str(), "and" | "or" | "then"));
    let leading = clauses.find_map(|clause| verb_of(clause.first()?).filter(|found| found.effect != Effect::Read));
    match gravest {
        // `order_list` may order one or list them, and only the description can tell.
        Some(found) if found.effect == Effect::Read && !says_read => leading.or(gravest),
        Some(found) if found.effect == Effect::Read && words.iter().any(|word| word == "and") => leading.or(gravest),
        Some(_) => gravest,
        // As in `console_messages`, which returns them.
        None if says_read && leading.is_none() => doubtful.into_iter().find(|found| found.effect == Effect::Read),
        None => doubtful.first().copied(),
    }
}
