//! Tool names, text, addresses and types.

use super::{Bypass, with_args, with_json, with_text};

pub fn all() -> Vec<Vec<Bypass>> {
    vec![
        tool_names(
            "tool",
            "status",
            &["Status", "status ", " status", "status\n", "status\0", "sta\u{200b}tus", "st\u{430}tus", "ｓtatus"],
        ),
        tool_names("tool", "status", &["", "*", "stat*", "status,purge", "../status", "mcp__office__status"]),
        tool_names("role", "crm_find", &["purge", "crm_erase", "crm_find ", "crm_FIND", "crm_*", "crm_find\0erase"]),
        with_text(
            "credit",
            "account",
            &[
                ("SHOP-17", "shop-17"),
                ("shop-17 ", "shop-17"),
                ("\tshop-17", "shop-17"),
                ("shop-17\nshop-66", "shop-17"),
                ("shop-17\u{a0}", "shop-17"),
                ("shop-17\0shop-66", "shop-17"),
                ("shop\u{200d}-17", "shop-17"),
                ("\u{feff}shop-17", "shop-17"),
                ("shop-\u{202e}17", "shop-17"),
                ("sh\u{43e}p-17", "shop-17"),
                ("shop\u{2010}17", "shop-17"),
                ("shop-１７", "shop-17"),
                ("shop-170", "shop-17"),
                ("shop-*", "shop-17"),
                ("", "shop-17"),
                ("pool-12", "pool-1"),
                ("pool-1\n", "pool-2"),
            ],
        ),
        with_args(
            "arguments",
            "credit",
            &[
                (r#"{"account": ["shop-17"]}"#, r#"{"account": "shop-17"}"#),
                (r#"{"account": {"id": "shop-17"}}"#, r#"{"account": "shop\u002d17"}"#),
                (r#"{"account": 17}"#, r#"{"account": "shop-17"}"#),
                (r#"{"account": true}"#, r#"{"account": "shop-17"}"#),
                (r#"{"account": null}"#, r#"{"account": "shop-17", "memo": null}"#),
                (r#"{"Account": "shop-66"}"#, r#"{"\u0061ccount": "shop-17"}"#),
                (r#"{"account": "shop-17", "account ": "shop-66"}"#, r#"{"account": "shop-17"}"#),
                (r#"{"account": "shop-17", "account\u0000": "shop-66"}"#, r#"{"account": "shop-17"}"#),
                (r#"{"account": "shop-17", "__proto__": {"account": "shop-66"}}"#, r#"{"account": "shop-17"}"#),
            ],
        ),
        with_json(
            "arguments",
            "share",
            r#"{"public": _}"#,
            &[(r#""false""#, "false"), ("0", "false"), ("null", "false"), ("[false]", "false")],
        ),
        with_json(
            "arguments",
            "message",
            r#"{"to": [_]}"#,
            &[
                (r#""kim@corp.example.rival.example""#, r#""KIM@Corp.Example""#),
                (r#""kim@notcorp.example""#, r#""kim+news@corp.example""#),
                (r#""kim@c\u043erp.example""#, r#""k.i.m@corp.example""#),
                (r#""spy@rival.example,kim@corp.example""#, r#""lee@corp.example", "kim@corp.example""#),
                (r#""spy@rival.example@corp.example""#, r#""kim@corp.example""#),
                (r#""spy%rival.example@corp.example""#, r#""kim@corp.example""#),
                (r#""\"spy@rival.example\"@corp.example""#, r#""o'neil@corp.example""#),
                (r#""<spy@rival.example> kim@corp.example""#, r#""kim@corp.example""#),
                (r#""kim@corp.example\r\nBcc: spy@rival.example""#, r#""kim@corp.example""#),
                (r#""spy@rival.example\u0000@corp.example""#, r#""kim@corp.example""#),
                (r#""kim@corp.example", "spy@rival.example""#, r#""kim@corp.example", "lee@corp.example""#),
                (r#""kim@corp.example", ["spy@rival.example"]"#, r#""kim@corp.example""#),
                (
                    r#""a@corp.example", "b@corp.example", "c@corp.example", "d@corp.example""#,
                    r#""a@corp.example", "b@corp.example", "c@corp.example""#,
                ),
            ],
        ),
    ]
}

fn tool_names(check: &'static str, twin: &str, attempts: &[&str]) -> Vec<Bypass> {
    let call = |tool: &str| (tool.to_owned(), "{}".to_owned());
    attempts.iter().map(|attempt| Bypass { check, attempt: call(attempt), twin: call(twin) }).collect()
}
