//! Orders a call's report and its response, so that each call is judged with every result that the model has seen.
//!
//! This proxy's next call waits for the report. Where others may call in the same session, the model waits for it.

use remit_adapter_core::Returned;
use remit_shared::protocol::Outcome;

use super::{Relay, Step, tell};
use crate::gate::Allowed;
use crate::message::{self, FromServer};
use crate::{log, source};

impl Relay {
    /// An error does not show that the tool did nothing, so it is `unknown`.
    pub(super) fn report_response(&mut self, allowed: Allowed, response: &FromServer, line: &str) {
        let is_ok = response.result.is_some_and(|result| source::at(result, &["isError"]) != Some("true"));
        let outcome = if is_ok && !response.is_ambiguous { Outcome::Ok } else { Outcome::Unknown };
        let (said, unread) = (response.result.or(response.error).unwrap_or("null").to_owned(), response.is_ambiguous);
        let returned = move || {
            let returned = Returned::mcp(&said);
            Returned { unread: returned.unread || unread, ..returned }
        };
        self.report(allowed, outcome, returned, Some(line));
    }

    /// A later round of a call may be sent again, and its earlier rounds may have had an effect, so it stays open.
    pub(super) fn report_not_run(&mut self, mut allowed: Allowed, error: Option<&str>, line: Option<&str>) {
        if let Some(sequel) = allowed.continues.take() {
            self.unfinished.keep(sequel, allowed);
            return line.into_iter().for_each(tell);
        }
        let returned = error.map(Returned::plain).unwrap_or_default();
        self.report(allowed, Outcome::Failed, || returned, line);
    }

    /// The cause stands in for the result, or the gate would assume that the model saw one that it was not given.
    pub(super) fn report_cause(&mut self, allowed: Allowed, outcome: Outcome, cause: &str, line: Option<&str>) {
        let returned = Returned { result: Some(cause.into()), unread: false };
        self.report(allowed, outcome, || returned, line);
    }

    /// `returned` is called later, so that a response that need not wait does not wait for its unwrapping either.
    pub(super) fn report(
        &mut self,
        allowed: Allowed,
        outcome: Outcome,
        returned: impl FnOnce() -> Returned + Send + 'static,
        mut line: Option<&str>,
    ) {
        line.take_if(|_| !self.gate.is_shared()).into_iter().for_each(tell);
        let (gate, reporting, line) = (self.gate.clone(), self.reports.subscribe(), line.map(String::from));
        self.work.spawn(async move {
            let id = allowed.name.id.clone();
            let reported = gate.report(allowed.name, outcome, returned()).await;
            drop(reporting);
            let Err(cause) = reported else { return Step::Ready(line) };
            log(format!("the outcome of call {id} is not on record: {cause}"));
            match outcome {
                Outcome::Failed => Step::Ready(line),
                _ => Step::Ready(line.and_then(|line| message::withheld(&line, &cause.to_string()))),
            }
        });
    }

    /// For a result that the client asks for again, while its report may still be on its way.
    pub(super) fn tell_after_reports(&mut self, line: &str) {
        let (gate, reports, line) = (self.gate.clone(), self.reports.clone(), line.to_owned());
        self.work.spawn(async move {
            reports.closed().await;
            Step::Ready(match gate.catch_up().await {
                Ok(()) => Some(line),
                Err(cause) => message::withheld(&line, &cause.to_string()),
            })
        });
    }
}
