//! What is said of a condition that fails.

use super::call::{Call, INVOICE, VENDOR, compile, condition};
use crate::expression::{Expected, MissingFact};

#[test]
fn the_clause_that_failed_is_shown_with_its_values() {
    for (source, explanation) in [
        (
            "args.iban == bill.iban &&\n  args.amount\n  < bill.total",
            "`args.amount < bill.total` is false: args.amount is 120.5, bill.total is 120.5",
        ),
        (
            "true && (args.amount - -1) * 2 <= 9",
            "`(args.amount - -1) * 2 <= 9` is false: (args.amount - -1) * 2 is 243",
        ),
        (
            "!has(bill.lines) || size(bill.lines) in [1, 3]",
            "`!has(bill.lines) || size(bill.lines) in [1, 3]` is false: has(bill.lines) is true, size(bill.lines) is 2",
        ),
        ("bill.lines.all(l, l.price < 9)", r#"`l.price < 9` is false: l is {"price": 120.4}, l.price is 120.4"#),
        ("true != !(tool == 'a')", r#"`true != !(tool == 'a')` is false: tool is "pay""#),
        (
            "args.memo == ''",
            "`args.memo == ''` has no value, because an argument, field or key is absent: args.memo is absent",
        ),
        ("tool == 'pay' ? role == 'boss' : true", r#"`role == 'boss'` is false: role is "clerk""#),
        (
            "timestamp(bill.due) - now < duration('24h')",
            "`timestamp(bill.due) - now < duration('24h')` is false: timestamp(bill.due) - now is 105h",
        ),
        (
            "timestamp(bill.iban) < now",
            "`timestamp(bill.iban) < now` has no value, because a string is not the number, time, zone or boolean \
             that it should be: bill.iban is \"DE01\", now is 2030-05-15T15:00:00Z",
        ),
    ] {
        assert_eq!(condition(source).explain(&Call::new()).to_string(), explanation);
    }
}

#[test]
fn a_missing_fact_is_named() {
    let call = Call::new().with("invoice", r#""unread""#);
    let missing = |source| condition(source).explain(&call).missing;
    let invoice = MissingFact { kind: INVOICE, key: Some("unread".into()), key_source: "args.invoice".into() };
    for source in [
        "args.amount > 0 && args.amount <= bill.total",
        "args.invoice in facts.invoice",
        "facts.invoice[?args.invoice].total.orValue(0) > 1",
        "'x' in facts.vendor || bill.total > 1",
    ] {
        assert_eq!(missing(source).as_ref(), Some(&invoice), "{source}");
    }
    let any_vendor = MissingFact { kind: VENDOR, key: None, key_source: "".into() };
    assert_eq!(missing("facts.vendor.exists(key, key == 'a')"), Some(any_vendor));
    assert_eq!(missing("!(args.invoice in facts.invoice) && args.amount < 1"), None);
}

#[test]
fn every_clause_that_fails_can_be_listed() {
    let clauses = |source| -> Vec<_> {
        condition(source).explain_each(&Call::new()).into_iter().map(|each| each.clause).collect()
    };
    assert_eq!(
        clauses("args.memo == '' && (true && role == 'a') && tool == 'b'"),
        ["args.memo == ''", "role == 'a'", "tool == 'b'"]
    );
    assert_eq!(clauses("tool == 'pay' ? role == 'a' && tool == 'b' : true"), ["role == 'a'", "tool == 'b'"]);
    assert_eq!(clauses("bill.lines.all(l, l.price > 1 && l.price < 9)"), ["l.price > 1", "l.price < 9"]);
    assert_eq!(clauses("args.memo == '' ? role == 'a' : true"), ["args.memo == '' ? role == 'a' : true"]);
    let through_let = compile("fine && fine", &[("fine", "role == 'a' && tool == 'b'")], Expected::Boolean).unwrap();
    let through_let: Vec<_> = through_let.explain_each(&Call::new()).into_iter().map(|each| each.clause).collect();
    assert_eq!(through_let, ["role == 'a'", "tool == 'b'"]);
    assert!(clauses("true && tool == 'pay'").is_empty());
}

#[test]
fn values_are_short_and_inert_and_stay_out_of_the_summary() {
    let call = Call::new().with("iban", &format!(r#""\u001b[2J\n\u202e{}""#, "secret".repeat(9999)));
    let explanation = condition("args.iban == bill.iban").explain(&call);
    let value = &explanation.operands[0].value;
    assert!(value.starts_with(r#""\u{1b}[2J\n\u{202e}secret"#) && value.chars().count() == 201, "{value}");
    assert_eq!(explanation.summary(), "`args.iban == bill.iban` is false");
}
