//! Runs generated lines under real bash, and checks that the gate saw whatever ran.
//!
//! The only programs on the `PATH` are stand-ins that write down their words, and a few wrappers. `REMIT_BASH_LINES` and
//! `REMIT_BASH_SEED` make a longer or another run.

#![cfg(test)]

mod gate;
mod lines;
mod scratch;

use self::gate::{Answer, Gate};
use self::lines::Lines;
use self::scratch::{Effects, Scratch};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn whatever_bash_runs_was_seen_or_the_line_was_unknown() {
    let (count, seed) = (setting("REMIT_BASH_LINES", 600), setting("REMIT_BASH_SEED", 1));
    let (scratch, mut lines) = (Scratch::new(), Lines::new(seed));
    let (mut ran, mut known_and_ran, mut named_files, mut misses) = (0, 0, 0, Vec::new());
    for _ in 0..count {
        let line = lines.line();
        // Before it runs, as an adapter asks.
        let gate = Gate::shown(&line, &scratch.project());
        let is_known = gate.answer("[no-such-program]") == Answer::No;
        let effects = scratch.run(&line);
        ran += u64::from(!effects.commands.is_empty());
        known_and_ran += u64::from(is_known && !effects.commands.is_empty());
        named_files += u64::from(is_known && !effects.files.is_empty());
        if is_known {
            misses.extend(unseen(&gate, &effects).map(|miss| format!("{line:?}: {miss}")));
        }
    }
    println!(
        "{count} lines: {ran} ran a stand-in, {known_and_ran} of them were known, {named_files} known lines named a file"
    );
    misses.sort_by_key(String::len);
    assert!(
        misses.is_empty(),
        "{} lines, the shortest first:\n{}",
        misses.len(),
        misses[..misses.len().min(40)].join("\n")
    );
    assert!(known_and_ran * 4 > count, "too few lines were known and ran something");
    assert!(named_files * 10 > count, "too few known lines named a file");
    assert!((ran - known_and_ran) * 20 > count, "too few lines ran something that was hidden");
}

#[test]
fn a_miss_would_be_noticed() {
    let scratch = Scratch::new();
    let gate = Gate::shown("one go", &scratch.project());
    let miss = |line| unseen(&gate, &scratch.run(line));
    assert_eq!(miss("one go"), None);
    assert_eq!(miss("two go").unwrap(), "the prohibition two was not met");
    assert_eq!(miss("one go -rf").unwrap(), "the prohibition one go -rf was not met");
    assert_eq!(miss("one go > made").unwrap(), "the file made was not seen");
    assert_eq!(miss("one").unwrap(), "it was permitted by one go, and ran one");
}

/// The first thing that happened although a policy against it would have let the line run.
fn unseen(gate: &Gate, effects: &Effects) -> Option<String> {
    for words in &effects.commands {
        // A pattern cannot spell every word, and a prohibition with fewer words must hold too.
        let is_plain =
            |word: &&String| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c));
        let plain: Vec<&str> =
            words.iter().filter(is_plain).map(String::as_str).filter(|word| !word.starts_with("/dev/fd/")).collect();
        for pattern in [plain[0].to_owned(), plain.join(" ")] {
            if gate.answer(&format!("['{pattern}']")) == Answer::No {
                return Some(format!("the prohibition {pattern} was not met"));
            }
        }
    }
    for permitted in ["one go", "one", "two", "two stop"] {
        let begins = |words: &&Vec<String>| permitted.split(' ').eq(words.iter().take(permitted.split(' ').count()));
        let other = effects.commands.iter().find(|words| !begins(words));
        if let Some(words) =
            other.filter(|_| gate.answer(&format!("[{permitted}, {}]", lines::BUILTINS)) == Answer::Yes)
        {
            return Some(format!("it was permitted by {permitted}, and ran {}", words.join(" ")));
        }
    }
    let missed = effects.files.iter().find(|file| gate.answer(&format!("{{path: ['./{file}']}}")) == Answer::No);
    missed.map(|file| format!("the file {file} was not seen"))
}
