//! Command patterns. Each has a strict reading, which can permit, and a loose one, which can only prohibit.

mod words;

use self::words::LooseWord;
use super::{Context, Glob, Matcher, Truth, fold_case, path};
use crate::Text;
use crate::value::{Command, Form, Path, Simple, Value, pattern_words};

#[derive(Debug)]
pub(super) struct CommandPattern {
    program: Glob,
    base_name: Glob,
    words: Box<[Glob]>,
    loose_words: Vec<LooseWord>,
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
            patterns.iter().any(|pattern| {
                pattern.base_name.matches(&base_name)
                    && LooseWord::occur_in(&pattern.loose_words, &base_name, &simple.arguments)
            })
        })
    })
}

/// As `judge_written_paths`, but what the command computes, or finds in a folder, may match too.
pub(super) fn judge_paths(matcher: &Matcher, command: &Command, recursive: bool, context: &Context) -> Truth {
    let finds_match = || {
        let found: Vec<&Path> = command.swept().iter().collect();
        judge_each(matcher, &found, recursive, context).into_iter().any(|answer| answer != Truth::No)
    };
    match judge_written_paths(matcher, command, recursive, context) {
        Truth::No if command.script().hides_paths || finds_match() => Truth::Unknown,
        written => written,
    }
}

/// Whether any operand or redirection matches, as a path.
pub(super) fn judge_written_paths(matcher: &Matcher, command: &Command, recursive: bool, context: &Context) -> Truth {
    let paths: Vec<&Path> = command.operands().iter().flatten().collect();
    let answers = judge_each(matcher, &paths, recursive, context);
    let mut rest = answers.as_slice();
    let operands =
        command.operands().iter().filter_map(|paths| Truth::agreed(rest.split_off(..paths.len())?.iter().copied()));
    Truth::any(operands.chain(command.may_run_anything().then_some(Truth::Unknown)))
}

/// As `Matcher::judge` on each path, but a folder that many of them share is matched once.
fn judge_each(matcher: &Matcher, paths: &[&Path], recursive: bool, context: &Context) -> Vec<Truth> {
    match matcher {
        _ if paths.is_empty() => Vec::new(),
        Matcher::Patterns(patterns) if let Ok(patterns) = patterns.paths() => {
            path::judge_each(patterns, paths, recursive, &context.place)
        }
        Matcher::Set(_, inner) => judge_each(inner, paths, recursive, context),
        Matcher::Not(inner) => judge_each(inner, paths, recursive, context).into_iter().map(|answer| !answer).collect(),
        _ => paths.iter().map(|path| matcher.judge(&Value::Path((*path).clone()), recursive, context)).collect(),
    }
}

impl CommandPattern {
    pub fn new(text: &str) -> Result<Self, String> {
        let words = pattern_words(text).unwrap_or_default();
        let Some((program, words)) = words.split_first() else {
            return Err("write a program and its first words, with no pipe, redirection, braces or variable".into());
        };
        let globs: Box<[Glob]> = words.iter().map(|word| Glob::new(word)).collect::<Result<_, _>>()?;
        let loose_words = LooseWord::compile(words, &globs)?;
        // `[` is a program.
        let glob = |text: &str| if text == "[" { Ok(Glob::Literal(text.into())) } else { Glob::new(text) };
        let (whole, base) = (glob(program)?, base_name(program));
        let base_name = if base == *program { whole.clone() } else { glob(&base)? };
        Ok(Self { program: whole, base_name, words: globs, loose_words })
    }

    fn begins(&self, simple: &Simple) -> bool {
        // A glob such as `scripts/*` must not be left through `..`.
        let fits = |glob: &Glob, text: &str| {
            glob.matches(text) && (matches!(glob, Glob::Literal(_)) || text.split('/').all(|segment| segment != ".."))
        };
        let mut arguments = simple.arguments.iter();
        fits(&self.program, &simple.program)
            && self
                .words
                .iter()
                .all(|glob| arguments.next().is_some_and(|word| word.form == Form::Literal && fits(glob, &word.text)))
    }
}

/// In one case, since some file systems find `GIT` too.
fn base_name(program: &str) -> Text {
    fold_case(program.rsplit('/').next().unwrap_or(program)).into()
}
