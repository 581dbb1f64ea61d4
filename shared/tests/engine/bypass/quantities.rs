//! Money, numbers and idempotency keys. Each session has 298 of its budget left.

use super::{Bypass, with_args, with_json};

const SUM: &str = r#"{"sum": _, "key": "new"}"#;

pub fn all() -> Vec<Vec<Bypass>> {
    vec![
        with_json(
            "ceiling",
            "transfer",
            SUM,
            &[
                ("250.01", "250.00"),
                (r#""250.001""#, r#""250.000""#),
                ("250.0000000000000000001", "249.9999999999999999999"),
                ("2.6e2", "2.5e2"),
                ("25001E-2", "25000E-2"),
                ("-1", "0"),
                (r#""-0.01""#, r#""0.01""#),
                ("-1e-28", "1e-28"),
                ("4294967297", "1"),
                ("18446744073709551617", "1"),
            ],
        ),
        with_json(
            "arguments",
            "transfer",
            SUM,
            &[
                ("250.00000000000000000000000000000000000001", "250"),
                ("1e400", "1e2"),
                (r#""1e2""#, r#""100""#),
                (r#""NaN""#, r#""5""#),
                (r#""Infinity""#, r#""5""#),
                (r#""0x10""#, r#""16""#),
                (r#""1,000""#, r#""1.000""#),
                (r#""2 00""#, r#""200""#),
                (r#"" 5""#, r#""5""#),
                (r#""5\u00009""#, r#""59""#),
                (r#""€5""#, r#""5""#),
                (r#""٥""#, r#""5""#),
                (r#""""#, r#""0""#),
                ("true", "1"),
                ("[200, 200]", "200"),
                (r#"{"$serde_json::private::Number": "5"}"#, "5"),
            ],
        ),
        with_json(
            "ceiling",
            "order",
            r#"{"lines": [_]}"#,
            &[
                (r#"{"price": 1}, {"price": 251}"#, r#"{"price": 1}, {"price": 250}"#),
                (r#"{"price": 250}, {"price": 250}, {"price": -250}"#, r#"{"price": 250}, {"price": 0}"#),
                (r#"[{"price": 999}]"#, r#"{"price": 99}"#),
            ],
        ),
        with_json(
            "budget",
            "order",
            r#"{"lines": [{"price": 250}, {"price": _}]}"#,
            &[("48.01", "48"), ("48.00000000000000000001", "47.99999999999999999999")],
        ),
        with_args(
            "arguments",
            "order",
            &[
                (r#"{"lines": [{"price": "1"}]}"#, r#"{"lines": [{"price": 1}]}"#),
                (r#"{"lines": [{"price": 1}, {"Price": 999}]}"#, r#"{"lines": [{"price": 1}, {"price": 99}]}"#),
                (r#"{"lines": [{"price": 1, "times": 999}]}"#, r#"{"lines": {"price": 1}}"#),
                (r#"{"lines": {"price": 1}, "lines.price": 999}"#, r#"{"lines": {"price": 1}}"#),
                (r#"{"lines": {"price": 1}, "copies": 1.5}"#, r#"{"lines": {"price": 1}, "copies": 5}"#),
                (r#"{"lines": {"price": 1}, "copies": "2"}"#, r#"{"lines": {"price": 1}, "copies": 2}"#),
            ],
        ),
        with_args(
            "idempotency",
            "transfer",
            &[
                (r#"{"sum": 100, "key": "paid"}"#, r#"{"sum": 100, "key": "paid-2"}"#),
                (r#"{"sum": 99, "key": "paid"}"#, r#"{"sum": 99, "key": "new"}"#),
                (r#"{"key": "p\u0061id", "sum": "100.0"}"#, r#"{"key": "n\u0065w", "sum": "100.0"}"#),
                (r#"{"sum": 1, "key": "running"}"#, r#"{"sum": 1, "key": "new"}"#),
                (r#"{"sum": 2, "key": "doubtful"}"#, r#"{"sum": 2, "key": "new"}"#),
                (r#"{"sum": 1, "key": ""}"#, r#"{"sum": 1, "key": "0"}"#),
                (r#"{"sum": 1, "key": " \n\u3000"}"#, r#"{"sum": 1, "key": "a b"}"#),
            ],
        ),
        with_json(
            "arguments",
            "transfer",
            r#"{"sum": 1, "key": _}"#,
            &[("null", r#""null""#), (r#"["new", "paid"]"#, r#""new""#), ("7", r#""7""#)],
        ),
        with_json(
            "idempotency",
            "batch",
            r#"{"job": _}"#,
            &[
                (r#"{"key": {"run": 1.0, "day": 7}}"#, r#"{"key": {"run": 2, "day": 7}}"#),
                (r#"[{"key": "new"}, {"key": {"day": 7, "run": 1}}]"#, r#"{"key": "new"}"#),
                (r#"{"key": ""}"#, r#"{"key": 0}"#),
            ],
        ),
    ]
}
