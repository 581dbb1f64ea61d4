use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use remit_shared::policy::Policy;

use crate::Answer::{No, Unknown, Yes};
use crate::structure::SHOP;
use crate::{NOWHERE, PROJECT, Probe};

const SHELL_PIECES: &[&str] = &[
    "a",
    "E",
    " ",
    " ",
    "\n",
    "\t",
    "'",
    "\"",
    "`",
    "\\",
    "$",
    "$(",
    "${",
    "$((",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    ";",
    "&",
    "|",
    "<",
    ">",
    "<<",
    "<<-",
    "<<E\n",
    "\nE\n",
    "''",
    "#",
    "=",
    "~",
    "*",
    "é",
    "9999999999",
    "cd ",
    "sh -c ",
    "eval ",
];

fn joined(pieces: &'static [&'static str], separator: &'static str, most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(pieces), 1..=most).prop_map(move |pieces| pieces.join(separator))
}

/// The meaning of a path pattern, written for clarity.
fn covers(pattern: &[&str], path: &[&str]) -> bool {
    match (pattern, path) {
        ([], _) => true,
        (["**", rest @ ..], _) => (0..=path.len()).any(|skipped| covers(rest, &path[skipped..])),
        ([first, rest @ ..], [name, below @ ..]) => (first == name || *first == "*") && covers(rest, below),
        (_, []) => false,
    }
}

