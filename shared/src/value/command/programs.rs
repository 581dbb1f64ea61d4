//! What is known about particular programs: those that run others, and those that open no file.

use super::variables::Content;
use super::walk::Walker;
use super::wrappers::Wrapper;
use super::{Form, Simple, Word, builtins};
use crate::matcher::fold_case;

const SYSTEM_FOLDERS: &[&str] =
    &["/bin/", "/usr/bin/", "/usr/local/bin/", "/sbin/", "/usr/sbin/", "/opt/homebrew/bin/"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "ksh", "zsh"];
/// These run text in ways that are not followed.
const OPAQUE: &[&str] = &["csh", "fish", "flock", "parallel", "pwsh", "runuser", "script", "su", "tcsh", "watch"];
/// Bash reads these as syntax in some places where the parser does not, such as after `! time`.
const RESERVED: &[&str] = &["!", "[[", "{", "case", "coproc", "for", "function", "if", "select", "until", "while"];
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
/// What may stand between a runner and the command.
const RUNNER_VERBS: &[&str] = &["exec", "run", "tool", "x"];
/// These open no file, so a variable among their words hides no path.
const OPEN_NOTHING: &[&str] = &[
    ":", "[", "basename", "dirname", "echo", "exit", "printf", "return", "seq", "sleep", "test", "tr", "true", "which",
];
const FIND_ACTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

const MAX_SIMPLE_COMMANDS: usize = 1024;
const MAX_GUESSES: usize = 48;

/// Only the shell can run a builtin.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Shell,
    Program,
}

pub(super) fn without_system_folder(program: &str) -> &str {
    let name = SYSTEM_FOLDERS.iter().find_map(|folder| program.strip_prefix(folder));
    name.filter(|name| !name.contains('/')).unwrap_or(program)
}

impl Walker {
    /// Takes in a simple command, and whatever that runs in turn.
    pub(super) fn run(&mut self, words: &[Word], caller: Caller) {
        let Some((first, arguments)) = words.split_first() else { return };
        if !self.take_words(words.len()) {
            return;
        }
        let Some(written) = first.literal().filter(|_| self.has_room_for_command()) else {
            self.script.opaque = true;
            return self.operands("", arguments);
        };
        self.script.opaque |= may_be_syntax(written);
        let program = without_system_folder(written);
        let transparent = match builtins::named(written).filter(|_| caller == Caller::Shell) {
            Some(read) => {
                read(self, written, arguments);
                false
            }
            None if written == "eval" && caller == Caller::Shell => self.evaluate(arguments),
            None => self.follow(program, arguments),
        };
        let needs_permission = !transparent && !self.is_guessing;
        self.script.commands.push(Simple { program: program.into(), arguments: arguments.to_vec(), needs_permission });
    }

    pub(super) fn has_room_for_command(&self) -> bool {
        self.script.commands.len() < MAX_SIMPLE_COMMANDS
    }

