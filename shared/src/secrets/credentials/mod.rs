//! Finds keys, tokens and passwords by their shapes, whatever the policy marks.
//!
//! A model can write anything in a credential's shape, so no mask covers a space or a character that a shell acts on.

mod private_key;
mod shapes;
mod strength;

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;
use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, Match};

use self::private_key::PrivateKey;
use self::shapes::{Evidence, SHAPES, Shape, may_match};
pub use self::strength::Strength;
use self::strength::{SHELL_MARKS, strength_of};
use super::masking::{MASK, mask_texts, replaced};
use crate::Text;
use crate::digest::Fingerprint;
use crate::json::{Json, lenient};

/// With too little room for its states, a search falls back to a far slower method.
const MAX_SEARCHER_BYTES: usize = 16 << 20;

/// Whole shapes, and what stands before each.
static SEARCHERS: LazyLock<Option<(Regex, Regex)>> = LazyLock::new(|| {
    let build = |pattern: fn(&Shape) -> String| {
        let settings = Regex::config().which_captures(WhichCaptures::Implicit).utf8_empty(false).auto_prefilter(false);
        let settings = settings.hybrid_cache_capacity(MAX_SEARCHER_BYTES);
        let patterns: Vec<String> = SHAPES.iter().map(pattern).collect();
        let bytes = syntax::Config::new().unicode(false).utf8(false);
        Regex::builder().configure(settings).syntax(bytes).build_many(&patterns).ok()
    };
    build(|shape| format!("(?:{})(?:{})", shape.before, shape.pattern)).zip(build(|shape| shape.before.into()))
});

/// A value that has one of the well-known shapes.
#[derive(Clone, Debug)]
pub struct Credential {
    /// Of its shape, as a finding gives it: "a GitHub token".
    pub name: &'static str,
    pub value: Text,
    pub strength: Strength,
    /// The parts of the text to mask.
    pub spans: Vec<Range<usize>>,
}

/// What the source of a JSON value holds.
#[derive(Debug)]
pub struct Scan<Masked> {
    /// Each once, without the samples.
    pub credentials: Vec<Credential>,
    pub masked: Masked,
}

impl Credential {
    pub fn id(&self) -> Fingerprint {
        Fingerprint::of(&[self.value.as_bytes()])
    }
}

/// None if the source holds no credential.
pub fn scan(source: &str) -> Option<Scan<Json>> {
    if !may_match(source) {
        return None;
    }
    let (mut credentials, mut seen, mut spans) = (Vec::new(), HashSet::default(), Vec::new());
    for mut credential in find(source) {
        spans.append(&mut credential.spans);
        if credential.strength > Strength::Sample && seen.insert(credential.value.clone()) {
            credentials.push(credential);
        }
    }
    if spans.is_empty() {
        return None;
    }
    // Leniently, since two keys may now look alike.
    let mut masked = lenient::parse(&replaced(source, spans)).unwrap_or_else(|_| MASK.into());
    // This masks nothing more, and numbers those keys.
    mask_texts(&mut masked, &|_| None);
    Some(Scan { credentials, masked })
}

/// The text with its credentials masked, if it holds any.
pub fn mask(text: &str) -> Option<Text> {
    let mut spans = find(text).flat_map(|credential| credential.spans).peekable();
    spans.peek().is_some().then(|| replaced(text, spans).into())
}

/// In order. The text may be plain, or the source of JSON.
pub fn find(text: &str) -> impl Iterator<Item = Credential> {
    let mut at = 0;
    let matches = std::iter::from_fn(move || {
        let found = search(text, at..text.len())?;
        // A URL's user name stands before its password, and may be a token.
        let before = found.whole.start() + 1..found.start;
        let user = (found.shape.evidence == Evidence::Password).then(|| search(text, before)).flatten();
        let credentials = [user.and_then(|user| credential_in(text, &user)), credential_in(text, &found)];
        let last = credentials.iter().flatten().filter_map(|credential| credential.spans.last()).next_back();
        at = found.whole.end().max(last.map_or(0, |span| span.end));
        Some(credentials)
    });
    matches.flatten().flatten()
}

struct ShapeMatch {
    shape: &'static Shape,
    whole: Match,
    /// Where the value starts, behind what must stand before it.
    start: usize,
}

