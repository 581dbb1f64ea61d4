//! Corrects the parser's tokens where they differ from bash's, or refuses them.

use brush_parser::Token;

pub(super) fn as_bash_reads(text: &str, mut tokens: Vec<Token>) -> Option<Vec<Token>> {
    // Tokens give their places in characters.
    let source: Vec<char> = text.chars().collect();
    restore_expansions(&source, &mut tokens)?;
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    // Of the parentheses in `for ((…))`.
    let mut header_depth = 0_usize;
    for token in tokens {
        let after = source.get(end(&token)..).unwrap_or_default();
        match (kept.as_slice(), &token) {
            ([.., keyword], _) if header_depth == 0 && keyword.to_str() == "for" && is_opening(&token) => {
                header_depth = 1
            }
            (_, Token::Operator(operator, _)) if header_depth > 0 => match operator.as_str() {
                "(" => header_depth += 1,
                ")" => header_depth -= 1,
                // Neither a comment nor a here-document starts in arithmetic.
                "\n" | "<<" | "<<-" => return None,
                _ => {}
            },
            // The parser takes `( (…) )` for arithmetic and so misses the commands in it, unless a line break parts the
            // two. `((…))` is arithmetic to bash and commands to dash, so it has no one reading.
            ([.., last], _) if is_opening(last) && is_opening(&token) => {
                if last.location().start.index + 1 == token.location().start.index {
                    return None;
                }
                kept.push(Token::Operator("\n".into(), token.location().clone()));
            }
            (before, _) if header_depth == 0 && !is_document_part(before, before.len()) && goes_on(&token, after) => {
                return None;
            }
            _ => {}
        }
        kept.push(token);
    }
    Some(kept)
}

/// Whether the token at `index` is the mark, the text or the end of a here-document.
pub(super) fn is_document_part(tokens: &[Token], index: usize) -> bool {
    let before = tokens.get(index.saturating_sub(3)..index).unwrap_or_default();
    before.iter().any(|token| matches!(token, Token::Operator(operator, _) if operator == "<<" || operator == "<<-"))
}

pub fn is_operator(character: char) -> bool {
    "&|;<>()".contains(character)
}

/// The tokenizer rewrites what is inside an expansion, and may drop what it takes for a comment. With each word as it
/// was written, the reader of words sees for itself whether bash would end the word there.
fn restore_expansions(source: &[char], tokens: &mut [Token]) -> Option<()> {
    let mut ends: Vec<usize> = tokens.iter().map(end).collect();
    ends.sort_unstable();
    for index in 0..tokens.len() {
        let is_document = is_document_part(tokens, index);
        let Token::Word(word, place) = tokens.get_mut(index)? else { continue };
        if is_document || !word.contains('$') {
            continue;
        }
        let mut written = source.get(place.start.index..place.end.index.min(source.len()))?;
        while let ['\\', '\n', rest @ ..] | [' ' | '\t' | '\n', rest @ ..] = written {
            written = rest;
        }
        // After a `<<` on the same line, the tokens inside an expansion are given out beside it.
        let start = place.end.index.min(source.len()) - written.len();
        if ends.get(ends.partition_point(|end| *end <= start)).is_some_and(|end| *end < place.end.index) {
            return None;
        }
        *word = written.iter().collect();
    }
    Some(())
}

/// Whether bash reads the token and what comes right after it as one thing.
fn goes_on(token: &Token, after: &[char]) -> bool {
    let mut joined = after;
    while let ['\\', '\n', rest @ ..] = joined {
        joined = rest;
    }
    match (token, joined) {
        // `a<(b)` is one word.
        (Token::Word(..), ['<' | '>', '(' | '\\', ..]) => true,
        // `{name}>file` assigns a descriptor to a variable.
        (Token::Word(word, _), ['<' | '>', ..]) => word.starts_with('{') && word.ends_with('}'),
        (Token::Word(..), _) | (_, []) => false,
        // After `a=(…)` or `<(…)` the word goes on, even with a `#`.
        (Token::Operator(operator, _), [next, rest @ ..]) if operator == ")" => {
            let opens_group = *next == '{' && matches!(rest, [' ' | '\t' | '\n', ..]);
            !(opens_group || is_operator(*next) || matches!(next, ' ' | '\t' | '\n'))
        }
        (Token::Operator(operator, _), [next, ..]) => {
            operator != "\n" && joined.len() < after.len() && (is_operator(*next) || *next == '-')
        }
    }
}

fn is_opening(token: &Token) -> bool {
    token.to_str() == "("
}

fn end(token: &Token) -> usize {
    token.location().end.index
}
