//! The shell's own commands.

use super::field::{BREAK, COMPUTED, Field, Stream};
use super::parameters::is_secret;
use super::reader::Reader;
use super::scripts::Language;
use crate::value::command::programs::DECLARERS;
use crate::value::deed::DeedKind;

/// These touch no file and run nothing.
const INERT: &[&str] = &[
    ":", "[", "bg", "break", "caller", "continue", "dirs", "disown", "exit", "false", "fg", "hash", "help", "jobs",
    "let", "return", "setopt", "shopt", "test", "times", "true", "type", "ulimit", "umask", "unalias", "unset", "wait",
];

impl Reader<'_> {
    /// Gives the output, if there is a builtin of this name.
    pub fn builtin(&mut self, name: &str, arguments: &[Field], input: &Stream) -> Option<Stream> {
        let options = arguments.iter().take_while(|field| field.text.len() > 1 && field.text.starts_with('-')).count();
        let (options, operands) = arguments.split_at(options);
        match name {
            "cd" | "pushd" | "popd" => self.change_folder(name, operands),
            "pwd" => return Some(Stream::of(self.working_folder())),
            "echo" | "printf" => return Some(self.print(name, options, operands)),
            "eval" => return Some(self.read_shell(&Field::joined(operands, ' '), input)),
            "source" | "." => {
                let (file, rest) = operands.split_first()?;
                return Some(self.run_file(file, Language::Sourced, rest, input));
            }
            "trap" if operands.len() > 1 => drop(self.in_subshell(|it| Some(it.read_shell(operands.first()?, input)))),
            "alias" => {
                for (field, (_, text)) in operands.iter().filter_map(|it| Some((it, it.text.split_once('=')?))) {
                    self.within(
                        |it| it.is_guess = true,
                        |it| it.in_subshell(|it| it.read_shell(&field.part(text), input)),
                    );
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" => self.fill(name, arguments, input),
            "set" if arguments.is_empty() => self.does(DeedKind::Reveal),
            "set" if options.last().is_some_and(|last| last.text == "--") => {
                self.scope.arguments = Some(self.parameter("0").iter().take(1).chain(operands).cloned().collect());
            }
            "shift" => {
                let is_known = !self.context.in_loop && operands.is_empty();
                let kept = |all: &[Field]| all.iter().take(1).chain(all.iter().skip(2)).cloned().collect();
                self.scope.arguments = self.scope.arguments.as_deref().filter(|_| is_known).map(kept);
            }
            "kill" if signals_everything(arguments) => self.does(DeedKind::Operate),
            "find" | "gfind" => return Some(self.find(arguments)),
            _ if DECLARERS.contains(&name) => self.declare(name, options, operands),
            _ if INERT.contains(&name) || matches!(name, "kill" | "set" | "trap") => {}
            _ => return None,
        }
        Some(Stream::default())
    }

    fn change_folder(&mut self, name: &str, operands: &[Field]) {
        let target = match operands.first() {
            None if name == "cd" => Field::plain("~"),
            Some(folder) if name != "popd" && folder.text != "-" => return self.enter(folder),
            _ => match self.scope.previous_folder.take() {
                Some(previous) => {
                    self.scope.previous_folder = Some(std::mem::replace(&mut self.scope.folder, previous));
                    return;
                }
                None => Field::computed(),
            },
        };
        self.enter(&target);
    }

    fn print(&mut self, name: &str, options: &[Field], operands: &[Field]) -> Stream {
        let has = |letter| options.iter().any(|option| option.text.contains(letter));
        let (variable, operands) = operands.split_at(usize::from(name == "printf" && has('v')).min(operands.len()));
        let mut printed = match operands.split_first() {
            Some((format, values)) if name == "printf" && !self.spend(format.text.len() * values.len()) => {
                Field::computed()
            }
            Some((format, values)) if name == "printf" => formatted(format, values),
            _ => Field::joined(operands, ' '),
        };
        if name == "printf" || has('e') {
            printed.text = printed.text.replace("\\n", "\n");
        }
        if let Some(variable) = variable.first() {
            self.assign(&variable.text, vec![printed]);
            return Stream::default();
        }
        printed.text.extend((name == "echo" && !has('n')).then_some('\n'));
        Stream::of(printed)
    }

    /// For the builtins that fill variables from their input.
    fn fill(&mut self, name: &str, arguments: &[Field], input: &Stream) {
        let names: Vec<&Field> =
            arguments.iter().filter(|it| it.text.starts_with(|c: char| c.is_alphabetic() || c == '_')).collect();
        if !self.spend(input.content.text.len() * names.len().max(1)) {
            return;
        }
        let lines = input.content.split(|c| c == '\n');
        let values = match name {
            "read" if names.len() == 1 => lines,
            "mapfile" | "readarray" => vec![Field::joined(&lines, BREAK)],
            _ => vec![input.content.part(COMPUTED)],
        };
        names.iter().for_each(|name| self.set(&name.text, values.clone()));
    }

    /// Assignments that are written out were taken in with the words.
    fn declare(&mut self, name: &str, options: &[Field], operands: &[Field]) {
        let has = |letters: &[char]| options.iter().any(|option| option.text.contains(letters));
        let lists_all = operands.is_empty() && name != "local" && !has(&['f', 'F']);
        if lists_all || (has(&['p']) && operands.iter().any(|variable| is_secret(&variable.text))) {
            self.does(DeedKind::Reveal);
        }
        for (field, (variable, value)) in operands.iter().filter_map(|it| Some((it, it.text.split_once('=')?))) {
            if !variable.is_empty() {
                self.assign(variable, vec![field.part(value)]);
            }
        }
    }
}

/// Whether `kill` is aimed at the first process, or at all of them. A first `-1` is a signal.
fn signals_everything(arguments: &[Field]) -> bool {
    let signal = match arguments.first().map(|first| first.text.as_str()) {
        Some("-l" | "-L" | "-0") => return false,
        Some("-s" | "-n") => 2,
        Some(first) => usize::from(first.starts_with('-')),
        None => 0,
    };
    arguments.iter().skip(signal).any(|target| target.is_listing || matches!(target.text.as_str(), "-1" | "1"))
}

/// What `printf` prints. It uses the format again while values are left.
fn formatted(format: &Field, values: &[Field]) -> Field {
    let (mut printed, mut values) = (format.part(""), values.iter());
    loop {
        let mut parts = format.text.split('%');
        printed.text.extend(parts.next());
        for part in parts {
            values.next().into_iter().for_each(|value| printed.append(value));
            printed.text.extend(part.chars().skip_while(|c| !c.is_ascii_alphabetic()).skip(1));
        }
        if values.as_slice().is_empty() || !format.text.contains('%') {
            // A computed format may print them too.
            values.filter(|_| format.is_computed()).for_each(|value| printed.append(value));
            return printed;
        }
    }
}
