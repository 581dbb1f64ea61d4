//! The daemon that hooks start, so that a coding agent needs no second terminal.
//!
//! `install` leaves an [`Autostart`] in the state folder. Whoever starts or stops a daemon there first takes the
//! [`StartLock`], and [`Running`] tells which daemon there is.

mod autostart;
mod flags;
mod running;
mod start;
mod wait;

pub use self::autostart::{Autostart, StartLock};
pub use self::flags::keep_flags;
pub use self::running::{Process, Running};
pub use self::start::{LOG, ensure_running};
