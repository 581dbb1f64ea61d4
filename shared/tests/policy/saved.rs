//! Policies as people type and paste them.

use remit_shared::policy::Policy;

use crate::Answer::{No, Yes};
use crate::{NOWHERE, Probe};

const CLEAN: &str =
    "version: 1\n\n# Tools\ntools:\n  t:\n    effect: read\n    args: {x: {type: text, not_in: [a, b c]}}\nroles: {}\n";

#[test]
fn an_id_that_looks_like_something_else_is_the_text_typed() {
    Probe::new("text", "[007, 1e3, no, on, 1.10, 0x1F, 12:30]")
        .expect(Yes, NOWHERE, &["007", "1e3", "no", "on", "1.10", "0x1F", "12:30"])
        .expect(No, NOWHERE, &["7", "1000", "false", "true", "1.1", "31", "750"]);
}

#[test]
fn what_only_looks_right_is_named() {
    let cases = [
        ("version: 1", "version:\u{a0}1", "p:1:9: there is a no-break or invisible space here (U+00A0)"),
        ("    effect", "\u{a0}\u{a0}\u{a0}\u{a0}effect", "p:6:1: there is a no-break"),
        ("a, b", "a,\u{a0}b", "p:7:39: there is a no-break"),
        ("b c", "b\u{202f}c", "(U+202F)"),
        ("[a,", "[a\u{200b},", "(U+200B)"),
        ("[a,", "[“a”,", "p:7:37: `“a”` starts with a curly quote"),
        ("version", "```yaml\nversion", "p:1:1: this is a Markdown code fence"),
        ("roles: {}", "roles: {}\n```", "p:9:1: this is a Markdown code fence"),
        ("    effect", "\teffect", "a tab is used to indent"),
        ("type: text", "type: text, optional: no", "expected true or false, found `no`"),
    ];
    for (from, to, expected) in cases {
        let error = Policy::parse("p", &CLEAN.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(expected), "{to:?}: {error}");
    }
}

#[test]
fn odd_characters_are_harmless_in_quotes_and_comments_and_so_are_tabs_between_words() {
    let edits = [("b c", "'“b\u{a0}c”'"), ("# Tools", "# “Our”\u{a0}tools"), ("effect: read", "effect:\tread\t# safe")];
    for (from, to) in edits {
        Policy::parse("p", &CLEAN.replace(from, to)).unwrap_or_else(|error| panic!("{to:?}: {error}"));
    }
}
