//! Reads what a tool or a host wrote, which is often not quite JSON. Arguments are never read this way.
//!
//! | Written | Read as |
//! |---|---|
//! | `NaN`, `Infinity`, `-Infinity` | that word, as text |
//! | Half of a surrogate pair | U+FFFD |
//! | A control character in a string | itself |
//! | A key that appears twice | two members: [`Json::get`] gives the first, and [`Json::each_at`] visits both |
//! | A list or object deeper than [`MAX_DEPTH`] | its source, as text |

use super::value::{Json, JsonError, MAX_DEPTH};
use crate::Text;

/// Reads one value, allowing all that the table above lists.
pub fn parse(text: &str) -> Result<Json, JsonError> {
    Cursor::whole(text, |cursor| cursor.value(MAX_DEPTH))
}

/// An object's keys, each with the source of its value. Only the brackets and quotes of a value are checked.
pub fn members(text: &str) -> Result<Vec<(Text, &str)>, JsonError> {
    Cursor::whole(text, |cursor| cursor.members(Cursor::source))
}

/// The source of each item of a list, checked as in [`members`].
pub fn items(text: &str) -> Result<Vec<&str>, JsonError> {
    Cursor::whole(text, |cursor| cursor.sequence(b'[', b']', Cursor::source))
}

/// What to report for a result with this source. What is not strict JSON stays text, so that the gate sees its faults.
pub fn reportable(source: &str) -> Json {
    Json::parse(source).unwrap_or_else(|_| source.into())
}

/// The inside of a string with its escapes undone. One that JSON lacks is left as it is.
fn unescape(mut escaped: &str) -> String {
    let mut text = String::with_capacity(escaped.len());
    while let Some(at) = escaped.find('\\') {
        let (before, rest) = escaped.split_at(at);
        let (character, length) = escape(rest).unwrap_or(('\\', 1));
        text.push_str(before);
        text.push(character);
        escaped = rest.get(length..).unwrap_or_default();
    }
    text + escaped
}

/// The character that the escape at the start of the text stands for, and the escape's length.
pub fn escape(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u").filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let character = match text.strip_prefix('\\')?.bytes().next()? {
        b'u' => {
            let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        itself @ (b'"' | b'\\' | b'/') => itself.into(),
        _ => return None,
    };
    Some((character, 2))
}

