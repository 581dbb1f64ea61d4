//! A program that the catalogue lacks. Being unknown is no deed.

use super::field::{COMPUTED, Field, Stream};
use super::reader::Reader;
use super::sql;
use crate::value::command::word::in_name;
use crate::value::deed::DeedKind;

/// How many of an unknown program's arguments are tried as the start of a command.
const MAX_GUESSES: usize = 8;
const RUNNER_VERBS: &[&str] = &["do", "exec", "run", "shell", "with", "wrap", "x"];
const OUTPUT_OPTIONS: &[&str] =
    &["-o", "--out", "--out-dir", "--out-file", "--outdir", "--outfile", "--output", "--output-dir", "--output-file"];
/// Programs whose names are commoner as another program's subcommand.
const COMMON_WORDS: &[&str] = &[
    "at", "batch", "code", "command", "env", "exec", "host", "http", "https", "install", "link", "mail", "make",
    "mount", "open", "patch", "ps", "route", "script", "service", "shutdown", "split", "time", "view", "watch",
];

impl Reader<'_> {
    /// A program that is not known reads its operands, unless they are a command. Its verbs say the rest.
    pub fn run_unknown(&mut self, arguments: &[Field], input: &Stream) -> Stream {
        let output = Stream::of(Field { download: input.content.download.clone(), ..Field::computed() });
        let (own, after_dashes) =
            arguments.split_at(arguments.iter().position(|it| it.text == "--").unwrap_or(arguments.len()));
        let is_program = |field: &Field| {
            field.text.chars().all(|c| in_name(c) || c == '-') && self.catalogue.find(&field.text).is_some()
        };
        let guess = (0..own.len().min(MAX_GUESSES)).find(|start| self.may_start_command(own, *start));
        let (own, command) = match (after_dashes.get(1..), guess) {
            (Some(command), _) if command.first().is_some_and(|it| is_program(it) || it.text.contains('/')) => {
                (own, command)
            }
            (_, Some(start)) => arguments.split_at(start),
            _ => (arguments, &[][..]),
        };
        self.verbs(if after_dashes.is_empty() { arguments } else { own });
        self.interpreter.run(self, command, input);
        self.outputs_of_unknown(own);
        for field in own {
            let is_option = field.text.starts_with('-');
            let value = field.text.split_once('=').map(|(_, value)| value).or((!is_option).then_some(&field.text));
            match value.map(|value| value.trim_start_matches('@')) {
                Some(text) if text.contains(char::is_whitespace) && sql::is_statement(text) => {
                    self.sql(&field.part(text))
                }
                Some(text) if text.contains(char::is_whitespace) || text.contains("://") => {}
                // An option's value is as often a file to load, or none at all.
                Some(text) if is_option && !text.contains(['.', '/']) => {}
                Some(text) => {
                    self.within(|context| context.is_guess |= is_option, |reader| reader.scan(&field.part(text)))
                }
                None => {}
            }
        }
        output
    }

    /// `-o` as often names a format or a setting, so its value must look like a path.
    fn outputs_of_unknown(&mut self, arguments: &[Field]) {
        let is_output = |option: &str| OUTPUT_OPTIONS.contains(&option);
        let attached = arguments.iter().filter_map(|field| {
            field.text.split_once('=').filter(|(option, _)| is_output(option)).map(|(_, file)| field.part(file))
        });
        let apart = arguments.array_windows().filter(|[option, _]| is_output(&option.text)).map(|[_, it]| it.clone());
        for file in attached.chain(apart) {
            let text = &file.text;
            if text.contains(['.', '/']) && !text.contains([':', '=', ' ', COMPUTED]) && !text.starts_with('-') {
                self.within(|context| context.is_guess = true, |reader| reader.path(DeedKind::Write, &file, false));
            }
        }
    }

    /// Whether the argument at `start` is a program, and not just a word that is also a program's name.
    fn may_start_command(&self, arguments: &[Field], start: usize) -> bool {
        let (before, [name, next, ..]) = arguments.split_at(start) else { return false };
        let Some(entry) = self.catalogue.find(&name.text).filter(|_| !COMMON_WORDS.contains(&&*name.text)) else {
            return false;
        };
        let is_value = before.last().is_some_and(|it| it.text.starts_with("--") && !it.text.contains('='));
        let is_lead = |it: &Field| {
            it.text.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || RUNNER_VERBS.contains(&&*it.text)
        };
        entry.command(&next.text).is_some()
            || (before.iter().all(is_lead) && !is_value)
            || (next.text.starts_with('-') && entry.base.does.is_empty())
    }
}
