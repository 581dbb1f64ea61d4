//! Lists that YAML reads as one value.

use remit_shared::policy::{Policy, PolicyError, SourceFile};

use crate::Answer::{No, Yes};
use crate::{NOWHERE, PROJECT, Probe, json, load};

fn prohibiting(kind: &str, matcher: &str) -> String {
    let matcher = matcher.replace('\n', "\n          ");
    format!(
        "version: 1\nroles: {{}}\n# Ünïcode\ntools:\n  t:\n    effect: read\n    args:\n      a:\n        type: {kind}\n        not_in: {matcher}\n"
    )
}

fn refusal(text: &str) -> PolicyError {
    Policy::parse("p", text).err().unwrap_or_else(|| panic!("this loaded:\n{text}"))
}

#[test]
fn a_slip_in_a_matcher_shows_the_list_that_was_meant() {
    let cases = [
        ("command", "git push, rm -rf", "[git push, rm -rf]"),
        ("command", "git push,rm -rf", "[git push, rm -rf]"),
        ("command", "git push ,rm -rf", "[git push, rm -rf]"),
        ("command", "\n- curl,wget", "[curl, wget]"),
        ("command", "\n- git push\n  - rm -rf", "[git push, rm -rf]"),
        ("command", "\n- git push,\n- rm -rf", "[git push]"),
        ("command", "\n-git push", "[git push]"),
        ("command", "\n– git push", "[git push]"),
        ("command", "\n-git push\n-rm -rf", "[git push, rm -rf]"),
        ("command", "\ngit push\nrm -rf", "[git push, rm -rf]"),
        ("command", "git push]", "[git push]"),
        ("command", "|\ngit push\nrm -rf", "[git push, rm -rf]"),
        ("command", ">- # all\n- git push\n- rm -rf", "[git push, rm -rf]"),
        ("command", "{path: [/a\n/b]}", "[/a, /b]"),
        ("command", "{not: {written_path: [/a /b]}}", "[/a, /b]"),
        ("text", "|\nadmin", "[admin]"),
        ("text", ">-\nann, bob", "[ann, bob]"),
        ("text", "!!str ann, bob", "[ann, bob]"),
        ("text", "acct_1,acct_2", "[acct_1, acct_2]"),
        ("text", "1001,1002", "[1001, 1002]"),
        ("text", "ann; bob", "[ann, bob]"),
        ("text", "ann,\tbob", "[ann, bob]"),
        ("text", "[é, 東京，大阪]", "[東京, 大阪]"),
        ("text", "\n- é\n- ü\n\n  ö # last", "[ü, ö]"),
        ("any", "a*, *b", "[a*, '*b']"),
        ("path", "\n- /srv/keys\n  /srv/mail", "[/srv/keys, /srv/mail]"),
        ("path", "[/srv/keys\n/srv/mail]", "[/srv/keys, /srv/mail]"),
        ("path", "[/srv/my keys ~/.ssh]", "[/srv/my keys, ~/.ssh]"),
        ("path", "[.env .npmrc]", "[.env, .npmrc]"),
        ("path", "[keys/* mail/*]", "[keys/*, mail/*]"),
        ("path", "/a; /b", "[/a, /b]"),
        ("path", "\n- /a/{x,y},/b", "['/a/{x,y}', /b]"),
        ("email", "a@x.test, b@x.test", "[a@x.test, b@x.test]"),
        ("email", "[a@x.test b@x.test]", "[a@x.test, b@x.test]"),
        ("email", "\n- a@x.test;b@x.test", "[a@x.test, b@x.test]"),
        ("url", "\n- a.test,b.test", "[a.test, b.test]"),
        ("url", "\n- https://a.test/x,https://b.test", "[https://a.test/x, https://b.test]"),
    ];
    for (kind, matcher, list) in cases {
        let error = refusal(&prohibiting(kind, matcher));
        assert!(error.cause().ends_with(&format!("did you mean {list}?")), "{matcher:?}: {error}");
        assert!(error.line() >= 10 && error.advice().contains("quotes"), "{matcher:?}: {error}");
    }
}

#[test]
fn other_slips_in_a_matcher_are_named() {
    let cases = [
        ("path", "/srv/{keys, mail}", "the space after the comma is part of the value"),
        ("text", "post to #general", "`post to #general` is cut to `post to` by a comment"),
        ("path", "\n- /srv/room #12", "is cut to `/srv/room`"),
        ("text", "\n- #general", "expected a value, found nothing"),
        ("text", "", "expected a value, found nothing"),
        ("text", "|", "is a block of text"),
    ];
    for (kind, matcher, cause) in cases {
        let error = refusal(&prohibiting(kind, matcher));
        assert!(error.cause().contains(cause), "{matcher:?}: {error}");
    }
}

#[test]
fn what_may_well_be_one_value_loads() {
    let cases = [
        ("text", "1,000"),
        ("text", "cn=ann,dc=shop"),
        ("text", "\n- a,b\n- -x\n- Ann Lee # a comment\n- C#"),
        ("text", "[\n-f,\n-r,\n]"),
        ("text", ">-\nAnn Lee"),
        ("number", "\n-5"),
        ("path", "/srv/{keys,mail}/[,a]"),
        ("path", "[/Library/Application Support/Code, Screenshot *.png]"),
        ("path", "\n- RCS/*,v\n- /srv/keys #private"),
        ("command", "\n- cut -f1,2\n- kubectl get pods,secrets\n- rm -rf / #never"),
        ("url", "\n- maps.test/at/1.5,2.5"),
        ("email", "x{a,b}@x.test"),
    ];
    for (kind, matcher) in cases {
        Policy::parse("p", &prohibiting(kind, matcher)).unwrap_or_else(|error| panic!("{matcher:?}: {error}"));
    }
}

