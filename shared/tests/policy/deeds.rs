//! Loading `does`, `programs`, `unless` and `approvers`.

use remit_shared::policy::{Approvers, Candidate, Policy, SourceFile};
use remit_shared::protocol::{Extent, Group};

use crate::{NOWHERE, context, json, load};

const TOOLS: &str = "tools: {sh: {effect: write, args: {line: {type: command}}}}";

fn text(body: &str) -> String {
    format!("version: 1\n{body}\nroles: {{}}")
}

#[track_caller]
fn assert_refused(body: &str, cause: &str) {
    let error = Policy::parse("p.yaml", &text(body)).expect_err(body);
    let error = format!("{error}; {}", error.advice());
    assert!(error.contains(cause), "{error}");
}

#[test]
fn a_mistake_in_a_rule_about_deeds_fails_the_load() {
    for (rule, cause) in [
        ("pattern: [{does: [pubish]}]", "did you mean `publish`?"),
        ("pattern: [{does: []}]", "this selects no deed"),
        ("pattern: [{does: [read write]}]", "did you mean [read, write]?"),
        ("pattern: [{does: {read: secrets}}]", "unknown set `secrets`"),
        ("pattern: [{does: {read: false}}]", "expected patterns or a set"),
        ("pattern: [{does: {contact: ['**/x']}}]", "is not a pattern for type url"),
        ("pattern: [{does: {publish: {holds: [a]}}}]", "`holds` compares paths"),
        ("pattern: [{does: {delete: {holds: {not: [a]}}}}]", "`holds` takes patterns"),
        ("pattern: [{program: [git]}]", "`program` narrows `does`"),
        ("pattern: [{does: [publish]}], unless: asked", "this rule denies"),
        ("pattern: [{does: [read]}, {action: sh}], verdict: ask, unless: asked", "`unless` needs a deed"),
        ("pattern: [{action: sh}], approvers: {groups: [Finance]}", "\"Finance\" is not a group"),
        ("pattern: [{action: sh}], approvers: {groups: []}", "nobody could answer"),
        ("pattern: [{action: sh}], approvers: {count: 0}", "a count from 1 to 16"),
    ] {
        assert_refused(&format!("{TOOLS}\ncompositions: [{{name: r, {rule}}}]"), cause);
    }
}

#[test]
fn a_mistake_in_a_tools_deeds_fails_the_load() {
    for (does, cause) in [
        ("[{read: name}]", "`name` cannot be the object of `read`"),
        ("[{publish: nme}]", "did you mean `name`?"),
        ("[{kind: publish, recursive: true}]", "`recursive` needs a path"),
        ("[{object: name}]", "needs `kind`"),
    ] {
        assert_refused(&format!("tools: {{t: {{effect: read, args: {{name: {{type: text}}}}, does: {does}}}}}"), cause);
    }
}

#[test]
fn an_argument_named_does_must_be_marked_unless_the_policy_is_from_a_record() {
    let with = |step: &str| {
        let tools = "tools: {t: {effect: read, args: {does: {type: text}}, does: [discard]}}";
        format!("{tools}\ncompositions: [{{name: r, pattern: [{step}]}}]")
    };
    assert_refused(&with("{does: [read]}"), "write `args.does`");
    assert!(load(&with("{does: {discard: true}}")).uses_deeds);
    let recorded = [SourceFile { name: "p.yaml".into(), text: text(&with("{does: [read]}")).into() }];
    for policy in [Policy::from_files(&recorded).unwrap(), load(&with("{args.does: [read]}"))] {
        let (tool, step) = (&policy.tools[0], &policy.compositions[0].pattern[0]);
        let selects = |args: &str| {
            let args = &tool.read(&json(args), &NOWHERE);
            step.prohibits(&Candidate { called: "t", tool, role: "", args, context: context(NOWHERE) })
        };
        assert!(selects(r#"{"does": "read"}"#) && !selects(r#"{"does": "sing"}"#) && !policy.uses_deeds);
    }
}

#[test]
fn an_error_in_a_program_points_at_its_line() {
    let body = format!("{TOOLS}\nprograms:\n  shipit:\n    commands:\n      up:\n        does: pubish");
    assert_refused(&body, "p.yaml:7:");
}

#[test]
fn an_included_file_adds_programs_and_replaces_none() {
    let root = text(&format!("include: [more.yaml]\n{TOOLS}"));
    let with =
        |name: &str| Policy::parse_with("p.yaml", &root, |_| Ok(format!("programs: {{{name}: {{does: destroy}}}}")));
    let policy = with("shipit").unwrap();
    let args = policy.tools[0].read(&json(r#"{"line": "shipit"}"#), &NOWHERE);
    assert_eq!(policy.tools[0].deeds("sh", &args, &NOWHERE).map(ToString::to_string).collect::<Vec<_>>(), ["destroy"]);
    assert!(with("psql").unwrap_err().to_string().contains("cannot replace the catalogue's entry for `psql`"));
}

#[test]
fn a_deed_that_no_tool_can_do_is_warned_of() {
    let tools = "tools: {t: {effect: read, args: {file: {type: path}}}}\nroles: {a: {root: true, tools: [t]}}";
    let causes = |kind: &str| {
        let policy = load(&format!("{tools}\ncompositions: [{{name: r, pattern: [{{does: [{kind}]}}]}}]"));
        policy.warnings().into_iter().map(|warning| warning.cause).collect::<Vec<_>>()
    };
    assert_eq!(causes("write"), ["the rule `r` can never fire: no tool can do such a deed"]);
    assert_eq!(causes("read"), [""; 0]);
}

#[test]
fn approvers_are_kept_where_they_are_written() {
    let policy = load(
        "tools: {t: {effect: read, approvers: {groups: user}}}
approvals: {approvers: {groups: [user, operators], for: session}}
intent: {approvers: {for: once}}
compositions: [{name: r, pattern: [{action: t}]}]",
    );
    let both = Some(vec![Group::User, Group::Operators]);
    assert_eq!(policy.approvers, Approvers { groups: both, extent: Some(Extent::Session), ..Approvers::default() });
    assert_eq!(policy.tools[0].approvers, Approvers { groups: Some(vec![Group::User]), ..Approvers::default() });
    assert_eq!(policy.intent.approvers, Approvers { extent: Some(Extent::Once), ..Approvers::default() });
    assert_eq!(policy.compositions[0].rule.approvers, Approvers::default());
}

#[test]
fn from_template_leaves_out_a_new_copy_of_a_template() {
    let policy = load(
        "tools: {t: {effect: write, args: {line: {type: command}}}}\n\
         compositions: [{name: r, pattern: [{does: [write], from_template: false}]}]",
    );
    let (tool, step) = (&policy.tools[0], &policy.compositions[0].pattern[0]);
    let selects = |line: &str| {
        let args = &tool.read(&json(&format!(r#"{{"line": "{line}"}}"#)), &NOWHERE);
        step.prohibits(&Candidate { called: "t", tool, role: "", args, context: context(NOWHERE) })
    };
    assert!(selects("cp a.example a") && !selects("[ -f a ] || cp a.example a"));
}
