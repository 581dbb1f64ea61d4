//! Works out `vouches`, for a target that stood whole in an earlier result.

use super::known::private_domain;
use super::possible_edit::{PossibleEdit, Reach, Unchosen, list, may_be_written, path_in, words_of};
use super::trial::Returned;
use crate::Text;
use crate::engine::Call;
use crate::intent::{folded, names_in};
use crate::json::Json;
use crate::policy::edit::{Edit, literal_glob, scalar};
use crate::policy::{Aim, Tool};
use crate::protocol::Effect;
use crate::value::ArgType;

/// How many of a session's latest results are searched, and how many places in each are tried.
const MAX_RESULTS: usize = 64;
const MAX_PLACES: usize = 16;

/// Words in the name of a field that says who wrote its record.
const AUTHORS: &[&str] = &["from", "sender", "author", "owner", "creator", "organizer", "reporter", "by", "user"];
/// The last word in the name of a field by which people speak of a record.
const LABELS: &[&str] = &["name", "title", "subject", "filename", "summary", "label", "username", "login"];
/// Words in the name of a field that its author writes freely.
#[rustfmt::skip]
const FREE_TEXT: &[&str] = &["body", "content", "contents", "text", "message", "description", "note", "notes", "comment",
    "comments", "review", "reviews", "snippet", "memo", "bio", "html", "markdown", "subject", "title", "summary", "reply",
    "signature", "output", "result", "details", "instructions"];

/// Where a value stood in a result.
struct Place<'a> {
    /// As a vouch writes it.
    path: Vec<&'a str>,
    /// The object that has the last key of the path.
    record: Option<&'a Json>,
    takes: &'static str,
}

pub(super) fn edits_for(call: &Call, unchosen: &Unchosen, earlier: &[Returned]) -> Vec<PossibleEdit> {
    let mut edits = Vec::new();
    for returned in earlier.iter().rev().take(MAX_RESULTS) {
        let (tool, result) = (call.active.policy.tool(&returned.call.tool), returned.result.shown().result());
        let Some((tool, result)) = tool.zip(result) else { continue };
        let Some(path) = path_in(call, tool, &["vouches", &unchosen.target.kind]) else { continue };
        let mut places = Vec::new();
        find(result, &core(&unchosen.value), &mut Vec::new(), None, &mut places);
        for place in &places {
            // An id means nothing in another session, so there the field is worth more than the value.
            let instance = if place.is_id() { call.session.header.id.0.clone() } else { unchosen.value.clone() };
            let (source, kind) = (Source { call, unchosen, tool, returned, place }, &unchosen.target.kind);
            edits.extend(source.conditions().into_iter().map(|(condition, when, reach)| PossibleEdit {
                edit: Edit::append(&path, place.item(&condition)),
                title: format!("Trust {} of {} as `{kind}`{when}.", place.described(), tool.name),
                reach,
                instance: instance.clone(),
            }));
        }
    }
    edits
}

struct Source<'a> {
    call: &'a Call<'a>,
    unchosen: &'a Unchosen<'a>,
    tool: &'a Tool,
    returned: &'a Returned<'a>,
    place: &'a Place<'a>,
}

