//! Remit's operator console.
//!
//! `model` folds the daemon's news, `views` draw it and `app` turns keys into requests. None of them touches a socket
//! or a terminal, or reads the time: `feed` and `terminal` do, and the loop here joins them.

mod app;
mod feed;
mod keys;
mod model;
mod source;
mod terminal;
mod views;
mod widgets;

use std::future::poll_fn;
use std::io::{self, IsTerminal};
use std::task::Poll;
use std::time::Instant;

use crossterm::event::EventStream;
use futures_util::StreamExt;
use jiff::tz::TimeZone;
use remit_client::Client;

use crate::app::App;
use crate::feed::Feed;
use crate::terminal::{Screen, Signals};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub announce: Announce,
    /// A line or two that stay at the foot of the screen. They wrap, and are not cut short.
    pub banner: Option<String>,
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
    let (mut feed, first) = Feed::start(client).await?;
    if !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    let mut app = App::new(first, options.banner, TimeZone::system(), Instant::now());
    let mut signals = Signals::listen()?;
    let mut screen = Screen::enter()?;
    let mut input = EventStream::new();
    while !app.has_quit() {
        app.take_requests().into_iter().for_each(|request| feed.send(request));
        if app.take_arrival() {
            screen.announce(options.announce)?;
        }
        screen.draw(|buffer| app.draw(buffer))?;
        app.drawn(Instant::now());
        // Keys come before the timer, since one that is already waiting must stop a confirmation.
        tokio::select! {
            biased;
            () = signals.next() => break,
            event = input.next() => match event {
                Some(event) => app.input(event?, Instant::now()),
                None => break,
            },
            () = until(app.next_wake()) => app.wake(Instant::now()),
            Some(event) = feed.next() => app.receive(event, Instant::now()),
        }
        // Keys that came together are taken together: a slow frame between them would make a paste look typed.
        while let Poll::Ready(Some(event)) = poll_fn(|context| Poll::Ready(input.poll_next_unpin(context))).await {
            app.input(event?, Instant::now());
        }
    }
    Ok(())
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