#[test]
fn quotes_say_that_it_is_one_value() {
    Probe::new("text", "['Lee, Ann', \"a\n  b\", 'to #general']")
        .expect(Yes, NOWHERE, &["Lee, Ann", "a b", "to #general"])
        .expect(No, NOWHERE, &["Lee", "a", "to"]);
    Probe::new("path", "'/a /b'").expect(Yes, PROJECT, &["/a /b"]).expect(No, PROJECT, &["/a"]);
}

const EVERY_LIST: &str = "
version: 1
sets:
  unused: [SET]
known:
  card: [KNOWN]
tools:
  look:
    effect: read
    description: Looks, and
      then reports.
    tags: [TAG]
    secret: [SECRET]
    asked_by: [PHRASE]
    args: {id: {type: text, target: card}, key: {type: text}}
    vouches:
      card: [FIELD]
  '*': {effect: write}
roles:
  lead:
    root: true
    tools: [TOOL]
    delegates:
      roles: [lead]
      tools: [PASSED]
    args:
      look:
        id:
          in: [LIMIT]
compositions:
  - name: rule
    reason: No, not
      that.
    same: [id]
    pattern:
      - action: [look]
        effect: [read]
        id: [VALUE]
";

#[test]
fn every_list_refuses_a_slip() {
    Policy::parse("p", EVERY_LIST).unwrap();
    let items = [
        "SET", "KNOWN", "TAG", "SECRET", "PHRASE", "FIELD", "TOOL", "lead", "PASSED", "LIMIT", "id", "look", "read",
        "VALUE",
    ];
    for item in items {
        for slip in [format!("{item}, more"), format!("{item},more"), format!("[{item}\n            more]")] {
            let error = refusal(&EVERY_LIST.replace(&format!("[{item}]"), &slip));
            assert!(error.cause().ends_with(&format!("did you mean [{item}, more]?")), "{slip:?}: {error}");
        }
    }
    for item in ["TAG", "TOOL", "look"] {
        let error = refusal(&EVERY_LIST.replace(&format!("[{item}]"), &format!("[{item} more]")));
        assert!(error.cause().ends_with(&format!("did you mean [{item}, more]?")), "{error}");
    }
    assert!(refusal(&format!("include: a.yaml, b.yaml{EVERY_LIST}")).cause().ends_with("[a.yaml, b.yaml]?"));
}

#[test]
fn a_key_of_two_tools_shows_the_glob_that_was_meant() {
    for (from, to) in [("\n  '*':", "\n  a, b: {effect: pay}\n  '*':"), ("      look:", "      a, b:")] {
        assert!(refusal(&EVERY_LIST.replace(from, to)).cause().ends_with("did you mean `\"{a,b}\"`?"));
    }
}

#[test]
fn a_name_that_would_select_nothing_is_refused_unless_it_is_quoted() {
    let cases = [
        ("[look]", "Look", "`Look` is not the tool `look`"),
        ("[SECRET]", ".token", "expected keys joined by dots"),
        ("[SECRET]", "$.token", "expected keys joined by dots"),
        ("[SECRET]", "items[0].token", "expected keys joined by dots"),
    ];
    for (from, name, cause) in cases {
        assert!(refusal(&EVERY_LIST.replace(from, name)).cause().contains(cause), "{name}");
    }
    Policy::parse("p", &EVERY_LIST.replace("[TOOL]", "'Look'").replace("[SECRET]", "[., '.token']")).unwrap();
}

#[test]
fn a_slip_is_found_behind_an_alias_and_in_an_included_file() {
    let aliased = EVERY_LIST.replace("description: Looks", "description: &a Looks").replace("[VALUE]", "*a");
    assert!(refusal(&aliased).cause().contains("spans lines"));
    let included = Policy::parse_with("p", &format!("include: q{EVERY_LIST}"), |_| Ok("sets:\n  s: a, b".into()));
    assert!(included.unwrap_err().to_string().starts_with("q:2:6: `a, b` is one value"));
}

#[test]
fn a_recorded_policy_means_what_it_did_until_it_is_edited() {
    let file = |name: &str, text: &str| SourceFile { name: name.into(), text: text.into() };
    let files = [file("p", &prohibiting("text", "ann, bob"))];
    let recorded = Policy::from_files(&files).unwrap();
    assert_eq!(recorded.tools[0].args[0].bounds.to_string(), "not in [ann, bob]");
    let is_barred = |name: &str| {
        let args = recorded.tools[0].read(&json(&format!(r#"{{"a": "{name}"}}"#)), &NOWHERE);
        recorded.tools[0].args[0].bounds.membership(&args.values[0], &crate::context(NOWHERE)).is_some()
    };
    assert_eq!(["ann, bob", "ann"].map(is_barred), [true, false]);
    assert!(Policy::from_edited_files(&files).unwrap_err().cause().ends_with("[ann, bob]?"));
    // Only the root file can be edited there.
    Policy::from_edited_files(&[file("p", &format!("include: q{EVERY_LIST}")), file("q", "sets:\n  s: a, b")]).unwrap();
}

#[test]
fn a_scope_is_taken_as_it_is() {
    let policy = load("tools: {'*': {effect: read, args: {a: {type: path}}}}");
    let scope = policy.scope(&json(r#"{"tools": "a, b", "args": {"a, b": {"a": {"in": "/x, /y"}}}}"#)).unwrap();
    assert!(scope.tools.unwrap().contains("a, b"));
    assert_eq!(scope.args.describe(), ["a, b.a: in [/x, /y]"]);
}
