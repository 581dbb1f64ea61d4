//! What is known of the output of the programs whose output a line most often uses.

use super::field::{CALL_FOLDER, COMPUTED, Field, SOME_NUMBER, Shape, Stream};
use super::parameters::usual_folder;
use super::reader::Reader;
use crate::value::command::catalogue::fits;
use crate::value::deed::DeedKind;

/// Variables that a search of the environment may show.
const PUBLIC_VARIABLES: &[&str] = &[
    "CI",
    "DISPLAY",
    "EDITOR",
    "GOPATH",
    "GOROOT",
    "HOME",
    "JAVA_HOME",
    "LANG",
    "LC_",
    "NODE_ENV",
    "PATH",
    "PORT",
    "PWD",
    "PYTHONPATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "VIRTUAL_ENV",
];

/// Programs and their first arguments, with which they print shell text that only sets up the shell for a tool.
const SHELL_SETUP: &[(&str, &str)] = &[
    ("brew", "shellenv"),
    ("conda mamba", "shell.*"),
    ("direnv", "hook"),
    ("fnm opam", "env"),
    ("goenv jenv nodenv pyenv rbenv", "*init"),
    ("micromamba", "shell"),
    ("minikube", "docker-env"),
    ("mise", "activate"),
    ("ssh-agent", "-s"),
    ("ssh-agent", ""),
];

/// Whether the command is one of those that are written for `eval "$(…)"`.
pub fn prints_shell_setup(name: &str, arguments: &[Field]) -> bool {
    let first = arguments.first().map_or("", |first| &first.text);
    SHELL_SETUP.iter().any(|(names, glob)| names.split(' ').any(|it| it == name) && fits(glob, first))
}

