use remit_shared::engine::ActivePolicy;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy, PolicyError};
use remit_shared::value::Protected;

const ROOT: &str = "version: 1
include: [packs/a.yaml, packs/b.yaml]
tools: {'db_*': {effect: delete}}
roles: {lead: {root: true, tools: [post], delegates: {roles: [poster]}}}";
const A: &str = "include: ../common.yaml
tools: {post: {effect: send, args: {url: {type: url, in: ours}}}}
roles: {poster: {tools: [post]}}";
const B: &str = "version: 1\ninclude: [./../common.yaml]\n\ncompositions: [{name: once, pattern: [{action: post}]}]";
const COMMON: &str = "sets: {ours: [shop.example]}";

/// Loads the four files above, with some replaced or added.
fn load(changed: &[(&str, &str)]) -> Result<Policy, PolicyError> {
    let usual = [("./etc/p.yaml", ROOT), ("etc/packs/a.yaml", A), ("etc/packs/b.yaml", B), ("etc/common.yaml", COMMON)];
    let read = |name: &str| {
        let found = changed.iter().chain(&usual).find(|(path, _)| *path == name);
        found.map(|(_, text)| text.to_string()).ok_or_else(|| format!("there is no {name}"))
    };
    Policy::parse_with("./etc/p.yaml", &read("./etc/p.yaml").unwrap(), read)
}

#[test]
fn files_nest_count_once_and_keep_their_own_lines() {
    let policy = load(&[]).unwrap();
    let names: Vec<_> = policy.files.iter().map(|file| file.name.as_str()).collect();
    assert_eq!(names, ["./etc/p.yaml", "etc/packs/a.yaml", "etc/common.yaml", "etc/packs/b.yaml"]);
    let lines = [&policy.tools[0].line, &policy.tools[1].args[0].line, &policy.compositions[0].rule.line];
    assert_eq!(lines.map(ToString::to_string), ["./etc/p.yaml:3", "etc/packs/a.yaml:2", "etc/packs/b.yaml:4"]);
    load(&[("etc/packs/b.yaml", "include: /link.yaml"), ("/link.yaml", COMMON)]).unwrap();
}

#[test]
fn the_hash_and_the_record_cover_every_file() {
    let active = ActivePolicy::new(load(&[]).unwrap(), Protected::default());
    let mut record = active.to_record();
    assert_eq!(ActivePolicy::recorded(&record).unwrap().policy.hash, record.hash);
    assert_ne!(load(&[("etc/common.yaml", "sets: {ours: [other.example]}")]).unwrap().hash, record.hash);
    record.files.pop();
    assert!(ActivePolicy::recorded(&record).unwrap_err().cause().contains("etc/packs/b.yaml is not among"));
}

#[test]
fn a_mistake_is_reported_in_the_file_that_holds_it() {
    let large = format!("#{}", "x".repeat(MAX_POLICY_BYTES - 100));
    let cases = [
        ("include: gone.yaml", "etc/common.yaml:1:10: there is no etc/gone.yaml"),
        ("include: p.yaml", "itself: etc/p.yaml -> etc/packs/a.yaml -> etc/common.yaml -> etc/p.yaml"),
        ("\ninclude: common.yaml", "etc/common.yaml:2:10: `etc/common.yaml` includes itself"),
        ("sets:\r\n\tours: [a]", "etc/common.yaml:2:"),
        ("# to do", "etc/common.yaml:1:1: this included file is empty"),
        ("version: 2", "etc/common.yaml:1:10: expected version 1"),
        ("set: {}", "etc/common.yaml:1:1: unknown key `set`"),
        ("sets: {}", "etc/packs/a.yaml:2:58: unknown set `ours`"),
        ("sets: {ours: ['a b']}", "etc/common.yaml:1:15: `a b` is not a pattern for type url (line 2 of etc/packs/a"),
        (
            "roles: {lead: {}}",
            "etc/common.yaml:1:9: `lead` is under `roles` in two files; it is also on line 4 of ./etc/p",
        ),
        ("tools: {post: {effect: read}}", "in two files; it is also on line 2 of etc/packs/a.yaml"),
        ("sets: {ours: [a]}\nbudgets: [{name: once, meter: calls, limit: 1}]", "is on line 2 of etc/common.yaml"),
        (&large, "etc/packs/a.yaml:1:10: with `etc/common.yaml`, the policy is larger than 4 MiB"),
    ];
    for (text, expected) in cases {
        let error = load(&[("etc/common.yaml", text)]).unwrap_err();
        let said = format!("{error}; {}", error.advice());
        assert!(said.contains(expected), "{said}\nlacks {expected}");
    }
}

#[test]
fn an_included_file_cannot_loosen_the_root() {
    let refusal = |text: &str| load(&[("etc/packs/b.yaml", text)]).unwrap_err().to_string();
    for key in ["mode", "intent", "limits", "secrets", "approvals", "known"] {
        let expected = format!("etc/packs/b.yaml:1:1: an included file cannot hold `{key}`");
        assert_eq!(refusal(&format!("{key}: {{}}")), expected);
    }
    assert!(refusal("<<: {mode: audit}").contains("cannot hold `mode`"));
    assert!(refusal("roles: {admin: {root: TRUE}}").contains("a role that opens sessions"));
    assert!(refusal("tools: {db_drop: {effect: read}}").contains("`db_drop` would override `db_*`"));
    let wider = load(&[("etc/packs/b.yaml", "tools: {'d*': {effect: read}}")]).unwrap();
    assert_eq!(wider.tool("db_drop").unwrap().name, "db_*");
}

#[test]
fn endless_includes_stop_at_the_limit() {
    let error = Policy::parse_with("p", "include: a/p", |_| Ok("include: a/p".into())).unwrap_err();
    assert_eq!(error.cause(), "a policy may have 256 files");
}
