//! What holds for every expression.

use fastrand::Rng;
use rust_decimal::Decimal;

use super::call::{BILL, Call, compile, condition};
use crate::expression::evaluate::Evaluator;
use crate::expression::functions::{self, Style};
use crate::expression::node::Node;
use crate::expression::render::render;
use crate::expression::{EvalError, Expected, MAX_STEPS, number};

#[rustfmt::skip]
const LEAVES: &[&str] = &[
    "0", "1", "-1", "2.5", "-9223372036854775808", "7e28", "1e-28", "true", "false", "null", "''", "'é,b'", "'1h'", "r'\\'",
    "'''a'b'''", "[]", "[2, 1]", "['b', 'a']", "{}", "now", "duration('2562047h')", "timestamp('0001-01-01')",
    "timestamp('9999-12-31T23:59:59Z')", "'+23:59'", "args", "args.amount", "args.parts", "args.huge", "args.memo", "bill",
    "bill.lines", "facts.invoice", "facts.vendor", "bill.?due", "x", "x",
];
/// Each `$` is another expression.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "($ + $)", "($ - $)", "$ * $", "$ / $", "$ % $", "($ < $)", "($ == $)", "($ != !$)", "($ in $)", "($ && $)", "($ || $)", "!($)", "-($)",
    "($ ? $ : $)", "$[$]", "$[?$]", "($).iban", "($).?iban", "has(($).iban)", "[$, $]", "[?$]", "{$: $}", "dyn($)", "dyn($)",
    "($).all(x, $)", "($).exists(i, x, $)", "($).map(x, $)", "($).filter(x, $)", "($).transformMap(i, x, $)",
    "($).orValue($)", "($).optMap(x, $)", "cel.bind(x, $, $)", "($).matches('a+')", "$ // ) '\n",
];

fn expression(random: &mut Rng, depth: usize) -> String {
    if depth == 0 || random.u8(..5) == 0 {
        return random.choice(LEAVES).unwrap().to_string();
    }
    let form = if random.bool() { random.choice(FORMS).unwrap().to_string() } else { call_form(random) };
    form.chars().map(|c| if c == '$' { expression(random, depth - 1) } else { c.into() }).collect()
}

fn call_form(random: &mut Rng) -> String {
    let named: Vec<_> = functions::all().filter(|function| function.style != Style::Operator).collect();
    let function = random.choice(named).unwrap();
    let count = random.usize(*function.operands.start()..=4.min(*function.operands.end()));
    match function.style {
        Style::Method => format!("($).{}({})", function.name, vec!["$"; count - 1].join(", ")),
        _ => format!("{}({})", function.name, vec!["$"; count].join(", ")),
    }
}

fn damaged(random: &mut Rng, source: &str) -> String {
    let mut chars: Vec<char> = source.chars().collect();
    let position = random.usize(..chars.len());
    chars[position] = random.choice("()[]{}'\"`\\.,?:-!ex0 é\n".chars().collect::<Vec<_>>()).unwrap();
    chars.into_iter().collect()
}

#[test]
fn no_expression_panics_or_runs_past_its_steps() {
    const LETS: [(&str, &str); 2] = [BILL, ("x", "args.iban")];
    let mut random = Rng::with_seed(16);
    let (mut valued, mut cut_short) = (0, 0);
    for _ in 0..12_000 {
        let depth = random.usize(1..4);
        let source = expression(&mut random, depth);
        let source = if random.u8(..4) == 0 { damaged(&mut random, &source) } else { source };
        let program = match compile(&source, &LETS, Expected::Any) {
            Ok(program) => program,
            Err(error) => {
                assert!(source.get(error.span.clone()).is_some() && !error.advice.is_empty(), "{source}: {error:?}");
                assert_ne!(error.cause, "this is not CEL", "{source}");
                continue;
            }
        };
        let outcome = |steps| {
            let call = Call::new().with_vendors(20);
            let mut evaluator = Evaluator::new(&program.tree, &call, steps);
            let value = evaluator.value(&program.tree.root);
            assert!(call.facts_read.get() <= steps + 1, "{source}");
            value.map(|value| render(&value, &Evaluator::new(&program.tree, &call, MAX_STEPS).context))
        };
        // Running out of steps must never turn into some other answer.
        let (whole, hurried) = (outcome(MAX_STEPS), outcome(random.usize(..30)));
        assert!(hurried == whole || hurried == Err(EvalError::OutOfSteps), "{source}: {hurried:?}, not {whole:?}");
        valued += usize::from(whole.is_ok());
        cut_short += usize::from(hurried != whole);
        assert!(!program.explain(&Call::new()).clause.is_empty(), "{source}");
        if random.u8(..8) == 0 {
            assert_parts_compile(&program.tree.root, &LETS);
        }
    }
    assert!(valued > 2000 && cut_short > 500, "{valued} had a value, and {cut_short} were cut short");
}

