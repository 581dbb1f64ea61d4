//! What a search looks for. Where its dialect differs from ours, it is taken to match more.

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Fixed,
    /// Of plain `grep`.
    Basic,
    /// Of `grep -E`.
    Extended,
    /// Of ripgrep and Perl.
    Modern,
}

pub struct Pattern {
    /// Any one may match.
    pub texts: Vec<String>,
    pub dialect: Dialect,
    pub ignores_case: bool,
    pub is_whole_word: bool,
}

impl Pattern {
    /// `None` for what cannot be followed, such as a look ahead.
    pub fn compile(&self) -> Option<Regex> {
        let translate = |text: &str| {
            let regex = match self.dialect {
                Dialect::Fixed => text.bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
                Dialect::Basic | Dialect::Extended => from_posix(text, self.dialect == Dialect::Basic),
                Dialect::Modern => text.to_owned(),
            };
            if self.is_whole_word { format!(r"\b{{start-half}}(?:{regex})\b{{end-half}}") } else { regex }
        };
        let regexes: Vec<String> = self.texts.iter().flat_map(|text| text.split('\n')).map(translate).collect();
        let syntax = syntax::Config::new().unicode(false).utf8(false).multi_line(true);
        let syntax = syntax.case_insensitive(self.ignores_case);
        Regex::builder().configure(Regex::config().utf8_empty(false)).syntax(syntax).build_many(&regexes).ok()
    }
}

/// In a line, or across several.
pub fn occurs(regex: &Regex, content: &[u8]) -> bool {
    regex.is_match(content) || content.split(|byte| *byte == b'\n').any(|line| regex.is_match(line))
}

fn from_posix(text: &str, is_basic: bool) -> String {
    let (mut regex, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some(operator @ ('(' | ')' | '{' | '}' | '|' | '+' | '?')) if is_basic => regex.push(operator),
                Some(known @ ('<' | '>' | 'b' | 'B' | 's' | 'S' | 'w' | 'W')) => regex.extend(['\\', known]),
                // One grep takes `\d` for a digit, and another for a letter.
                Some(letter) if letter.is_ascii_alphabetic() => regex.push_str(&format!(r"(?:\{letter}|{letter})")),
                Some(anchor @ ('`' | '\'')) => regex.push_str(&format!("(?:{anchor}?)")),
                escaped => regex.extend(std::iter::once('\\').chain(escaped)),
            },
            '(' | ')' | '{' | '}' | '|' | '+' | '?' if is_basic => regex.extend(['\\', character]),
            // These are operators only in some places.
            '^' | '$' if is_basic => regex.push_str(&format!(r"(?:{character}|\{character})")),
            '*' if is_basic && regex.is_empty() => regex.push_str(r"\*"),
            '[' => {
                regex.push('[');
                regex.extend(characters.next_if_eq(&'^'));
                regex.extend(characters.next_if_eq(&']').map(|_| r"\]"));
                let mut in_class = false;
                while let Some(member) = characters.next() {
                    let opens_class = member == '[' && characters.peek() == Some(&':');
                    regex.extend((!opens_class && matches!(member, '\\' | '[' | '&' | '~')).then_some('\\'));
                    regex.push(member);
                    if member == ']' && !in_class {
                        break;
                    }
                    in_class = opens_class || in_class && member != ']';
                }
            }
            _ => regex.push(character),
        }
    }
    regex
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(dialect: Dialect, text: &str) -> Option<bool> {
        let pattern = Pattern { texts: vec![text.into()], dialect, ignores_case: false, is_whole_word: false };
        Some(occurs(&pattern.compile()?, b"API_KEY=a(1)\nPATH=$HOME/x\\y\n"))
    }

    #[test]
    fn each_dialect_has_its_own_operators() {
        for (dialect, occurring, absent) in [
            (Dialect::Fixed, &["a(1)", "none\n$HOME"][..], &["A.I", "key"][..]),
            (Dialect::Basic, &[r"TODO\|KEY", "a(1)", "=$HOME", r"x[\]y", r"^[[:upper:]]\{4\}="], &["TODO|KEY", "^KEY"]),
            (Dialect::Extended, &["TODO|KEY", r"a\(\d\)$", r"\<PATH\>"], &[r"TODO\|KEY", "a(1)"]),
            (Dialect::Modern, &[r"\w+_KEY", r"\)\nPATH", r"\APATH"], &[r"\bKEY", r"\d{2}"]),
        ] {
            occurring.iter().for_each(|text| assert_eq!(found(dialect, text), Some(true), "{text}"));
            absent.iter().for_each(|text| assert_eq!(found(dialect, text), Some(false), "{text}"));
        }
        assert_eq!(found(Dialect::Modern, "(?<=KEY=).*"), None);
    }
}
