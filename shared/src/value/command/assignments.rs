//! Assignments, and the words that a builtin takes for a variable's name. Bash evaluates a subscript in either.

use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue};

use super::expansion;
use super::shell::{Shell, VariableContent};
use super::word::{Assigns, Form, Word};

/// Takes in what the shell reads as an assignment. Gives it as the word that a builtin such as `export` then gets.
pub(super) fn by_shell(shell: &mut Shell, assignment: &Assignment) -> Word {
    let name = match &assignment.name {
        AssignmentName::VariableName(name) => name,
        AssignmentName::ArrayElementName(name, index) => {
            shell.variables.has_array = true;
            expansion::expression(shell, index);
            name
        }
    };
    let (value, assigns) = match &assignment.value {
        AssignmentValue::Scalar(written) => {
            let value = expansion::word(shell, &written.value);
            shell.assign(name, &value);
            written_value(shell, &value);
            (value, Assigns::Value)
        }
        AssignmentValue::Array(elements) => {
            shell.variables.has_array = true;
            shell.assign(name, &Word::default());
            for (index, written) in elements {
                index.iter().for_each(|index| expansion::expression(shell, &index.value));
                // Bash reads a subscript up to its `]`, over any spaces.
                shell.script.unreadable |= index.is_none() && written.value.starts_with('[');
                for value in expansion::arguments(shell, &written.value) {
                    shell.assign(name, &value);
                    written_value(shell, &value);
                }
            }
            (Word::unknown(), Assigns::List)
        }
    };
    let form = if value.is_computed() { Form::Computed } else { Form::Literal };
    Word { text: format!("{name}={}", value.text).into(), form, assigns: Some(assigns), ..value }
}

/// Takes in a word that a program or builtin reads as `NAME=value` or as a name. Gives the name.
pub(super) fn by_program<'a>(shell: &mut Shell, word: &'a Word) -> &'a str {
    let (target, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
    if word.assigns.is_some() {
        return target;
    }
    // Unlike the shell's own assignments, these are split into words and matched against files.
    shell.script.unreadable |= match word.form {
        Form::Literal => false,
        Form::Glob => target.contains(['*', '?', '[']),
        Form::Computed => !word.text.contains('='),
        Form::Split => true,
    };
    let (name, value) = (variable_name(shell, target.trim_end_matches('+')), word.part(value));
    shell.assign(name, &value);
    written_value(shell, &value);
    name
}

/// A name that is only looked up.
pub(super) fn tested_name(shell: &mut Shell, word: &Word) {
    if word.is_computed() {
        shell.script.unreadable |= word.text.contains('[');
        shell.need(word, VariableContent::Plain);
    } else {
        variable_name(shell, &word.text);
    }
}

/// Reads `NAME` or `NAME[INDEX]`, as a builtin does. Gives the name.
pub(super) fn variable_name<'a>(shell: &mut Shell, text: &'a str) -> &'a str {
    let Some((name, subscript)) = text.split_once('[') else { return text };
    shell.variables.has_array = true;
    match subscript.strip_suffix(']') {
        Some("@" | "*") => {}
        Some(index) => expansion::expression(shell, index),
        None => shell.script.unreadable = true,
    }
    name
}

/// A computed value hides a path only where the variable is used as one.
fn written_value(shell: &mut Shell, value: &Word) {
    if !value.is_computed() {
        shell.operand(&value.part(&value.text));
    }
}
