//! Arithmetic. Bash evaluates each variable in it as arithmetic in turn, and runs any substitution that it then finds in
//! a subscript. So an expression is readable only if all that it uses is a number.

use std::str::Chars;

use crate::value::command::shell::{Shell, VariableContent};
use crate::value::command::word::{Word, in_name};

const OPERATORS: &str = "+-*/%<>=!~^&|?:, \t\n";

/// Reads the expansion that follows a `$`.
type ReadDollar = fn(&mut Shell, &mut Chars) -> Word;

/// Reads to after `end`, or else to the end of the text.
pub(super) fn read(shell: &mut Shell, rest: &mut Chars, end: Option<char>, dollar: ReadDollar) {
    shell.nested(|shell| shell.script.unreadable |= terms(shell, rest, end, dollar).is_none());
}

/// None if the expression is unreadable.
fn terms(shell: &mut Shell, rest: &mut Chars, end: Option<char>, dollar: ReadDollar) -> Option<()> {
    let (start, mut closers, mut names) = (rest.as_str(), Vec::new(), Vec::new());
    // Text that touches an expansion forms a name with it, which may be that of any variable.
    let mut after_term = false;
    loop {
        let text = rest.as_str();
        let character = rest.next();
        if character == end && closers.is_empty() {
            break;
        }
        let character = character?;
        let is_term = in_name(character) || character == '$';
        if is_term && after_term {
            return None;
        }
        after_term = is_term;
        match character {
            '$' => {
                let word = Some(dollar(shell, rest)).filter(Word::is_computed)?;
                shell.need(&word, VariableContent::Number);
            }
            _ if is_term => {
                let is_number = character.is_ascii_digit();
                let length = text.find(|c| !(in_name(c) || (is_number && c == '#'))).unwrap_or(text.len());
                let (term, after) = text.split_at(length);
                *rest = after.chars();
                names.extend((!is_number).then_some(term));
                after_term = !is_number;
            }
            '(' => closers.push(')'),
            '[' => {
                shell.variables.has_array = true;
                closers.push(']');
            }
            _ if OPERATORS.contains(character) || closers.pop() == Some(character) => {}
            _ => return None,
        }
    }
    let written = start.get(..start.len() - rest.as_str().len())?;
    let may_assign = ["=", "++", "--"].iter().any(|operator| written.contains(operator));
    for name in names {
        shell.variables.need(name, VariableContent::Number);
        if may_assign {
            shell.assign(name, &Word::implied("0"));
        }
    }
    Some(())
}
