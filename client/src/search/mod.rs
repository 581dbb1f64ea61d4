//! The likely secrets that a call would show or copy from the folders that it goes through.

mod copies;
mod options;
mod pattern;
mod programs;
#[cfg(test)]
mod tests;
mod tools;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::value::{Run, RunWord};

use self::programs::Invocation;
use self::walk::is_skipped;
pub use self::walk::{Search, Walker};
use crate::disk::{Disk, Hidden};
use crate::lookup::Lookup;

/// A slow disk, or a pipe in the place of a `.gitignore`, must not keep a hook until its host gives up on it.
const MAX_WAIT: Duration = Duration::from_secs(3);

/// The files that were found. `None` if there was too much to look through.
type Files = Option<Vec<PathBuf>>;

/// The searches and copies of one call.
pub struct Searches<'a> {
    lookup: Lookup<'a>,
    disk: Disk,
    /// For each program or tool that goes through folders.
    found: BTreeMap<Text, Files>,
    pending: Vec<(Text, Search)>,
}

impl<'a> Searches<'a> {
    pub fn new(lookup: Lookup<'a>) -> Self {
        Self { lookup, disk: Disk::default(), found: BTreeMap::new(), pending: Vec::new() }
    }

    pub fn add_tool(&mut self, tool: &str, args: &Json) {
        if tools::is_search(tool) {
            self.found.entry(tool.into()).or_insert(Some(Vec::new()));
            self.pending.extend(tools::search(tool, args, &self.lookup).map(|search| (tool.into(), search)));
        }
    }

    pub fn add_run(&mut self, Run { program, words, folders, is_piped_into }: &Run) {
        // Each gives `None` if its options do not take it into folders.
        let read: fn(&Invocation) -> Option<Search> = match program.as_str() {
            "grep" | "ggrep" | "egrep" | "fgrep" | "rgrep" => programs::grep,
            "rg" => programs::ripgrep,
            "ag" => programs::ag,
            "ack" => programs::ack,
            "git" if words.iter().any(|word| word.text == "grep") => programs::git,
            "cp" => copies::cp,
            "scp" => copies::scp,
            "rsync" => copies::rsync,
            "tar" | "gtar" | "bsdtar" => copies::tar,
            "zip" => copies::zip,
            "diff" => copies::diff,
            _ => return,
        };
        let (lookup, disk, is_too_wide) = (self.lookup, RefCell::new(&mut self.disk), Cell::new(false));
        let locate = |cwd: &Path, word: &RunWord| {
            let Some((start, rest)) = Lookup { cwd, ..lookup }.split(&word.text).filter(|_| !word.is_computed) else {
                return Vec::new();
            };
            let paths = match word.is_glob {
                true => disk.borrow_mut().expand(start, rest, Hidden::Skipped),
                false => Some(vec![start.join(rest.trim_start_matches('/'))]),
            };
            is_too_wide.set(is_too_wide.get() || paths.is_none());
            let paths = paths.into_iter().flatten().filter(|path| !(word.is_glob && is_skipped(path)));
            paths.filter_map(|path| path.canonicalize().ok()).collect()
        };
        for cwd in folders.iter().filter_map(|folder| lookup.locate(folder)?.canonicalize().ok()) {
            let run = Invocation { program, words, cwd, is_piped_into: *is_piped_into, locate: &locate };
            let Some(search) = read(&run) else { continue };
            self.pending.push((program.clone(), search));
            self.found.entry(program.clone()).or_insert(Some(Vec::new())).take_if(|_| is_too_wide.get());
        }
    }

    /// Whether a program whose ways are known goes through this folder.
    pub fn covers(&self, folder: &Path) -> bool {
        folder.canonicalize().is_ok_and(|folder| self.pending.iter().any(|(_, search)| search.roots.contains(&folder)))
    }

    /// Looks through the folders, and gives what each program or tool would read.
    pub fn finish(self) -> BTreeMap<Text, Files> {
        let Self { mut found, mut pending, .. } = self;
        pending.retain(|(_, search)| !search.only_names && search.roots.iter().any(|root| root.is_dir()));
        let (names, searches): (Vec<Text>, Vec<Search>) = pending.into_iter().unzip();
        let ((sender, results), started, mut walker) = (mpsc::channel(), Instant::now(), Walker::default());
        if !searches.is_empty() {
            // If no thread starts, no result comes, and each is unknown.
            let walk = move || searches.iter().try_for_each(|search| sender.send(walker.secrets(search)));
            _ = std::thread::Builder::new().spawn(walk);
        }
        for name in names {
            let more = results.recv_timeout(MAX_WAIT.saturating_sub(started.elapsed())).ok().flatten();
            let files = found.entry(name).or_default();
            *files = files.take().zip(more).map(|(files, more)| [files, more].concat());
        }
        found
    }
}
