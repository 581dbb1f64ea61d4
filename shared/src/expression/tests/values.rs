//! What expressions give, where CEL's own cases do not say.

use super::call::{BILL, Call, INVOICE, VENDOR, compile, condition};
use crate::expression::{EvalError, Expected, Reads, fact_key};
use crate::json::Json;

fn assert_true(sources: &[&str]) {
    for source in sources {
        assert_eq!(condition(source).holds(&Call::new()), Ok(true), "{source}");
    }
}

fn assert_errors(cases: &[(&str, EvalError)]) {
    for (source, error) in cases {
        let program = compile(source, &[BILL], Expected::Any).unwrap_or_else(|error| panic!("{source}: {error}"));
        assert_eq!(program.value(&Call::new()).err(), Some(*error), "{source}");
    }
}

#[test]
fn numbers_are_exact() {
    assert_true(&[
        "0.1 + 0.2 == 0.3",
        "0.1000000000000000000000000001 > 0.1 && -.5 == 0 - 0.5 && 1e2 == 100u && 0x10 == 16",
        "9007199254740993.0 != 9007199254740992.0",
        "sum(bill.lines.map(line, line.price)) == bill.total && [].sum() == 0",
        "7 / 2 == 3.5 && int(7 / 2) == 3 && -7.5 % 2 == -1.5 && 1 / 1048576 == 0.00000095367431640625",
        "2 / 3 == 0.666666666667 && 1000000 / 3 * 1.19 + 1000000 > 1396666",
        "0.0000000000000000000268435456 * 37252902984619140625.0 == 1",
        "0.1099511627776 * 0.9094947017729282379150390625 == 0.1",
        "string(2.50 * 4) == '10' && string(-0.0) == '0' && string(math.ceil(-0.5)) == '0'",
        "decimal('19.90') == 19.9 && math.round(2.345 * 100) / 100 == 2.35",
    ]);
}

#[test]
fn a_number_is_never_rounded_in_silence() {
    assert_errors(&[
        ("1e28 + 0.1", EvalError::Inexact),
        ("1e28 * 8", EvalError::Inexact),
        ("1e-15 * 1e-15", EvalError::Inexact),
        ("sum([7e28, 7e28])", EvalError::Inexact),
        ("1e-20 / 3", EvalError::Inexact),
        ("args.huge > 0", EvalError::Inexact),
        ("1 / 0", EvalError::DivisionByZero),
        ("1.5 % 0", EvalError::DivisionByZero),
        ("decimal('1,5')", EvalError::Unreadable),
    ]);
}

