//! The parts of an `awk` program that open a file, run a command or show the environment.

use foldhash::HashMap;

use super::field::{COMPUTED, COMPUTED_TEXT, Field, Stream};
use super::parameters::is_secret;
use super::reader::Reader;
use super::sed::delimited;
use super::tokens::Token::{self, Name, Sign, Text};
use crate::value::command::word::in_name;
use crate::value::deed::DeedKind;

/// How many tokens of one expression are read.
const MAX_TOKENS: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

/// The values of the variables that were given one in writing.
type Variables<'t> = HashMap<&'t str, String>;

impl Reader<'_> {
    /// `settings` are those of `-v`, as `NAME=VALUE`.
    pub fn awk<'f>(&mut self, program: &'f Field, settings: impl Iterator<Item = &'f Field>) {
        if !self.spend(2 * program.text.len()) {
            return;
        }
        let tokens = tokens(&program.text);
        let mut variables: Variables =
            settings.filter_map(|it| it.text.split_once('=')).map(|(name, value)| (name, value.into())).collect();
        let mut rest = tokens.as_slice();
        while let Some(token) = rest.split_off_first() {
            match (token, rest) {
                (Name("ENVIRON"), [Sign('['), Text(name), ..]) if !is_secret(name) => {}
                (Name("ENVIRON"), _) => self.does(DeedKind::Reveal),
                (Name("system"), [Sign('('), command @ ..]) => {
                    self.awk_runs(value(command, &variables), COMPUTED.into())
                }
                (Name("getline"), [Sign('<'), file @ ..] | [Name(_), Sign('<'), file @ ..]) => {
                    self.awk_opens(DeedKind::Read, value(file, &variables))
                }
                (Sign('|'), [Name("getline"), ..] | [Sign('&'), Name("getline"), ..]) => {
                    let before = tokens.split_at(tokens.len() - rest.len() - 1).0;
                    self.awk_runs(value(last_expression(before), &variables), COMPUTED.into());
                }
                (Name("print" | "printf"), _) => match redirection(rest) {
                    [Sign('>'), Sign('>'), file @ ..] | [Sign('>'), file @ ..] => {
                        self.awk_opens(DeedKind::Write, value(file, &variables))
                    }
                    [Sign('|'), Sign('&'), command @ ..] | [Sign('|'), command @ ..] => {
                        self.awk_runs(value(command, &variables), value(rest, &variables))
                    }
                    _ => {}
                },
                (Name(name), [Sign('='), given @ ..]) if given.first() != Some(&Sign('=')) => {
                    let value = value(given, &variables);
                    self.spend(value.len());
                    variables.insert(name, value);
                }
                _ => {}
            }
        }
    }

    /// As in a script, a name that is merely computed gives no deed.
    fn awk_opens(&mut self, kind: DeedKind, file: String) {
        self.within(|context| context.in_script = true, |reader| reader.path(kind, &Field::plain(file), false));
    }

    fn awk_runs(&mut self, command: String, input: String) {
        self.in_subshell(|reader| reader.read_shell(&Field::plain(command), &Stream::of(Field::plain(input))));
    }
}

/// A regular expression is a name, so that the signs in it mean nothing. `||` is the sign `∨`.
fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (start, name_length) = (rest, rest.find(|c| !in_name(c) && c != '$').unwrap_or(rest.len()));
        rest = rest.split_at(name_length.max(first.len_utf8())).1;
        let divides = matches!(tokens.last(), Some(Name(_) | Text(_) | Sign(')' | ']')));
        match first {
            ' ' | '\t' | '\r' => {}
            '\\' => rest = rest.strip_prefix('\n').unwrap_or(rest),
            '#' => rest = rest.trim_start_matches(|c| c != '\n'),
            '"' => {
                let text = delimited(&mut rest, '"', false).unwrap_or_default();
                tokens.push(Text(text.replace("\\\"", "\"").replace("\\n", "\n").replace("\\047", "'")));
            }
            '/' if !divides => tokens.extend(delimited(&mut rest, '/', false).map(|_| Name(""))),
            '|' if tokens.pop_if(|last| *last == Sign('|')).is_some() => tokens.push(Sign('∨')),
            COMPUTED => tokens.push(Name("")),
            _ if name_length > 0 => tokens.push(Name(start.split_at(name_length).0)),
            _ => tokens.push(Sign(first)),
        }
    }
    tokens
}

/// The tokens from the `>` or `|` of the `print` statement that these go on with. In parentheses, a `>` compares.
fn redirection<'s, 't>(tokens: &'s [Token<'t>]) -> &'s [Token<'t>] {
    let mut depth = 0_usize;
    let end = tokens.iter().position(|token| {
        depth = (depth + usize::from(*token == Sign('('))).saturating_sub(usize::from(*token == Sign(')')));
        // The next statement ends the search in any case, which keeps the work linear.
        matches!(token, Name("print" | "printf")) || (depth == 0 && matches!(token, Sign('>' | '|' | ';' | '}' | '\n')))
    });
    tokens.split_at(end.unwrap_or(tokens.len())).1
}

/// The strings and names that the tokens end with, or what is in the parentheses that they end with.
fn last_expression<'s, 't>(tokens: &'s [Token<'t>]) -> &'s [Token<'t>] {
    let is_enclosed = tokens.last() == Some(&Sign(')'));
    let is_part = |token: &&Token| if is_enclosed { **token != Sign('(') } else { !matches!(token, Sign(_)) };
    tokens.split_at(tokens.len() - tokens.iter().rev().take(MAX_TOKENS).take_while(is_part).count()).1
}

/// The text of the expression that the tokens start with, where it joins strings.
fn value(tokens: &[Token], variables: &Variables) -> String {
    let (mut text, mut rest) = (String::new(), tokens.get(..MAX_TOKENS).unwrap_or(tokens));
    while let Some(token) = rest.split_off_first().filter(|_| text.len() <= MAX_VALUE_BYTES) {
        match (token, rest) {
            (Name("ENVIRON"), [Sign('['), Text(name), Sign(']'), after @ ..]) if name == "HOME" => {
                text.push('~');
                rest = after;
            }
            (Name("sprintf"), [Sign('('), Text(format), ..]) => {
                return text + &format.replace("%s", COMPUTED_TEXT);
            }
            (Text(part), _) => text.push_str(part),
            (Name(name), _) if let Some(known) = variables.get(name) => text.push_str(known),
            (Sign('('), _) => {}
            (Sign(')' | '>' | '|' | ';' | '}' | '\n'), _) => break,
            (Sign(','), _) => text.push(' '),
            _ => text.push(COMPUTED),
        }
    }
    if text.is_empty() || text.len() > MAX_VALUE_BYTES { COMPUTED.into() } else { text }
}
