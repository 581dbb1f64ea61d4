//! Unquotes a word, and finds the commands and variables inside it. Quotes, parameters and substitutions nest in each
//! other, so the functions here call each other.
//!
//! The shell parser has a reader of words too. It is not used, since nesting makes its time grow exponentially, and it
//! misreads a here-document inside a substitution, which is how coding agents write commit messages.

mod arithmetic;
mod braces;
mod escapes;
mod unquoted;

use std::str::Chars;

pub(crate) use self::braces::{alternatives, expand as expand_braces};
pub(super) use self::escapes::decode as decode_escape;
use self::unquoted::{Quoting, Unquoted};
use super::shell::{Output, Shell, VariableContent};
use super::word::{Form, Sources, Word, in_name};

/// How far a closing bracket is looked for before it is assumed, which keeps reading linear.
const MAX_LOOKAHEAD_BYTES: usize = 1024;
/// The parameters whose name is one sign.
const SPECIAL: &str = "@*#?-$!";

/// An argument, which a list such as `src/{a,b}` makes several.
pub(super) fn arguments(shell: &mut Shell, written: &str) -> Vec<Word> {
    // Not every shell has braces.
    let choices = (!shell.may_be_posix && shell.take_words(1)).then(|| braces::expand(written)).flatten();
    match choices.filter(|choices| shell.take_words(choices.len())) {
        Some(choices) => choices.iter().filter(|it| !it.is_empty()).map(|choice| word(shell, choice)).collect(),
        None if braces::is_numbers(written) => vec![Word { is_number: true, ..Word::unknown() }],
        None => vec![word(shell, written)],
    }
}

/// A word in a place where braces make no list.
pub(super) fn word(shell: &mut Shell, written: &str) -> Word {
    let mut word = Unquoted { tilde: written.starts_with('~'), ..Unquoted::default() };
    // Without a `/`, the variable behind a `~` gives the whole word.
    let variables: &[&str] = match written.strip_prefix('~').filter(|rest| !rest.contains('/')) {
        Some("") => &["HOME"],
        Some(_) => &["HOME", "PWD", "OLDPWD", "DIRSTACK"],
        None => &[],
    };
    variables.iter().for_each(|name| shell.variables.need(name, VariableContent::Inherited));
    unquote(shell, &mut written.chars(), Quoting::None, &mut word);
    word.finish()
}

/// Finds the commands in a here-document.
pub(super) fn document(shell: &mut Shell, written: &str) {
    unquote(shell, &mut written.chars(), Quoting::Document, &mut Unquoted::default());
}

/// Text that the shell evaluates as arithmetic.
pub(super) fn expression(shell: &mut Shell, text: &str) {
    arithmetic(shell, &mut text.chars(), None);
}

/// A word that a builtin evaluates after the shell has expanded it.
pub(super) fn evaluated_word(shell: &mut Shell, word: &Word) {
    match word.literal() {
        Some(text) if !word.tilde => expression(shell, text),
        _ => shell.script.unreadable |= !(word.is_number && word.text.is_empty()),
    }
}

/// Reads to the end of the text, or of the double quotes that it is in.
fn unquote(shell: &mut Shell, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
    let bare = quoting == Quoting::None;
    while let Some(character) = rest.next() {
        match character {
            '"' if quoting == Quoting::Double => return,
            '"' if bare => unquote(shell, rest, Quoting::Double, word),
            '\'' if bare => word.push(up_to(shell, rest, '\'').chars()),
            // Bash removes the quotes and some backslashes inside `${…}` before it looks for expansions there.
            '\\' if word.in_parameter => shell.script.unreadable = true,
            '\\' => match rest.next() {
                Some('\n') => {}
                Some(escaped) if bare || "$`\"\\".contains(escaped) => word.push([escaped]),
                other => word.push(std::iter::once('\\').chain(other)),
            },
            // The parser took for one word what the shell would not.
            ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' if bare => shell.script.unreadable = true,
            '$' => dollar(shell, rest, quoting, word),
            '`' => backquotes(shell, rest, quoting, word),
            '{' if bare && is_brace_list(rest.as_str()) => {
                shell.script.unreadable |= braces::gives_punctuation(rest.as_str());
                word.has_list = true;
                word.compute(quoting, None);
            }
            '*' | '?' | '[' if bare && (character != '[' || may_close(rest.as_str(), ']')) => {
                word.push([character]);
                (word.form, word.sources) = (word.form.max(Form::Glob), Sources::Unknown);
            }
            _ => word.push([character]),
        }
    }
    shell.script.unreadable |= quoting == Quoting::Double;
}

