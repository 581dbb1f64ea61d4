//! The words after a prohibition's program, and the ways in which a command may spell them.

use crate::Text;
use crate::value::command::{Form, Word, abbreviates, expand_braces};
use crate::value::glob::{BadGlob, Glob, is_glob, may_expand_to, may_overlap};

/// For these programs, the letters after one dash are the name of one option, such as `-name`.
const NEVER_BUNDLE: &[&str] =
    &["cc", "clang", "ffmpeg", "find", "g++", "gcc", "go", "java", "openssl", "terraform", "tofu", "xcodebuild"];
/// Other spellings of a short option, for one program or for any.
const SYNONYMS: &[(Option<&str>, char, &str)] =
    &[(None, 'f', "--force"), (None, 'r', "--recursive"), (Some("rm"), 'r', "-R")];
/// How many options of a bundle are tried as the one that takes the rest as its value.
const MAX_BUNDLED: usize = 32;

#[derive(Debug)]
pub(super) struct LooseWord {
    /// One for each choice in its braces.
    choices: Box<[Choice]>,
    class: WordClass,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum WordClass {
    /// It must come after the operands before it.
    Operand,
    Option,
    /// It follows an option, to which it may be attached.
    Value,
}

#[derive(Debug)]
struct Choice {
    text: Text,
    glob: Glob,
}

impl LooseWord {
    /// `globs` has each of the words, compiled.
    pub fn compile(words: &[Text], globs: &[Glob]) -> Result<Vec<Self>, BadGlob> {
        let mut compiled: Vec<Self> = Vec::with_capacity(words.len());
        for (word, glob) in words.iter().zip(globs) {
            // Several lists in one word multiply, and a scope must not take much more memory than its text.
            let is_worth_expanding =
                |texts: &Vec<String>| texts.len() <= word.len() && texts.iter().any(|it| it.starts_with('-'));
            let choice = |text: &String| Ok(Choice { text: text.into(), glob: Glob::new(text)? });
            let choices: Box<[Choice]> = match expand_braces(word).filter(is_worth_expanding) {
                Some(texts) => texts.iter().map(choice).collect::<Result<_, BadGlob>>()?,
                None => Box::new([Choice { text: word.clone(), glob: glob.clone() }]),
            };
            let class = match compiled.last() {
                _ if choices.iter().any(|choice| choice.text.starts_with('-')) => WordClass::Option,
                Some(last) if last.class == WordClass::Option => WordClass::Value,
                _ => WordClass::Operand,
            };
            compiled.push(Self { choices, class });
        }
        Ok(compiled)
    }

    /// Whether the arguments may hold the operands in order, and the options and their values anywhere.
    pub fn occur_in(words: &[Self], program: &str, arguments: &[Word]) -> bool {
        if !has_operands(words, arguments.iter()) {
            return false;
        }
        // A lone computed word cannot be both an operand and an option.
        let is_computed = |word: &Word| word.form == Form::Computed;
        let is_taken = arguments.iter().filter(|word| is_computed(word)).count() == 1
            && !has_operands(words, arguments.iter().filter(|word| !is_computed(word)));
        let free = || arguments.iter().enumerate().filter(|(_, word)| !(is_taken && is_computed(word)));
        words.iter().all(|word| match word.class {
            WordClass::Operand => true,
            WordClass::Value => {
                free().any(|(_, it)| word.choices.iter().any(|choice| choice.may_be(it) || choice.is_attached_to(it)))
            }
            WordClass::Option => word.choices.iter().any(|choice| {
                free().any(|(index, it)| choice.may_be_option(program, it, arguments.get(index + 1)))
                    || choice.letters(program).is_some_and(|letters| {
                        letters.chars().all(|letter| free().any(|(_, it)| may_have_letter(program, it, letter)))
                    })
            }),
        })
    }
}

fn has_operands<'a>(words: &[LooseWord], arguments: impl Iterator<Item = &'a Word>) -> bool {
    let mut wanted = words.iter().filter(|word| word.class == WordClass::Operand).peekable();
    for argument in arguments {
        let may_be_several = matches!(argument.form, Form::Glob | Form::Split);
        let is_met = |word: &&LooseWord| word.choices.iter().any(|choice| choice.may_be(argument));
        while wanted.next_if(is_met).is_some() && may_be_several {}
    }
    wanted.next().is_none()
}

impl Choice {
    fn may_be(&self, word: &Word) -> bool {
        self.may_be_text(word, &word.text) || word.with_home.as_ref().is_some_and(|text| self.may_be_text(word, text))
    }

