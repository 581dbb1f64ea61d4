//! Remit's operator console.
//!
//! `model` folds the daemon's updates, `views` draw it and `app` turns keys into requests. None of them touches a socket
//! or a terminal, or reads the time: `feed`, `replayer`, `editor` and `terminal` do, and `driver` joins them.
//! What passes between the two sides is in `messages`.

mod app;
mod driver;
mod editor;
mod feed;
mod keys;
mod messages;
mod model;
mod replayer;
mod terminal;
mod views;
mod widgets;

use std::time::Instant;

use jiff::tz::TimeZone;
use remit_client::Client;

use crate::app::App;
pub use crate::driver::Error;
use crate::feed::{Feed, FeedThread};
use crate::replayer::Worker;
pub use crate::replayer::{Loader, Recording};
pub use crate::terminal::Announce;

/// How a live console is set up.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What happens when a call is held.
    pub announce: Announce,
    /// A line or two that stay at the foot of the screen. They wrap, and are not cut short.
    pub banner: Option<String>,
    /// How the draft of a replay is read.
    pub loader: Loader,
}

/// Runs the console until the operator quits or a signal ends it. The daemon must be there at the start; after that
/// the console outlasts it.
pub async fn run(client: Client, options: Options) -> Result<(), Error> {
    let (feed, first) = Feed::start(client, FeedThread::start()?).await?;
    let app = App::new(first, options.banner, TimeZone::system(), Instant::now());
    driver::drive(app, Some(feed), Worker::start(options.loader, None)?, options.announce).await
}

/// Runs the console on a recording, with no daemon.
pub async fn replay(recording: Recording, loader: Loader) -> Result<(), Error> {
    let app = App::without_daemon(TimeZone::system(), Instant::now());
    driver::drive(app, None, Worker::start(loader, Some(recording))?, Announce::Off).await
}
