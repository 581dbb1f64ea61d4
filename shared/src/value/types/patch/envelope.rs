//! The format of Codex's `apply_patch`, between `*** Begin Patch` and `*** End Patch`.
//!
//! The hosts' parsers differ in what they tolerate. Codex takes an indented header, and opencode takes one with no
//! space after its colon, and skips what it does not know. So a header counts wherever any of them would take it.

use super::change::{Change, NamedChange};

const BEGIN: &str = "*** Begin Patch";

pub fn is_used_by(patch: &str) -> bool {
    patch.contains(BEGIN) && patch.lines().any(|line| trim(line) == BEGIN)
}

pub fn changes(patch: &str) -> Result<Vec<NamedChange>, &'static str> {
    let (mut changes, mut updated) = (Vec::new(), None);
    for line in patch.lines() {
        // In an update, such a line is one of the file's own.
        if updated.is_some() && line.starts_with(' ') {
            continue;
        }
        let header = line.trim_start_matches(is_blank).strip_prefix("*** ");
        let Some((verb, name)) = header.and_then(|header| header.split_once(':')) else { continue };
        match verb {
            "Add File" | "Update File" | "Delete File" => {
                let name = file_name(name)?;
                changes.push((if verb == "Delete File" { Change::Delete } else { Change::Write }, name.into()));
                updated = (verb == "Update File").then_some(name);
            }
            "Move to" => {
                let source = updated.ok_or("must have `*** Update File:` before `*** Move to:`")?;
                changes.extend([(Change::Read, source.into()), (Change::Delete, source.into())]);
                changes.push((Change::Write, file_name(name)?.into()));
            }
            _ => {}
        }
    }
    Ok(changes)
}

/// The hosts disagree on whether further blanks belong to a name.
fn file_name(after_colon: &str) -> Result<&str, &'static str> {
    let name = after_colon.strip_prefix(' ').unwrap_or(after_colon).trim_end_matches([' ', '\t', '\r']);
    if trim(name) == name { Ok(name) } else { Err("must have no blanks around a file's name") }
}

fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// JavaScript also trims a byte order mark.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}
