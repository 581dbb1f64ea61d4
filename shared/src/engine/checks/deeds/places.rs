//! The folders above a file, and the pages above a URL.

use crate::Text;
use crate::limits::MAX_KNOWN_VALUE_BYTES;
use crate::value::{Location, Place, Url};

/// How many of the nearest folders above a file are tried.
const MAX_FOLDERS: usize = 16;
/// How many leading segments of a URL's path are tried as the page that it lies beneath.
const MAX_SITE_DEPTH: usize = 8;

/// A session's own folders, as absolute names.
pub(super) struct Folders {
    pub(super) cwd: Text,
    pub(super) home: Text,
}

impl Folders {
    pub(super) fn of(place: &Place) -> Self {
        Self { cwd: Location::of_session(place).text(), home: Location::of_home(place.home).text() }
    }

    /// The folders above an absolute name, the nearest first.
    pub(super) fn above(name: &str) -> impl Iterator<Item = &str> {
        let ends = name.rmatch_indices('/').map(|(at, _)| at.max(1)).filter(|end| *end < name.len());
        ends.filter_map(|end| name.get(..end)).take(MAX_FOLDERS)
    }

    /// Whether it holds unrelated things: it is at the top of the disk, or is or holds the project or the home folder.
    pub(super) fn is_broad(&self, folder: &str) -> bool {
        folder.matches('/').count() == 1 || [&self.cwd, &self.home].iter().any(|own| beneath(own, folder).is_some())
    }
}

/// What follows the folder in a name that is it, or lies beneath it.
pub(super) fn beneath<'a>(name: &'a str, folder: &str) -> Option<&'a str> {
    name.strip_prefix(folder.trim_end_matches('/')).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The paths of the pages that a URL is, or lies beneath, from the top. The host's own is empty.
///
/// The parsed URL is cut back, not its text, so `..` cannot climb out of a page.
pub(crate) fn pages(url: &Url) -> Vec<&str> {
    let path = url.path();
    let slashes = path.match_indices('/').take(MAX_SITE_DEPTH + 1).flat_map(|(at, _)| [at, at + 1]);
    let pages = slashes.chain([path.len()]).filter_map(|end| path.get(..end));
    pages.filter(|page| *page != "/" && page.len() <= MAX_KNOWN_VALUE_BYTES).collect()
}

/// How a person may write a page of the URL's host.
pub(crate) fn page_spellings(url: &Url, page: &str) -> [String; 2] {
    let default_port = if url.scheme() == "https" { 443 } else { 80 };
    let port = url.port().filter(|port| *port != default_port).map(|port| format!(":{port}")).unwrap_or_default();
    let host = url.host().strip_prefix("www.").unwrap_or(url.host());
    ["", "www."].map(|www| format!("{www}{host}{port}{page}"))
}
