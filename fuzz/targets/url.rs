//! Input: a pattern, and a URL. The second opinion is from `http`, the parser under most Rust clients.

#![no_main]

use std::net::IpAddr;
use std::sync::LazyLock;

use remit_fuzz::fields;
use remit_fuzz::probe::{Answer, Probe, identity_reads_back};
use remit_shared::value::{ArgType, Place, Value};

static SITE: LazyLock<Probe> = LazyLock::new(|| Probe::new("url", "[example.com, '*.example.com']").unwrap());
static AREA: LazyLock<Probe> = LazyLock::new(|| Probe::of_pattern("url", "https://example.com:443/api").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    check(input);
});

fn check(input: &[u8]) -> Option<()> {
    let ([pattern, text], place) = (fields(input)?, Place::default());
    let read = |text: &str| Value::from_known(ArgType::Url, text, &place);
    let value = read(text)?;
    let Value::Url(url) = &value else { panic!("not a URL") };
    let judge = |probe: &Probe, text: &str| probe.judge(&text.into(), place).unwrap();
    if value.identity().len() <= 64 << 10 {
        identity_reads_back(&value, read);
    }
    if let Some(probe) = Probe::of_pattern("url", pattern) {
        assert_eq!(judge(&probe, text), judge(&probe, url.as_str()), "two spellings of one URL");
    }

    let has_scheme = ["http://", "https://"].iter().any(|scheme| text.to_ascii_lowercase().starts_with(scheme));
    let theirs: http::Uri = if has_scheme { text.parse() } else { format!("https://{text}").parse() }.ok()?;
    let scheme = theirs.scheme_str()?.to_ascii_lowercase();
    let port = theirs.port_u16().unwrap_or(if scheme == "https" { 443 } else { 80 });
    assert_eq!((url.scheme(), url.port()), (scheme.as_str(), Some(port)));

    let host = theirs.host()?.trim_end_matches('.').to_ascii_lowercase();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => assert_eq!(url.host(), address.to_canonical().to_string()),
        // That parser leaves `0x7f.1` to the resolver.
        Err(_) if url.host().parse::<IpAddr>().is_ok() => {
            assert!(host.starts_with(|c: char| c.is_ascii_digit() || c == '['))
        }
        Err(_) => assert_eq!(url.host(), host),
    }
    assert_eq!(judge(&SITE, text), Answer::from(host == "example.com" || host.ends_with(".example.com")));

    let is_origin = (scheme.as_str(), host.as_str(), port) == ("https", "example.com", 443);
    judge(&AREA, text).must_not_contradict(is_origin && first_segment(theirs.path()).is_some_and(|it| it == b"api"));
    Some(())
}

/// As a server that decodes each segment and then follows `..` has it.
fn first_segment(path: &str) -> Option<Vec<u8>> {
    let mut segments = Vec::new();
    for segment in
        path.split('/').skip(1).map(|segment| percent_encoding::percent_decode_str(segment).collect::<Vec<u8>>())
    {
        match segment.as_slice() {
            b"." => {}
            b".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    segments.into_iter().next()
}
