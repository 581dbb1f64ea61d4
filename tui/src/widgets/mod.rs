//! The parts that views are drawn with.

pub mod arguments;
pub mod findings;
pub mod gauges;
mod page;
mod panel;
mod phrase;
pub mod theme;

use std::time::Duration;

pub use self::page::{Page, Reader};
pub use self::panel::Panel;
pub use self::phrase::{Phrase, dim, plain, styled};

/// `1 agent`, `2 agents`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `9:05`, or `1:09:05`.
pub fn clock_face(length: Duration) -> String {
    match (length.as_secs() / 3600, length.as_secs() / 60 % 60, length.as_secs() % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}