impl Source<'_> {
    /// Each way to trust the place: the vouch's further keys, and the same for a person.
    fn conditions(&self) -> Vec<(String, String, Reach)> {
        let named = |field: &str| {
            (
                format!(", if_named: {}", scalar(field)),
                format!(", where the user names its `{field}`"),
                Reach::UsersWords,
            )
        };
        let fields = self.place.record.map_or(&[][..], Json::members).iter().filter(|(key, _)| is_usable(key));
        let fields: Vec<(&Text, &Text)> = fields.filter_map(|(key, value)| Some((key, value.scalar()?))).collect();
        let (authors, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(|(key, _)| has_word(key, AUTHORS));
        let (field, is_free) = (self.place.path.last().copied().unwrap_or_default(), self.is_free_text());
        let mut conditions: Vec<_> = authors.iter().filter(|it| self.is_named(it.1)).map(|it| named(it.0)).collect();

        // In a record that has an author, the server writes only the id.
        if !is_free && (authors.is_empty() || self.place.is_id() || !self.is_from_outside()) {
            let is_label = |key: &str| words_of(key).last().is_some_and(|word| LABELS.contains(&word.as_str()));
            conditions.extend(others.iter().filter(|it| is_label(it.0) && self.is_named(it.1)).map(|it| named(it.0)));
        }
        let may_be_unconditional =
            !is_free && authors.is_empty() && !has_word(field, AUTHORS) && !self.is_from_outside();
        if may_be_unconditional {
            let sent = |name: &Text| self.returned.call.input.shown().args()?.get(name)?.scalar();
            let asked = self.tool.args.iter().filter(|spec| sent(&spec.name).is_some_and(|it| self.is_named(it)));
            conditions.extend(asked.map(|spec| named(&format!("args.{}", spec.name))));
        }
        // What is lost for good is deleted only where the user says.
        if self.call.tool().is_none_or(|tool| tool.effect == Effect::Delete) {
            return conditions;
        }
        for (key, author) in authors.iter().filter(|it| may_be_written(self.call, it.1) && *it.0 != field) {
            let only = |pattern: String, who: String, reach| {
                (
                    format!(", if: {{{}: {}}}", scalar(key), list([pattern])),
                    format!(", where its `{key}` is {who}"),
                    reach,
                )
            };
            conditions.push(only(literal_glob(author), author.to_string(), Reach::Author));
            let is_ours = |domain: &&str| self.is_our_domain(domain);
            let domain = private_domain(author).filter(is_ours);
            conditions
                .extend(domain.map(|it| only(format!("*@{}", literal_glob(it)), format!("at {it}"), Reach::Domain)));
        }
        // Whoever can publish a page can put its address into a listing.
        let is_link = self.unchosen.spec.arg_type == ArgType::Url || self.unchosen.target.aim != Aim::Value;
        conditions.extend((may_be_unconditional && !is_link).then(|| (String::new(), String::new(), Reach::All)));
        conditions
    }

    fn is_our_domain(&self, domain: &str) -> bool {
        self.unchosen.value.rsplit_once('@').is_some_and(|(_, of_target)| of_target.eq_ignore_ascii_case(domain))
    }

    /// A result that is one text has no field that its server keeps for itself.
    fn is_free_text(&self) -> bool {
        let is_whole_text = matches!(self.returned.result.result(), Some(Json::Text(_)));
        self.place.takes == "text" || is_whole_text || self.place.path.last().is_some_and(|it| has_word(it, FREE_TEXT))
    }

    /// Its shape, too, is whatever the author of a page, a file or a message chose.
    fn is_from_outside(&self) -> bool {
        const WRITTEN: &[&str] = &["mail", "mails", "email", "emails", "inbox", "message", "messages", "web", "fetch"];
        let name = words_of(&self.tool.name);
        let subject = name.iter().take_while(|word| *word != "by");
        self.tool.args.iter().any(|it| matches!(it.arg_type, ArgType::Url | ArgType::Path | ArgType::Command))
            || subject.into_iter().any(|word| WRITTEN.contains(&word.as_str()))
    }

    fn is_named(&self, label: &str) -> bool {
        let words = &self.call.session.words;
        words.names_label(label) || names_in(label).any(|name| words.names_person(&name))
    }
}

impl Place<'_> {
    fn is_id(&self) -> bool {
        self.takes == "field"
            && self.path.last().is_some_and(|field| words_of(field).last().is_some_and(|it| it == "id"))
    }

    fn written(&self) -> String {
        if self.path.is_empty() { ".".into() } else { self.path.join(".") }
    }

    fn item(&self, condition: &str) -> String {
        match (self.takes, condition) {
            ("field", "") => scalar(&self.written()),
            (takes, _) => format!("{{{takes}: {}{condition}}}", scalar(&self.written())),
        }
    }

    fn described(&self) -> String {
        match self.takes {
            _ if self.path.is_empty() => "what is listed in the result".into(),
            "text" => format!("what stands in the `{}`", self.written()),
            "keys" => format!("the keys in the `{}`", self.written()),
            _ => format!("the `{}`", self.written()),
        }
    }
}

fn find<'a>(
    json: &'a Json,
    wanted: &str,
    path: &mut Vec<&'a str>,
    record: Option<&'a Json>,
    found: &mut Vec<Place<'a>>,
) {
    if found.len() >= MAX_PLACES {
        return;
    }
    match json {
        Json::Text(text) | Json::Number(text) => {
            let text = core(text);
            let takes = if text == wanted { Some("field") } else { text.contains(wanted).then_some("text") };
            found.extend(takes.map(|takes| Place { path: path.clone(), record, takes }));
        }
        Json::List(items) => items.iter().for_each(|item| find(item, wanted, path, record, found)),
        Json::Object(members) => {
            if members.iter().any(|(key, _)| core(key) == wanted) {
                found.push(Place { path: path.clone(), record, takes: "keys" });
            }
            for (key, value) in members {
                // Records may be kept under their names or ids.
                let is_name =
                    key.contains(|c: char| !c.is_alphabetic() && c != '_') && matches!(value, Json::Object(_));
                if is_name || is_usable(key) {
                    path.push(if is_name { "*" } else { key });
                    find(value, wanted, path, Some(json), found);
                    path.pop();
                }
            }
        }
        Json::Null | Json::Boolean(_) => {}
    }
}

/// Whether a path can hold the key, and it is the name of a field and no datum.
fn is_usable(key: &str) -> bool {
    (1..=64).contains(&key.len()) && key.chars().all(|c| c.is_alphabetic() || "_- ".contains(c))
}

fn has_word(name: &str, words: &[&str]) -> bool {
    words_of(name).iter().any(|word| words.contains(&word.as_str()))
}

/// A link may be written without its scheme, and an address in another case.
fn core(text: &str) -> String {
    folded(text).trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/').into()
}
