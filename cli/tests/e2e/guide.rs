//! The manual's pages on writing a policy, followed as a reader would.

use std::path::Path;
use std::process::Command;

use crate::harness::{Gate, run};

const GUIDE: &str = include_str!("../../../docs/first-policy.md");

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_guide_shows_what_its_commands_print() {
    let gate = Gate::stopped("");
    let folder = gate.folder.path();
    let shell = |line: &str| {
        let script = format!("remit() {{ \"$0\" \"$@\"; }}; {line}");
        run(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_remit")]).current_dir(folder))
    };
    let (yaml, mut shown) = (blocks(GUIDE, "yaml"), blocks(GUIDE, "console").into_iter());
    let mut check_next_output = || {
        let (command, output) = shown.next().unwrap().split_once('\n').unwrap();
        assert_eq!(shell(command.strip_prefix("$ ").unwrap()).out, output);
    };
    let (policy, next) = (gate.policy(), folder.join("next.yaml"));
    std::fs::write(folder.join("tools.json"), include_str!("../../../docs/chat-tools.json")).unwrap();

    shell("remit policy init tools.json > policy.yaml");
    edit(&policy, |text| text + "\n" + yaml[0]);
    check_next_output();
    edit(&policy, |text| text.replace("  get_channels:\n", yaml[1]));
    check_next_output();
    assert_eq!(shell("remit policy test policy.yaml --record calls.jsonl && cp policy.yaml next.yaml").code, 0);
    edit(&next, |text| text.replace("mode: audit", "mode: enforce") + yaml[2]);
    check_next_output();
    edit(&next, |text| text.replace("expect: ask, check: intent", "expect: deny, rule: no-invites-after-browsing"));
    assert_eq!(shell("remit policy test next.yaml").code, 0);
}

#[test]
fn the_manual_s_test_passes_under_the_manual_s_policy() {
    let pages = [include_str!("../../../docs/policy.md"), include_str!("../../../docs/policy-tests.md")];
    let gate = Gate::stopped(&pages.map(|page| blocks(page, "yaml")[0]).concat());
    assert_eq!(gate.json(&["policy", "test", "policy.yaml"])["ok"], true);
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    std::fs::write(file, change(std::fs::read_to_string(file).unwrap())).unwrap();
}
