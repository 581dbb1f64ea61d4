//! The loop: keys, time and events in; requests and frames out.

use std::future::{pending, poll_fn};
use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::task::Poll;
use std::time::Instant;

use crossterm::event::EventStream;
use futures_util::StreamExt;
use remit_shared::visible::Visible;
use tokio::task::JoinSet;

use crate::app::App;
use crate::editor::{EditTarget, Editor, EditorError};
use crate::feed::Feed;
use crate::messages::{Event, Request};
use crate::replayer::Worker;
use crate::terminal::{Announce, Screen, Signals};

/// Takes the terminal, and runs `app` until it quits or a signal comes.
pub async fn drive(app: App, feed: Option<Feed>, worker: Worker, announce: Announce) -> Result<(), Error> {
    if !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    let (sources, signals) = (Sources { feed, worker, editors: JoinSet::new() }, Signals::listen()?);
    let mut driver = Driver { app, sources, signals, screen: Screen::enter()?, announce };
    let ending = driver.run().await;
    drop(driver.screen);
    for file in driver.app.drafts() {
        let _ = writeln!(io::stdout(), "The draft is kept in {}", Visible(file.display()));
    }
    Ok(ending?)
}

/// Why the console cannot start, or had to stop.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The first request to the daemon failed.
    #[error(transparent)]
    Daemon(#[from] remit_client::Error),
    /// Standard output is a file or a pipe.
    #[error("the console needs a terminal; in a script, use `remit sessions` or `remit approvals`")]
    NoTerminal,
    /// The terminal cannot be read or written.
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] io::Error),
}

struct Driver {
    app: App,
    sources: Sources,
    screen: Screen,
    signals: Signals,
    announce: Announce,
}

struct Sources {
    feed: Option<Feed>,
    worker: Worker,
    /// The editors that have windows of their own. They outlive the console.
    editors: JoinSet<Result<(), EditorError>>,
}

impl Driver {
    async fn run(&mut self) -> io::Result<()> {
        while let Some(file) = self.until_terminal_is_wanted().await? {
            self.screen.lend();
            let mut editing = pin!(Editor::chosen().edit(file));
            // The console keeps up meanwhile, and still announces a held call.
            let edited = loop {
                tokio::select! {
                    edited = &mut editing => break edited,
                    event = self.sources.next() => self.app.receive(event, Instant::now()),
                }
                self.dispatch()?;
            };
            self.signals.forget_typed()?;
            self.screen.take()?;
            self.app.take_edit();
            self.app.receive(Event::Edited(edited), Instant::now());
        }
        Ok(())
    }

    /// Gives the file that an editor needs the terminal for, or nothing at the end. Keys are read only in here.
    async fn until_terminal_is_wanted(&mut self) -> io::Result<Option<EditTarget>> {
        let mut input = EventStream::new();
        while !self.app.has_quit() {
            self.dispatch()?;
            match self.app.take_edit().map(|file| (Editor::chosen(), file)) {
                Some((editor, file)) if editor.is_windowed() => _ = self.sources.editors.spawn(editor.edit(file)),
                Some((_, file)) => return Ok(Some(file)),
                None => {}
            }
            let Self { app, sources, screen, signals, .. } = self;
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
                event = sources.next() => app.receive(event, Instant::now()),
            }
            // Keys that came together are taken together: a slow frame between them would make a paste look typed.
            while let Poll::Ready(Some(event)) = poll_fn(|context| Poll::Ready(input.poll_next_unpin(context))).await {
                app.input(event?, Instant::now());
            }
        }
        Ok(None)
    }

    fn dispatch(&mut self) -> io::Result<()> {
        for request in self.app.take_requests() {
            match (request, &mut self.sources.feed) {
                (Request::Work(job), _) => self.sources.worker.send(job),
                (request, Some(feed)) => feed.send(request),
                (_, None) => {}
            }
        }
        if self.app.take_arrival() { self.screen.announce(self.announce) } else { Ok(()) }
    }
}

impl Sources {
    async fn next(&mut self) -> Event {
        tokio::select! {
            Some(event) = async { self.feed.as_mut()?.next().await } => event,
            Some(progress) = self.worker.next() => Event::Progress(progress),
            Some(Ok(edited)) = self.editors.join_next() => Event::Edited(edited),
            else => pending().await,
        }
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => pending().await,
    }
}
