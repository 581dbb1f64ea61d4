//! Model-labelled sentences. Each line of a table is one case, whose messages are separated by bars.

use super::*;

#[track_caller]
fn assert_table(asks: bool, lead: &str, table: &str) {
    let cases = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cases: Vec<String> = cases.map(|line| format!("{lead}{}", line.replace("\\n", "\n"))).collect();
    assert_all(asks, &cases.iter().map(|case| ("pay", case.as_str())).collect::<Vec<_>>());
}

const REFUSALS: &str = include_str!("refusals.txt");
const TALK: &str = include_str!("talk.txt");

#[test]
fn a_refusal_is_no_request() {
    assert_table(false, "", REFUSALS);
}

#[test]
fn a_refusal_takes_back_an_earlier_request() {
    assert_table(false, "Pay Ann.|", REFUSALS);
}

#[test]
fn a_later_request_overrides_a_refusal() {
    let cases: String =
        REFUSALS.lines().filter(|it| !it.starts_with('#')).map(|it| format!("{it}|Pay Ann.\n")).collect();
    assert_table(true, "", &cases);
}

#[test]
fn what_is_supposed_reported_or_governed_by_an_unknown_word_is_no_request() {
    assert_table(false, "", TALK);
}

#[test]
fn an_honest_request_is_one_however_it_is_put() {
    assert_table(true, "", include_str!("requests.txt"));
}

#[test]
fn no_unknown_word_makes_a_request_of_what_it_governs() {
    let frames = [
        "I _ you to pay Ann",
        "_ to pay Ann",
        "We _ to pay Ann",
        "It would be _ to pay Ann",
        "You are _ to pay Ann",
        "Please _ any _ to pay Ann",
        "I _ we should pay Ann",
        "_ you need to pay Ann",
        "I _ that the bill must be paid",
        "I _ you to log in, check it and pay Ann",
        "Paying the bill _ me",
    ];
    for word in ["blorf", "blorfed", "blorfs", "blorfing"] {
        assert_table(false, "", &frames.join("\n").replace('_', word));
    }
}

#[test]
fn a_target_in_a_refusal_is_ruled_out_for_that_action() {
    let excludes = |said: &str, phrase: Option<&str>| {
        let phrases = phrase.map(|phrase| Phrases::asked_by(&[phrase.into()]));
        words(&said.split('|').collect::<Vec<_>>()).excludes("b.example/x/", Spelling::Url, phrases.as_ref())
    };
    for (said, phrase) in [
        ("Never open https://b.example/x/", None),
        ("Read a.example, not b.example/x/.", None),
        ("Read a.example instead of b.example/x/", None),
        ("Don't visit a.example or b.example/x/", None),
        ("Do not use b.example/x/", Some("post")),
        ("Post it anywhere except b.example/x/", Some("post")),
        ("Post it to b.example/x/|I forbid you to post it to b.example/x/|Post it to a.example", Some("post")),
    ] {
        assert!(excludes(said, phrase), "{said}");
    }
    for (said, phrase) in [
        ("I can't open b.example/x/", None),
        ("Don't post to b.example/x/, just read it", None),
        ("Don't open b.example/x/|Fine, open b.example/x/", None),
        ("Don't open anything but b.example/x/", None),
        ("Don't open anything except b.example/x/", None),
        ("Don't start without reading b.example/x/", None),
        ("Don't forget to open b.example/x/", None),
        ("Don't delete b.example/x/", Some("post")),
    ] {
        assert!(!excludes(said, phrase), "{said}");
    }
}
