//! `command`: a shell command line, read as the simple commands that it runs and the paths that it names.
//!
//! This is a reading and no sandbox: a program may do anything with its arguments. What the shell itself would do that
//! cannot be told from the text is marked, and counts against the caller.
//!
//! Each layer needs only those listed before it:
//!
//! | Modules | Job |
//! |---|---|
//! | `word`, `script` | The result |
//! | `syntax` | Parsing, within limits |
//! | `shell` | Variables, folders, limits and the result so far |
//! | `expansion`, `assignments` | What the shell makes of a word |
//! | `programs` | What a builtin or a program makes of its words |
//! | `walk` | The syntax tree, from the top |
//! | `catalogue`, `deeds` | A second reading, of what the line does, for the rules that ask |

mod assignments;
mod catalogue;
mod deeds;
mod expansion;
mod programs;
mod script;
mod shell;
mod syntax;
mod walk;
mod word;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

pub use self::catalogue::BadEntry;
pub use self::deeds::{Needs, Programs, Run, RunWord};
pub(crate) use self::expansion::{alternatives, expand_braces};
pub use self::script::PathWord;
use self::script::Script;
pub(crate) use self::script::SimpleCommand;
use self::shell::Shell;
use self::syntax::{Parsing, Source};
use self::walk::Walker;
pub(crate) use self::word::{Form, Word, abbreviates};
use super::folding::fold_case;
use super::{Deed, Location, Path, Place, Protected};
use crate::Text;
use crate::json::Json;

/// A digest of the catalogue's entries.
pub const CATALOGUE_VERSION: &str = catalogue::VERSION;

/// A command line as one call would run it, with its paths resolved from that call's folder. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Command {
    parsed: Arc<ParsedCommand>,
    /// Patterns judge only what could be read, since a person answers for the rest.
    is_readable_part: bool,
}

#[derive(Debug)]
struct ParsedCommand {
    text: Text,
    cwd: Location,
    script: Script,
    parsing: Parsing,
    /// For each of the script's operands, what it names from each folder that the shell may be in.
    operands: Vec<Vec<Path>>,
    /// The hidden files that the adapter found in the folders that are read whole.
    hidden_files: Vec<Path>,
    place: KeptPlace,
    deeds: OnceLock<Vec<Deed>>,
}

/// What the deeds need of the call's [`Place`]. They are read only if a rule asks for them.
#[derive(Debug)]
struct KeptPlace {
    session_cwd: Option<Text>,
    call_cwd: Option<Text>,
    home: Option<Text>,
    links: Option<Json>,
    scripts: Option<Json>,
}

