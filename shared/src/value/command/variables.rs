//! What the line puts in variables, and what they must hold for its reading to be right.
//!
//! Order is ignored, since loops, functions and traps can run any part of a line after any other.

use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue};
use foldhash::HashMap;

use super::programs::is_script_file;
use super::walk::Walker;
use super::word::{Assigns, Form, Sources, Word};
use crate::Text;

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
pub(super) enum Content {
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
pub(super) struct Variables {
    assigned: HashMap<Text, Content>,
    needed: Vec<(Text, Content)>,
    pub has_array: bool,
    /// `declare` is given a value that may be `(…)`, which it expands again if the variable is an array.
    pub may_declare_list: bool,
}

impl Content {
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
    pub fn set(&mut self, name: &str, content: Content) {
        self.assigned.entry(name.into()).and_modify(|held| *held = content.max(*held)).or_insert(content);
    }

    pub fn need(&mut self, name: &str, content: Content) {
        self.needed.push((name.into(), content));
    }

    pub fn define_function(&mut self, name: &str) {
        self.set(&format!("{name}()"), Content::Any);
    }

    /// The reading relies on what this program or builtin is known to do.
    pub fn need_no_function(&mut self, name: &str) {
        self.need(&format!("{name}()"), Content::Inherited);
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.assigned.contains_key(name)
    }

    pub fn hold_what_is_needed(&self) -> bool {
        let holds = |(name, needed): &(Text, Content)| {
            let is_filled = FILLED_BY_BASH.contains(&name.as_str())
                || name.starts_with("BASH")
                || name.starts_with(|first: char| first.is_ascii_digit());
            !is_filled && self.assigned.get(name).is_none_or(|held| held <= needed)
        };
        !(self.has_array && self.may_declare_list) && self.needed.iter().all(holds)
    }
}

impl Walker {
    /// The line is unreadable unless each computed part of the word has such content.
    pub(super) fn need(&mut self, word: &Word, content: Content) {
        if word.form == Form::Split {
            self.variables.need("IFS", Content::Inherited);
        }
        match &word.sources {
            _ if word.is_number => {}
            Sources::Variables(names) => names.iter().for_each(|name| self.variables.need(name, content)),
            Sources::Unknown => self.script.opaque = true,
        }
    }

    /// Takes in what the shell reads as an assignment. Gives it as the word that a builtin such as `export` then gets.
    pub(super) fn shell_assignment(&mut self, assignment: &Assignment) -> Word {
        let name = match &assignment.name {
            AssignmentName::VariableName(name) => name,
            AssignmentName::ArrayElementName(name, index) => {
                self.variables.has_array = true;
                self.expression(index);
                name
            }
        };
        let (value, assigns) = match &assignment.value {
            AssignmentValue::Scalar(written) => {
                let value = self.word(&written.value);
                self.assign(name, &value);
                self.written_value(&value);
                (value, Assigns::Value)
            }
            AssignmentValue::Array(elements) => {
                self.variables.has_array = true;
                self.assign(name, &Word::default());
                for (index, written) in elements {
                    index.iter().for_each(|index| self.expression(&index.value));
                    // Bash reads a subscript up to its `]`, over any spaces.
                    self.script.opaque |= index.is_none() && written.value.starts_with('[');
                    for value in self.arguments(&written.value) {
                        self.assign(name, &value);
                        self.written_value(&value);
                    }
                }
                (Word::unknown(), Assigns::List)
            }
        };
        let form = if value.is_computed() { Form::Computed } else { Form::Literal };
        Word { text: format!("{name}={}", value.text).into(), form, assigns: Some(assigns), ..value }
    }

    /// Takes in a word that a program or builtin reads as `NAME=value` or as a name. Gives the name.
    pub(super) fn assignment<'a>(&mut self, word: &'a Word) -> &'a str {
        let (target, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        if word.assigns.is_some() {
            return target;
        }
        // Unlike the shell's own assignments, these are split into words and matched against files.
        self.script.opaque |= match word.form {
            Form::Literal => false,
            Form::Glob => target.contains(['*', '?', '[']),
            Form::Computed => !word.text.contains('='),
            Form::Split => true,
        };
        let (name, value) = (self.variable_name(target.trim_end_matches('+')), word.part(value));
        self.assign(name, &value);
        self.written_value(&value);
        name
    }

    /// Reads `NAME` or `NAME[INDEX]`, as a builtin does. Gives the name.
    pub(super) fn variable_name<'a>(&mut self, text: &'a str) -> &'a str {
        let Some((name, subscript)) = text.split_once('[') else { return text };
        self.variables.has_array = true;
        match subscript.strip_suffix(']') {
            Some("@" | "*") => {}
            Some(index) => self.expression(index),
            None => self.script.opaque = true,
        }
        name
    }

    pub(super) fn assign(&mut self, name: &str, value: &Word) {
        self.variables.set(name, Content::of(value));
        self.variables.has_array |= ARRAYS.contains(&name);
        if INTEGERS.contains(&name) {
            self.variables.need(name, Content::Number);
        }
        let expands = value.is_computed() || value.text.contains(['$', '`', '\\']);
        self.script.opaque |= match name {
            "PS4" => expands,
            "BASH_ENV" => expands || !is_script_file(value),
            // Among these are the shell's aliases, its options, and the functions that it exports.
            _ => name.starts_with("BASH") || name == "SHELLOPTS" || name == "POSIXLY_CORRECT",
        };
        // A shell that stays open may evaluate this in a later line.
        self.script.opaque |= has_command_in_subscript(&value.text);
        self.script.hides_paths |= matches!(name, "CDPATH" | "GLOBIGNORE");

        let is_command = COMMAND_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
        if is_command && matches!(value.literal(), Some("true" | ":" | "cat")) {
            return;
        }
        if let Some(command) = value.literal().filter(|_| is_command) {
            self.guessing(|walker| walker.text(command));
        }
        self.script.redefines_programs |= is_command
            || LOADERS.contains(&name)
            || LOADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || LOADER_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
    }

    /// A computed value hides a path only where the variable is used as one.
    fn written_value(&mut self, value: &Word) {
        if !value.is_computed() {
            self.operand(&value.part(&value.text));
        }
    }
}

pub(super) fn in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn has_command_in_subscript(text: &str) -> bool {
    let mut subscripts = text.split('[').zip(text.split('[').skip(1));
    subscripts.any(|(before, after)| {
        before.ends_with(in_name) && after.split(']').next().is_some_and(|it| it.contains("$(") || it.contains('`'))
    })
}