impl Reader<'_> {
    /// `start` is the number of deeds before the program's own.
    pub fn output_of(&mut self, name: &str, arguments: &[Field], input: &Stream, start: usize) -> Stream {
        let operands: Vec<&Field> = arguments.iter().filter(|field| !field.text.starts_with('-')).collect();
        let has = |letter| {
            arguments
                .iter()
                .any(|it| it.text.starts_with('-') && !it.text.starts_with("--") && it.text.contains(letter))
        };
        let has_word = |word: &str| arguments.iter().any(|field| field.text == word);
        let is_listing = input.content.is_listing && !picks_lines(name, arguments);
        let changed = Stream::of(Field { shape: Shape::Plain, is_listing, ..input.content.part(COMPUTED) });
        let hidden = Stream { hides_values: true, ..Stream::unknown() };
        let reads_file = self.deeds.iter().skip(start).any(|deed| deed.kind == DeedKind::Read);
        let first = operands.first().copied();
        Stream::of(match (name, first) {
            ("cat", Some(file)) if operands.len() == 1 => return self.copy_of(file),
            ("tee", _) => {
                operands.iter().for_each(|file| self.now_holds(file, input.content.clone(), has('a')));
                return input.clone();
            }
            ("grep" | "egrep" | "rg", _) if has('q') || has('c') => return hidden,
            ("grep" | "egrep" | "rg", Some(pattern))
                if !has('v') && operands.len() == 1 && is_public(&pattern.text) =>
            {
                return hidden;
            }
            ("grep" | "egrep" | "rg", _) if reads_file && (has('l') || has_word("--files")) => self.files_read(start),
            ("cat" | "head" | "tail" | "sort" | "uniq" | "grep" | "egrep", _) if !reads_file && !has('o') => {
                return Stream { content: Field { is_listing, ..input.content.clone() }, ..input.clone() };
            }
            ("cut", _) if Field::joined(arguments, ' ').text.replace(' ', "") == "-d=-f1" => return hidden,
            ("wc", _) => return Stream { content: Field::plain(SOME_NUMBER), ..hidden },
            ("awk" | "base64" | "cut" | "fold" | "jq" | "od" | "rev" | "sed" | "tr" | "xxd", _) => return changed,
            ("date" | "nproc" | "seq" | "pgrep" | "expr", _) => Field::plain(SOME_NUMBER),
            ("mktemp", template) if !has('p') && (has('t') || template.is_none()) => Field::plain("/tmp/tmp.XXXXXX"),
            ("mktemp", Some(template)) if operands.len() == 1 && !has('p') => self.anchored(template),
            ("realpath" | "readlink", Some(path)) => self.anchored(path),
            ("dirname", Some(path)) if matches!(path.shape, Shape::Plain | Shape::Found) => {
                path.part(parent(&path.text))
            }
            ("basename", Some(path)) if path.shape != Shape::Tree && !path.text.ends_with(CALL_FOLDER) => {
                let ending = operands.get(1).map_or("", |ending| &ending.text);
                path.part(path.base_name().strip_suffix(ending).unwrap_or(path.base_name()))
            }
            ("go", _)
                if let [_, name] = operands.as_slice()
                    && let Some(folder) = usual_folder(&name.text) =>
            {
                Field::plain(folder)
            }
            ("which" | "command", Some(program)) => program.clone(),
            ("git", Some(command))
                if matches!(command.text.as_str(), "show" | "cat-file") && !has_word("--name-only") =>
            {
                let file = operands.last().and_then(|last| last.text.split_once(':'));
                return Stream { version_of: file.map(|(_, file)| file.into()), ..Stream::unknown() };
            }
            ("git", _) if has_word("--show-toplevel") => Field::plain(CALL_FOLDER),
            // Git lists the files that it tracks, and `ls` those that are not hidden.
            ("git", _) if (has_word("ls-files") && !has('o') && !has_word("--others")) || has_word("--name-only") => {
                match operands.as_slice() {
                    [_, glob] if glob.text.starts_with("*.") => Field { shape: Shape::Listed, ..glob.part(&glob.text) },
                    _ => visible("."),
                }
            }
            ("ls", None) if !has('a') && !has('A') => visible("."),
            ("ls", Some(files)) if operands.len() == 1 && files.shape == Shape::Glob => files.clone(),
            // Of a folder, it prints bare names. An operand with a dot is as likely to be a file.
            ("ls", Some(folder))
                if arguments.len() == 1
                    && !folder.text.contains(['.', '~', COMPUTED])
                    && !folder.text.starts_with('/') =>
            {
                Field { shape: Shape::Listed, ..Field::plain("*") }
            }
            _ => Field { download: input.content.download.clone(), ..Field::computed() },
        })
    }

    /// The names that a search prints. It has been judged for reading them.
    fn files_read(&self, start: usize) -> Field {
        let read = self.deeds.iter().skip(start).filter(|deed| deed.kind == DeedKind::Read && deed.is_certain);
        let anchored =
            |path: &str| if path.starts_with(['/', '~']) { path.into() } else { format!("{CALL_FOLDER}/{path}") };
        let names: Vec<Field> = read
            .map(|deed| match anchored(&deed.written) {
                folder if deed.is_recursive => visible(&folder),
                file => Field { shape: Shape::Listed, ..Field::plain(file) },
            })
            .collect();
        if names.is_empty() { Field::computed() } else { Field::joined(&names, '\n') }
    }
}

/// Whether a filter keeps only some chosen lines. To leave a few out, such as a heading, is not to choose.
fn picks_lines(name: &str, arguments: &[Field]) -> bool {
    match name {
        "grep" | "egrep" => arguments.iter().all(|argument| argument.text != "-v"),
        "awk" => arguments.iter().any(|argument| argument.text.contains(['/', '~', '='])),
        "tail" => arguments.iter().all(|argument| !argument.text.contains('+')),
        "head" | "jq" | "sed" => true,
        _ => false,
    }
}

fn visible(folder: &str) -> Field {
    Field { shape: Shape::Listed, ..Field::plain(format!("{folder}/*")) }
}

fn parent(path: &str) -> String {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/".into(),
        Some((parent, name)) if name != ".." => parent.into(),
        None if path.contains(COMPUTED) => COMPUTED.into(),
        None if !path.starts_with([CALL_FOLDER, '~']) => ".".into(),
        _ => format!("{path}/.."),
    }
}

/// Whether each alternative of a search pattern is the name of a variable that holds no credential.
fn is_public(pattern: &str) -> bool {
    let is_public = |name: &str| PUBLIC_VARIABLES.iter().any(|public| public.eq_ignore_ascii_case(name));
    pattern.split('|').all(|name| is_public(name.trim_matches(['^', '=', '\\', '(', ')'])))
}
