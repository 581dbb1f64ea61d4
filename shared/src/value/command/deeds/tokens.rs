//! Splits the text of another language into names, strings and signs. One reading serves them all, and only roughly.

use super::field::COMPUTED;
use crate::value::command::word::in_name;

#[derive(Debug, PartialEq)]
pub enum Token<'t> {
    /// With its dots, as in `os.path.join`. A method of something that has no name starts with one.
    Name(&'t str),
    /// With a computed part for each interpolation.
    Text(String),
    /// Text in backquotes, where the language runs that.
    Command(String),
    Sign(char),
}

/// `has_slash_comments` is for JavaScript and its like. The others have `#`.
pub fn tokens(code: &str, has_slash_comments: bool) -> Vec<Token<'_>> {
    let comments: &[(&str, &str)] = if has_slash_comments { &[("//", "\n"), ("/*", "*/")] } else { &[("#", "\n")] };
    let (mut tokens, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let name_length = rest.find(|c| !in_name(c) && c != '.' && c != '$').unwrap_or(rest.len());
        let (token, after) = if let Some((_, end)) = comments.iter().find(|(start, _)| rest.starts_with(start)) {
            (Token::Sign('\n'), rest.split_once(end).map_or("", |(_, after)| after))
        } else if let Some((text, after)) = string(rest) {
            let prefix = tokens.pop_if(|last| matches!(last, Token::Name("f" | "r" | "b" | "rb" | "rf" | "fr" | "$")));
            let text = interpolated(text, matches!(prefix, Some(Token::Name(name)) if name.contains('f')));
            let runs = first == '`' && (!has_slash_comments || prefix == Some(Token::Name("$")));
            (if runs { Token::Command(text) } else { Token::Text(text) }, after)
        } else if name_length > 0 {
            let (name, after) = rest.split_at(name_length);
            (Token::Name(name), after)
        } else {
            (Token::Sign(first), rest.split_at(first.len_utf8()).1)
        };
        tokens.extend(Some(token).filter(|token| !matches!(token, Token::Sign(' ' | '\t' | '\r'))));
        rest = after;
    }
    tokens
}

/// The inside of the string that the text starts with, and the text after it. One that is not closed runs to the end of
/// its line, as the quote in a regular expression seems to.
fn string(text: &str) -> Option<(&str, &str)> {
    let quote = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote))?;
    let inside = text.get(quote.len()..)?;
    let mut characters = inside.char_indices();
    while let Some((at, character)) = characters.next() {
        let (before, from) = inside.split_at(at);
        match from.strip_prefix(quote) {
            Some(after) => return Some((before, after)),
            None if character == '\n' && matches!(quote, "\"" | "'") => return Some((before, from)),
            None if character == '\\' => drop(characters.next()),
            None => {}
        }
    }
    Some((inside, ""))
}

/// As `os.homedir()`, `Dir.home` and `ENV['HOME']` are.
fn is_home(expression: &str) -> bool {
    let end = expression.trim_end_matches(|c| !in_name(c));
    end.ends_with(".homedir")
        || ["Dir.home", "Path.home", "env.HOME", "'HOME", "\"HOME"].iter().any(|it| end.ends_with(it))
}

fn interpolated(text: &str, is_format: bool) -> String {
    let mut parts = text.split('{');
    let mut result = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').filter(|_| is_format || result.ends_with(['$', '#']) || result.ends_with("$ENV")) {
            Some((expression, after)) => {
                let is_home = is_home(expression) || (expression == "HOME" && !is_format);
                result.truncate(result.trim_end_matches("$ENV").trim_end_matches(['$', '#']).len());
                result.push(if is_home { '~' } else { COMPUTED });
                result.push_str(after);
            }
            None => result.extend(["{", part]),
        }
    }
    result.replace("\\\"", "\"").replace("\\'", "'").replace("\\n", "\n")
}
