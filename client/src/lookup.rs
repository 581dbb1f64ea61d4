//! The folders from which the disk is read for one call.

use std::path::{Path, PathBuf};

/// Where a call is made. The folders should hold no links themselves.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    /// Where the call's relative paths start.
    pub cwd: &'a Path,
    /// Where the session started.
    pub project: &'a Path,
    /// What `~` stands for.
    pub home: Option<&'a Path>,
    /// Another name that a path also stands for.
    pub alias: &'a dyn Fn(&Path) -> Option<PathBuf>,
}

impl<'a> Lookup<'a> {
    /// For a session that started in `cwd`, and paths that have no other names.
    pub fn new(cwd: &'a Path, home: Option<&'a Path>) -> Self {
        Self { cwd, project: cwd, home, alias: &|_| None }
    }

    /// The folder that a path starts from, and the rest of it. `None` for a home folder that is not known.
    pub(crate) fn split<'t>(&self, text: &'t str) -> Option<(&'a Path, &'t str)> {
        match (text.strip_prefix('~'), self.home) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => Some((home, rest)),
            (Some(rest), _) if !rest.starts_with('$') => None,
            _ if text.starts_with('/') => Some((Path::new("/"), text)),
            _ => Some((self.cwd, text)),
        }
    }

    pub(crate) fn locate(&self, text: &str) -> Option<PathBuf> {
        self.split(text).map(|(start, rest)| start.join(rest.trim_start_matches('/')))
    }
}