const GLOB_PARTS: &[(&str, [&str; 2])] = &[
    ("abcabcabc", ["abcabcabc"; 2]),
    ("a*", ["a", "abab"]),
    ("[a-cb-eb]", ["b", "e"]),
    ("[!b-ca-b]", ["d", "-"]),
    ("{ab,b*c,}", ["", "bac"]),
    ("{aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,?b}", ["cb", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"]),
];

proptest! {
    #![proptest_config(Config { cases: 1024, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn path_patterns_agree_with_their_definition(
        pattern in joined(&["a", "b", "*", "**"], "/", 5),
        path in joined(&["a", "b", "c"], "/", 6),
    ) {
        let covered = covers(&pattern.split('/').collect::<Vec<_>>(), &path.split('/').collect::<Vec<_>>());
        let answer = Probe::new("path", &format!("'/{pattern}'")).judge(format!("/{path}").as_str(), NOWHERE);
        prop_assert_eq!(answer, if covered { Yes } else { No });
    }

    #[test]
    fn stars_agree_with_the_glob_library(pattern in joined(&["a", "b", "ab", "*"], "", 5), text in "[ab]{0,6}") {
        let library = globset::Glob::new(&pattern).unwrap().compile_matcher().is_match(&text);
        prop_assert_eq!(Probe::new("text", &format!("['{pattern}']")).judge(text.as_str(), NOWHERE) == Yes, library);
    }

    #[test]
    fn classes_and_choices_agree_with_the_glob_library(
        pattern in joined(&["a", "b", "*", "?", "[", "[!", "[a-c]", "[]-]", "]", "{", "{a,", ",", "}", "\\", "."], "", 5),
        text in "[ab,.\\]\n-]{0,3}",
    ) {
        let library = globset::GlobBuilder::new(&pattern).backslash_escape(true).empty_alternates(true).build();
        if let Ok(library) = library {
            let answer = Probe::new("text", &format!("['{pattern}']")).judge(text.as_str(), NOWHERE);
            prop_assert_eq!(answer == Yes, library.compile_matcher().is_match(&text));
        }
    }

    #[test]
    fn long_globs_agree_with_the_glob_library(
        parts in prop::collection::vec((0..GLOB_PARTS.len(), any::<bool>()), 1..16),
        padding in 0..150_usize,
        changed in any::<prop::sample::Index>(),
    ) {
        // Each part comes with two texts that it matches, so that most of these get far into the glob.
        let pattern: String = parts.iter().map(|(part, _)| GLOB_PARTS[*part].0).collect();
        let pattern = format!("{{{},{}{pattern}}}*z", "x".repeat(padding / 2), "?".repeat(padding));
        let text: String = parts.iter().map(|(part, which)| GLOB_PARTS[*part].1[usize::from(*which)]).collect();
        let text = format!("{}{text}{}z", "c".repeat(padding), "d".repeat(padding));
        let mut other = text.clone();
        other.remove(changed.index(text.len()));
        let library = globset::GlobBuilder::new(&pattern).empty_alternates(true).build().unwrap().compile_matcher();
        let probe = Probe::new("text", &format!("['{pattern}']"));
        prop_assert_eq!(probe.judge(text.as_str(), NOWHERE), Yes);
        prop_assert_eq!(probe.judge(other.as_str(), NOWHERE) == Yes, library.is_match(&other));
    }

    #[test]
    fn every_spelling_of_a_path_gets_one_answer(
        pattern in joined(&["a", "*", "**", "app"], "/", 3),
        path in joined(&["a", "A", "app", ".", ".."], "/", 5),
    ) {
        let probe = Probe::new("path", &format!("['{pattern}']"));
        for other in [format!("/work/app/{path}/"), format!("x/.././{path}"), format!("~/../../work//app/{path}")] {
            prop_assert_eq!(probe.judge(other.as_str(), PROJECT), probe.judge(path.as_str(), PROJECT));
        }
    }

    #[test]
    fn not_knowing_the_folder_never_changes_a_certain_answer(
        pattern in joined(&["a", "*", "app"], "/", 3),
        path in joined(&["a", "A", "app", ".", ".."], "/", 5),
    ) {
        let probe = Probe::new("path", &format!("['{pattern}']"));
        let blind = probe.judge(path.as_str(), NOWHERE);
        prop_assert!(blind == Unknown || blind == probe.judge(path.as_str(), PROJECT));
    }

    #[test]
    fn not_swaps_yes_and_no_only(path in joined(&["a", "A", "*", "..", "~", "b"], "/", 3)) {
        let swapped = match Probe::new("path", "[a]").judge(path.as_str(), PROJECT) {
            Yes => No,
            No => Yes,
            Unknown => Unknown,
        };
        prop_assert_eq!(Probe::new("path", "{not: [a]}").judge(path.as_str(), PROJECT), swapped);
    }

    #[test]
    fn nothing_after_a_command_hides_it(noise in joined(SHELL_PIECES, "", 14)) {
        let answer = Probe::new("command", "[git push]").judge(format!("git push\n{noise}").as_str(), PROJECT);
        prop_assert_ne!(answer, No);
    }

    #[test]
    fn no_wrapping_hides_a_command(layers in prop::collection::vec(0..9_usize, 1..5)) {
        let text = layers.iter().fold("git push".to_string(), |inner, layer| {
            let quoted = format!("'{}'", inner.replace('\'', r"'\''"));
            match layer {
                0 => format!("sh -c {quoted}"),
                1 => format!("eval {quoted}"),
                2 => format!("echo \"$( {inner})\""),
                3 => format!("({inner})"),
                4 => format!("( {inner} )"),
                5 => format!("cat <({inner})"),
                6 => format!("ls | {{ {inner}; }}"),
                7 => format!("x=$( {inner} ) ls"),
                _ => format!("if ls; then {inner}; fi"),
            }
        });
        prop_assert_ne!(Probe::new("command", "[git push]").judge(text.as_str(), PROJECT), No, "{}", text);
    }

    #[test]
    fn a_damaged_policy_loads_or_is_explained(
        at in 0..SHOP.len(),
        cut in 0..12_usize,
        noise in "[-:{}\\[\\]&*!|>'\"#\n\t ?é<,a1]{0,3}",
    ) {
        let (before, after) = SHOP.split_at(at);
        let text = format!("version: 1{before}{noise}{}", after.get(cut..).unwrap_or_default());
        if let Err(error) = Policy::parse("p", &text) {
            prop_assert!((1..=text.lines().count() + 1).contains(&(error.line() as usize)), "{}", error);
            prop_assert!(!error.advice().is_empty() && !error.to_string().contains('\n'));
        }
    }
}
