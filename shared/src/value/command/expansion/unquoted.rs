//! A word while it is being read.

use crate::value::command::word::{Form, Sources, Word};

/// The first five fields become those of the [`Word`].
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

/// What encloses the text that is being read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    Document,
}

impl Unquoted {
    pub fn push(&mut self, text: impl IntoIterator<Item = char>) {
        self.is_number = false;
        if self.form < Form::Computed { self.text.extend(text) } else { self.tail.extend(text) }
    }

    /// Adds a number that is known only when the command runs.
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
