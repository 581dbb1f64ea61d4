//! Orders a call's report and its response, so that each call is judged with every result that the model has seen.
//!
//! This proxy's next call waits for the report. Where others may call in the same session, the model waits for it.

use std::sync::Arc;

use remit_adapter_core::Returned;
use remit_shared::protocol::Outcome;
use tokio::sync::watch;

use crate::gate::{Allowed, Gate};
use crate::message::{self, FromServer};
use crate::source;
use crate::stdio::{log, to_client};

/// In each method, `line` is the response for the client, if it is to have one.
pub struct Reporter {
    gate: Arc<Gate>,
    /// Each report that is on its way holds a receiver.
    reports: watch::Sender<()>,
    /// So does each repeated result that waits for those reports.
    repeats: watch::Sender<()>,
}

impl Reporter {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self { gate, reports: watch::Sender::default(), repeats: watch::Sender::default() }
    }

    /// `returned` is called later, so that a response that need not wait does not wait for its unwrapping either.
    pub fn report(
        &self,
        allowed: Allowed,
        outcome: Outcome,
        returned: impl FnOnce() -> Returned + Send + 'static,
        mut line: Option<&str>,
    ) {
        line.take_if(|_| !self.gate.is_shared()).into_iter().for_each(to_client);
        let (gate, reporting, mut line) = (self.gate.clone(), self.reports.subscribe(), line.map(String::from));
        tokio::spawn(async move {
            let id = allowed.name.id.clone();
            if let Err(cause) = gate.report(allowed.name, outcome, returned()).await {
                log(format!("the outcome of call {id} is not on record: {cause}"));
                if outcome != Outcome::Failed {
                    line = line.and_then(|line| message::withheld(&line, &cause.to_string()));
                }
            }
            line.into_iter().for_each(to_client);
            drop(reporting);
        });
    }

    /// An error does not show that the tool did nothing, so it is `unknown`.
    pub fn report_response(&self, allowed: Allowed, response: &FromServer, line: &str) {
        let is_ok = response.result.is_some_and(|result| source::at(result, &["isError"]) != Some("true"));
        let outcome = if is_ok && !response.is_ambiguous { Outcome::Ok } else { Outcome::Unknown };
        let (said, unread) = (response.result.or(response.error).unwrap_or("null").to_owned(), response.is_ambiguous);
        let returned = move || {
            let returned = Returned::mcp(&said);
            Returned { unread: returned.unread || unread, ..returned }
        };
        self.report(allowed, outcome, returned, Some(line));
    }

    /// The cause stands in for the result, or the gate would assume that the model saw one that it was not given.
    pub fn report_cause(&self, allowed: Allowed, outcome: Outcome, cause: &str, line: Option<&str>) {
        let returned = Returned { result: Some(cause.into()), unread: false };
        self.report(allowed, outcome, || returned, line);
    }

    /// For a result that the client asks for again, while its report may still be on its way.
    pub fn repeat(&self, line: &str) {
        let (gate, delivered, line) = (self.gate.clone(), self.delivered(), line.to_owned());
        let repeating = self.repeats.subscribe();
        tokio::spawn(async move {
            delivered.await;
            match gate.catch_up().await {
                Ok(()) => to_client(line),
                Err(cause) => message::withheld(&line, &cause.to_string()).into_iter().for_each(to_client),
            }
            drop(repeating);
        });
    }

    /// Ready once no report is on its way.
    pub fn delivered(&self) -> impl Future<Output = ()> + use<> {
        let reports = self.reports.clone();
        async move { reports.closed().await }
    }

    /// Waits until the client has every response.
    pub async fn finish(&self) {
        self.reports.closed().await;
        self.repeats.closed().await;
    }
}
