//! The tasks that talk to the daemon, so that the input loop never waits for it.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::FutureExt;
use remit_client::{Client, Error};
use remit_shared::Text;
use remit_shared::digest::Fingerprint;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{
    DescribeAgent, DescribeDecision, Done, GetPolicy, GetStats, ListApprovals, ListDecisions, ListPolicies, Method, PolicyFile, ReadPolicy, Selection, StoredPolicy, Update, Watch,
};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::messages::{Action, Changes, Event, Fetched, PolicyHistory, Request};
use crate::model::session_of;

/// Under load this makes twenty frames a second, each with a batch of updates.
const POLL_PAUSE: Duration = Duration::from_millis(50);
const RECONNECT_PAUSE: Duration = Duration::from_millis(500);
const REFETCH_PAUSE: Duration = Duration::from_millis(400);
/// Past this many events not yet taken, the tasks wait.
const MAX_EVENTS: usize = 4;

/// Dropping it stops its tasks.
pub struct Feed {
    client: Client,
    tasks: JoinSet<()>,
    sender: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
    agent: watch::Sender<Option<DescribeAgent>>,
    decision: watch::Sender<Option<DescribeDecision>>,
    page: watch::Sender<Option<ListDecisions>>,
    stats: watch::Sender<Option<GetStats>>,
}

impl Feed {
    /// Also gives the first snapshot.
    pub async fn start(client: Client) -> Result<(Self, Changes), Error> {
        let mut follower = Follower { client: client.clone(), cursor: None, held: HashSet::new(), pause: POLL_PAUSE };
        let first = follower.poll().await?;
        let (sender, events) = mpsc::channel(MAX_EVENTS);
        let (agent, decision, page, stats) = Default::default();
        let mut feed = Self { client, tasks: JoinSet::new(), sender, events, agent, decision, page, stats };
        feed.tasks.spawn(follower.follow(feed.sender.clone()));
        feed.fetch_newest(feed.agent.subscribe(), |asked, reply| Event::Agent(asked.agent, reply.map(Box::new)));
        feed.fetch_newest(feed.decision.subscribe(), |asked, got| Event::Decision(asked.decision, got.map(Box::new)));
        feed.fetch_newest(feed.page.subscribe(), Event::Page);
        feed.fetch_newest(feed.stats.subscribe(), Event::Stats);
        Ok((feed, first))
    }

    pub async fn next(&mut self) -> Option<Event> {
        self.events.recv().await
    }

    pub fn send(&mut self, request: Request) {
        match request {
            Request::Agent(agent) => _ = self.agent.send(Some(DescribeAgent { agent })),
            Request::Decision(decision) => _ = self.decision.send(Some(DescribeDecision { decision })),
            Request::Page(query) => _ = self.page.send(Some(query)),
            Request::Stats(query) => _ = self.stats.send(Some(query)),
            Request::Act(action) => self.spawn(act(self.client.clone(), action)),
            Request::Export(sessions) => self.spawn(export(self.client.clone(), sessions)),
            Request::LivePolicy => self.spawn(live_policy(self.client.clone()).map(Event::LivePolicy)),
            Request::PolicyInForce => self.spawn(policy(self.client.clone(), None).map(Event::PolicyInForce)),
            Request::PolicyHistory => self.spawn(policy_history(self.client.clone()).map(Event::PolicyHistory)),
            Request::Policy(hash) => {
                self.spawn(policy(self.client.clone(), Some(hash)).map(move |it| Event::Policy(hash, it)))
            }
            Request::Work(_) => {}
        }
    }

    fn spawn(&mut self, task: impl Future<Output = Event> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        let events = self.sender.clone();
        self.tasks.spawn(async move { _ = events.send(task.await).await });
    }

    /// Answers the newest request: at once if it is for something else, and after a pause if it is the same again.
    fn fetch_newest<M>(&mut self, mut wanted: watch::Receiver<Option<M>>, event: fn(M, Fetched<M::Reply>) -> Event)
    where
        M: Method<Reply: Send> + Clone + PartialEq + Send + Sync + 'static,
    {
        let (client, events) = (self.client.clone(), self.sender.clone());
        self.tasks.spawn(async move {
            while wanted.changed().await.is_ok() {
                let Some(request) = wanted.borrow_and_update().clone() else { continue };
                let reply = client.request(&request).await.map_err(|error| error.to_string());
                let _ = events.send(event(request.clone(), reply)).await;
                let mut peek = wanted.clone();
                let _ = timeout(REFETCH_PAUSE, peek.wait_for(|next| next.as_ref() != Some(&request))).await;
            }
        });
    }
}

