//! The signatures of the reader of deeds. Their bodies follow.

use super::{Command, PathWord, path_words};
use crate::Text;
use crate::json::Json;
use crate::value::deed::Deed;

/// A digest of the catalogue's files.
pub const CATALOGUE_VERSION: &str = "0000000000000000";

/// A policy's own entries.
#[derive(Clone, Debug, Default)]
pub struct Programs(());

/// Why an entry was refused.
#[derive(Debug)]
pub struct BadEntry {
    /// The keys that lead to the fault, below the entry. An item of a list has its index, from 0.
    pub keys: Vec<Text>,
    /// What is wrong.
    pub message: String,
}

impl Programs {
    /// Takes in one key of `programs`.
    pub fn add(&mut self, _names: &str, _entry: &Json) -> Result<(), BadEntry> {
        Err(BadEntry { keys: Vec::new(), message: "entries cannot be read yet".into() })
    }
}

impl Command {
    /// What the line does.
    pub fn deeds(&self, _programs: &Programs) -> &[Deed] {
        &[]
    }
}

/// What an adapter should look up on the disk for a line.
#[derive(Debug, Default)]
pub struct Needs {
    /// The words whose links and globs are wanted.
    pub paths: Vec<PathWord>,
    /// The files that it would run.
    pub scripts: Vec<Text>,
    /// The local programs that it runs.
    pub runs: Vec<Run>,
}

/// One program, with its words.
#[derive(Debug)]
pub struct Run {
    /// Its base name.
    pub program: Text,
    /// Its arguments.
    pub words: Vec<RunWord>,
    /// The folder that it runs in, which is empty for the call's own. There is none if that is computed.
    pub folders: Vec<Text>,
    /// Its standard input is a pipe or a redirection.
    pub is_piped_into: bool,
}

/// An argument of a [`Run`].
#[derive(Debug)]
pub struct RunWord {
    /// Without quotes. Of a computed word, only what comes before the first computed part.
    pub text: Text,
    /// The shell will expand it.
    pub is_glob: bool,
    /// It is known only when the command runs.
    pub is_computed: bool,
}

/// What an adapter should look up for a line, given the scripts that it has read so far.
pub fn needs(line: &str, _scripts: Option<&Json>) -> Needs {
    Needs { paths: path_words(line), ..Needs::default() }
}
