use remit_shared::policy::ArgLimits;
use remit_shared::value::{ArgType, Place, Protected, Value};

use crate::Answer::{No, Unknown, Yes};
use crate::{NOWHERE, PROJECT, Probe, context, json, load};

#[test]
fn text_is_a_case_sensitive_glob() {
    Probe::new("text", r"[exact, 'a*z', 'v[0-9].{x,y}', 'star\*', 007, 1e3, no, on]")
        .expect(Yes, NOWHERE, &["exact", "az", "a/\n/z", "v1.y", "star*", "007", "1e3", "no", "on"])
        .expect(No, NOWHERE, &["Exact", "exact ", "a", "v1.z", "stars", "7", "1000", "false", "true", "*", ""]);
}

#[test]
fn a_glob_counts_characters_and_not_bytes() {
    Probe::new("text", "['caf?', 'x??', 'a[!b]', '[α-γé]']")
        .expect(Yes, NOWHERE, &["café", "x東京", "a🙂", "β", "é"])
        .expect(No, NOWHERE, &["xé", "δ", "è"]);
    Probe::new("path", "['**/.en?']").expect(Yes, PROJECT, &[".ené"]);
    Probe::new("email", "['zo?@a.test']").expect(Yes, NOWHERE, &["zoë@a.test"]);
    Probe::new("url", "['a.test/caf[!x]']").expect(Yes, NOWHERE, &["a.test/caf%C3%A9"]);
    Probe::new("command", "['rm caf?']").expect(Yes, PROJECT, &["rm café"]);
}

#[test]
fn choices_nest_and_may_be_empty_or_a_star() {
    Probe::new("text", "['a{b{c,{d,e}f},,g*}h', '{{x,y},*.z}{,1}']")
        .expect(Yes, NOWHERE, &["abch", "abdfh", "abefh", "ah", "agh", "ag12h", "x", "y1", "q.z1"])
        .expect(No, NOWHERE, &["abh", "abdh", "abcfh", "a1h", "xy", "q.y", "1", ""]);
}

#[test]
fn a_glob_may_be_as_long_as_its_limit() {
    let texts = [1024, 1023, 1025].map(|length| "é".repeat(length));
    Probe::new("text", &format!("['{}']", "?".repeat(1024))).expect(Yes, NOWHERE, &[&texts[0]]).expect(
        No,
        NOWHERE,
        &[&texts[1], &texts[2]],
    );
}