/// A place in the text that is being read.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    fn whole<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T, JsonError>) -> Result<T, JsonError> {
        let mut cursor = Self { text, at: 0 };
        let value = read(&mut cursor)?;
        cursor.peek().map_or(Ok(value), |_| Err(cursor.expected("the end")))
    }

    fn value(&mut self, depth_left: usize) -> Result<Json, JsonError> {
        Ok(match self.peek() {
            Some(b'[' | b'{') if depth_left == 0 => self.source()?.into(),
            Some(b'[') => Json::List(self.sequence(b'[', b']', |cursor| cursor.value(depth_left - 1))?),
            Some(b'{') => Json::Object(self.members(|cursor| cursor.value(depth_left - 1))?),
            Some(b'"') => Json::Text(unescape(self.string()?).into()),
            _ => match self.word()? {
                word @ ("NaN" | "Infinity" | "-Infinity") => word.into(),
                word => Json::parse(word).map_err(|_| self.expected("a value"))?,
            },
        })
    }

    fn members<T>(&mut self, read: impl Fn(&mut Self) -> Result<T, JsonError>) -> Result<Vec<(Text, T)>, JsonError> {
        self.sequence(b'{', b'}', |cursor| {
            let key = unescape(cursor.string()?).into();
            cursor.take(b':')?;
            Ok((key, read(cursor)?))
        })
    }

    fn sequence<T>(
        &mut self,
        open: u8,
        close: u8,
        read: impl Fn(&mut Self) -> Result<T, JsonError>,
    ) -> Result<Vec<T>, JsonError> {
        self.take(open)?;
        let mut items = Vec::new();
        while self.peek() != Some(close) {
            if !items.is_empty() {
                self.take(b',')?;
            }
            items.push(read(self)?);
        }
        self.at += 1;
        items.shrink_to_fit();
        Ok(items)
    }

    /// Passes over a value of any depth.
    fn source(&mut self) -> Result<&'a str, JsonError> {
        self.peek();
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            match self.peek() {
                Some(b'"') => _ = self.string()?,
                Some(b'[' | b'{') => (self.at, depth) = (self.at + 1, depth + 1),
                Some(b']' | b'}') if depth > 0 => (self.at, depth) = (self.at + 1, depth - 1),
                Some(b',' | b':') if depth > 0 => self.at += 1,
                _ => _ = self.word()?,
            }
            if depth == 0 {
                return Ok(self.since(start));
            }
        }
    }

    /// What stands between the quotes.
    fn string(&mut self) -> Result<&'a str, JsonError> {
        self.take(b'"')?;
        let start = self.at;
        loop {
            self.at += memchr::memchr2(b'"', b'\\', self.rest()).ok_or_else(|| self.expected("a closing quote"))?;
            if self.rest().starts_with(b"\"") {
                let inside = self.since(start);
                self.at += 1;
                return Ok(inside);
            }
            self.at += 2;
        }
    }

    fn word(&mut self) -> Result<&'a str, JsonError> {
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        Some(self.since(start)).filter(|word| !word.is_empty()).ok_or_else(|| self.expected("a value"))
    }

    fn take(&mut self, mark: u8) -> Result<(), JsonError> {
        if self.peek() != Some(mark) {
            return Err(self.expected(&format!("`{}`", char::from(mark))));
        }
        self.at += 1;
        Ok(())
    }

    /// Moves to the next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        self.rest().first().copied()
    }

    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    fn expected(&self, what: &str) -> JsonError {
        JsonError::Syntax(format!("expected {what} at index {}", self.at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strict_json_reads_the_same() {
        let text = r#" {"a": [1, -2.50e+3, true, null, {}, []], "b\n": "\"é\u00e9\ud83d\ude00\\\/"} "#;
        assert_eq!(parse(text).unwrap(), Json::parse(text).unwrap());
    }

    #[test]
    fn what_tools_get_wrong_is_read() {
        for (text, read) in [
            ("[NaN, Infinity, -Infinity]", r#"["NaN","Infinity","-Infinity"]"#),
            (r#"{"\udc00": "a\ud83d\u0041\ud83d"}"#, "{\"\u{fffd}\":\"a\u{fffd}A\u{fffd}\"}"),
            (r#"{"a": 1, "a": 2}"#, r#"{"a":1,"a":2}"#),
            ("\"a\tb\\é\"", r#""a\tb\\é""#),
        ] {
            assert_eq!(parse(text).unwrap().to_string(), read);
            assert_eq!(reportable(text), text.into());
        }
    }

    #[test]
    fn what_is_too_deep_stays_text() {
        let nested = |depth| "[".repeat(depth) + r#""]""# + &"]".repeat(depth);
        let read = parse(&nested(MAX_DEPTH + 100_000)).unwrap();
        assert_eq!(read.values_at("."), [&Json::from(nested(100_000).as_str())]);
    }

    #[test]
    fn the_source_of_each_part_is_given() {
        let found = members(r#"{"id": 7, "result" : {"a": [NaN, "}\"\ud83d"]} }"#).unwrap();
        assert_eq!(found, [("id".into(), "7"), ("result".into(), r#"{"a": [NaN, "}\"\ud83d"]}"#)]);
        assert_eq!(items(r#"[ "a", [1, 2] ]"#).unwrap(), [r#""a""#, "[1, 2]"]);
    }

    #[test]
    fn other_faults_are_refused() {
        for text in ["", "nan", "01", "1 2", "[1,]", "[1", r#"{"a" 1}"#, r#""a\"#, "{'a': 1}", "é"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
