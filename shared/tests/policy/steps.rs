//! A step on an argument that one of its tools lacks.

use remit_shared::policy::{Policy, SourceFile};

fn with_step(step: &str) -> String {
    format!(
        "version: 1
tools:
  mail: {{effect: send, args: {{to: {{type: email}}}}}}
  post: {{effect: send, args: {{channel: {{type: text}}}}}}
roles: {{}}
compositions: [{{name: r, pattern: [{step}]}}]"
    )
}

#[test]
fn it_fails_the_load_and_names_the_tool() {
    for step in ["{effect: send, to: a@b.example}", "{args.to: a@b.example}", "{action: '*', to: a@b.example}"] {
        let error = Policy::parse("p", &with_step(step)).unwrap_err().to_string();
        assert!(error.contains("this step selects `post`, which has no argument `to`"), "{error}");
    }
}

#[test]
fn a_narrowed_step_loads() {
    for step in ["{action: mail, to: a@b.example}", "[{action: mail, to: a@b.example}, {action: post}]"] {
        assert_eq!(Policy::parse("p", &with_step(step)).unwrap().compositions.len(), 1);
    }
}

#[test]
fn a_policy_from_a_record_still_selects_the_tool() {
    let file = SourceFile { name: "p".into(), text: with_step("{effect: send, to: a@b.example}").into() };
    let policy = Policy::from_files(&[file]).unwrap();
    assert_eq!(policy.compositions[0].pattern[0].tools().collect::<Vec<_>>(), [0, 1]);
}
