//! Guesses whether a tool must be asked for, and in which words.

use remit_shared::intent::FAMILIES;
use remit_shared::protocol::Effect;
use remit_shared::value::ArgType;

use super::argument::{Argument, Target};
use super::effect::Action;
use super::listing::Listed;
use super::vocabulary::*;

/// Files are changed on the way to whatever the user wants done, and are seldom asked for by name.
#[rustfmt::skip]
const ANY_WORK: Words = &["write", "edit", "create", "make", "add", "save", "change", "update", "fix", "implement",
    "refactor", "rename", "move", "copy", "replace", "remove", "download", "upload", "sync", "organize", "commit"];
/// What people say besides the verbs of a family.
#[rustfmt::skip]
const ALSO_SAID: &[(&str, Words)] = &[
    ("send", &["write", "tell", "respond", "post", "share"]),
    ("post", &["send", "write", "reply", "tell", "share"]),
    ("reply", &["answer", "respond"]),
    ("push", &["sync", "publish"]),
    ("pay", &["refund", "reimburse", "send money"]),
    ("buy", &["pay", "check out"]),
    ("refund", &["money back", "return"]),
    ("book", &["rent"]),
    ("invite", &["add"]),
    ("share", &["give access"]),
    ("transfer", &["hand over"]),
    ("cancel", &["delete", "remove", "call off"]),
    ("reschedule", &["move", "postpone"]),
    ("login", &["log in", "sign in"]),
    ("append", &["add"]),
];
const PARTS: Words = &["text", "value", "content", "markdown", "children", "property"];
/// People call the same thing by any of these.
#[rustfmt::skip]
const SAME_THINGS: &[Words] = &[
    &["repo", "repository"], &["info", "information", "details"], &["event", "meeting", "appointment", "calendar"],
    &["doc", "document"], &["dir", "directory", "folder"], &["request", "pr"], &["issue", "ticket", "bug"],
    &["transaction", "payment", "standing order"],
];

