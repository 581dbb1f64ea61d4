//! A server's message, until the client has it.

use remit_adapter_core::Returned;
use remit_shared::Text;
use remit_shared::json::lenient;
use remit_shared::protocol::Outcome;

use super::{Relay, Stage, Step, tell};
use crate::gate::Allowed;
use crate::listing::{self, ACKNOWLEDGED, SUBSCRIPTION_ID};
use crate::message::{self, FromServer, Id};
use crate::unfinished::Sequel;
use crate::{log, source};

impl Relay {
    /// `is_turned_away` if the transport knows that the server did not act on the request that this answers.
    pub(super) fn hear_server(&mut self, line: String, is_turned_away: bool) {
        let Some(message) = FromServer::read(&line) else {
            // Many servers print a banner among their messages.
            return log(format!("the server wrote: {line:.400}"));
        };
        let Some(id) = message.answers() else { return self.hear_unasked(&message, &line) };
        // Nobody waits for it, or it answers what the server was never sent.
        if matches!(self.requests.get(&id), None | Some(Stage::Deciding(_) | Stage::Cancelled)) {
            return;
        }
        let is_not_run = message.result.is_none() && (is_turned_away || message.says_not_run());
        match self.requests.remove(&id) {
            Some(Stage::Running(allowed)) if is_not_run => self.report_not_run(allowed, message.error, Some(&line)),
            Some(Stage::Running(allowed)) => self.settle(allowed, &message, &line),
            Some(Stage::TaskResult(task)) if !is_not_run => self.end_task(&task, &message, &line),
            Some(Stage::TaskStatus(task)) if let Some(status) = message.result => {
                self.follow_task(&task, status, &line)
            }
            Some(Stage::Greeting) => tell(&listing::promising_changes(line)),
            Some(Stage::Listing) => self.list(line),
            Some(Stage::Listening(mut subscription)) if subscription.outlives(&message) => {
                subscription.open(&id).iter().for_each(|line| tell(line));
                self.requests.insert(id, Stage::Listening(subscription));
            }
            _ => tell(&line),
        }
    }

    /// `body` is what the server sent in place of a response, which `cause` quotes.
    pub(super) fn give_up(&mut self, id: &Id, cause: &str, body: Option<String>) {
        let line = message::unanswered(id, cause);
        match (self.requests.remove(id), body) {
            (Some(Stage::Running(allowed)), Some(body)) => {
                self.report(allowed, Outcome::Unknown, move || Returned::plain(&body), Some(&line));
            }
            (Some(Stage::Running(allowed)), None) => self.report_cause(allowed, Outcome::Unknown, cause, Some(&line)),
            (None | Some(Stage::Cancelled), _) => {}
            (Some(_), _) => tell(&line),
        }
    }

    fn hear_unasked(&mut self, message: &FromServer, line: &str) {
        let (method, params) = (message.method.as_deref().unwrap_or_default(), message.params.unwrap_or_default());
        if method.starts_with("notifications/tasks")
            && let Some(task) = source::text_at(params, &["taskId"])
        {
            return self.follow_task(&task, params, line);
        }
        if method == ACKNOWLEDGED
            && let Some(id) = source::at(params, &["_meta", SUBSCRIPTION_ID]).and_then(Id::read)
            && let Some(Stage::Listening(subscription)) = self.requests.get_mut(&id)
        {
            return subscription.acknowledge(line.into()).iter().for_each(|line| tell(line));
        }
        tell(line);
    }

    /// With no answer from the daemon nothing is hidden, since a denial tells the model what is wrong where an empty
    /// list would not.
    fn list(&mut self, page: String) {
        let (gate, names) = (self.gate.clone(), listing::names(&page));
        self.work.spawn(async move {
            let hidden = gate.hidden(&names).await.inspect_err(|cause| log(format!("no tool is hidden: {cause}")));
            Step::Listed { page, names, hidden: hidden.unwrap_or_default() }
        });
    }

    fn settle(&mut self, allowed: Allowed, response: &FromServer, line: &str) {
        let result = response.result.filter(|_| !response.is_ambiguous).and_then(|it| lenient::members(it).ok());
        match result.as_deref().and_then(Sequel::of) {
            Some(sequel) => {
                self.unfinished.keep(sequel, allowed);
                tell(line);
            }
            None => self.report_response(allowed, response, line),
        }
    }

    /// A status holds the task's result or error only in the stateless generation. In the older one even a failed
    /// task's is still to come, from `tasks/result`, so its call stays open.
    fn follow_task(&mut self, task: &Text, status: &str, line: &str) {
        // It holds them under the same keys as a response does.
        match FromServer::read(status).filter(|status| status.result.or(status.error).is_some()) {
            Some(status) => self.end_task(task, &status, line),
            None => tell(line),
        }
    }

    fn end_task(&mut self, task: &Text, ending: &FromServer, line: &str) {
        let has_result = ending.result.is_some();
        match self.unfinished.end_task(task, has_result) {
            Some(allowed) => self.report_response(allowed, ending, line),
            None if self.unfinished.was_reported(task, has_result) => self.tell_after_reports(line),
            None => message::withheld(line, "no open call made this task").iter().for_each(|line| tell(line)),
        }
    }
}
