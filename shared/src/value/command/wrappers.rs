//! Programs whose arguments are another command.

use super::{Form, Word};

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

fn is_one_number(word: &Word) -> bool {
    word.is_number && word.form == Form::Computed
}
