use remit_shared::Text;
use remit_shared::policy::{Argument, Arguments};
use remit_shared::value::Value;

use crate::{NOWHERE, PROJECT, Probe, context, json, load};

fn read(tool: &str, args: &str) -> Arguments {
    load(&format!("tools: {{t: {{effect: read, {tool}}}}}")).tools[0].read(&json(args), &PROJECT)
}

fn faults(tool: &str, args: &str) -> Vec<String> {
    let item = |item: Option<u32>| item.map(|item| format!("[{item}]")).unwrap_or_default();
    read(tool, args)
        .faults
        .iter()
        .map(|fault| format!("{}{} {}", fault.name, item(fault.item), fault.message))
        .collect()
}

fn identities(argument: &Argument) -> Vec<Text> {
    argument.values().iter().map(Value::identity).collect()
}

#[test]
fn nothing_is_coerced_or_repaired() {
    let refused = [
        ("text", r#"[1, true, ["a"], {}]"#),
        ("integer", r#"[1.5, "1", 1e40]"#),
        ("number", r#"["1", 1e-40, true]"#),
        ("boolean", r#"["true", 1]"#),
        ("money, max: 9", r#"["1e1", "+1", "1 ", "$1", ".5", "1_0"]"#),
        ("path", r#"["", "a\u0000", 1]"#),
        ("command", r#"["a\u0000", ["ls"]]"#),
        ("email", r#"["a", "@b", "a@", "A <a@b>", "a@b,c@d", "a@b@c", " a@b", "a@b\n", "a%c@b", "a@b.", "a@[::1]"]"#),
        ("email", r#"["=?utf-8?q?boss?=@b", "a.=?x?b?YQ==?=@b"]"#),
        (
            "url",
            r#"["", "/a", "//a", "ftp://a", "file:///a", "mailto:a@b", "https://u@a", "https://@a", "https:///a"]"#,
        ),
        (
            "url",
            r#"[" a.test", "a.test/ ", "a.test\\.b.test", "a.te\tst", "https:a.test", "%61.test", "a.test:99999"]"#,
        ),
    ];
    for (spec, values) in refused {
        let remit_shared::json::Json::List(values) = json(values) else { panic!() };
        for value in values {
            let arguments = Probe::new(spec, "{known: k}").read(value.clone(), NOWHERE);
            assert!(
                matches!(arguments.values[..], [Argument::Invalid]) && arguments.faults.len() == 1,
                "{spec} {value}"
            );
        }
    }
}

#[test]
fn identity_follows_the_typed_value() {
    for (spec, one, same, other) in [
        ("money, max: 9", "5", r#""5.0""#, "5.01"),
        ("number", "0", "-0.0", "1"),
        ("email", r#""A@b.test""#, r#""a@B.test""#, r#""b@b.test""#),
        ("path", r#""a/../b""#, r#""/work/app/b/""#, r#""B""#),
        ("url", r#""a.test""#, r#""HTTPS://A.test:443/""#, r#""http://a.test""#),
        ("any", r#"{"a":1,"b":[2.0]}"#, r#"{"b":[2],"a":1}"#, r#"{"a":"1","b":[2]}"#),
    ] {
        let identity = |value| identities(&Probe::new(spec, "{known: k}").read(json(value), PROJECT).values[0]);
        assert_eq!(identity(one), identity(same));
        assert_ne!(identity(one), identity(other));
    }
}

#[test]
fn arguments_are_required_and_listed() {
    let tool = "args: {a: {type: text}, b: {type: text, optional: true}, c: {type: text, default: 007}}";
    assert_eq!(
        faults(tool, r#"{"a": null, "x": 1, "y": null}"#),
        ["a is required", "x is not an argument of this tool"]
    );
    assert_eq!(identities(&read(tool, r#"{"a": "", "c": null}"#).values[2]), ["007"]);
    assert_eq!(faults(tool, "[]"), ["args must be an object"]);
    assert_eq!(faults("args: {}", r#"{"x": 1}"#).len(), 1);
    for open in ["tags: []", "args: {}, other_args: allow"] {
        let arguments = read(open, r#"{"x": 1}"#);
        assert_eq!((arguments.faults, arguments.others), (vec![], vec![("x".into(), json("1"))]));
    }
    let many: Vec<String> = (0..99).map(|key| format!("\"{key}\": 1")).collect();
    assert_eq!(faults(tool, &format!("{{{}}}", many.join(","))).len(), 16);
}

#[test]
fn lists_are_declared_and_counted() {
    let tool = "args: {a: {type: integer, list: true, max_items: 2}}";
    assert_eq!(faults(tool, r#"{"a": 1}"#), ["a must be a list"]);
    assert_eq!(faults(tool, r#"{"a": [1, [2]]}"#), ["a[1] must be a number"]);
    assert_eq!(faults(tool, r#"{"a": [1, null]}"#), ["a must not hold null"]);
    assert_eq!(faults(tool, r#"{"a": [1, 2, 3]}"#), ["a may have at most 2 items"]);
    let paths = format!(r#"{{"a": {:?}}}"#, vec!["x"; 4097]);
    assert_eq!(faults("args: {a: {type: path, list: true}}", &paths), ["a may have at most 4096 items"]);
}

#[test]
fn dotted_names_reach_into_objects_and_through_lists() {
    let tool = "args: {o.id: {type: text}, o.n: {type: integer, default: 1}}";
    let arguments = read(tool, r#"{"o": [{"id": "a"}, {"id": "b", "n": 5}]}"#);
    assert_eq!(arguments.values.iter().map(identities).collect::<Vec<_>>(), [["a", "b"], ["5", "1"]]);
    let swapped = read(tool, r#"{"o": [{"id": "a", "n": 5}, {"id": "b"}]}"#);
    assert_ne!(arguments.others, swapped.others, "which item has the 5 is part of the call");

    assert_eq!(faults(tool, r#"{"o": [{"id": "a"}, {}]}"#), ["o.id is required in every item"]);
    assert_eq!(faults(tool, r#"{"o": [{"id": "a", "x": 1}]}"#), ["o.x is not an argument of this tool"]);
    assert_eq!(faults(tool, r#"{"o": {"id": "a"}, "o.id": "b"}"#), ["o.id is not an argument of this tool"]);
    assert_eq!(faults(tool, r#"{"o": "a"}"#)[0], "o.id must be inside an object");
}

#[test]
fn a_breach_names_the_item_and_the_line_but_not_the_value() {
    let policy = load("tools: {t: {effect: pay, args: {a: {type: money, list: true,\n  max: 500,\n  not_in: [13]}}}}");
    let (tool, bounds) = (&policy.tools[0], &policy.tools[0].args[0].bounds);
    let judge = |list: &str| {
        let argument = &tool.read(&json(&format!(r#"{{"a": {list}}}"#)), &NOWHERE).values[0];
        let breach = bounds.membership(argument, &context(NOWHERE)).or_else(|| bounds.range(argument))?;
        Some(format!("{} {} {}", breach.line?, breach.item?, breach.message))
    };
    assert_eq!(judge("[0, 500]"), None);
    assert_eq!(judge("[1, 500.01]").unwrap(), "p.yaml:3 1 is above the max of 500");
    assert_eq!(judge("[-0.01]").unwrap(), "p.yaml:2 0 is below the min of 0");
    assert_eq!(judge("[13.0]").unwrap(), "p.yaml:4 0 is in [13], which is prohibited");
    assert_eq!(bounds.to_string(), "min 0, max 500, not in [13]");
}

#[test]
fn a_key_that_a_tool_could_take_for_a_listed_one_is_refused() {
    let listed = "args: {kinds: {type: text, optional: true}, rows.id: {type: text, optional: true}}";
    for tool in [listed.to_owned(), format!("{listed}, other_args: allow")] {
        for (args, key, name) in [
            (r#"{"kinds": "a", "Kinds": "b"}"#, "Kinds", "kinds"),
            (r#"{"kinds": "a", "KINDS": null}"#, "KINDS", "kinds"),
            (r#"{"\u212aind\u017f": "b"}"#, "\u{212a}ind\u{17f}", "kinds"),
            (r#"{"Rows": [{"id": "b"}]}"#, "Rows", "rows"),
            (r#"{"rows": [{"id": "a"}, {"\u0130d": "b"}]}"#, "rows.\u{130}d", "rows.id"),
        ] {
            assert_eq!(faults(&tool, args), [format!("{key} differs from `{name}` only by case")]);
        }
    }
    let both = "args: {a: {type: text}, A: {type: text}}, other_args: allow";
    assert_eq!(faults(both, r#"{"a": "1", "A": "2", "env": {"path": 1, "PATH": 2}}"#), [""; 0]);
}
