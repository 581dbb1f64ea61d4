//! The shell's own commands that run text, change folder, take a variable's name, or change how later words are read.

use super::programs::is_script_file;
use super::variables::Content;
use super::walk::Walker;
use super::word::{Assigns, Form, Word};

/// These take assignments as their arguments.
pub(super) const DECLARERS: &[&str] = &["declare", "export", "local", "readonly", "typeset"];
/// Options that leave the reading of a line as it is.
const SET_LETTERS: &str = "abefhmnuvxCET";
const SET_NAMES: &[&str] = &[
    "allexport",
    "errexit",
    "errtrace",
    "functrace",
    "monitor",
    "noclobber",
    "noexec",
    "noglob",
    "nounset",
    "pipefail",
    "verbose",
    "xtrace",
];
const SHOPT_NAMES: &[&str] = &["failglob", "globstar", "inherit_errexit", "lastpipe", "nocasematch", "nullglob"];
/// With these, a glob or a `cd` finds what it would not have.
const SHOPT_NAMES_FOR_PATHS: &[&str] = &["cdable_vars", "dotglob", "nocaseglob"];

type Reader = fn(&mut Walker, &str, &[Word]);

/// How a builtin's arguments are taken in, if it is one of note.
pub(super) fn named(name: &str) -> Option<Reader> {
    Some(match name {
        "cd" | "pushd" | "popd" => Walker::change_folder,
        "source" | "." => Walker::source,
        "trap" => Walker::trap,
        "test" | "[" => Walker::test_arguments,
        "printf" => Walker::printf,
        "getopts" | "mapfile" | "read" | "readarray" | "unset" => Walker::fill,
        "wait" => Walker::wait,
        "let" => |walker, _, arguments| arguments.iter().for_each(|word| walker.evaluated_word(word)),
        "set" => Walker::set,
        "shopt" => Walker::shopt,
        "hash" | "jobs" => |walker, _, arguments| {
            let is_harmless = |word: &Word| matches!(word.literal(), Some("-l" | "-p" | "-r" | "-s"));
            walker.script.opaque |= !matches!(arguments, [] | [_]) || !arguments.iter().all(is_harmless);
        },
        // These run text, or rename programs, in ways that are not followed.
        "alias" | "bind" | "compgen" | "complete" | "enable" | "fc" => |walker, _, _| walker.script.opaque = true,
        _ if DECLARERS.contains(&name) => Walker::declare,
        _ => return None,
    })
}

pub(super) fn is_harmless_option(name: &Word) -> bool {
    name.literal().is_some_and(|name| SET_NAMES.contains(&name))
}

impl Walker {
    fn change_folder(&mut self, name: &str, arguments: &[Word]) {
        let is_flag = |word: &&Word| matches!(word.literal(), Some("-L" | "-P" | "--"));
        let target = match arguments.iter().skip_while(is_flag).collect::<Vec<_>>().as_slice() {
            [] if name == "cd" => Word::implied("~"),
            [target] if name != "popd" && !target.text.starts_with(['+', '-']) => (*target).clone(),
            _ => Word::unknown(),
        };
        self.operand(&target);
        self.folders = self.folders.entering(&target);
        ["PWD", "OLDPWD", "DIRSTACK"].into_iter().for_each(|name| self.variables.set(name, Content::Any));
    }

    fn source(&mut self, name: &str, arguments: &[Word]) {
        self.script.opaque |= !after_dashes(arguments).first().is_some_and(is_script_file);
        self.operands(name, arguments);
    }

    fn trap(&mut self, _: &str, arguments: &[Word]) {
        let action = after_dashes(arguments).first();
        if let Some(action) = action.filter(|word| !matches!(word.literal(), Some("" | "-" | "-l" | "-p"))) {
            self.defers_commands = true;
            self.evaluate(std::slice::from_ref(action));
        }
    }

    /// `-v` evaluates the subscript of the name that follows it.
    fn test_arguments(&mut self, _: &str, arguments: &[Word]) {
        let mut may_be_name = false;
        for word in arguments {
            match word.form {
                Form::Literal if may_be_name => self.tested_name(word),
                Form::Glob => self.script.opaque |= may_be_name || word.may_be("-v"),
                Form::Computed | Form::Split if may_be_name || word.form == Form::Split => self.tested_name(word),
                _ => {}
            }
            may_be_name = word.may_be("-v");
        }
        self.written_operands(arguments);
    }

    /// A name that is only looked up.
    pub(super) fn tested_name(&mut self, word: &Word) {
        if word.is_computed() {
            self.script.opaque |= word.text.contains('[');
            self.need(word, Content::Plain);
        } else {
            self.variable_name(&word.text);
        }
    }

    fn printf(&mut self, _: &str, arguments: &[Word]) {
        let rest = self.named_by_option(arguments, 'v');
        // `%n` assigns a number to the variable that an argument names.
        if let Some((format, names)) = rest.split_first() {
            let is_count =
                |rest: &str| rest.trim_start_matches(|c| "#'-+ .*0123456789hjlLtz".contains(c)).starts_with('n');
            if format.text.split('%').skip(1).any(is_count) {
                names.iter().for_each(|word| self.filled(word));
            } else if format.is_computed() {
                names.iter().filter_map(Word::literal).for_each(|name| self.assign(name, &Word::implied("0")));
            }
        }
        self.written_operands(rest);
    }

    fn wait(&mut self, _: &str, arguments: &[Word]) {
        self.named_by_option(arguments, 'p');
    }

