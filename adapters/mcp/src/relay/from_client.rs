//! A client's message, until it is sent on or refused.

use remit_adapter_core::Refusal;
use remit_shared::protocol::Outcome;
use tokio::sync::oneshot;

use super::{Relay, Stage, Step, tell};
use crate::gate::{Allowed, CallName};
use crate::listing::Subscription;
use crate::message::{self, CANCELLED, Call, FromClient, INITIALIZE, Id, LIST_TOOLS, TASK_RESULT};

pub struct Decided {
    id: Id,
    request: FromClient,
    /// The round that the request continues.
    earlier: Option<Allowed>,
    decision: Result<Allowed, Refusal>,
}

impl Relay {
    /// The error is the reply to send in the server's place.
    pub(super) fn hear_client(&mut self, line: Vec<u8>) -> Result<(), String> {
        let message = FromClient::read(line)?;
        message.roots().for_each(|roots| self.gate.set_roots(roots));
        let Some(id) = message.id.clone() else {
            self.notify(message);
            return Ok(());
        };
        if self.requests.contains_key(&id) {
            return Err(message::refusal(Some(&id), message::INVALID_REQUEST, "a request with its id is in flight"));
        }
        if let Some(reply) = self.refused_tasks.answer(&id, &message) {
            return Err(reply);
        }
        let stage = match (message.method(), message.task_id().filter(|task| self.unfinished.knows(task))) {
            (TASK_RESULT, Some(task)) => Stage::TaskResult(task.clone()),
            (_, Some(task)) => Stage::TaskStatus(task.clone()),
            _ if let Some(call) = message.call()? => {
                self.start_call(id, message, call);
                return Ok(());
            }
            (INITIALIZE | "server/discover", _) => Stage::Greeting,
            (LIST_TOOLS, _) => {
                self.listing.note_request(&message);
                Stage::Listing
            }
            ("subscriptions/listen", _) => Stage::Listening(Subscription::new(&message)),
            _ => Stage::Relayed,
        };
        self.requests.insert(id, stage);
        self.server.send(message);
        Ok(())
    }

    pub(super) fn act_on(&mut self, Decided { id, request, earlier, decision }: Decided) {
        let is_wanted = matches!(self.requests.remove(&id), Some(Stage::Deciding(_)));
        let continues = earlier.as_ref().and_then(|earlier| earlier.continues.clone());
        match decision.map(|allowed| Allowed { continues, ..allowed }) {
            Ok(allowed) if !is_wanted => self.report_not_run(allowed, None, None),
            Ok(allowed) if self.gate.is_outdated(&allowed) => {
                let (name, call) = (allowed.name.renewed(), allowed.call.clone());
                self.report_outdated(allowed);
                self.decide(id, request, name, call, None);
            }
            Ok(allowed) => {
                self.requests.insert(id, Stage::Running(allowed));
                self.server.send(request);
            }
            Err(refusal) => {
                earlier.into_iter().for_each(|earlier| self.report_not_run(earlier, None, None));
                match is_wanted {
                    true if request.wants_task() => tell(&self.refused_tasks.add(&id, refusal.to_string())),
                    true => tell(&request.denial(&id, &refusal.to_string())),
                    false => {}
                }
            }
        }
    }

    fn notify(&mut self, message: FromClient) {
        if let Some(id) = message.param("requestId").filter(|_| message.method() == CANCELLED).and_then(Id::of) {
            match self.requests.remove(&id) {
                // The server never heard of it.
                Some(Stage::Deciding(_) | Stage::Cancelled) => return drop(self.requests.insert(id, Stage::Cancelled)),
                Some(Stage::Running(allowed)) => {
                    self.report_cause(allowed, Outcome::Unknown, "the client cancelled it", None)
                }
                _ => {}
            }
        }
        self.server.send(message);
    }

    fn start_call(&mut self, id: Id, request: FromClient, call: Call) {
        match self.unfinished.take_retried(&request, &call) {
            Some(earlier) if self.gate.is_outdated(&earlier) => {
                let name = earlier.name.renewed();
                self.report_outdated(earlier);
                self.decide(id, request, name, call, None);
            }
            // Under its first name a retry costs nothing, and is still denied if the agent has been revoked since.
            Some(earlier) => self.decide(id, request, earlier.name.clone(), call, Some(earlier)),
            None => {
                let name = self.gate.name(&request);
                self.decide(id, request, name, call, None);
            }
        }
    }

    fn decide(&mut self, id: Id, request: FromClient, name: CallName, call: Call, earlier: Option<Allowed>) {
        let (gate, (wanting, wanted)) = (self.gate.clone(), oneshot::channel());
        self.requests.insert(id.clone(), Stage::Deciding(Some(wanting)));
        let reports = Some(self.reports.clone()).filter(|_| !gate.is_shared());
        self.work.spawn(async move {
            if let Some(reports) = reports {
                reports.closed().await;
            }
            let decision = gate.decide(name, call, wanted).await;
            Step::Decided(Box::new(Decided { id, request, earlier, decision }))
        });
    }

    /// Ends a call whose paths must be judged again, as a new call's.
    fn report_outdated(&mut self, allowed: Allowed) {
        let outcome = if allowed.continues.is_some() { Outcome::Unknown } else { Outcome::Failed };
        self.report_cause(allowed, outcome, "the client's roots changed", None);
    }
}
