//! Reads shell text: whole if it parses, and otherwise statement by statement, so that one line hides no other.

use super::field::{COMPUTED, Stream};
use super::reader::Reader;
use crate::value::command::syntax::{Source, is_operator};
use crate::value::command::word::in_name;

/// How many of the lines after a statement's first are tried as its last.
const MAX_TRIES: usize = 16;
const KEYWORDS: &[&str] = &["!", "{", "}", "do", "done", "elif", "else", "esac", "fi", "if", "then", "until", "while"];

impl Reader<'_> {
    pub fn read_text(&mut self, text: &str, input: &Stream) -> Stream {
        self.read_source(&Source::new(text), input)
    }

    pub fn read_source(&mut self, source: &Source, input: &Stream) -> Stream {
        if let Some(output) = self.read_parsed(source, input) {
            return output;
        }
        let text = without_arithmetic_commands(source.text);
        let lines = logical_lines(&text);
        let mut rest = lines.as_slice();
        while let Some(first) = rest.first().filter(|_| self.spend(rest.len() / 8)) {
            // A statement ends before a line that is indented no further than its first.
            let ends = (1..=rest.len()).filter(|end| rest.get(*end).is_none_or(|next| indent(next) <= indent(first)));
            let closes =
                first.split_whitespace().next().is_some_and(|word| ["}", "done", "esac", "fi"].contains(&word));
            let mut ends = ends.take(if closes { 0 } else { MAX_TRIES });
            let end = ends.find(|end| {
                let statement = rest.split_at(*end).0.concat();
                statement != source.text && self.read_parsed(&Source::new(&statement), input).is_some()
            });
            if end.is_none() {
                self.read_roughly(first, source.text, input);
            }
            rest = rest.split_at(end.unwrap_or(1)).1;
        }
        Stream::unknown()
    }

    fn read_parsed(&mut self, source: &Source, input: &Stream) -> Option<Stream> {
        let program = self.parse(source)?;
        Some(
            program
                .complete_commands
                .iter()
                .fold(Stream::default(), |output, list| output.then(self.walk_list(list, input))),
        )
    }

    /// Takes each stretch between two operators for a command, whatever quotes it is in.
    fn read_roughly(&mut self, line: &str, unparsable: &str, input: &Stream) {
        self.runs_unknown();
        let stretches = line.split(|c| matches!(c, '\n' | '`') || (is_operator(c) && !matches!(c, '<' | '>')));
        for stretch in stretches.filter(|stretch| !stretch.trim().is_empty()) {
            if !self.spend(0) {
                return;
            }
            let words: Vec<&str> = stretch.split_whitespace().skip_while(|word| KEYWORDS.contains(word)).collect();
            let command = words.join(" ");
            self.within(
                |context| context.is_guess = true,
                |reader| {
                    let mut read =
                        |text: &str| (text != unparsable).then(|| reader.read_parsed(&Source::new(text), input))?;
                    read(&command)
                        .or_else(|| read(&Some(command.replace(['"', '\''], "")).filter(|it| *it != command)?))
                },
            );
        }
    }
}

/// The parser refuses `((…))`, since shells disagree on it. Bash runs nothing there but substitutions.
fn without_arithmetic_commands(text: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, after)) = rest.split_once("((") {
        kept.push_str(before);
        let is_command = !before.ends_with('$') && !before.trim_end().ends_with("for");
        let end = after.find(['(', ')', '\n', '"', COMPUTED]).and_then(|end| after.split_at_checked(end));
        match end.and_then(|(inner, after)| Some((inner, after.strip_prefix("))")?))).filter(|_| is_command) {
            Some((inner, after)) => {
                kept.extend(["let \"", inner, "\""]);
                rest = after;
            }
            None => {
                kept.push_str("((");
                rest = after;
            }
        }
    }
    kept + rest
}

/// Each line, with those that continue it and with its here-document.
fn logical_lines(text: &str) -> Vec<String> {
    let (mut logical, mut lines) = (Vec::new(), text.split_inclusive('\n'));
    while let Some(first) = lines.next() {
        let mut line = first.to_owned();
        while let Some(next) = line.ends_with("\\\n").then(|| lines.next()).flatten() {
            line.push_str(next);
        }
        let after =
            line.split_once("<<").filter(|_| !line.trim_start().starts_with('#')).map_or("", |(_, after)| after);
        let mark: String =
            after.trim_start_matches(['-', ' ', '\'', '"', '\\']).chars().take_while(|c| in_name(*c)).collect();
        if mark.starts_with(|first: char| !first.is_ascii_digit()) {
            for next in lines.by_ref() {
                line.push_str(next);
                if next.trim() == mark {
                    break;
                }
            }
        }
        logical.extend(Some(line).filter(|line| !line.trim().is_empty()));
    }
    logical
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
