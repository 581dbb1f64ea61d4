//! Programs whose arguments are another command.

use crate::value::command::word::{Form, Word};

pub(super) struct Wrapper {
    name: &'static str,
    /// Options that stand alone, and those that take a value. Any other is not understood.
    flags: &'static str,
    options: &'static str,
    /// How many arguments come between the options and the command.
    leading: usize,
    /// It gives the command nothing that it would not have anyway, so it needs no permission of its own.
    pub transparent: bool,
}

const fn transparent(name: &'static str, flags: &'static str, options: &'static str) -> Wrapper {
    Wrapper { name, flags, options, leading: 0, transparent: true }
}

const fn privileged(name: &'static str, flags: &'static str, options: &'static str) -> Wrapper {
    Wrapper { name, flags, options, leading: 0, transparent: false }
}

const WRAPPERS: &[Wrapper] = &[
    transparent("builtin", "", ""),
    transparent("busybox", "", ""),
    transparent("command", "-p", ""),
    transparent("env", "- -i -0 -v --ignore-environment", "-u --unset"),
    transparent("exec", "-c -l", ""),
    transparent("ionice", "-t", "-c -n --class --classdata"),
    transparent("nice", "", "-n --adjustment"),
    transparent("noglob", "", ""),
    transparent("nohup", "", ""),
    transparent("setsid", "-c -f -w --fork --wait", ""),
    transparent("stdbuf", "", "-i -o -e --input --output --error"),
    transparent("time", "-p -v -l --verbose", "-f --format"),
    Wrapper {
        leading: 1,
        ..transparent("timeout", "-v --foreground --preserve-status", "-k -s --kill-after --signal")
    },
    privileged("doas", "-n", "-u"),
    privileged("sudo", "-E -H -n -S -b -k --preserve-env --non-interactive", "-u -g --user --group"),
    privileged("xargs", "-0 -r -t -x --null --no-run-if-empty", "-a -d -n -I -L -P --max-args --max-procs"),
];

impl Wrapper {
    pub fn named(name: &str) -> Option<&'static Self> {
        WRAPPERS.iter().find(|wrapper| wrapper.name == name)
    }

    /// Divides the arguments into the wrapper's own and the command, or gives `None` if they are not understood.
    pub fn split<'a>(&self, arguments: &'a [Word]) -> Option<(&'a [Word], &'a [Word])> {
        let mut own = 0;
        while let Some(word) = arguments.get(own).filter(|word| word.text.starts_with('-')) {
            let text = word.literal().or(word.is_number.then_some(word.text.as_str()))?;
            own += 1;
            if text == "--" {
                break;
            }
            if self.flags.split(' ').all(|flag| flag != text) {
                let attached = self.options.split_whitespace().find_map(|option| {
                    let rest = text.strip_prefix(option)?;
                    (option.len() == 2 || rest.is_empty() || rest.starts_with('=')).then_some(rest)
                });
                own += usize::from(attached?.is_empty() && !word.is_number);
            }
        }
        let (own, command) = arguments.split_at((own + self.leading).min(arguments.len()));
        own.iter().all(|word| is_one_number(word) || word.literal().is_some()).then_some((own, command))
    }
}

/// The command that `xargs` runs, given its own options.
pub(super) fn with_input(options: &[Word], command: &[Word]) -> Vec<Word> {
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
pub(super) fn up_to_terminator(words: &[Word]) -> &[Word] {
    let mut previous = None;
    let is_end = |word: &Word| {
        let before = previous.replace(word.literal() == Some("{}"));
        word.literal() == Some(";") || (word.literal() == Some("+") && before == Some(true))
    };
    words.split_at(words.iter().position(is_end).unwrap_or(words.len())).0
}

/// The command once something unknown has replaced each `mark`.
pub(super) fn filled_in(command: &[Word], mark: &str) -> Vec<Word> {
    command.iter().map(|word| if word.text.contains(mark) { Word::unknown() } else { word.clone() }).collect()
}

fn is_one_number(word: &Word) -> bool {
    word.is_number && word.form == Form::Computed
}