fn search(text: &str, range: Range<usize>) -> Option<ShapeMatch> {
    let (shapes, befores) = SEARCHERS.as_ref()?;
    let whole = shapes.search(&Input::new(text).range(range))?;
    let before = Input::new(text).range(whole.range()).anchored(Anchored::Pattern(whole.pattern()));
    let start = befores.search_half(&before).map_or(whole.start(), |end| end.offset());
    Some(ShapeMatch { shape: SHAPES.get(whole.pattern().as_usize())?, whole, start })
}

fn credential_in(text: &str, &ShapeMatch { shape, whole: found, start }: &ShapeMatch) -> Option<Credential> {
    if shape.evidence == Evidence::PrivateKey {
        let PrivateKey { value, strength, spans } = private_key::read(text, found.start(), start)?;
        return Some(Credential { name: shape.name, value: value.into(), strength, spans });
    }
    let value = text.get(start..found.end())?.trim_end_matches('@');
    let strength = strength_of(value, shape.evidence)?;
    let pieces = value.split(SHELL_MARKS).filter(|piece| !piece.is_empty());
    let spans: Vec<_> = pieces.map(|piece| span_of(piece, text)).collect();
    (!spans.is_empty()).then(|| Credential { name: shape.name, value: value.into(), strength, spans })
}