    /// Tells whether the program does nothing but run a command that has now been taken in.
    fn follow(&mut self, program: &str, arguments: &[Word]) -> bool {
        let name = &*fold_case(program.rsplit('/').next().unwrap_or(program));
        let first = arguments.first().and_then(Word::literal);
        match (name, Wrapper::named(name)) {
            ("command", _) if matches!(first, Some("-v" | "-V")) => return false,
            (_, Some(wrapper)) => return self.wrapper(name, wrapper, arguments) && name == program,
            _ if SHELLS.contains(&name) => return self.shell(name, arguments) && name == program,
            _ if OPEN_NOTHING.contains(&program) => {
                self.written_operands(arguments);
                return false;
            }
            ("find", _) => self.find(arguments),
            ("git", _) => self.git(arguments),
            _ if RUNNERS.contains(&name) && !self.is_guessing => self.guess(arguments),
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
        assignments.iter().for_each(|word| _ = self.assignment(word));
        let command = if name == "xargs" { with_input(own, command) } else { command.to_vec() };
        let caller =
            if matches!(name, "builtin" | "command" | "noglob" | "time") { Caller::Shell } else { Caller::Program };
        let before = self.folders.clone();
        self.nested(|walker| walker.run(&command, caller));
        self.folders.add(&before);
        wrapper.transparent && !command.is_empty()
    }

    fn shell(&mut self, name: &str, arguments: &[Word]) -> bool {
        let mut rest = arguments.iter().peekable();
        let (mut has_text, mut understood) = (false, true);
        while let Some(option) = rest.next_if(|word| word.text.starts_with(['-', '+'])) {
            match option.literal() {
                Some("--version" | "--help") if arguments.len() == 1 => return false,
                Some("--login" | "--norc" | "--noprofile" | "--posix") => {}
                Some("--") => break,
                Some(letters) if letters.len() > 1 && letters.chars().skip(1).all(|c| "celnouvx".contains(c)) => {
                    has_text |= letters.contains('c');
                    understood &= letters.matches('o').all(|_| rest.next().is_some_and(builtins::is_harmless_option));
                }
                _ => understood = false,
            }
        }
        match rest.next() {
            Some(text) if has_text => {
                let was_posix = std::mem::replace(&mut self.may_be_posix, matches!(name, "sh" | "dash" | "ash"));
                self.in_subshell(|walker| _ = walker.evaluate(std::slice::from_ref(text)));
                self.may_be_posix = was_posix;
            }
            Some(file) if is_script_file(file) => self.operand(file),
            // It reads its commands from a pipe.
            _ => understood = false,
        }
        self.operands("sh", &rest.cloned().collect::<Vec<_>>());
        self.script.opaque |= !understood;
        has_text
    }

    pub(super) fn evaluate(&mut self, words: &[Word]) -> bool {
        let words = words.iter().skip_while(|word| word.text == "--");
        // The value of `HOME` would be read as commands too.
        if words.clone().any(|word| word.tilde || word.text.contains("=~")) {
            self.variables.need("HOME", Content::Inherited);
        }
        match words.map(Word::literal).collect::<Option<Vec<_>>>() {
            Some(words) => self.text(&words.join(" ")),
            None => self.script.opaque = true,
        }
        true
    }

    fn find(&mut self, arguments: &[Word]) {
        let last_end = arguments.iter().rposition(|word| word.may_be(";") || word.may_be("+"));
        for (index, word) in arguments.iter().enumerate() {
            let rest = arguments.get(index + 1..).unwrap_or_default();
            if word.literal().is_some_and(|text| FIND_ACTIONS.contains(&text)) {
                let command = filled_in(up_to_terminator(rest), "{}");
                self.in_subshell(|walker| walker.nested(|walker| walker.run(&command, Caller::Program)));
                self.script.hides_paths |= word.text.ends_with("dir");
                if !self.take_words(0) {
                    return;
                }
                continue;
            }
            // A word that is not written out may be an action too.
            let precedes_command =
                last_end > Some(index + 1) && rest.first().is_some_and(|it| !it.text.starts_with('-'));
            let may_be_action = precedes_command && FIND_ACTIONS.iter().any(|action| word.may_be(action));
            if may_be_action || word.form == Form::Split {
                self.script.opaque |= may_be_action && !word.text.is_empty();
                self.need(word, Content::Plain);
            }
        }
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
        // The program is the first word that is no option, option's value or verb.
        let mut previous = "";
        for word in arguments.iter() {
            let is_value = previous.starts_with("--") && previous.len() > 2 && !previous.contains('=');
            previous = &word.text;
            if !(is_value || word.is_number || previous.starts_with('-') || RUNNER_VERBS.contains(&previous)) {
                self.script.opaque |= word.form != Form::Literal;
                break;
            }
        }
        let may_be_program =
            |(_, word): &(usize, &Word)| word.literal().is_some_and(|it| !it.starts_with('.') && !may_be_syntax(it));
        let mut starts = arguments.iter().enumerate().filter(may_be_program);
        for (start, _) in starts.by_ref().take(MAX_GUESSES) {
            self.guessing(|walker| walker.nested(|walker| walker.run(arguments.split_at(start).1, Caller::Program)));
        }
        self.script.opaque |= starts.next().is_some();
    }
}

/// A file of commands is a program like any other. A pipe is not.
pub(super) fn is_script_file(word: &Word) -> bool {
    let is_device = |path: &str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        path.starts_with("/dev/")
            || path.starts_with("/proc/")
            || matches!(name, "cmdline" | "environ" | "stderr" | "stdin" | "stdout")
            || name.bytes().all(|byte| byte.is_ascii_digit())
    };
    word.literal().is_some_and(|path| !path.starts_with('-') && !is_device(path))
}

/// Whether a shell may take this for something else than a program: an option of `time`, an assignment such as
/// `a[1 + 2]=x`, or zsh's `=git`.
fn may_be_syntax(program: &str) -> bool {
    let first_segment = program.split('/').next().unwrap_or(program);
    RESERVED.contains(&program) || program.starts_with('-') || (first_segment.contains(['=', '[']) && program != "[")
}

/// The command that `xargs` runs, given its own options.
fn with_input(options: &[Word], command: &[Word]) -> Vec<Word> {
    let mut from_option = options.iter().skip_while(|word| !word.text.starts_with("-I"));
    let Some(option) = from_option.next() else {
        return command.iter().cloned().chain(command.first().map(|_| Word::unknown())).collect();
    };
    let mark =
        if option.text.len() > 2 { Some(option.part(option.text.split_at(2).1)) } else { from_option.next().cloned() };
    // A later option can replace the mark, or have the input appended after all.
    let is_value = |[option, value]: &[Word; 2]| matches!(&*option.text, "-a" | "-d") && value.text.starts_with("-I");
    let is_overridden = |text: &str| from_option.clone().any(|word| word.text.starts_with(text));
    match mark
        .as_ref()
        .and_then(Word::literal)
        .filter(|_| !is_overridden("-I") && !options.array_windows().any(is_value))
    {
        Some(mark) => {
            let appends = ["-L", "-n", "--max-args"].into_iter().any(is_overridden);
            filled_in(command, mark).into_iter().chain(appends.then(Word::unknown)).collect()
        }
        None => vec![Word::unknown()],
    }
}

/// The command after an action of `find`.
fn up_to_terminator(words: &[Word]) -> &[Word] {
    let mut previous = None;
    let is_end = |word: &Word| {
        let before = previous.replace(word.literal() == Some("{}"));
        word.literal() == Some(";") || (word.literal() == Some("+") && before == Some(true))
    };
    words.split_at(words.iter().position(is_end).unwrap_or(words.len())).0
}

/// The command once something unknown has replaced each `mark`.
fn filled_in(command: &[Word], mark: &str) -> Vec<Word> {
    command.iter().map(|word| if word.text.contains(mark) { Word::unknown() } else { word.clone() }).collect()
}
