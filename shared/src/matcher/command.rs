//! Command patterns. Each has a strict reading, which can permit, and a loose one, which can only prohibit.

use super::{Context, Glob, Matcher, Truth, fold_case, is_glob, may_expand_to, may_overlap};
use crate::Text;
use crate::value::{Command, Form, Path, Simple, Value, Word, pattern_words};

/// Longer runs of letters after one dash are options in their own right, such as `-name`.
const MAX_BUNDLED_FLAGS: usize = 4;

#[derive(Debug)]
pub(super) struct CommandPattern {
    program: Glob,
    base_name: Glob,
    words: Vec<(Text, Glob)>,
}

pub(super) fn judge(patterns: &[CommandPattern], command: &Command) -> Truth {
    let script = command.script();
    if command.may_run_anything() && !patterns.is_empty() {
        return Truth::Unknown;
    }
    let mut needing = script.commands.iter().filter(|simple| simple.needs_permission).peekable();
    let permitted = !script.redefines_programs
        && needing.peek().is_some()
        && needing.all(|simple| patterns.iter().any(|pattern| pattern.begins(simple)));
    Truth::by_readings(permitted, || {
        script.commands.iter().any(|simple| {
            let base_name = base_name(&simple.program);
            patterns.iter().any(|pattern| pattern.base_name.matches(&base_name) && pattern.occurs_in(&simple.arguments))
        })
    })
}

/// As `judge_written_paths`, but what the command computes, or finds in a folder, may match too.
pub(super) fn judge_paths(matcher: &Matcher, command: &Command, recursive: bool, context: &Context) -> Truth {
    let may_match = |path: &Path| matcher.judge(&Value::Path(path.clone()), recursive, context) != Truth::No;
    match judge_written_paths(matcher, command, recursive, context) {
        Truth::No if command.script().hides_paths || command.swept().iter().any(may_match) => Truth::Unknown,
        written => written,
    }
}

/// Whether any operand or redirection matches, as a path.
pub(super) fn judge_written_paths(matcher: &Matcher, command: &Command, recursive: bool, context: &Context) -> Truth {
    let operands = command.operands().iter().filter_map(|paths| {
        Truth::agreed(paths.iter().map(|path| matcher.judge(&Value::Path(path.clone()), recursive, context)))
    });
    Truth::any(operands.chain(command.may_run_anything().then_some(Truth::Unknown)))
}

impl CommandPattern {
    pub fn new(text: &str) -> Result<Self, String> {
        let words = pattern_words(text).unwrap_or_default();
        let Some((program, words)) = words.split_first() else {
            return Err("write a program and its first words, with no pipe, redirection, braces or variable".into());
        };
        let words = words.iter().map(|word| Ok((word.clone(), Glob::new(word)?))).collect::<Result<_, String>>()?;
        // `[` is a program.
        let glob = |text: &str| if text == "[" { Ok(Glob::Literal(text.into())) } else { Glob::new(text) };
        Ok(Self { program: glob(program)?, base_name: glob(&base_name(program))?, words })
    }

    fn begins(&self, simple: &Simple) -> bool {
        // A glob such as `scripts/*` must not be left through `..`.
        let fits = |glob: &Glob, text: &str| {
            glob.matches(text) && (matches!(glob, Glob::Literal(_)) || text.split('/').all(|segment| segment != ".."))
        };
        let mut arguments = simple.arguments.iter();
        fits(&self.program, &simple.program)
            && self.words.iter().all(|(_, glob)| {
                arguments.next().is_some_and(|word| word.form == Form::Literal && fits(glob, &word.text))
            })
    }

    fn occurs_in(&self, arguments: &[Word]) -> bool {
        let has_flag = |flag| arguments.iter().filter_map(|word| flags(&word.text)).any(|flags| flags.contains(flag));
        let mut rest = arguments.iter();
        for (text, glob) in &self.words {
            // `-rf` is also written `-fr`, `-r -f` and `-rvf`.
            if flags(text).is_some_and(|flags| flags.chars().all(has_flag)) {
                continue;
            }
            match rest.find(|word| may_be(word, text, glob)) {
                Some(word) if matches!(word.form, Form::Split | Form::Glob) => return true,
                Some(_) => {}
                None => return false,
            }
        }
        true
    }
}

fn may_be(word: &Word, text: &str, glob: &Glob) -> bool {
    match word.form {
        Form::Literal => {
            let option = word.text.split_once('=').filter(|_| text.starts_with("--"));
            glob.matches(&word.text) || option.is_some_and(|(option, _)| glob.matches(option))
        }
        Form::Glob if is_glob(text) => may_overlap(&word.text, text),
        Form::Glob => may_expand_to(&word.text, text),
        Form::Computed if word.is_number => {
            text.contains(|c: char| c.is_ascii_digit() || "*?[".contains(c))
                || word.text.split('=').next().is_some_and(|option| glob.matches(option))
        }
        Form::Computed => is_glob(text) || text.starts_with(word.text.as_str()) || word.text.starts_with(text),
        Form::Split => true,
    }
}

fn flags(word: &str) -> Option<&str> {
    let letters = word.strip_prefix('-').filter(|letters| (1..=MAX_BUNDLED_FLAGS).contains(&letters.len()));
    letters.filter(|letters| letters.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// In one case, since some file systems find `GIT` too.
fn base_name(program: &str) -> Text {
    fold_case(program.rsplit('/').next().unwrap_or(program)).into()
}
