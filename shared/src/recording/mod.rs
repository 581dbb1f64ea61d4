//! Recordings: sessions as JSON Lines that stand on their own. `docs/replay.md` describes the format.

mod anchor;
mod format;
mod reader;
mod writer;

pub use anchor::{Anchor, Anchored};
pub use reader::{LineError, Reader, RecordingError};
pub use writer::Writer;
