//! Redirections: the files that they read and write, and the text that they feed to a command.

use brush_parser::ast::{self, IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect as Redirect};

use super::expand::Quoting;
use super::field::{Field, Stream};
use super::paths::{is_device, plain_name};
use super::reader::Reader;
use crate::value::deed::DeedKind;

/// Where a command's input comes from, and where its output goes.
#[derive(Default)]
pub struct Redirected {
    pub input: Stream,
    /// The file that takes the output, and whether that is added to its end.
    file: Option<(Field, bool)>,
}

impl Reader<'_> {
    pub fn redirected<'r>(&mut self, redirects: impl Iterator<Item = &'r Redirect>, input: &Stream) -> Redirected {
        self.spend(input.content.text.len() / 16);
        let mut redirected = Redirected { input: input.clone(), file: None };
        redirects.for_each(|redirect| self.redirect(redirect, &mut redirected));
        redirected
    }

    fn redirect(&mut self, redirect: &Redirect, redirected: &mut Redirected) {
        let (descriptor, kind, word) = match redirect {
            Redirect::File(_, _, Target::Fd(_)) => return,
            Redirect::File(_, _, Target::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                return;
            }
            Redirect::File(descriptor, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                (*descriptor, kind, word)
            }
            Redirect::OutputAndError(word, appends) => {
                (None, if *appends { &Kind::Append } else { &Kind::Write }, word)
            }
            Redirect::File(_, kind, Target::ProcessSubstitution(_, subshell)) => {
                let output =
                    self.captured(|reader| reader.interpreter.walk_list(reader, &subshell.list, &Stream::unknown()));
                if matches!(kind, Kind::Read) {
                    redirected.input = Stream::of(output);
                }
                return;
            }
            Redirect::HereDocument(_, document) if !document.requires_expansion => {
                self.spend(document.doc.value.len());
                return redirected.input = Stream::of(Field::plain(document.doc.value.clone()));
            }
            Redirect::HereDocument(_, document) => {
                return redirected.input =
                    Stream::of(Field::joined(&self.expand(&document.doc.value, Quoting::Document), '\n'));
            }
            Redirect::HereString(_, word) => {
                return redirected.input = Stream::of(Field::joined(&self.expand(&word.value, Quoting::Value), '\n'));
            }
        };
        for file in self.fields(&word.value).concat() {
            if matches!(kind, Kind::Read | Kind::ReadAndWrite | Kind::DuplicateInput) {
                self.path(DeedKind::Read, &file, false);
                redirected.input = self.copy_of(&file);
            }
            if !matches!(kind, Kind::Read | Kind::DuplicateInput) {
                self.path(DeedKind::Write, &file, false);
                if descriptor.is_none_or(|descriptor| descriptor == 1) {
                    redirected.file = Some((file, matches!(kind, Kind::Append)));
                }
            }
        }
    }

    /// Sends a command's output where it was redirected, and gives what is left for the caller.
    pub fn deliver(&mut self, redirected: Redirected, output: Stream) -> Stream {
        let Some((file, appends)) = redirected.file else { return output };
        if output.content.is_secret && file.text != "/dev/null" {
            self.shows_secret();
        }
        if output.version_of.is_some_and(|path| plain_name(&path) == plain_name(&file.text)) && !appends {
            self.as_program("git", |reader| reader.does(DeedKind::Discard));
        }
        self.now_holds(&file, output.content, appends);
        Stream::default()
    }

    /// A credential from a variable reaches the output or a file.
    pub fn shows_secret(&mut self) {
        self.as_program("echo", |reader| reader.does(DeedKind::Reveal));
    }

    /// Remembers what the line has put in a file, in case it goes on to run that.
    pub fn now_holds(&mut self, file: &Field, content: Field, appends: bool) {
        if is_device(&file.text) || self.context.is_remote || !self.spend(content.text.len()) {
            return;
        }
        let path = self.located(&file.text);
        let earlier = || self.script_text(&path).flatten().unwrap_or_default();
        let mut held =
            if appends && !self.written.contains_key(plain_name(&path)) { earlier() } else { Field::default() };
        if let Some(earlier) = self.written.remove(plain_name(&path)).filter(|_| appends) {
            held = earlier;
        }
        held.append(&content);
        self.written.insert(plain_name(&path).into(), held);
    }

    /// What the adapter sent for a file. The inner `None` is for one that it could not read.
    pub fn script_text(&self, path: &str) -> Option<Option<Field>> {
        Some(self.place.scripts?.get(path)?.scalar().map(|text| Field::plain(text.as_str())))
    }

    /// Remembers that a file is a copy of another or, if the two are the same, that it was edited.
    pub fn now_derives(&mut self, file: &Field, source: &Field) {
        let (file, source) = (self.located(&file.text), self.located(&source.text));
        if !self.context.is_remote && self.spend(file.len() + source.len()) {
            self.derived.insert(plain_name(&file).into(), source);
        }
    }

    /// What comes out of a file.
    pub fn copy_of(&mut self, file: &Field) -> Stream {
        let content = self.written.get(plain_name(&self.located(&file.text))).cloned().unwrap_or_else(Field::computed);
        self.spend(content.text.len());
        Stream { file: Some(self.anchored(file)), ..Stream::of(content) }
    }

    /// The name of the pipe that `<(…)` gives, which is taken for a file that holds the output.
    pub fn process_substitution(&mut self, subshell: &ast::SubshellCommand) -> Field {
        let output =
            self.captured(|reader| reader.interpreter.walk_list(reader, &subshell.list, &Stream::unconnected()));
        let name = format!("/dev/fd/{}", 63 + self.written.len());
        self.written.insert(name.clone(), output);
        Field::plain(name)
    }
}
