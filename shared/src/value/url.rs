//! An http(s) address that every parser sends to the same host.

use std::sync::Arc;

use url::Host;

use crate::Text;

/// A `url` argument. One that was written without a scheme is taken as https.
#[derive(Clone, Debug)]
pub struct Url(Arc<ParsedUrl>);

#[derive(Debug)]
struct ParsedUrl {
    url: url::Url,
    host: Text,
}

impl Url {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_web = |scheme: &str| ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
        let after_scheme = text.split_once("://").filter(|(scheme, _)| is_web(scheme)).map(|(_, rest)| rest);
        let authority = after_scheme.unwrap_or(text).split(['/', '?', '#']).next()?;
        // Browsers repair all of these, and other clients repair them differently.
        let doubtful = authority.is_empty()
            || authority.ends_with(':')
            || authority.contains(['@', '%', ' '])
            || text.ends_with(' ')
            || text.contains(|c: char| c.is_control() || c == '\\');
        if doubtful {
            return None;
        }
        let url = match after_scheme {
            Some(_) => url::Url::parse(text).ok()?,
            None => url::Url::parse(&format!("https://{text}")).ok()?,
        };
        let host = fold_host(url.host()?);
        Some(Self(Arc::new(ParsedUrl { url, host })))
    }

    /// The whole URL, as the URL standard spells it.
    pub fn as_str(&self) -> &str {
        self.0.url.as_str()
    }

    /// `http` or `https`.
    pub fn scheme(&self) -> &str {
        self.0.url.scheme()
    }

    /// In lower case and without a final dot. A name beyond ASCII is in Punycode.
    pub fn host(&self) -> &str {
        &self.0.host
    }

    /// The scheme's usual port, if none was written.
    pub fn port(&self) -> Option<u16> {
        self.0.url.port_or_known_default()
    }

    /// It starts with `/`, is still percent-encoded, and leaves out the query.
    pub fn path(&self) -> &str {
        self.0.url.path()
    }

    /// The path and the query, which are what the host is asked for.
    pub(crate) fn resource(&self) -> &str {
        &self.0.url[url::Position::BeforePath..url::Position::AfterQuery]
    }

    /// One spelling for each resource: no empty query, no needless escape, and capitals in the other escapes.
    pub(crate) fn plain_resource(&self) -> String {
        let resource = if self.0.url.query() == Some("") { self.path() } else { self.resource() };
        let mut pieces = resource.split('%');
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let escape = piece.split_at_checked(2).filter(|(hex, _)| hex.chars().all(|c| c.is_ascii_hexdigit()));
            let (hex, rest) = escape.unwrap_or(("", piece));
            match u8::from_str_radix(hex, 16) {
                Ok(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => plain.push(byte.into()),
                _ => plain.extend(["%", &hex.to_ascii_uppercase()]),
            }
            plain.push_str(rest);
        }
        plain
    }
}

/// One spelling for each host: no final dot, and no IPv4 address dressed as IPv6.
pub(super) fn fold_host(host: Host<impl AsRef<str>>) -> Text {
    match host {
        Host::Domain(name) => name.as_ref().trim_end_matches('.').into(),
        Host::Ipv4(address) => address.to_string().into(),
        Host::Ipv6(address) => address.to_canonical().to_string().into(),
    }
}
