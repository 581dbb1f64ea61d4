//! The requests that the gate must decide, from the decision to the report. A call may span several rounds, or a task.

use std::sync::Arc;

use remit_adapter_core::{Refusal, Returned};
use remit_shared::Text;
use remit_shared::json::lenient;
use remit_shared::protocol::Outcome;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use super::refused_tasks::RefusedTasks;
use super::reporter::Reporter;
use super::unfinished::Unfinished;
use crate::gate::{Allowed, CallName, Gate};
use crate::message::{self, Call, Continuation, FromClient, FromServer, Id};
use crate::stdio::to_client;

pub struct Calls {
    gate: Arc<Gate>,
    reporter: Reporter,
    decisions: JoinSet<Decided>,
    unfinished: Unfinished,
    refused_tasks: RefusedTasks,
}

/// Shows that the client still waits for a call that is being decided. Dropping it ends a hold.
pub type Waiting = oneshot::Sender<()>;

/// A request, and the gate's answer to it.
pub struct Decided {
    pub id: Id,
    request: FromClient,
    /// The round that the request continues.
    earlier: Option<Allowed>,
    decision: Result<Allowed, Refusal>,
}

/// What becomes of a request after its decision.
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one, and none is stored")]
pub enum Next {
    /// It is to be sent to the server.
    Run(Allowed, FromClient),
    DecideAgain(Waiting),
    /// The client is to get this in the server's place.
    Refuse(String),
}

impl Calls {
    pub fn new(gate: Arc<Gate>) -> Self {
        let (decisions, unfinished, refused_tasks) = Default::default();
        Self { reporter: Reporter::new(gate.clone()), gate, decisions, unfinished, refused_tasks }
    }

    /// Puts a request to the gate. Its answer comes from `next_decided`.
    pub fn start(&mut self, id: Id, request: FromClient, call: Call) -> Waiting {
        let (name, earlier) = match self.unfinished.take_retried(&request, &call) {
            Some(earlier) if self.gate.is_outdated(&earlier) => (self.end_outdated(earlier), None),
            // Under its first name a retry costs nothing, and is still denied if the agent has been revoked since.
            Some(earlier) => (earlier.name.clone(), Some(earlier)),
            None => (self.gate.name(&request), None),
        };
        self.decide(id, request, name, call, earlier)
    }

    /// `None` if no request is being decided.
    pub async fn next_decided(&mut self) -> Option<Decided> {
        self.decisions.join_next().await?.ok()
    }

    /// Takes the decision on a request that the client still waits for.
    pub fn act_on(&mut self, Decided { id, request, earlier, decision }: Decided) -> Next {
        match decision {
            Ok(allowed) if self.gate.is_outdated(&allowed) => {
                let call = allowed.call.clone();
                let name = self.end_outdated(allowed);
                Next::DecideAgain(self.decide(id, request, name, call, None))
            }
            Ok(allowed) => Next::Run(allowed, request),
            Err(refusal) => {
                earlier.into_iter().for_each(|earlier| self.end_not_run(earlier, None, None));
                Next::Refuse(match request.wants_task() {
                    true => self.refused_tasks.add(&id, refusal.to_string()),
                    false => request.denial(&id, &refusal.to_string()),
                })
            }
        }
    }

    /// Takes the decision on a request that nobody waits for. It never runs, even if it was allowed.
    pub fn discard(&mut self, Decided { earlier, decision, .. }: Decided) {
        if let Some(allowed) = decision.ok().or(earlier) {
            self.end_not_run(allowed, None, None);
        }
    }

    /// Takes the server's response to a call that ran. It ends the call, unless it says how the call goes on.
    pub fn take_response(&mut self, allowed: Allowed, response: &FromServer, line: &str) {
        let result = response.result.filter(|_| !response.is_ambiguous).and_then(|it| lenient::members(it).ok());
        match result.as_deref().and_then(Continuation::of) {
            Some(continuation) => {
                self.unfinished.keep(continuation, allowed);
                to_client(line);
            }
            None => self.reporter.report_response(allowed, response, line),
        }
    }

    /// A later round of a call may be sent again, and its earlier rounds may have had an effect, so it stays open.
    pub fn end_not_run(&mut self, mut allowed: Allowed, error: Option<&str>, line: Option<&str>) {
        if let Some(continuation) = allowed.continues.take() {
            self.unfinished.keep(continuation, allowed);
            return line.into_iter().for_each(to_client);
        }
        let returned = error.map(Returned::plain).unwrap_or_default();
        self.reporter.report(allowed, Outcome::Failed, || returned, line);
    }

    pub fn end_cancelled(&self, allowed: Allowed) {
        self.reporter.report_cause(allowed, Outcome::Unknown, "the client cancelled it", None);
    }

    /// `body` is what the server sent in place of a response, and `line` is what the client gets.
    pub fn end_unanswered(&self, allowed: Allowed, cause: &str, body: Option<String>, line: &str) {
        match body {
            Some(body) => self.reporter.report(allowed, Outcome::Unknown, move || Returned::plain(&body), Some(line)),
            None => self.reporter.report_cause(allowed, Outcome::Unknown, cause, Some(line)),
        }
    }

    /// Whether a call through this proxy made the task.
    pub fn knows_task(&self, task: &Text) -> bool {
        self.unfinished.knows(task)
    }

    /// The response to a request about a task that stands for a refusal.
    pub fn answer_refused_task(&self, id: &Id, request: &FromClient) -> Option<String> {
        self.refused_tasks.answer(id, request)
    }

    /// A status holds the task's result or error only in the stateless generation. In the older one even a failed
    /// task's is still to come, from `tasks/result`, so its call stays open.
    pub fn follow_task(&mut self, task: &Text, status: &str, line: &str) {
        // It holds them under the same keys as a response does.
        match FromServer::read(status).filter(|status| status.result.or(status.error).is_some()) {
            Some(status) => self.end_task(task, &status, line),
            None => to_client(line),
        }
    }

    pub fn end_task(&mut self, task: &Text, ending: &FromServer, line: &str) {
        let has_result = ending.result.is_some();
        match self.unfinished.end_task(task, has_result) {
            Some(allowed) => self.reporter.report_response(allowed, ending, line),
            None if self.unfinished.was_reported(task, has_result) => self.reporter.repeat(line),
            None => message::withheld(line, "no open call made this task").into_iter().for_each(to_client),
        }
    }

    /// Runs no more calls, and waits until all that were allowed are reported.
    pub async fn finish(&mut self) {
        while let Some(decided) = self.next_decided().await {
            self.discard(decided);
        }
        self.reporter.finish().await;
    }

    fn decide(&mut self, id: Id, request: FromClient, name: CallName, call: Call, earlier: Option<Allowed>) -> Waiting {
        let (gate, (waiting, wanted)) = (self.gate.clone(), oneshot::channel());
        let reports = (!gate.is_shared()).then(|| self.reporter.delivered());
        self.decisions.spawn(async move {
            if let Some(reports) = reports {
                reports.await;
            }
            let continues = earlier.as_ref().and_then(|earlier| earlier.continues.clone());
            let decision = gate.decide(name, call, wanted).await.map(|allowed| Allowed { continues, ..allowed });
            Decided { id, request, earlier, decision }
        });
        waiting
    }

    /// Ends a call whose paths must be judged again, and gives the name under which it is a new call.
    fn end_outdated(&self, allowed: Allowed) -> CallName {
        let name = allowed.name.renewed();
        let outcome = if allowed.continues.is_some() { Outcome::Unknown } else { Outcome::Failed };
        self.reporter.report_cause(allowed, outcome, "the client's roots changed", None);
        name
    }
}
