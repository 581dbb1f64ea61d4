//! The one door to the shell parser. It recurses and backtracks, so nothing reaches it unmeasured.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::{ParserOptions, Token};

const MAX_COMMAND_BYTES: usize = 128 << 10;
/// Counted, since their nesting cannot be known before the text is parsed.
const MAX_EXPANSIONS: usize = 128;
const MAX_TOKENS: usize = 4096;
const MAX_COMPOUNDS: usize = 48;
/// Each level of these can double the parser's work.
const MAX_PARENTHESIS_DEPTH: usize = 5;
const MAX_CASES: usize = 4;

pub(super) fn parse(text: &str) -> Option<Program> {
    let tokens = tokens(text).filter(|tokens| is_shallow(tokens)).and_then(keep_subshells)?;
    catch_unwind(|| brush_parser::parse_tokens(&tokens, &options()).ok()).ok()?
}

/// The words, still quoted, of a text that has no operator.
pub(super) fn plain_words(text: &str) -> Option<Vec<String>> {
    let word = |token| match token {
        Token::Word(word, _) => Some(word),
        Token::Operator(..) => None,
    };
    let mut tokens = tokens(text.trim())?;
    while tokens.pop_if(|token| token.to_str() == "\n").is_some() {}
    tokens.into_iter().map(word).collect()
}

fn options() -> ParserOptions {
    ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() }
}

fn tokens(text: &str) -> Option<Vec<Token>> {
    if text.len() > MAX_COMMAND_BYTES {
        return None;
    }
    // A line continuation may stand between the `$` and its bracket.
    let openings = text.as_bytes().array_windows().filter(|pair| matches!(pair, [b'$', b'(' | b'{' | b'[' | b'\\']));
    if openings.count() > MAX_EXPANSIONS {
        return None;
    }
    // The tokenizer allocates without end if the text stops on the line of a `<<''`. A backslash may take one of these
    // line breaks, and the second counts only once a third follows.
    let text = format!("{text}\n\n\n");
    // It also asserts on some malformed input.
    catch_unwind(|| brush_parser::uncached_tokenize_str(&text, &options().tokenizer_options()).ok()).ok()?
}

/// The parser takes `( (…) )` for arithmetic and so misses the commands in it, unless a line break parts the two.
/// `((…))` is arithmetic to bash and commands to dash, so it has no one reading.
fn keep_subshells(tokens: Vec<Token>) -> Option<Vec<Token>> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    for token in tokens {
        match kept.as_slice() {
            [.., keyword, last] if keyword.to_str() == "for" && is_opening(last) && is_opening(&token) => {}
            [.., last] if is_opening(last) && is_opening(&token) => {
                if last.location().start.index + 1 == token.location().start.index {
                    return None;
                }
                kept.push(Token::Operator("\n".into(), token.location().clone()));
            }
            _ => {}
        }
        kept.push(token);
    }
    Some(kept)
}

fn is_opening(token: &Token) -> bool {
    token.to_str() == "("
}

fn is_shallow(tokens: &[Token]) -> bool {
    let count = |words: &[&str]| tokens.iter().filter(|token| words.contains(&token.to_str())).count();
    let mut depths = tokens.iter().scan(0_usize, |depth, token| {
        *depth = match token.to_str() {
            "(" => *depth + 1,
            ")" => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    tokens.len() <= MAX_TOKENS
        && depths.all(|depth| depth <= MAX_PARENTHESIS_DEPTH)
        && count(&["case", "coproc"]) <= MAX_CASES
        && count(&["(", "{", "!", "if", "for", "while", "until"]) <= MAX_COMPOUNDS
}
