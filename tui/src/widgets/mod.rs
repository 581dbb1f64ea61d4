//! The parts that views are drawn with.

pub mod arguments;
pub mod findings;
pub mod gauges;
mod page;
mod panel;
mod phrase;
pub mod theme;

pub use self::page::{Page, Scroller};
pub use self::panel::Panel;
pub use self::phrase::{Phrase, count, dim, format_duration, plain, styled};
