use remit_shared::policy::Policy;

const SOUND: &str = "version: 1
tools:
  look: {effect: read}
  pay:
    effect: pay
    args: {sum: {type: money, max: 500}, key: {type: text}}
    idempotency_key: key
    cost: {usd: sum}
  mail:
    effect: send
    args: {to: {type: email, target: address}, body: {type: text}}
roles:
  lead: {root: true, tools: [look, mail], delegates: {roles: [payer], tools: [pay]}, budget: {usd: 900}}
  payer: {tools: [pay]}
compositions: [{name: large, pattern: [{action: pay, sum: {over: 100}}], verdict: ask}]
sequences: [{name: first, call: {action: pay}, needs: {action: look}}]
";

fn said(policy: &Policy) -> Vec<String> {
    policy.warnings().iter().map(|it| format!("{}:{}:{}: {}", it.file, it.line, it.column, it.cause)).collect()
}

fn after(edits: &[(&str, &str)]) -> Vec<String> {
    let text = edits.iter().fold(SOUND.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    });
    said(&Policy::parse("p", &text).unwrap())
}

const NO_BUDGET: (&str, &str) = (", budget: {usd: 900}", "");
const NO_TARGET: (&str, &str) = (", target: address", "");

#[test]
fn approvers_that_cannot_work_get_a_warning() {
    let rule = |keys: &str| after(&[("verdict: ask}", &format!("verdict: ask, approvers: {{{keys}}}}}"))]).concat();
    assert_eq!(rule("groups: [user, finance], count: 2, timeout: 24h"), "");
    assert!(rule("groups: [user], count: 2").contains("cannot give 2 yeses"));
    assert!(rule("count: 2, for: session").contains("never lifted"));
    assert!(rule("timeout: 8d").contains("ends after 7d"));
    assert!(after(&[("verdict: ask}", "approvers: {count: 2}}")]).concat().contains("never asked"));
    let by_tool = ("effect: pay", "effect: pay\n    approvers: {count: 2}");
    let inherited = after(&[by_tool, ("verdict: ask}", "verdict: ask, approvers: {groups: user}}")]);
    assert!(inherited.concat().contains("cannot give 2 yeses"), "{inherited:?}");
}

#[test]
fn each_hole_gets_one_warning_at_its_place() {
    let unbudgeted = "4:3: no budget limits what the role `payer` pays with `pay`";
    let anywhere = "9:3: nothing limits where `mail` sends by `to`";
    let cases = [
        (NO_BUDGET, unbudgeted),
        (("usd: 900", "calls: 900"), unbudgeted),
        (("payer: {", "payer: {root: true, "), unbudgeted),
        (("idempotency_key: key", ""), "4:3: `pay` has no idempotency key, so a retry can pay twice"),
        (NO_TARGET, anywhere),
        (("roles:", "intent: {mode: off}\nroles:"), anywhere),
        (("body: {type: text}", "cc: {type: email}"), "9:3: nothing limits where `mail` sends by `cc`"),
        (("email, target: address", "text"), "9:3: nothing limits where `mail` sends"),
        (("[look, mail]", "[look]"), "9:3: `mail` is in no role"),
        (
            ("over: 100", "over: 500"),
            "15:40: the rule `large` can never fire: the tool's `min` or `max` already denies every such call",
        ),
        (("sum: {over: 100}", "role: lead"), "15:40: the rule `large` can never fire: no agent can make this call"),
        (
            ("action: look", "action: look, role: payer"),
            "16:55: the rule `first` can never be satisfied: no agent can make this call",
        ),
        (("version: 1", "version: 1\nmode: audit"), "2:7: with `mode: audit`, this policy stops nothing"),
    ];
    for (edit, expected) in cases {
        assert_eq!(after(&[edit]), [format!("p:{expected}")], "{edit:?}");
    }
    let cut_off = after(&[("tools: [pay]}, budget", "tools: []}, budget")]);
    assert_eq!(cut_off[0], "p:4:3: no agent can call `pay`, though the role `payer` lists it");
}

#[test]
fn a_hole_may_be_closed_in_any_way() {
    let cases: [&[_]; 10] = [
        &[],
        &[NO_BUDGET, ("payer: {", "payer: {budget: {usd: 5}, ")],
        &[NO_BUDGET, ("roles:", "budgets: [{name: all, meter: usd, limit: 5}]\nroles:")],
        &[NO_BUDGET, ("idempotency_key: key", "approval: always")],
        &[
            ("idempotency_key: key", ""),
            (
                "compositions: [",
                "compositions: [{name: again, pattern: [{action: pay}, {action: pay}], across: subject, within: 1d}, ",
            ),
        ],
        &[("target: address", "in: '*@shop.example'")],
        &[NO_TARGET, ("lead: {", "lead: {args: {'m*': {to: {in: '*@shop.example'}}}, ")],
        &[
            NO_TARGET,
            ("compositions: [", "compositions: [{name: out, pattern: [{action: mail, to: {not: '*@a.example'}}]}, "),
        ],
        &[("to: {type: email, target: address}, ", "")],
        &[("look: {", "'l*k': {")],
    ];
    for edits in cases {
        assert_eq!(after(edits), [""; 0], "{edits:?}");
    }
}

#[test]
fn an_included_file_may_go_unused_but_may_not_widen_a_role_unseen() {
    let pack =
        "tools: {post: {effect: send}}\ncompositions: [{name: twice, pattern: [{action: post}, {action: post}]}]";
    let with_pack =
        |root: &str| said(&Policy::parse_with("p", &format!("{root}include: q"), |_| Ok(pack.into())).unwrap());
    assert_eq!(with_pack(SOUND), [""; 0]);
    assert_eq!(
        with_pack(&SOUND.replace("[look, mail]", "['*']")),
        [
            "p:13:30: the role `lead` gets every tool that an included file adds",
            "q:1:9: nothing limits where `post` sends"
        ]
    );
}

#[test]
fn the_examples_raise_no_alarm() {
    let example = |page: &'static str| page.split_once("```yaml\n").unwrap().1.split_once("```").unwrap().0;
    let pages = [include_str!("../../../README.md"), include_str!("../../../docs/policy.md")];
    for text in pages.map(example).into_iter().chain([include_str!("../../../policies/demo.yaml")]) {
        assert_eq!(said(&Policy::parse("p", text).unwrap()), [""; 0]);
    }
}
