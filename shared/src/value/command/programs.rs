//! What is known about particular programs: those that run others, change folder or set variables.

use super::walk::Walker;
use super::wrappers::Wrapper;
use super::{Form, Simple, Word};
use crate::matcher::fold_case;

const SYSTEM_FOLDERS: &[&str] =
    &["/bin/", "/usr/bin/", "/usr/local/bin/", "/sbin/", "/usr/sbin/", "/opt/homebrew/bin/"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "ksh", "zsh"];
/// These run text, or rename programs, in ways that are not followed.
const OPAQUE: &[&str] = &[
    "alias", "csh", "enable", "fc", "fish", "flock", "hash", "parallel", "pwsh", "runuser", "script", "su", "tcsh",
    "watch",
];
/// These run a command that starts at one of their arguments.
const RUNNERS: &[&str] = &[
    "bundle",
    "bunx",
    "caffeinate",
    "chroot",
    "chrt",
    "conda",
    "direnv",
    "ltrace",
    "mise",
    "npx",
    "nsenter",
    "pipenv",
    "pipx",
    "poetry",
    "strace",
    "taskset",
    "unshare",
    "uv",
    "uvx",
    "valgrind",
];
/// These open no file, so a variable among their words hides no path. After `-v` a word names a variable.
const OPEN_NOTHING: &[&str] = &[
    ":", "[", "basename", "dirname", "echo", "exit", "printf", "return", "seq", "sleep", "test", "tr", "true", "wait",
    "which",
];
const SETTERS: &[&str] =
    &["declare", "export", "local", "mapfile", "read", "readarray", "readonly", "typeset", "unset"];
/// Variables that make a program load or run something else.
const LOADER_VARIABLES: &[&str] =
    &["PATH", "ENV", "IFS", "PS4", "SHELL", "SHELLOPTS", "ZDOTDIR", "VISUAL", "RUSTC", "CC", "RUBYOPT", "PERL5OPT"];
const LOADER_PREFIXES: &[&str] = &["LD_", "DYLD_", "BASH", "GIT_CONFIG", "GIT_SSH", "GIT_EXEC", "GIT_EXTERNAL", "LESS"];
const LOADER_SUFFIXES: &[&str] = &["PAGER", "EDITOR", "ASKPASS", "_OPTIONS", "_COMMAND", "_WRAPPER", "_RUNNER"];

const MAX_SIMPLE_COMMANDS: usize = 1024;
const MAX_GUESSES: usize = 48;

pub(super) fn without_system_folder(program: &str) -> &str {
    let name = SYSTEM_FOLDERS.iter().find_map(|folder| program.strip_prefix(folder));
    name.filter(|name| !name.contains('/')).unwrap_or(program)
}

impl Walker {
    /// Takes in a simple command, and whatever that runs in turn.
    pub(super) fn run(&mut self, words: &[Word]) {
        let Some((first, arguments)) = words.split_first() else { return };
        let Some(written) = first.literal().filter(|_| self.script.commands.len() < MAX_SIMPLE_COMMANDS) else {
            self.script.opaque = true;
            return self.operands("", arguments);
        };
        let program = without_system_folder(written);
        // zsh reads `=git` as the path of `git`.
        let name = fold_case(program.rsplit(['/', '=']).next().unwrap_or(program));
        let transparent = self.follow(&name, arguments) && name == program;
        self.script.opaque |= program.starts_with('=');
        let needs_permission = !transparent && !self.guessing;
        self.script.commands.push(Simple { program: program.into(), arguments: arguments.to_vec(), needs_permission });
    }

