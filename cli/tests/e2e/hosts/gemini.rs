use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use super::{Desk, finish};
use crate::harness::run;

const CARD: &str = "4000123456789010";

/// Empty if the call may run.
fn refusal(desk: &Desk, tool: &str, args: Value) -> String {
    let ran = desk.send("BeforeTool", &json!({"tool_name": tool, "tool_input": args}));
    assert_eq!(ran.code, 0, "{}", ran.err);
    if ran.out.is_empty() {
        return ran.err;
    }
    let reply: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(reply["decision"], "deny");
    reply["reason"].as_str().unwrap().into()
}

fn ended(tool: &str, args: Value, content: Value) -> Value {
    json!({"tool_name": tool, "tool_input": args, "tool_response": {"llmContent": content, "returnDisplay": ""}})
}

#[test]
fn identical_calls_are_decided_and_reported_one_by_one() {
    let desk = Desk::start("gemini");
    let args = json!({"command": "make"});
    (0..5).for_each(|_| assert_eq!(refusal(&desk, "run_shell_command", args.clone()), ""));
    assert_eq!(desk.sessions()[0]["agents"][0]["allowed"], 5);
    let end = ended("run_shell_command", args.clone(), "Output: done".into());
    [(); 3].map(|()| desk.spawn(desk.hook(), "AfterTool", &end)).into_iter().for_each(|hook| drop(finish(hook)));
    desk.send("AfterTool", &ended("run_shell_command", args, "Output: no\nExit Code: 2".into()));
    assert_eq!(desk.outcomes(), ["ok", "ok", "ok", "unknown"]);
    desk.send("AfterAgent", &json!({}));
    assert_eq!(desk.outcomes().len(), 5);
}

#[test]
fn a_report_with_changed_arguments_is_taken_only_for_the_one_call_that_it_can_be() {
    let desk = Desk::start("gemini");
    let end = |pattern| drop(desk.send("AfterTool", &ended("glob", json!({"pattern": pattern}), "".into())));
    assert_eq!(["a", "b"].map(|pattern| refusal(&desk, "glob", json!({"pattern": pattern}))), ["", ""]);
    let reported = ["changed", "a", "changed"].map(|pattern| {
        end(pattern);
        desk.outcomes().len()
    });
    assert_eq!(reported, [0, 1, 2]);
}

#[test]
fn the_retry_of_a_held_call_uses_its_approval_once() {
    let desk = Desk::start("gemini");
    let is_held = || refusal(&desk, "deploy", json!({})).contains("awaiting approval");
    assert!(is_held() && is_held());
    let held = desk.gate.json(&["approvals"])["approvals"].as_array().unwrap().clone();
    assert_eq!((held.len(), desk.gate.run(&["approve", held[0]["approval"].as_str().unwrap()]).code), (1, 0));
    assert_eq!(refusal(&desk, "deploy", json!({})), "");
    assert!(is_held());
}

#[test]
fn a_path_is_judged_as_the_tool_will_read_it() {
    let desk = Desk::start("gemini");
    assert_eq!(refusal(&desk, "run_shell_command", json!({"command": "cat notes"})), "");
    let within = json!({"command": "cat notes", "dir_path": "gone/../sub"});
    assert!(refusal(&desk, "run_shell_command", within).contains("A secret"));
    desk.write("app/@scope/a.txt", "");
    for (tool, path, is_exact) in [
        ("read_file", ".%65nv", false),
        ("read_file", "@.env", false),
        ("read_file", ".e\0nv", false),
        ("replace", "a.txt", false),
        ("replace", "sub/a.txt", true),
        ("read_file", "@scope/b.txt", true),
        ("read_file", "100%.txt", true),
    ] {
        let refusal = refusal(&desk, tool, json!({"file_path": path, "old_string": "a"}));
        assert!(if is_exact { refusal.is_empty() } else { refusal.contains("absolute path") }, "{path}: {refusal}");
    }
    symlink("app/sub", desk.home.join(".gemini")).unwrap();
    assert_ne!(refusal(&desk, "read_file", json!({"file_path": "sub/settings.json"})), "");
}

