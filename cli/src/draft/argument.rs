//! Guesses each argument's type and target from its schema and its name.
//!
//! An argument gets a type only if a check depends on that. Models send `"5"` for 5, and servers take it.

use remit_shared::json::Json;
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use super::effect::Action;
use super::listing::{Listed, description};
use super::schema::{resolve, type_of};
use super::vocabulary::*;

const MAX_LISTED: usize = 256;

/// Last words of names that say who or where an action goes to, or whom it lets in.
#[rustfmt::skip]
const PARTIES: Words = &["to", "cc", "bcc", "recipient", "user", "username", "member", "participant", "attendee",
    "collaborator", "channel", "chat", "room", "space", "conversation", "account", "iban", "payee", "phone", "destination",
    "repo", "repository", "owner", "organization"];
const ADDRESSEES: Words = &["to", "cc", "bcc", "recipient", "participant", "attendee", "guest", "invitee"];
/// They say how something is known, and the word before them says what it is.
const LABELS: Words = &["id", "name", "number", "address", "slug"];
const SQL_WORDS: Words = &["sql", "sqlite", "mysql", "postgres", "postgresql"];
const NOT_SQL_WORDS: Words = &["search", "natural", "question", "clause", "like", "generate"];
const FREE_TEXT: Words =
    &["body", "content", "message", "text", "comment", "subject", "description", "title", "summary"];
/// In a payment, these say nothing of who gets the money or what is bought.
#[rustfmt::skip]
const PARTICULARS: Words = &["amount", "currency", "date", "day", "time", "start", "end", "reason", "note", "memo",
    "reference", "quantity", "code", "type", "method", "key", "interval"];

pub struct Argument {
    /// With dots, for a field inside another.
    pub name: String,
    pub kind: ArgType,
    pub is_required: bool,
    pub list: bool,
    /// A path, beneath which the tool touches everything.
    pub recursive: bool,
    /// A path that the tool writes, whatever its effect.
    pub is_written: bool,
    pub is_secret: bool,
    pub target: Option<Target>,
    /// People write its value after that of this other argument and a slash.
    pub under: Option<&'static str>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// With the noun that the server calls such a thing.
    Whole { kind: String, noun: String },
    /// A mapping of `target`, for the parts of a value.
    Parts(&'static str),
}

/// One property of a schema.
struct Property<'a> {
    words: Vec<String>,
    /// Those of its description.
    described: Vec<String>,
    /// Of the value or, for a list, of its items.
    item: &'a Json,
    list: bool,
    is_required: bool,
    action: &'a Action,
}

impl Argument {
    /// Those that a policy can list, and whether that is all of them. `own` names the user's own account in every call.
    pub fn guess_all(tool: &Listed, action: &Action, own: &[&str]) -> (Vec<Self>, bool) {
        let (mut arguments, mut are_all) = (Vec::new(), true);
        for (name, property) in properties(&tool.schema, &tool.schema, action) {
            // A policy reads these characters as the way into an object.
            if name.is_empty() || name.contains(['.', '*', '[']) {
                are_all = false;
                continue;
            }
            let inner = properties(property.item, &tool.schema, action).filter(|_| action.effect == Effect::Send);
            let inner = inner.map(|(field, it)| Self { is_required: false, ..it.guess(format!("{name}.{field}")) });
            let inner: Vec<_> = inner.filter(|it| it.kind == ArgType::Email && !it.name.contains(['*', '['])).collect();
            let is_judged = inner.is_empty() && !own.contains(&name);
            arguments.push(if is_judged { property.guess(name.into()) } else { Self::unjudged(name.into()) });
            arguments.extend(inner);
        }
        // Where a call says who gets access, that is what a hijacker has to choose.
        if arguments.iter().any(|it| it.kind == ArgType::Email) {
            let is_place =
                |it: &&mut Self| matches!(&it.target, Some(Target::Whole { kind, .. }) if kind == "repository");
            arguments.iter_mut().filter(is_place).for_each(|it| *it = Self::unjudged(std::mem::take(&mut it.name)));
        }
        if arguments.iter().any(|it| it.name == "owner")
            && arguments.iter().any(|it| it.name == "repo" && it.target.is_some())
        {
            arguments.iter_mut().filter(|it| it.name == "owner").for_each(|it| *it = Self::unjudged("owner".into()));
            arguments.iter_mut().filter(|it| it.name == "repo").for_each(|it| it.under = Some("owner"));
        }
        are_all &= arguments.len() <= MAX_LISTED;
        arguments.sort_by_key(|argument| !argument.is_judged());
        arguments.truncate(MAX_LISTED);
        (arguments, are_all)
    }

