//! The paths that a program's arguments name, and the hidden files that it reaches by reading a folder whole.

use crate::value::command::script::PathWord;
use crate::value::command::shell::Shell;
use crate::value::command::word::{Form, Word, abbreviates};
use crate::value::glob::is_glob;
use crate::value::path::MAX_PATH_BYTES;

/// How many options of a bundle are tried as the one that takes the rest as its value.
const MAX_BUNDLED: usize = 32;
const MAX_GLOBS: usize = 256;
/// Options of `grep` and `rg` that take a value.
const VALUE_LETTERS: [char; 9] = ['d', 'e', 'f', 'g', 'm', 't', 'A', 'B', 'C'];
const VALUE_NAMES: &[&str] = &[
    "--after-context",
    "--before-context",
    "--context",
    "--directories",
    "--exclude-dir",
    "--exclude-from",
    "--file",
    "--glob",
    "--iglob",
    "--include",
    "--max-count",
    "--regexp",
    "--type",
];

/// Notes each argument as a path, and any path inside one, as in `--file=x`, `-ox`, `if=x` and `@x`.
pub(super) fn note_operands(shell: &mut Shell, program: &str, words: &[Word]) {
    let outer = shell.folders.clone();
    let (mut options_ended, mut previous) = (false, "");
    let takes_message =
        program == "git" && words.first().is_some_and(|it| matches!(it.literal(), Some("commit" | "stash" | "tag")));
    for word in words {
        let text = word.text.as_str();
        let is_option = !options_ended && text.starts_with('-');
        let value = text.split_once('=').map(|(_, value)| value);
        let bundle = text.strip_prefix('-').filter(|rest| is_option && !rest.starts_with('-')).unwrap_or_default();
        let letters = bundle.bytes().take_while(u8::is_ascii_alphanumeric).count();
        // `-la` is two options, and `-rf.env` may be `-r -f .env`.
        let has_value = bundle.contains(['/', '.', '_', '~', '@']);
        shell.script.hides_paths |= has_value && letters > MAX_BUNDLED;
        let attached = (1..=letters.min(MAX_BUNDLED)).filter(|_| has_value).filter_map(|start| bundle.get(start..));
        let inside = [
            value,
            value.unwrap_or(bundle.get(letters..).filter(|_| is_option).unwrap_or(text)).strip_prefix('@'),
            text.strip_prefix("file://"),
            text.split_once(':').map(|(_, path)| path).filter(|path| program == "git" && !path.starts_with("//")),
        ];
        let is_message = takes_message && !options_ended && matches!(previous, "-m" | "-am" | "--message");
        if !(is_message && word.form == Form::Computed) {
            if !is_option || word.is_computed() {
                shell.operand(word);
            }
            inside.into_iter().flatten().chain(attached).for_each(|part| shell.operand(&word.part(part)));
        }
        if previous == "-C" && matches!(program, "git" | "make" | "tar" | "go" | "cargo") {
            shell.folders.add(&shell.folders.entering(word));
        }
        options_ended |= text == "--";
        previous = text;
    }
    shell.folders = outer;
}

/// Notes globs for the hidden files in the folders that a program reads whole, which no operand names. They cover only
/// each folder and one level down, since a whole tree is too slow to list for every search.
pub(super) fn note_hidden_files(shell: &mut Shell, program: &str, arguments: &[Word]) {
    let here = Word::implied(".");
    let has = |letters: &[char], names: &[&str]| {
        arguments.iter().any(|word| {
            letters_of(&word.text).contains(letters) || names.iter().any(|name| abbreviates(&word.text, name))
        })
    };
    let plain: Vec<&Word> = arguments.iter().filter(|word| !word.text.starts_with('-')).collect();
    let but_last = plain.split_last().map_or(Vec::new(), |(_, sources)| sources.to_vec());
    // `-d recurse`, which may be shortened too.
    let recurses = || values(arguments, &["-d", "--directories"]).any(|action| action.starts_with("rec"));
    let (folders, endings) = match program {
        "grep" | "egrep" | "fgrep" if has(&['r', 'R'], &["--recursive", "--dereference-recursive"]) || recurses() => {
            (searched(arguments, &here), included(arguments))
        }
        "rg" if has(&['u', '.'], &["--hidden", "--unrestricted"]) => (searched(arguments, &here), vec![""]),
        // It passes over hidden files, except those that a glob picks.
        "rg" => (searched(arguments, &here), picked(arguments)),
        "cp" if has(&['r', 'R', 'a'], &["--recursive", "--archive"]) => (but_last, vec![""]),
        "rsync" | "scp" => (but_last, vec![""]),
        "diff" if has(&['r'], &["--recursive"]) => (plain, vec![""]),
        "tar" | "zip" => (plain, vec![""]),
        _ => return,
    };
    // A literal word with a wildcard in it is a pattern to search for.
    let may_be_folder = |word: &&Word| word.form == Form::Glob || word.literal().is_some_and(|it| !is_glob(it));
    let pairs = folders.into_iter().filter(may_be_folder).flat_map(|folder| endings.iter().map(move |it| (folder, it)));
    pairs.take(MAX_GLOBS).for_each(|(folder, ending)| note_globs(shell, folder, ending));
}

