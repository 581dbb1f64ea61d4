//! What a command line does: its deeds.
//!
//! The reading that patterns use must hold for any line, so it ignores order and gives up at whatever bash might read
//! otherwise. This one has the same parser, and follows the line as it most likely runs: in order, with the values that
//! it gives its variables, into the scripts that it starts. What it cannot tell becomes a possible deed.
//!
//! | Modules | Job |
//! |---|---|
//! | `field`, `reader`, `needs` | What is known so far, and the limits |
//! | `text`, `walk`, `redirects`, `expand`, `parameters` | The shell's syntax and expansions |
//! | `run`, `builtins`, `find`, `verbs`, `output` | One command |
//! | `arguments`, `catalogued`, `roles` | A command that has an entry in the catalogue |
//! | `paths`, `addresses` | The objects of deeds |
//! | `scripts`, `makefile`, `code`, `tokens`, `sql` | Files that are run, and other languages |
//! | `programs` | A policy's entries, and examples |

mod addresses;
mod arguments;
mod builtins;
mod catalogued;
mod code;
mod expand;
mod field;
mod find;
mod makefile;
mod needs;
mod output;
mod parameters;
mod paths;
mod programs;
mod reader;
mod redirects;
mod roles;
mod run;
mod scripts;
mod sql;
mod text;
mod tokens;
mod verbs;
mod walk;

pub use self::needs::{Needs, Run, RunWord};
pub use self::programs::Programs;
use self::reader::Reader;
use super::catalogue::Catalogue;
use crate::json::Json;
use crate::value::place::Place;

/// What the deeds of a line depend on, by the entries that ship in the binary.
pub(super) fn needs(line: &str, scripts: Option<&Json>) -> Needs {
    let (catalogue, place) = (Catalogue::default(), Place { scripts, ..Place::NOWHERE });
    let mut reader = Reader::new(&catalogue, &place);
    reader.read_line(line);
    reader.finish().1
}