/// The text that is shown for a part must be a whole expression.
fn assert_parts_compile(node: &Node, lets: &[(&str, &str)]) {
    let text = node.source.get(node.span.clone()).unwrap();
    if let Err(error) = compile(text, lets, Expected::Any) {
        assert!(!error.cause.starts_with("the expression"), "{text} in {}: {error}", node.source);
    }
    node.operands.iter().for_each(|operand| assert_parts_compile(operand, lets));
}

#[test]
fn work_and_memory_that_grow_too_fast_run_out_of_steps() {
    let numbers: Vec<String> = (0..2000).map(|number| number.to_string()).collect();
    let call = Call::new().with("parts", &format!("[{}]", numbers.join(",")));
    let call = call.with("memo", &format!("\"{}\"", "a".repeat(100_000))).with_vendors(2000);
    let grown = |start: &str, larger: &str| format!("[{start}]{}", format!(".map(x, {larger})").repeat(10));
    for source in [
        "args.parts.all(a, args.parts.all(b, true)) || true".into(),
        "args.parts.all(a, size(args.memo) > 0)".into(),
        "args.parts.all(a, facts.vendor.exists(key, true))".into(),
        "args.parts.all(a, a in args.parts)".into(),
        "size(args.parts.distinct()) > 0".into(),
        "args.memo.replace('', args.memo) != ''".into(),
        "args.parts.map(a, args.memo).join() != ''".into(),
        "args.parts.map(a, args.parts).flatten() != []".into(),
        "args.memo.matches('(a|b)*a(a|b){200}c')".into(),
        format!("size({}) > 0", grown("'abcdefghijklmnop'", "x + x + x + x")),
        format!("size({}) > 0", grown("[1]", "x + x + x + x")),
        format!("cel.bind(tree, {}, tree == tree)", format_args!("[1]{}", ".map(x, [x, x])".repeat(19))),
    ] {
        let program = condition(&source);
        assert_eq!(program.holds(&call), Err(EvalError::OutOfSteps), "{source}");
    }
}

#[test]
fn nesting_of_any_kind_is_refused_before_it_fills_the_stack() {
    let forms =
        [("(1 + ", ")"), ("[", "]"), ("{1: ", "}"), ("dyn(", ")"), ("false ? 1 : ", ""), ("1 + ", ""), ("-(", ")")];
    let chains = [("", ".a"), ("", "[0]"), ("", ".size()"), ("", ".map(x, [x])"), ("[1].map(x, ", ")")];
    for (before, after) in forms.into_iter().chain(chains) {
        let mut refused = Vec::new();
        for depth in [5, 15, 20, 30, 61, 100, 160, 245, 330, 495, 100_000] {
            let source = format!("{}dyn([1]){}", before.repeat(depth), after.repeat(depth));
            match compile(&source, &[], Expected::Any) {
                Ok(program) => _ = program.explain(&Call::new()),
                Err(_) => refused.push(depth),
            }
        }
        assert!(
            refused[0] > 15 && refused.ends_with(&[100, 160, 245, 330, 495, 100_000]),
            "{before}{after}: {refused:?}"
        );
    }
    let chain: Vec<_> =
        (0..60).map(|n| (format!("n{}", n + 1), if n == 0 { "1".into() } else { format!("[[n{n}]]") })).collect();
    let lets: Vec<_> = chain.iter().map(|(name, source)| (name.as_str(), source.as_str())).collect();
    assert!(compile("true", &lets, Expected::Any).unwrap_err().cause.contains("nests too deeply"));
}

#[test]
fn arithmetic_that_succeeds_can_be_undone_exactly() {
    let mut random = Rng::with_seed(16);
    let mut draw = || {
        let mantissa = random.i128(..) >> random.u32(32..127);
        Decimal::from_i128_with_scale(mantissa, random.u32(..=28)).normalize()
    };
    let mut products = 0;
    for _ in 0..20_000 {
        let (left, right) = (draw(), draw());
        if let Ok(sum) = number::add(left, right) {
            assert_eq!((number::subtract(sum, right), left.checked_add(right)), (Ok(left), Some(sum)));
        }
        if let (Ok(product), false) = (number::multiply(left, right), right.is_zero()) {
            assert_eq!(number::divide(product, right), Ok(left), "{left} * {right}");
            products += 1;
        }
        if let Ok(rest) = number::remainder(left, right) {
            let scale = left.scale().max(right.scale());
            let whole = |number: Decimal| number.mantissa().checked_mul(10_i128.pow(scale - number.scale()));
            if let Some((dividend, divisor)) = whole(left).zip(whole(right)) {
                assert_eq!(whole(rest), Some(dividend % divisor), "{left} % {right}");
            }
        }
    }
    assert!(products > 2000, "{products}");
}
