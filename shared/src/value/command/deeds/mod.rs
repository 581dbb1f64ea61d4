//! What a command line does: its deeds.
//!
//! The reading that patterns use must hold for any line, so it ignores order and gives up at whatever bash might read
//! otherwise. This one has the same parser, and follows the line as it most likely runs: in order, with the values that
//! it gives its variables, into the scripts that it starts. What it cannot tell becomes a possible deed.
//!
//! Each layer needs only those listed before it:
//!
//! | Modules | Job |
//! |---|---|
//! | `field`, `needs`, `reader` | What is known so far, and the limits |
//! | `addresses`, `paths`, `given` | The objects of deeds, and what else tells them apart |
//! | `parameters`, `expand`, `redirects`, `templates` | What the shell makes of a word |
//! | `sql`, `verbs`, `unknown` | A program that the catalogue lacks |
//! | `tokens`, `code_values`, `code`, `sed`, `awk`, `makefile`, `scripts` | Other languages, and files that are run |
//! | `find`, `arguments`, `roles`, `catalogued`, `output`, `builtins`, `run` | One command |
//! | `walk`, `text`, `line` | The shell's syntax, from the top |
//! | `programs` | A policy's entries, and examples |

mod addresses;
mod arguments;
mod awk;
mod builtins;
mod catalogued;
mod code;
mod code_values;
mod expand;
mod field;
mod find;
mod given;
mod graphql;
mod line;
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
mod sed;
mod sql;
mod templates;
mod text;
mod tokens;
mod unknown;
mod verbs;
mod walk;

pub use self::needs::{Needs, Run, RunWord};
pub use self::programs::Programs;
use super::catalogue::Catalogue;
use super::syntax::Source;
use crate::json::Json;
use crate::value::place::Place;

/// What the deeds of a line depend on, by the entries that ship in the binary.
pub(super) fn needs(line: &Source, scripts: Option<&Json>) -> Needs {
    line::read(line, &Catalogue::default(), &Place { scripts, ..Place::NOWHERE }).1
}
