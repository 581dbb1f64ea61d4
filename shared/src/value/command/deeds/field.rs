//! What is known of an expanded word, and of what flows through a pipe.

use crate::Text;

/// Stands for text that is known only when the line runs. The three marks are noncharacters.
pub const COMPUTED: char = '\u{fdd0}';
pub const COMPUTED_TEXT: &str = "\u{fdd0}";
/// At the start of a path, the call's own folder, wherever the shell has gone since.
pub const CALL_FOLDER: char = '\u{fdd1}';
/// Parts the fields that one word gives.
pub const BREAK: char = '\u{fdd2}';

/// A number that is known only when the line runs names no other file or host than this one does.
pub const SOME_NUMBER: &str = "0";

/// A word once the shell has expanded it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub text: String,
    pub shape: Shape,
    /// The address that its text was fetched from.
    pub download: Option<Text>,
    /// It holds the value of a variable that is named like a credential.
    pub is_secret: bool,
    /// It comes from a command that lists all things of a kind, as `docker ps -q` does.
    pub is_listing: bool,
}

/// How a field's text names files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    #[default]
    Plain,
    /// The shell expands it, and so can an adapter.
    Glob,
    /// Some of the files that the shell would find for it, as `ls` or `git` lists them.
    Listed,
    /// Some of the files that fit it, as a program such as `find` picks them.
    Found,
    /// Any file beneath this folder.
    Tree,
}

/// A command's standard input or output.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub content: Field,
    /// The file that it is a copy of.
    pub file: Option<Field>,
    /// The file of which it is a committed version.
    pub version_of: Option<String>,
    /// It comes from a pipe or a redirection.
    pub is_connected: bool,
    /// It shows no credential of those that its command was given.
    pub hides_values: bool,
}

impl Field {
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn computed() -> Self {
        Self::plain(COMPUTED)
    }

    pub fn is_computed(&self) -> bool {
        self.text.contains(COMPUTED)
    }

    /// Other text from the same source.
    pub fn part(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), download: self.download.clone(), ..*self }
    }

    pub fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.shape = self.shape.max(other.shape);
        self.download = self.download.take().or_else(|| other.download.clone());
        self.is_secret |= other.is_secret;
        self.is_listing |= other.is_listing;
    }

    pub fn joined(fields: &[Self], separator: char) -> Self {
        let mut joined = Self::default();
        for (index, field) in fields.iter().enumerate() {
            joined.text.extend((index > 0).then_some(separator));
            joined.append(field);
        }
        joined
    }

    /// The parts between the separators that are not empty.
    pub fn split(&self, is_separator: fn(char) -> bool) -> Vec<Self> {
        self.text.split(is_separator).filter(|text| !text.is_empty()).map(|text| self.part(text)).collect()
    }

    pub fn base_name(&self) -> &str {
        self.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }
}

impl Stream {
    pub fn of(content: Field) -> Self {
        Self { content, is_connected: true, ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self::of(Field::computed())
    }

    /// What a line starts with.
    pub fn unconnected() -> Self {
        Self { is_connected: false, ..Self::unknown() }
    }

    /// The output of one command, then that of another.
    pub fn then(mut self, next: Self) -> Self {
        if self.content.text.is_empty() {
            return next;
        }
        if !(next.content.text.is_empty() || self.content.text.ends_with(COMPUTED) && next.content == Field::computed())
        {
            self.content.append(&next.content);
        }
        self
    }
}

pub fn bytes(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.text.len()).sum()
}

/// Whether the name has one of the wildcards that the shell expands.
pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?']) || text.split_once('[').is_some_and(|(_, rest)| rest.contains(']'))
}