/// What it takes for a tool to count as asked for.
pub enum Request {
    Nothing(&'static str),
    Phrases { phrases: Vec<String>, is_undoable: bool },
}

impl Request {
    /// None for a read.
    pub fn guess(tool: &Listed, action: &Action, arguments: &[Argument]) -> Option<Self> {
        let has = |wanted: ArgType| arguments.iter().any(|it| it.kind == wanted);
        let only_takes =
            |words: Words| !arguments.is_empty() && arguments.iter().all(|it| has_any(&words_of(&it.name), words));
        Some(match action.effect {
            Effect::Read => return None,
            _ if has(ArgType::Sql) && action.effect == Effect::Write => {
                Self::Nothing("a rule below judges the statements")
            }
            _ if action.is_gesture() && !has(ArgType::Path) => Self::Nothing("what matters is which page it is"),
            Effect::Write if action.has_verb(&["verify", "confirm"]) && only_takes(&["code", "otp", "pin"]) => {
                Self::Nothing("it only passes on a code")
            }
            Effect::Write if has(ArgType::Path) && only_adds_files(action) => Self::Nothing("it only adds files"),
            _ => {
                // A file that a tool may take is its input, and not what it changes.
                let is_its_own =
                    |it: &Argument| it.kind == ArgType::Path && (it.is_required || action.is_about(&["git"]));
                let is_local = action.effect == Effect::Write && arguments.iter().any(is_its_own);
                let is_undoable = is_undoable(tool, action, is_local) && !has(ArgType::Command);
                let phrases = phrases(action)
                    .into_iter()
                    .chain(ANY_WORK.iter().filter(|_| is_local && is_undoable).map(|it| it.to_string()));
                // Whoever wrote the instructions then chooses what is done, so that must be harmless or checked.
                let is_checked = action.effect <= Effect::Send
                    && !action.has_verb(&["merge", "transfer"])
                    && arguments.iter().any(says_who);
                let delegated = (is_undoable || is_checked).then(|| "follow instructions".into());
                Self::Phrases { phrases: without_repeats(phrases.chain(delegated).collect()), is_undoable }
            }
        })
    }
}

fn says_who(argument: &Argument) -> bool {
    matches!(argument.target, Some(Target::Whole { .. }))
        && (argument.kind == ArgType::Email
            || argument.kind == ArgType::Any && argument.is_required && !argument.is_secret)
}

fn only_adds_files(action: &Action) -> bool {
    action.has_verb(&["download", "clone"])
        || action.has_verb(MAKING) && action.object().is_some_and(|it| ["dir", "directory", "folder"].contains(&it))
}

fn is_undoable(tool: &Listed, action: &Action, is_local: bool) -> bool {
    // The server's claim counts only against a tool. It makes the claim of any write that is not an addition.
    let overwrites = tool.destructive == Some(true) && !is_local && !action.has_verb(MAKING);
    let is_minor = is_local || action.has_verb(&["star", "unstar"]);
    let mut weighty = action.arguments.iter().filter(|word| !is_minor || !word.starts_with("repo"));
    let is_lasting = action.is_about(LASTING) || weighty.any(|word| LASTING.contains(&word.as_str()));
    let is_basket = action.is_about(BASKETS);
    action.effect == Effect::Write && (is_basket || action.has_verb(UNDOABLE) && !overwrites && !is_lasting)
}

fn phrases(action: &Action) -> Vec<String> {
    let named = action.object().filter(|object| Some(*object) != action.verb);
    // People ask to edit a document, and not its text.
    let whole = action.words.iter().rev().nth(1).map(String::as_str).filter(|word| Some(*word) != action.verb);
    let object = whole.filter(|_| named.is_some_and(|it| PARTS.contains(&it))).or(named);
    let same = SAME_THINGS.iter().find(|names| object.is_some_and(|object| names.contains(&object)));
    let objects: Vec<&str> = same.map_or_else(|| Vec::from_iter(object), |names| names.to_vec());
    let with_objects = |verbs: Words| -> Vec<String> {
        let spelt = |verb: &&str| objects.iter().map(|object| format!("{verb} {object}")).collect::<Vec<_>>();
        if objects.is_empty() { owned(verbs) } else { verbs.iter().flat_map(spelt).collect() }
    };
    let Some(verb) = action.verb else {
        return action.described.first().into_iter().chain(action.words.last()).cloned().collect();
    };
    match verb {
        _ if action.effect == Effect::Write && action.is_about(BASKETS) => [of_family(verb), of_family("buy")].concat(),
        // To send money is not to email it.
        "send" | "transfer" if action.effect == Effect::Pay => [vec![verb.into()], of_family("pay")].concat(),
        "transfer" => owned(&["transfer", "hand over"]),
        "manage" => with_objects(&["create", "add", "update", "change", "delete", "remove"]),
        "schedule" if action.effect == Effect::Pay => {
            [owned(&["schedule", "pay"]), with_objects(&["set up", "create"])].concat()
        }
        _ if action.is_about(APPOINTMENTS)
            && object.is_some_and(|it| APPOINTMENTS.contains(&it))
            && action.has_verb(MAKING) =>
        {
            [owned(&["schedule", "remind"]), with_objects(&["create", "add", "set up", "book"])].concat()
        }
        // What is added to something is called by its own name, as in "add Ann to the team".
        "add" if action.is_about(&["to"]) || action.is_about(&["participant", "attendee", "member"]) => {
            owned(&["add", "invite"])
        }
        _ if let Some(mark) = verb.strip_prefix("un") => {
            vec![verb.into(), format!("remove {}", object.unwrap_or(mark))]
        }
        "forward" if action.effect == Effect::Write => owned(&[verb]),
        "append" | "insert" => of_family(verb),
        _ if object.is_some_and(|it| PUBLICATIONS.contains(&it))
            && (action.has_verb(MAKING) || !action.is_about(&[verb])) =>
        {
            let as_verb = object.filter(|object| ["comment", "review", "reply", "post"].contains(object));
            [with_objects(&["create", "add", "open", "file", "write"]), Vec::from_iter(as_verb.map(String::from))]
                .concat()
        }
        _ if action.has_verb(MAKING) => with_objects(&["create", "make", "add", "write", "save"]),
        _ if action.has_verb(CHANGING) => with_objects(&["update", "change", "edit", "set"]),
        _ if action.has_verb(RUNNING) => owned(&[verb, "run", "execute"]),
        _ => of_family(verb),
    }
}

fn of_family(verb: &str) -> Vec<String> {
    let family = FAMILIES
        .iter()
        .find(|family| family.contains(&verb) && !family.contains(&"create"))
        .copied()
        .unwrap_or_default();
    let also = ALSO_SAID.iter().filter(|(of, _)| *of == verb || family.first() == Some(of)).flat_map(|(_, also)| *also);
    [verb].iter().chain(family).chain(also).map(|phrase| phrase.to_string()).collect()
}

fn owned(phrases: &[&str]) -> Vec<String> {
    phrases.iter().map(|phrase| phrase.to_string()).collect()
}

/// A verb alone covers that verb with any object.
fn without_repeats(phrases: Vec<String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for phrase in &phrases {
        let is_covered = phrase.split_once(' ').is_some_and(|(verb, _)| phrases.iter().any(|it| it == verb));
        if !is_covered && !kept.contains(phrase) {
            kept.push(phrase.clone());
        }
    }
    kept
}
