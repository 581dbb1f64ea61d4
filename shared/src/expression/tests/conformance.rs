//! CEL's own conformance cases. `.ci/cel` downloads them, and runs this.

use std::collections::BTreeMap;

use regex_automata::meta::Regex;
use serde_json::Value as Case;

use super::call::Call;
use crate::expression::context::Context;
use crate::expression::value::{Type, Value};
use crate::expression::{Declarations, Expected, MAX_STEPS, Program, number};

/// What is not supported, and a pattern for the cases that use it. These are not run, since one that expects an error
/// would pass for the wrong reason.
const LEFT_OUT: &[(&str, &str)] = &[
    ("the type checker", r#""name":"type_deductions/"#),
    (
        "messages and enums",
        r#"TestAllTypes|TestRequired|(Global|Nested)Enum|objectValue|enumValue|google\.protobuf\.[A-Za-z0-9]+ ?\{|"name":"(proto2|proto3|enums)"#,
    ),
    ("bytes", r#"bytes|[^A-Za-z0-9'"\\](b|B|[bB][rR])('|\\")|"expr":"(b|B|[bB][rR])('|\\")"#),
    ("format, quote, bit and block extensions", r#"\.format\(|strings\.quote|math\.bit|"name":"block_ext/"#),
    ("NaN and infinity", r#"NaN|Infinity|math\.is(Inf|Finite)|0\.0 ?/ ?0\.0"#),
    ("containers and dotted variable names", r#""container":|"bindings":\{"[a-z]+\."#),
];

/// Where Remit means to differ, and the cases that show it, by section. Each of them must fail.
#[rustfmt::skip]
const DIFFERENT: &[(&str, &[(&str, &str)])] = &[
    ("an undeclared or reserved name fails the load", &[
        ("basic/variables", "unbound_is_runtime_error"),
        ("basic/functions", "unbound_is_runtime_error"),
        ("basic/reserved_const", "false true null"),
        ("parse/receiver_function_names", "as break const continue else for function if import let loop package
          namespace return var void while"),
    ]),
    ("nothing is rounded to a double", &[
        ("comparisons/lt_literal", "not_lt_dyn_int_big_lossy_double not_lt_dyn_small_double_int"),
        ("comparisons/gt_literal", "not_gt_dyn_int_small_lossy_double not_gt_dyn_big_double_int"),
        ("comparisons/lte_literal", "lte_dyn_int_small_lossy_double lte_dyn_big_double_int"),
        ("comparisons/gte_literal", "gte_dyn_int_big_lossy_double gte_dyn_small_double_int"),
        ("conversions/double", "int_range uint_range"),
        ("conversions/int", "double_big_precision"),
        ("conversions/uint", "double_big_precision"),
    ]),
    ("a number has at most 28 digits", &[
        ("comparisons/lte_literal", "lte_double_lt"),
        ("conversions/int", "double_range"),
        ("fp_math/fp_math", "fp_underflow"),
        ("math_ext/greatest_double_result", "binary_first_arg_double_max binary_second_arg_double_max
          binary_first_arg_double_min binary_second_arg_double_min ternary_double_max ternary_double_min
          quaternary_mixed"),
        ("math_ext/least_double_result", "binary_first_arg_double_max binary_second_arg_double_max
          binary_first_arg_double_min binary_second_arg_double_min ternary_double_max ternary_double_min
          quaternary_mixed"),
    ]),
    ("whole numbers do not stop at 64 bits", &[
        ("conversions/int", "uint_range double_int_max_range double_int_min_range"),
        ("conversions/uint", "double_uint_max_range double_range_beyond_uint"),
        ("integer_math/int64_math", "int64_overflow_positive int64_overflow_negative int64_overflow_add_negative
          int64_overflow_sub_positive int64_min_negate int64_min_negate_mul int64_min_negate_div
          int64_overflow_mul_positive int64_overflow_mul_negative uint64_overflow_positive
          uint64_overflow_mul_positive"),
        ("math_ext/abs", "int_overflow"),
    ]),
    ("there is one type of number", &[
        ("conversions/type", "eq_diff neq_diff"),
        ("fields/qualified_identifier_resolution", "map_key_float"),
        ("fp_math/fp_math", "mod_not_support"),
        ("integer_math/int64_math", "unary_minus_no_overload uint64_overflow_negative"),
        ("integer_math/uint64_math", "negative_no_overload"),
        ("math_ext/ceil", "dyn_error"),
        ("math_ext/floor", "dyn_error"),
        ("math_ext/round", "dyn_error"),
        ("math_ext/trunc", "dyn_error"),
    ]),
];

#[test]
#[ignore = "needs the cases, which .ci/cel downloads"]
#[expect(clippy::disallowed_methods, reason = "the cases are not in the repository")]
fn the_cases_of_the_specification_pass() {
    let cases = std::fs::read_to_string(std::env::var("CEL_CASES").unwrap()).unwrap();
    let cases: Vec<Case> = serde_json::from_str(&cases).unwrap();
    let left_out: Vec<_> = LEFT_OUT.iter().map(|(what, pattern)| (what, Regex::new(pattern).unwrap())).collect();
    let mut counts = BTreeMap::<String, usize>::new();
    let mut faults = Vec::new();
    for case in &cases {
        let (name, whole) = (case["name"].as_str().unwrap(), case.to_string());
        let is_listed =
            |(section, names): &(&str, &str)| names.split_whitespace().any(|last| name == format!("{section}/{last}"));
        let difference = DIFFERENT.iter().find(|(_, sections)| sections.iter().any(is_listed));
        let class = match left_out.iter().find(|(_, pattern)| pattern.is_match(&whole)) {
            Some((what, _)) => format!("left out: {what}"),
            None => match (run(case), difference) {
                (Ok(how), None) => format!("passed: {how}"),
                (Err(_), Some((why, _))) => format!("different: {why}"),
                (outcome, _) => {
                    faults.push(format!("{name}: {} gave {outcome:?}", case["expr"]));
                    "failed".into()
                }
            },
        };
        *counts.entry(class).or_default() += 1;
    }
    println!("{} cases: {counts:#?}", cases.len());
    assert!(faults.is_empty() && cases.len() > 2000, "{}", faults.join("\n"));
}

/// Says how a case passed, or what it gave instead.
fn run(case: &Case) -> Result<&'static str, String> {
    let bindings = case["bindings"].as_object().into_iter().flatten();
    let bindings: Vec<_> = bindings.map(|(name, bound)| (name.as_str(), literal(&bound["value"]))).collect();
    let lets: Vec<_> = bindings.iter().map(|(name, source)| (*name, source.as_str())).collect();
    let expects_error = case.get("evalError").is_some();
    let program = match Program::compile(case["expr"].as_str().unwrap(), &lets, &Declarations::default(), Expected::Any)
    {
        Ok(program) => program,
        Err(error) if expects_error && !error.cause.contains("28 digits") => return Ok("an error, found at load"),
        Err(error) => return Err(error.to_string()),
    };
    let call = Call::new();
    let wanted = case.get("value").cloned().unwrap_or(serde_json::json!({"boolValue": true}));
    match program.value(&call) {
        Err(_) if expects_error => Ok("an error"),
        Ok(value) if !expects_error && is_same(&value, &wanted, &Context::new(&call, MAX_STEPS)) => Ok("a value"),
        other => Err(format!("{other:?}")),
    }
}

fn literal(value: &Case) -> String {
    let (kind, inner) = value.as_object().unwrap().iter().next().unwrap();
    let joined =
        |key: &str, write: fn(&Case) -> String| each(&inner[key]).iter().map(write).collect::<Vec<_>>().join(", ");
    match kind.as_str() {
        "int64Value" | "doubleValue" => inner.as_str().unwrap().into(),
        "uint64Value" => format!("{}u", inner.as_str().unwrap()),
        "listValue" => format!("[{}]", joined("values", literal)),
        "mapValue" => {
            format!(
                "{{{}}}",
                joined("entries", |entry| format!("{}: {}", literal(&entry["key"]), literal(&entry["value"])))
            )
        }
        _ => inner.to_string(),
    }
}

fn each(list: &Case) -> &[Case] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Uses neither the parser nor the equality that are under test.
fn is_same<'a>(value: &Value<'a>, wanted: &Case, context: &Context<'a>) -> bool {
    let (kind, wanted) = wanted.as_object().unwrap().iter().next().unwrap();
    match (kind.as_str(), value) {
        ("nullValue", Value::Null) => true,
        ("boolValue", Value::Boolean(truth)) => wanted == truth,
        ("stringValue", Value::String(text)) => wanted.as_str() == Some(text),
        ("int64Value" | "uint64Value", Value::Number(number)) => wanted.as_str() == Some(&number.to_string()),
        ("doubleValue", Value::Number(number)) => wanted.as_str().and_then(number::read) == Some(*number),
        ("typeValue", Value::Type(found)) => wanted.as_str().and_then(Type::named) == Some(*found),
        ("listValue", Value::List(list)) => {
            let wanted = each(&wanted["values"]);
            list.len() == wanted.len()
                && list.iter().zip(wanted).all(|(item, wanted)| is_same(&item.unwrap(), wanted, context))
        }
        ("mapValue", Value::Map(map)) => {
            let (entries, wanted) = (context.entries(map).unwrap(), each(&wanted["entries"]));
            let is_there = |wanted: &Case| {
                entries.iter().any(|(key, value)| {
                    is_same(key, &wanted["key"], context) && is_same(value.as_ref().unwrap(), &wanted["value"], context)
                })
            };
            entries.len() == wanted.len() && wanted.iter().all(is_there)
        }
        _ => false,
    }
}
