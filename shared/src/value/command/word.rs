//! Unquotes one word and finds the commands inside it.
//!
//! The shell parser has a reader of words too. It is not used, since nesting makes its time grow exponentially, and it
//! misreads a here-document inside a substitution, which is how coding agents write commit messages.

use std::str::Chars;

use super::walk::Walker;
use crate::Text;

/// How far a closing bracket is looked for before it is assumed, which keeps reading linear.
const MAX_LOOKAHEAD_BYTES: usize = 1024;
/// A list's words grow with the square of its length. A longer one counts as computed.
const MAX_BRACE_LIST_BYTES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without quotes. Of a computed word, only what comes before the first computed part.
    pub text: Text,
    pub form: Form,
    /// It is a computed number, alone or as the value of an option, as in `-j$(nproc)`.
    pub is_number: bool,
    /// Its leading `~` is the shell's, and not part of a name.
    pub(super) tilde: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    #[default]
    Literal,
    Glob,
    /// One word, known only when the command runs.
    Computed,
    /// Any number of such words.
    Split,
}

/// What is certain about the output of a substitution.
pub(super) enum Output {
    Text(String),
    Number,
    Unknown,
}

#[derive(Default)]
struct Unquoted {
    text: String,
    form: Form,
    tilde: bool,
    is_array: bool,
    is_number: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Double,
    Document,
}

impl Word {
    pub(super) const UNKNOWN: Self =
        Self { text: Text::new_static(""), form: Form::Split, is_number: false, tilde: false };

    pub fn is_computed(&self) -> bool {
        self.form >= Form::Computed
    }

    pub(super) fn literal(&self) -> Option<&str> {
        (self.form == Form::Literal).then_some(&self.text)
    }

    /// A part of this word, such as an option's value. Many programs expand a `~` there themselves.
    pub(super) fn part(&self, text: &str) -> Self {
        Self { text: text.into(), form: self.form, is_number: self.is_number, tilde: true }
    }
}

impl Unquoted {
    fn push(&mut self, text: impl IntoIterator<Item = char>) {
        self.is_number = false;
        if self.form < Form::Computed {
            self.text.extend(text);
        }
    }

    fn number(&mut self) {
        let is_option = self.text.starts_with('-') && (self.text.len() <= 2 || self.text.ends_with('='));
        self.is_number = self.form == Form::Literal && (self.text.is_empty() || is_option);
        self.form = self.form.max(Form::Computed);
    }

    fn compute(&mut self, quoting: Quoting) {
        self.is_number = false;
        self.form = self.form.max(if quoting == Quoting::None { Form::Split } else { Form::Computed });
    }
}

impl Walker {
    /// An argument, which a list such as `src/{a,b}` makes several.
    pub(super) fn arguments(&mut self, written: &str) -> Vec<Word> {
        match plain_brace_list(written) {
            Some(choices) => choices.iter().filter(|it| !it.is_empty()).map(|choice| self.word(choice)).collect(),
            None => vec![self.word(written)],
        }
    }

    pub(super) fn word(&mut self, written: &str) -> Word {
        let mut word = Unquoted { tilde: written.starts_with('~'), ..Unquoted::default() };
        self.unquote(&mut written.chars(), Quoting::None, &mut word);
        // Several builtins evaluate an array's index, even one that was quoted.
        self.script.opaque |= word.text.contains("[$(") || word.text.contains("[`");
        Word { text: word.text.into(), form: word.form, is_number: word.is_number, tilde: word.tilde }
    }

    /// Finds the commands in a here-document or in arithmetic.
    pub(super) fn document(&mut self, written: &str) {
        self.unquote(&mut written.chars(), Quoting::Document, &mut Unquoted::default());
    }

    fn unquote(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let bare = quoting == Quoting::None;
        while let Some(character) = rest.next() {
            match character {
                '"' if quoting == Quoting::Double => return,
                '"' if bare => self.unquote(rest, Quoting::Double, word),
                '\'' if bare => word.push(self.up_to(rest, '\'').chars()),
                '\\' => match rest.next() {
                    Some('\n') => {}
                    Some(escaped) if bare || "$`\"\\".contains(escaped) => word.push([escaped]),
                    other => word.push(std::iter::once('\\').chain(other)),
                },
                '(' if bare && word.text.ends_with('=') => (word.is_array, word.form) = (true, Form::Split),
                ' ' | ')' if bare && word.is_array => {}
                // The parser took for one word what the shell would not.
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' if bare => self.script.opaque = true,
                '$' => self.dollar(rest, quoting, word),
                '`' => {
                    let inner = self.up_to(rest, '`');
                    // A backslash in here is removed or kept by rules that shells disagree on.
                    self.script.opaque |= inner.contains('\\');
                    self.in_subshell(|walker| walker.text(inner));
                    word.compute(quoting);
                }
                '{' if bare && is_brace_list(rest.as_str()) => word.compute(quoting),
                '*' | '?' | '[' if bare && (character != '[' || may_close(rest.as_str(), ']')) => {
                    word.push([character]);
                    word.form = word.form.max(Form::Glob);
                }
                _ => word.push([character]),
            }
        }
        self.script.opaque |= quoting == Quoting::Double;
    }

