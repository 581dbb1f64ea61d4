//! Indexes the catalogue of programs, so that a process parses only the entries that it needs.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

#[expect(clippy::disallowed_methods, reason = "this runs when the crate is built")]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=catalogue");
    let mut files: Vec<PathBuf> =
        std::fs::read_dir("catalogue")?.map(|file| Ok(file?.path())).collect::<Result<_, std::io::Error>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    let mut entries = Vec::new();
    for file in files {
        entries.extend(entries_of(&std::fs::read_to_string(file)?));
    }
    let mut names: Vec<(&str, usize)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        names.extend(entry.split(':').next().unwrap_or_default().split(' ').map(|name| (name, index)));
    }
    names.sort_unstable();
    let (prefixes, names): (Vec<_>, Vec<_>) = names.into_iter().partition(|(name, _)| name.ends_with('*'));
    let mut code = format!("pub(super) const VERSION: &str = \"{:016x}\";\n", digest(&entries.concat()));
    writeln!(code, "const COUNT: usize = {};", entries.len())?;
    writeln!(code, "static ENTRIES: [&str; COUNT] = {entries:?};")?;
    writeln!(code, "static NAMES: &[(&str, usize)] = &{names:?};")?;
    writeln!(code, "static PREFIXES: &[(&str, usize)] = &{prefixes:?};")?;
    Ok(std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("catalogue.rs"), code)?)
}

/// The text of each entry, less its comments and examples.
fn entries_of(file: &str) -> Vec<String> {
    let (mut entries, mut in_examples) = (Vec::<String>::new(), false);
    for line in file.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
        if !line.starts_with(' ') {
            entries.push(String::new());
            in_examples = false;
        }
        in_examples |= line.starts_with("  examples:");
        if let Some(entry) = entries.last_mut().filter(|_| !in_examples) {
            entry.extend([line, "\n"]);
        }
    }
    entries
}

/// FNV-1a. It tells versions apart, and guards against nobody.
fn digest(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
