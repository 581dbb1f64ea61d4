//! Faults that are found at load.

use super::call::{BILL, compile};
use crate::expression::Expected;

/// Each case has an expression, the part of it that is pointed at, and a part of the message.
fn assert_refused(cases: &[(&str, &str, &str)]) {
    for (source, part, message) in cases {
        let Err(error) = compile(source, &[BILL], Expected::Boolean) else { panic!("{source} compiles") };
        assert_eq!((error.binding, source.get(error.span.clone())), (None, Some(*part)), "{source}: {error}");
        assert!(error.to_string().contains(message), "{source}: {error}");
    }
}

#[test]
fn a_name_that_nothing_declares_is_refused() {
    assert_refused(&[
        ("arg.amount > 1", "arg", "unknown variable `arg`; did you mean `args`?"),
        ("amount > 1", "amount", "did you mean `args.amount`?"),
        ("args.iban == EUR", "EUR", "put a string in quotes"),
        ("'é' == args.ibn", "ibn", "unknown argument `ibn`; did you mean `iban`?"),
        ("has(args.mem) || true", "mem", "`memo`"),
        ("args['ibn'] == ''", "'ibn'", "`iban`"),
        ("'ibn' in args", "'ibn'", "`iban`"),
        ("'a' in facts.vendr", "vendr", "unknown kind of fact `vendr`; did you mean `vendor`?"),
        ("args.iban.startswith('D')", "startswith", "did you mean `startsWith`?"),
        ("max(1, 2) > 1", "max", "did you mean `math.greatest`?"),
        ("abs(1) > 1", "abs", "did you mean `math.abs`?"),
        ("math.lest(1, 2) > 1", "lest", "did you mean `math.least`?"),
        ("[1].all(n, n > 0) && n > 0 // n", "n", "unknown variable `n`"),
    ]);
}

#[test]
fn a_field_is_checked_however_its_fact_was_reached() {
    for source in [
        "bill.totl > 1",
        "has(bill.totl)",
        "bill.?totl.hasValue()",
        "facts.invoice.A.totl > 1",
        "facts.invoice[?'A'].totl.hasValue()",
        "facts.invoice[?'A'].orValue({}).totl > 1",
        "facts.invoice[?'A'].optMap(one, one.totl).hasValue()",
        "(tool == '' ? null : bill).totl > 1",
        "([bill] + [facts.invoice.B])[0].totl > 1",
        "facts.invoice.exists(key, facts.invoice[key].totl > 1)",
        "facts.invoice.exists(key, one, one.totl > 1)",
        "facts.invoice.map(key, facts.invoice[key]).filter(one, true).all(one, one.totl > 1)",
        "cel.bind(all, facts.invoice, all['A'].totl > 1)",
    ] {
        assert_refused(&[(source, "totl", "the kind `invoice` has no field `totl`; did you mean `total`?")]);
    }
}

#[test]
fn what_can_never_work_is_refused() {
    assert_refused(&[
        ("(args.amount + 1) * 2", "(args.amount + 1) * 2", "this gives a number, where a boolean is needed"),
        ("1 != 2 ? 1 : -(3)", "1 != 2 ? 1 : -(3)", "this gives a number"),
        ("bill.?total", "bill.?total", "orValue"),
        ("true && now > '2030-01-01'", "now > '2030-01-01'", "`>` does not take a timestamp and a string"),
        ("0 < args.amount < 5", "0 < args.amount < 5", "`0 < x && x < 5`"),
        ("now.getDayOfWeek() != 'Sunday'", "now.getDayOfWeek() != 'Sunday'", "a number never equals a string"),
        ("bill.?iban != 'a'", "bill.?iban != 'a'", "orValue"),
        ("!(subject in [1, 2])", "subject in [1, 2]", "a string never equals a number"),
        ("size(args) && true", "size(args)", "where a boolean is needed"),
        ("now - 24 > now", "now - 24", "duration()"),
        ("now - now > duration('7d')", "'7d'", "'168h' for 7 days"),
        ("now > timestamp('15.5.2030')", "'15.5.2030'", "is not a time"),
        ("now.getHours('Europe/Berln') > 8", "'Europe/Berln'", "is not a time zone"),
        ("args.iban.matches('(')", "'('", "unclosed group"),
        ("args.iban.matches('(a{999}){999}')", "'(a{999}){999}'", "this pattern cannot be used"),
        ("args.iban.matches(args.memo)", "args.memo", "must be a literal"),
        ("has(facts.vendor)", "has(facts.vendor)", "write `KEY in facts.vendor`"),
        ("has(facts.vendor['a'])", "facts.vendor['a']", "`KEY in MAP`"),
        ("size(facts) > 0", "facts", "needs a kind"),
        ("args.iban.contains()", "contains", "give it 1 between its brackets, not 0"),
        ("contains(args.iban, 'a')", "contains", "is a method"),
        ("1e-29 > 0", "1e-29", "more than 28 digits"),
    ]);
}

#[test]
fn a_slip_in_the_syntax_is_named() {
    assert_refused(&[
        ("'é' == 'é' &&\n  args.iban = 'a'", "=", "write `==`"),
        ("true and false", "and", "write `&&`"),
        ("tool not in ['a']", "not", "`!(x in list)`"),
        ("tool == “pay”", "“", "straight quotes"),
        (r"tool.matches('\d')", r"'\d'", "raw string"),
        ("(true || false", "false", "ends too soon"),
        ("true &&", "&&", "ends too soon"),
        ("", "", "ends too soon"),
    ]);
}

#[test]
fn a_fault_in_a_let_says_which() {
    for (lets, message) in [
        ([("a", "1"), ("b", "args.ibn")], "`iban`"),
        ([("a", "1"), ("total", "total + 1")], "earlier `let`"),
        ([("a", "1"), ("a", "2")], "is taken"),
        ([("a", "1"), ("now", "2")], "is taken"),
        ([("a", "1"), ("free-bags", "2")], "cannot be a name"),
    ] {
        let error = compile("true", &lets, Expected::Boolean).unwrap_err();
        assert!(error.binding == Some(1) && error.to_string().contains(message), "{lets:?}: {error:?}");
    }
}
