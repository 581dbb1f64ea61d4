//! URL patterns: a host, and only if they are named a scheme, a port and whole leading path segments.

use percent_encoding::percent_decode_str;

use super::{Glob, Names, Truth, fold_case};
use crate::Text;
use crate::value::{Url, fold_host};

#[derive(Debug, Default)]
pub(super) struct UrlPatterns {
    hosts: Names,
    narrower: Vec<UrlPattern>,
}

#[derive(Debug)]
struct UrlPattern {
    scheme: Option<Text>,
    host: Glob,
    port: Option<u16>,
    segments: Vec<Glob>,
    folded_segments: Vec<Glob>,
}

impl UrlPatterns {
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        if text.contains(['?', '#', '@', ' ']) || text.contains("**") {
            return Err("write [SCHEME://]HOST[:PORT][/PATH], with no user, query, fragment or `**`".into());
        }
        let (scheme, rest) = match text.split_once("://") {
            Some((scheme, rest)) => (Some(Text::from(scheme.to_ascii_lowercase())), rest),
            None => (None, text),
        };
        if !matches!(scheme.as_deref(), None | Some("http" | "https")) {
            return Err("the scheme is http or https; leave it out for both".into());
        }
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| "a port is a number; leave it out for any")?)),
            None => (authority, None),
        };
        let host = read_host(host)?;
        if host.parse::<std::net::IpAddr>().is_ok() && path.parse::<u8>().is_ok() {
            return Err("address ranges are not supported: write a glob, such as \"10.*\"".into());
        }
        if scheme.is_none() && port.is_none() && path.is_empty() {
            return self.hosts.add(&host);
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        let globs = |path: &str| -> Result<Vec<Glob>, String> {
            path.split('/').filter(|segment| !segment.is_empty()).map(Glob::new).collect()
        };
        let (segments, folded) = (globs(&path)?, fold_case(&path));
        let folded_segments = if folded == path { segments.clone() } else { globs(&folded)? };
        self.narrower.push(UrlPattern { scheme, host: Glob::new(&host)?, port, segments, folded_segments });
        Ok(())
    }

    pub fn judge(&self, url: &Url) -> Truth {
        if self.hosts.contains(url.host()) {
            return Truth::Yes;
        }
        Truth::any(self.narrower.iter().map(|pattern| pattern.judge(url)))
    }
}

fn read_host(host: &str) -> Result<Text, String> {
    if host.starts_with('.') {
        return Err(format!("write \"*{host}\" for its subdomains"));
    }
    if host.is_ascii() && host.contains(['*', '{']) {
        return Ok(host.trim_end_matches('.').to_ascii_lowercase().into());
    }
    url::Host::parse(host).map(fold_host).map_err(|error| format!("its host cannot be read: {error}"))
}

impl UrlPattern {
    fn judge(&self, url: &Url) -> Truth {
        let same_origin = self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
            && self.port.is_none_or(|port| Some(port) == url.port())
            && self.host.matches(url.host());
        if !same_origin || self.segments.is_empty() {
            return same_origin.into();
        }
        // Servers differ on case, empty segments, `;parameters` and encoded slashes.
        let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
        let folded = fold_case(&decoded);
        let loose = folded.split(['/', '\\']).filter_map(|segment| segment.split(';').next());
        let loose = loose.filter(|segment| !matches!(*segment, "" | "."));
        if loose.clone().any(|segment| segment == "..") {
            return Truth::Unknown;
        }
        let strict = url.path().split('/').skip(1).map(|segment| percent_decode_str(segment).decode_utf8_lossy());
        Truth::by_readings(begins(&self.segments, strict), || begins(&self.folded_segments, loose))
    }
}

fn begins(globs: &[Glob], mut segments: impl Iterator<Item = impl AsRef<str>>) -> bool {
    globs.iter().all(|glob| segments.next().is_some_and(|segment| glob.matches(segment.as_ref())))
}
