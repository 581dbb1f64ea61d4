//! The schema of `tests`.

use serde_json::{Value, json};

use super::shapes::*;
use crate::protocol::{Answer, Check, Extent, Outcome, Verdict};

pub fn test() -> Value {
    let open = ("open", text(), "Opens another session, with this role.");
    let step = either([
        call(),
        delegate(),
        object(&["open"], session().into_iter().chain([open])),
        object(&["say"], [("say", text(), "More words from the user.")]),
        object(&["wait"], [("wait", duration(), "Lets this much time pass.")]),
    ]);
    let own = [
        ("name", text(), "Unique among the tests."),
        ("role", text(), "The root agent's role. It may be left out if only one role opens sessions."),
        ("steps", list(step), "What happens, in order."),
    ];
    object(&["name", "steps"], own.into_iter().chain(session()))
}

fn session() -> [Key; 5] {
    [
        ("task", text(), "The user's words."),
        ("subject", text(), "Whom the session acts for."),
        ("known", by_name(one_or_many(text())), "For each kind, the values known from the start."),
        ("cwd", text(), "The absolute path of the working folder."),
        ("home", text(), "The absolute path of the home folder."),
    ]
}

fn call() -> Value {
    object(
        &["call", "expect"],
        [
            ("call", text(), "The tool that is called."),
            ("args", json!({"type": "object"}), "The call's arguments."),
            (
                "links",
                by_name(one_or_many(text())),
                "For each path or glob as written, the files that it really names.",
            ),
            by(),
            ("expect", words(Verdict::ALL.iter().map(|it| it.word())), "The verdict expected."),
            ("check", words(Check::ALL.iter().map(|it| it.word())), "A check that must give the verdict."),
            ("rule", text(), "A rule or lasting budget that must give the verdict."),
            ("answer", words(Answer::ALL.iter().map(|it| it.word())), "The operator's answer to a held call."),
            ("for", words(Extent::ALL.iter().map(|it| it.word())), "How far the approval goes. Default: once."),
            ("outcome", words(Outcome::ALL.iter().map(|it| it.word())), "What is reported if it runs. Default: ok."),
            ("result", json!({}), "What the tool returns."),
            ("cost", by_name(number()), "The reported cost, by meter."),
        ],
    )
}

fn delegate() -> Value {
    let scope = object(
        &[],
        [
            ("tools", one_or_many(text()), "The only tools that it may call."),
            ("args", by_name(by_name(defined("bounds"))), "Limits by tool and argument."),
        ],
    );
    object(
        &["delegate"],
        [
            ("delegate", text(), "Starts a sub-agent with this role."),
            by(),
            ("name", text(), "What later steps call it. Default: its role."),
            ("scope", scope, "Narrows its role."),
            ("budget", by_name(defined("limit")), "Limits that add to its role's, by meter."),
            ("expect", words(["allow", "deny"]), "Whether it may be started. Default: allow."),
        ],
    )
}

fn by() -> Key {
    ("by", text(), "The agent that does it. Default: the root.")
}
