//! Carries messages both ways, and keeps track of each request until it is answered.
//!
//! One loop owns all the state. What waits for the daemon runs beside it, so a held call delays nothing else.

mod calls;
mod hidden_tools;
mod refused_tasks;
mod reporter;
mod unfinished;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select_all;
use remit_client::Client;
use remit_shared::Text;
use remit_shared::json::Json;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use self::calls::{Calls, Decided, Next, Waiting};
use self::hidden_tools::HiddenTools;
use crate::gate::{Allowed, Config, Gate, OwnListing};
use crate::listing::{self, ACKNOWLEDGED, SUBSCRIPTION_ID, Subscription, TOOLS_CHANGED};
use crate::message::{self, CANCELLED, FromClient, FromServer, INITIALIZE, Id, LIST_TOOLS, TASK_RESULT};
use crate::server::{Event, Server, ServerError, Upstream};
use crate::source;
use crate::stdio::{self, log, to_client};

/// How long requests in flight have to finish once the client's input has ended.
const GRACE: Duration = Duration::from_secs(5);

/// Serves the standard streams until the client leaves or a signal arrives. `daemon` holds an agent key.
pub async fn serve(daemon: Client, config: Config, upstream: Upstream) -> Result<(), ProxyError> {
    let (wanted, own_listings) = mpsc::unbounded_channel();
    let (gate, server) = (Arc::new(Gate::new(daemon, config, wanted)), Server::connect(upstream)?);
    let (calls, hidden_tools) = (Calls::new(gate.clone()), HiddenTools::new(gate.clone()));
    let mut relay =
        Relay { gate, server, requests: HashMap::new(), calls, hidden_tools, own_listings, stateless_meta: None };
    let ended = relay.run().await;
    relay.finish(&ended.as_ref().err().map_or("the proxy has stopped".into(), ToString::to_string)).await;
    ended
}

/// Why the proxy could not go on.
#[derive(Debug, thiserror::Error)]
pub enum ProxyError {
    /// The server did not start, or has gone.
    #[error(transparent)]
    Server(#[from] ServerError),
    /// Without signals it could not end its session in order.
    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),
}

struct Relay {
    gate: Arc<Gate>,
    server: Server,
    requests: HashMap<Id, RequestState>,
    calls: Calls,
    hidden_tools: HiddenTools,
    own_listings: mpsc::UnboundedReceiver<OwnListing>,
    /// What the client's latest call said of the protocol, if it speaks the generation that has no handshake.
    stateless_meta: Option<Json>,
}

/// Where one of the client's requests stands.
enum RequestState {
    Deciding(Option<Waiting>),
    /// Cancelled while it was being decided. Its id stays taken until the decision is back.
    Cancelled,
    Running(Allowed),
    Handshake,
    Listing,
    /// The request is the proxy's own.
    OwnListing(oneshot::Sender<String>),
    Listening(Subscription),
    TaskStatus(Text),
    TaskResult(Text),
    Relayed,
}