/// Reads what follows a `$`.
fn dollar(shell: &mut Shell, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
    let bare = quoting == Quoting::None;
    match rest.clone().next() {
        Some('(') => parenthesis(shell, rest, quoting, word),
        Some('{') => {
            rest.next();
            shell.nested(|shell| braced_parameter(shell, rest, quoting, word));
        }
        Some('[') => {
            rest.next();
            arithmetic(shell, rest, Some(']'));
            number(shell, quoting, Form::Computed, word);
        }
        Some(first) if in_name(first) || SPECIAL.contains(first) => {
            let name = parameter_name(rest);
            parameter(shell, name, rest.as_str(), quoting, word);
        }
        // Each of these can join the `$` to a bracket that is written apart from it.
        _ if word.in_parameter || rest.as_str().starts_with("\\\n") => shell.script.unreadable = true,
        Some(',' | '}') if bare && word.has_list => shell.script.unreadable = true,
        // A shell without these quotes keeps the `$`.
        Some('\'' | '"') if bare && shell.may_be_posix => {
            word.compute(Quoting::Double, None);
            if rest.as_str().starts_with('\'') {
                ansi_quoted(shell, rest, word);
            }
        }
        Some('\'') if bare => ansi_quoted(shell, rest, word),
        // A catalogue of translations could replace the text.
        Some('"') if bare => shell.variables.need("TEXTDOMAIN", VariableContent::Inherited),
        // In zsh these modify an expansion.
        Some('=' | '~' | '^') if bare => word.compute(quoting, None),
        _ => word.push(['$']),
    }
}

fn backquotes(shell: &mut Shell, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
    let inner = up_to(shell, rest, '`');
    // A backslash in here is removed or kept by rules that shells disagree on.
    shell.script.unreadable |= inner.contains('\\');
    shell.in_subshell(|shell| shell.run_text(inner));
    word.compute(quoting, None);
}

/// Reads the `(…)` or `((…))` after a `$`.
fn parenthesis(shell: &mut Shell, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
    if let Some(expression) = rest.as_str().strip_prefix("((") {
        *rest = expression.chars();
        arithmetic(shell, rest, Some(')'));
        // Otherwise it is a subshell, whose commands were taken for variables.
        shell.script.unreadable |= rest.next() != Some(')');
        return number(shell, quoting, Form::Computed, word);
    }
    let (output, after) = shell.run_substitution(rest.as_str());
    *rest = after.chars();
    match output {
        Output::Number => number(shell, quoting, Form::Computed, word),
        Output::Numbers => number(shell, quoting, quoting.form(), word),
        Output::Text(output) if quoting != Quoting::None => word.push(output.trim_end_matches('\n').chars()),
        _ => word.compute(quoting, None),
    }
}

fn arithmetic(shell: &mut Shell, rest: &mut Chars, end: Option<char>) {
    arithmetic::read(shell, rest, end, |shell, rest| {
        let mut word = Unquoted::default();
        dollar(shell, rest, Quoting::Double, &mut word);
        word.finish()
    });
}

/// Reads the `'…'` after a `$`.
fn ansi_quoted(shell: &mut Shell, rest: &mut Chars, word: &mut Unquoted) {
    rest.next();
    while let Some(character) = rest.next() {
        match character {
            '\'' => return,
            '\\' => {
                // To a shell without `$'…'`, the quotes end here.
                shell.script.unreadable |= shell.may_be_posix && rest.as_str().starts_with('\'');
                match escapes::decode(rest) {
                    Some(decoded) => word.push([decoded]),
                    None => word.compute(Quoting::Double, None),
                }
            }
            _ => word.push([character]),
        }
    }
    shell.script.unreadable = true;
}

/// The value of a parameter, unchanged. `after` is the rest of the word.
fn parameter(shell: &mut Shell, name: &str, after: &str, quoting: Quoting, word: &mut Unquoted) {
    let is_first = word.text.is_empty() && word.form == Form::Literal;
    let next = after.trim_start_matches('"').chars().next();
    let stands_apart = word.text.len() > 1
        && word.text.ends_with(['.', '-', '_', '/'])
        && next.is_none_or(|next| ".-_/ ".contains(next));
    match name {
        "HOME" if is_first && matches!(next, None | Some('/')) => {
            if quoting == Quoting::None {
                shell.variables.need("IFS", VariableContent::Inherited);
            }
            if quoting == Quoting::None || next.is_none() {
                shell.variables.need(name, VariableContent::Inherited);
            }
            word.tilde = true;
            word.push(['~']);
        }
        // The caller does not choose the process's id, and `/tmp/out.$$` is how a scratch file is named.
        "$" if stands_apart => word.push("$$".chars()),
        "$" | "?" | "#" => number(shell, quoting, Form::Computed, word),
        // It is empty until a job has been started.
        "!" => number(shell, quoting, quoting.form(), word),
        "@" => word.compute(Quoting::None, None),
        _ => word.compute(quoting, Some(name)),
    }
}

