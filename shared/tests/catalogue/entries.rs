//! A policy's own entries.

use remit_shared::json::Json;
use remit_shared::value::{BadEntry, Place, Programs};

fn added(entry: &str) -> Result<Programs, BadEntry> {
    let mut programs = Programs::default();
    programs.add("acme acme-*", &Json::parse(entry).unwrap_or_default()).map(|()| programs)
}

#[test]
fn an_entry_gives_deeds_with_their_phrases_and_usual_objects() {
    let entry = r#"{"options": {"-m": "text"}, "commands": {"send": {
        "operands": ["name"], "does": "publish", "usual": "staging", "asked_by": ["send it"], "dry_run": "--dry-run",
        "cases": [{"if": "-f|--force", "does": "discard"}]}}}"#;
    let programs = added(entry).unwrap();
    let read = |line| {
        let deeds = programs.deeds(line, &Place::NOWHERE);
        deeds
            .iter()
            .map(|it| format!("{it}/{}/{}/{}", it.subcommand, it.is_usual, it.asked_by.join("+")))
            .collect::<Vec<_>>()
    };
    assert_eq!(read("acme -m --help send staging"), ["publish staging/send/true/send it"]);
    assert_eq!(read("acme-2 send -vf live"), ["publish live/send/false/send it", "discard live/send/false/"]);
    assert_eq!(read("acme send --force --no-force --dry-run=false"), ["publish/send/true/send it"]);
    assert!(read("acme send --dry-run").is_empty() && read("acme send --help").is_empty());
}

#[test]
fn a_fault_names_its_key() {
    for (entry, keys, message) in [
        (r#"{"operand": "read"}"#, "operand", "is no key here"),
        (r#"{"commands": {"a": {"cases": [{"does": "explode"}]}}}"#, "commands a cases 0 does", "is no kind of deed"),
        (r#"{"options": {"-o": "output"}}"#, "options -o", "is no role"),
        (r#"{"operands": ["read...", "write..."]}"#, "operands", "only one role"),
        (r#"{"does": "publish", "examples": {"acme": "destroy"}}"#, "examples acme", "it gives \"publish\""),
    ] {
        let bad = added(entry).unwrap_err();
        assert_eq!(bad.keys.join(" "), keys);
        assert!(bad.message.contains(message), "{}", bad.message);
    }
}

#[test]
fn a_name_has_one_entry() {
    assert!(added("{}").unwrap().add("acme", &Json::empty_object()).unwrap_err().message.contains("already"));
    assert_eq!(["sudo", "sud*", "acme"].map(Programs::is_catalogued), [true, true, false]);
}