    fn may_be_text(&self, word: &Word, written: &str) -> bool {
        let text = self.text.as_str();
        match word.form {
            Form::Literal => self.glob.matches(written),
            Form::Glob if is_glob(text) => may_overlap(written, text),
            Form::Glob => may_expand_to(written, text),
            _ if word.is_number => {
                text.contains(|c: char| c.is_ascii_digit() || "*?[".contains(c)) || self.glob.matches(written)
            }
            Form::Computed => is_glob(text) || text.starts_with(written) || written.starts_with(text),
            Form::Split => true,
        }
    }

    /// `--force` is also `--forc` and `--force=yes`. `--mode=x` is also `--mode x`, and `-XPOST` is `-X POST`.
    fn may_be_option(&self, program: &str, word: &Word, next: Option<&Word>) -> bool {
        if self.may_be(word) {
            return true;
        }
        let (written, value) = word.text.split_once('=').map_or((&*word.text, None), |(name, it)| (name, Some(it)));
        let name = self.text.split(['=', '*', '?', '[', '{']).next().unwrap_or_default();
        let next_completes = |start: &str| {
            next.is_some_and(|next| next.form != Form::Literal || self.glob.matches(&format!("{start}{}", next.text)))
        };
        if !name.starts_with("--") && !NEVER_BUNDLE.contains(&program) {
            let (option, rest) = name.split_at_checked(2).unwrap_or_default();
            return !rest.is_empty()
                && bundle(word).ends_with(option.trim_start_matches('-'))
                && next.is_some_and(|next| next.text == rest);
        }
        let is_named = abbreviates(written, name)
            // A program that bundles nothing often takes two dashes for one.
            || written.strip_prefix('-') == Some(name)
            || (word.form == Form::Glob && (3..=name.len()).filter_map(|end| name.get(..end)).any(|it| may_expand_to(written, it)));
        match value {
            _ if !is_named => value.is_some() && self.glob.matches(written),
            _ if self.glob.matches(name) || word.form != Form::Literal => true,
            Some(value) => self.glob.matches(&format!("{name}={value}")),
            None => next_completes(&format!("{name}=")),
        }
    }

    fn is_attached_to(&self, word: &Word) -> bool {
        let Some(option) = word.text.strip_prefix('-') else { return false };
        let in_bundle = (1..=bundle(word).len().min(MAX_BUNDLED)).filter_map(|start| option.get(start..));
        let mut values = in_bundle.chain(option.split_once('=').map(|(_, value)| value));
        (word.form != Form::Literal && !word.is_number)
            || values.any(|value| !value.is_empty() && self.glob.matches(value))
    }

    /// `rf` for `-rf`, which is also written `-fr`, `-r -f` and `-rvf`.
    fn letters(&self, program: &str) -> Option<&str> {
        let letters = self.text.strip_prefix('-')?.trim_end_matches('*');
        let is_bundle = !letters.is_empty() && letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        (is_bundle && !NEVER_BUNDLE.contains(&program)).then_some(letters)
    }
}

fn may_have_letter(program: &str, word: &Word, letter: char) -> bool {
    let letters = bundle(word);
    // Whether all that is written of it could start a bundle.
    let is_open = word.text.is_empty() || word.text.strip_prefix('-') == Some(letters);
    let is_synonym = |(only, short, other): &(Option<&str>, char, &str)| {
        *short == letter
            && only.is_none_or(|only| only == program)
            && (abbreviates(&word.text, other)
                || (other.len() == 2 && letters.contains(other.trim_start_matches('-')))
                || (word.form != Form::Literal && word.may_be(other)))
    };
    letters.contains(letter)
        || SYNONYMS.iter().any(is_synonym)
        || match word.form {
            _ if word.is_number => false,
            Form::Literal => false,
            Form::Glob => may_be_bundle(&word.text),
            Form::Computed => is_open,
            Form::Split => true,
        }
}

/// Whether a glob can name a file that is taken for a bundle, as `-*` and `*` can, and `*.rs` hardly.
fn may_be_bundle(glob: &str) -> bool {
    let end = glob.rsplit(['*', '?', ']']).next().unwrap_or_default();
    glob.starts_with(['-', '*', '?', '['])
        && !glob.starts_with("--")
        && end.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The short options at the start of a word: `rf` for `-rf`, and `vo` for `-vo/tmp/x`.
fn bundle(word: &Word) -> &str {
    let rest = word.text.strip_prefix('-').unwrap_or_default();
    rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '#').next().unwrap_or_default()
}