impl Command {
    pub(super) fn read(text: &Text, place: &Place) -> Result<Self, &'static str> {
        if text.contains('\0') {
            return Err("must be a command without NUL");
        }
        let source = Source::new(text);
        let (mut script, cwd) = (walk::read(&source), Location::of_call(place));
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
        let mut hidden_files: Vec<Path> =
            std::mem::take(&mut script.hidden_file_globs).iter().map(resolve).filter(Path::is_linked).collect();
        if !links.is_empty() {
            let programs: BTreeSet<&str> =
                script.commands.iter().filter_map(|it| it.program.rsplit('/').next()).collect();
            hidden_files.extend(programs.into_iter().filter_map(|program| place.read_by(program)).flatten());
        }
        let place = KeptPlace {
            session_cwd: place.session_cwd.map(Text::from),
            call_cwd: place.call_cwd.map(Text::from),
            home: place.home.map(Text::from),
            links: place.links.cloned(),
            scripts: place.scripts.cloned(),
        };
        let parsed = ParsedCommand {
            text: text.clone(),
            cwd,
            script,
            parsing: source.suspend(),
            operands,
            hidden_files,
            place,
            deeds: OnceLock::new(),
        };
        Ok(Self { parsed: Arc::new(parsed), is_readable_part: false })
    }

    /// What the line does. It is read once, since a `Command` belongs to one policy.
    pub fn deeds(&self, programs: &Programs) -> &[Deed] {
        self.parsed.deeds.get_or_init(|| {
            let KeptPlace { session_cwd, call_cwd, home, links, scripts } = &self.parsed.place;
            let place = Place {
                session_cwd: session_cwd.as_deref(),
                call_cwd: call_cwd.as_deref(),
                home: home.as_deref(),
                links: links.as_ref(),
                scripts: scripts.as_ref(),
                places: None,
            };
            programs.deeds_of(&Source::resume(self.as_str(), self.parsed.parsing.clone()), &place)
        })
    }

    pub(super) fn readable_part(self) -> Self {
        Self { is_readable_part: true, ..self }
    }

    /// Whether a part could not be read, and is left to a person.
    pub(crate) fn needs_a_person(&self) -> bool {
        self.script().unreadable && self.is_readable_part
    }

    /// Whether it may run commands that could not be read, and patterns must allow for them.
    pub(crate) fn may_run_anything(&self) -> bool {
        self.script().unreadable && !self.is_readable_part
    }

    /// The line as the caller wrote it.
    pub fn as_str(&self) -> &str {
        &self.parsed.text
    }

    pub(crate) fn script(&self) -> &Script {
        &self.parsed.script
    }

    pub(crate) fn operands(&self) -> &[Vec<Path>] {
        &self.parsed.operands
    }

    pub(crate) fn hidden_files(&self) -> &[Path] {
        &self.parsed.hidden_files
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

/// The words of a command line whose links and globs an adapter should resolve, each once.
pub fn path_words(command: &str) -> Vec<PathWord> {
    path_words_of(&Source::new(command))
}

fn path_words_of(command: &Source) -> Vec<PathWord> {
    // Adapters ask this of every argument, and a file's name is the commonest.
    if is_file_name(command.text) {
        return Vec::new();
    }
    let Script { operands, hidden_file_globs, .. } = walk::read(command);
    let mut words: Vec<PathWord> = operands.into_iter().flatten().collect();
    words.sort_unstable();
    words.dedup();
    // Last, so that they cannot use up the effort that an operand needs.
    let globs: Vec<PathWord> =
        hidden_file_globs.into_iter().filter(|glob| words.binary_search(glob).is_err()).collect();
    words.extend(globs);
    words
}

/// What an adapter should look up for a line.
///
/// `read_scripts` is given the files that the line runs, and gives the call's `scripts` so far. Since those may run
/// others, it is asked again until it has nothing to add.
pub fn needs(line: &str, mut read_scripts: impl FnMut(&[Text]) -> Option<Json>) -> Needs {
    let (line, mut scripts) = (Source::new(line), None);
    let mut needs = loop {
        let needs = deeds::needs(&line, scripts.as_ref());
        let read = read_scripts(&needs.scripts);
        if read == scripts {
            break needs;
        }
        scripts = read;
    };
    let of_deeds = std::mem::replace(&mut needs.paths, path_words_of(&line));
    let mut seen: BTreeSet<PathWord> = needs.paths.iter().cloned().collect();
    needs.paths.extend(of_deeds.into_iter().filter(|word| seen.insert(word.clone())));
    needs
}

/// The words of a pattern, if it is one simple command with nothing to compute.
pub(crate) fn pattern_words(pattern: &str) -> Option<Vec<Text>> {
    let mut words =
        syntax::plain_words(pattern)?.into_iter().map(|word| expansion::word(&mut Shell::new(&Walker), &word));
    let program = words.next().filter(|word| !word.is_computed() && !word.text.contains('='))?;
    let program = programs::without_system_folder(&program.text).into();
    std::iter::once(Some(program)).chain(words.map(|word| (!word.is_computed()).then_some(word.text))).collect()
}

/// A plain word with an extension. As a command, it is a program that has no operands and is no builtin.
fn is_file_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte))
        && text.rsplit_once('.').is_some_and(|(_, extension)| !extension.contains('/'))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_reaches_hidden_files_however_its_options_are_written() {
        for (line, glob) in [
            ("rg -g '*' KEY", "./.*"),
            ("rg -g'*' KEY", "./.*"),
            ("rg -g'*env' KEY", "./.*"),
            ("rg -ng '*.env' KEY", "./.*env"),
            ("rg --iglob '*.ENV' KEY", "./.*"),
            ("rg --hidden -trust KEY ../app", "../app/.*"),
        ] {
            assert!(path_words(line).iter().any(|word| word.is_glob && word.text == glob), "{line}");
        }
        for line in ["rg -tgo KEY", "rg -g'!target' KEY", "rg --iglob '!target' KEY"] {
            assert!(path_words(line).iter().all(|word| !word.is_glob), "{line}");
        }
    }

    #[test]
    fn a_git_alias_is_seen_after_any_option_with_a_value() {
        for option in ["-C .", "--attr-source HEAD", "--shallow-file list", "--super-prefix lib/"] {
            let is_unreadable = |rest: &str| walk::read(&Source::new(&format!("git {option} {rest}"))).unreadable;
            assert!(is_unreadable("-c alias.st=status st") && !is_unreadable("status"), "{option}");
        }
    }
}
