//! The regular expressions of `matches`, which are compiled when the policy is loaded.

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};

use super::context::Context;
use super::error::Result;

const MAX_AUTOMATON_BYTES: usize = 256 << 10;
/// At worst a search visits every state for every byte.
const VISITS_PER_STEP: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    regex: Regex,
    states: usize,
}

impl Pattern {
    /// The error says what is wrong with it.
    pub fn new(written: &str) -> Result<Self, String> {
        let pattern = with_ascii_classes(written);
        let limits = thompson::Config::new().nfa_size_limit(Some(MAX_AUTOMATON_BYTES));
        let automaton = NFA::compiler().configure(limits.which_captures(WhichCaptures::None)).build(&pattern);
        let states = automaton.map_err(|error| cause_of(&error))?.states().len();
        let settings = Regex::config().which_captures(WhichCaptures::Implicit);
        let regex = Regex::builder().configure(settings).build(&pattern).map_err(|error| cause_of(&error))?;
        Ok(Self { regex, states })
    }

    pub fn is_found_in(&self, text: &str, context: &Context) -> Result<bool> {
        context.spend((text.len() + 1).saturating_mul(self.states) / VISITS_PER_STEP)?;
        Ok(self.regex.is_match(text))
    }
}

/// CEL follows RE2, where `\d`, `\s`, `\w` and `\b` know only ASCII. In Rust, `\d` matches the digits of every script.
fn with_ascii_classes(written: &str) -> String {
    let mut pattern = String::new();
    let mut chars = written.chars();
    while let Some(first) = chars.next() {
        let escaped = if first == '\\' { chars.next() } else { None };
        match escaped {
            Some('d') => pattern.push_str("[0-9]"),
            Some('D') => pattern.push_str("[^0-9]"),
            Some('s') => pattern.push_str(r"[\t\n\f\r\x20]"),
            Some('S') => pattern.push_str(r"[^\t\n\f\r\x20]"),
            Some('w') => pattern.push_str("[0-9A-Za-z_]"),
            Some('W') => pattern.push_str("[^0-9A-Za-z_]"),
            Some('b') => pattern.push_str(r"(?-u:\b)"),
            Some('B') => pattern.push_str(r"(?-u:\B)"),
            // RE2 reads these as the signs themselves, and Rust as the edges of a word.
            Some(sign @ ('<' | '>')) => pattern.push(sign),
            _ => pattern.extend([first].into_iter().chain(escaped)),
        }
    }
    pattern
}

/// A syntax error draws the pattern first, and gives the cause on its last line.
fn cause_of(error: &dyn std::error::Error) -> String {
    let message = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    message.lines().last().unwrap_or_default().trim_start_matches("error: ").into()
}
