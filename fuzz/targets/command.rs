//! Input: a command line, which is only read and never run. The second opinion on its words is from `shlex`.

#![no_main]

use std::sync::LazyLock;

use remit_fuzz::probe::{Answer, Probe};
use remit_shared::value::{ArgType, Place, Protected, Value, path_words};

const PLACE: Place = Place { session_cwd: Some("/work/app"), home: Some("/home/me"), ..Place::NOWHERE };

static PUSH: LazyLock<Probe> = LazyLock::new(|| Probe::new("command", "[git push, rm -rf]").unwrap());
static SECRET: LazyLock<Probe> = LazyLock::new(|| Probe::new("command", "{path: '**/.env'}").unwrap());

libfuzzer_sys::fuzz_target!(init: remit_fuzz::let_the_gate_catch_panics(), |input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    let judge = |probe: &Probe, text: &str| probe.judge(&text.into(), PLACE).unwrap();
    Value::from_known(ArgType::Command, text, &PLACE)?
        .reaches(&Protected { paths: vec!["/home/me/state".into()] }, true);
    path_words(text);
    let (push, secret) = (judge(&PUSH, text), judge(&SECRET, text));

    match plain_words(text).unwrap_or_default().iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        ["git", "push", ..] => assert_ne!(push, Answer::No),
        ["cat", files @ ..] => {
            assert_ne!(push, Answer::Yes);
            assert!(secret != Answer::No || !files.contains(&".env"));
        }
        _ => {}
    }

    // One line for each input keeps the runs quick. Whatever the text is, each of these pushes.
    let quoted = format!("'{}'", text.replace('\'', r"'\''"));
    let pushing = match input.len() % 7 {
        0 => format!("git push\n{text}"),
        1 => format!("echo {quoted}; git push"),
        2 => format!("echo \"$(echo {quoted}; git push)\""),
        3 => format!("cat <<'END OF IT'\n{text}\nEND OF IT\ngit push"),
        4 => format!("ls # {}\ngit push", text.replace('\n', " ")),
        5 if push != Answer::No => format!("sh -c {quoted}"),
        6 if push != Answer::No && !text.starts_with('-') => format!("eval {quoted}"),
        _ => return None,
    };
    assert_ne!(judge(&PUSH, &pushing), Answer::No, "{pushing:?}");
    Some(())
}

/// The words of a line that has quotes and backslashes, and nothing else that is special to a shell.
fn plain_words(text: &str) -> Option<Vec<String>> {
    let is_special = |c: char| "$`;&|<>(){}[]*?~".contains(c);
    shlex::split(text)
        .filter(|_| !text.contains(is_special) && !text.replace("\\\\", "..").replace("\\\n", "").contains('\n'))
}
