//! Carries messages both ways, and keeps track of each request until it is answered.
//!
//! One loop owns all the state. What waits for the daemon runs beside it, so a held call delays nothing else.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use remit_shared::Text;
use remit_shared::json::Json;
use remit_shared::protocol::Outcome;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::gate::{Allowed, Gate};
use crate::message::{self, CANCELLED, Call, FromClient, FromServer, Id, LIST_TOOLS, parsed};
use crate::server::{Event, Server};
use crate::unfinished::{Sequel, Unfinished};
use crate::{input, log};

/// How long requests in flight have to finish once the client's input has ended.
const GRACE: Duration = Duration::from_secs(5);

struct Relay {
    gate: Arc<Gate>,
    server: Server,
    requests: HashMap<Id, Stage>,
    unfinished: Unfinished,
    work: JoinSet<Step>,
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
    Listing,
    TaskStatus,
    TaskResult(Text),
    Relayed,
}

enum Step {
    Decided(Id, FromClient, Result<Allowed, String>),
    /// What is now ready for the client.
    Ready(Option<String>),
}

pub async fn run(gate: Gate, server: Server) -> Result<(), String> {
    let (requests, unfinished, work, reports) = Default::default();
    let mut relay = Relay { gate: Arc::new(gate), server, requests, unfinished, work, reports };
    let ended = relay.carry().await;
    relay.finish(ended.as_ref().err().map_or("the proxy has stopped", String::as_str)).await;
    ended
}

impl Relay {
    async fn carry(&mut self) -> Result<(), String> {
        let listen = |kind| signal(kind).map_err(|cause| format!("cannot listen for signals: {cause}"));
        let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
        let (mut input, mut is_open) = (input::lines(), true);
        let mut grace = Box::pin(sleep(GRACE));
        while is_open || !self.requests.is_empty() {
            tokio::select! {
                // The client comes first, so that a cancellation is seen before a decision is acted on.
                biased;
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
                () = &mut grace, if !is_open => break,
                line = input.recv(), if is_open => match line {
                    Some(line) => self.hear_client(line).unwrap_or_else(|refusal| tell(&refusal)),
                    None => {
                        (is_open, grace) = (false, Box::pin(sleep(GRACE)));
                        self.end_holds();
                    }
                },
                Some(Ok(step)) = self.work.join_next() => self.advance(step),
                event = self.server.next() => match event {
                    Event::Message(line) => self.hear_server(line),
                    Event::Unanswered { id, outcome, cause } => self.give_up(&id, outcome, &cause),
                    Event::Gone(cause) => return Err(cause),
                },
            }
        }
        Ok(())
    }

