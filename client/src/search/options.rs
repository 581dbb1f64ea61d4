//! A program's words, sorted into options and operands as `getopt` would.

use remit_shared::value::RunWord;

/// Options that take no value, and that begin the name of one that does.
const WHOLE_NAMES: &[&str] = &["--binary", "--ignore", "--files", "--group"];

/// The options of one program that take a value.
pub struct Syntax {
    pub letters: &'static str,
    /// With spaces between.
    pub names: &'static str,
}

pub struct Options<'a> {
    /// In order, each as `-x` or `--name`.
    given: Vec<(String, Option<Value<'a>>)>,
    pub operands: Vec<&'a RunWord>,
}

/// The text of an option's value, unless it is computed.
pub type Value<'a> = Option<&'a str>;

pub fn literal(word: &RunWord) -> Value<'_> {
    (!word.is_computed).then_some(&word.text)
}

impl<'a> Options<'a> {
    pub fn read(words: impl IntoIterator<Item = &'a RunWord>, syntax: &Syntax) -> Self {
        let (mut options, mut words) = (Self { given: Vec::new(), operands: Vec::new() }, words.into_iter());
        while let Some(word) = words.next() {
            let attached = |value| literal(word).and(Some(value));
            match word.text.as_str() {
                "--" if !word.is_computed => options.operands.extend(words.by_ref()),
                text if text.starts_with("--") => {
                    let (written, value) = text.split_once('=').map_or((text, None), |(name, it)| (name, Some(it)));
                    let name = syntax.taking_a_value(written);
                    let value = value.map(attached).or_else(|| name.and_then(|_| words.next()).map(literal));
                    options.given.push((name.unwrap_or(written).into(), value));
                }
                text if text.len() > 1 && text.starts_with('-') => {
                    let mut letters = text.chars();
                    letters.next();
                    while let Some(letter) = letters.next() {
                        let value = syntax.letters.contains(letter).then(|| match letters.as_str() {
                            "" if !word.is_computed => words.next().and_then(literal),
                            rest => attached(rest),
                        });
                        options.given.push((format!("-{letter}"), value));
                        if value.is_some() {
                            break;
                        }
                    }
                }
                _ => options.operands.push(word),
            }
        }
        options
    }

    /// Whether one of these, which have spaces between, is given in full.
    pub fn has(&self, names: &str) -> bool {
        self.count(names) > 0
    }

    /// As `has`, or by the start of its name. It is for an option that makes a program read more.
    pub fn may_have(&self, names: &str) -> bool {
        let begins = |given: &str| given.len() > 2 && names.split(' ').any(|name| name.starts_with(given));
        self.has(names) || self.given.iter().any(|(given, _)| begins(given))
    }

    pub fn count(&self, names: &str) -> usize {
        self.given.iter().filter(|(given, _)| names.split(' ').any(|name| name == given)).count()
    }

    /// The values of these options in order, each with its option.
    pub fn named_values(&self, names: &str) -> Vec<(&str, Value<'a>)> {
        let wanted = self.given.iter().filter(|(given, _)| names.split(' ').any(|name| name == given));
        wanted.filter_map(|(given, value)| Some((given.as_str(), (*value)?))).collect()
    }

    pub fn values(&self, names: &str) -> Vec<Value<'a>> {
        self.named_values(names).into_iter().map(|(_, value)| value).collect()
    }
}

impl Syntax {
    /// The full name of a long option, which may be written as any start that no other has.
    fn taking_a_value(&self, written: &str) -> Option<&'static str> {
        let mut begun = self.names.split(' ').filter(|name| name.starts_with(written));
        let exact = begun.clone().find(|name| *name == written);
        exact.or_else(|| begun.next().filter(|_| begun.next().is_none() && !WHOLE_NAMES.contains(&written)))
    }
}