#[test]
fn money_is_a_number_however_it_came() {
    assert_true(&[
        "args.amount == 120.5 && args['amo' + 'unt'] == 120.5 && args.?amount.orValue(0) == 120.5",
        "sum(args.parts.map(part, part.amount)) == 0.3 && args.parts[0].?amount.value() == 0.1",
        "args.parts.filter(part, part.id == 'x')[0].amount == 0.1",
    ]);
    assert_eq!(condition("args.amount == [1, 2.5]").holds(&Call::new().with("amount", r#"["1", 2.5]"#)), Ok(true));
}

#[test]
fn facts_are_maps() {
    assert_true(&[
        "'A' in facts.invoice && !('B' in facts.invoice) && facts.invoice.A == bill",
        "facts.invoice[7.0].iban == 'DE07' && facts.invoice['7'].iban == 'DE07'",
        "size(facts.invoice) == 2 && facts.vendor == {} && facts.invoice.map(key, key) == ['7', 'A']",
        "facts.invoice.exists(key, invoice, key == 'A' && invoice.total == 120.5)",
        "facts.invoice[?'B'].total.orValue(0) == 0 && !has(facts.invoice[7].lines)",
        "tool == 'pay' && role == 'clerk' && subject == null && has(args.note) && !has(args.memo)",
    ]);
    assert_errors(&[
        ("facts.vendor.acme", EvalError::MissingFact { kind: VENDOR }),
        ("facts.invoice[7].lines", EvalError::MissingKey),
        ("facts.invoice[7].total > 0", EvalError::WrongType),
        ("!(['A'] in facts.invoice)", EvalError::WrongType),
        ("!(args.note in facts.invoice)", EvalError::WrongType),
    ]);
    let key = |json| fact_key(&Json::parse(json).unwrap());
    assert_eq!([key("7.0"), key("\"7\""), key("[7]")], [Some("7".into()), Some("7".into()), None]);
}

#[test]
fn times_without_an_offset_are_in_utc() {
    assert_true(&[
        "now == timestamp('2030-05-15T15:00:00') && now == timestamp('2030-05-15 17:00:00+02:00')",
        "timestamp(bill.due) - now == duration('105h') && timestamp('9999-12-31') > now",
        "now.getHours('Europe/Berlin') == 17 && timestamp('2030-01-15T15:00:00Z').getHours('Europe/Berlin') == 16",
        "duration('1h30m') == duration('1.5h') && int(timestamp('1969-12-31T23:59:59.5Z')) == -1",
    ]);
    assert_errors(&[
        ("timestamp('2030-02-' + '30')", EvalError::Unreadable),
        ("timestamp('2030-05-15T15:00' + '[Asia/Tokyo]')", EvalError::Unreadable),
        ("now.getHours(args.iban)", EvalError::Unreadable),
    ]);
}

#[test]
fn lists_and_strings_have_the_extensions() {
    assert_true(&[
        "[3, 1, 3, 2].distinct().sort() == [1, 2, 3] && [[1], 2, [[3]]].flatten() == [1, 2, [3]]",
        "[1, 2, 3].slice(1, 3).reverse() == [3, 2] && [1, 2].last().value() == 2 && ![].first().hasValue()",
        "sets.contains([1, 2], [2]) && !sets.contains([1], [1, 2]) && sets.equivalent([1, 2, 2], [2, 1])",
        "sets.intersects([1, 2], [2, 3]) && !sets.intersects([1], []) && !sets.equivalent([1], [1, 2])",
        "'añb'.split('') == ['a', 'ñ', 'b'] && 'abc'.split('', 2) == ['a', 'bc'] && ''.split('') == []",
        r"args.iban.matches(r'^\w\w[\d]{2}\b') && !'٣'.matches(r'\d') && 'é'.matches(r'^\W$')",
    ]);
    assert_errors(&[("[1, 'a'].sort()", EvalError::WrongType), ("math.least([])", EvalError::Empty)]);
}

#[test]
fn an_absent_subject_equals_nothing() {
    assert_true(&["subject == null && !(null != subject)", "subject == null || args.note == subject"]);
    for source in ["args.note == subject", "args.iban != subject", "subject in [args.note]", "[subject] == [null]"] {
        assert_errors(&[(source, EvalError::NoSubject)]);
    }
}

#[test]
fn a_let_is_evaluated_at_most_once_and_only_if_it_is_needed() {
    for (source, facts_read) in [("bill.total > 0 && bill.iban != '' && [1, 2].all(n, n < bill.total)", 1), ("true", 0)]
    {
        let call = Call::new();
        assert_eq!(condition(source).holds(&call), Ok(true));
        assert_eq!(call.facts_read.get(), facts_read);
    }
    let lets = [("big", "[5].exists(n, n > 4)")];
    assert_eq!(compile("[1].all(n, big && n == 1)", &lets, Expected::Boolean).unwrap().holds(&Call::new()), Ok(true));
}

#[test]
fn a_look_up_reads_one_fact_among_many() {
    let call = Call::new().with_vendors(10_000);
    assert_eq!(condition("facts.vendor['v77'].changed < '2031'").holds(&call), Ok(true));
    assert_eq!(call.facts_read.get(), 1);
    assert_eq!(condition("facts.vendor.all(key, facts.vendor[key].changed < '2031')").holds(&call), Ok(true));
    call.facts_read.set(0);
    assert_eq!(condition("[1, 2, 3].all(n, size(facts.vendor) == 10000)").holds(&call), Ok(true));
    assert_eq!(call.facts_read.get(), 10_000);
}

#[test]
fn a_program_says_what_it_reads() {
    let reads = condition("args.amount < bill.total && 'memo' in args").reads().clone();
    let arguments = ["invoice", "amount", "memo"].map(Into::into).into();
    assert_eq!(reads, Reads { arguments, kinds: vec![INVOICE], ..Reads::default() });
    for source in ["size(args) > 1 && args.iban == ''", "args[tool] == 1"] {
        assert!(condition(source).reads().all_arguments, "{source}");
    }
    let reads = compile("now.getHours() > 8 && subject != null", &[], Expected::Boolean).unwrap().reads().clone();
    assert_eq!(reads, Reads { now: true, subject: true, ..Reads::default() });
}
