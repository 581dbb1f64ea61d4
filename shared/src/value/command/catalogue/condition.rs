//! The conditions of an entry, on the options, operands and variables that a command has.

use crate::Text;
use crate::value::command::word::in_name;

/// Fits any value that is not empty, unless it starts with a computed part.
const ANY_TEXT: &str = "?*";

/// It holds if all the terms of one alternative do. With no alternative, it never holds.
#[derive(Debug, Default)]
pub struct Condition(pub Vec<Vec<Term>>);

#[derive(Debug)]
pub enum Term {
    /// One of these options is in force. If there are `values`, its value fits one of those globs.
    Option {
        names: Vec<Text>,
        values: Vec<Text>,
    },
    Operand {
        position: Position,
        globs: Vec<Text>,
    },
    /// An operand follows `--`.
    Dashes,
    /// The line has given one of these variables a value that fits one of the globs.
    Variable {
        names: Vec<Text>,
        globs: Vec<Text>,
    },
    /// An operand comes from a command that `lists` all things of a kind.
    Listed,
    /// One option's value is `query=DOCUMENT`, and that runs no GraphQL mutations but these.
    Mutations(Vec<Text>),
}

#[derive(Clone, Copy, Debug)]
pub enum Position {
    Any,
    /// From 0.
    At(usize),
    Last,
}

impl Term {
    pub(super) fn read(text: &str) -> Result<Self, String> {
        let list = |text: &str| text.split('|').map(Text::from).collect::<Vec<_>>();
        if text == "--" {
            return Ok(Self::Dashes);
        }
        if text == "$()" {
            return Ok(Self::Listed);
        }
        if let Some(names) = text.strip_prefix("mutations=") {
            return Ok(Self::Mutations(list(names)));
        }
        if text.starts_with('$') {
            let (names, globs) = text.split_once('=').unwrap_or((text, ANY_TEXT));
            let names = names.split('|').map(|name| match name.strip_prefix('$') {
                Some(name) if !name.is_empty() && name.chars().all(in_name) => Ok(Text::from(name)),
                _ => Err(format!("`{name}` in `{text}` is no variable; write `$NAME`")),
            });
            return Ok(Self::Variable { names: names.collect::<Result<_, _>>()?, globs: list(globs) });
        }
        if text.starts_with('-') {
            let (names, values) =
                text.split_once('=').map_or((text, Vec::new()), |(names, values)| (names, list(values)));
            return match names.split('|').find(|name| !name.starts_with('-')) {
                Some(name) => Err(format!("`{name}` in `{text}` is no option; write alternatives as a list")),
                None => Ok(Self::Option { names: list(names), values }),
            };
        }
        let (position, globs) = match text.split_once('=') {
            Some(("last", globs)) => (Position::Last, globs),
            Some((number, globs)) if let Ok(number) = number.parse::<usize>() => {
                (Position::At(number.checked_sub(1).ok_or("operands are counted from 1")?), globs)
            }
            _ => (Position::Any, text),
        };
        Ok(Self::Operand { position, globs: list(globs) })
    }
}

/// Whether the text fits a glob of `*` and `?`, in either case. A `?` is one ASCII character, and so never a
/// computed part. Nothing is compiled, since most globs are tried once.
pub fn fits(glob: &str, text: &str) -> bool {
    let (mut glob, mut text) = (glob.as_bytes(), text.as_bytes());
    let is_same = |wanted: &u8, next: &u8| (*wanted == b'?' && next.is_ascii()) || wanted.eq_ignore_ascii_case(next);
    let mut after_star: Option<(&[u8], &[u8])> = None;
    loop {
        match (glob, text, after_star) {
            ([b'*'], ..) | ([], [], _) => return true,
            ([b'*', rest @ ..], ..) => (glob, after_star) = (rest, Some((rest, text))),
            ([wanted, rest @ ..], [next, after @ ..], _) if is_same(wanted, next) => {
                (glob, text) = (rest, after);
            }
            (_, _, Some((rest, [_, after @ ..]))) => (glob, text, after_star) = (rest, after, Some((rest, after))),
            _ => return false,
        }
    }
}