fn note_globs(shell: &mut Shell, folder: &Word, ending: &str) {
    if shell.script.hidden_file_globs.len() >= MAX_GLOBS || folder.text.len() + ending.len() > MAX_PATH_BYTES {
        shell.script.hides_paths = true;
        return;
    }
    for (levels, is_recursive) in [("", false), ("/*", true)] {
        let paths = shell.paths_of(folder, &format!("{}{levels}/.*{ending}", folder.text), true);
        shell.script.hidden_file_globs.extend(paths.into_iter().map(|path| PathWord { is_recursive, ..path }));
    }
}

/// The operands of `grep` or `rg`, less the pattern.
fn searched<'a>(arguments: &'a [Word], here: &'a Word) -> Vec<&'a Word> {
    let takes_value = |text: &str| {
        matches!(option_with_value(text), Some((_, ""))) || VALUE_NAMES.iter().any(|name| abbreviates(text, name))
    };
    let gives_pattern = |text: &str| {
        let name = text.split('=').next().unwrap_or(text);
        matches!(option_with_value(text), Some(('e' | 'f', _))) || abbreviates(name, "--regexp") || name == "--file"
    };
    let operands =
        after_each(arguments).filter(|(previous, word)| !takes_value(previous) && !word.text.starts_with('-'));
    let pattern_is_first = !arguments.iter().any(|word| gives_pattern(&word.text));
    let folders: Vec<&Word> = operands.map(|(_, word)| word).skip(pattern_is_first.into()).collect();
    if folders.is_empty() { vec![here] } else { folders }
}

/// How the names of the files that `grep` reads may end. An `--include` narrows them only if no `--exclude` is first.
fn included(arguments: &[Word]) -> Vec<&str> {
    let mut options = arguments.iter().filter_map(|word| word.text.split('=').next());
    match options.find(|option| abbreviates(option, "--include") || abbreviates(option, "--exclude-from")) {
        Some(option) if abbreviates(option, "--include") => values(arguments, &["--include"]).map(ending).collect(),
        _ => vec![""],
    }
}

/// How the names of the files that the globs of `rg` pick may end. With `--iglob`, an ending may be in any case.
fn picked(arguments: &[Word]) -> Vec<&str> {
    let short = after_each(arguments).filter_map(|(previous, word)| {
        match (option_with_value(previous), option_with_value(&word.text)) {
            (Some(('g', "")), _) => Some(word.text.as_str()),
            (_, Some(('g', glob))) if !glob.is_empty() => Some(glob.strip_prefix('=').unwrap_or(glob)),
            _ => None,
        }
    });
    let picks = |glob: &&str| !glob.starts_with('!');
    let in_any_case = values(arguments, &["--iglob"]).filter(picks).map(|_| "");
    short.chain(values(arguments, &["--glob"])).filter(picks).map(ending).chain(in_any_case).collect()
}

/// `rs` for `*.rs`. Any other kind of glob is taken to match every name.
fn ending(glob: &str) -> &str {
    glob.rsplit_once("*.").map(|(_, it)| it).filter(|it| !it.contains(['\\', '/']) && !is_glob(it)).unwrap_or_default()
}

fn values<'a>(arguments: &'a [Word], options: &'a [&str]) -> impl Iterator<Item = &'a str> {
    after_each(arguments).filter_map(|(previous, word)| match word.text.split_once('=') {
        Some((option, value)) if options.iter().any(|name| abbreviates(option, name)) => Some(value),
        _ => options.iter().any(|name| abbreviates(previous, name)).then_some(word.text.as_str()),
    })
}

/// Each word, with the text of the one before it.
fn after_each(arguments: &[Word]) -> impl Iterator<Item = (&str, &Word)> {
    std::iter::once("").chain(arguments.iter().map(|word| word.text.as_str())).zip(arguments)
}

/// The option of a bundle that takes a value, and what follows it in the same word: `t` and `rust` for `-ntrust`.
fn option_with_value(text: &str) -> Option<(char, &str)> {
    let letters = letters_of(text);
    let mut rest = letters.get(letters.find(VALUE_LETTERS)?..)?.chars();
    Some((rest.next()?, rest.as_str()))
}

/// `rn` for `-rn`, and nothing for a word that is no bundle of short options.
fn letters_of(text: &str) -> &str {
    text.strip_prefix('-').filter(|letters| !letters.starts_with('-')).unwrap_or_default()
}
