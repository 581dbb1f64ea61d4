//! What a builtin or a program makes of its words: the commands that it runs in turn, and the paths that it names.

mod builtins;
mod paths;
mod wrappers;

pub(super) use self::builtins::DECLARERS;
use self::wrappers::{Wrapper, filled_in, up_to_terminator, with_input};
use super::assignments;
use super::script::SimpleCommand;
use super::shell::{Shell, VariableContent};
use super::word::{Form, Word};
use crate::value::folding::fold_case;

const SYSTEM_FOLDERS: &[&str] =
    &["/bin/", "/usr/bin/", "/usr/local/bin/", "/sbin/", "/usr/sbin/", "/opt/homebrew/bin/"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "ksh", "zsh"];
/// These run text in ways that are not followed.
const UNREADABLE: &[&str] = &["csh", "fish", "flock", "parallel", "pwsh", "runuser", "script", "su", "tcsh", "watch"];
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
/// Of those that come before the subcommand.
const GIT_OPTIONS_WITH_VALUE: &[&str] =
    &["-c", "-C", "--attr-source", "--git-dir", "--namespace", "--shallow-file", "--super-prefix", "--work-tree"];
const FIND_ACTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

/// How many of a runner's arguments are tried as the program.
const MAX_GUESSES: usize = 48;

/// Only the shell can run a builtin.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Caller {
    Shell,
    Program,
}

/// Takes in a simple command, and whatever that runs in turn.
pub(super) fn run(shell: &mut Shell, words: &[Word], caller: Caller) {
    let Some((first, arguments)) = words.split_first() else { return };
    if !shell.take_words(words.len()) {
        return;
    }
    let Some(written) = first.literal().filter(|_| shell.has_room_for_command()) else {
        shell.script.unreadable = true;
        return paths::note_operands(shell, "", arguments);
    };
    shell.script.unreadable |= may_be_syntax(written);
    let program = without_system_folder(written);
    let transparent = match builtins::named(written).filter(|_| caller == Caller::Shell) {
        Some(read) => {
            read(shell, written, arguments);
            false
        }
        None if written == "eval" && caller == Caller::Shell => {
            builtins::evaluate(shell, arguments);
            true
        }
        None => follow(shell, program, arguments),
    };
    let needs_permission = !transparent && !shell.is_guessing();
    complete(shell, program, arguments, needs_permission);
}

/// Takes in a command of a line that could not be parsed. `start` is the place of its program among the words.
pub(super) fn run_unparsed(shell: &mut Shell, words: &[Word], start: Option<usize>) {
    paths::note_operands(shell, "", words);
    if let Some((program, arguments)) = start.and_then(|start| words.get(start..)?.split_first()) {
        complete(shell, without_system_folder(&program.text), arguments, false);
    }
}

/// Every simple command of a script passes through here, once its words are expanded and what it runs is taken in.
fn complete(shell: &mut Shell, program: &str, arguments: &[Word], needs_permission: bool) {
    shell.script.commands.push(SimpleCommand {
        program: program.into(),
        arguments: arguments.to_vec(),
        needs_permission,
    });
}

/// Tells whether the program does nothing but run a command that has now been taken in.
fn follow(shell: &mut Shell, program: &str, arguments: &[Word]) -> bool {
    let name = &*fold_case(program.rsplit('/').next().unwrap_or(program));
    let first = arguments.first().and_then(Word::literal);
    match (name, Wrapper::named(name)) {
        ("command", _) if matches!(first, Some("-v" | "-V")) => return false,
        (_, Some(wrapper)) => return run_wrapped(shell, name, wrapper, arguments) && name == program,
        _ if SHELLS.contains(&name) => return start_shell(shell, name, arguments) && name == program,
        _ if OPEN_NOTHING.contains(&program) => {
            shell.written_operands(arguments);
            return false;
        }
        ("find", _) => find(shell, arguments),
        ("git", _) => git(shell, arguments),
        _ if RUNNERS.contains(&name) && !shell.is_guessing() => guess(shell, arguments),
        _ => shell.script.unreadable |= UNREADABLE.contains(&name),
    }
    paths::note_operands(shell, name, arguments);
    paths::note_hidden_files(shell, name, arguments);
    false
}

/// Tells whether the wrapper needs no permission of its own.
fn run_wrapped(shell: &mut Shell, name: &str, wrapper: &Wrapper, arguments: &[Word]) -> bool {
    let Some((own, command)) = wrapper.split(arguments) else {
        shell.script.unreadable = true;
        paths::note_operands(shell, name, arguments);
        return false;
    };
    paths::note_operands(shell, name, own);
    let is_assignment = |word: &&Word| matches!(name, "env" | "sudo" | "time") && word.text.contains('=');
    let (settings, command) = command.split_at(command.iter().take_while(is_assignment).count());
    settings.iter().for_each(|word| _ = assignments::by_program(shell, word));
    let command = if name == "xargs" { with_input(own, command) } else { command.to_vec() };
    let caller =
        if matches!(name, "builtin" | "command" | "noglob" | "time") { Caller::Shell } else { Caller::Program };
    let before = shell.folders.clone();
    shell.nested(|shell| run(shell, &command, caller));
    shell.folders.add(&before);
    wrapper.transparent && !command.is_empty()
}

