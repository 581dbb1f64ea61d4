//! Expands a word with the values that the line has given its variables.

use std::str::Chars;

use super::field::{BREAK, COMPUTED, Field, SOME_NUMBER, Shape, Stream, bytes, has_wildcard};
use super::parameters::up_to;
use super::reader::{MAX_CHOICES, Reader};
use crate::value::command::expansion::{decode_escape, expand_braces, parameter_name};
use crate::value::command::syntax::{self, Source};

/// What encloses the text that is being read.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    /// An argument, whose expansions are split and matched against files.
    None,
    /// An assignment's value, where they are not.
    Value,
    Double,
    Document,
}

/// Each text that a word may have so far.
struct Choices(Vec<Field>);

impl Choices {
    fn push(&mut self, character: char) {
        self.0.iter_mut().for_each(|field| field.text.push(character));
    }
}

impl Reader<'_> {
    /// For each value that its variables may have, the fields that an argument gives.
    pub fn fields(&mut self, written: &str) -> Vec<Vec<Field>> {
        if !self.spend(0) {
            return vec![Vec::new()];
        }
        if let Some(words) = expand_braces(written) {
            return vec![words.iter().flat_map(|word| self.unbraced_fields(word)).flatten().collect()];
        }
        self.unbraced_fields(written)
    }

    fn unbraced_fields(&mut self, written: &str) -> Vec<Vec<Field>> {
        let keeps_empty = written.contains(['"', '\'']) && !written.contains('@');
        let split = |choice: Field| {
            let mut fields =
                if keeps_empty && choice.text.is_empty() { vec![choice] } else { choice.split(|c| c == BREAK) };
            for field in fields.iter_mut().filter(|field| field.shape == Shape::Glob && !has_wildcard(&field.text)) {
                field.shape = Shape::Plain;
            }
            fields.into_iter().flat_map(with_braces_expanded).collect()
        };
        let choices: Vec<Vec<Field>> = self.expand(written, Quoting::None).into_iter().map(split).collect();
        self.spend(choices.iter().map(|fields| 16 * fields.len() + bytes(fields)).sum());
        choices
    }

    /// Each value that a word may have.
    pub fn expand(&mut self, written: &str, quoting: Quoting) -> Vec<Field> {
        self.expand_up_to(&mut written.chars(), quoting, None)
    }

    fn expand_up_to(&mut self, rest: &mut Chars, quoting: Quoting, end: Option<char>) -> Vec<Field> {
        let mut choices = Choices(vec![Field::default()]);
        self.unquote(rest, quoting, end, &mut choices);
        choices.0
    }

    fn unquote(&mut self, rest: &mut Chars, quoting: Quoting, end: Option<char>, word: &mut Choices) {
        let is_bare = matches!(quoting, Quoting::None | Quoting::Value);
        while let Some(character) = rest.next().filter(|next| Some(*next) != end && self.spend(word.0.len())) {
            match character {
                '"' if quoting != Quoting::Document => self.unquote(rest, Quoting::Double, Some('"'), word),
                '\'' if is_bare => {
                    let text = Field::plain(up_to(rest, '\''));
                    self.append(word, vec![text], Quoting::Double);
                }
                '\\' => match rest.next() {
                    Some('\n') | None => {}
                    Some(escaped) if is_bare || "$`\\".contains(escaped) || Some(escaped) == end => word.push(escaped),
                    Some(other) => ['\\', other].into_iter().for_each(|character| word.push(character)),
                },
                '$' if is_bare && rest.as_str().starts_with('\'') => {
                    let text = ansi_quoted(rest);
                    self.append(word, vec![text], Quoting::Double);
                }
                '$' if is_bare && rest.as_str().starts_with('"') => {}
                '$' => {
                    let values = self.within(|_| {}, |reader| reader.dollar(rest));
                    self.append(word, values, quoting);
                }
                '`' => {
                    let text = up_to(rest, '`');
                    let output =
                        self.captured(|reader| reader.interpreter.read_text(reader, text, &Stream::unconnected()));
                    self.append(word, vec![output], quoting);
                }
                '*' | '?' | '[' if quoting == Quoting::None => {
                    word.push(character);
                    word.0.iter_mut().for_each(|field| field.shape = field.shape.max(Shape::Glob));
                }
                '{' if quoting == Quoting::None => word.push(OPEN_BRACE),
                _ => word.push(character),
            }
        }
    }

    /// Adds an expansion that may have any of these values.
    fn append(&mut self, word: &mut Choices, mut values: Vec<Field>, quoting: Quoting) {
        let work = bytes(&values) * word.0.len() + bytes(&word.0) * values.len().saturating_sub(1);
        if !(1..=MAX_CHOICES).contains(&(values.len() * word.0.len())) || !self.spend(work) {
            values = vec![Field::computed()];
        }
        for value in values.iter_mut().filter(|_| quoting == Quoting::None) {
            value.text = value.text.replace([' ', '\t', '\n'], BREAK.encode_utf8(&mut [0; 4]));
            value.shape = value.shape.max(if has_wildcard(&value.text) { Shape::Glob } else { Shape::Plain });
        }
        let Some((last, others)) = values.split_last() else { return };
        let mut copies = Vec::new();
        for value in others {
            copies.extend(word.0.iter().cloned().map(|mut field| {
                field.append(value);
                field
            }));
        }
        word.0.iter_mut().for_each(|field| field.append(last));
        word.0.splice(..0, copies);
    }

    /// Reads what follows a `$`.
    fn dollar(&mut self, rest: &mut Chars) -> Vec<Field> {
        let text = rest.as_str();
        if text.starts_with("((")
            && let Some((inner, after)) = closing_parenthesis(text).and_then(|end| text.split_at_checked(end + 1))
            && inner.ends_with("))")
        {
            self.expand(inner, Quoting::Document);
            *rest = after.chars();
            return vec![Field::plain(SOME_NUMBER)];
        }
        if text.starts_with('(') {
            return vec![self.substitution(rest)];
        }
        if let Some(inner) = text.strip_prefix('{') {
            *rest = inner.chars();
            return self.braced_parameter(rest, |reader, rest| reader.expand_up_to(rest, Quoting::Value, Some('}')));
        }
        match parameter_name(rest) {
            "" => vec![Field::plain("$")],
            name => self.parameter(name),
        }
    }

    /// Reads the `(…)` that `rest` starts with.
    fn substitution(&mut self, rest: &mut Chars) -> Field {
        let text = rest.as_str();
        // Quotes, comments and here-documents may hold a `)`, so the parser says which one closes it.
        let ends = text.match_indices(')').map(|(end, _)| end);
        for end in closing_parenthesis(text).into_iter().chain(ends.clone().next_back()).chain(ends) {
            let subshell = format!("( {})", text.get(1..end).unwrap_or_default());
            let source = Source::new(&subshell);
            if let Some(list) = self.parse(&source).and_then(|program| syntax::whole_subshell(program, &subshell)) {
                *rest = text.get(end + 1..).unwrap_or_default().chars();
                return self.captured(|reader| reader.interpreter.walk_list(reader, list, &Stream::unconnected()));
            }
            if !self.spend(0) {
                break;
            }
        }
        let end = closing_parenthesis(text).unwrap_or(text.len());
        *rest = text.get(end + 1..).unwrap_or_default().chars();
        self.captured(|reader| {
            reader.interpreter.read_text(reader, text.get(1..end).unwrap_or_default(), &Stream::unconnected())
        })
    }

    /// The output of commands that run in a subshell, less its last line breaks.
    pub fn captured(&mut self, read: impl FnOnce(&mut Self) -> Stream) -> Field {
        let output = self.within(|context| context.is_captured = true, |reader| Some(reader.in_subshell(read)));
        output.map_or_else(Field::computed, |output| output.content.part(output.content.text.trim_end_matches('\n')))
    }
}

