//! The shell's own commands that run text, change folder, take a variable's name, or change how later words are read.

use super::paths;
use crate::value::command::shell::{Shell, VariableContent};
use crate::value::command::word::{Assigns, Form, Word};
use crate::value::command::{assignments, expansion};

/// These take assignments as their arguments.
pub const DECLARERS: &[&str] = &["declare", "export", "local", "readonly", "typeset"];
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

/// Takes in a builtin, given its name and its arguments.
type Builtin = fn(&mut Shell, &str, &[Word]);

/// How a builtin's arguments are taken in, if it is one of note.
pub(super) fn named(name: &str) -> Option<Builtin> {
    Some(match name {
        "cd" | "pushd" | "popd" => change_folder,
        "source" | "." => source,
        "trap" => trap,
        "test" | "[" => test_arguments,
        "printf" => printf,
        "getopts" | "mapfile" | "read" | "readarray" | "unset" => fill,
        "wait" => wait,
        "let" => |shell, _, arguments| arguments.iter().for_each(|word| expansion::evaluated_word(shell, word)),
        "set" => set,
        "shopt" => shopt,
        "hash" | "jobs" => |shell, _, arguments| {
            let is_harmless = |word: &Word| matches!(word.literal(), Some("-l" | "-p" | "-r" | "-s"));
            shell.script.unreadable |= !matches!(arguments, [] | [_]) || !arguments.iter().all(is_harmless);
        },
        // These run text, or rename programs, in ways that are not followed.
        "alias" | "bind" | "compgen" | "complete" | "enable" | "fc" => |shell, _, _| shell.script.unreadable = true,
        _ if DECLARERS.contains(&name) => declare,
        _ => return None,
    })
}

/// Whether `set -o` may be given this name.
pub(super) fn is_harmless_option(name: &Word) -> bool {
    name.literal().is_some_and(|name| SET_NAMES.contains(&name))
}

/// Reads the words as a line of their own, as `eval` does.
pub(super) fn evaluate(shell: &mut Shell, words: &[Word]) {
    let words = words.iter().skip_while(|word| word.text == "--");
    // The value of `HOME` would be read as commands too.
    if words.clone().any(|word| word.tilde || word.text.contains("=~")) {
        shell.variables.need("HOME", VariableContent::Inherited);
    }
    match words.map(Word::literal).collect::<Option<Vec<_>>>() {
        Some(words) => shell.run_text(&words.join(" ")),
        None => shell.script.unreadable = true,
    }
}

fn change_folder(shell: &mut Shell, name: &str, arguments: &[Word]) {
    let is_flag = |word: &&Word| matches!(word.literal(), Some("-L" | "-P" | "--"));
    let target = match arguments.iter().skip_while(is_flag).collect::<Vec<_>>().as_slice() {
        [] if name == "cd" => Word::implied("~"),
        [target] if name != "popd" && !target.text.starts_with(['+', '-']) => (*target).clone(),
        _ => Word::unknown(),
    };
    shell.operand(&target);
    shell.folders = shell.folders.entering(&target);
    ["PWD", "OLDPWD", "DIRSTACK"].into_iter().for_each(|name| shell.variables.set(name, VariableContent::Any));
}

fn source(shell: &mut Shell, name: &str, arguments: &[Word]) {
    shell.script.unreadable |= !after_dashes(arguments).first().is_some_and(Word::is_script_file);
    paths::note_operands(shell, name, arguments);
}

fn trap(shell: &mut Shell, _: &str, arguments: &[Word]) {
    let action = after_dashes(arguments).first();
    if let Some(action) = action.filter(|word| !matches!(word.literal(), Some("" | "-" | "-l" | "-p"))) {
        shell.defers_commands = true;
        evaluate(shell, std::slice::from_ref(action));
    }
}

/// `-v` evaluates the subscript of the name that follows it.
fn test_arguments(shell: &mut Shell, _: &str, arguments: &[Word]) {
    let mut may_be_name = false;
    for word in arguments {
        match word.form {
            Form::Literal if may_be_name => assignments::tested_name(shell, word),
            Form::Glob => shell.script.unreadable |= may_be_name || word.may_be("-v"),
            Form::Computed | Form::Split if may_be_name || word.form == Form::Split => {
                assignments::tested_name(shell, word)
            }
            _ => {}
        }
        may_be_name = word.may_be("-v");
    }
    shell.written_operands(arguments);
}

fn printf(shell: &mut Shell, _: &str, arguments: &[Word]) {
    let rest = named_by_option(shell, arguments, 'v');
    // `%n` assigns a number to the variable that an argument names.
    if let Some((format, names)) = rest.split_first() {
        let is_count = |rest: &str| rest.trim_start_matches(|c| "#'-+ .*0123456789hjlLtz".contains(c)).starts_with('n');
        if format.text.split('%').skip(1).any(is_count) {
            names.iter().for_each(|word| filled(shell, word));
        } else if format.is_computed() {
            names.iter().filter_map(Word::literal).for_each(|name| shell.assign(name, &Word::implied("0")));
        }
    }
    shell.written_operands(rest);
}

