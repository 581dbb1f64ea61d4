//! The local files that a line runs, whose text the adapter sends in the call's `scripts`.

use super::field::{CALL_FOLDER, COMPUTED, Field, Shape, Stream};
use super::makefile::Makefile;
use super::paths::{is_device, plain_name, spelled_in_script};
use super::reader::Reader;
use super::verbs::is_named_for_dropping;
use crate::json::Json;
use crate::value::command::catalogue::fits;
use crate::value::deed::DeedKind;

const SHELLS: &[&str] = &["ash", "bash", "dash", "ksh", "sh", "zsh"];
const OTHER_EXTENSIONS: &[&str] =
    &["cjs", "cts", "js", "jsx", "lua", "mjs", "mts", "php", "pl", "py", "rb", "ts", "tsx"];

/// How a file or a text is run.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Shell,
    /// By the shell that reads the line, which keeps its variables and functions.
    Sourced,
    Sql,
    Other,
    /// As its first line or its name says.
    OfItsOwn,
}

impl Language {
    pub fn of_name(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            extension if SHELLS.contains(&extension) => Some(Self::Shell),
            extension => OTHER_EXTENSIONS.contains(&extension).then_some(Self::Other),
        }
    }

    fn of_file(name: &str, text: &str) -> Self {
        match text.lines().next().and_then(|line| line.strip_prefix("#!")) {
            Some(line) if line.split([' ', '/']).any(|word| SHELLS.contains(&word.trim())) => Self::Shell,
            Some(_) => Self::Other,
            None => Self::of_name(name).unwrap_or(Self::Shell),
        }
    }
}

