//! Turns each entry of the catalogue of programs into JSON and indexes it, so that a process parses only the entries
//! that it needs, and no YAML.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;

use saphyr_parser::{Event, Parser, StrInput};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[expect(clippy::disallowed_methods, reason = "this runs when the crate is built")]
fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=catalogue");
    let mut files: Vec<PathBuf> =
        std::fs::read_dir("catalogue")?.map(|file| Ok(file?.path())).collect::<Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();
    let mut entries = Vec::new();
    for file in files {
        let text = std::fs::read_to_string(&file)?;
        entries.extend(entries_of(&text).map_err(|error| format!("{}: {error}", file.display()))?);
    }
    let mut names: Vec<(&str, usize)> = Vec::new();
    for (index, (key, _)) in entries.iter().enumerate() {
        names.extend(key.split(' ').map(|name| (name, index)));
    }
    names.sort_unstable();
    let (prefixes, names): (Vec<_>, Vec<_>) = names.into_iter().partition(|(name, _)| name.ends_with('*'));
    let texts: Vec<&String> = entries.iter().map(|(_, json)| json).collect();
    let version = digest(entries.iter().flat_map(|(key, json)| key.bytes().chain(json.bytes())));
    let mut code = format!("pub(super) const VERSION: &str = \"{version:016x}\";\n");
    writeln!(code, "const COUNT: usize = {};", entries.len())?;
    writeln!(code, "static ENTRIES: [&str; COUNT] = {texts:?};")?;
    writeln!(code, "static NAMES: &[(&str, usize)] = &{names:?};")?;
    writeln!(code, "static PREFIXES: &[(&str, usize)] = &{prefixes:?};")?;
    Ok(std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("catalogue.rs"), code)?)
}

/// The key and the JSON of each entry.
fn entries_of(file: &str) -> Result<Vec<(String, String)>> {
    let (mut parser, mut entries) = (Parser::new_from_str(file), Vec::new());
    while let Some(event) = parser.next() {
        if let (Event::Scalar(key, ..), _) = event? {
            entries.push((key.into(), json(&mut parser, true)?.ok_or("an entry has no value")?));
        }
    }
    Ok(entries)
}

/// The next value, or `None` at the end of a list or map. An entry's examples are left out.
fn json<'a>(parser: &mut Parser<'a, StrInput<'a>>, is_entry: bool) -> Result<Option<String>> {
    let mut items = Vec::new();
    Ok(Some(match parser.next().ok_or("the file ends early")??.0 {
        Event::Scalar(text, ..) => {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        }
        Event::SequenceStart(..) => {
            while let Some(item) = json(parser, false)? {
                items.push(item);
            }
            format!("[{}]", items.join(","))
        }
        Event::MappingStart(..) => {
            while let Some(key) = json(parser, false)? {
                let value = json(parser, false)?.ok_or("a key has no value")?;
                items.extend((!is_entry || key != "\"examples\"").then(|| format!("{key}:{value}")));
            }
            format!("{{{}}}", items.join(","))
        }
        Event::Alias(_) => return Err("the catalogue has no aliases".into()),
        _ => return Ok(None),
    }))
}

/// FNV-1a. It tells versions apart, and guards against nobody.
fn digest(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
