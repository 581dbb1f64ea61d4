//! `url`: an http(s) address, as `value::url` reads it.
//!
//! A pattern has a host and, only if they are written, a scheme, a port and whole leading path segments.

use percent_encoding::percent_decode_str;
use url::Host;

use super::definition::{BadPattern, Properties, Separator, TypeDefinition, ValueUse, string};
use crate::Text;
use crate::json::Json;
use crate::value::command::Programs;
use crate::value::deed::{Deed, DeedKind, DeedObject};
use crate::value::folding::fold_case;
use crate::value::glob::{BadGlob, Glob, Names};
use crate::value::place::Place;
use crate::value::truth::Truth;
use crate::value::url::{Url, fold_host};

const MAX_URL_BYTES: usize = 64 << 10;

pub(crate) struct UrlType;

impl TypeDefinition for UrlType {
    const PROPERTIES: Properties = Properties { is_address: true, may_be_unreadable: true, ..Properties::named("url") };

    type Value = Url;
    type Patterns = UrlPatterns;

    fn read(json: &Json, _: &Place) -> Result<Url, &'static str> {
        let text = string(json)?;
        if text.len() > MAX_URL_BYTES {
            return Err("must be a URL of at most 64 KiB");
        }
        Url::parse(text).ok_or("must be an http or https URL without a user name")
    }

    fn identity(url: &Url) -> Text {
        url.as_str().into()
    }

    fn add_pattern(patterns: &mut UrlPatterns, pattern: &str) -> Result<(), BadPattern> {
        patterns.add(pattern)
    }

    fn judge(patterns: &UrlPatterns, url: &Url, _: ValueUse) -> Truth {
        if patterns.hosts.contains(url.host()) {
            return Truth::Yes;
        }
        Truth::any(patterns.narrower.iter().map(|pattern| pattern.judge(url)))
    }

    fn judged_bytes(url: &Url) -> usize {
        url.as_str().len()
    }

    fn deeds(url: &Url, _: DeedKind, _: &Programs) -> Vec<Deed> {
        vec![Deed::of_argument(DeedKind::Contact, DeedObject::Address(url.clone()))]
    }

    fn may_do(kind: DeedKind, _: DeedKind) -> bool {
        kind == DeedKind::Contact
    }

    /// A URL's path may hold a comma, but not one before a host.
    fn ends_pattern(Separator { before, text, after, .. }: &Separator) -> bool {
        let host = after.split('/').next().unwrap_or_default();
        let is_name = host.rsplit_once('.').is_some_and(|(_, last)| last.starts_with(char::is_alphabetic));
        is_name || after.contains("://") || text.contains(' ') || !before.contains('/')
    }
}

#[derive(Debug, Default)]
pub(crate) struct UrlPatterns {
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
    fn add(&mut self, text: &str) -> Result<(), BadPattern> {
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
            return Ok(self.hosts.add(&host)?);
        }
        let path = percent_decode_str(path).decode_utf8_lossy();
        let globs = |path: &str| -> Result<Vec<Glob>, BadGlob> {
            path.split('/').filter(|segment| !segment.is_empty()).map(Glob::new).collect()
        };
        let (segments, folded) = (globs(&path)?, fold_case(&path));
        let folded_segments = if folded == path { segments.clone() } else { globs(&folded)? };
        self.narrower.push(UrlPattern { scheme, host: Glob::new(&host)?, port, segments, folded_segments });
        Ok(())
    }
}

fn read_host(host: &str) -> Result<Text, BadPattern> {
    if host.starts_with('.') {
        return Err(format!("write \"*{host}\" for its subdomains").into());
    }
    if host.is_ascii() && host.contains(['*', '{']) {
        return Ok(host.trim_end_matches('.').to_ascii_lowercase().into());
    }
    Host::parse(host).map(fold_host).map_err(|error| format!("its host cannot be read: {error}").into())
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
