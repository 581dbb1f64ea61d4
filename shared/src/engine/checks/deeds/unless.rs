//! `unless`: whether the user's own words make a rule's question needless.

use super::like::absolute;
use super::places::{Folders, beneath, page_spellings, pages};
use crate::Text;
use crate::engine::call::Call;
use crate::intent::{Phrases, Spelling, Words};
use crate::json::Json;
use crate::policy::{SelectedDeed, Unless};
use crate::value::{DeedObject, Place, Value};

/// A request scores at least this. A policy may set `allow_at` lower, and a mere mention must still not count here.
const REQUEST_SCORE: f32 = 0.6;
/// How many arguments are searched for words that were ruled out. A deed with more may have one.
const MAX_ARGUMENTS: usize = 64;
/// A longer argument is a text, and no name.
const MAX_NAME_BYTES: usize = 256;
/// People say the one and programs take the other.
const SAME_NAMES: [[&str; 2]; 2] = [["prod", "production"], ["dev", "development"]];

/// What the user's latest words say of an object.
#[derive(PartialEq)]
enum Naming {
    Named,
    RuledOut,
    Neither,
}

pub(super) fn is_excused(unless: Unless, selected: &SelectedDeed, call: &Call) -> bool {
    let (deed, words) = (&selected.of_call.deed, &call.session.words);
    if unless == Unless::default() || matches!(deed.object, DeedObject::Unknown) {
        return false;
    }
    let is_asked = || {
        let score = words.score(&phrases(selected)).score;
        unless.asked
            && score >= call.active.policy.intent.allow_at.max(REQUEST_SCORE)
            && !has_ruled_out_word(selected, call)
    };
    match naming(selected, words, &call.context().place) {
        Naming::Named => unless.named && selected.is_certain || is_asked(),
        Naming::Neither => deed.is_usual && is_asked(),
        Naming::RuledOut => false,
    }
}

/// The object of `git push origin main` is the remote, and "not to main" rules out another of its arguments.
fn has_ruled_out_word(selected: &SelectedDeed, call: &Call) -> bool {
    let (deed, words) = (&selected.of_call.deed, &call.session.words);
    if !words.has_exclusions() {
        return false;
    }
    let arguments: Vec<&Text> = match &deed.given {
        Some(given) => given.words.iter().take(MAX_ARGUMENTS + 1).collect(),
        None if deed.program.is_empty() => {
            let values = call.input.args().map(Json::members).unwrap_or_default().iter();
            values
                .flat_map(|(_, value)| value.values_at("."))
                .filter_map(Json::scalar)
                .take(MAX_ARGUMENTS + 1)
                .collect()
        }
        None => Vec::new(),
    };
    let phrases = phrases(selected);
    let is_name = |argument: &&&Text| {
        argument.len() <= MAX_NAME_BYTES
            && !argument.contains(char::is_whitespace)
            && !deed.subcommand.split(' ').any(|word| word == argument.as_str())
    };
    let mut names = arguments.iter().filter(is_name).flat_map(|argument| names_in(argument));
    arguments.len() > MAX_ARGUMENTS || names.any(|name| words.excludes(name, Spelling::Email, Some(&phrases)))
}

/// `main` in `+HEAD:refs/heads/main` and in `--branch=main`, and `tags` in `--tags`.
fn names_in(argument: &str) -> impl Iterator<Item = &str> {
    let parts = argument.split([':', '+', '=', ',']).map(|part| {
        ["--", "refs/", "heads/", "tags/"].iter().fold(part, |part, lead| part.strip_prefix(lead).unwrap_or(part))
    });
    parts.chain([argument]).filter(|name| !name.is_empty()).flat_map(|name| {
        let same: Option<[&str; 2]> = SAME_NAMES.into_iter().find(|names| names.contains(&name));
        std::iter::once(name).chain(same.into_iter().flatten())
    })
}

fn phrases(selected: &SelectedDeed) -> Phrases {
    Phrases::asked_by(&selected.of_call.deed.asked_by)
}

/// To name a folder or a page names all beneath it. To rule one out does too, and wins within one message.
fn naming(selected: &SelectedDeed, words: &Words, place: &Place) -> Naming {
    let written = &selected.of_call.deed.written;
    let (spellings, spelling) = match (selected.object, &selected.of_call.deed.object) {
        (Some(_), DeedObject::Address(url)) => {
            (pages(url).into_iter().flat_map(|page| page_spellings(url, page)).collect(), Spelling::Url)
        }
        (Some(path @ Value::Path(_)), _) => (path_spellings(path, place), Spelling::Exact),
        (Some(name), _) => (vec![name.identity().into(), written.to_string()], Spelling::Exact),
        (None, _) => return Naming::Neither,
    };
    let spellings: Vec<String> = spellings.into_iter().filter(|it: &String| !it.is_empty()).collect();
    let named = spellings.iter().filter_map(|it| words.named_in(it, spelling)).max();
    match spellings.iter().filter_map(|it| words.ruled_out_in(it, spelling)).max() {
        Some(message) if Some(message) >= named => Naming::RuledOut,
        _ if named.is_some() => Naming::Named,
        _ => Naming::Neither,
    }
}

/// How a person may write the file, or a folder above it that is not broad.
fn path_spellings(path: &Value, place: &Place) -> Vec<String> {
    let (Some(file), folders) = (absolute(path), Folders::of(place)) else { return Vec::new() };
    let names = std::iter::once(file.as_str()).chain(Folders::above(&file)).take_while(|it| !folders.is_broad(it));
    let spellings = names.flat_map(|name| {
        let from_home = beneath(name, &folders.home).map(|rest| format!("~{rest}"));
        let starts = std::iter::once(folders.cwd.as_str()).chain(Folders::above(&folders.cwd));
        let relative = starts.enumerate().find_map(|(ups, start)| {
            Some(format!("{}{}", "../".repeat(ups), beneath(name, start)?.trim_start_matches('/')))
        });
        let dotted = relative.as_ref().map(|relative| format!("./{relative}"));
        [Some(name.to_owned()), from_home, relative, dotted].into_iter().flatten()
    });
    // A bare word such as `build` could be there by chance.
    spellings.flat_map(|it| [format!("{it}/"), it]).filter(|it| it.contains(['/', '.'])).collect()
}
