//! `command`: a shell command line, as `value::command` reads it.
//!
//! A pattern is a program and its first words. It has a strict reading, which can permit, and a loose one, which can
//! only prohibit.

mod words;

use self::words::LooseWord;
use super::definition::{BadPattern, Holds, PartKey, Properties, Separator, TypeDefinition, ValueUse, string};
use super::path::PathType;
use crate::Text;
use crate::json::Json;
use crate::value::command::{Command, Form, Programs, SimpleCommand, pattern_words};
use crate::value::deed::{Deed, DeedKind};
use crate::value::folding::fold_case;
use crate::value::glob::Glob;
use crate::value::path::Path;
use crate::value::place::{Place, Protected};
use crate::value::truth::Truth;

/// Each command of a list is parsed.
const MAX_COMMANDS: usize = 64;

const PATH: PartKey = PartKey { name: "path", description: "A command that names a matching path." };
const WRITTEN_PATH: PartKey = PartKey {
    name: "written_path",
    description: "As `path`, leaving out what the command computes or finds in a folder.",
};

pub(crate) struct CommandType;

impl TypeDefinition for CommandType {
    const PROPERTIES: Properties = Properties {
        max_items: MAX_COMMANDS,
        names_files: true,
        may_be_unreadable: true,
        ..Properties::named("command")
    };

    type Value = Command;
    type Patterns = Vec<CommandPattern>;

    fn read(json: &Json, place: &Place) -> Result<Command, &'static str> {
        Command::read(string(json)?, place)
    }

    fn identity(command: &Command) -> Text {
        command.identity()
    }

    fn add_pattern(patterns: &mut Self::Patterns, pattern: &str) -> Result<(), BadPattern> {
        patterns.push(CommandPattern::new(pattern)?);
        Ok(())
    }

    fn judge(patterns: &Self::Patterns, command: &Command, _: ValueUse) -> Truth {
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

    fn judged_bytes(command: &Command) -> usize {
        let paths = command.operands().iter().flatten().chain(command.hidden_files());
        command.as_str().len() + paths.map(Path::judged_bytes).sum::<usize>()
    }

    fn reaches(command: &Command, protected: &Protected, recursive: bool) -> bool {
        command.reaches(protected, recursive)
    }

    fn is_unresolved(command: &Command) -> bool {
        command.operands().iter().flatten().any(Path::is_unresolved)
    }

    fn deeds(command: &Command, _: DeedKind, programs: &Programs) -> Vec<Deed> {
        command.deeds(programs).to_vec()
    }

    fn may_do(_: DeedKind, _: DeedKind) -> bool {
        true
    }

    fn readable_part(command: Command) -> Command {
        command.readable_part()
    }

    fn needs_a_person(command: &Command) -> bool {
        command.needs_a_person()
    }

    /// As in `rm,mv` and `git push,git pull`.
    fn ends_pattern(Separator { before, text, after, first_word }: &Separator) -> bool {
        *text == "," && (before == first_word || after == first_word)
    }
}

impl Holds<PathType> for CommandType {
    const KEYS: &[PartKey] = &[PATH, WRITTEN_PATH];

    /// Whether any operand or redirection matches. For `path`, so may what the command computes or finds in a folder.
    fn judge_parts(command: &Command, key: &str, judge_each: impl Fn(&[&Path]) -> Vec<Truth>) -> Truth {
        let finds_match = || {
            let found: Vec<&Path> = command.hidden_files().iter().collect();
            judge_each(&found).into_iter().any(|answer| answer != Truth::No)
        };
        match judge_operands(command, &judge_each) {
            Truth::No if key == PATH.name && (command.script().hides_paths || finds_match()) => Truth::Unknown,
            written => written,
        }
    }
}

/// An operand names a path from each folder that the shell may be in, and their answers must agree.
fn judge_operands(command: &Command, judge_each: impl Fn(&[&Path]) -> Vec<Truth>) -> Truth {
    let paths: Vec<&Path> = command.operands().iter().flatten().collect();
    let answers = judge_each(&paths);
    let mut rest = answers.as_slice();
    let operands =
        command.operands().iter().filter_map(|paths| Truth::agreed(rest.split_off(..paths.len())?.iter().copied()));
    Truth::any(operands.chain(command.may_run_anything().then_some(Truth::Unknown)))
}

#[derive(Debug)]
pub(crate) struct CommandPattern {
    program: Glob,
    base_name: Glob,
    words: Box<[Glob]>,
    loose_words: Vec<LooseWord>,
}

impl CommandPattern {
    fn new(text: &str) -> Result<Self, BadPattern> {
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

    fn begins(&self, simple: &SimpleCommand) -> bool {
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