async fn export(client: Client, sessions: Vec<SessionId>) -> Event {
    let export = match client.request(&Selection { sessions: sessions.clone(), ..Selection::default() }).await {
        Ok(exported) => live_policy(client).await.map(|live| (exported.recording, live)),
        Err(error) => Err(error.to_string()),
    };
    Event::Exported(sessions, export)
}

async fn live_policy(client: Client) -> Fetched<PolicyFile> {
    client.request(&ReadPolicy {}).await.map_err(|error| error.to_string())
}

/// Without a hash, the policy in force.
async fn policy(client: Client, hash: Option<Fingerprint>) -> Fetched<StoredPolicy> {
    client.request(&GetPolicy { hash }).await.map_err(|error| error.to_string())
}

async fn policy_history(client: Client) -> Fetched<PolicyHistory> {
    let periods = client.request(&ListPolicies::default()).await.map_err(|error| error.to_string())?.policies;
    let in_force = policy(client.clone(), periods.first().map(|period| period.hash)).await?;
    Ok(PolicyHistory { periods, in_force, file: live_policy(client).await? })
}

async fn act(client: Client, action: Action) -> Event {
    let result = match &action {
        Action::Resolve(params) => client.request(params).await.map(|_| Done {}),
        Action::Revoke(params) => client.request(params).await,
        Action::PauseSession(params) => client.request(params).await,
        Action::PauseGate(params) => client.request(params).await,
        Action::Brief(params) => client.request(params).await,
        Action::Publish(params) => client.request(params).await.map(|_| Done {}),
        Action::Restore(params) => client.request(params).await.map(|_| Done {}),
        Action::RevokeLift(params) => client.request(params).await,
    };
    let result = result.map(|_| ()).map_err(|error| match error {
        Error::Lost | Error::TimedOut(_) => format!("That may or may not have taken effect: {error}"),
        _ => format!("Not done: {error}"),
    });
    Event::Acted(action, result)
}

struct Follower {
    client: Client,
    cursor: Option<Text>,
    /// The sessions in which a call is held.
    held: HashSet<SessionId>,
    pause: Duration,
}

impl Follower {
    async fn follow(mut self, events: mpsc::Sender<Event>) {
        loop {
            sleep(self.pause).await;
            let event = self.poll().await.map(Event::Changed).unwrap_or_else(|error| {
                // With a cursor a quiet daemon would keep the next poll, and the console would go on saying offline.
                (self.cursor, self.pause) = (None, RECONNECT_PAUSE);
                Event::Offline(error.to_string())
            });
            let _ = events.send(event).await;
        }
    }

    /// Lists the approvals after the news and delivers both together, so that no late list brings an answered one back.
    async fn poll(&mut self) -> Result<Changes, Error> {
        let watched = self.client.request(&Watch { cursor: self.cursor.clone() }).await?;
        let listing = Instant::now();
        let mut approvals = None;
        if watched.snapshot.is_some() || watched.updates.iter().any(|update| self.touches_an_approval(update)) {
            let list = self.client.request(&ListApprovals {}).await?.approvals;
            self.held = list.iter().map(|approval| approval.session.clone()).collect();
            approvals = Some(list);
        }
        // A long list is fetched less often.
        self.pause = (listing.elapsed() * 4).clamp(POLL_PAUSE, RECONNECT_PAUSE);
        self.cursor = Some(watched.cursor.clone());
        Ok(Changes { watched, approvals })
    }

    /// Whatever happens in a held call's session may end it, or change the words and budgets on its card.
    fn touches_an_approval(&self, update: &Update) -> bool {
        matches!(update, Update::Decided(decision) if decision.approval.is_some())
            || session_of(update).map_or(!self.held.is_empty(), |session| self.held.contains(session))
    }
}
