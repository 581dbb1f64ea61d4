//! The manual's pages on writing a policy, followed as a reader would.

use std::path::Path;
use std::process::Command;

use crate::harness::{Gate, Ran, run};

const GUIDE: &str = include_str!("../../../docs/first-policy.md");
const BUSINESS_RULES: &str = include_str!("../../../docs/business-rules.md");

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    let gate = Gate::stopped("");
    let folder = gate.folder.path();
    let shell = |line: &str| shell(folder, line);
    let (yaml, mut shown) = (blocks(GUIDE, "yaml"), blocks(GUIDE, "console").into_iter());
    let mut check_next_output = || check_output(folder, shown.next().unwrap());
    let (policy, next) = (gate.policy(), folder.join("next.yaml"));
    std::fs::write(folder.join("tools.json"), include_str!("../../../docs/chat-tools.json")).unwrap();

    shell("remit policy init tools.json > policy.yaml");
    edit(&policy, |text| text + "\n" + yaml[0]);
    check_next_output();
    edit(&policy, |text| text.replace("    asked_by: [send, email, mail,", yaml[1].trim_end()));
    check_next_output();
    assert_eq!(shell("remit policy test policy.yaml --record calls.jsonl && cp policy.yaml next.yaml").code, 0);
    edit(&next, |text| text + yaml[2]);
    check_next_output();
    edit(&next, |text| text.replace("expect: ask, check: intent", "expect: deny, rule: no-invites-after-browsing"));
    assert_eq!(shell("remit policy test next.yaml").code, 0);
}

#[test]
fn the_guide_to_business_rules_shows_what_its_commands_print() {
    let (yaml, shown) = (blocks(BUSINESS_RULES, "yaml"), blocks(BUSINESS_RULES, "console"));
    let gate = Gate::stopped(yaml[0]);
    let (folder, policy) = (gate.folder.path(), gate.policy());
    let tests_pass = || shell(folder, "remit policy test policy.yaml").code == 0;

    check_output(folder, shown[0]);
    edit(&policy, |text| text.replace("  get_order:\n", yaml[1]) + "\n" + yaml[2]);
    assert!(tests_pass());
    check_output(folder, shown[1]);
    edit(&policy, |text| text.replace("tests:\n", yaml[3]) + "\n" + yaml[4]);
    check_output(folder, shown[2]);
    let checked = shell(folder, "remit policy check policy.yaml");
    assert_eq!((checked.out.lines().count(), checked.err.as_str()), (1, ""), "{}", checked.out);
}

#[test]
fn the_guide_s_other_rules_tell_a_good_order_from_a_bad_one() {
    let yaml = blocks(BUSINESS_RULES, "yaml");
    let (tools, _) = yaml[0].split_once("tests:").unwrap();
    let tests = "tests:
  - name: each
    task: Refund order A7.
    subject: ann
    now: 2026-03-02T09:30:00Z
    steps:
      - {call: get_order, args: {id: A7}, expect: allow, result: {id: A7, customer: bo, placed: 2026-01-01, status: sent, lines: [{price: 4}]}}
      - {call: refund, args: {order: A7, amount: 5, request: r1}, expect: deny, rule: r}
      - {call: get_order, args: {id: A7}, expect: allow, result: {id: A7, customer: ann, placed: 2026-03-01, status: lost, lines: [{price: 5}]}}
      - {call: refund, args: {order: A7, amount: 5, request: r1}, expect: allow}
";
    let rows = BUSINESS_RULES.lines().filter(|line| line.starts_with('|') && line.contains("facts.order"));
    assert_eq!(rows.clone().count(), 4);
    for row in rows {
        let cells: Vec<&str> = row.split('`').collect();
        let tools = tools.replace("  get_order:\n", &yaml[1].replace("paid", cells[3]));
        let rule = format!("conditions: [{{name: r, call: {{action: refund}}, require: {:?}}}]\n", cells[1]);
        let ran = Gate::stopped(&(tools + &rule + tests)).run(&["policy", "test", "policy.yaml"]);
        assert_eq!(ran.code, 0, "{row}\n{}{}", ran.out, ran.err);
    }
}

#[test]
fn the_manual_s_test_passes_under_the_manual_s_policy() {
    let pages = [include_str!("../../../docs/policy.md"), include_str!("../../../docs/policy-tests.md")];
    let gate = Gate::stopped(&pages.map(|page| blocks(page, "yaml")[0]).concat());
    assert_eq!(gate.json(&["policy", "test", "policy.yaml"])["ok"], true);
}

#[test]
fn the_test_of_the_page_on_sql_passes() {
    let gate = Gate::stopped(blocks(include_str!("../../../docs/sql.md"), "yaml")[0]);
    assert_eq!(gate.json(&["policy", "test", "policy.yaml"])["ok"], true);
}

fn shell(folder: &Path, line: &str) -> Ran {
    let script = format!("remit() {{ \"$0\" \"$@\"; }}; {line}");
    run(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_remit")]).current_dir(folder))
}

/// `shown` is a command after a `$`, and then what it prints.
#[track_caller]
fn check_output(folder: &Path, shown: &str) {
    let (command, output) = shown.split_once('\n').unwrap();
    assert_eq!(shell(folder, command.strip_prefix("$ ").unwrap()).out, output);
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    std::fs::write(file, change(std::fs::read_to_string(file).unwrap())).unwrap();
}
