//! Arithmetic. Bash evaluates each variable in it as arithmetic in turn, and runs any substitution that it then finds in
//! a subscript. So an expression is readable only if all that it uses is a number.

use std::str::Chars;

use super::variables::{Content, in_name};
use super::walk::Walker;
use super::word::{Quoting, Unquoted, Word};

const OPERATORS: &str = "+-*/%<>=!~^&|?:, \t\n";

impl Walker {
    pub(super) fn expression(&mut self, text: &str) {
        self.arithmetic(&mut text.chars(), None);
    }

    /// A word that a builtin evaluates after the shell has expanded it.
    pub(super) fn evaluated_word(&mut self, word: &Word) {
        match word.literal() {
            Some(text) if !word.tilde => self.expression(text),
            _ => self.script.opaque |= !(word.is_number && word.text.is_empty()),
        }
    }

    /// Reads to after `end`, or else to the end of the text.
    pub(super) fn arithmetic(&mut self, rest: &mut Chars, end: Option<char>) {
        self.nested(|walker| walker.script.opaque |= walker.terms(rest, end).is_none());
    }

    fn terms(&mut self, rest: &mut Chars, end: Option<char>) -> Option<()> {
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
                    let mut word = Unquoted::default();
                    self.dollar(rest, Quoting::Double, &mut word);
                    self.need(&Some(word.finish()).filter(Word::is_computed)?, Content::Number);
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
                    self.variables.has_array = true;
                    closers.push(']');
                }
                _ if OPERATORS.contains(character) || closers.pop() == Some(character) => {}
                _ => return None,
            }
        }
        let written = start.get(..start.len() - rest.as_str().len())?;
        let may_assign = ["=", "++", "--"].iter().any(|operator| written.contains(operator));
        for name in names {
            self.variables.need(name, Content::Number);
            if may_assign {
                self.assign(name, &Word::implied("0"));
            }
        }
        Some(())
    }
}
