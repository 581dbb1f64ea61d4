//! Parses one statement, within limits of time and stack.

use sqlparser::ast::Statement;
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, Whitespace};

use super::grammar::Grammar;
use super::reading::Unreadable;
use super::split::is_plain_name;
use super::walk::is_reserved;

const DIALECTS: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}];

const MAX_DEPTH: usize = 4096;
const MAX_RECURSION: usize = 100;
/// What one level of the parser's recursion may need. Unoptimised, its frames are far larger.
const RECURSION_STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 10 } else { 64 << 10 };
/// What one link of a chain may need to be parsed, walked or dropped. The parser does not limit those.
const LINK_STACK_BYTES: usize = RECURSION_STACK_BYTES / 4;
const SPARE_LEVELS: usize = 4;

/// Gives `read` the tree, by the first grammar that has one. The tree is dropped on the stack that was made for it.
pub(super) fn with_tree(
    statement: &str,
    mut read: impl FnMut(&Statement) -> Result<(), Unreadable>,
) -> Result<(), Unreadable> {
    for dialect in DIALECTS {
        let Some(tokens) = tokens(dialect, statement) else { continue };
        let depth = depth(&tokens);
        if depth > MAX_DEPTH {
            return Err(Unreadable::TooComplex);
        }
        let stack = (depth.min(MAX_RECURSION) + SPARE_LEVELS) * RECURSION_STACK_BYTES + depth * LINK_STACK_BYTES;
        match stacker::maybe_grow(stack, stack, || read(&parse(dialect, tokens)?)) {
            Err(Unreadable::Syntax) => {}
            result => return result,
        }
    }
    Err(Unreadable::Syntax)
}

/// `None` if the dialect cannot read the statement, or would hide a part of it.
fn tokens(dialect: &dyn Dialect, statement: &str) -> Option<Vec<TokenWithSpan>> {
    let mut tokens = Tokenizer::new(dialect, statement).tokenize_with_location().ok()?;
    let is_pragma = matches!(&tokens.first()?.token, Token::Word(word) if word.keyword == Keyword::PRAGMA);
    let mut in_pragma_value = false;
    for TokenWithSpan { token, .. } in &mut tokens {
        match token {
            Token::Whitespace(Whitespace::SingleLineComment { .. } | Whitespace::MultiLineComment(_))
            | Token::DollarQuotedString(_) => return None,
            Token::Word(word) if word.quote_style == Some('[') && !is_plain_name(&word.value) => return None,
            Token::LParen | Token::Eq => in_pragma_value = is_pragma,
            // The parser does not know `PRAGMA table_info(orders)`.
            Token::Word(word) if in_pragma_value => *token = Token::SingleQuotedString(word.value.clone()),
            Token::DoubleQuotedString(name) => *token = Token::make_word(name, Some('"')),
            _ => {}
        }
    }
    quote_qualified_names(&mut tokens);
    Some(tokens)
}

/// Straight after a name and a dot, as in `t.from`, no database reads a keyword.
fn quote_qualified_names(tokens: &mut [TokenWithSpan]) {
    for start in 0..tokens.len() {
        if let Some([qualifier, dot, name, ..]) = tokens.get_mut(start..)
            && let (Token::Word(_), Token::Period, Token::Word(word)) = (&qualifier.token, &dot.token, &name.token)
            && is_reserved(&word.value)
        {
            name.token = Token::make_word(&word.value, Some('"'));
        }
    }
}

/// A bound on the depth of the tree. A chain such as `1 + 1 + 1` is as deep as it is long, and a list of rows is not.
fn depth(tokens: &[TokenWithSpan]) -> usize {
    /// What stands between two parentheses.
    #[derive(Default)]
    struct Group {
        operators: usize,
        /// Marks that start an item of a list, as in `?, ?` or `-1, -2`. They can nest, but cannot make a chain.
        prefixes: usize,
        deepest_inside: usize,
    }
    let height = |group: Group| group.operators + group.prefixes.min(MAX_RECURSION) + group.deepest_inside;
    let close =
        |inner: Group, outer: Group| Group { deepest_inside: outer.deepest_inside.max(1 + height(inner)), ..outer };
    let (mut group, mut around) = (Group::default(), Vec::new());
    let mut follows_comma = false;
    for token in tokens.iter().map(|it| &it.token).filter(|token| !matches!(token, Token::Whitespace(_))) {
        let starts_item = std::mem::replace(&mut follows_comma, *token == Token::Comma);
        match token {
            Token::LParen => around.push(std::mem::take(&mut group)),
            Token::RParen => group = close(group, around.pop().unwrap_or_default()),
            Token::Word(word) if word.keyword == Keyword::NoKeyword => {}
            Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) => {}
            _ if starts_item && !matches!(token, Token::Word(_)) => group.prefixes += 1,
            _ => group.operators += 1,
        }
    }
    height(around.into_iter().rfold(group, close))
}

fn parse(dialect: &'static dyn Dialect, tokens: Vec<TokenWithSpan>) -> Result<Statement, Unreadable> {
    let grammar = Grammar::new(dialect, tokens.len());
    let mut parser = Parser::new(&grammar).with_recursion_limit(MAX_RECURSION).with_tokens_with_locations(tokens);
    // The parser knows `TABLE orders` only as a query.
    let is_table = parser.peek_keyword(Keyword::TABLE);
    let parsed = if is_table { parser.parse_query().map(Statement::Query) } else { parser.parse_statement() };
    match parsed {
        _ if grammar.ran_out() => Err(Unreadable::TooComplex),
        Ok(statement) if parser.peek_token_ref().token == Token::EOF => Ok(statement),
        Err(ParserError::RecursionLimitExceeded) => Err(Unreadable::TooComplex),
        _ => Err(Unreadable::Syntax),
    }
}
