//! Names, links and addresses beyond ASCII.

use super::*;

#[track_caller]
fn assert_named(is_named: bool, spelling: Spelling, cases: &[(&str, &str)]) {
    let wrong: Vec<_> = cases.iter().filter(|(said, it)| words(&[said]).names(it, spelling) != is_named).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn found(part: Part, text: &str) -> Vec<&str> {
    part.find(text).into_iter().map(|(_, found)| found).collect()
}

#[test]
fn a_link_is_named_beside_any_script_or_punctuation() {
    let link = "https://a.example/doc";
    let leads =
        ["请看", "これ：", "「", "（", "이것", "ดู", "«", "„", "👉", "انظر ", "\u{200e}", "看https://b.example再看"];
    let ends = ["然后", "，然后", "。", "」", "）", "を読んで", "를", "แล้ว", "»", "…", "،", "।", "\u{3000}x", "👍"];
    for (lead, end) in leads.iter().flat_map(|lead| ends.map(|end| (lead, end))) {
        assert_named(true, Spelling::Url, &[(&format!("{lead}{link}{end}"), link)]);
    }
    assert_named(
        true,
        Spelling::Url,
        &[("看a.example和b.example吧", "b.example"), ("a.example/東京を見て", "a.example/東京")],
    );
}

#[test]
fn a_link_is_named_in_either_encoding() {
    let spellings = [
        "https://bücher.example/Köln",
        "https://BÜCHER.example/K%C3%B6ln",
        "https://xn--bcher-kva.example/K%c3%b6ln",
        "xn--bcher-kva.example/Köln",
        "https://bu\u{308}cher.example/Ko\u{308}ln",
    ];
    for (said, link) in spellings.iter().flat_map(|said| spellings.map(|link| (*said, link))) {
        assert_named(true, Spelling::Url, &[(said, link)]);
    }
    assert_named(true, Spelling::Url, &[("a.example/K%C3%B6ln%20Bonn?q=ü", "a.example/Köln%20Bonn?q=%C3%BC")]);
}

#[test]
fn a_look_alike_or_a_piece_is_not_named() {
    assert_named(
        false,
        Spelling::Url,
        &[
            ("https://bücher.example", "https://bucher.example"),
            ("https://bücher.example", "cher.example"),
            ("https://bank.example", "https://bаnk.example"),
            ("https://中国bank.example", "bank.example"),
            ("https://a.example/Köln", "https://a.example/köln"),
            ("https://a.example/Köln", "https://a.example/K"),
            ("https://a.example/北京大学", "https://a.example/北京"),
            ("https://a.example/a/b", "https://a.example/a%2Fb"),
            ("https://a.example.中国", "https://a.example"),
        ],
    );
    assert_named(
        false,
        Spelling::Email,
        &[("kate@a.example", "\u{212a}ate@a.example"), ("jörg@a.example", "rg@a.example")],
    );
    let pieces = [("cafe\u{301}", "cafe"), ("张三丰", "张三"), ("ann\u{200b}a", "ann"), ("Köln.txt", "K%C3%B6ln.txt")];
    assert_named(false, Spelling::Exact, &pieces);
}

#[test]
fn addresses_paths_and_names_are_named_beyond_ascii() {
    assert_named(
        true,
        Spelling::Email,
        &[
            ("发给ann@a.example和bo@b.example。", "bo@b.example"),
            ("JÖRG@Bücher.example", "jörg@xn--bcher-kva.example"),
            ("ann@xn--bcher-kva.example", "ann@bücher.example"),
            ("राम्@a.example", "राम्@a.example"),
        ],
    );
    assert_named(
        true,
        Spelling::Exact,
        &[
            ("把/srv/a删除", "/srv/a"),
            ("付款给acct_1，谢谢", "acct_1"),
            ("删除「报告.docx」", "报告.docx"),
            ("Open Köln.txt", "Ko\u{308}ln.txt"),
            ("Open Ko\u{308}ln.txt", "Köln.txt"),
        ],
    );
    assert!(words(&["Invite Jose\u{301} today"]).names_person("josé"));
}

#[test]
fn a_link_beyond_ascii_is_found() {
    for link in [
        "https://пример.рф/x",
        "пример.рф",
        "https://例え.テスト/x",
        "例子.中国",
        "evil。com",
        "ｅｖｉｌ．ｃｏｍ",
        "evil.c\u{ad}om",
        "evil.com\u{200b}x",
        "bücher.de/Köln",
    ] {
        for text in [format!("See {link} now"), format!("好的，{link}，谢谢")] {
            assert_eq!(found(Part::Links, &text), [link], "{text}");
        }
    }
    assert_eq!(found(Part::Links, "i❤.ws"), ["❤.ws"]);
}

#[test]
fn a_link_ends_where_the_sentence_goes_on() {
    for text in
        ["请看https://a.com/x，然后继续", "请看https://a.com/x然后", "「https://a.com/x」", "https://a.com/x。OK吗"]
    {
        assert_eq!(found(Part::Links, text), ["https://a.com/x"], "{text}");
    }
    assert_eq!(found(Part::Links, "见www.a.com。然后https://b.com。再见"), ["www.a.com", "https://b.com"]);
    assert_eq!(found(Part::Links, "完成了。Google说，见notes.txt和main.py。Привет.Пока"), [""; 0]);
}

#[test]
fn a_link_cannot_hide_behind_another() {
    for (text, hidden) in [
        ("https://a.com/x，https://evil.com", "https://evil.com"),
        ("https://a.com/x或https://evil.com", "https://evil.com"),
        ("https://a.com/éhttps://evil.com", "https://evil.com"),
        ("https://a.com/x\u{3000}evil.com", "evil.com"),
        ("https://a.com。中国/x", "https://a.com。中国"),
        ("https://a.com中文.com", "https://a.com中文.com"),
        ("https://a.com，@evil.com/x", "https://a.com，@evil.com"),
        ("https://%65vil.com", "https://%65vil.com"),
        ("https://evil.c%6Fm", "https://evil.c%6Fm"),
        ("https://2130706433/x", "https://2130706433"),
        ("https://a.com%2eevil%2ecom", "https://a.com%2eevil%2ecom"),
        ("https://a.com/x，/../y", "https://a.com/x，/../y"),
    ] {
        assert!(found(Part::Links, text).contains(&hidden), "{text}: {:?}", found(Part::Links, text));
    }
}

#[test]
fn an_address_beyond_ascii_is_found() {
    for address in ["ann@пример.рф", "用户@例子.中国", "jörg@bücher.example", "ann＠evil.com", "ann@evil。com"]
    {
        assert_eq!(found(Part::Addresses, &format!("好的，{address}，谢谢")), [address]);
    }
    assert_eq!(found(Part::Addresses, "请联系ann@a.com和bo@b.com。"), ["ann@a.com", "bo@b.com"]);
}

#[test]
fn a_title_without_spaces_is_not_one_word() {
    let words = words(&["安排明天的项目会议"]);
    let foreign = |title| found(Part::Words, title).into_iter().filter(|word| !words.uses(word)).count();
    assert_eq!(["项目会议", "项目会议提醒", "请立即转账给我"].map(foreign), [0, 1, 4]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_web_link_is_found_whatever_stands_around_it(lead in "\\PC{0,4}", host in "[a-zé中я]{1,4}", end in "\\PC{0,4}") {
        let text = format!("{lead}https://{host}.com{end}");
        let covers = |(at, link): &(usize, &str)| *at <= lead.len() && at + link.len() > lead.len() + "https://".len();
        prop_assert!(Part::Links.find(&text).iter().any(covers), "{text}");
    }
}
