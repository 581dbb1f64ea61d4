//! Programs that read whole folders, and so the hidden files in them, which no operand names.

use super::folders::Folders;
use super::walk::Walker;
use super::{Form, PathWord, Word};
use crate::matcher::is_glob;
use crate::value::path::MAX_PATH_BYTES;

const MAX_SWEEPS: usize = 256;
/// Options of `grep` and `rg` whose value is the next word.
const VALUE_LETTERS: [char; 9] = ['d', 'e', 'f', 'g', 'm', 't', 'A', 'B', 'C'];
const VALUE_NAMES: &[&str] =
    &["after-context", "before-context", "context", "exclude", "exclude-dir", "glob", "include", "max-count", "type"];

impl Walker {
    /// Looks only in each folder and one level down, since a whole tree is too slow to list for every search.
    pub(super) fn sweep(&mut self, program: &str, arguments: &[Word]) {
        let here = self.word(".");
        let has = |letters: &[char], names: &[&str]| {
            arguments.iter().any(|word| letters_of(&word.text).contains(letters) || names.contains(&word.text.as_str()))
        };
        let plain: Vec<&Word> = arguments.iter().filter(|word| !word.text.starts_with('-')).collect();
        let but_last = plain.split_last().map_or(Vec::new(), |(_, sources)| sources.to_vec());
        let (folders, endings) = match program {
            "grep" | "egrep" | "fgrep" if has(&['r', 'R'], &["--recursive", "--dereference-recursive"]) => {
                (searched(arguments, &here), included(arguments))
            }
            "rg" if has(&['u', '.'], &["--hidden", "--unrestricted"]) => (searched(arguments, &here), vec![""]),
            // It passes over hidden files, except those that a glob picks.
            "rg" => {
                let picked = values(arguments, &["-g", "--glob"]).filter(|glob| !glob.starts_with('!'));
                (searched(arguments, &here), picked.map(ending).collect())
            }
            "cp" if has(&['r', 'R', 'a'], &["--recursive", "--archive"]) => (but_last, vec![""]),
            "rsync" | "scp" => (but_last, vec![""]),
            "diff" if has(&['r'], &["--recursive"]) => (plain, vec![""]),
            "tar" | "zip" => (plain, vec![""]),
            _ => return,
        };
        // A literal word with a wildcard in it is a pattern to search for.
        let may_be_folder = |word: &&Word| word.form == Form::Glob || word.literal().is_some_and(|it| !is_glob(it));
        for folder in folders.into_iter().filter(may_be_folder) {
            endings.iter().for_each(|ending| self.hidden_files(folder, ending));
        }
    }

    fn hidden_files(&mut self, folder: &Word, ending: &str) {
        if self.script.sweeps.len() >= MAX_SWEEPS || folder.text.len() + ending.len() > MAX_PATH_BYTES {
            self.script.hides_paths = true;
            return;
        }
        for glob in [format!("{}/.*{ending}", folder.text), format!("{}/*/.*{ending}", folder.text)] {
            let Folders { known, lost } = self.folders.joined(folder, &glob);
            self.script.hides_paths |= lost;
            self.script.sweeps.extend(known.into_iter().map(|text| PathWord { text, is_glob: true }));
        }
    }
}

/// The operands of `grep` or `rg`, less the pattern.
fn searched<'a>(arguments: &'a [Word], here: &'a Word) -> Vec<&'a Word> {
    let takes_value = |text: &str| {
        letters_of(text).ends_with(VALUE_LETTERS) || text.strip_prefix("--").is_some_and(|it| VALUE_NAMES.contains(&it))
    };
    let gives_pattern = |text: &str| {
        letters_of(text).contains(['e', 'f']) || text.starts_with("--regexp=") || text.starts_with("--file=")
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
    match options.find(|option| matches!(*option, "--include" | "--exclude" | "--exclude-from")) {
        Some("--include") => values(arguments, &["--include"]).map(ending).collect(),
        _ => vec![""],
    }
}

/// `rs` for `*.rs`. Any other kind of glob is taken to match every name.
fn ending(glob: &str) -> &str {
    glob.rsplit_once("*.").map(|(_, it)| it).filter(|it| !it.contains(['\\', '/']) && !is_glob(it)).unwrap_or_default()
}

fn values<'a>(arguments: &'a [Word], options: &'a [&str]) -> impl Iterator<Item = &'a str> {
    after_each(arguments).filter_map(|(previous, word)| match word.text.split_once('=') {
        Some((option, value)) if options.contains(&option) => Some(value),
        _ => options.contains(&previous).then_some(word.text.as_str()),
    })
}

/// Each word, with the text of the one before it.
fn after_each(arguments: &[Word]) -> impl Iterator<Item = (&str, &Word)> {
    std::iter::once("").chain(arguments.iter().map(|word| word.text.as_str())).zip(arguments)
}

/// `rn` for `-rn`, and nothing for a word that is no bundle of short options.
fn letters_of(text: &str) -> &str {
    text.strip_prefix('-').filter(|letters| !letters.starts_with('-')).unwrap_or_default()
}
