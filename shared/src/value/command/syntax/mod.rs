//! The only caller of the shell parser. That recurses and backtracks, so nothing reaches it unmeasured. Where it is known
//! to read a text otherwise than bash does, the text has no reading.

mod tokens;

use std::cell::OnceCell;
use std::panic::catch_unwind;
use std::sync::Arc;

use brush_parser::ast::{self, Program};
use brush_parser::{ParserOptions, Token};

pub(super) use self::tokens::is_operator;
use super::word::in_name;

const MAX_COMMAND_BYTES: usize = 128 << 10;
/// Counted, since their nesting cannot be known before the text is parsed.
const MAX_EXPANSIONS: usize = 128;
const MAX_TOKENS: usize = 4096;
const MAX_COMPOUNDS: usize = 48;
/// Each level of these can double the parser's work.
const MAX_PARENTHESIS_DEPTH: usize = 5;
const MAX_CASES: usize = 4;
/// Of a word such as `a[${b[i]}]`, where each bracket can multiply the parser's work.
const MAX_SUBSCRIPT_BRACKETS: usize = 3;
const MAX_SUBSCRIPT_BYTES: usize = 128;
const MAX_DOCUMENTS_ON_A_LINE: usize = 64;

/// Shell text, which is parsed at most once however often it is read.
pub(super) struct Source<'t> {
    pub text: &'t str,
    program: OnceCell<Option<Arc<Program>>>,
}

#[derive(Clone, Debug)]
pub(super) struct Parsing(Option<Option<Arc<Program>>>);

impl<'t> Source<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, program: OnceCell::new() }
    }

    /// Each reader first charges the text's [`cost`] to its own limit.
    pub fn program(&self) -> Option<&Program> {
        self.program.get_or_init(|| parse(self.text).map(Arc::new)).as_deref()
    }

    /// What parsing has given so far, for a later `resume` with the same text.
    pub fn suspend(self) -> Parsing {
        Parsing(self.program.into_inner())
    }

    pub fn resume(text: &'t str, Parsing(program): Parsing) -> Self {
        Self { text, program: program.map(OnceCell::from).unwrap_or_default() }
    }
}

/// None if the text is malformed, is past a limit, or has no one reading.
fn parse(text: &str) -> Option<Program> {
    // Bash may keep a last backslash, which the parser takes for a line continuation.
    if text.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
        return None;
    }
    let tokens = tokens::as_bash_reads(text, tokenize(text).filter(|tokens| is_shallow(tokens))?)?;
    let is_cheap = |(index, token): (usize, &Token)| {
        tokens::is_document_part(&tokens, index) || has_simple_subscript(token.to_str())
    };
    if !tokens.iter().enumerate().all(is_cheap) {
        return None;
    }
    catch_unwind(|| brush_parser::parse_tokens(&tokens, &options()).ok()).ok()?
}

/// What parsing the text costs at most, in bytes of ordinary text.
///
/// The tokenizer queues the tokens between a `<<` and the end of its line, and moves the whole queue for each one.
pub(super) fn cost(text: &str) -> usize {
    let (mut cost, mut rest) = (text.len(), text);
    while let Some(from) = memchr::memmem::find(rest.as_bytes(), b"<<").and_then(|start| rest.get(start..)) {
        let (line, after) = from.split_once('\n').unwrap_or((from, ""));
        let mut starts = line.match_indices("<<").filter_map(|(start, _)| line.get(start..));
        let ends_here = starts.by_ref().take(MAX_DOCUMENTS_ON_A_LINE).all(closes_its_quotes) && starts.next().is_none();
        let queued = if ends_here { line } else { from }
            .split_ascii_whitespace()
            .map(|word| 1 + 2 * word.matches(is_operator).count());
        cost = cost.saturating_add(queued.sum::<usize>().saturating_pow(2) / 128);
        rest = if ends_here { after } else { "" };
    }
    cost
}

/// Whether the line break after this text is certain to end a line of the shell's.
fn closes_its_quotes(text: &str) -> bool {
    let (mut rest, mut quote) = (text.chars(), None);
    while let Some(character) = rest.next() {
        match (character, quote) {
            _ if Some(character) == quote => quote = None,
            (_, Some('\'')) => {}
            ('\'' | '"', None) => quote = Some(character),
            ('\\', _) if rest.next().is_none() => return false,
            ('$', _) if rest.as_str().starts_with(['(', '{', '[', '\'']) => return false,
            ('`', _) => return false,
            _ => {}
        }
    }
    quote.is_none()
}

/// The words, still quoted, of a text that has no operator.
pub(super) fn plain_words(text: &str) -> Option<Vec<String>> {
    let word = |token| match token {
        Token::Word(word, _) => Some(word),
        Token::Operator(..) => None,
    };
    let mut tokens = tokenize(Some(text.trim()).filter(|text| cost(text) <= MAX_COMMAND_BYTES)?)?;
    while tokens.pop_if(|token| token.to_str() == "\n").is_some() {}
    tokens.into_iter().map(word).collect()
}

/// What is inside the parentheses, if the one that opens the text closes at its very end.
pub(super) fn whole_subshell<'a>(program: &'a Program, text: &str) -> Option<&'a ast::CompoundList> {
    let ast::CompoundListItem(chain, _) = program.complete_commands.first()?.0.first()?;
    let ast::Command::Compound(ast::CompoundCommand::Subshell(subshell), _) = chain.first.seq.first()? else {
        return None;
    };
    (subshell.loc.end.index == text.chars().count()).then_some(&subshell.list)
}

fn options() -> ParserOptions {
    ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() }
}

fn tokenize(text: &str) -> Option<Vec<Token>> {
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

/// The parser tries every word as an assignment, and backtracks in what may be its subscript.
fn has_simple_subscript(word: &str) -> bool {
    let after_name = word.trim_start_matches(in_name);
    let Some(subscript) = after_name.strip_prefix('[').filter(|_| after_name.len() < word.len()) else { return true };
    let first_special = subscript.chars().find(|c| "[](){}'\"`\\".contains(*c));
    matches!(first_special, None | Some(']'))
        || (word.len() <= MAX_SUBSCRIPT_BYTES && after_name.matches(['[', '(', '{']).count() <= MAX_SUBSCRIPT_BRACKETS)
}