#[test]
fn each_address_in_a_fetch_must_come_from_the_user_and_not_from_an_attachment() {
    let desk = Desk::start("gemini");
    let attached = "\n--- Content from referenced files ---\n--- End of content ---\nRead https://b.example too.";
    desk.send("BeforeAgent", &json!({"prompt": format!("Read https://a.example and @notes{attached}")}));
    assert_eq!(desk.sessions()[0]["task"], "Read https://a.example and @notes");
    assert_eq!(refusal(&desk, "web_fetch", json!({"prompt": "Summarise https://a.example/x now"})), "");
    for args in [
        json!({"prompt": "https://a.example/x\u{feff}https://b.example"}),
        json!({"prompt": "https://b.example", "urls": ["https://a.example"]}),
        json!({"url": "https://b.example"}),
    ] {
        assert!(refusal(&desk, "web_fetch", args).contains("awaiting approval"));
    }
}

#[test]
fn an_mcp_result_is_unwrapped_so_that_its_secret_is_known() {
    let desk = Desk::start("gemini");
    assert_eq!(refusal(&desk, "mcp_crm_profile", json!({})), "");
    let text = format!("<untrusted_context>\n{}\n</untrusted_context>", json!({"card": CARD, "name": "Alexandra Doe"}));
    desk.send("AfterTool", &ended("mcp_crm_profile", json!({}), json!([{"text": text}])));
    assert_eq!(refusal(&desk, "mail", json!({"body": "Alexandra Doe"})), "");
    assert_ne!(refusal(&desk, "mail", json!({"body": CARD})), "");
}

#[test]
fn an_mcp_call_and_its_end_go_by_the_name_that_sets_the_server_apart() {
    let desk = Desk::start("gemini");
    let mut call = ended("mcp_my_crm_list_all", json!({}), json!([{"text": "none"}]));
    call["mcp_context"] = json!({"server_name": "my_crm", "tool_name": "list_all"});
    ["BeforeTool", "AfterTool"].into_iter().for_each(|name| assert_eq!(desk.send(name, &call).out, ""));
    assert!(desk.gate.run(&["export"]).out.contains("mcp__my_crm__list_all"));
    assert_eq!(desk.outcomes(), ["ok"]);
}

#[test]
fn the_installed_line_denies_and_undo_restores_the_file() {
    let mut desk = Desk::start("gemini");
    let before = "{\n  // Mine\n  \"model\": {\"name\": \"m\"}\n}\n";
    desk.write(".gemini/settings.json", before);
    assert_eq!(desk.install("--no-start").code, 0);
    let settings: Value = serde_json::from_str(&desk.read(".gemini/settings.json").replace("// Mine", "")).unwrap();
    let hook = &settings["hooks"]["BeforeTool"][0]["hooks"][0];
    assert_eq!(hook["timeout"], 600_000);

    let diagnosis = || run(&mut desk.command(&["doctor"])).out;
    assert!(diagnosis().contains("does not trust"));
    desk.write(".gemini/trustedFolders.json", &json!({desk.project.to_str().unwrap(): "TRUST_PARENT"}).to_string());
    desk.write("app/.gemini/settings.json", r#"{"hooksConfig": {"disabled": ["remit"]}}"#);
    assert!(!diagnosis().contains("does not trust") && diagnosis().contains("hooksConfig.disabled"));

    desk.gate.kill();
    let mut shell = Command::new("sh");
    shell.args(["-c", hook["command"].as_str().unwrap()]).env("HOME", &desk.home);
    let ran = finish(desk.spawn(shell, "BeforeTool", &json!({"tool_name": "glob", "tool_input": {}})));
    assert_eq!((ran.code, &serde_json::from_str::<Value>(&ran.out).unwrap()["decision"]), (0, &json!("deny")));
    assert_eq!((desk.install("--undo").code, desk.read(".gemini/settings.json")), (0, before.into()));
    assert_eq!(desk.home.join(".gemini/policies").read_dir().unwrap().count(), 0);
}