/// Stands for a `{` outside quotes, until the word's lists are expanded.
const OPEN_BRACE: char = '\u{fdd3}';

/// Expands the first list of a word that also has quotes or variables, as in `"$DIR"/{a,b}`.
fn with_braces_expanded(field: Field) -> Vec<Field> {
    if !field.text.contains(OPEN_BRACE) {
        return vec![field];
    }
    let restored = |text: String| field.part(text.replace(OPEN_BRACE, "{"));
    let list = field.text.split_once(OPEN_BRACE).and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    match list {
        Some((before, (items, after)))
            if (1..MAX_CHOICES).contains(&items.matches(',').count()) && field.text.len() < 4096 =>
        {
            items.split(',').map(|item| restored(format!("{before}{item}{after}"))).collect()
        }
        _ => vec![restored(field.text.clone())],
    }
}

/// Where the `(` that the text starts with is closed, going by brackets alone.
fn closing_parenthesis(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        depth == 0
    })
}

/// Reads the `'…'` after a `$`.
fn ansi_quoted(rest: &mut Chars) -> Field {
    let mut text = String::new();
    rest.next();
    while let Some(character) = rest.next().filter(|next| *next != '\'') {
        text.push(if character == '\\' { decode_escape(rest).unwrap_or(COMPUTED) } else { character });
    }
    Field::plain(text)
}
