//! `remit install`, for the MCP servers of a client.

use std::fs;

use serde_json::{Value, json};

use crate::home::Home;

const CURSOR: &str = ".cursor/mcp.json";
const POLICY: &str = ".config/remit/mcp.yaml";

/// Its one tool is named by its environment, as a server's key would be.
fn server(tool: &str) -> Value {
    let script = r#"printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' 1 {} 2 "$TOOLS"; cat > /dev/null"#;
    let tools = json!({"tools": [{"name": tool, "inputSchema": {"properties": {"path": {"type": "string"}}}}]});
    json!({"command": "sh", "args": ["-c", script, "--key=hunter2"], "env": {"TOOLS": tools.to_string()}})
}

fn read(home: &Home, name: &str) -> String {
    fs::read_to_string(home.path(name)).unwrap()
}

fn servers(home: &Home) -> Value {
    serde_json::from_str::<Value>(&read(home, CURSOR)).unwrap()["mcpServers"].clone()
}

#[test]
fn every_client_s_servers_go_into_one_policy_and_undo_restores_the_settings() {
    let home = Home::new();
    let support = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let files = [
        (CURSOR.into(), format!("{:#}\n", json!({"mcpServers": {"a": server("read_file"), "b": server("read_file")}}))),
        (
            format!("{support}/Claude/claude_desktop_config.json"),
            format!("{:#}", json!({"mcpServers": {"c": server("write_file")}})),
        ),
        (
            format!("{support}/Code/User/mcp.json"),
            format!("{{\n  // Ours.\n  \"servers\": {:#},\n}}\n", json!({"d": server("list")})),
        ),
        (
            ".claude.json".into(),
            format!(
                "{:#}\n",
                json!({"projects": {home.path("app").to_str().unwrap(): {"mcpServers": {"e": server("list")}}}})
            ),
        ),
    ];
    files.iter().for_each(|(name, text)| home.write(name, text));
    let are_as_written = || files.iter().all(|(name, text)| read(&home, name) == *text);

    let shown = home.run(&["install", "mcp", "--dry-run"]);
    assert_eq!(shown.out.lines().filter(|line| line.starts_with("+ ")).count(), 5, "{}{}", shown.out, shown.err);
    assert!(are_as_written() && !home.path(POLICY).exists() && !shown.out.contains("hunter2"));

    let ran = home.run(&["install", "mcp"]);
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    let checked = home.run(&["policy", "check", home.path(POLICY).to_str().unwrap()]).out;
    assert!(checked.contains("5 tools") && read(&home, POLICY).contains("mcp__b__read_file:"), "{checked}");
    assert!(servers(&home)["a"]["args"].to_string().starts_with(r#"["mcp","--name","a","--join","cursor""#));
    assert!(read(&home, &files[2].0).contains("// Ours."));

    let installed = [CURSOR, POLICY].map(|name| read(&home, name));
    assert_eq!(home.run(&["install", "mcp"]).code, 0);
    assert_eq!([CURSOR, POLICY].map(|name| read(&home, name)), installed);
    assert_eq!(home.run(&["install", "mcp", "--undo"]).code, 0);
    files.iter().for_each(|(name, text)| assert_eq!(read(&home, name), *text));
}

#[test]
fn a_later_server_is_added_and_the_users_edits_stay() {
    let home = Home::new();
    home.write(CURSOR, &json!({"mcpServers": {"a": server("list")}}).to_string());
    home.run(&["install", "cursor"]);
    home.write(POLICY, &read(&home, POLICY).replace("effect: read", "effect: send  # Ours."));
    home.write(CURSOR, &json!({"mcpServers": {"a": servers(&home)["a"], "b": server("read_file")}}).to_string());
    assert_eq!(home.run(&["install", "cursor"]).code, 0);
    assert!(["effect: send  # Ours.", "mcp__b__read_file:"].iter().all(|text| read(&home, POLICY).contains(text)));
}

#[test]
fn a_server_that_cannot_be_wrapped_is_named_and_left_as_it_was() {
    let home = Home::new();
    let (broken, old) = (json!({"command": "false"}), json!({"type": "sse", "url": "http://127.0.0.1:1/sse"}));
    home.write(CURSOR, &json!({"mcpServers": {"a": server("list"), "broken": broken, "old": old}}).to_string());
    let (ran, now) = (home.run(&["install", "cursor"]), servers(&home));
    assert_eq!((ran.code, &now["broken"], &now["old"], &now["a"]["args"][0]), (1, &broken, &old, &json!("mcp")));
    assert!(["broken", "old"].iter().all(|name| ran.out.contains(&format!("{name} in Cursor is not behind Remit"))));
}

#[test]
fn an_entry_whose_flags_were_edited_is_left_to_the_user() {
    let home = Home::new();
    home.write(CURSOR, &json!({"mcpServers": {"a": server("list")}}).to_string());
    home.run(&["install", "cursor"]);
    let edited = read(&home, CURSOR).replace(r#""--role""#, r#""--subject", "ann", "--role""#);
    home.write(CURSOR, &edited);
    home.run(&["install", "cursor"]);
    assert!(home.run(&["install", "cursor", "--undo"]).out.contains("a in Cursor stays behind Remit"));
    assert_eq!(read(&home, CURSOR), edited);
}
