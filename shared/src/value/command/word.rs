//! One word of a command, with what is known of it once the shell has expanded it.

use crate::Text;
use crate::value::glob::may_expand_to;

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

/// What an assignment gives its variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Assigns {
    Value,
    List,
}

/// From the most that is known of a word to the least.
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

    /// A file of commands is a program like any other. A pipe is not.
    pub(super) fn is_script_file(&self) -> bool {
        let is_device = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            path.starts_with("/dev/")
                || path.starts_with("/proc/")
                || matches!(name, "cmdline" | "environ" | "stderr" | "stdin" | "stdout")
                || name.bytes().all(|byte| byte.is_ascii_digit())
        };
        self.literal().is_some_and(|path| !path.starts_with('-') && !is_device(path))
    }
}

/// Whether it may be part of a variable's name.
pub(super) fn in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether a program may take `written` for this option. Most accept any start of a long option's name.
pub(crate) fn abbreviates(written: &str, option: &str) -> bool {
    written == option || (written.len() > 2 && written.starts_with("--") && option.starts_with(written))
}
