//! What follows a `$`: parameters, with or without braces, and the way to every other expansion.

use std::str::Chars;

use super::variables::{Content, in_name};
use super::walk::Walker;
use super::word::{Form, Quoting, Unquoted, Word};

const SPECIAL: &str = "@*#?-$!";

impl Walker {
    pub(super) fn dollar(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let bare = quoting == Quoting::None;
        match rest.clone().next() {
            Some('(') => self.parenthesis(rest, quoting, word),
            Some('{') => {
                rest.next();
                self.nested(|walker| walker.braced_parameter(rest, quoting, word));
            }
            Some('[') => {
                rest.next();
                self.arithmetic(rest, Some(']'));
                self.number(quoting, Form::Computed, word);
            }
            Some(first) if in_name(first) || SPECIAL.contains(first) => {
                let name = name(rest);
                self.parameter(name, rest.as_str(), quoting, word);
            }
            // Each of these can join the `$` to a bracket that is written apart from it.
            _ if word.in_parameter || rest.as_str().starts_with("\\\n") => self.script.opaque = true,
            Some(',' | '}') if bare && word.has_list => self.script.opaque = true,
            // A shell without these quotes keeps the `$`.
            Some('\'' | '"') if bare && self.may_be_posix => {
                word.compute(Quoting::Double, None);
                if rest.as_str().starts_with('\'') {
                    self.ansi_quoted(rest, word);
                }
            }
            Some('\'') if bare => self.ansi_quoted(rest, word),
            // A catalogue of translations could replace the text.
            Some('"') if bare => self.variables.need("TEXTDOMAIN", Content::Inherited),
            // In zsh these modify an expansion.
            Some('=' | '~' | '^') if bare => word.compute(quoting, None),
            _ => word.push(['$']),
        }
    }

    /// The value of a parameter, unchanged. `after` is the rest of the word.
    fn parameter(&mut self, name: &str, after: &str, quoting: Quoting, word: &mut Unquoted) {
        let is_first = word.text.is_empty() && word.form == Form::Literal;
        let next = after.trim_start_matches('"').chars().next();
        let stands_apart = word.text.len() > 1
            && word.text.ends_with(['.', '-', '_', '/'])
            && next.is_none_or(|next| ".-_/ ".contains(next));
        match name {
            "HOME" if is_first && matches!(next, None | Some('/')) => {
                if quoting == Quoting::None {
                    self.variables.need("IFS", Content::Inherited);
                }
                if quoting == Quoting::None || next.is_none() {
                    self.variables.need(name, Content::Inherited);
                }
                word.tilde = true;
                word.push(['~']);
            }
            // The caller does not choose the process's id, and `/tmp/out.$$` is how a scratch file is named.
            "$" if stands_apart => word.push("$$".chars()),
            "$" | "?" | "#" => self.number(quoting, Form::Computed, word),
            // It is empty until a job has been started.
            "!" => self.number(quoting, quoting.form(), word),
            "@" => word.compute(Quoting::None, None),
            _ => word.compute(quoting, Some(name)),
        }
    }

    /// Reads from after a `${` to after its `}`.
    fn braced_parameter(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let start = rest.as_str();
        let prefix = match start.as_bytes() {
            [b'#' | b'!', next, ..] if in_name(char::from(*next)) || b"@*".contains(next) => rest.next(),
            _ => None,
        };
        let name = name(rest);
        let is_list = skip(rest, &["[@]", "[*]"]);
        let is_element = !is_list && skip(rest, &["["]);
        if is_element {
            self.variables.has_array = true;
            self.arithmetic(rest, Some(']'));
        }
        let is_whole = skip(rest, &["}"]);
        // `${!x}` takes the value of `x` as a name, which may have a subscript.
        let lists_names =
            prefix == Some('!') && if is_whole { is_list } else { !is_element && skip(rest, &["@}", "*}"]) };
        self.script.opaque |= name.is_empty() || (prefix.is_some() && !is_whole && !lists_names);
        let keeps_value = match prefix {
            Some('#') => return self.number(quoting, Form::Computed, word),
            Some(_) => {
                self.script.opaque |= !lists_names;
                false
            }
            None if is_whole && !is_list && !is_element => return self.parameter(name, rest.as_str(), quoting, word),
            None => is_whole || self.operator(name, rest, quoting),
        };
        // With a `@` anywhere in it, it may give several words even in quotes.
        let written = start.get(..start.len() - rest.as_str().len()).unwrap_or(start);
        word.compute(if written.contains('@') { Quoting::None } else { quoting }, keeps_value.then_some(name));
    }

    /// Reads what follows the name, to after the `}`. Tells whether it gives the variable's value or else a number.
    fn operator(&mut self, name: &str, rest: &mut Chars, quoting: Quoting) -> bool {
        let assigns = skip(rest, &[":=", "="]);
        if assigns || skip(rest, &[":-", "-"]) {
            let default = self.operator_word(rest, quoting);
            if assigns {
                self.assign(name, &default);
            }
            return Content::of(&default) == Content::Number;
        }
        if skip(rest, &[":+", ":?", "+", "?", "#", "%", "/", "^", ","]) {
            self.operator_word(rest, quoting);
        } else if skip(rest, &[":"]) {
            self.arithmetic(rest, Some('}'));
        } else {
            // That leaves `@P`, which runs what the value holds, and whatever bash does not know.
            self.script.opaque |= !skip(rest, &["@Q}", "@E}", "@A}", "@a}", "@U}", "@u}", "@L}", "@K}", "@k}"]);
        }
        false
    }

    fn operator_word(&mut self, rest: &mut Chars, quoting: Quoting) -> Word {
        let mut word = Unquoted { in_parameter: true, ..Unquoted::default() };
        while let Some(character) = rest.next() {
            match character {
                '}' => return word.finish(),
                '$' => self.dollar(rest, quoting, &mut word),
                '`' => self.backquotes(rest, quoting, &mut word),
                '"' => self.unquote(rest, Quoting::Double, &mut word),
                '\'' if quoting == Quoting::None => word.push(self.up_to(rest, '\'').chars()),
                '\\' if rest.as_str().starts_with(|next: char| "/.*?[] -".contains(next)) => word.push(rest.next()),
                // These can run a command, or hide where the expansion ends.
                '\\' | '\'' | '(' | ')' | '{' => break,
                '<' if rest.as_str().starts_with('<') => break,
                '~' => word.compute(quoting, None),
                _ => word.push([character]),
            }
        }
        self.script.opaque = true;
        Word::unknown()
    }
}

/// Reads a variable's name, digits or a special character.
fn name<'a>(rest: &mut Chars<'a>) -> &'a str {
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
