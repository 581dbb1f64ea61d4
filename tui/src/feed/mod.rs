//! The tasks that talk to the daemon, so that the input loop never waits for it. They have a thread of their own,
//! since a long reply takes longer to read than a key may wait.

mod actions;
mod follower;

use std::io;
use std::time::Duration;

use futures_util::FutureExt;
use remit_client::{Client, Error};
use remit_shared::digest::Fingerprint;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{
    DescribeAgent, DescribeDecision, GetPolicy, GetStats, ListChanges, ListDecisions, ListPolicies, Method, PolicyFile,
    ReadPolicy, Selection, StoredPolicy, Suggest, Suggestions,
};
use remit_shared::time::Timestamp;
use tokio::runtime::{Builder, Handle};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use self::actions::act;
use self::follower::Follower;
use crate::messages::{Changes, Event, Fetched, Offered, PolicyHistory, Request};

const REFETCH_PAUSE: Duration = Duration::from_millis(400);
/// Past this many events not yet taken, the tasks wait.
const MAX_EVENTS: usize = 4;

/// The thread ends when this is dropped.
pub struct FeedThread {
    runtime: Handle,
    _running: oneshot::Sender<()>,
}

/// Dropping it stops its tasks.
pub struct Feed {
    client: Client,
    tasks: JoinSet<()>,
    thread: FeedThread,
    sender: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
    agent: watch::Sender<Option<DescribeAgent>>,
    decision: watch::Sender<Option<DescribeDecision>>,
    page: watch::Sender<Option<ListDecisions>>,
    stats: watch::Sender<Option<GetStats>>,
}

impl Feed {
    /// Also gives the first snapshot.
    pub async fn start(client: Client, thread: FeedThread) -> Result<(Self, Changes), Error> {
        let mut follower = Follower::new(client.clone());
        // The connection belongs to the thread that first uses it.
        let polled = thread.runtime.spawn(async move { follower.poll().await.map(|first| (first, follower)) });
        let (first, follower) = polled.await.map_err(|_| Error::Lost)??;
        let (sender, events) = mpsc::channel(MAX_EVENTS);
        let (agent, decision, page, stats) = Default::default();
        let mut feed = Self { client, tasks: JoinSet::new(), thread, sender, events, agent, decision, page, stats };
        feed.tasks.spawn_on(follower.follow(feed.sender.clone()), &feed.thread.runtime);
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
            Request::Suggestions(since) => self.spawn(offered(self.client.clone(), since).map(Event::Suggestions)),
            Request::Lasting(approval) => {
                let suggested = suggest(self.client.clone(), Suggest { since: None, approval: Some(approval.clone()) });
                self.spawn(suggested.map(move |it| Event::Lasting(approval, it)))
            }
            Request::Policy(hash) => {
                self.spawn(policy(self.client.clone(), Some(hash)).map(move |it| Event::Policy(hash, it)))
            }
            Request::Work(_) => {}
        }
    }

    fn spawn(&mut self, task: impl Future<Output = Event> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        let events = self.sender.clone();
        self.tasks.spawn_on(async move { _ = events.send(task.await).await }, &self.thread.runtime);
    }

    /// Answers the newest request: at once if it is for something else, and after a pause if it is the same again.
    fn fetch_newest<M>(&mut self, mut wanted: watch::Receiver<Option<M>>, event: fn(M, Fetched<M::Reply>) -> Event)
    where
        M: Method<Reply: Send> + Clone + PartialEq + Send + Sync + 'static,
    {
        let (client, events) = (self.client.clone(), self.sender.clone());
        let task = async move {
            while wanted.changed().await.is_ok() {
                let Some(request) = wanted.borrow_and_update().clone() else { continue };
                let reply = client.request(&request).await.map_err(|error| error.to_string());
                let _ = events.send(event(request.clone(), reply)).await;
                let mut peek = wanted.clone();
                let _ = timeout(REFETCH_PAUSE, peek.wait_for(|next| next.as_ref() != Some(&request))).await;
            }
        };
        self.tasks.spawn_on(task, &self.thread.runtime);
    }
}

impl FeedThread {
    pub fn start() -> io::Result<Self> {
        let (runtime, (running, stopped)) = (Builder::new_current_thread().enable_all().build()?, oneshot::channel());
        let handle = runtime.handle().clone();
        std::thread::Builder::new().name("feed".into()).spawn(move || runtime.block_on(stopped))?;
        Ok(Self { runtime: handle, _running: running })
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

async fn suggest(client: Client, request: Suggest) -> Fetched<Suggestions> {
    client.request(&request).await.map_err(|error| error.to_string())
}

async fn offered(client: Client, since: Timestamp) -> Fetched<Offered> {
    let changes = client.request(&ListChanges {}).await.map_err(|error| error.to_string())?;
    Ok(Offered { changes, learned: suggest(client, Suggest { since: Some(since), approval: None }).await })
}
