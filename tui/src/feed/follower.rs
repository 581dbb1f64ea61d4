//! Following the gate: its news, and the held calls that the news may have changed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use remit_client::{Client, Error};
use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{ListApprovals, Update, Watch, WatchReply};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

use crate::messages::{Changes, Event};
use crate::model::{HeldCall, Queue, session_of};

/// Under load this makes twenty frames a second, each with a batch of updates.
const POLL_PAUSE: Duration = Duration::from_millis(50);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);
/// Up to this many held calls cost the gate little to list again, whatever has changed.
const SHORT_LIST: usize = 200;

pub struct Follower {
    client: Client,
    cursor: Option<Text>,
    policy: Fingerprint,
    /// By session, each oldest first.
    held: HashMap<SessionId, Vec<Arc<HeldCall>>>,
    pause: Duration,
}

impl Follower {
    pub fn new(client: Client) -> Self {
        Self { client, cursor: None, policy: Fingerprint::default(), held: HashMap::new(), pause: POLL_PAUSE }
    }

    pub async fn follow(mut self, events: mpsc::Sender<Event>) {
        loop {
            sleep(self.pause).await;
            let event = self.poll().await.map(Box::new).map(Event::Changed).unwrap_or_else(|error| {
                // With a cursor a quiet daemon would keep the next poll, and the console would go on saying offline.
                (self.cursor, self.pause) = (None, RECONNECT_PAUSE);
                Event::Offline(error.to_string())
            });
            let _ = events.send(event).await;
        }
    }

    /// Lists the approvals after the news and delivers both together, so that no late list brings an answered one back.
    pub async fn poll(&mut self) -> Result<Changes, Error> {
        let watched = self.client.request(&Watch { cursor: self.cursor.clone() }).await?;
        let listing = Instant::now();
        let approvals = match self.outdated(&watched) {
            Some(request) => Some(self.list(request).await?),
            None => None,
        };
        // A long list is fetched less often.
        self.pause = (listing.elapsed() * 4).clamp(POLL_PAUSE, RECONNECT_PAUSE);
        (self.cursor, self.policy) = (Some(watched.cursor.clone()), watched.status.hash);
        Ok(Changes { watched, approvals })
    }

    /// Whatever happens in a held call's session may end it, or change the words and budgets on its card. What happens
    /// in no session, such as a new key, can change who may answer.
    fn outdated(&self, watched: &WatchReply) -> Option<ListApprovals> {
        let is_held = |update: &Update| matches!(update, Update::Decided(decision) if decision.approval.is_some());
        let touched = watched.updates.iter().filter_map(|update| {
            session_of(update).filter(|session| is_held(update) || self.held.contains_key(session))
        });
        let touched: HashSet<&SessionId> = touched.collect();
        let count: usize = self.held.values().map(Vec::len).sum();
        let may_have_changed = watched.updates.is_empty() || watched.updates.contains(&Update::Other);
        let is_worth_a_look = (1..=SHORT_LIST).contains(&count) && (may_have_changed || !touched.is_empty());
        if watched.snapshot.is_some() || watched.status.hash != self.policy || is_worth_a_look {
            return Some(ListApprovals::default());
        }
        (!touched.is_empty()).then(|| ListApprovals { sessions: touched.into_iter().cloned().collect() })
    }

    async fn list(&mut self, request: ListApprovals) -> Result<Queue, Error> {
        let listed = self.client.request(&request).await?.approvals;
        if request.sessions.is_empty() {
            self.held.clear();
        }
        request.sessions.iter().for_each(|session| _ = self.held.remove(session));
        for view in listed {
            self.held.entry(view.session.clone()).or_default().push(Arc::new(HeldCall::new(view)));
        }
        let mut calls: Vec<_> = self.held.values().flatten().cloned().collect();
        calls.sort_by(|left, right| (left.asked, &left.approval).cmp(&(right.asked, &right.approval)));
        Ok(Queue::new(calls))
    }
}