    /// Tells whether the program does nothing but run a command that has now been taken in.
    fn follow(&mut self, name: &str, arguments: &[Word]) -> bool {
        let first = arguments.first().map(|word| word.text.as_str());
        match (name, Wrapper::named(name)) {
            ("command", _) if matches!(first, Some("-v" | "-V")) => return false,
            (_, Some(wrapper)) => return self.wrapper(name, wrapper, arguments),
            ("eval", _) => return self.evaluate(arguments),
            ("trap", _) => {
                self.folders.lost = true;
                self.evaluate(arguments.split_at(if first == Some("--") { 2 } else { 1 }.min(arguments.len())).0);
                return false;
            }
            ("cd" | "pushd" | "popd", _) => {
                self.change_folder(name, arguments);
                return false;
            }
            _ if OPEN_NOTHING.contains(&name) && first != Some("-v") => {
                arguments.iter().filter(|word| !word.is_computed()).for_each(|word| self.operand(word));
                return false;
            }
            _ if SHELLS.contains(&name) => return self.shell(arguments),
            ("source" | ".", _) => self.script.opaque |= !arguments.first().is_some_and(is_script_file),
            ("find", _) => self.find(arguments),
            ("git", _) => self.git(arguments),
            _ if name == "printf" || SETTERS.contains(&name) => {
                arguments.iter().for_each(|word| self.assignment(word));
                return false;
            }
            _ if RUNNERS.contains(&name) && !self.guessing => self.guess(arguments),
            _ => self.script.opaque |= OPAQUE.contains(&name),
        }
        self.operands(name, arguments);
        self.sweep(name, arguments);
        false
    }

    fn wrapper(&mut self, name: &str, wrapper: &Wrapper, arguments: &[Word]) -> bool {
        let Some((own, command)) = wrapper.split(arguments) else {
            self.script.opaque = true;
            self.operands(name, arguments);
            return false;
        };
        self.operands(name, own);
        let is_assignment = |word: &&Word| matches!(name, "env" | "sudo" | "time") && word.text.contains('=');
        let (assignments, command) = command.split_at(command.iter().take_while(is_assignment).count());
        // Unlike the shell's own assignments, these are split into words.
        self.script.opaque |= assignments.iter().any(|word| word.form == Form::Split);
        assignments.iter().for_each(|word| self.assignment(word));
        let mut command = command.to_vec();
        if name == "xargs" && !command.is_empty() {
            let mut from_option = own.iter().skip_while(|word| !word.text.starts_with("-I"));
            let attached = from_option.next().and_then(|option| option.text.get(2..)).filter(|mark| !mark.is_empty());
            match attached.or(from_option.next().map(|word| word.text.as_str())) {
                Some(mark) => command = filled_in(&command, mark),
                None => command.push(Word::UNKNOWN),
            }
        }
        let before = self.folders.clone();
        self.nested(|walker| walker.run(&command));
        self.folders.add(&before);
        wrapper.transparent && !command.is_empty()
    }

    fn shell(&mut self, arguments: &[Word]) -> bool {
        let mut rest = arguments.iter().peekable();
        let (mut has_text, mut understood) = (false, true);
        while let Some(option) = rest.next_if(|word| word.text.starts_with(['-', '+'])) {
            match option.literal() {
                Some("--version" | "--help") if arguments.len() == 1 => return false,
                Some("--login" | "--norc" | "--noprofile" | "--posix") => {}
                Some("--") => break,
                Some(letters) if letters.len() > 1 && letters.chars().skip(1).all(|c| "celnouvx".contains(c)) => {
                    has_text |= letters.contains('c');
                    understood &=
                        letters.matches('o').all(|_| rest.next().is_some_and(|word| word.literal().is_some()));
                }
                _ => understood = false,
            }
        }
        match rest.next() {
            Some(text) if has_text => self.in_subshell(|walker| _ = walker.evaluate(std::slice::from_ref(text))),
            Some(file) if is_script_file(file) => self.operand(file),
            // It reads its commands from a pipe.
            _ => understood = false,
        }
        self.operands("sh", &rest.cloned().collect::<Vec<_>>());
        self.script.opaque |= !understood;
        has_text
    }

    fn evaluate(&mut self, words: &[Word]) -> bool {
        let words = words.iter().skip_while(|word| word.text == "--");
        match words.map(Word::literal).collect::<Option<Vec<_>>>() {
            Some(words) => self.text(&words.join(" ")),
            None => self.script.opaque = true,
        }
        true
    }

