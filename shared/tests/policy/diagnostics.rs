use miette::Diagnostic;
use remit_shared::policy::{MAX_POLICY_BYTES, Policy};

use crate::structure::SHOP;

fn report(text: &str) -> String {
    let error = Policy::parse("p.yaml", text).err().unwrap_or_else(|| panic!("this loaded:\n{text}"));
    let span = *error.labels().unwrap().next().unwrap().inner();
    let marked = error.source_code().unwrap().read_span(&span, 0, 0).map(|span| span.data().to_vec());
    let marked = String::from_utf8(marked.unwrap_or_default()).unwrap();
    format!("{error}\n  at: {:?}\n  help: {}\n", marked.chars().take(30).collect::<String>(), error.advice())
}

#[test]
fn a_mistake_gets_its_place_its_cause_and_advice() {
    let edits = [
        ("version: 1", "version: 2"),
        ("version: 1", ""),
        ("budgets:", "budget:"),
        ("effect: pay\n", "tags: []\n"),
        ("effect: pay\n", "effect: spend\n"),
        ("max: 90", "max:90"),
        ("max: 90", "max: .inf"),
        (", max: 90", ""),
        ("max: 90", "max: 9, min: 10"),
        ("max: 90", "max: 9, min: -1"),
        ("max: 90", "max: 9, max_items: 1"),
        ("max: 90", "max: 9, in: friends"),
        ("max: 90", "max: 9, recursive: true"),
        ("max: 90", "max: 9, default: x"),
        ("max: 90", "max: 9, optional: true"),
        ("optional: true", "optional: yes"),
        ("optional: true", "default: ~"),
        ("{type: text}}", "text}"),
        ("text, target", "boolean, target"),
        ("text, target", "email, target"),
        ("lines.note", "to.note"),
        ("lines.note", "lines.*"),
        ("eur: sum", "eur: to"),
        ("eur: sum", "eur: sun"),
        ("fees:", "calls:"),
        ("    cost:", "    idempotency_key: id\n    cost:"),
        ("tags: [private]", "asked_by: all"),
        ("\"crm_read_*\"", "\"c*\""),
        ("\"crm_read_*\"", "\"crm[\""),
        ("{not: friends}", "{not: freinds}"),
        ("{not: friends}", "{not: strangers}"),
        ("{not: friends}", "{over: 1, under: 5}"),
        ("[admin]", "[friends]"),
        ("[admin]", "admin"),
        ("[admin]", "{over: 1}"),
        ("[admin]", "{path: [a]}"),
        ("[admin]", "[]"),
        ("  friends:", "  a.b: []\n  friends:"),
        ("{person: friends}", "{people: friends}"),
        ("{person: [", "{persn: ["),
        ("{person: friends}", "{person: {known: person}}"),
        ("[clerk]", "[clerks]"),
        ("[refund]", "[\"pay_*\"]"),
        ("{sum: {max", "{total: {max"),
        ("{eur: {limit", "{usd: {limit"),
        ("per: 1h", "per: 60"),
        ("by: subject", "by: user"),
        ("name: look", "name: daily"),
        ("{tag: private}", "{tag: privat}"),
        ("{tag: private}", "{tag: private, effect: pay}"),
        ("{tag: private}", "{}"),
        ("{tag: private}", "refund"),
        ("{tag: private}", "{acton: refund}"),
        ("{tag: private}", "{outcome: ok}"),
        ("{tag: private}", "&s {tag: private}, *s, *s, *s, *s, *s, *s, *s"),
        ("look,", "look, across: subject,"),
        ("look,", "look, same: [too],"),
        ("look,", "look, verdict: allow,"),
        ("look,", "look, mode: off,"),
        ("sets:", "intent: {deny_below: 0.7}\nsets:"),
        ("sets:", "intent: {allow_at: 60}\nsets:"),
        ("sets:", "limits: {depth: 999}\nsets:"),
        ("sets:", "approvals:\n\nsets:"),
        ("\"b*\"", "*b"),
        ("  friends:", "\tfriends:"),
        ("  refund:", "  crm_read_news: {}\n  refund:"),
        ("[admin]", "!admin x"),
        ("budgets:", "---\nbudgets:"),
        ("budgets:", "\0budgets:"),
        ("[ann,", "[[ann,"),
        ("[ann, ", "&a [é, *a, "),
        ("budgets:", "\"\\e[2J\": 1\nbudgets:"),
    ];
    let base = format!("version: 1{SHOP}");
    let reports = edits.map(|(old, new)| format!("{old:?} -> {new:?}\n{}", report(&base.replacen(old, new, 1))));
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn a_pattern_must_be_readable_as_its_type() {
    let patterns = [
        ("path", "a/../b"),
        ("path", "**.pem"),
        ("path", "$HOME/x"),
        ("url", "ftp://a.test"),
        ("url", "a.test/x?y"),
        ("url", ".a.test"),
        ("url", "10.0.0.0/8"),
        ("url", "a.test:*"),
        ("email", "@a.test"),
        ("boolean", "yes"),
        ("command", "a | b"),
        ("command", "X=1 a"),
        ("text", "{a"),
    ];
    let reports = patterns.map(|(kind, pattern)| {
        report(&format!("version: 1\ntools: {{t: {{effect: read, args: {{x: {{type: {kind}, in: ['{pattern}']}}}}}}}}"))
    });
    insta::assert_snapshot!(reports.join("\n"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let deepening: String = (1..99).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    for (text, cause) in [
        (format!("a0: &a0 x\n{doubling}"), "aliases expand to more than"),
        (format!("a0: &a0 x\n{deepening}"), "nests more than 64 deep"),
        ("- ".repeat(100_000), "nests more than 64 deep"),
        ("[".repeat(100_000), "p.yaml:1:"),
        ("#".repeat(MAX_POLICY_BYTES + 1), "larger than 4 MiB"),
        ("# nothing\n".into(), "the policy is empty"),
    ] {
        assert!(report(&text).contains(cause), "{}", report(&text));
    }
}

#[test]
fn an_unknown_key_among_many_still_gets_advice() {
    let policy = "version: 1\ntools: {t: {effect: read}}\nroles: {r: {root: true, tools: [t]}}\n";
    let report = report(&format!("{policy}tests: [{{name: a, steps: [{{nothing_like_it: 1}}]}}]\n"));
    assert!(report.contains("unknown key `nothing_like_it`") && report.contains("help: use one of: "), "{report}");
}

#[test]
fn an_error_shows_only_a_window_of_a_long_line() {
    let long = "é".repeat(70_000);
    let error =
        Policy::parse("p", &format!("# {long}\nsets: {{a: [{long}], b: *none, c: [{long}]}}\n# {long}")).unwrap_err();
    assert_eq!((error.line(), error.column()), (2, 70_018));
    assert_eq!(error.line_text(), format!("…{}], b: *none, c: [{}…", "é".repeat(34), "é".repeat(109)));
    let (mark, source) = (*error.labels().unwrap().next().unwrap().inner(), error.source_code().unwrap());
    let marked = source.read_span(&mark, 0, 0).unwrap();
    assert_eq!((marked.data(), marked.line(), marked.column()), (&b"*"[..], 1, 70_017));
    assert!(source.read_span(&mark, 1, 1).unwrap().data().len() < 1000);
}

#[test]
fn a_long_name_is_cut_in_advice_and_in_warnings() {
    let long = "a".repeat(70_000);
    let error = Policy::parse("p", &format!("version: 1\nsets: {{s: {long}}}")).unwrap_err();
    assert!(error.advice().contains("write [aaa") && error.advice().len() < 1100);
    let text = format!("version: 1\nroles: {{}}\ntools:\n  ? {long}\n  : {{effect: read}}");
    let warnings = Policy::parse("p", &text).unwrap().warnings();
    assert!(warnings[0].cause.len() + warnings[0].advice.len() < 2200);
}
