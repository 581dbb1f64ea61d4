//! Deeds on addresses: the host that a URL, a connection string or `user@host:path` leads to.

use super::field::{CALL_FOLDER, COMPUTED, Field, Stream};
use super::reader::Reader;
use crate::value::deed::{DeedKind, DeedObject};
use crate::value::url::Url;

/// Schemes whose addresses are on this machine.
const LOCAL_SCHEMES: &[&str] = &["duckdb", "file", "npipe", "sqlite", "sqlite3", "unix"];
const FORGES: &[(&str, &str)] =
    &[("github:", "github.com"), ("gitlab:", "gitlab.com"), ("bitbucket:", "bitbucket.org")];

impl Reader<'_> {
    pub fn address(&mut self, kind: DeedKind, address: &str) {
        if let Some(object) = object_of(address) {
            let written = if matches!(object, DeedObject::Unknown) {
                String::new()
            } else {
                without_user(address).replace(COMPUTED, "*")
            };
            self.add(kind, object, &written);
        }
    }

    /// Tells whether text that is about to be run was fetched, and adds that deed if so.
    pub fn runs_download(&mut self, text: &Field) -> bool {
        text.download.as_ref().inspect(|address| self.address(DeedKind::RunDownload, address)).is_some()
    }

    /// Reads a value that a shell is given to run, unless it was fetched.
    pub fn read_shell(&mut self, text: &Field, input: &Stream) -> Stream {
        if self.runs_download(text) {
            return Stream::unknown();
        }
        self.within(|_| {}, |reader| reader.interpreter.read_text(reader, &text.text, input))
    }

    /// A package that is named by its address does not come from the registry.
    pub fn package(&mut self, package: &str) {
        // As in `name@https://…` and `name @ git+https://…`.
        let source = package.split_once('@').map(|(_, source)| source.trim_start()).filter(|_| !is_address(package));
        let source = source.unwrap_or(package);
        let forge =
            FORGES.iter().find_map(|(prefix, host)| Some(format!("https://{host}/{}", source.strip_prefix(prefix)?)));
        if let Some(address) = forge.as_deref().or(is_address(source).then_some(source)) {
            self.address(DeedKind::Contact, address);
            self.address(DeedKind::RunDownload, address);
        }
    }
}

/// Whether it is plainly `scheme://…` or `user@host:path`.
pub fn is_address(text: &str) -> bool {
    let is_login = |(user, rest): (&str, &str)| {
        let host = rest.split_once(':').map(|(host, _)| host);
        !user.is_empty()
            && !user.contains(['/', ' '])
            && host.is_some_and(|host| host.contains(['.', COMPUTED]) && !host.contains('/'))
    };
    scheme(text).is_some() || text.split_once('@').is_some_and(is_login)
}

/// The scheme, and what follows its `://`.
pub fn scheme(text: &str) -> Option<(&str, &str)> {
    let is_scheme =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c));
    text.split_once("://").filter(|(name, _)| is_scheme(name))
}

/// The host of `host:path`, as `scp` reads it.
pub fn host_of_path(text: &str) -> Option<&str> {
    text.split_once(':').map(|(host, _)| host).filter(|host| !host.is_empty() && !host.contains(['/', CALL_FOLDER]))
}

/// `None` for an address on this machine that has no host, such as a socket's path.
pub fn object_of(address: &str) -> Option<DeedObject> {
    let (name, rest) = scheme(address).unwrap_or(("", address));
    let name = name.rsplit(['+', ':']).next().unwrap_or_default().to_ascii_lowercase();
    if rest.is_empty()
        || rest == "-"
        || rest.starts_with(['/', '.', '~', CALL_FOLDER])
        || LOCAL_SCHEMES.contains(&name.as_str())
    {
        return None;
    }
    let (authority, resource) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let server = authority.rsplit('@').next().unwrap_or_default();
    let host_end = if server.starts_with('[') { server.find(']').map(|end| end + 1) } else { server.find(':') };
    let (host, port) = server.split_at(host_end.unwrap_or(server.len()));
    // Clients disagree on where a backslash ends the host.
    if host.contains([COMPUTED, '{', '*']) || authority.contains('\\') {
        return Some(DeedObject::Unknown);
    }
    let host = if host.is_empty() { "localhost" } else { host };
    let has_port = port.strip_prefix(':').is_some_and(|number| number.parse::<u16>().is_ok());
    let is_web = matches!(name.as_str(), "http" | "https") || (name.is_empty() && (port.is_empty() || has_port));
    let whole = || {
        let (name, port) = (if name.is_empty() { "https" } else { &name }, if has_port { port } else { "" });
        Url::parse(&format!("{name}://{host}{port}{}", resource.replace(COMPUTED, "*")))
    };
    let url = is_web.then(whole).flatten().or_else(|| Url::parse(&format!("https://{host}/")));
    Some(url.map_or(DeedObject::Unknown, DeedObject::Address))
}

/// A user's name may have a password beside it.
pub fn without_user(address: &str) -> String {
    let Some((name, rest)) = scheme(address) else { return address.into() };
    let user = rest.split(['/', '?', '#']).next().and_then(|authority| authority.rfind('@'));
    format!("{name}://{}", user.and_then(|end| rest.get(end + 1..)).unwrap_or(rest))
}
