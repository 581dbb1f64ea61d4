//! What the line puts in variables, and what they must hold for its reading to be right.
//!
//! Order is ignored, since loops, functions and traps can run any part of a line after any other.

use foldhash::HashMap;

use crate::Text;
use crate::value::command::word::{Form, Word, in_name};

/// Variables that make a program load or run something else.
const LOADERS: &[&str] =
    &["PATH", "ENV", "EXECIGNORE", "HOME", "IFS", "PS4", "SHELL", "ZDOTDIR", "RUSTC", "CC", "RUBYOPT", "PERL5OPT"];
const LOADER_PREFIXES: &[&str] = &["LD_", "DYLD_", "BASH", "GIT_CONFIG", "GIT_SSH", "GIT_EXEC", "GIT_EXTERNAL", "LESS"];
const LOADER_SUFFIXES: &[&str] = &["_OPTIONS", "_WRAPPER", "_RUNNER"];
/// Those whose value is a command line.
const COMMAND_SUFFIXES: &[&str] = &["PAGER", "EDITOR", "VISUAL", "ASKPASS", "_COMMAND"];
/// Bash evaluates what is assigned to these as arithmetic.
const INTEGERS: &[&str] = &["HISTCMD", "LINENO", "MAILCHECK", "OPTIND", "RANDOM", "SECONDS", "SRANDOM"];
/// Bash fills these, and those that start with `BASH`, with text from the line or its input.
const FILLED_BY_BASH: &[&str] = &["_", "*", "-", "@", "FUNCNAME", "MAPFILE", "OPTARG", "REPLY"];
const ARRAYS: &[&str] = &["COPROC", "DIRSTACK", "FUNCNAME", "GROUPS", "MAPFILE", "PIPESTATUS"];

/// From the most that can be known of a value to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum VariableContent {
    /// As the shell had it when the line began. That is trusted, as its `PATH` is.
    Inherited,
    /// Numbers, or nothing.
    Number,
    /// One word that is no option, glob or subscript.
    Plain,
    Any,
}

/// A function has an entry too, under its name and `()`.
#[derive(Default)]
pub struct Variables {
    assigned: HashMap<Text, VariableContent>,
    needed: Vec<(Text, VariableContent)>,
    pub has_array: bool,
    /// `declare` is given a value that may be `(…)`, which it expands again if the variable is an array.
    pub may_declare_list: bool,
}

impl VariableContent {
    pub fn of(word: &Word) -> Self {
        let unsigned = word.text.strip_prefix('-').filter(|rest| word.is_number || !rest.is_empty());
        let is_digits = unsigned.unwrap_or(&word.text).bytes().all(|byte| byte.is_ascii_digit());
        let is_plain =
            !word.text.starts_with(['-', '~']) && !word.text.contains(|c: char| c.is_whitespace() || "[*?".contains(c));
        match word.form {
            _ if is_digits && (word.is_number || word.form == Form::Literal) => Self::Number,
            Form::Literal if is_plain => Self::Plain,
            _ => Self::Any,
        }
    }
}

impl Variables {
    /// Takes in one assignment, with what bash makes of that particular variable.
    pub(super) fn assign(&mut self, name: &str, value: &Word) {
        self.set(name, VariableContent::of(value));
        self.has_array |= ARRAYS.contains(&name);
        if INTEGERS.contains(&name) {
            self.need(name, VariableContent::Number);
        }
    }

    pub fn set(&mut self, name: &str, content: VariableContent) {
        self.assigned.entry(name.into()).and_modify(|held| *held = content.max(*held)).or_insert(content);
    }

    /// The line is unreadable if anything in it gives the variable less certain content than this.
    pub fn need(&mut self, name: &str, content: VariableContent) {
        self.needed.push((name.into(), content));
    }

    pub fn define_function(&mut self, name: &str) {
        self.set(&format!("{name}()"), VariableContent::Any);
    }

    /// The reading relies on what this program or builtin is known to do.
    pub fn need_no_function(&mut self, name: &str) {
        self.need(&format!("{name}()"), VariableContent::Inherited);
    }

    pub(super) fn is_assigned(&self, name: &str) -> bool {
        self.assigned.contains_key(name)
    }

    pub(super) fn hold_what_is_needed(&self) -> bool {
        let holds = |(name, needed): &(Text, VariableContent)| {
            let is_filled = FILLED_BY_BASH.contains(&name.as_str())
                || name.starts_with("BASH")
                || name.starts_with(|first: char| first.is_ascii_digit());
            !is_filled && self.assigned.get(name).is_none_or(|held| held <= needed)
        };
        !(self.has_array && self.may_declare_list) && self.needed.iter().all(holds)
    }
}

/// Whether the assignment may have the shell run text that cannot be read here.
pub(super) fn hides_commands(name: &str, value: &Word) -> bool {
    let expands = value.is_computed() || value.text.contains(['$', '`', '\\']);
    let by_name = match name {
        "PS4" => expands,
        "BASH_ENV" => expands || !value.is_script_file(),
        // Among these are the shell's aliases, its options, and the functions that it exports.
        _ => name.starts_with("BASH") || name == "SHELLOPTS" || name == "POSIXLY_CORRECT",
    };
    // A shell that stays open may evaluate a subscript in a later line.
    by_name || has_command_in_subscript(&value.text)
}

/// Whether programs run its value as a command line, as they do `PAGER`'s.
pub fn holds_command(name: &str) -> bool {
    COMMAND_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

pub(super) fn is_loader(name: &str) -> bool {
    LOADERS.contains(&name)
        || LOADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || LOADER_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

fn has_command_in_subscript(text: &str) -> bool {
    let mut subscripts = text.split('[').zip(text.split('[').skip(1));
    subscripts.any(|(before, after)| {
        before.ends_with(in_name) && after.split(']').next().is_some_and(|it| it.contains("$(") || it.contains('`'))
    })
}
