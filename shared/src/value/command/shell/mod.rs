//! What is known of the shell at one point of a line, what the line has done so far, and the limits on reading it.

mod folders;
mod variables;

use brush_parser::ast::Program;

pub(super) use self::folders::Folders;
use self::folders::is_absolute;
use self::variables::Variables;
pub(super) use self::variables::{VariableContent, holds_command};
use super::script::{PathWord, Script};
use super::syntax::{self, Source};
use super::word::{Form, Sources, Word};
use crate::Text;
use crate::value::path::MAX_PATH_BYTES;

/// Of expansions, shells and wrappers inside each other.
const MAX_NESTING: usize = 8;
/// In bytes. Nested text is parsed again at each level, and a substitution once for each `)` that might end it.
const MAX_PARSING_COST: usize = 512 << 10;
/// Braces multiply words, and those of a wrapped command count again for each wrapper.
const MAX_WORDS: usize = 32 << 10;
const MAX_SIMPLE_COMMANDS: usize = 1024;
/// An operand names a path in each folder that the shell may be in.
const MAX_PATHS: usize = 8192;
const MAX_BYTES_OF_PATHS: usize = 2 << 20;

/// The state that every layer reads and adds to. Nothing is ever run.
pub(super) struct Shell {
    pub script: Script,
    pub folders: Folders,
    pub variables: Variables,
    /// A function or a trap may run at any later point, and change folder.
    pub defers_commands: bool,
    /// The text being read is for a shell that may lack bash's syntax, such as `sh`.
    pub may_be_posix: bool,
    is_guessing: bool,
    used: Usage,
    interpreter: &'static dyn Interpreter,
}

/// Reads the commands in a text. Expansions, assignments and programs can each hold such a text, and this is how they
/// hand it back to the walk of the syntax tree, which lies above them.
pub(super) trait Interpreter {
    fn run_text(&self, shell: &mut Shell, text: &str);

    /// Reads the `(…)` that `text` starts with. Gives its output, and the text after it.
    fn run_substitution<'a>(&self, shell: &mut Shell, text: &'a str) -> (Output, &'a str);
}

/// What is certain about the output of a substitution.
pub(super) enum Output {
    Text(String),
    Number,
    /// Several numbers, one or none.
    Numbers,
    Unknown,
}

/// How much of each limit the line has taken.
#[derive(Default)]
struct Usage {
    nesting: usize,
    parsing_cost: usize,
    words: usize,
    paths: usize,
    path_bytes: usize,
}

impl Shell {
    pub fn new(interpreter: &'static dyn Interpreter) -> Self {
        Self {
            script: Script::default(),
            folders: Folders::default(),
            variables: Variables::default(),
            defers_commands: false,
            may_be_posix: false,
            is_guessing: false,
            used: Usage::default(),
            interpreter,
        }
    }

    /// What the line does, once all of it has been read.
    pub fn finish(self) -> Script {
        let Self { mut script, variables, .. } = self;
        script.unreadable |= !variables.hold_what_is_needed();
        script.hides_paths |= script.unreadable;
        script.moves_home = variables.is_assigned("HOME");
        script.operands.sort_unstable();
        script.operands.dedup();
        script.hidden_file_globs.sort_unstable();
        script.hidden_file_globs.dedup();
        script
    }

    pub fn run_text(&mut self, text: &str) {
        self.interpreter.run_text(self, text);
    }

