//! Where the words and signs of an expression are. The parser's tree says neither where a node was written, nor with
//! which digits, so a cursor over the tokens follows the tree in the order of the text.

use std::ops::Range;

pub(super) struct Tokens<'s> {
    source: &'s str,
    tokens: Vec<Token>,
    comments: Vec<Range<usize>>,
    next: usize,
}

struct Token {
    span: Range<usize>,
    /// A name or a literal, as opposed to an operator or a bracket.
    is_word: bool,
    /// The position of the matching bracket. Any other token has its own.
    partner: usize,
}

/// The bytes of each `//` comment in an expression.
pub fn comments(source: &str) -> Vec<Range<usize>> {
    Tokens::new(source).comments
}

impl<'s> Tokens<'s> {
    /// Takes any text. Whether it is well formed is for the parser to say.
    pub fn new(source: &'s str) -> Self {
        let mut tokens: Vec<Token> = Vec::new();
        let (mut open, mut comments) = (Vec::new(), Vec::new());
        let mut start = 0;
        while let Some(rest) = source.get(start..).filter(|rest| !rest.is_empty()) {
            let word = word_length(rest.as_bytes());
            let sign = 1 + usize::from(["&&", "||", "==", "!=", "<=", ">="].iter().any(|long| rest.starts_with(long)));
            let length =
                if rest.starts_with("//") { rest.find('\n').unwrap_or(rest.len()) } else { word.unwrap_or(sign) };
            let span = start..source.ceil_char_boundary(start + length);
            start = span.end;
            comments.extend(rest.starts_with("//").then(|| span.clone()));
            if rest.starts_with("//") || rest.starts_with(char::is_whitespace) {
                continue;
            }
            let position = tokens.len();
            let mut partner = position;
            if rest.starts_with(['(', '[', '{']) {
                open.push(position);
            } else if rest.starts_with([')', ']', '}']) {
                partner = open.pop().unwrap_or(position);
                if let Some(opening) = tokens.get_mut(partner) {
                    opening.partner = position;
                }
            }
            let is_word = word.is_some() && source.get(span.clone()) != Some("in");
            tokens.push(Token { span, is_word, partner });
        }
        Self { source, tokens, comments, next: 0 }
    }

    pub fn count(&self) -> usize {
        self.tokens.len()
    }

    pub fn text(&self, position: usize) -> &'s str {
        self.source.get(self.span(position)).unwrap_or_default()
    }

    pub fn span(&self, position: usize) -> Range<usize> {
        self.tokens.get(position).map_or(self.source.len()..self.source.len(), |token| token.span.clone())
    }

    /// Moves past the next name or literal, and gives its position.
    pub fn take_word(&mut self) -> usize {
        self.take(|token, _| token.is_word)
    }

    /// Moves past the next occurrence of a sign, and gives its position.
    pub fn take_sign(&mut self, sign: &str) -> usize {
        self.take(|_, text| text == sign)
    }

    /// Moves past the bracket that closes the one at `opening`, and gives its position.
    pub fn take_closing(&mut self, opening: usize) -> usize {
        let closing = self.tokens.get(opening).map_or(opening, |token| token.partner);
        self.next = self.next.max(closing + 1);
        closing
    }

    /// Whether the cursor met exactly the words that the text has.
    pub fn is_used_up(&self) -> bool {
        self.next <= self.tokens.len() && !self.tokens.iter().skip(self.next).any(|token| token.is_word)
    }

    /// The bytes from one token to another, widened until no bracket lacks its partner.
    pub fn balanced_span(&self, first: usize, last: usize) -> Range<usize> {
        let partners = self.tokens.get(first..=last).unwrap_or_default().iter().map(|token| token.partner);
        let (first, last) = partners.fold((first, last), |(first, last), other| (first.min(other), last.max(other)));
        self.span(first).start..self.span(last).end
    }

    fn take(&mut self, is_wanted: impl Fn(&Token, &str) -> bool) -> usize {
        let mut rest = self.tokens.iter().enumerate().skip(self.next);
        let found = rest.find(|(position, token)| is_wanted(token, self.text(*position)));
        let position = found.map_or(self.tokens.len(), |(position, _)| position);
        self.next = position + 1;
        position
    }
}

fn word_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Some(number_length(text)),
        [b'\'' | b'"' | b'`', ..] => Some(quoted_length(text, false)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let (name, rest) = text.split_at(end_of_run(text, 0, |byte| byte.is_ascii_alphanumeric() || *byte == b'_'));
            let is_prefix = matches!(name.to_ascii_lowercase().as_slice(), b"r" | b"b" | b"rb" | b"br");
            let is_quoted = is_prefix && matches!(rest, [b'\'' | b'"', ..]);
            Some(name.len() + if is_quoted { quoted_length(rest, !name.eq_ignore_ascii_case(b"b")) } else { 0 })
        }
        _ => None,
    }
}

fn number_length(text: &[u8]) -> usize {
    let after = |end: usize| text.get(end..).unwrap_or_default();
    let digits = |start| end_of_run(text, start, u8::is_ascii_digit);
    let is_hex = matches!(text, [b'0', b'x' | b'X', ..]);
    let whole = if is_hex { end_of_run(text, 2, u8::is_ascii_hexdigit) } else { digits(0) };
    let mantissa = match after(whole) {
        [b'u' | b'U', ..] => return whole + 1,
        _ if is_hex => return whole,
        [b'.', b'0'..=b'9', ..] => digits(whole + 1),
        _ => whole,
    };
    match after(mantissa) {
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(mantissa + 2),
        _ => mantissa,
    }
}

fn quoted_length(text: &[u8], is_raw: bool) -> usize {
    let is_triple = text.starts_with(b"'''") || text.starts_with(b"\"\"\"");
    let quote = text.get(..if is_triple { 3 } else { 1 }).unwrap_or_default();
    let mut end = quote.len();
    while let Some(rest @ [first, ..]) = text.get(end..) {
        if rest.starts_with(quote) {
            return end + quote.len();
        }
        end += if *first == b'\\' && !is_raw { 2 } else { 1 };
    }
    text.len()
}

fn end_of_run(text: &[u8], start: usize, belongs: impl Fn(&u8) -> bool) -> usize {
    start + text.iter().skip(start).take_while(|byte| belongs(byte)).count()
}
