//! The shapes of well-known credentials.
//!
//! Each must match in plain text and in the source of JSON alike, so a quote or a line break may follow backslashes.

/// A kind of credential.
pub(super) struct Shape {
    /// As a finding names it.
    pub name: &'static str,
    pub evidence: Evidence,
    /// What must stand before it, and is not masked.
    pub before: &'static str,
    pub pattern: &'static str,
}

/// What shows that a match is a credential.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// Its own prefix says what it is.
    Prefixed,
    /// Only its place says so, and a word or a variable's name may stand there too.
    Placed,
    /// Chosen by a person, so it may be short or a common word.
    Password,
    /// A name and a password, in base64.
    Basic,
    /// The pattern is empty, and the key's lines follow.
    PrivateKey,
}

/// The end of a colour code, an escape or another word.
const BOUNDARY: &str = r"\[[0-9;]*m|%[0-9A-Fa-f]{2}|\\[nrt\\]|\\u[0-9A-Fa-f]{4}|[^A-Za-z0-9\\]|^";

/// The words that name a value, and then what joins a name to its value in a header, a setting or JSON.
macro_rules! named {
    ($name:literal) => {
        concat!("(?i:", $name, r#")\\*["']? {0,20}[:=] {0,20}(?:\\*["'])?"#)
    };
}

const fn prefixed(name: &'static str, pattern: &'static str) -> Shape {
    Shape { name, evidence: Evidence::Prefixed, before: BOUNDARY, pattern }
}

const fn placed(name: &'static str, before: &'static str, pattern: &'static str) -> Shape {
    Shape { name, evidence: Evidence::Placed, before, pattern }
}

const TOKEN: &str = r"[\w.~+/-]{15,}[\w~+/-]=*";

/// The shortest credential that only its prefix marks.
const MIN_PREFIXED_BYTES: usize = 20;

/// Whether any shape could match. Most arguments are a few short names and numbers, which this spares the search.
///
/// A shorter credential stands behind a space, in a URL, or behind a name with `token` or `-api` in it.
pub(super) fn may_match(text: &str) -> bool {
    let (mut run, mut last_four) = (0, 0u32);
    text.bytes().any(|byte| {
        run = if matches!(byte, b'"' | b',' | b':') { 0 } else { run + 1 };
        last_four = last_four << 8 | u32::from(byte | 0x20);
        run >= MIN_PREFIXED_BYTES
            || matches!(byte, b' ' | b'@' | b'?' | b'&')
            || matches!(&last_four.to_be_bytes(), b"oken" | b"-api")
    })
}

/// Where two match at one place, the earlier wins. Each must pass [`may_match`].
pub(super) const SHAPES: &[Shape] = &[
    prefixed("a Remit key or token", r"remit_(?:key|token)_[0-9a-f]{48}"),
    prefixed("a GitHub token", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9]{20,}_\w{30,}|github_pat_\w{70,}"),
    prefixed(
        "a GitLab token",
        r"gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent)-[\w-]{20,}(?:\.[0-9a-z]{2}\.?[0-9a-z]{7,9})?",
    ),
    prefixed("an Anthropic key", r"sk-ant-[\w-]{20,}"),
    prefixed("an OpenAI or similar key", r"sk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}"),
    prefixed("a model provider's key", r"(?:gsk_|xai-|pplx-|r8_|hf_)[A-Za-z0-9]{30,}"),
    prefixed("an AWS access key", r"(?:AKIA|ASIA)[A-Z0-9]{16,}|ABSK[A-Za-z0-9+/]{100,}=*"),
    prefixed("a Google key or token", r"AIza[\w-]{35,}|ya29\.[\w.-]{29,}[\w-]|GOCSPX-[\w-]{28,}"),
    prefixed("an Azure client secret", r"[\w~.]{3}[0-9]Q~[\w~.-]{31,34}"),
    prefixed("a Slack token", r"(?:xoxe\.)?(?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{14,}"),
    prefixed("a Stripe key", r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{24,}=*"),
    prefixed("an npm token", r"npm_[A-Za-z0-9]{36,}"),
    prefixed("a PyPI token", r"pypi-AgE[\w-]{40,}"),
    prefixed("a RubyGems key", r"rubygems_[0-9a-f]{48}"),
    prefixed("a Docker token", r"dckr_[po]at_[\w-]{24,}"),
    prefixed("a SendGrid key", r"SG\.[\w-]{20,}\.[\w-]{39,}"),
    prefixed("a Twilio key", r"SK[0-9a-f]{32}"),
    prefixed("a Shopify token", r"shp(?:at|ca|pa|ss)_[0-9A-Fa-f]{32}"),
    prefixed("a DigitalOcean token", r"do[opr]_v1_[0-9a-f]{64}"),
    prefixed("a Databricks token", r"dapi[0-9a-f]{32}"),
    prefixed("a HashiCorp token", r"hv[sb]\.[\w-]{24,}|[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{60,}"),
    prefixed("a Grafana token", r"glc_[A-Za-z0-9+/]{32,}=*|glsa_[A-Za-z0-9]{32}_[0-9A-Fa-f]{8}"),
    prefixed("a Sentry token", r"sntry[su]_[\w+/=]{60,}"),
    prefixed("a Linear key", r"lin_api_[A-Za-z0-9]{40,}"),
    prefixed("a Notion token", r"ntn_[0-9]{11}[A-Za-z0-9]{35,}"),
    prefixed("a Postman key", r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    prefixed("a Doppler token", r"dp\.pt\.[A-Za-z0-9]{40,}"),
    prefixed("a PlanetScale token", r"pscale_(?:tkn|oauth|pw)_[\w=-]{32,}"),
    prefixed("a 1Password token", r"ops_eyJ[A-Za-z0-9+/]{100,}=*"),
    prefixed("an age private key", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    prefixed("a JSON web token", r"eyJ[\w-]{10,}\.ey[\w-]{6,}\.[\w-]{10,}"),
    placed("a webhook's address", r"hooks\.slack\.com/(?:services|workflows|triggers)/", r"[A-Za-z0-9/]{24,}"),
    placed("a webhook's address", r"discord(?:app)?\.com/api/webhooks/[0-9]+/", r"[\w-]{40,}"),
    placed("an AWS secret key", named!("secret_?access_?key|aws_?session_?token"), r"[A-Za-z0-9+/]{40,}=*"),
    placed("an Azure storage key", named!("AccountKey|SharedAccessKey"), r"[A-Za-z0-9+/]{40,}=*"),
    placed("a bearer token", r"(?i:bearer) +", TOKEN),
    placed("an authorization header", concat!(named!("authorization"), "(?i:token) +"), TOKEN),
    placed("an API key", named!("x-api-key|private-token|_authToken"), TOKEN),
    Shape {
        name: "an authorization header",
        evidence: Evidence::Basic,
        before: concat!(named!("authorization"), "(?i:basic) +"),
        pattern: r"[A-Za-z0-9+/]{8,}=*",
    },
    Shape {
        name: "a password in a URL",
        evidence: Evidence::Password,
        before: r#":\\*/\\*/[^\s:/?#"'`<>\\]*:"#,
        pattern: r#"[^\s/?"'`<>\\]+@"#,
    },
    Shape {
        name: "a password in a URL",
        evidence: Evidence::Password,
        before: r"[?&](?i:password|passwd)=",
        pattern: r#"[^\s&#"'`<>\\]+"#,
    },
    Shape {
        name: "a private key",
        evidence: Evidence::PrivateKey,
        before: r"-----BEGIN (?:[A-Z0-9]+ ){0,3}PRIVATE KEY(?: BLOCK)?-----",
        pattern: "",
    },
];
