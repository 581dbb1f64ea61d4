//! `command`: a shell command line, read as the simple commands that it runs and the paths that it names.
//!
//! This is a reading and no sandbox: a program may do anything with its arguments. What the shell itself would do that
//! cannot be told from the text is marked, and counts against the caller.

mod arithmetic;
mod braces;
mod builtins;
mod escapes;
mod folders;
mod output;
mod parameters;
mod programs;
mod redirects;
mod rough;
mod sweeps;
mod syntax;
mod tokens;
mod variables;
mod walk;
mod word;
mod wrappers;

use std::sync::Arc;

pub(crate) use self::braces::expand as expand_braces;
use self::walk::Walker;
pub(crate) use self::word::{Form, Word};
use super::{Location, Path, Place, Protected};
use crate::Text;
use crate::matcher::fold_case;

#[derive(Clone, Debug)]
pub struct Command {
    parsed: Arc<Parsed>,
    /// Patterns judge only what could be read, since a person answers for the rest.
    is_readable_part: bool,
}

#[derive(Debug)]
struct Parsed {
    text: Text,
    cwd: Location,
    script: Script,
    /// For each of the script's operands, what it names from each folder that the shell may be in.
    operands: Vec<Vec<Path>>,
    /// The hidden files that the adapter found in the folders that are read whole.
    swept: Vec<Path>,
}

/// What a command line does, wherever it is run.
#[derive(Debug, Default)]
pub(crate) struct Script {
    pub commands: Vec<Simple>,
    /// It may run commands besides these.
    pub opaque: bool,
    /// It sets a variable that changes what a program's name means, such as `PATH`.
    pub redefines_programs: bool,
    /// It may name paths besides its operands.
    pub hides_paths: bool,
    operands: Vec<Vec<PathWord>>,
    /// Globs for the hidden files in the folders that it reads whole.
    sweeps: Vec<PathWord>,
    moves_home: bool,
}

#[derive(Debug)]
pub(crate) struct Simple {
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
    pub is_sweep: bool,
}

/// The words of a command line whose links and globs an adapter should resolve, each once.
pub fn path_words(command: &str) -> Vec<PathWord> {
    // Adapters ask this of every argument, and a file's name is the commonest.
    if is_file_name(command) {
        return Vec::new();
    }
    let Script { operands, sweeps, .. } = Walker::read(command);
    let mut words: Vec<PathWord> = operands.into_iter().flatten().collect();
    words.sort_unstable();
    words.dedup();
    // Last, so that they cannot use up the effort that an operand needs.
    let sweeps: Vec<PathWord> = sweeps.into_iter().filter(|sweep| words.binary_search(sweep).is_err()).collect();
    words.extend(sweeps);
    words
}

/// A plain word with an extension. As a command, it is a program that has no operands and is no builtin.
fn is_file_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
        && text.rsplit_once('.').is_some_and(|(_, extension)| !extension.contains('/'))
}

/// The words of a pattern, if it is one simple command with nothing to compute.
pub(crate) fn pattern_words(pattern: &str) -> Option<Vec<Text>> {
    let mut words = syntax::plain_words(pattern)?.into_iter().map(|word| Walker::default().word(&word));
    let program = words.next().filter(|word| !word.is_computed() && !word.text.contains('='))?;
    let program = programs::without_system_folder(&program.text).into();
    std::iter::once(Some(program)).chain(words.map(|word| (!word.is_computed()).then_some(word.text))).collect()
}

/// Whether a program may take `written` for this option. Most accept any start of a long option's name.
pub(crate) fn abbreviates(written: &str, option: &str) -> bool {
    written == option || (written.len() > 2 && written.starts_with("--") && option.starts_with(written))
}

impl Command {
    pub(super) fn read(text: &Text, place: &Place) -> Result<Self, &'static str> {
        if text.contains('\0') {
            return Err("must be a command without NUL");
        }
        let (mut script, cwd) = (Walker::read(text), Location::of_call(place));
        let written = std::mem::take(&mut script.operands);
        script.hides_paths |= script.moves_home && written.iter().flatten().any(|word| word.text.starts_with('~'));
        for word in script.commands.iter_mut().flat_map(|simple| &mut simple.arguments).filter(|word| word.tilde) {
            let rest = word.text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
            word.with_home = place.home.zip(rest).map(|(home, rest)| format!("{home}{rest}").into());
        }
        let links: foldhash::HashMap<_, _> =
            place.links.iter().flat_map(|links| links.members()).map(|(written, real)| (written, real)).collect();
        let resolve =
            |word: &PathWord| Path::new(&word.text, word.is_glob, &cwd, place.home, links.get(&word.text).copied());
        let operands = written.iter().map(|words| words.iter().map(resolve).collect()).collect();
        let swept = std::mem::take(&mut script.sweeps).iter().map(resolve).filter(Path::is_linked).collect();
        let parsed = Arc::new(Parsed { text: text.clone(), cwd, script, operands, swept });
        Ok(Self { parsed, is_readable_part: false })
    }

    pub(super) fn readable_part(self) -> Self {
        Self { is_readable_part: true, ..self }
    }

    /// Whether a part could not be read, and is left to a person.
    pub(crate) fn needs_a_person(&self) -> bool {
        self.script().opaque && self.is_readable_part
    }

    /// Whether it may run commands that could not be read, and patterns must allow for them.
    pub(crate) fn may_run_anything(&self) -> bool {
        self.script().opaque && !self.is_readable_part
    }

    pub fn as_str(&self) -> &str {
        &self.parsed.text
    }

    pub(crate) fn script(&self) -> &Script {
        &self.parsed.script
    }

    pub(crate) fn operands(&self) -> &[Vec<Path>] {
        &self.parsed.operands
    }

    pub(crate) fn swept(&self) -> &[Path] {
        &self.parsed.swept
    }

    /// The same text is another command in another folder, or once a link leads elsewhere.
    pub(super) fn identity(&self) -> Text {
        let linked = self.operands().iter().flatten().filter(|path| path.is_linked()).map(Path::identity);
        [self.parsed.text.clone(), self.parsed.cwd.text()]
            .into_iter()
            .chain(linked)
            .collect::<Vec<_>>()
            .join("\0\0")
            .into()
    }

    pub(super) fn reaches(&self, protected: &Protected, recursive: bool) -> bool {
        let text = fold_case(self.as_str());
        self.operands().iter().flatten().any(|path| path.reaches(protected, recursive))
            || protected.paths.iter().any(|own| spells_out(&text, fold_case(own).trim_end_matches('/')))
    }
}

/// Finds a path that is no operand, such as one inside another language's script.
fn spells_out(text: &str, path: &str) -> bool {
    let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    text.match_indices(path).any(|(start, _)| {
        let (before, after) =
            (text.get(..start).unwrap_or_default(), text.get(start + path.len()..).unwrap_or_default());
        !before.ends_with(in_name) && !after.starts_with(in_name)
    })
}
