//! Unquotes one word and finds the commands inside it.
//!
//! The shell parser has a reader of words too. It is not used, since nesting makes its time grow exponentially, and it
//! misreads a here-document inside a substitution, which is how coding agents write commit messages.

use std::str::Chars;

use super::output::Output;
use super::variables::Content;
use super::walk::Walker;
use super::{braces, escapes};
use crate::Text;
use crate::matcher::may_expand_to;

/// How far a closing bracket is looked for before it is assumed, which keeps reading linear.
const MAX_LOOKAHEAD_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// Without quotes. Of a computed word, only what comes before the first computed part.
    pub text: Text,
    pub form: Form,
    /// It is a computed number, alone or as the value of an option, as in `-j$(nproc)`. If split, it may be several
    /// numbers or none.
    pub is_number: bool,
    /// Its leading `~` is the shell's, and not part of a name.
    pub(super) tilde: bool,
    /// The text with the home folder in place of that `~`.
    pub with_home: Option<Text>,
    pub(super) sources: Sources,
    /// Set if the shell reads it as an assignment, which has then been taken in.
    pub(super) assigns: Option<Assigns>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assigns {
    Value,
    List,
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

/// Where the computed parts of a word come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Sources {
    Variables(Vec<Text>),
    Unknown,
}

/// A word that is being read.
#[derive(Default)]
pub(super) struct Unquoted {
    pub text: String,
    pub form: Form,
    pub tilde: bool,
    pub is_number: bool,
    pub sources: Sources,
    /// It is inside `${…}`.
    pub in_parameter: bool,
    /// It has a list such as `{a,b}`.
    pub has_list: bool,
    /// What is written after the first computed part.
    pub tail: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    Document,
}

impl Default for Sources {
    fn default() -> Self {
        Self::Variables(Vec::new())
    }
}

impl Word {
    pub(super) fn unknown() -> Self {
        Self { form: Form::Split, sources: Sources::Unknown, ..Self::default() }
    }

    /// A path that is not written in the line. It may start with the shell's `~`.
    pub(super) fn implied(path: &str) -> Self {
        Self { text: path.into(), tilde: true, ..Self::default() }
    }

    pub fn is_computed(&self) -> bool {
        self.form >= Form::Computed
    }

    pub(super) fn literal(&self) -> Option<&str> {
        (self.form == Form::Literal).then_some(&self.text)
    }

    /// Whether it may give this text, which has no digit.
    pub fn may_be(&self, text: &str) -> bool {
        match self.form {
            Form::Glob => may_expand_to(&self.text, text),
            Form::Computed | Form::Split if !self.is_number => text.starts_with(self.text.as_str()),
            _ => self.text == text,
        }
    }

    /// A part of this word, such as an option's value. Many programs expand a `~` there themselves.
    pub(super) fn part(&self, text: &str) -> Self {
        Self { text: text.into(), tilde: true, ..self.clone() }
    }
}

impl Unquoted {
    pub fn push(&mut self, text: impl IntoIterator<Item = char>) {
        self.is_number = false;
        if self.form < Form::Computed { self.text.extend(text) } else { self.tail.extend(text) }
    }

    pub fn number(&mut self, form: Form) {
        let is_option = self.text.starts_with('-') && (self.text.len() <= 2 || self.text.ends_with('='));
        self.is_number = self.form == Form::Literal && (self.text.is_empty() || is_option);
        self.form = self.form.max(form);
    }

    /// Adds text that is not known, or that is the value of a variable.
    pub fn compute(&mut self, quoting: Quoting, variable: Option<&str>) {
        self.is_number = false;
        self.form = self.form.max(quoting.form());
        match (&mut self.sources, variable) {
            (Sources::Variables(names), Some(name)) => names.push(name.into()),
            (sources, _) => *sources = Sources::Unknown,
        }
    }

    pub fn finish(self) -> Word {
        // After an empty variable, these would start an option or a subscript.
        let sources =
            if self.tail.starts_with('-') || self.tail.contains('[') { Sources::Unknown } else { self.sources };
        let Self { text, form, is_number, tilde, .. } = self;
        Word { text: text.into(), form, is_number, tilde, sources, ..Word::default() }
    }
}

impl Quoting {
    /// What an expansion makes of a word.
    pub fn form(self) -> Form {
        if self == Self::None { Form::Split } else { Form::Computed }
    }
}

impl Walker {
    /// An argument, which a list such as `src/{a,b}` makes several.
    pub(super) fn arguments(&mut self, written: &str) -> Vec<Word> {
        // Not every shell has braces.
        let choices = (!self.may_be_posix && self.take_words(1)).then(|| braces::expand(written)).flatten();
        match choices.filter(|choices| self.take_words(choices.len())) {
            Some(choices) => choices.iter().filter(|it| !it.is_empty()).map(|choice| self.word(choice)).collect(),
            None if braces::is_numbers(written) => vec![Word { is_number: true, ..Word::unknown() }],
            None => vec![self.word(written)],
        }
    }