/// Tells whether a shell, as in `bash -c`, does nothing but run a text that has now been taken in.
fn start_shell(shell: &mut Shell, name: &str, arguments: &[Word]) -> bool {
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
            let was_posix = std::mem::replace(&mut shell.may_be_posix, matches!(name, "sh" | "dash" | "ash"));
            shell.in_subshell(|shell| builtins::evaluate(shell, std::slice::from_ref(text)));
            shell.may_be_posix = was_posix;
        }
        Some(file) if file.is_script_file() => shell.operand(file),
        // It reads its commands from a pipe.
        _ => understood = false,
    }
    paths::note_operands(shell, "sh", &rest.cloned().collect::<Vec<_>>());
    shell.script.unreadable |= !understood;
    has_text
}

/// Takes in the commands of `-exec` and the like.
fn find(shell: &mut Shell, arguments: &[Word]) {
    let last_end = arguments.iter().rposition(|word| word.may_be(";") || word.may_be("+"));
    for (index, word) in arguments.iter().enumerate() {
        let rest = arguments.get(index + 1..).unwrap_or_default();
        if word.literal().is_some_and(|text| FIND_ACTIONS.contains(&text)) {
            let command = filled_in(up_to_terminator(rest), "{}");
            shell.in_subshell(|shell| shell.nested(|shell| run(shell, &command, Caller::Program)));
            shell.script.hides_paths |= word.text.ends_with("dir");
            if !shell.has_room_for_words() {
                return;
            }
            continue;
        }
        // A word that is not written out may be an action too.
        let precedes_command = last_end > Some(index + 1) && rest.first().is_some_and(|it| !it.text.starts_with('-'));
        let may_be_action = precedes_command && FIND_ACTIONS.iter().any(|action| word.may_be(action));
        if may_be_action || word.form == Form::Split {
            shell.script.unreadable |= may_be_action && !word.text.is_empty();
            shell.need(word, VariableContent::Plain);
        }
    }
}

/// Settings given before the subcommand can define an alias, or name a program to run.
fn git(shell: &mut Shell, arguments: &[Word]) {
    let mut rest = arguments.iter();
    while let Some(option) = rest.next().filter(|word| word.text.starts_with('-')) {
        let takes_value = GIT_OPTIONS_WITH_VALUE.contains(&option.text.as_str());
        let value = fold_case(if takes_value { rest.next().map_or("", |word| &word.text) } else { "" });
        let is_harmless = ["user.", "color.", "advice.", "commit.gpgsign="].iter().any(|it| value.starts_with(it));
        shell.script.redefines_programs |= option.text == "-c" && !is_harmless;
        shell.script.unreadable |= option.text.starts_with("--config-env")
            || option.text.starts_with("--exec-path=")
            || (option.text == "-c" && (value.starts_with("alias.") || !value.contains('=')));
    }
}

/// Tries each of a runner's arguments as the start of a command.
fn guess(shell: &mut Shell, arguments: &[Word]) {
    // The program is the first word that is no option, option's value or verb.
    let mut previous = "";
    for word in arguments.iter() {
        let is_value = previous.starts_with("--") && previous.len() > 2 && !previous.contains('=');
        previous = &word.text;
        if !(is_value || word.is_number || previous.starts_with('-') || RUNNER_VERBS.contains(&previous)) {
            shell.script.unreadable |= word.form != Form::Literal;
            break;
        }
    }
    let may_be_program =
        |(_, word): &(usize, &Word)| word.literal().is_some_and(|it| !it.starts_with('.') && !may_be_syntax(it));
    let mut starts = arguments.iter().enumerate().filter(may_be_program);
    for (start, _) in starts.by_ref().take(MAX_GUESSES) {
        shell.guessing(|shell| shell.nested(|shell| run(shell, arguments.split_at(start).1, Caller::Program)));
    }
    shell.script.unreadable |= starts.next().is_some();
}

pub(super) fn without_system_folder(program: &str) -> &str {
    let name = SYSTEM_FOLDERS.iter().find_map(|folder| program.strip_prefix(folder));
    name.filter(|name| !name.contains('/')).unwrap_or(program)
}

/// Whether a shell may take this for something else than a program: an option of `time`, an assignment such as
/// `a[1 + 2]=x`, or zsh's `=git`.
fn may_be_syntax(program: &str) -> bool {
    let first_segment = program.split('/').next().unwrap_or(program);
    RESERVED.contains(&program) || program.starts_with('-') || (first_segment.contains(['=', '[']) && program != "[")
}
