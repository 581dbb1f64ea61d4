//! All that an adapter reads from the disk for one call, since the gate reads no disk.

use std::path::{Path, PathBuf};

use remit_shared::json::Json;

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

/// The parts of `call.authorize` that come from the disk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// What the call's paths really name, and the likely secrets that its searches would show.
    pub links: Option<Json>,
    /// The text of the local files that it would run.
    pub scripts: Option<Json>,
}

impl<'a> Lookup<'a> {
    /// For a session that started in `cwd`, and paths that have no other names.
    pub fn new(cwd: &'a Path, home: Option<&'a Path>) -> Self {
        Self { cwd, project: cwd, home, alias: &|_| None }
    }

    /// Each string in `args` is read as a path and as a command, since only the policy knows which it is. What is too
    /// much to resolve counts against the call.
    pub fn find(&self, _tool: &str, args: &Json) -> Found {
        Found { links: crate::links::aliased_links(args, self.cwd, self.home, self.alias), scripts: None }
    }
}