    pub fn is_judged(&self) -> bool {
        self.kind != ArgType::Any || self.target.is_some() || self.is_secret
    }

    fn unjudged(name: String) -> Self {
        let (is_required, list, recursive, is_written, is_secret) = Default::default();
        Self {
            name,
            kind: ArgType::Any,
            is_required,
            list,
            recursive,
            is_written,
            is_secret,
            target: None,
            under: None,
        }
    }
}

fn properties<'a>(
    schema: &'a Json,
    root: &'a Json,
    action: &'a Action,
) -> impl Iterator<Item = (&'a str, Property<'a>)> {
    let required = schema.values_at("required");
    schema.get("properties").map_or(&[][..], Json::members).iter().map(move |(name, written)| {
        let own = resolve(written, root);
        let list = type_of(own) == Some("array");
        let item = if list { resolve(own.get("items").unwrap_or(&Json::Null), root) } else { own };
        let is_required = required.iter().any(|it| it.scalar() == Some(name));
        (
            name.as_str(),
            Property {
                words: words_of(name),
                described: words_of(&description(written)),
                item,
                list,
                is_required,
                action,
            },
        )
    })
}

impl Property<'_> {
    fn guess(&self, name: String) -> Argument {
        let kind = self.kind();
        let is_written = kind == ArgType::Path
            && self.says_saved()
            && (self.action.effect == Effect::Read || self.action.is_about(BROWSERS));
        let target = if is_written { whole("file_to_write", "file") } else { self.target(kind) };
        let kind = if matches!((kind, &target), (ArgType::Any, Some(Target::Parts(_)))) { ArgType::Text } else { kind };
        let is_secret = self.action.effect != Effect::Read && self.ends_in(&["password", "passphrase"]);
        if kind == ArgType::Any && target.is_none() && !is_secret {
            return Argument::unjudged(name);
        }
        let is_moved = self.action.has_verb(&["move", "rename", "copy"])
            && !has_any(&self.words, &["destination", "dest", "to", "new"]);
        let recursive = kind == ArgType::Path && (is_moved || self.action.effect == Effect::Delete);
        Argument {
            name,
            kind,
            is_required: self.is_required,
            list: self.list,
            recursive,
            is_written,
            is_secret,
            target,
            under: None,
        }
    }

    fn kind(&self) -> ArgType {
        let (action, declared) = (self.action, type_of(self.item));
        let format = self.item.get("format").and_then(Json::scalar).map_or("", |format| format.as_str());
        let is_sql = [&action.words, &action.described, &self.described].iter().any(|words| has_any(words, SQL_WORDS))
            && !has_any(&action.words, NOT_SQL_WORDS)
            && !has_any(&self.described, NOT_SQL_WORDS)
            && !action.described.iter().chain(&self.described).cloned().collect::<String>().contains("nosql");
        match declared {
            Some("string" | "integer" | "number")
                if action.effect == Effect::Pay && self.ends_in(&["amount", "total", "sum"]) =>
            {
                ArgType::Money
            }
            Some("string") if self.item.get("enum").is_some() => ArgType::Any,
            Some("string") if format == "uri" || self.ends_in(&["url", "webhook", "href"]) => ArgType::Url,
            Some("string") if self.ends_in(&["sql"]) || is_sql && self.ends_in(&["query", "statement"]) => ArgType::Sql,
            Some("string") if self.ends_in(&["command", "cmd"]) && self.words.len() == 1 && !self.list => {
                ArgType::Command
            }
            Some("string") if self.is_path() => ArgType::Path,
            Some("string")
                if action.effect != Effect::Read && (format == "email" || self.has_addresses()) && self.is_one() =>
            {
                ArgType::Email
            }
            _ => ArgType::Any,
        }
    }

    fn is_path(&self) -> bool {
        let is_file_name = self.ends_in(&["filename"]) || self.words.ends_with(&["file".into(), "name".into()]);
        !self.action.is_hosted
            && (self.ends_in(&["path", "filepath", "dir", "directory", "cwd"])
                || self.ends_in(&["source", "destination", "src", "dest"]) && self.action.is_about_files()
                || (is_file_name || self.ends_in(&["file", "output"]))
                    && (self.says_saved() || has_any(&self.described, &["path"])))
    }

    fn says_saved(&self) -> bool {
        const SAVING: Words = &["save", "saved", "write", "written", "output", "export"];
        has_any(&self.words, SAVING) || has_any(&self.described, SAVING)
    }

    fn has_addresses(&self) -> bool {
        let says_email =
            [&self.described, &self.action.words].iter().any(|words| has_any(words, &["email", "mail", "gmail"]));
        !has_any(&self.words, &["from", "sender", "reply"])
            && (self.ends_in(&["email"])
                || self.words.ends_with(&["email".into(), "address".into()])
                || self.ends_in(ADDRESSEES) && says_email)
    }

    /// An `email` is one address, so a string that may hold several has to stay text.
    fn is_one(&self) -> bool {
        self.list || !has_any(&self.described, &["comma", "separated", "multiple"])
    }

    fn target(&self, kind: ArgType) -> Option<Target> {
        let (action, is_text) = (self.action, type_of(self.item) == Some("string"));
        let noun = self.words.iter().rev().find(|word| !LABELS.contains(&word.as_str())).map(String::as_str);
        let is_name = !matches!(type_of(self.item), Some("boolean" | "object")) && self.item.get("enum").is_none();
        let is_label = self.ends_in(LABELS) || noun.is_some() && noun == action.object();
        match (kind, action.effect) {
            // Even fetching a URL tells its owner something.
            (ArgType::Url, Effect::Send) if !action.is_gesture() => Some(Target::Parts("{site: destination}")),
            (ArgType::Url, _) => Some(Target::Parts("{site: page}")),
            (_, Effect::Read) => None,
            (ArgType::Email, _) => whole("address", "email"),
            (ArgType::Path, Effect::Delete) => whole("path_to_delete", "path"),
            (ArgType::Path, Effect::Send) if !action.has_verb(&["push"]) => whole("file_to_send", "path"),
            (ArgType::Any, _) if is_text && self.has_addresses() => Some(Target::Parts("{addresses: address}")),
            (ArgType::Any, _) if is_name && !action.is_gesture() => {
                let (noun, is_required) = (noun.or(action.object())?, self.is_required);
                let is_party =
                    PARTIES.contains(&noun) && !self.words.iter().any(|word| word == "reply" || word == "from");
                let is_free = is_text && self.ends_in(FREE_TEXT);
                match action.effect {
                    _ if self.ends_in(&["password"])
                        || noun == "key" && action.is_about(&["key"]) && action.has_verb(MAKING) =>
                    {
                        whole(noun, noun)
                    }
                    Effect::Delete if (is_required || is_label) && !is_free => {
                        whole(&format!("{noun}_to_delete"), noun)
                    }
                    Effect::Pay if is_party => whole("payee", noun),
                    Effect::Pay if (is_required || is_label) && !is_free && !has_any(&self.words, PARTICULARS) => {
                        // Which payment is changed matters less than whom it then pays.
                        whole(noun, noun).filter(|_| !action.has_verb(CHANGING))
                    }
                    Effect::Write if action.is_about(BASKETS) && is_label && action.has_verb(MAKING) => {
                        whole(noun, noun)
                    }
                    // To make one, or to take a mark off it, gives nobody anything.
                    _ if action.has_verb(&["unstar", "unfollow"])
                        || action.has_verb(&["create"]) && Some(noun) == action.object() =>
                    {
                        None
                    }
                    _ if is_party => {
                        let noun = match noun {
                            "to" | "cc" | "bcc" | "recipient" | "username" | "member" => "user",
                            "repo" => "repository",
                            other => other,
                        };
                        whole(noun, noun)
                    }
                    // The user will later take an appointment's title for their own words.
                    Effect::Send if action.is_about(APPOINTMENTS) && self.ends_in(&["title", "summary"]) => {
                        Some(Target::Parts("{words: topic, links: page}"))
                    }
                    Effect::Send if is_free && !self.list && !action.is_hosted => Some(Target::Parts("{links: page}")),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn ends_in(&self, any: Words) -> bool {
        self.words.last().is_some_and(|word| any.contains(&word.as_str()))
    }
}

fn whole(kind: &str, noun: &str) -> Option<Target> {
    Some(Target::Whole { kind: kind.into(), noun: noun.into() })
}
