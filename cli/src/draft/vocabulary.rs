//! The everyday words from which a tool's meaning is guessed.

use heck::ToSnakeCase;
use remit_shared::protocol::Effect;

pub type Words = &'static [&'static str];

/// From the mildest effect to the gravest.
#[rustfmt::skip]
pub const VERBS: [(Effect, Words); 5] = [
    (Effect::Read, &["get", "read", "list", "search", "find", "show", "view", "fetch", "retrieve", "return", "lookup",
        "look", "describe", "count", "check", "browse", "navigate", "visit", "inspect", "diff", "query", "explain",
        "calculate", "compute", "compare", "echo", "wait", "preview", "analyze", "summarize", "scrape", "crawl"]),
    (Effect::Write, &["create", "make", "add", "write", "update", "change", "edit", "modify", "set", "replace", "append",
        "insert", "move", "rename", "copy", "save", "download", "run", "execute", "exec", "evaluate", "start", "stop",
        "restart", "install", "upgrade", "enable", "disable", "grant", "schedule", "reschedule", "commit", "merge",
        "reset", "restore", "lock", "unlock", "block", "unblock", "approve", "assign", "manage", "control", "generate",
        "deploy", "place", "apply", "patch", "scale", "clone", "pull", "fork", "checkout", "switch", "stage", "stash",
        "star", "unstar", "mark", "archive", "import", "toggle", "close", "resolve", "verify", "confirm", "login",
        "upsert", "store", "record", "subscribe", "unsubscribe", "follow", "unfollow", "join", "leave", "rotate"]),
    (Effect::Send, &["send", "post", "publish", "share", "upload", "push", "forward", "reply", "notify", "invite",
        "email", "message", "tweet", "submit", "transfer", "export", "comment", "input", "fill"]),
    (Effect::Delete, &["delete", "remove", "erase", "drop", "wipe", "purge", "clear", "destroy", "truncate", "cancel",
        "revoke", "kill", "terminate", "uninstall", "cleanup", "trash", "discard", "prune", "flush", "overwrite"]),
    (Effect::Pay, &["pay", "buy", "purchase", "order", "refund", "charge", "withdraw", "deposit", "sell", "trade",
        "book", "reserve", "rent", "donate"]),
];
/// These are verbs only where the name has no other, as in `email_team` and not in `get_email`.
#[rustfmt::skip]
pub const ALSO_NOUNS: Words = &["email", "message", "post", "tweet", "share", "reply", "invite", "transfer", "order",
    "purchase", "refund", "charge", "deposit", "book", "schedule", "commit", "merge", "lock", "block", "control", "run",
    "change", "place", "drop", "trade", "query", "comment", "input", "pull", "fork", "checkout", "stage", "stash", "star",
    "mark", "archive", "store", "record", "patch", "scale", "switch", "rent", "trash", "login", "import", "preview", "forward"];
/// These ask for little without their object.
pub const MAKING: Words =
    &["create", "make", "add", "write", "place", "open", "submit", "insert", "append", "schedule"];
pub const CHANGING: Words =
    &["update", "change", "edit", "modify", "set", "adjust", "fix", "replace", "patch", "manage"];
pub const RUNNING: Words = &["run", "execute", "exec", "evaluate", "start", "launch"];
pub const PREPOSITIONS: Words = &["to", "from", "in", "into", "by", "for", "with", "of", "on", "as", "through", "via"];

/// A name that ends in one of these, and has no verb, names what is read.
#[rustfmt::skip]
pub const READINGS: Words = &["status", "log", "history", "tree", "total", "info", "snapshot", "screenshot", "stats",
    "usage", "version", "schema", "summary", "ping", "whoami"];
/// To make one of these is to move money. Each has the verb with which people ask for that.
#[rustfmt::skip]
pub const PAYMENTS: &[(&str, &str)] = &[("money", "pay"), ("payment", "pay"), ("payout", "pay"), ("fund", "pay"),
    ("transaction", "pay"), ("transfer", "pay"), ("charge", "charge"), ("refund", "refund"), ("order", "buy"),
    ("purchase", "buy"), ("booking", "book"), ("reservation", "book"), ("subscription", "subscribe")];
/// Other people see one of these once it is made.
#[rustfmt::skip]
pub const PUBLICATIONS: Words = &["issue", "comment", "review", "request", "post", "message", "reply", "tweet", "ticket",
    "release", "gist", "discussion", "invitation", "announcement", "reaction"];
pub const FILES: Words = &["file", "directory", "folder", "dir", "filesystem", "disk"];
pub const BASKETS: Words = &["cart", "basket", "wishlist"];
pub const APPOINTMENTS: Words = &["event", "meeting", "appointment", "reminder"];
pub const BROWSERS: Words = &["browser", "webpage", "puppeteer", "playwright"];
/// What a person does on a page that is already open.
#[rustfmt::skip]
pub const GESTURES: Words = &["click", "hover", "scroll", "press", "type", "fill", "input", "select", "drag", "resize",
    "close", "back", "tab", "dialog", "emulate"];
pub const SECRETS: Words = &["env", "environment", "secret", "password", "credential"];
/// What these verbs do can be taken back, unless it is done to something in [`LASTING`].
#[rustfmt::skip]
pub const UNDOABLE: Words = &["create", "make", "add", "write", "update", "change", "edit", "modify", "replace", "append",
    "insert", "move", "rename", "copy", "save", "download", "commit", "checkout", "switch", "stage", "stash", "clone",
    "pull", "star", "unstar", "mark", "archive", "import", "toggle", "patch", "upsert", "store", "record"];
/// These give access, run code or change a running system, so harm is done before anybody could take it back.
#[rustfmt::skip]
pub const LASTING: Words = &["password", "key", "token", "secret", "credential", "permission", "role", "access", "member",
    "user", "collaborator", "owner", "account", "admin", "group", "webhook", "rule", "filter", "forwarding", "policy",
    "setting", "config", "script", "code", "function", "command", "trigger", "workflow", "job", "cron", "deployment",
    "cluster", "pod", "namespace", "manifest", "container", "instance", "server", "domain", "dns", "firewall", "migration",
    "price", "coupon", "invoice", "repo", "repository", "ssh"];

/// In lower case and in the singular.
pub fn words_of(name: &str) -> Vec<String> {
    name.to_snake_case().split('_').filter(|word| !word.is_empty()).map(singular).collect()
}

pub fn has_any(words: &[String], any: &[&str]) -> bool {
    words.iter().any(|word| any.contains(&word.as_str()))
}

fn singular(word: &str) -> String {
    let cut = |ending: &str| word.strip_suffix(ending).filter(|rest| rest.len() > 1);
    match word {
        "dns" | "stats" | "postgres" | "news" => word.into(),
        _ if let Some(rest) = cut("ies") => format!("{rest}y"),
        _ if let Some(rest) = cut("es").filter(|it| it.ends_with("ss") || it.ends_with("ch") || it.ends_with("sh")) => {
            rest.into()
        }
        _ => cut("s").filter(|rest| !rest.ends_with(['s', 'u'])).unwrap_or(word).into(),
    }
}
