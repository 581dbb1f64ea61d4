//! One simple command: a builtin, a catalogued program, a local file or a program that is not known.

use super::field::{COMPUTED, Field, Shape, Stream, bytes};
use super::needs::{Run, RunWord};
use super::output::prints_shell_setup;
use super::reader::Reader;
use super::scripts::Language;
use crate::Text;
use crate::value::command::programs::without_system_folder;

impl Reader<'_> {
    /// Gives its standard output.
    pub fn run(&mut self, fields: &[Field], input: &Stream) -> Stream {
        let Some((program, arguments)) = fields.split_first() else { return Stream::default() };
        if !self.spend(16 * fields.len() + bytes(fields)) {
            return Stream::unknown();
        }
        let (name, start) = (program.base_name(), self.deeds.len());
        let output = self.as_program(name, |reader| {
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
        });
        self.note_given(start, arguments, input);
        if prints_shell_setup(name, arguments) { Stream::of(Field::plain(":\n")) } else { output }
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
}
