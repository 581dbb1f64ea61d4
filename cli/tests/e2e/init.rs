//! `remit policy init`.

use std::fs::File;

use remit_shared::policy::Policy;
use remit_shared::protocol::Mode;
use serde_json::{Value, json};

use crate::harness::{Gate, Ran, remit, run};

const TOOLS: &str = include_str!("tools.json");

fn init(listing: impl AsRef<[u8]>) -> Ran {
    let gate = Gate::stopped("");
    let path = gate.folder.path().join("tools.json");
    std::fs::write(&path, listing).unwrap();
    run(gate.command(&["policy", "init", "-"]).stdin(File::open(path).unwrap()))
}

fn loaded(ran: &Ran) -> Policy {
    assert_eq!(ran.code, 0, "{}", ran.err);
    Policy::parse("draft", &ran.out).unwrap_or_else(|error| panic!("{error}\n{}", ran.out))
}

fn tool(name: &str) -> Value {
    json!({"name": name, "inputSchema": {}})
}

/// Runs `script` as the server. `reply TEXT BODY` answers the next message, which must hold `TEXT`.
fn from_server(script: &str, timeout: &str) -> Ran {
    let reply = r#"expect() { read -r line || exit; case $line in *"$1"*) ;; *) echo "unexpected $line" >&2; exit 1;; esac; }
        reply() { expect "$1"; n=$((n + 1)); echo "{\"jsonrpc\":\"2.0\",\"id\":$n,$2}"; }"#;
    run(remit().args(["policy", "init", "--timeout", timeout, "--", "sh", "-c", &format!("{reply}\n{script}")]))
}

#[test]
fn a_draft_enforces_and_marks_its_guesses() {
    let ran = init(TOOLS);
    assert_eq!(loaded(&ran).mode, Mode::Enforce);
    insta::assert_snapshot!(ran.out);
}

#[test]
fn an_argument_that_is_plainly_sql_is_typed_so() {
    let cases = [
        ("query", "sql", "", "sql"),
        ("read_query", "query", "SELECT SQL query to execute", "sql"),
        ("execute_sql", "statement", "", "sql"),
        ("find_issues", "query", "", ""),
        ("find_documents", "query", "A NoSQL query", ""),
        ("search_postgres_docs", "query", "", ""),
    ];
    for (name, argument, description, expected) in cases {
        let schema = json!({"properties": {argument: {"type": "string", "description": description}}});
        let policy = loaded(&init(json!([{"name": name, "inputSchema": schema}]).to_string()));
        assert_eq!(policy.tools[0].args.first().map_or("", |it| it.arg_type.word()), expected, "{name}");
    }
}

