//! Recordings: sessions as JSON Lines that stand on their own. `docs/replay.md` describes the format.

mod format;
mod reader;
mod writer;

pub use reader::{LineError, Reader, RecordingError};
pub use writer::Writer;
