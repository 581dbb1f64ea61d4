//! What an adapter should look up on the disk before a line is judged.

use super::field::{CALL_FOLDER, COMPUTED, Field, Shape};
use crate::Text;
use crate::value::command::script::PathWord;

/// What an adapter should look up on the disk for a line.
#[derive(Debug, Default)]
pub struct Needs {
    /// The words whose links and globs are wanted.
    pub paths: Vec<PathWord>,
    /// The files that it would run, as keys of the call's `scripts`.
    pub scripts: Vec<Text>,
    /// The catalogued programs that it runs on this machine.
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

impl RunWord {
    pub(super) fn of(field: &Field, folder: &str) -> Self {
        // From another folder, the way back to the call's own is not known here.
        let is_lost = field.shape > Shape::Glob || (field.text.contains(CALL_FOLDER) && !folder.is_empty());
        let known = field.text.split(COMPUTED).next().filter(|_| !is_lost).unwrap_or_default();
        Self {
            text: known.replace(CALL_FOLDER, ".").into(),
            is_glob: field.shape == Shape::Glob,
            is_computed: is_lost || field.is_computed(),
        }
    }
}
