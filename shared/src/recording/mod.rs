//! Recordings: sessions as JSON Lines that stand on their own. `docs/replay.md` describes the format.

#![deny(missing_docs)]

mod format;
mod reader;
mod writer;

pub use reader::{LineError, Reader, RecordingError};
pub use writer::Writer;

pub use crate::protocol::Selection;