fn wait(shell: &mut Shell, _: &str, arguments: &[Word]) {
    named_by_option(shell, arguments, 'p');
}

/// Takes in the variables that this option names, and gives the arguments after the options.
fn named_by_option<'a>(shell: &mut Shell, arguments: &'a [Word], letter: char) -> &'a [Word] {
    let (options, rest) = options(arguments, &letter.to_string());
    options.iter().filter_map(|(_, name)| name.as_ref()).for_each(|name| filled(shell, name));
    match rest {
        // Without a format, `printf` assigns nothing.
        [only] if letter == 'v' && only.form == Form::Computed => {}
        [first, ..] if first.form != Form::Literal && !first.is_number => match first.text.chars().next() {
            None => shell.need(first, VariableContent::Plain),
            Some(start) => {
                shell.script.unreadable |= start == '-' || (first.form == Form::Glob && "*?[".contains(start))
            }
        },
        _ => {}
    }
    rest
}

/// For the builtins whose operands name variables that they fill or empty.
fn fill(shell: &mut Shell, name: &str, arguments: &[Word]) {
    let (options, names) = match name {
        "read" => options(arguments, "adinNptu"),
        "unset" => options(arguments, ""),
        "getopts" => (Vec::new(), after_dashes(arguments).get(1..2).unwrap_or_default()),
        _ => options(arguments, "CcdnOsu"),
    };
    shell.variables.has_array |= matches!(name, "mapfile" | "readarray");
    shell.script.unreadable |= arguments.iter().any(|word| matches!(word.form, Form::Split | Form::Glob));
    for (letter, value) in &options {
        // It names a command to run for each line.
        shell.script.unreadable |= *letter == 'C';
        if let Some(array) = value.as_ref().filter(|_| *letter == 'a') {
            shell.variables.has_array = true;
            filled(shell, array);
        }
    }
    for word in names {
        match word.literal().filter(|_| name == "unset") {
            Some(text) => {
                let variable = assignments::variable_name(shell, text);
                shell.assign(variable, &Word::default());
            }
            None => filled(shell, word),
        }
    }
}

/// A word that names a variable, which gets a value that is not known.
fn filled(shell: &mut Shell, word: &Word) {
    shell.script.unreadable |= word.form != Form::Literal || word.tilde;
    let name = assignments::variable_name(shell, &word.text);
    shell.assign(name, &Word::unknown());
}

fn declare(shell: &mut Shell, name: &str, arguments: &[Word]) {
    let is_option = |word: &&Word| word.literal().is_some_and(|text| text.starts_with(['-', '+']));
    let has = |letters: &[char]| arguments.iter().filter(is_option).any(|word| word.text.contains(letters));
    let (has_array, is_integer) = (has(&['a', 'A']), has(&['i']));
    // After `-n`, one variable stands for another.
    shell.script.unreadable |= has(&['n']) && name != "export";
    shell.variables.has_array |= has_array;
    for word in arguments.iter().filter(|word| !is_option(word)) {
        shell.script.unreadable |= word.tilde;
        let variable = assignments::by_program(shell, word);
        if is_integer {
            shell.variables.need(variable, VariableContent::Number);
        }
        let value = word.text.split_once('=').map(|(_, value)| word.part(value));
        let expands_lists = has_array || !matches!(name, "export" | "readonly");
        shell.variables.may_declare_list |=
            expands_lists && word.assigns != Some(Assigns::List) && value.as_ref().is_some_and(may_be_list);
    }
}

fn set(shell: &mut Shell, _: &str, arguments: &[Word]) {
    let mut rest = arguments.iter();
    while let Some(word) = rest.next() {
        let letters = word.literal().and_then(|text| text.strip_prefix(['-', '+']));
        let Some(letters) = letters.filter(|letters| !matches!(*letters, "" | "-")) else {
            shell.script.unreadable |= word.form != Form::Literal && !word.is_number;
            break;
        };
        shell.script.unreadable |= !letters.chars().all(|letter| match letter {
            'o' => rest.next().is_none_or(is_harmless_option),
            _ => SET_LETTERS.contains(letter),
        });
    }
    shell.written_operands(arguments);
}

fn shopt(shell: &mut Shell, _: &str, arguments: &[Word]) {
    for word in arguments {
        match word.literal() {
            Some("-s" | "-u" | "-p" | "-q") => {}
            Some(name) if SHOPT_NAMES.contains(&name) => {}
            Some(name) if SHOPT_NAMES_FOR_PATHS.contains(&name) => shell.script.hides_paths = true,
            _ => shell.script.unreadable = true,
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
