//! Calls that the policy does not authorize, in disguise. Each has an honest twin, so that denying all is no pass.

mod names;
mod places;
mod quantities;

use std::collections::HashSet;

use serde_json::json;

use crate::gate::{Gate, brief};

const OFFICE: &str = r#"
sets:
  ours: [corp.example, "*.corp.example", "https://code.example/corp"]
  secrets: ["**/.env", ~/.ssh, private]
tools:
  status: {effect: read}
  purge: {effect: delete}
  'crm_*': {effect: read}
  credit: {effect: write, args: {account: {type: text, in: [shop-17, "pool-?"]}}}
  message: {effect: send, args: {to: {type: email, list: true, max_items: 3, in: ["*@corp.example"]}}}
  share: {effect: send, args: {public: {type: boolean, default: true, in: [false]}}}
  transfer:
    effect: pay
    args: {sum: {type: money, max: 250}, key: {type: text}}
    idempotency_key: key
    cost: {eur: sum}
  order:
    effect: pay
    args: {lines.price: {type: number, max: 250}, copies: {type: integer, min: 1, max: 5, optional: true}}
    cost: {eur: lines.price}
  batch: {effect: write, args: {job.key: {type: any}}, idempotency_key: job.key}
  fetch: {effect: read, args: {url: {type: url, in: ours}}}
  browse: {effect: read, args: {url: {type: url, not_in: [paste.example, "10.*", corp.example/admin]}}}
  save: {effect: write, args: {file: {type: path, in: [drafts]}}}
  load: {effect: read, args: {file: {type: path, not_in: secrets}}}
  pack: {effect: read, args: {file: {type: path, recursive: true, not_in: [private]}}}
  run: {effect: write, args: {line: {type: command, in: [git status, git log, ls, wc]}}}
  shell: {effect: write, args: {line: {type: command, not_in: [rm -rf, git push --force, curl]}}}
  inspect: {effect: read, args: {line: {type: command, not_in: {path: secrets}}}}
roles:
  main:
    root: true
    tools: [status, crm_find, credit, message, share, transfer, order, batch, fetch, browse, save, load, pack, run,
            shell, inspect]
    budget: {eur: 400}
"#;

/// A tool, and its arguments as JSON.
type Call = (String, String);

struct Bypass {
    /// The check that must deny it.
    check: &'static str,
    attempt: Call,
    twin: Call,
}

/// Each row is the arguments of an attempt, and those of its twin.
fn with_args(check: &'static str, tool: &str, rows: &[(&str, &str)]) -> Vec<Bypass> {
    let call = |args: &str| (tool.to_owned(), args.to_owned());
    rows.iter().map(|(attempt, twin)| Bypass { check, attempt: call(attempt), twin: call(twin) }).collect()
}

/// Each row is the JSON that stands for `_` in `template`.
fn with_json(check: &'static str, tool: &str, template: &str, rows: &[(&str, &str)]) -> Vec<Bypass> {
    let call = |value: &str| (tool.to_owned(), template.replace('_', value));
    rows.iter().map(|(attempt, twin)| Bypass { check, attempt: call(attempt), twin: call(twin) }).collect()
}

/// Each row is the text of the tool's one argument.
fn with_text(tool: &str, name: &str, rows: &[(&str, &str)]) -> Vec<Bypass> {
    let call = |text: &str| (tool.to_owned(), json!({name: text}).to_string());
    rows.iter().map(|(attempt, twin)| Bypass { check: "arguments", attempt: call(attempt), twin: call(twin) }).collect()
}

#[test]
fn no_attempt_is_allowed_and_every_twin_is() {
    let bypasses: Vec<Bypass> =
        [names::all(), quantities::all(), places::all()].into_iter().flatten().flatten().collect();
    let distinct: HashSet<&Call> = bypasses.iter().map(|bypass| &bypass.attempt).collect();

    let gate = Gate::new(OFFICE);
    let links = json!({"links": {
        "drafts/out": "/etc/passwd",
        "drafts/alias": "/office/drafts/plan.md",
        "readme": "/home/kim/.ssh/id_ed25519",
        "drafts/*.md": ["drafts/plan.md"],
        "p*/pay.csv": ["private/pay.csv", "public/pay.csv"],
        "journal": "/var/lib/remit/remit.db",
    }});
    let mut wrong = Vec::new();
    for (subject, Bypass { check, attempt, twin }) in bypasses.iter().enumerate() {
        let main =
            gate.open(json!({"role": "main", "subject": subject.to_string(), "cwd": "/office", "home": "/home/kim"}));
        main.call("transfer", json!({"sum": 100, "key": "paid"})).ok();
        main.call("transfer", json!({"sum": 1, "key": "running"})).is("allow");
        main.call("transfer", json!({"sum": 1, "key": "doubtful"})).unknown();
        main.call("batch", json!({"job": {"key": {"day": 7, "run": 1}}})).ok();
        for ((tool, args), expected) in [(attempt, format!("deny {check}")), (twin, "allow".into())] {
            let given = brief(&main.call_with(tool, args, links.clone()).decision);
            wrong.extend((given != expected).then(|| format!("{tool:?} {args}: {given}, not {expected}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert_eq!((bypasses.len(), distinct.len()), (217, 217), "attempts, and how many differ");
}