    fn change_folder(&mut self, name: &str, arguments: &[Word]) {
        let is_flag = |word: &&Word| matches!(word.literal(), Some("-L" | "-P" | "--"));
        let target = match arguments.iter().skip_while(is_flag).collect::<Vec<_>>().as_slice() {
            [] if name == "cd" => self.word("~"),
            [target] if name != "popd" && !target.text.starts_with(['+', '-']) => (*target).clone(),
            _ => Word::UNKNOWN,
        };
        self.operand(&target);
        self.folders = self.folders.entering(&target);
    }

    fn find(&mut self, arguments: &[Word]) {
        let starts_command = |word: &Word| matches!(word.text.as_str(), "-exec" | "-execdir" | "-ok" | "-okdir");
        for tail in arguments.split(starts_command).skip(1) {
            let command = tail.split(|word| word.text == ";").next().unwrap_or_default();
            self.in_subshell(|walker| walker.nested(|walker| walker.run(&filled_in(command, "{}"))));
        }
        self.script.hides_paths |= arguments.iter().any(|word| starts_command(word) && word.text.ends_with("dir"));
    }

    /// Settings given before the subcommand can define an alias, or name a program to run.
    fn git(&mut self, arguments: &[Word]) {
        let mut rest = arguments.iter();
        while let Some(option) = rest.next().filter(|word| word.text.starts_with('-')) {
            let takes_value = ["-c", "-C", "--git-dir", "--work-tree", "--namespace"].contains(&option.text.as_str());
            let value = fold_case(if takes_value { rest.next().map_or("", |word| &word.text) } else { "" });
            let is_harmless = ["user.", "color.", "advice.", "commit.gpgsign="].iter().any(|it| value.starts_with(it));
            self.script.redefines_programs |= option.text == "-c" && !is_harmless;
            self.script.opaque |= option.text.starts_with("--config-env")
                || option.text.starts_with("--exec-path=")
                || (option.text == "-c" && (value.starts_with("alias.") || !value.contains('=')));
        }
    }

    fn guess(&mut self, arguments: &[Word]) {
        let may_be_program = |(_, word): &(usize, &Word)| word.literal().is_some_and(|it| !it.starts_with(['-', '.']));
        self.guessing = true;
        let mut starts = arguments.iter().enumerate().filter(may_be_program);
        for (start, _) in starts.by_ref().take(MAX_GUESSES) {
            self.in_subshell(|walker| walker.nested(|walker| walker.run(arguments.split_at(start).1)));
        }
        self.guessing = false;
        self.script.opaque |= starts.next().is_some();
    }

    /// Takes in `NAME=value`, or a bare name that a builtin sets.
    pub(super) fn assignment(&mut self, word: &Word) {
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        self.script.opaque |= word.is_computed() && !word.text.contains('=');
        self.variable(name.split(['+', '[']).next().unwrap_or(name));
        if !word.is_computed() {
            self.operand(&word.part(value));
        }
    }

    pub(super) fn variable(&mut self, name: &str) {
        self.script.moves_home |= name == "HOME";
        self.script.hides_paths |= name == "CDPATH";
        self.script.redefines_programs |= name == "HOME"
            || LOADER_VARIABLES.contains(&name)
            || LOADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || LOADER_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
    }
}

/// A file of commands is a program like any other. A pipe is not.
fn is_script_file(word: &Word) -> bool {
    let is_device = |path: &str| path.split('/').any(|segment| matches!(segment, "dev" | "proc" | "stdin" | "fd"));
    word.literal().is_some_and(|path| path != "-" && !is_device(path))
}

/// The command once something unknown has replaced each `mark`.
fn filled_in(command: &[Word], mark: &str) -> Vec<Word> {
    command.iter().map(|word| if word.text.contains(mark) { Word::UNKNOWN } else { word.clone() }).collect()
}
