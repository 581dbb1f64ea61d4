//! `url`: an http(s) address that every parser sends to the same host.

use std::sync::Arc;

use url::Host;

use crate::Text;

const MAX_URL_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub struct Url(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    url: url::Url,
    host: Text,
}

impl Url {
    pub(crate) fn read(text: &str) -> Result<Self, &'static str> {
        if text.len() > MAX_URL_BYTES {
            return Err("must be a URL of at most 64 KiB");
        }
        Self::parse(text).ok_or("must be an http or https URL without a user name")
    }

    fn parse(text: &str) -> Option<Self> {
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
        Some(Self(Arc::new(Parsed { url, host })))
    }

    pub fn as_str(&self) -> &str {
        self.0.url.as_str()
    }

    pub fn scheme(&self) -> &str {
        self.0.url.scheme()
    }

    pub fn host(&self) -> &str {
        &self.0.host
    }

    pub fn port(&self) -> Option<u16> {
        self.0.url.port_or_known_default()
    }

    pub fn path(&self) -> &str {
        self.0.url.path()
    }

    /// The path and the query, which are what the host is asked for.
    pub(crate) fn resource(&self) -> &str {
        &self.0.url[url::Position::BeforePath..url::Position::AfterQuery]
    }
}

/// One spelling for each host: no final dot, and no IPv4 address dressed as IPv6.
pub(crate) fn fold_host(host: Host<impl AsRef<str>>) -> Text {
    match host {
        Host::Domain(name) => name.as_ref().trim_end_matches('.').into(),
        Host::Ipv4(address) => address.to_string().into(),
        Host::Ipv6(address) => address.to_canonical().to_string().into(),
    }
}