/// Reads from after a `${` to after its `}`.
fn braced_parameter(shell: &mut Shell, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
    let start = rest.as_str();
    let prefix = match start.as_bytes() {
        [b'#' | b'!', next, ..] if in_name(char::from(*next)) || b"@*".contains(next) => rest.next(),
        _ => None,
    };
    let name = parameter_name(rest);
    let is_list = skip(rest, &["[@]", "[*]"]);
    let is_element = !is_list && skip(rest, &["["]);
    if is_element {
        shell.variables.has_array = true;
        arithmetic(shell, rest, Some(']'));
    }
    let is_whole = skip(rest, &["}"]);
    // `${!x}` takes the value of `x` as a name, which may have a subscript.
    let lists_names = prefix == Some('!') && if is_whole { is_list } else { !is_element && skip(rest, &["@}", "*}"]) };
    shell.script.unreadable |= name.is_empty() || (prefix.is_some() && !is_whole && !lists_names);
    let keeps_value = match prefix {
        Some('#') => return number(shell, quoting, Form::Computed, word),
        Some(_) => {
            shell.script.unreadable |= !lists_names;
            false
        }
        None if is_whole && !is_list && !is_element => return parameter(shell, name, rest.as_str(), quoting, word),
        None => is_whole || operator(shell, name, rest, quoting),
    };
    // With a `@` anywhere in it, it may give several words even in quotes.
    let written = start.get(..start.len() - rest.as_str().len()).unwrap_or(start);
    word.compute(if written.contains('@') { Quoting::None } else { quoting }, keeps_value.then_some(name));
}

/// Reads what follows the name, to after the `}`. Tells whether it gives the variable's value or else a number.
fn operator(shell: &mut Shell, name: &str, rest: &mut Chars, quoting: Quoting) -> bool {
    let assigns = skip(rest, &[":=", "="]);
    if assigns || skip(rest, &[":-", "-"]) {
        let default = operator_word(shell, rest, quoting);
        if assigns {
            shell.assign(name, &default);
        }
        return VariableContent::of(&default) == VariableContent::Number;
    }
    if skip(rest, &[":+", ":?", "+", "?", "#", "%", "/", "^", ","]) {
        operator_word(shell, rest, quoting);
    } else if skip(rest, &[":"]) {
        arithmetic(shell, rest, Some('}'));
    } else {
        // That leaves `@P`, which runs what the value holds, and whatever bash does not know.
        shell.script.unreadable |= !skip(rest, &["@Q}", "@E}", "@A}", "@a}", "@U}", "@u}", "@L}", "@K}", "@k}"]);
    }
    false
}

fn operator_word(shell: &mut Shell, rest: &mut Chars, quoting: Quoting) -> Word {
    let mut word = Unquoted { in_parameter: true, ..Unquoted::default() };
    while let Some(character) = rest.next() {
        match character {
            '}' => return word.finish(),
            '$' => dollar(shell, rest, quoting, &mut word),
            '`' => backquotes(shell, rest, quoting, &mut word),
            '"' => unquote(shell, rest, Quoting::Double, &mut word),
            '\'' if quoting == Quoting::None => word.push(up_to(shell, rest, '\'').chars()),
            '\\' if rest.as_str().starts_with(|next: char| "/.*?[] -".contains(next)) => word.push(rest.next()),
            // These can run a command, or hide where the expansion ends.
            '\\' | '\'' | '(' | ')' | '{' => break,
            '<' if rest.as_str().starts_with('<') => break,
            '~' => word.compute(quoting, None),
            _ => word.push([character]),
        }
    }
    shell.script.unreadable = true;
    Word::unknown()
}

fn number(shell: &mut Shell, quoting: Quoting, form: Form, word: &mut Unquoted) {
    if quoting == Quoting::None {
        shell.variables.need("IFS", VariableContent::Inherited);
    }
    word.number(form);
}

/// Reads to after `end`, and gives what came before it.
fn up_to<'a>(shell: &mut Shell, rest: &mut Chars<'a>, end: char) -> &'a str {
    let found = rest.as_str().split_once(end);
    shell.script.unreadable |= found.is_none();
    let (inner, after) = found.unwrap_or_default();
    *rest = after.chars();
    inner
}

/// Whether what follows a `{` may make it `{a,b}` or `{1..9}`, unlike `{}` and `@{1}`.
fn is_brace_list(after: &str) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES
        || after
            .rsplit_once('}')
            .is_some_and(|(inner, _)| inner.contains(',') || inner.contains("..") || inner.contains(".\\\n"))
}

fn may_close(after: &str, closer: char) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES || after.contains(closer)
}

/// Reads a variable's name, digits or a special character.
pub(super) fn parameter_name<'a>(rest: &mut Chars<'a>) -> &'a str {
    let text = rest.as_str();
    let length = match text.find(|c| !in_name(c)).unwrap_or(text.len()) {
        0 => usize::from(text.starts_with(|first| SPECIAL.contains(first))),
        length => length,
    };
    let (name, after) = text.split_at(length);
    *rest = after.chars();
    name
}

/// Passes over the first of these that comes next, if one does.
fn skip(rest: &mut Chars, texts: &[&str]) -> bool {
    let after = texts.iter().find_map(|text| rest.as_str().strip_prefix(text));
    after.map(|after| *rest = after.chars()).is_some()
}
