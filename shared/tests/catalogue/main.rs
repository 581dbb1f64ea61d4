//! The catalogue's files, read from the disk so that an edit to one can be tried without building.

mod entries;
mod lines;

use remit_shared::json::Json;
use remit_shared::value::{Place, Programs};

#[expect(clippy::disallowed_methods, clippy::unwrap_used, reason = "the files are what is tested")]
fn files() -> Vec<(String, String)> {
    let paths = std::fs::read_dir("catalogue").unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> =
        paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    files.sort();
    files
}

#[test]
fn every_entry_is_well_formed_and_its_examples_hold() {
    let (_, faults) = Programs::of_files(&files());
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_entries_in_the_binary_give_the_same_deeds() {
    assert_eq!(Programs::default().failed_examples_of(&files()), Vec::<String>::new());
}

/// Prints the deeds of each line of the JSON list on the standard input. `SCRIPTS` may hold the call's `scripts`.
#[test]
#[ignore = "a tool for writing entries"]
fn print_deeds() {
    let (programs, _) = Programs::of_files(&files());
    let lines = Json::parse(&std::io::read_to_string(std::io::stdin()).unwrap()).unwrap();
    let scripts = std::env::var_os("SCRIPTS").map(|text| Json::parse(&text.to_string_lossy()).unwrap());
    let place = Place { scripts: scripts.as_ref(), ..Place::NOWHERE };
    for line in lines.values_at(".").into_iter().filter_map(Json::scalar) {
        let deeds: Vec<String> = programs.deeds(line, &place).iter().map(ToString::to_string).collect();
        println!("{line:?} => {}", deeds.join(", "));
    }
}