    pub fn run_substitution<'a>(&mut self, text: &'a str) -> (Output, &'a str) {
        self.interpreter.run_substitution(self, text)
    }

    /// Goes one level deeper. Past the limit, `walk` is left out and the line is unreadable.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.used.nesting == MAX_NESTING {
            self.script.unreadable = true;
            return;
        }
        self.used.nesting += 1;
        walk(self);
        self.used.nesting -= 1;
    }

    /// A change of folder in `walk` ends with it.
    pub fn in_subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.folders.clone();
        walk(self);
        self.folders = outer;
    }

    /// What is taken in meanwhile can meet a prohibition, and needs no permission.
    pub fn guessing(&mut self, walk: impl FnOnce(&mut Self)) {
        let was_guessing = std::mem::replace(&mut self.is_guessing, true);
        self.in_subshell(walk);
        self.is_guessing = was_guessing;
    }

    /// Whether the words being read are only a guess at what a program runs.
    pub fn is_guessing(&self) -> bool {
        self.is_guessing
    }

    /// Tells whether there is room for this many more words. If not, the line is unreadable.
    pub fn take_words(&mut self, count: usize) -> bool {
        self.used.words += count;
        self.script.unreadable |= !self.has_room_for_words();
        self.has_room_for_words()
    }

    pub fn has_room_for_words(&self) -> bool {
        self.used.words <= MAX_WORDS
    }

    pub fn has_room_for_command(&self) -> bool {
        self.script.commands.len() < MAX_SIMPLE_COMMANDS
    }

    pub fn has_room_for_parsing(&self) -> bool {
        self.used.parsing_cost <= MAX_PARSING_COST
    }

    /// Charges the text's cost to the line, and parses it if there is room.
    pub fn parse<'s>(&mut self, source: &'s Source) -> Option<&'s Program> {
        self.used.parsing_cost = self.used.parsing_cost.saturating_add(syntax::cost(source.text));
        self.has_room_for_parsing().then(|| source.program()).flatten()
    }

    /// The line is unreadable unless each computed part of the word has such content.
    pub fn need(&mut self, word: &Word, content: VariableContent) {
        if word.form == Form::Split {
            self.variables.need("IFS", VariableContent::Inherited);
        }
        match &word.sources {
            _ if word.is_number => {}
            Sources::Variables(names) => names.iter().for_each(|name| self.variables.need(name, content)),
            Sources::Unknown => self.script.unreadable = true,
        }
    }

    /// Takes in an assignment, with what it means for the programs that the line runs.
    pub fn assign(&mut self, name: &str, value: &Word) {
        self.variables.assign(name, value);
        self.script.unreadable |= variables::hides_commands(name, value);
        self.script.hides_paths |= matches!(name, "CDPATH" | "GLOBIGNORE");
        if !holds_command(name) {
            self.script.redefines_programs |= variables::is_loader(name);
            return;
        }
        match value.literal() {
            Some("true" | ":" | "cat") => return,
            Some(command) => self.guessing(|shell| shell.run_text(command)),
            None => {}
        }
        self.script.redefines_programs = true;
    }

    /// Notes a word as a path.
    pub fn operand(&mut self, word: &Word) {
        self.script.hides_paths |= word.is_computed() && !word.is_number;
        // Of a computed word, only the folder that it starts with is certain.
        let folder = || word.text.rsplit_once('/').map_or("", |(folder, _)| folder);
        let text = if word.is_computed() { folder() } else { &word.text };
        if matches!(text, "" | "/dev/null" | "/dev/stdout" | "/dev/stderr") {
            return;
        }
        if text.len() > MAX_PATH_BYTES {
            // Too long to open as it is, though a program may shorten it first.
            self.script.hides_paths |= !text.contains('\n') && text.contains('/');
            return;
        }
        let paths = self.paths_of(word, text, word.form == Form::Glob);
        self.script.operands.extend(Some(paths).filter(|paths| !paths.is_empty()));
    }

    /// For a program that opens no file, whose computed words hide no path.
    pub fn written_operands(&mut self, words: &[Word]) {
        words.iter().filter(|word| !word.is_computed()).for_each(|word| self.operand(word));
    }

    /// What `text`, which comes from `word`, names from each folder. Past the limits, the line is unreadable.
    pub fn paths_of(&mut self, word: &Word, text: &str, is_glob: bool) -> Vec<PathWord> {
        if self.used.paths >= MAX_PATHS || self.used.path_bytes > MAX_BYTES_OF_PATHS {
            self.script.unreadable = true;
            return Vec::new();
        }
        let Folders { known, lost } = self.folders.joined(word, text);
        self.used.paths += known.len();
        self.used.path_bytes += known.iter().map(Text::len).sum::<usize>();
        self.script.hides_paths |= lost || (self.defers_commands && !is_absolute(word, text));
        known.into_iter().map(|text| PathWord { text, is_glob, is_recursive: false }).collect()
    }
}