impl Relay {
    async fn run(&mut self) -> Result<(), ProxyError> {
        let signals = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()].map(signal);
        let mut signals = signals.into_iter().collect::<io::Result<Vec<_>>>().map_err(ProxyError::Signals)?;
        let mut signalled = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())));
        let (mut input, mut is_open) = (stdio::from_client(), true);
        let mut grace = Box::pin(sleep(GRACE));
        while is_open || self.requests.values().any(|state| !matches!(state, RequestState::Listening(_))) {
            tokio::select! {
                // The client comes first, so that a cancellation is seen before a decision is acted on.
                biased;
                _ = &mut signalled => break,
                () = &mut grace, if !is_open => break,
                line = input.recv(), if is_open => match line {
                    Some(line) => self.on_client_message(line).unwrap_or_else(to_client),
                    None => {
                        (is_open, grace) = (false, Box::pin(sleep(GRACE)));
                        self.end_holds();
                    }
                },
                Some(decided) = self.calls.next_decided() => self.on_decision(decided),
                Some(wanted) = self.own_listings.recv() => self.list_for_itself(wanted),
                () = self.hidden_tools.serve_until_changed() => self.announce_tools(),
                event = self.server.next() => match event {
                    Event::Message(line) => self.on_server_message(line, false),
                    Event::NotRun(line) => self.on_server_message(line, true),
                    Event::Unanswered { id, cause, body } => self.give_up(&id, &cause, body),
                    Event::Gone(cause) => return Err(cause.into()),
                },
            }
        }
        Ok(())
    }

    async fn finish(mut self, cause: &str) {
        for id in self.requests.keys().cloned().collect::<Vec<_>>() {
            self.give_up(&id, cause, None);
        }
        drop(self.own_listings);
        tokio::join!(self.calls.finish(), self.hidden_tools.finish());
        tokio::join!(self.gate.close(), self.server.stop());
    }

    /// The error is the reply to send in the server's place.
    fn on_client_message(&mut self, line: Vec<u8>) -> Result<(), String> {
        let message = FromClient::read(line)?;
        message.roots().for_each(|roots| self.gate.set_roots(roots));
        let Some(id) = message.id.clone() else {
            self.on_client_notification(message);
            return Ok(());
        };
        if self.requests.contains_key(&id) {
            return Err(message::refusal(Some(&id), message::INVALID_REQUEST, "a request with its id is in flight"));
        }
        if let Some(reply) = self.calls.answer_refused_task(&id, &message) {
            return Err(reply);
        }
        let state = match (message.method(), message.task_id().filter(|task| self.calls.knows_task(task))) {
            (TASK_RESULT, Some(task)) => RequestState::TaskResult(task.clone()),
            (_, Some(task)) => RequestState::TaskStatus(task.clone()),
            _ if let Some(call) = message.call()? => {
                self.stateless_meta = message.stateless_meta();
                let waiting = self.calls.start(id.clone(), message, call);
                self.requests.insert(id, RequestState::Deciding(Some(waiting)));
                return Ok(());
            }
            (INITIALIZE | "server/discover", _) => RequestState::Handshake,
            (LIST_TOOLS, _) => {
                self.hidden_tools.note_request(&message);
                RequestState::Listing
            }
            ("subscriptions/listen", _) => RequestState::Listening(Subscription::new(&message)),
            _ => RequestState::Relayed,
        };
        self.requests.insert(id, state);
        self.server.send(message);
        Ok(())
    }

    fn list_for_itself(&mut self, OwnListing { cursor, reply }: OwnListing) {
        let params = [("cursor", cursor.map(Json::Text)), ("_meta", self.stateless_meta.clone())];
        let params = Json::Object(params.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect());
        let id = rand::random::<u64>();
        let request = FromClient::own(format!(
            r#"{{"jsonrpc":"2.0","id":"remit-{id:x}","method":"{LIST_TOOLS}","params":{params}}}"#
        ));
        self.requests.extend(request.id.clone().map(|id| (id, RequestState::OwnListing(reply))));
        self.server.send(request);
    }

    /// The client's responses to the server pass here too.
    fn on_client_notification(&mut self, message: FromClient) {
        if let Some(id) = message.param("requestId").filter(|_| message.method() == CANCELLED).and_then(Id::of) {
            match self.requests.remove(&id) {
                // The server was never sent it.
                Some(RequestState::Deciding(_) | RequestState::Cancelled) => {
                    self.requests.insert(id, RequestState::Cancelled);
                    return;
                }
                Some(RequestState::Running(allowed)) => self.calls.end_cancelled(allowed),
                _ => {}
            }
        }
        self.server.send(message);
    }

    fn on_decision(&mut self, decided: Decided) {
        let Some((id, RequestState::Deciding(_))) = self.requests.remove_entry(&decided.id) else {
            return self.calls.discard(decided);
        };
        match self.calls.act_on(decided) {
            Next::Run(allowed, request) => {
                self.requests.insert(id, RequestState::Running(allowed));
                self.server.send(request);
            }
            Next::DecideAgain(waiting) => _ = self.requests.insert(id, RequestState::Deciding(Some(waiting))),
            Next::Refuse(reply) => to_client(reply),
        }
    }

    /// `is_turned_away` if the transport knows that the server did not act on the request that this answers.
    fn on_server_message(&mut self, line: String, is_turned_away: bool) {
        let Some(message) = FromServer::read(&line) else {
            // Many servers print a banner among their messages.
            return log(format!("the server wrote: {line:.400}"));
        };
        let Some(id) = message.answers() else { return self.on_server_notification(&message, &line) };
        // Nobody waits for it, or it answers what the server was never sent.
        if matches!(self.requests.get(&id), None | Some(RequestState::Deciding(_) | RequestState::Cancelled)) {
            return;
        }
        let is_not_run = message.result.is_none() && (is_turned_away || message.says_not_run());
        match self.requests.remove(&id) {
            Some(RequestState::Running(allowed)) if is_not_run => {
                self.calls.end_not_run(allowed, message.error, Some(&line));
            }
            Some(RequestState::Running(allowed)) => self.calls.take_response(allowed, &message, &line),
            Some(RequestState::TaskResult(task)) if !is_not_run => self.calls.end_task(&task, &message, &line),
            Some(RequestState::TaskStatus(task)) if let Some(status) = message.result => {
                self.calls.follow_task(&task, status, &line);
            }
            Some(RequestState::Handshake) => to_client(listing::promising_changes(line)),
            Some(RequestState::Listing) => self.hidden_tools.take_page(line),
            Some(RequestState::OwnListing(reply)) if message.result.is_some() => _ = reply.send(line),
            Some(RequestState::OwnListing(_)) => {}
            Some(RequestState::Listening(mut subscription)) if subscription.outlives(&message) => {
                subscription.open(&id).into_iter().for_each(to_client);
                self.requests.insert(id, RequestState::Listening(subscription));
            }
            _ => to_client(line),
        }
    }

    /// The server's requests to the client pass here too.
    fn on_server_notification(&mut self, message: &FromServer, line: &str) {
        let (method, params) = (message.method.as_deref().unwrap_or_default(), message.params.unwrap_or_default());
        if method.starts_with("notifications/tasks")
            && let Some(task) = source::text_at(params, &["taskId"])
        {
            return self.calls.follow_task(&task, params, line);
        }
        if method == TOOLS_CHANGED {
            self.gate.note_list_changed();
        }
        if method == ACKNOWLEDGED
            && let Some(id) = source::at(params, &["_meta", SUBSCRIPTION_ID]).and_then(Id::read)
            && let Some(RequestState::Listening(subscription)) = self.requests.get_mut(&id)
        {
            return subscription.acknowledge(line.into()).into_iter().for_each(to_client);
        }
        to_client(line);
    }

    /// `body` is what the server sent in place of a response, which `cause` quotes.
    fn give_up(&mut self, id: &Id, cause: &str, body: Option<String>) {
        let line = message::unanswered(id, cause);
        match self.requests.remove(id) {
            Some(RequestState::Running(allowed)) => self.calls.end_unanswered(allowed, cause, body, &line),
            None | Some(RequestState::Cancelled | RequestState::OwnListing(_)) => {}
            Some(_) => to_client(line),
        }
    }

    fn end_holds(&mut self) {
        for state in self.requests.values_mut() {
            if let RequestState::Deciding(waiting) = state {
                waiting.take();
            }
        }
    }

    fn announce_tools(&mut self) {
        self.hidden_tools.notice().into_iter().for_each(to_client);
        for (id, state) in &mut self.requests {
            if let RequestState::Listening(subscription) = state {
                subscription.notices(id).into_iter().for_each(to_client);
            }
        }
    }
}