    async fn finish(mut self, cause: &str) {
        for id in self.requests.keys().cloned().collect::<Vec<_>>() {
            self.give_up(&id, Outcome::Unknown, cause);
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

    /// The error is the reply to send in the server's place.
    fn hear_client(&mut self, line: Vec<u8>) -> Result<(), String> {
        let message = FromClient::read(line)?;
        let Some(id) = message.id.clone() else {
            self.notify(message);
            return Ok(());
        };
        if self.requests.contains_key(&id) {
            return Err(message::refusal(Some(&id), message::INVALID_REQUEST, "a request with its id is in flight"));
        }
        if let Some(call) = message.call()? {
            self.decide(id, message, call);
            return Ok(());
        }
        let stage = match (message.method(), message.param("taskId").and_then(Json::scalar)) {
            (LIST_TOOLS, _) => Stage::Listing,
            ("tasks/result", Some(task)) => Stage::TaskResult(task.clone()),
            ("tasks/get" | "tasks/cancel", _) => Stage::TaskStatus,
            _ => Stage::Relayed,
        };
        self.requests.insert(id, stage);
        self.server.send(message);
        Ok(())
    }

    fn notify(&mut self, message: FromClient) {
        if let Some(id) = message.param("requestId").filter(|_| message.method() == CANCELLED).and_then(Id::of) {
            match self.requests.remove(&id) {
                // The server never heard of it.
                Some(Stage::Deciding(_) | Stage::Cancelled) => return drop(self.requests.insert(id, Stage::Cancelled)),
                Some(Stage::Running(allowed)) => self.report(allowed, Outcome::Unknown, None, None),
                _ => {}
            }
        }
        self.server.send(message);
    }

    fn decide(&mut self, id: Id, request: FromClient, call: Call) {
        // Under its first id a retry costs nothing, and is still denied if the agent has been revoked since.
        let retried = self.unfinished.take_retried(&request, &call);
        let call_id = retried.map_or_else(|| self.gate.call_id(&request), |earlier| earlier.id);
        let (gate, (wanting, wanted)) = (self.gate.clone(), oneshot::channel());
        self.requests.insert(id.clone(), Stage::Deciding(Some(wanting)));
        let reports = Some(self.reports.clone()).filter(|_| !gate.is_shared());
        self.work.spawn(async move {
            if let Some(reports) = reports {
                reports.closed().await;
            }
            Step::Decided(id, request, gate.decide(call_id, call, wanted).await)
        });
    }

    fn advance(&mut self, step: Step) {
        let (id, request, decision) = match step {
            Step::Ready(line) => return line.iter().for_each(|line| tell(line)),
            Step::Decided(id, request, decision) => (id, request, decision),
        };
        match (matches!(self.requests.remove(&id), Some(Stage::Deciding(_))), decision) {
            (true, Ok(allowed)) => {
                self.requests.insert(id, Stage::Running(allowed));
                self.server.send(request);
            }
            (true, Err(reason)) => tell(&request.denial(&id, &reason)),
            (false, Ok(allowed)) => self.report(allowed, request.outcome_if_unsent(), None, None),
            (false, Err(_)) => {}
        }
    }

    fn hear_server(&mut self, line: String) {
        let Some(message) = FromServer::read(&line) else {
            // Many servers print a banner among their messages.
            return log(format!("the server wrote: {line:.400}"));
        };
        let Some(id) = message.answers() else {
            let is_of_task = message.method.as_ref().is_some_and(|method| method.starts_with("notifications/tasks"));
            return match message.params.filter(|_| is_of_task).map(parsed) {
                Some(task) => self.follow_task(&task, line),
                None => tell(&line),
            };
        };
        // Nobody waits for it, or it answers what the server was never sent.
        if matches!(self.requests.get(&id), None | Some(Stage::Deciding(_) | Stage::Cancelled)) {
            return;
        }
        let (result, error) = (message.result, message.error);
        match self.requests.remove(&id) {
            Some(Stage::Running(allowed)) => self.settle(allowed, result.map(parsed), error.map(parsed), line),
            Some(Stage::TaskResult(task)) if let Some(allowed) = self.unfinished.take_task(&task) => {
                self.settle(allowed, result.map(parsed), error.map(parsed), line);
            }
            Some(Stage::TaskStatus) => self.follow_task(&result.map(parsed).unwrap_or_default(), line),
            Some(Stage::Listing) => {
                let gate = self.gate.clone();
                self.work.spawn(async move { Step::Ready(Some(without_hidden_tools(&gate, line).await)) });
            }
            _ => tell(&line),
        }
    }

    /// An error does not show that the tool did nothing, so it is never reported as `failed`.
    fn settle(&mut self, allowed: Allowed, result: Option<Json>, error: Option<Json>, line: String) {
        let Some(result) = result else { return self.report(allowed, Outcome::Unknown, error, Some(line)) };
        if let Some(sequel) = Sequel::of(&result) {
            self.unfinished.keep(sequel, allowed);
            return tell(&line);
        }
        let outcome = if result.get("isError") == Some(&Json::Boolean(true)) { Outcome::Unknown } else { Outcome::Ok };
        self.report(allowed, outcome, Some(message::substance(&result)), Some(line));
    }

    fn follow_task(&mut self, task: &Json, line: String) {
        let field = |name| task.get(name).and_then(Json::scalar);
        let result = task.get("result").filter(|result| **result != Json::Null);
        let is_over =
            result.is_some() || field("status").is_some_and(|status| status == "failed" || status == "cancelled");
        match field("taskId").filter(|_| is_over).and_then(|id| self.unfinished.take_task(id)) {
            Some(allowed) => self.settle(allowed, result.cloned(), task.get("error").cloned(), line),
            None => tell(&line),
        }
    }

    fn give_up(&mut self, id: &Id, outcome: Outcome, cause: &str) {
        let line = message::error(Some(id), message::INTERNAL_ERROR, &format!("Remit got no answer: {cause}."));
        match self.requests.remove(id) {
            Some(Stage::Running(allowed)) => self.report(allowed, outcome, None, Some(line)),
            None | Some(Stage::Cancelled) => {}
            Some(_) => tell(&line),
        }
    }

    /// A call is judged with every result that the model has seen. This proxy's next call waits for the report; where
    /// others may call in the same session, the model waits for it.
    fn report(&mut self, allowed: Allowed, outcome: Outcome, result: Option<Json>, mut line: Option<String>) {
        line.take_if(|_| !self.gate.is_shared()).iter().for_each(|line| tell(line));
        let (gate, reporting) = (self.gate.clone(), self.reports.subscribe());
        self.work.spawn(async move {
            gate.report(allowed.id, outcome, result).await;
            drop(reporting);
            Step::Ready(line)
        });
    }
}

async fn without_hidden_tools(gate: &Gate, line: String) -> String {
    let Ok(mut response) = Json::parse(&line) else { return line };
    let name = |tool: &Json| tool.get("name")?.scalar().cloned();
    let hidden = gate.hidden(message::listed(&response).iter().filter_map(name).collect()).await;
    match member(&mut response, "result").and_then(|result| member(result, "tools")) {
        Some(Json::List(tools)) if !hidden.is_empty() => {
            tools.retain(|tool| name(tool).is_none_or(|name| !hidden.contains(&name)));
            response.to_string()
        }
        _ => line,
    }
}

fn member<'a>(object: &'a mut Json, name: &str) -> Option<&'a mut Json> {
    let Json::Object(members) = object else { return None };
    members.iter_mut().find(|(key, _)| key == name).map(|(_, value)| value)
}

/// A client that has gone is noticed by the end of its input.
fn tell(line: &str) {
    let _ = io::stdout().write_all([line, "\n"].concat().as_bytes());
}