fn span_of(piece: &str, text: &str) -> Range<usize> {
    let start = piece.as_ptr().addr() - text.as_ptr().addr();
    start..start + piece.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made up, and put together here so that no scanner takes this file for a leak.
    fn random(length: usize) -> String {
        "q7Zk2Lw9Rb4Tn6Hv".chars().cycle().take(length).collect()
    }

    fn hex(length: usize) -> String {
        "9f3a07c1".chars().cycle().take(length).collect()
    }

    /// As plain text, in JSON, and in JSON inside a string.
    fn assert_masked(text: &str, shown: &str) {
        assert_eq!(mask(text).as_deref(), Some(shown), "{text}");
        let (mut text, mut shown) = (text.to_owned(), shown.to_owned());
        for _ in 0..2 {
            (text, shown) = (Json::from(text.as_str()).to_string(), Json::from(shown.as_str()).to_string());
            assert_eq!(scan(&text).unwrap().masked.to_string(), shown);
        }
    }

    #[test]
    fn a_token_is_known_by_its_prefix() {
        for token in [
            format!("remit_token_{}", hex(48)),
            format!("ghp_{}", random(36)),
            format!("github_pat_{}_{}", random(22), random(59)),
            format!("glpat-{}", random(20)),
            format!("sk-ant-api03-{}AA", random(93)),
            format!("sk-proj-{}-{}", random(40), random(40)),
            format!("AKIA{}", random(16).to_uppercase()),
            format!("AIza{}", random(35)),
            format!("xoxb-1234567890-1234567890-{}", random(24)),
            format!("sk_live_{}", random(24)),
            format!("npm_{}", random(36)),
            format!("hf_{}", random(34)),
            format!("eyJ{}.eyJ{}.{}", random(20), random(300), random(43)),
        ] {
            for (before, after) in
                [("", ""), ("a\n", "\nb"), ("KEY=\"", "\"."), ("?t%3D", "&a"), ("\u{1b}[1m", "é"), ("密钥", "")]
            {
                assert_masked(&format!("{before}{token}{after}"), &format!("{before}[secret]{after}"));
            }
            let found: Vec<_> = find(&format!("{token} {token}")).map(|it| (it.value, it.strength)).collect();
            assert_eq!(found, vec![(Text::from(&token), Strength::Distinct); 2]);
        }
    }

    #[test]
    fn a_credential_is_known_by_its_place() {
        for (before, value, after) in [
            ("psql postgres://app:", "tr0ub4dor#3".into(), "@db.internal/shop"),
            ("redis://:", "p@ss-wörd".into(), "@cache:6379"),
            ("https://shop.test/in?user=ann&password=", "otter".into(), "&next=1"),
            ("curl -H 'Authorization: Bearer ", random(32), "' https://api.test"),
            ("{\"authorization\": \"Basic ", "YW5uOm90dGVy".into(), "\"}"),
            ("aws_secret_access_key = ", random(40), "\n"),
            ("{\"SecretAccessKey\": \"", random(40), "\"}"),
            ("//registry.test/:_authToken=", hex(32), ""),
        ] {
            assert_masked(&format!("{before}{value}{after}"), &format!("{before}[secret]{after}"));
        }
    }

    #[test]
    fn the_shortest_credentials_pass_the_quick_look() {
        for (before, value) in [
            ("", format!("AKIA{}", random(16).to_uppercase())),
            ("", format!("xoxb-1{}", random(14))),
            ("X-API-Key:", random(16)),
            ("PRIVATE-TOKEN:", random(16)),
            ("_authToken:", random(16)),
            ("bearer ", random(16)),
            ("?passwd=", "a1".into()),
        ] {
            assert_masked(&format!("{before}{value}"), &format!("{before}[secret]"));
        }
        assert_masked("a://b:c1@d", "a://b:[secret]@d");
        assert!(!may_match(r#"{"order":"A-1001","sum":19.99}"#));
    }

    #[test]
    fn a_token_may_be_a_urls_user_name() {
        for (password, shown) in [("x-oauth-basic", "[secret]"), ("${EMPTY}", "${EMPTY}")] {
            let url = format!("https://ghp_{}:{password}@git.test/a", random(36));
            assert_masked(&url, &format!("https://[secret]:{shown}@git.test/a"));
            assert_eq!(find(&url).next().unwrap().strength, Strength::Distinct);
        }
    }

    #[test]
    fn a_private_key_is_masked_line_by_line() {
        let (begin, end) = (concat!("-----BEGIN RSA ", "PRIVATE KEY-----"), "-----END RSA PRIVATE KEY-----");
        let line = random(64);
        assert_masked(&format!("{begin}\n{line}\r\n{line}\nAb==\n{end}\nls"), &format!("{begin}\n[secret]\n{end}\nls"));
        assert_masked(&format!("1\t{begin}\n2\t{line}\n3\t{line}"), &format!("1\t{begin}\n2\t[secret]\n3\t[secret]"));
        let lines = |middle: &str| [begin, middle, middle, end].map(|line| format!("keys/id_rsa:{line}")).join("\n");
        assert_masked(&lines(&line), &lines("[secret]"));
        assert_masked(&format!("{begin}\n{line}\nrm -r src\n{end}"), &format!("{begin}\n[secret]\nrm -r src\n{end}"));
    }

    #[test]
    fn a_mask_does_not_hide_that_a_command_runs() {
        assert_masked("curl https://a:b;reboot;@c.test", "curl https://a:[secret];[secret];@c.test");
    }

    #[test]
    fn placeholders_and_ordinary_code_are_left_alone() {
        for text in [
            &format!("ghp_{}", "x".repeat(36)),
            &format!("task-{}", random(40)),
            "sk-ant-your-api-key-goes-here, sk-learn-is-a-library-for-python, npm_config_registry",
            "Authorization: Bearer $TOKEN, Bearer YOUR_ACCESS_TOKEN, Bearer <token>, bearer authentication-scheme",
            "postgres://app:${PASSWORD}@db, mysql://%s:%s@%s, https://{user}:{password}@host, amqp://u:DB_PASS@mq",
            "https://example.com:8080/@ann, ssh://git@host:22/a, http://host:80?to=a@b.test, ?password={}",
            "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { return parseEncodedPrivateKeyInfo(pem); }",
            "Authorization: Basic credentials, authorization: basic terraform",
            "rm -r bearer /home/dev/project-2/src",
            "commit 2aae6c35c94fcfb415dbe95f408b9ce91ee846ed, id 123e4567-e89b-12d3-a456-426614174000",
        ] {
            assert_eq!(mask(text), None, "{text}");
        }
    }

    #[test]
    fn a_sample_or_a_weak_password_is_not_looked_for_elsewhere() {
        let strengths = |text| find(text).map(|credential| credential.strength).collect::<Vec<_>>();
        assert_eq!(strengths("AKIAIOSFODNN7EXAMPLE postgres://postgres:postgres@localhost"), [Strength::Sample; 2]);
        assert_eq!(
            strengths("ftp://ann:sunshine@a.test ftp://ann:drop1.example.test@a.test"),
            [Strength::Weak, Strength::Sample]
        );
    }
}