    /// Takes in the variables that this option names, and gives the arguments after the options.
    fn named_by_option<'a>(&mut self, arguments: &'a [Word], letter: char) -> &'a [Word] {
        let (options, rest) = options(arguments, &letter.to_string());
        options.iter().filter_map(|(_, name)| name.as_ref()).for_each(|name| self.filled(name));
        match rest {
            // Without a format, `printf` assigns nothing.
            [only] if letter == 'v' && only.form == Form::Computed => {}
            [first, ..] if first.form != Form::Literal && !first.is_number => match first.text.chars().next() {
                None => self.need(first, Content::Plain),
                Some(start) => {
                    self.script.opaque |= start == '-' || (first.form == Form::Glob && "*?[".contains(start))
                }
            },
            _ => {}
        }
        rest
    }

    /// For the builtins whose operands name variables that they fill or empty.
    fn fill(&mut self, name: &str, arguments: &[Word]) {
        let (options, names) = match name {
            "read" => options(arguments, "adinNptu"),
            "unset" => options(arguments, ""),
            "getopts" => (Vec::new(), after_dashes(arguments).get(1..2).unwrap_or_default()),
            _ => options(arguments, "CcdnOsu"),
        };
        self.variables.has_array |= matches!(name, "mapfile" | "readarray");
        self.script.opaque |= arguments.iter().any(|word| matches!(word.form, Form::Split | Form::Glob));
        for (letter, value) in &options {
            // It names a command to run for each line.
            self.script.opaque |= *letter == 'C';
            if let Some(array) = value.as_ref().filter(|_| *letter == 'a') {
                self.variables.has_array = true;
                self.filled(array);
            }
        }
        for word in names {
            match word.literal().filter(|_| name == "unset") {
                Some(text) => {
                    let variable = self.variable_name(text);
                    self.assign(variable, &Word::default());
                }
                None => self.filled(word),
            }
        }
    }

    /// A word that names a variable, which gets a value that is not known.
    fn filled(&mut self, word: &Word) {
        self.script.opaque |= word.form != Form::Literal || word.tilde;
        let name = self.variable_name(&word.text);
        self.assign(name, &Word::unknown());
    }

    fn declare(&mut self, name: &str, arguments: &[Word]) {
        let is_option = |word: &&Word| word.literal().is_some_and(|text| text.starts_with(['-', '+']));
        let has = |letters: &[char]| arguments.iter().filter(is_option).any(|word| word.text.contains(letters));
        let (has_array, is_integer) = (has(&['a', 'A']), has(&['i']));
        // After `-n`, one variable stands for another.
        self.script.opaque |= has(&['n']) && name != "export";
        self.variables.has_array |= has_array;
        for word in arguments.iter().filter(|word| !is_option(word)) {
            self.script.opaque |= word.tilde;
            let variable = self.assignment(word);
            if is_integer {
                self.variables.need(variable, Content::Number);
            }
            let value = word.text.split_once('=').map(|(_, value)| word.part(value));
            let expands_lists = has_array || !matches!(name, "export" | "readonly");
            self.variables.may_declare_list |=
                expands_lists && word.assigns != Some(Assigns::List) && value.as_ref().is_some_and(may_be_list);
        }
    }

    fn set(&mut self, _: &str, arguments: &[Word]) {
        let mut rest = arguments.iter();
        while let Some(word) = rest.next() {
            let letters = word.literal().and_then(|text| text.strip_prefix(['-', '+']));
            let Some(letters) = letters.filter(|letters| !matches!(*letters, "" | "-")) else {
                self.script.opaque |= word.form != Form::Literal && !word.is_number;
                break;
            };
            self.script.opaque |= !letters.chars().all(|letter| match letter {
                'o' => rest.next().is_none_or(is_harmless_option),
                _ => SET_LETTERS.contains(letter),
            });
        }
        self.written_operands(arguments);
    }

    fn shopt(&mut self, _: &str, arguments: &[Word]) {
        for word in arguments {
            match word.literal() {
                Some("-s" | "-u" | "-p" | "-q") => {}
                Some(name) if SHOPT_NAMES.contains(&name) => {}
                Some(name) if SHOPT_NAMES_FOR_PATHS.contains(&name) => self.script.hides_paths = true,
                _ => self.script.opaque = true,
            }
        }
    }
}

fn may_be_list(value: &Word) -> bool {
    value.text.starts_with(['(', '~']) || (value.is_computed() && value.text.is_empty() && !value.is_number)
}

fn after_dashes(arguments: &[Word]) -> &[Word] {
    match arguments {
        [first, rest @ ..] if first.literal() == Some("--") => rest,
        _ => arguments,
    }
}

/// The leading options that are written out, each with its value if it is one of `with_value`, and the words after them.
fn options<'a>(arguments: &'a [Word], with_value: &str) -> (Vec<(char, Option<Word>)>, &'a [Word]) {
    let (mut found, mut rest) = (Vec::new(), arguments.iter());
    let letters_of = |word: &'a Word| word.literal()?.strip_prefix('-').filter(|letters| !letters.is_empty());
    while let Some(letters) = rest.as_slice().first().and_then(letters_of) {
        rest.next();
        if letters == "-" {
            break;
        }
        let mut letters = letters.chars();
        while let Some(letter) = letters.next() {
            if !with_value.contains(letter) {
                found.push((letter, None));
                continue;
            }
            let attached = Some(letters.as_str()).filter(|text| !text.is_empty());
            let attached = attached.map(|text| Word { text: text.into(), ..Word::default() });
            found.push((letter, attached.or_else(|| rest.next().cloned())));
            break;
        }
    }
    (found, rest.as_slice())
}