impl Reader<'_> {
    pub fn run_file(&mut self, file: &Field, language: Language, arguments: &[Field], input: &Stream) -> Stream {
        if matches!(file.text.as_str(), "-" | "/dev/stdin") {
            return self.run_input(language, input);
        }
        if super::addresses::scheme(&file.text).is_some() {
            self.package(&file.text);
            return Stream::unknown();
        }
        self.path(if language == Language::Sql { DeedKind::Read } else { DeedKind::Run }, file, false);
        let (path, name) = (self.located(&file.text), file.base_name());
        let is_named = matches!(file.shape, Shape::Plain | Shape::Glob | Shape::Found);
        let text = if is_named { self.wanted_text(&path) } else { None };
        for fitting in self.scripts_fitting(&path.replace("**/", "*")) {
            self.run_file(&fitting, language, arguments, input);
        }
        let language = match &text {
            Some(text) if language == Language::OfItsOwn => Language::of_file(name, &text.text),
            _ => language,
        };
        let mut output = Stream::unknown();
        if let Some(text) = &text {
            let own: Vec<Field> = std::iter::once(self.anchored(file)).chain(arguments.iter().cloned()).collect();
            // What a pipe gives is part of the line.
            let in_script = !is_device(&path) && text.text != Field::computed().text;
            let read = |reader: &mut Self| reader.run_text(language, name, text, Some(own), input);
            output = self.once(path, |reader| reader.within(|context| context.in_script |= in_script, read));
        }
        if language == Language::Sql && text.is_none() && is_named_for_dropping(name) {
            self.within(|context| context.is_guess = true, |reader| reader.does(DeedKind::DropData));
        }
        if matches!(language, Language::Sql | Language::Sourced) || name.contains(COMPUTED) {
            return output;
        }
        if let Some(known) =
            self.catalogue.find(name).and_then(|_| self.interpreter.run_known(self, name, arguments, input))
        {
            return known;
        }
        if text.is_none() {
            self.verbs_in_name(name, &[]);
        }
        if text.is_none() || language != Language::Shell {
            self.run_unknown(arguments, input);
        }
        output
    }

    /// The files that the adapter sent for a glob.
    fn scripts_fitting(&mut self, glob: &str) -> Vec<Field> {
        let sent = self.place.scripts.filter(|_| glob.contains('*') && !self.context.is_remote);
        let paths = sent.iter().flat_map(|sent| sent.members()).map(|(path, _)| path.as_str());
        let fitting = paths.filter(|path| {
            self.spend(path.len() * glob.len() / 16) && !path.contains('*') && fits(plain_name(glob), plain_name(path))
        });
        let start = |path: &str| if path.starts_with(['/', '~']) { String::new() } else { format!("{CALL_FOLDER}/") };
        fitting.map(|path| Field::plain(start(path) + path)).collect()
    }

    /// Reads the standard input as a program.
    pub fn run_input(&mut self, language: Language, input: &Stream) -> Stream {
        match &input.file {
            Some(file) if input.content == Field::computed() && !is_device(&file.text) => {
                self.run_file(file, language, &[], &Stream::unconnected())
            }
            _ => self.run_text(language, "", &input.content, None, &Stream::unconnected()),
        }
    }

    fn run_text(
        &mut self,
        language: Language,
        name: &str,
        text: &Field,
        arguments: Option<Vec<Field>>,
        input: &Stream,
    ) -> Stream {
        match language {
            Language::Sql => self.sql(text),
            Language::Other => {
                self.code(name, text, arguments.as_deref().and_then(|all| all.get(1..)).unwrap_or_default())
            }
            Language::Sourced => {
                let outer = std::mem::replace(&mut self.scope.arguments, arguments.map(Into::into));
                let output = self.read_shell(text, input);
                self.scope.arguments = outer;
                return output;
            }
            Language::Shell | Language::OfItsOwn => {
                return self.in_subshell(|reader| {
                    reader.scope.arguments = arguments.map(Into::into);
                    (reader.context.in_branch, reader.context.in_loop) = (false, false);
                    reader.read_shell(text, input)
                });
            }
        }
        Stream::unknown()
    }

    /// Reads a script of `package.json`, with those that run before and after it, if that is known to have one.
    pub fn package_script(&mut self, name: &Field, arguments: &[Field]) -> Option<Stream> {
        let path = self.located("package.json");
        let package_text = self.wanted_text(&path)?.text;
        let package = Json::parse(&package_text).ok()?;
        let scripts = package.get("scripts")?;
        // As in `run-s "clean:*"`.
        if name.text.contains('*') && self.spend(package_text.len() * name.text.len() / 16) {
            let names = scripts.members().iter().filter(|(it, _)| !it.contains('*') && fits(&name.text, it));
            return names
                .filter_map(|(name, _)| self.package_script(&Field::plain(name.as_str()), arguments))
                .reduce(Stream::then);
        }
        scripts.get(&name.text)?;
        let arguments = arguments.split_at(usize::from(arguments.first().is_some_and(|first| first.text == "--"))).1;
        for stage in ["pre", "", "post"] {
            let Some(line) = scripts.get(&format!("{stage}{}", name.text)).and_then(Json::scalar) else { continue };
            let given = if stage.is_empty() { arguments } else { &[] };
            let line = Field::plain(if given.is_empty() { line.to_string() } else { format!("{line} \"$@\"") });
            self.run_recipe(format!("{path} {stage}{}", name.text), &line, given);
        }
        Some(Stream::unknown())
    }

    /// Reads the recipes of a target and of those that it needs. The empty name is the first target.
    pub fn make(&mut self, file: Option<&Field>, target: &Field) {
        let path = self.located(file.map_or("Makefile", |file| &file.text));
        let text = self.wanted_text(&path);
        match text.as_ref().and_then(|text| Makefile::read(&text.text).commands(&target.text)) {
            Some(lines) => {
                lines.into_iter().for_each(|line| self.run_recipe(format!("{path} {line}"), &Field::plain(line), &[]))
            }
            None => self.verbs(std::slice::from_ref(target)),
        }
    }

    fn run_recipe(&mut self, key: String, line: &Field, arguments: &[Field]) {
        let own = std::iter::once(Field::plain("sh")).chain(arguments.iter().cloned()).collect();
        let read = |reader: &mut Self| reader.run_text(Language::Shell, "", line, Some(own), &Stream::unconnected());
        self.once(key, |reader| reader.within(|context| context.in_script = true, read));
    }

    /// The text of a file that is run, which an adapter is asked for.
    fn wanted_text(&mut self, path: &str) -> Option<Field> {
        let spelled = || spelled_in_script(DeedKind::Run, path).filter(|_| self.context.in_script);
        let path = if path.contains(COMPUTED) { spelled()? } else { path };
        let source = self.derived.get(plain_name(path)).cloned();
        let is_edited = source.as_deref().map(plain_name) == Some(plain_name(path));
        let text = match self.written.get(plain_name(path)) {
            Some(written) => written.clone(),
            None if self.context.is_remote || is_device(path) => return None,
            None => {
                let path = source.as_deref().filter(|_| !is_edited).unwrap_or(path);
                if self.needs.scripts.iter().all(|wanted| wanted != path) {
                    self.spend(self.needs.scripts.len());
                    self.needs.scripts.push(path.into());
                }
                let text = self.script_text(path)?;
                if text.is_none() {
                    self.runs_unknown();
                }
                text?
            }
        };
        if is_edited {
            self.runs_unknown();
        }
        self.spend(text.text.len()).then_some(text)
    }
}
