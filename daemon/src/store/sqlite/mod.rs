//! The store of a daemon that runs alone.

mod appender;
mod connection;
mod damage;
mod file_check;
mod index_filter;
mod log;
mod loose_pieces;
mod space;
mod unindexed_rows;
mod writer;

pub(super) use connection::{copy_to, open_to_read};
pub use damage::check_file;
pub(super) use damage::verify;
pub use log::log_of;
pub use writer::Sqlite;
