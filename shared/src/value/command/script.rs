//! What a command line does, as far as its text tells: the commands that it runs and the paths that it names.

use super::word::Word;
use crate::Text;

/// What a command line does, wherever it is run.
#[derive(Debug, Default)]
pub(crate) struct Script {
    /// Those of every branch. One that another runs, or that gives it a word, comes before that other.
    pub commands: Vec<SimpleCommand>,
    /// It may run commands besides these.
    pub unreadable: bool,
    /// It sets a variable that changes what a program's name means, such as `PATH`.
    pub redefines_programs: bool,
    /// It may name paths besides its operands.
    pub hides_paths: bool,
    /// For each operand, what it names from each folder that the shell may be in.
    pub(super) operands: Vec<Vec<PathWord>>,
    /// Globs for the hidden files in the folders that it reads whole.
    pub(super) hidden_file_globs: Vec<PathWord>,
    /// It assigns to `HOME`, so a `~` may be any folder.
    pub(super) moves_home: bool,
}

/// One program or builtin, with its arguments.
#[derive(Debug)]
pub(crate) struct SimpleCommand {
    /// As written, less a system folder such as `/usr/bin/`.
    pub program: Text,
    pub arguments: Vec<Word>,
    /// False for a wrapper that only runs the command after it, and for a guess at what a runner runs.
    pub needs_permission: bool,
}

/// A word that may be a path: unquoted, and joined to the folder of any `cd` before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathWord {
    /// Its key in the call's `links`. It is relative to the call's `cwd` unless it starts with `/` or `~`.
    pub text: Text,
    /// The shell will expand it.
    pub is_glob: bool,
    /// It is `DIR/*/.*ENDING` for a folder that is read whole, so an adapter may add what it finds deeper in `DIR`.
    pub is_recursive: bool,
}
