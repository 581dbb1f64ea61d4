//! The commands of a `sed` script that open a file or run a command.

use super::field::{COMPUTED, COMPUTED_TEXT, Field, Stream};
use super::reader::Reader;
use crate::value::deed::DeedKind;

#[derive(Debug, PartialEq)]
enum Action<'t> {
    Read(&'t str),
    Write(&'t str),
    Run(&'t str),
    /// It runs a line of its input, into which it may have put this text.
    RunLine(&'t str),
}

impl Reader<'_> {
    pub fn sed(&mut self, script: &Field) {
        if !self.spend(script.text.len()) {
            return;
        }
        for action in actions(&script.text) {
            let command = match action {
                Action::Read(file) | Action::Write(file) => {
                    let kind = if matches!(action, Action::Read(_)) { DeedKind::Read } else { DeedKind::Write };
                    self.path(kind, &Field::plain(file), false);
                    continue;
                }
                Action::Run(command) => Field::plain(command),
                Action::RunLine(replacement) => {
                    self.runs_unknown();
                    Field::plain(replacement.replace(['&', '\\'], COMPUTED_TEXT))
                }
            };
            self.in_subshell(|reader| reader.read_shell(&command, &Stream::unconnected()));
        }
    }
}

/// Those before the script's first error, if it has one.
fn actions(mut rest: &str) -> Vec<Action<'_>> {
    let mut found = Vec::new();
    while read_command(&mut rest, &mut found).is_some() {}
    found
}

/// Reads one command, or one part of an address.
fn read_command<'t>(rest: &mut &'t str, found: &mut Vec<Action<'t>>) -> Option<()> {
    match next(rest)? {
        '/' => _ = delimited(rest, '/', true)?,
        '\\' => _ = next(rest).and_then(|delimiter| delimited(rest, delimiter, true))?,
        command @ ('s' | 'y') => {
            let delimiter = next(rest)?;
            delimited(rest, delimiter, command == 's')?;
            let replacement = delimited(rest, delimiter, false)?;
            // The flag `w` is then read as the command, which does the same.
            let flags = take_until(rest, |c| !c.is_ascii_digit() && !"egpiImM".contains(c));
            found.extend(flags.contains('e').then_some(Action::RunLine(replacement)));
        }
        'r' | 'R' => found.push(Action::Read(rest_of_line(rest))),
        'w' | 'W' => found.push(Action::Write(rest_of_line(rest))),
        'e' => {
            found.push(Some(rest_of_line(rest)).filter(|it| !it.is_empty()).map_or(Action::RunLine(""), Action::Run))
        }
        'a' | 'c' | 'i' => while rest_of_line(rest).ends_with('\\') && next(rest).is_some() {},
        '#' => _ = rest_of_line(rest),
        ':' | 'b' | 't' | 'T' | 'v' => _ = take_until(rest, |c| c == ';' || c == '\n'),
        '0'..='9' | COMPUTED => {}
        other if other.is_whitespace() || "{};!$,~+IM=dDFgGhHlnNpPqQxz".contains(other) => {}
        _ => return None,
    }
    Some(())
}

fn next(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next();
    *rest = characters.as_str();
    first
}

fn take_until<'t>(rest: &mut &'t str, is_end: impl Fn(char) -> bool) -> &'t str {
    let (taken, after) = rest.split_at(rest.find(is_end).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn rest_of_line<'t>(rest: &mut &'t str) -> &'t str {
    take_until(rest, |c| c == '\n').trim_start()
}

/// Reads to after the delimiter, and gives what came before it. In a regular expression, brackets may hold one.
pub fn delimited<'t>(rest: &mut &'t str, delimiter: char, is_regex: bool) -> Option<&'t str> {
    let start = *rest;
    loop {
        let length = start.len() - rest.len();
        match next(rest)? {
            character if character == delimiter => return start.get(..length),
            '\\' => _ = next(rest),
            '[' if is_regex => {
                let members = rest.strip_prefix('^').unwrap_or(rest);
                *rest = members.strip_prefix(']').unwrap_or(members).split_once(']')?.1;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Action::{Read, Run, RunLine, Write};
    use super::*;

    #[test]
    fn files_and_commands_are_found_after_any_address() {
        assert_eq!(actions("1,/a\\/b/I w out; x"), [Write("out; x")]);
        assert_eq!(actions("\\%a%!{r in\n}\n$e git push"), [Read("in"), Run("git push")]);
        assert_eq!(actions("s/[/]/b/gw out"), [Write("out")]);
        assert_eq!(actions("s|.*|rm &|2e;e"), [RunLine("rm &"), RunLine("")]);
    }

    #[test]
    fn their_letters_mean_nothing_in_other_places() {
        for script in ["/^we/,/end/p", "s/w/e/g;y/r/w/", "1i write\\\nread", ":e;N;be", "# w x", "s/a/b", "src/w.rs"] {
            assert_eq!(actions(script), [], "{script}");
        }
    }
}
