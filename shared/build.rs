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
    let mut tables = Tables::default();
    for file in files {
        tables.add_file(&std::fs::read_to_string(&file)?).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    Ok(std::fs::write(PathBuf::from(std::env::var("OUT_DIR")?).join("catalogue.rs"), tables.code()?)?)
}

#[derive(Default)]
struct Tables {
    /// The JSON of each program and subcommand.
    entries: Vec<String>,
    /// Each program's name, with the place of its entry.
    names: Vec<(String, usize)>,
}

/// What a value in a file is.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Of a program or a subcommand.
    Entry,
    Commands,
    Other,
}

impl Tables {
    fn add_file(&mut self, file: &str) -> Result<()> {
        let mut parser = Parser::new_from_str(file);
        while let Some(event) = parser.next() {
            if let (Event::Scalar(key, ..), _) = event? {
                let index = self.add_entry(&mut parser)?;
                self.names.extend(key.split(' ').map(|name| (name.into(), index)));
            }
        }
        Ok(())
    }

    /// Gives its place.
    fn add_entry<'a>(&mut self, parser: &mut Parser<'a, StrInput<'a>>) -> Result<usize> {
        let json = self.json(parser, Part::Entry)?.ok_or("an entry has no value")?;
        self.entries.push(json);
        Ok(self.entries.len() - 1)
    }

    /// The next value, or `None` at the end of a list or map. Examples are left out, and a subcommand is the place of
    /// an entry of its own.
    fn json<'a>(&mut self, parser: &mut Parser<'a, StrInput<'a>>, part: Part) -> Result<Option<String>> {
        let mut items = Vec::new();
        Ok(Some(match parser.next().ok_or("the file ends early")??.0 {
            Event::Scalar(text, ..) => {
                format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
            }
            Event::SequenceStart(..) => {
                while let Some(item) = self.json(parser, Part::Other)? {
                    items.push(item);
                }
                format!("[{}]", items.join(","))
            }
            Event::MappingStart(..) => {
                while let Some(key) = self.json(parser, Part::Other)? {
                    let value = match (part, key.as_str()) {
                        (Part::Commands, _) => Some(format!("\"{}\"", self.add_entry(parser)?)),
                        (Part::Entry, "\"commands\"") => self.json(parser, Part::Commands)?,
                        _ => self.json(parser, Part::Other)?,
                    };
                    let value = value.ok_or("a key has no value")?;
                    items.extend((part != Part::Entry || key != "\"examples\"").then(|| format!("{key}:{value}")));
                }
                format!("{{{}}}", items.join(","))
            }
            Event::Alias(_) => return Err("the catalogue has no aliases".into()),
            _ => return Ok(None),
        }))
    }

    fn code(mut self) -> Result<String> {
        let mut text = String::new();
        let mut span = |part: &str| {
            text.push_str(part);
            (text.len() - part.len(), text.len())
        };
        self.names.sort_unstable();
        let (mut names, mut prefixes) = (Vec::new(), Vec::new());
        for (name, index) in &self.names {
            if name.ends_with('*') { &mut prefixes } else { &mut names }.push((span(name), index));
        }
        let entries: Vec<_> = self.entries.iter().map(|json| span(json)).collect();
        let mut code = format!("static TEXT: &str = {text:?};\n");
        writeln!(code, "const COUNT: usize = {};", entries.len())?;
        writeln!(code, "static ENTRIES: [Span; COUNT] = {entries:?};")?;
        writeln!(code, "static NAMES: &[(Span, usize)] = &{names:?};")?;
        writeln!(code, "static PREFIXES: &[(Span, usize)] = &{prefixes:?};")?;
        let version = digest(code.bytes());
        writeln!(code, "pub(super) const VERSION: &str = \"{version:016x}\";")?;
        Ok(code)
    }
}

/// FNV-1a. It tells versions apart, and guards against nobody.
fn digest(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
