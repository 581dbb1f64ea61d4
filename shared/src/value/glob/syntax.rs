//! Reads a glob into tokens.
//!
//! `globset` is not used, since its `?` and classes match one byte, so `é` would slip past a prohibition of `caf?`.

use std::str::Chars;

pub(super) const MAX_GLOB_BYTES: usize = 1024;
/// Each pair adds to the work for every character that is matched.
pub(super) const MAX_BRACES: usize = 16;

pub(super) enum Token {
    Star,
    Character(char),
    /// Any one character in these inclusive ranges or, if `negated`, outside them.
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
    Open,
    Or,
    Close,
}

/// Displays as advice to whoever wrote the glob.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum BadGlob {
    #[error("a glob may have {MAX_GLOB_BYTES} bytes and {MAX_BRACES} pairs of braces")]
    TooLarge,
    #[error("no `{{` comes before its `}}`; write `\\}}` for the character")]
    UnopenedBrace,
    #[error("close its `{{` with `}}`, or write `\\{{` for the character")]
    UnclosedBrace,
    #[error("close its `[` with `]`, or write `\\[` for the character")]
    UnclosedClass,
    #[error("a range goes upwards, as `[a-c]` does")]
    BackwardRange,
    #[error("it ends with `\\`; write `\\\\` for the character")]
    FinalBackslash,
}

/// The braces in the result are balanced.
pub(super) fn tokens(glob: &str) -> Result<Vec<Token>, BadGlob> {
    let (mut tokens, mut rest, mut open_braces) = (Vec::new(), glob.chars(), 0);
    while let Some(character) = rest.next() {
        tokens.push(match character {
            '*' => Token::Star,
            '?' => Token::Class { negated: true, ranges: Vec::new() },
            '[' => class(&mut rest)?,
            '{' => {
                open_braces += 1;
                Token::Open
            }
            ',' if open_braces > 0 => Token::Or,
            '}' if open_braces == 0 => return Err(BadGlob::UnopenedBrace),
            '}' => {
                open_braces -= 1;
                Token::Close
            }
            '\\' => Token::Character(rest.next().ok_or(BadGlob::FinalBackslash)?),
            _ => Token::Character(character),
        });
    }
    if open_braces > 0 { Err(BadGlob::UnclosedBrace) } else { Ok(tokens) }
}

/// Reads what follows a `[`. A `]` that comes first and a `-` at either end stand for themselves.
fn class(rest: &mut Chars) -> Result<Token, BadGlob> {
    let negated = rest.as_str().strip_prefix(['!', '^']);
    let text = negated.unwrap_or(rest.as_str());
    let end = text.match_indices(']').find(|(at, _)| *at > 0);
    let (inner, after) = text.split_at(end.ok_or(BadGlob::UnclosedClass)?.0);
    *rest = after.chars();
    rest.next();

    let members: Vec<char> = inner.chars().collect();
    let (mut members, mut ranges) = (members.as_slice(), Vec::new());
    loop {
        let range;
        (range, members) = match members {
            [low, '-', high, ..] if low > high => return Err(BadGlob::BackwardRange),
            [low, '-', high, others @ ..] => ((*low, *high), others),
            [one, others @ ..] => ((*one, *one), others),
            [] => return Ok(Token::Class { negated: negated.is_some(), ranges }),
        };
        ranges.push(range);
    }
}
