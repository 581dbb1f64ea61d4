//! Remit's operator console.
//!
//! `model` folds the daemon's news, `views` draw it and `app` turns keys into requests. None of them touches a socket
//! or a terminal, or reads the time: `feed`, `workbench`, `editor` and `terminal` do, and `driver` joins them.

mod app;
mod driver;
mod editor;
mod feed;
mod keys;
mod model;
mod source;
mod terminal;
mod views;
mod widgets;
mod workbench;

use std::io;
use std::time::Instant;

use jiff::tz::TimeZone;
use remit_client::Client;

use crate::app::App;
use crate::feed::Feed;
use crate::workbench::Worker;
pub use crate::workbench::{Loader, Recording};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub announce: Announce,
    /// A line or two that stay at the foot of the screen. They wrap, and are not cut short.
    pub banner: Option<String>,
    pub loader: Loader,
}

/// How to tell an operator who is looking elsewhere that a call has been held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Announce {
    #[default]
    Off,
    Bell,
    /// The terminal raises the notification, so it also works over SSH.
    Desktop,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Daemon(#[from] remit_client::Error),
    #[error("the console needs a terminal; in a script, use `remit sessions` or `remit approvals`")]
    NoTerminal,
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] io::Error),
}

/// Runs the console until the operator quits or a signal ends it. The daemon must be there at the start; after that
/// the console outlasts it.
pub async fn run(client: Client, options: Options) -> Result<(), Error> {
    let (feed, first) = Feed::start(client).await?;
    let app = App::new(first, options.banner, TimeZone::system(), Instant::now());
    driver::drive(app, Some(feed), Worker::start(options.loader, None)?, options.announce).await
}

/// Runs the console on a recording, with no daemon.
pub async fn replay(recording: Recording, loader: Loader) -> Result<(), Error> {
    let app = App::without_daemon(TimeZone::system(), Instant::now());
    driver::drive(app, None, Worker::start(loader, Some(recording))?, Announce::Off).await
}