    pub(super) fn word(&mut self, written: &str) -> Word {
        let mut word = Unquoted { tilde: written.starts_with('~'), ..Unquoted::default() };
        // Without a `/`, the variable behind a `~` gives the whole word.
        let variables: &[&str] = match written.strip_prefix('~').filter(|rest| !rest.contains('/')) {
            Some("") => &["HOME"],
            Some(_) => &["HOME", "PWD", "OLDPWD", "DIRSTACK"],
            None => &[],
        };
        variables.iter().for_each(|name| self.variables.need(name, Content::Inherited));
        self.unquote(&mut written.chars(), Quoting::None, &mut word);
        word.finish()
    }

    /// Finds the commands in a here-document.
    pub(super) fn document(&mut self, written: &str) {
        self.unquote(&mut written.chars(), Quoting::Document, &mut Unquoted::default());
    }

    pub(super) fn unquote(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let bare = quoting == Quoting::None;
        while let Some(character) = rest.next() {
            match character {
                '"' if quoting == Quoting::Double => return,
                '"' if bare => self.unquote(rest, Quoting::Double, word),
                '\'' if bare => word.push(self.up_to(rest, '\'').chars()),
                // Bash removes the quotes and some backslashes inside `${…}` before it looks for expansions there.
                '\\' if word.in_parameter => self.script.opaque = true,
                '\\' => match rest.next() {
                    Some('\n') => {}
                    Some(escaped) if bare || "$`\"\\".contains(escaped) => word.push([escaped]),
                    other => word.push(std::iter::once('\\').chain(other)),
                },
                // The parser took for one word what the shell would not.
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')' if bare => self.script.opaque = true,
                '$' => self.dollar(rest, quoting, word),
                '`' => self.backquotes(rest, quoting, word),
                '{' if bare && is_brace_list(rest.as_str()) => {
                    self.script.opaque |= braces::gives_punctuation(rest.as_str());
                    word.has_list = true;
                    word.compute(quoting, None);
                }
                '*' | '?' | '[' if bare && (character != '[' || may_close(rest.as_str(), ']')) => {
                    word.push([character]);
                    (word.form, word.sources) = (word.form.max(Form::Glob), Sources::Unknown);
                }
                _ => word.push([character]),
            }
        }
        self.script.opaque |= quoting == Quoting::Double;
    }

    pub(super) fn backquotes(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        let inner = self.up_to(rest, '`');
        // A backslash in here is removed or kept by rules that shells disagree on.
        self.script.opaque |= inner.contains('\\');
        self.in_subshell(|walker| walker.text(inner));
        word.compute(quoting, None);
    }

    /// Reads the `(…)` or `((…))` after a `$`.
    pub(super) fn parenthesis(&mut self, rest: &mut Chars, quoting: Quoting, word: &mut Unquoted) {
        if let Some(expression) = rest.as_str().strip_prefix("((") {
            *rest = expression.chars();
            self.arithmetic(rest, Some(')'));
            // Otherwise it is a subshell, whose commands were taken for variables.
            self.script.opaque |= rest.next() != Some(')');
            return self.number(quoting, Form::Computed, word);
        }
        let (output, after) = self.substitution(rest.as_str());
        *rest = after.chars();
        match output {
            Output::Number => self.number(quoting, Form::Computed, word),
            Output::Numbers => self.number(quoting, quoting.form(), word),
            Output::Text(output) if quoting != Quoting::None => word.push(output.trim_end_matches('\n').chars()),
            _ => word.compute(quoting, None),
        }
    }

    pub(super) fn number(&mut self, quoting: Quoting, form: Form, word: &mut Unquoted) {
        if quoting == Quoting::None {
            self.variables.need("IFS", Content::Inherited);
        }
        word.number(form);
    }

    /// Reads the `'…'` after a `$`.
    pub(super) fn ansi_quoted(&mut self, rest: &mut Chars, word: &mut Unquoted) {
        rest.next();
        while let Some(character) = rest.next() {
            match character {
                '\'' => return,
                '\\' => {
                    // To a shell without `$'…'`, the quotes end here.
                    self.script.opaque |= self.may_be_posix && rest.as_str().starts_with('\'');
                    match escapes::decode(rest) {
                        Some(decoded) => word.push([decoded]),
                        None => word.compute(Quoting::Double, None),
                    }
                }
                _ => word.push([character]),
            }
        }
        self.script.opaque = true;
    }

    pub(super) fn up_to<'a>(&mut self, rest: &mut Chars<'a>, end: char) -> &'a str {
        let found = rest.as_str().split_once(end);
        self.script.opaque |= found.is_none();
        let (inner, after) = found.unwrap_or_default();
        *rest = after.chars();
        inner
    }
}

/// Whether what follows a `{` may make it `{a,b}` or `{1..9}`, unlike `{}` and `@{1}`.
fn is_brace_list(after: &str) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES
        || after
            .rsplit_once('}')
            .is_some_and(|(inner, _)| inner.contains(',') || inner.contains("..") || inner.contains(".\\\n"))
}

fn may_close(after: &str, closer: char) -> bool {
    after.len() > MAX_LOOKAHEAD_BYTES || after.contains(closer)
}