#[test]
fn a_scope_refuses_more_work_than_its_limit_and_a_role_does_not() {
    let globs: Vec<String> = (0..2000).map(|number| format!("x{number}?")).collect();
    let limits = serde_json::json!({"t": {"a": {"not_in": globs}}});
    let policy =
        load(&format!("tools: {{t: {{effect: read, args: {{a: {{type: text}}}}}}}}\nroles: {{r: {{args: {limits}}}}}"));
    let scope = policy.restore_scope(&json(&format!(r#"{{"args": {limits}}}"#)));
    let breach = |limits: &ArgLimits, bytes: usize| {
        let args = policy.tools[0].read(&json(&format!(r#"{{"a": "{}"}}"#, "y".repeat(bytes))), &NOWHERE);
        limits.breach("t", &policy.tools[0], &args, &context(NOWHERE)).map(|(_, breach)| breach.message)
    };
    assert_eq!(breach(&scope.args, 67_000), None);
    assert_eq!(breach(&scope.args, 68_000).unwrap(), "is too large to be compared with so many patterns");
    assert_eq!(breach(&policy.role("r").unwrap().args, 68_000), None);
}

#[test]
fn another_spelling_of_an_accent_is_unknown() {
    let (composed, decomposed) = ("K\u{f6}ln", "Ko\u{308}ln");
    for kind in ["text", "path"] {
        for (written, other) in [(composed, decomposed), (decomposed, composed)] {
            Probe::new(kind, &format!("['{written}']"))
                .expect(Yes, PROJECT, &[written])
                .expect(Unknown, PROJECT, &[other])
                .expect(No, PROJECT, &["Koln", "Ko\u{301}ln"]);
        }
    }
}

#[test]
fn two_stars_in_text_mean_one_whatever_else_the_glob_holds() {
    for pattern in ["['**/a']", "['**/[a]']"] {
        Probe::new("text", pattern).expect(Yes, NOWHERE, &["/a", "x/y/a"]).expect(No, NOWHERE, &["a"]);
    }
}

#[test]
fn an_email_ignores_case_and_how_its_domain_is_spelt() {
    Probe::new("email", "['*@Example.org', 'a@bücher.test']")
        .expect(Yes, NOWHERE, &["X+y@EXAMPLE.org", "x@ｅxample.org", "a@xn--bcher-kva.test"])
        .expect(No, NOWHERE, &["x@example.org.test", "x@sub.example.org"]);
}

#[test]
fn numbers_compare_by_value() {
    let judge = |spec, matcher, value| Probe::new(spec, matcher).judge(json(value), NOWHERE);
    assert_eq!(judge("money, max: 9", "[5]", r#""5.00""#), Yes);
    assert_eq!(judge("number", "{over: 5}", "5"), No);
    assert_eq!(judge("number", "{over: 5}", "5.0000000000000000001"), Yes);
    assert_eq!(judge("number", "{not: {under: 5}}", "5"), Yes);
    assert_eq!(judge("boolean", "true", "false"), No);
    assert_eq!(judge("any", "[5]", "5.0"), Yes);
    assert_eq!(judge("any", "true", r#""true""#), Yes);
    assert_eq!(judge("any", "{over: 5}", r#""9""#), Unknown);
    assert_eq!(judge("any", "{not: [a]}", r#"["a"]"#), Unknown);
}

#[test]
fn a_path_pattern_covers_all_beneath_it() {
    Probe::new("path", "[data/*, ~/.ssh, /etc/*.conf, ../lib, 'a/**/z']")
        .expect(
            Yes,
            PROJECT,
            &[
                "data/x",
                "./data//x/y",
                "src/../data/x",
                "/work/app/data/x",
                "../app/data/x",
                "~/.ssh",
                "/home/me/.ssh/id",
                "/../etc/a.conf",
                "/work/lib/x",
                "a/z",
                "a/b/c/z/d",
            ],
        )
        .expect(No, PROJECT, &["data", "database/x", "src/data/x", "data/../x", "~/.sshd", "/etc/x/a.conf", "a/b", "/"])
        .expect(Unknown, PROJECT, &["DATA/x", "/WORK/app/data/x", "~/.ſsh", "~root/x", "src/*", "dat[a]/x"]);
}

#[test]
fn a_pattern_belongs_to_the_session_and_a_value_to_the_call() {
    let place = Place { call_cwd: Some("data"), ..PROJECT };
    Probe::new("path", "data/*").expect(Yes, place, &["x"]).expect(No, place, &["../x"]);
    let odd = Place { session_cwd: Some("/w/[a]*/"), ..NOWHERE };
    Probe::new("path", "'.'").expect(Yes, odd, &["x"]).expect(No, odd, &["/w/a/x"]);
}

#[test]
fn a_pattern_may_start_from_each_of_the_places() {
    let places = json(r#"{"repository": ["/work", "/work/trees/wip", "/srv/fix/"], "temp": "/tmp"}"#);
    let place = Place { places: Some(&places), ..PROJECT };
    Probe::new("path", "[$repository, $temp/*]").expect(Yes, place, &["x", "../lib/x", "/srv/fix", "/tmp/a/b"]).expect(
        No,
        place,
        &["/srv", "/srv/fixes", "/tmp", "~/x"],
    );
    Probe::new("path", "$repository/.git").expect(Yes, place, &["/work/.git/config", "/work/trees/wip/.git"]).expect(
        No,
        place,
        &[".git", "/work/trees/.git"],
    );
    let each = json(r#"["/work/.git/a", "/work/trees/wip/.git"]"#);
    assert_eq!(Probe::new("path, list: true", "$repository/.git").judge(each, place), Yes);
}

#[test]
fn without_places_the_repository_is_the_sessions_folder_and_nothing_is_temporary() {
    Probe::new("path", "[$repository, $temp]").expect(Yes, PROJECT, &["x"]).expect(No, PROJECT, &["../x", "/tmp/x"]);
}

#[test]
fn a_path_that_cannot_be_placed_is_unknown_under_not_too() {
    for matcher in ["data/*", "{not: data/*}"] {
        Probe::new("path", matcher).expect(Unknown, NOWHERE, &["/srv/data/x", "../app/data/x", "~/x", "~/../x"]);
    }
    Probe::new("path", "[/etc, ~/x]").expect(Unknown, NOWHERE, &["x", "/tmp"]);
    Probe::new("path", "'**/.env'").expect(Yes, NOWHERE, &["../.env", "/a/.env/b"]).expect(No, NOWHERE, &["a/env"]);
}

#[test]
fn a_recursive_argument_meets_what_lies_beneath_it() {
    Probe::new("path, recursive: true", "[data/keys]")
        .expect(Yes, PROJECT, &["data/keys/a"])
        .expect(Unknown, PROJECT, &["data", ".", "..", "/"])
        .expect(No, PROJECT, &["src", "data/public", "/tmp"]);
}

#[test]
fn every_link_is_judged() {
    let links = json(r#"{"src/a": "/etc/a", "b": "src/b", "src/*": ["src/c"], "*": ["src", "x"], "src/[id]": []}"#);
    let place = Place { links: Some(&links), ..PROJECT };
    Probe::new("path", "[src]").expect(Yes, place, &["src/*", "src/[id]"]).expect(Unknown, place, &["src/a", "b", "*"]);
}

#[test]
fn a_path_reaches_the_gates_files() {
    let protected = Protected { paths: vec!["/work/state/".into()] };
    let links = json(r#"{"link": "/work/state/key"}"#);
    let place = Place { links: Some(&links), ..PROJECT };
    let reaches =
        |text, recursive| Value::from_known(ArgType::Path, text, &place).unwrap().reaches(&protected, recursive);
    for text in ["../state", "/WORK/State/key", "link", "/work/s*/key", "/**/key", "~me/state/key", "~me/../work/state"]
    {
        assert!(reaches(text, false), "{text}");
    }
    for text in ["/work", "/work/states", "state", "/work/a*/key", "~me/notes"] {
        assert!(!reaches(text, false), "{text}");
    }
    assert!(reaches("/work", true) && !reaches(".", true));
}

#[test]
fn a_url_pattern_is_a_host() {
    Probe::new("url", "[example.org, '*.corp.test', 127.0.0.1, '[::1]']")
        .expect(
            Yes,
            NOWHERE,
            &[
                "example.org",
                "HTTP://Example.ORG.:81/a b?c",
                "a.b.corp.test",
                "0x7f.1",
                "[::ffff:127.0.0.1]",
                "[0::1]:80",
            ],
        )
        .expect(No, NOWHERE, &["www.example.org", "corp.test", "x.test/.corp.test", "x.test?u=https://example.org"]);
}

#[test]
fn a_url_pattern_may_name_a_scheme_a_port_and_leading_segments() {
    Probe::new("url", "['https://a.test:443/org/*/api']")
        .expect(Yes, NOWHERE, &["a.test/org/x/api", "a.test/%6Frg/x/api/y?z", "a.test/b/../org/x/api"])
        .expect(No, NOWHERE, &["http://a.test:443/org/x/api", "a.test:8/org/x/api", "a.test/org/x/apis", "a.test/org"])
        .expect(
            Unknown,
            NOWHERE,
            &[
                "a.test/ORG/x/api",
                "a.test//org/x/api",
                "a.test/org;v/x/api",
                "a.test/org%2Fx/api",
                "a.test/org/x/api/..%2F..",
                "a.test/org/x/api/..;/y",
            ],
        );
}

#[test]
fn a_list_permits_with_every_item_and_prohibits_with_one() {
    let probe = Probe::new("text, list: true, optional: true", "[a]");
    let answers =
        [r#"["a","a"]"#, r#"["a","b"]"#, r#"["b"]"#, "null", "[1]"].map(|list| probe.judge(json(list), NOWHERE));
    assert_eq!(answers, [Yes, Unknown, No, Unknown, Unknown]);
}
