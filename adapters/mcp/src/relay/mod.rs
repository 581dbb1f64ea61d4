//! Carries messages both ways, and keeps track of each request until it is answered.
//!
//! One loop owns all the state. What waits for the daemon runs beside it, so a held call delays nothing else.

mod from_client;
mod from_server;
mod reporting;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_all;
use remit_shared::Text;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::from_client::Decided;
use crate::gate::{Allowed, Gate};
use crate::input;
use crate::listing::{Listing, Subscription};
use crate::message::Id;
use crate::refused_tasks::RefusedTasks;
use crate::server::{Event, Server};
use crate::unfinished::Unfinished;

/// How long requests in flight have to finish once the client's input has ended.
const GRACE: Duration = Duration::from_secs(5);
/// An agent key cannot watch the daemon, so the proxy asks again which tools are hidden.
const CHECK_TOOLS_EVERY: Duration = Duration::from_secs(1);

struct Relay {
    gate: Arc<Gate>,
    server: Server,
    requests: HashMap<Id, Stage>,
    unfinished: Unfinished,
    refused_tasks: RefusedTasks,
    listing: Listing,
    work: JoinSet<Step>,
    /// Holds the next check of the hidden tools, once the client has listed any.
    tool_check: JoinSet<Option<(Vec<Text>, HashSet<Text>)>>,
    /// Each report that is on its way holds a receiver.
    reports: watch::Sender<()>,
}

/// Where one of the client's requests stands.
enum Stage {
    /// Dropping the sender ends a hold.
    Deciding(Option<oneshot::Sender<()>>),
    /// Cancelled while it was being decided. Its id stays taken until the decision is back.
    Cancelled,
    Running(Allowed),
    Greeting,
    Listing,
    Listening(Subscription),
    TaskStatus(Text),
    TaskResult(Text),
    Relayed,
}

enum Step {
    Decided(Box<Decided>),
    Listed {
        page: String,
        names: Vec<Text>,
        hidden: HashSet<Text>,
    },
    /// What is now ready for the client.
    Ready(Option<String>),
}

pub async fn run(gate: Gate, server: Server) -> Result<(), String> {
    let (requests, unfinished, refused_tasks, listing, work, tool_check, reports) = Default::default();
    let gate = Arc::new(gate);
    let mut relay = Relay { gate, server, requests, unfinished, refused_tasks, listing, work, tool_check, reports };
    let ended = relay.carry().await;
    relay.finish(ended.as_ref().err().map_or("the proxy has stopped", String::as_str)).await;
    ended
}

impl Relay {
    async fn carry(&mut self) -> Result<(), String> {
        let signals = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
        let signals: io::Result<Vec<_>> = signals.into_iter().collect();
        let mut signals = signals.map_err(|cause| format!("cannot listen for signals: {cause}"))?;
        let mut signalled = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())));
        let (mut input, mut is_open) = (input::lines(), true);
        let mut grace = Box::pin(sleep(GRACE));
        while is_open || self.requests.values().any(|stage| !matches!(stage, Stage::Listening(_))) {
            tokio::select! {
                // The client comes first, so that a cancellation is seen before a decision is acted on.
                biased;
                _ = &mut signalled => break,
                () = &mut grace, if !is_open => break,
                line = input.recv(), if is_open => match line {
                    Some(line) => self.hear_client(line).unwrap_or_else(|reply| tell(&reply)),
                    None => {
                        (is_open, grace) = (false, Box::pin(sleep(GRACE)));
                        self.end_holds();
                    }
                },
                Some(Ok(step)) = self.work.join_next() => self.advance(step),
                event = self.server.next() => match event {
                    Event::Message(line) => self.hear_server(line, false),
                    Event::NotRun(line) => self.hear_server(line, true),
                    Event::Unanswered { id, cause, body } => self.give_up(&id, &cause, body),
                    Event::Gone(cause) => return Err(cause),
                },
                Some(Ok(answer)) = self.tool_check.join_next() => {
                    if answer.is_some_and(|(names, hidden)| self.listing.update(&names, &hidden)) {
                        self.announce_tools();
                    }
                    self.check_tools();
                }
            }
        }
        Ok(())
    }

    async fn finish(mut self, cause: &str) {
        for id in self.requests.keys().cloned().collect::<Vec<_>>() {
            self.give_up(&id, cause, None);
        }
        while let Some(Ok(step)) = self.work.join_next().await {
            self.advance(step);
        }
        tokio::join!(self.gate.close(), self.server.stop());
    }

    fn end_holds(&mut self) {
        for stage in self.requests.values_mut() {
            if let Stage::Deciding(wanted) = stage {
                wanted.take();
            }
        }
    }

    fn advance(&mut self, step: Step) {
        match step {
            Step::Decided(decided) => self.act_on(*decided),
            Step::Listed { page, names, hidden } => {
                tell(&self.listing.show(page, names, &hidden));
                self.check_tools();
            }
            Step::Ready(line) => line.iter().for_each(|line| tell(line)),
        }
    }

    fn check_tools(&mut self) {
        if self.tool_check.is_empty() && !self.listing.is_empty() {
            let (gate, names) = (self.gate.clone(), self.listing.names());
            self.tool_check.spawn(async move {
                sleep(CHECK_TOOLS_EVERY).await;
                gate.hidden(&names).await.ok().map(|hidden| (names, hidden))
            });
        }
    }

    fn announce_tools(&mut self) {
        self.listing.notice().iter().for_each(|line| tell(line));
        for (id, stage) in &mut self.requests {
            if let Stage::Listening(subscription) = stage {
                subscription.notices(id).iter().for_each(|line| tell(line));
            }
        }
    }
}

/// A client that has gone is noticed by the end of its input.
fn tell(line: &str) {
    let _ = io::stdout().write_all([line, "\n"].concat().as_bytes());
}
