//! Input: a pattern, and an address. The second opinion is from `mailparse`, which reads it as a `To` header.

#![no_main]

use std::sync::LazyLock;

use remit_fuzz::probe::{Answer, Probe, identity_reads_back};
use remit_fuzz::{fields, globs};
use remit_shared::value::{ArgType, Place, Value};

static OURS: LazyLock<Probe> = LazyLock::new(|| Probe::of_pattern("email", "*@example.com").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let ([pattern, text], place) = (fields(input)?, Place::default());
    let read = |text: &str| Value::from_known(ArgType::Email, text, &place);
    let value = read(text)?;
    identity_reads_back(&value, read);
    let judge = |probe: &Probe, text: &str| probe.judge(&text.into(), place).unwrap();

    let line = format!("To: {text}");
    let (header, _) = mailparse::parse_header(line.as_bytes()).unwrap();
    let recipient = mailparse::addrparse_header(&header).unwrap().extract_single_info().expect("one recipient");
    assert_eq!((recipient.display_name, recipient.addr.as_str()), (None, text));
    let (local, domain) = text.rsplit_once('@').unwrap();
    // Some mail libraries decode the part before the `@` as they would a subject.
    assert_eq!(mailparse::parse_header(format!("Subject: {local}").as_bytes()).unwrap().0.get_value(), local);
    if domain.is_ascii() {
        assert_eq!(judge(&OURS, text), Answer::from(domain.eq_ignore_ascii_case("example.com")));
    }

    let probe = Probe::of_pattern("email", pattern)?;
    let answer = judge(&probe, text);
    assert_eq!(judge(&probe, &text.to_ascii_uppercase()), answer, "case counts");
    if pattern.is_ascii() {
        assert_eq!(answer, Answer::from(globs::matches(&pattern.to_ascii_lowercase(), &value.identity())?));
    }
    Some(())
}
