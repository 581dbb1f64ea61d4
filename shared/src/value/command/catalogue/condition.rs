//! The conditions of an entry, on the options and operands that a command has.

use crate::Text;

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