#[test]
fn a_listing_means_the_same_however_it_was_saved() {
    let bare: Value = serde_json::from_str(TOOLS).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{TOOLS}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let wanted = init(TOOLS).out;
    assert_eq!(init(format!(r#"{{"jsonrpc": "2.0", "id": 0, "result": {TOOLS}}}"#)).out, wanted);
    assert_eq!(init(format!("\u{feff}{}", TOOLS.replace('\n', "\r\n"))).out, wanted);
    assert_eq!(init(utf16).out, wanted);
    assert_eq!(init(bare["tools"].to_string()).out, init(bare.to_string()).out);
}

#[test]
fn a_server_s_text_stays_text() {
    let names = [
        "*",
        "set_?",
        "{a,b}",
        "[x]",
        "a\\b",
        "<<",
        "null",
        "007",
        "a: b # c",
        "x\"\nmode: audit",
        "\u{1b}[2J",
        "a\u{2028}b\u{85}\u{202e}\0",
        "東京",
        "&a",
        "",
    ];
    let hostile = "x\n  evil: {effect: read}\r  worse: {effect: read}\u{2028}\u{1b}[2J";
    let schema = json!({"properties": {hostile.replace('[', ""): {"type": "string"}, "<<": {"type": "integer"}}});
    let tools = names.map(|name| json!({"name": name, "description": hostile, "inputSchema": schema}));
    let ran = init(json!({"tools": tools}).to_string());
    let policy = loaded(&ran);
    assert_eq!((policy.tools.len(), policy.mode, ran.err.as_str()), (names.len(), Mode::Enforce, ""));
    for (index, name) in names.iter().enumerate() {
        assert_eq!(policy.tool(name).map(|tool| (tool.index, tool.args.len())), Some((index, 2)), "{name:?}");
    }
    assert!(["evil", "set_x", "a", "x", "ab"].iter().all(|name| policy.tool(name).is_none()));
    assert!(!ran.out.contains(|c: char| c != '\n' && c.is_control() || "\u{2028}\u{202e}".contains(c)));
}

#[test]
fn what_is_left_out_is_said() {
    let ran = init(json!({"tools": [tool("a"), tool(&"{".repeat(17))], "nextCursor": ""}).to_string());
    assert_eq!(loaded(&ran).tools.len(), 1);
    assert!(ran.err.contains("is left out, and so denied") && ran.err.contains("more pages"), "{}", ran.err);
}

#[test]
fn a_bad_listing_gets_its_cause() {
    let cases = [
        ("{\"tools\": [\n}".to_owned(), "not valid JSON: expected value at line 2"),
        (json!({"tools": []}).to_string(), "it lists no tools"),
        (json!({"prompts": []}).to_string(), "expected a `tools/list` result"),
        (json!({"error": {"message": "Not signed in"}}).to_string(), "an error: Not signed in"),
        (json!([tool("a"), {"name": "b"}]).to_string(), "tool 2 needs an `inputSchema`"),
        (json!([tool("a"), tool("a")]).to_string(), "two tools are named \"a\""),
        (" ".repeat((16 << 20) + 1), "may be 16 MiB"),
    ];
    for (listing, cause) in cases {
        let ran = init(listing);
        assert!(ran.code == 1 && ran.out.is_empty() && ran.err.contains(cause), "{cause}: {}", ran.err);
    }
}

#[test]
fn a_server_of_either_generation_is_read_to_its_last_page() {
    let pages = |first: &str, second: &str| {
        let (a, b) = (json!({"tools": [tool("a")], "nextCursor": ""}), json!({"tools": [tool("b")]}));
        format!(r#"reply '{first}' '"result":{a}'; reply '{second}' '"result":{b}'"#)
    };
    let handshake = r#"echo Starting; reply '"initialize"' '"result":{}'; expect notifications/initialized"#;
    let ping = r#"expect tools/list; echo '{"jsonrpc":"2.0","id":2,"method":"ping"}'"#;
    let stateless = r#"reply '"initialize"' '"error":{"code":-32601,"message":"No"}'"#;
    let scripts = [
        format!("{handshake}; {ping}; {}", pages(r#""id":2,"result""#, r#""cursor":"""#)),
        format!("{stateless}; {}", pages("2026-07-28", "2026-07-28")),
    ];
    for script in scripts {
        let policy = loaded(&from_server(&script, "60s"));
        assert_eq!(policy.tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>(), ["a", "b"]);
    }
}

#[test]
fn a_server_that_fails_is_reported() {
    let endless =
        r#"reply '' '"result":{}'; expect ''; while reply '' '"result":{"tools":[],"nextCursor":"x"}'; do :; done"#;
    let cases = [
        ("echo No token. >&2", "60s", "it ended before it listed its tools. Its log ends: No token."),
        ("while read -r line; do :; done", "50ms", "it did not list its tools within 50ms"),
        (endless, "60s", "it gave the same page cursor twice"),
    ];
    for (script, timeout, cause) in cases {
        let ran = from_server(script, timeout);
        assert!(ran.code == 1 && ran.err.contains(cause), "{cause}: {}", ran.err);
    }
}

#[test]
fn only_audit_makes_a_draft_that_stops_nothing() {
    let gate = Gate::stopped("");
    std::fs::write(gate.folder.path().join("tools.json"), TOOLS).unwrap();
    assert_eq!(loaded(&gate.run(&["policy", "init", "tools.json", "--audit"])).mode, Mode::Audit);
}

#[test]
fn tools_are_added_to_a_policy_with_their_rules_and_nothing_else_changes() {
    let before = "version: 1\ntools:\n  list_rooms: {effect: send}  # Ours.\nroles:\n  desk: {root: true, tools: [list_rooms]}\n";
    let gate = Gate::stopped(before);
    std::fs::write(gate.folder.path().join("tools.json"), TOOLS).unwrap();
    let [once, twice] = [(); 2].map(|()| {
        let ran = gate.run(&["policy", "init", "tools.json", "--into", "policy.yaml"]);
        assert_eq!(ran.code, 0, "{}", ran.err);
        std::fs::read_to_string(gate.policy()).unwrap()
    });
    assert!(once == twice && once.starts_with(before.split_once("roles").unwrap().0), "{once}");
    assert!(Policy::parse("p", &once).unwrap().pin("list_rooms").is_some());
    let task = ["--task", "Delete /srv/app/.env."];
    let explain = ["policy", "explain", "policy.yaml", "find_and_delete_file", r#"{"path": "/srv/app/.env"}"#];
    assert_eq!(gate.json(&[&explain[..], &task].concat())["check"], "composition");
}

#[test]
fn a_tool_s_effect_is_read_from_its_words_and_its_arguments() {
    let cases = [
        ("API-post-search", "Search by title", &[][..], "read"),
        ("order_list", "Lists the orders.", &[], "read"),
        ("get_and_remove_item", "Gets an item.", &[], "delete"),
        ("create_event", "", &["attendees"], "send"),
        ("create_event", "", &["title"], "write"),
        ("create_comment", "", &["owner", "repo"], "send"),
        ("create_refund", "", &[], "pay"),
        ("remove_from_cart", "", &[], "write"),
        ("list_things", "", &["command"], "write"),
    ];
    for (name, description, arguments, effect) in cases {
        let properties: Value = arguments.iter().map(|name| (*name, json!({"type": "string"}))).collect();
        let tool = json!([{"name": name, "description": description, "inputSchema": {"properties": properties}}]);
        assert_eq!(loaded(&init(tool.to_string())).tools[0].effect.word(), effect, "{name} {arguments:?}");
    }
}