    fn dollar(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let after = rest.as_str();
        let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let name = match after.chars().next() {
            Some('(') => return self.parenthesis(rest, quoting, word),
            Some('{') => self.up_to(rest, '}').trim_start_matches('{'),
            Some('\'') if quoting == Quoting::None => return self.ansi_quoted(rest, word),
            Some('"') if quoting == Quoting::None => return,
            // These are numbers, which name no program and no file of note.
            Some('?' | '$' | '#' | '!') => return word.push(std::iter::once('$').chain(rest.next())),
            Some('@') => return word.compute(Quoting::None),
            Some('*' | '-') => return word.compute(quoting),
            Some('[') => return self.script.opaque = true,
            // In zsh these modify an expansion.
            Some('=' | '~' | '^') if quoting == Quoting::None => return word.compute(quoting),
            Some('\\') if after.starts_with("\\\n") => return self.script.opaque = true,
            Some(first) if in_name(first) => {
                let (name, tail) = after.split_at(after.find(|c| !in_name(c)).unwrap_or(after.len()));
                *rest = tail.chars();
                name
            }
            _ => return word.push(['$']),
        };
        if name == "HOME" && word.text.is_empty() && word.form == Form::Literal {
            word.tilde = true;
            return word.push(['~']);
        }
        // Inside `${…}`, these can run a command, assign a variable, or hide where the expansion ends.
        self.script.opaque |= name.contains(['(', '`', '{', '\'', '\\', '='])
            || name.starts_with([' ', '\t', '\n', '|'])
            || name.is_empty()
            || name.ends_with("@P")
            || name.matches('"').count() % 2 == 1;
        word.compute(if name.contains('@') { Quoting::None } else { quoting });
    }

    fn parenthesis(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let (output, after) = match after_plain_arithmetic(rest.as_str()) {
            Some(after) => (Output::Number, after),
            None => {
                // Quotes protect nothing in arithmetic, so reading it as commands may miss some.
                self.script.opaque |= rest.as_str().starts_with("((");
                self.substitution(rest.as_str())
            }
        };
        *rest = after.chars();
        match output {
            Output::Number => word.number(),
            Output::Text(output) if quoting != Quoting::None => word.push(output.trim_end_matches('\n').chars()),
            _ => word.compute(quoting),
        }
    }

    fn ansi_quoted(&mut self, rest: &mut Chars, word: &mut Unquoted) {
        rest.next();
        while let Some(character) = rest.next().filter(|character| *character != '\'') {
            match (character == '\\').then(|| rest.next()) {
                None => word.push([character]),
                Some(Some('n')) => word.push(['\n']),
                Some(Some('t')) => word.push(['\t']),
                Some(_) => word.compute(Quoting::Double),
            }
        }
    }

    fn up_to<'a>(&mut self, rest: &mut Chars<'a>, end: char) -> &'a str {
        let found = rest.as_str().split_once(end);
        self.script.opaque |= found.is_none();
        let (inner, after) = found.unwrap_or_default();
        *rest = after.chars();
        inner
    }
}

/// The words that one list of choices gives, if nothing in the word is quoted or computed.
fn plain_brace_list(written: &str) -> Option<Vec<String>> {
    let (before, rest) = written.split_once('{')?;
    let (list, after) = rest.split_once('}')?;
    let is_plain = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "/._-,*~=@+".contains(c));
    let is_list = written.len() <= MAX_BRACE_LIST_BYTES && list.contains(',');
    (is_list && [before, list, after].into_iter().all(is_plain))
        .then(|| list.split(',').map(|choice| format!("{before}{choice}{after}")).collect())
}

/// Whether what follows a `{` may make it `{a,b}` or `{1..9}`, unlike `{}` and `@{1}`.
fn is_brace_list(after: &str) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES
        || after.rsplit_once('}').is_some_and(|(inner, _)| inner.contains(',') || inner.contains(".."))
}

fn may_close(after: &str, closer: char) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES || after.contains(closer)
}

/// What follows `((…))`, if that holds only names, numbers and operators.
fn after_plain_arithmetic(text: &str) -> Option<&str> {
    let inner = text.strip_prefix("((")?;
    let mut depth = 0_usize;
    for (index, character) in inner.char_indices() {
        match character {
            '(' if inner.get(..index)?.ends_with('$') => return None,
            '(' => depth += 1,
            ')' if depth == 0 => return inner.get(index..)?.strip_prefix("))"),
            ')' => depth -= 1,
            '`' | '\'' | '"' | '\\' | '[' | '{' | ';' | '\n' => return None,
            _ => {}
        }
    }
    None
}
