//! One simple command: a function, a builtin, a catalogued program, a local file or a program that is not known.

use super::field::{COMPUTED, Field, Shape, Stream};
use super::needs::{Run, RunWord};
use super::reader::Reader;
use super::scripts::Language;
use super::sql;
use crate::Text;
use crate::value::command::programs::without_system_folder;
use crate::value::command::word::in_name;
use crate::value::place::Place;

/// How many of an unknown program's arguments are tried as the start of a command.
const MAX_GUESSES: usize = 8;
/// Programs whose names are commoner as another program's subcommand.
const COMMON_WORDS: &[&str] = &[
    "at", "batch", "code", "command", "env", "exec", "host", "http", "https", "install", "link", "mail", "make",
    "mount", "open", "patch", "ps", "route", "script", "service", "shutdown", "split", "time", "view", "watch",
];

impl Reader<'_> {
    /// Gives its standard output.
    pub fn run(&mut self, fields: &[Field], input: &Stream) -> Stream {
        let Some((program, arguments)) = fields.split_first() else { return Stream::default() };
        if !self.spend(fields.iter().map(|field| 16 + field.text.len()).sum()) {
            return Stream::unknown();
        }
        if let Some(output) = self.call(&program.text, Some(arguments), input) {
            return output;
        }
        let name = program.base_name();
        self.as_program(name, |reader| {
            let is_file = without_system_folder(&program.text).contains('/');
            if reader.runs_download(program) {
                Stream::unknown()
            } else if name.contains(COMPUTED) || (program.shape != Shape::Plain && name.contains(['*', '?'])) {
                reader.runs_unknown();
                reader.run_unknown(arguments, input)
            } else if is_file {
                reader.run_file(program, Language::OfItsOwn, arguments, input)
            } else if let Some(output) = reader.run_known(name, arguments, input) {
                output
            } else {
                reader.verbs_in_name(name, arguments);
                reader.run_unknown(arguments, input)
            }
        })
    }

    /// The deeds that `read` adds are this program's.
    pub fn as_program<T: Default>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let program = if name.contains(COMPUTED) { Text::default() } else { name.into() };
        self.within(
            |it| (it.program, it.subcommand, it.asked_by) = (program, Text::default(), Default::default()),
            read,
        )
    }

    /// Reads a builtin or a catalogued program.
    pub fn run_known(&mut self, name: &str, arguments: &[Field], input: &Stream) -> Option<Stream> {
        if let Some(output) = self.builtin(name, arguments, input) {
            return Some(output);
        }
        // Some file systems find `GIT` too.
        let catalogue = self.catalogue;
        let entry =
            catalogue.find(name).or_else(|| catalogue.find(name.to_ascii_lowercase().trim_end_matches(".exe")))?;
        let start = self.deeds.len();
        let inner = self.as_program(name, |reader| {
            reader.note_run(arguments, input);
            reader.run_entry(entry, arguments, input)
        });
        Some(inner.unwrap_or_else(|| self.output_of(name, arguments, input, start)))
    }

    /// Reads the command that a runner is given, in which a package may stand for its program.
    pub fn run_inner(&mut self, program: &Field, arguments: &[Field], input: &Stream) -> Stream {
        let text = program.text.as_str();
        if text.contains(char::is_whitespace) && (arguments.is_empty() || !text.contains('/')) {
            let line = Field::joined(&[std::slice::from_ref(program), arguments].concat(), ' ');
            return self.in_subshell(|reader| reader.read_shell(&line, input));
        }
        let start = self.deeds.len();
        self.package(text);
        if self.deeds.len() > start {
            return Stream::unknown();
        }
        let unscoped = text.strip_prefix('@').and_then(|rest| rest.split_once('/')).map_or(text, |(_, name)| name);
        let name =
            if unscoped.contains('/') { unscoped } else { unscoped.split(['@', '=']).next().unwrap_or(unscoped) };
        if Language::of_name(name).is_some() && !name.contains('/') && self.catalogue.find(name).is_none() {
            return self.run_file(program, Language::OfItsOwn, arguments, input);
        }
        self.run(&[&[program.part(name)], arguments].concat(), input)
    }

    /// A program that is not known reads its operands, unless they are a command. Its verbs say the rest.
    pub fn run_unknown(&mut self, arguments: &[Field], input: &Stream) -> Stream {
        let output = Stream::of(Field { download: input.content.download.clone(), ..Field::computed() });
        let (own, after_dashes) =
            arguments.split_at(arguments.iter().position(|it| it.text == "--").unwrap_or(arguments.len()));
        let is_program = |field: &Field| {
            field.text.chars().all(|c| in_name(c) || c == '-') && self.catalogue.find(&field.text).is_some()
        };
        let guess = own.iter().take(MAX_GUESSES).position(|it| !COMMON_WORDS.contains(&&*it.text) && is_program(it));
        let (own, command) = match (after_dashes.get(1..), guess) {
            (Some(command), _) if command.first().is_some_and(|it| is_program(it) || it.text.contains('/')) => {
                (own, command)
            }
            (_, Some(start)) if start + 1 < arguments.len() => arguments.split_at(start),
            _ => (arguments, &[][..]),
        };
        self.verbs(if after_dashes.is_empty() { arguments } else { own });
        self.run(command, input);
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

    /// Whether the adapter has listed what the program would show from the folders that it goes through.
    pub fn has_listed_reads(&self) -> bool {
        self.links.contains_key(Place::reads_key(&self.context.program).as_str())
    }

    fn note_run(&mut self, arguments: &[Field], input: &Stream) {
        if self.context.is_remote {
            return;
        }
        let (program, folder) = (self.context.program.clone(), self.scope.folder.as_str());
        let is_first = self.needs.runs.iter().rev().all(|run| run.program != program);
        self.needs.runs.push(Run {
            program: program.clone(),
            words: arguments.iter().map(|field| RunWord::of(field, folder)).collect(),
            folders: Some(folder).filter(|folder| !folder.contains(COMPUTED)).map(Text::from).into_iter().collect(),
            is_piped_into: input.is_connected,
        });
        if is_first && self.has_listed_reads() {
            for file in self.place.read_by(&program).unwrap_or_default() {
                let written = file.identity();
                self.may_read(file, &written);
            }
        }
    }

    /// Reads a whole line, and then the functions that it leaves for a later one to call.
    pub fn read_line(&mut self, line: &str) {
        self.read_text(line, &Stream::unconnected());
        for name in std::mem::take(&mut self.uncalled) {
            self.call(&name, None, &Stream::unconnected());
        }
    }
}
