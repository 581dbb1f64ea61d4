//! A call from its decision to its report. Whatever goes wrong before it is allowed, it does not run.

use std::collections::VecDeque;
use std::pin::pin;
use std::time::Duration;

use futures_util::FutureExt;
use remit_client::{Client, Error, Found};
use remit_shared::Text;
use remit_shared::ids::ApprovalId;
use remit_shared::json::Json;
use remit_shared::protocol::{Answer, AnswerCall, Authorize, Outcome, Report, Verdict};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::Returned;

/// A held call is asked for again, and not awaited: a `call.await` cannot be taken back, so it would spend the grant
/// after the caller had gone, and the retry would have to ask a person again.
const RETRY_EVERY: Duration = Duration::from_millis(200);
/// Enough for a daemon to restart.
const REPORT_FOR: Duration = Duration::from_secs(10);

/// Decides and reports calls through one client, and keeps the reports that it could not deliver.
pub struct Lifecycle {
    daemon: Client,
    report_for: Duration,
    /// Reports that an outage kept from the daemon, oldest first.
    undelivered: Mutex<VecDeque<Report>>,
}

/// Why a call must not run, in words for the model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// The gate's reason, or the client's if the daemon is out of reach.
    #[error("{0}")]
    Denied(Text),
    /// Nobody answered in time, or the caller left. The question stays open, and a retry takes it over.
    #[error(
        "The call has not run: it is awaiting approval {0}. Tell the user, who can answer in `remit console` or with \
         `remit approve {0}`, then retry with the same arguments."
    )]
    Held(ApprovalId),
    /// A link changed during the hold, so what was approved is not what would run.
    #[error("The call was not run: its paths name other files than when it was held. Call again.")]
    LinksChanged,
    /// Likewise for a script that it runs.
    #[error("The call was not run: a script that it runs has changed since it was held. Call again.")]
    ScriptsChanged,
    /// Why the call never reached the gate.
    #[error(
        "The call was not run, because Remit could not decide it: {0}. Do not work around this: tell the user, and \
         try again once they have put it right."
    )]
    Undecided(String),
}

impl Lifecycle {
    /// `daemon` holds an agent key. During an outage, a report is sent again for ten seconds.
    pub fn new(daemon: Client) -> Self {
        Self { daemon, report_for: REPORT_FOR, undelivered: Mutex::default() }
    }

    /// Changes how long a report is sent again during an outage.
    pub fn reporting_for(self, report_for: Duration) -> Self {
        Self { report_for, ..self }
    }

    /// For the adapter's other requests, which then share the connection.
    pub fn daemon(&self) -> &Client {
        &self.daemon
    }

    /// `Ok` means that the call may run, and must then be reported.
    ///
    /// `look` gives the request's links and scripts from its arguments, once before asking and once more after a hold.
    /// A held call waits for at most `hold`, through restarts of the daemon, and no longer once `caller_left` is ready.
    pub async fn decide(
        &self,
        request: Authorize,
        look: impl Fn(&Json) -> Found,
        hold: Duration,
        caller_left: impl Future,
    ) -> Result<(), Refusal> {
        self.decide_or_ask(request, look, hold, caller_left, || false).await.map(drop)
    }

    /// As `decide`, except that a call which the user may answer is not held if `host_asks`. It then gives a question,
    /// and may run only once the user has said yes to that.
    pub async fn decide_or_ask(
        &self,
        mut request: Authorize,
        look: impl Fn(&Json) -> Found,
        hold: Duration,
        caller_left: impl Future,
        host_asks: impl Fn() -> bool,
    ) -> Result<Option<Text>, Refusal> {
        let (started, mut caller_left) = (Instant::now(), pin!(caller_left));
        self.catch_up().await.map_err(|cause| Refusal::Undecided(cause.to_string()))?;
        Found { links: request.links, scripts: request.scripts } = look(&request.args);
        let (mut held, mut question, mut is_attended) = (None, None, None);
        loop {
            let decision = self.daemon.authorize(&request).await;
            let denied = || Refusal::Denied(decision.reason.clone().unwrap_or_else(|| "Remit denied the call.".into()));
            let unanswered = match (decision.verdict, &decision.approval) {
                (Verdict::Allow, _) => break,
                (Verdict::Ask, Some(approval)) => held.insert(Refusal::Held(approval.clone())).clone(),
                // The daemon is out of reach, and the question outlives its restart.
                (Verdict::Deny, _) if held.is_some() && decision.check.is_none() => denied(),
                _ => return Err(denied()),
            };
            if let Some(asked) =
                decision.question.filter(|it| !it.partial && *is_attended.get_or_insert_with(&host_asks))
            {
                let (token, call) = (request.token.clone(), request.call.clone());
                let answer = AnswerCall { token, call, verdict: Answer::Host, extent: Some(asked.extent) };
                let sent = self.daemon.request(&answer).await;
                // If only the reply was lost, the call is now allowed and nobody has been asked.
                if sent.as_ref().err().is_none_or(is_transient) {
                    question = Some(asked.text);
                }
                if sent.is_ok() {
                    continue;
                }
            }
            let left = hold.saturating_sub(started.elapsed());
            if left.is_zero() || timeout(left.min(RETRY_EVERY), &mut caller_left).await.is_ok() {
                return Err(unanswered);
            }
        }
        let refusal = match held {
            // It left while the last request was on its way.
            Some(held) if caller_left.now_or_never().is_some() => held,
            Some(_) => match look(&request.args) {
                now if now.scripts != request.scripts => Refusal::ScriptsChanged,
                now if now.links != request.links => Refusal::LinksChanged,
                _ => return Ok(question),
            },
            None => return Ok(None),
        };
        // If this is lost, the call stays charged, which errs on the safe side.
        let _ = self.report(request.token, request.call, Outcome::Failed, Returned::default()).await;
        Err(refusal)
    }

    /// Tells the daemon how an allowed call ended, through a restart. A result that it will not take is left out, and
    /// marked as unread. A report that an outage outlasts is kept, and no call is decided until it is delivered.
    pub async fn report(&self, token: Text, call: Text, outcome: Outcome, returned: Returned) -> Result<(), Error> {
        let (Returned { result, unread }, started) = (returned, Instant::now());
        let mut report = Report { token, call, outcome, result, unread, cost: None };
        loop {
            match self.deliver(&mut report).await {
                Err(error) if is_transient(&error) && started.elapsed() < self.report_for => sleep(RETRY_EVERY).await,
                Err(error) if is_transient(&error) => {
                    self.undelivered.lock().await.push_back(report);
                    return Err(error);
                }
                settled => return settled,
            }
        }
    }

    /// Delivers the reports that were kept. A call is judged with every result that the model has seen.
    pub async fn catch_up(&self) -> Result<(), Error> {
        let mut undelivered = self.undelivered.lock().await;
        while let Some(report) = undelivered.front_mut() {
            match self.deliver(report).await {
                Err(error) if is_transient(&error) => return Err(error),
                _ => undelivered.pop_front(),
            };
        }
        Ok(())
    }

    async fn deliver(&self, report: &mut Report) -> Result<(), Error> {
        loop {
            match self.daemon.request(report).await {
                Err(error) if !is_transient(&error) && report.result.is_some() => {
                    (report.result, report.unread) = (None, true);
                }
                sent => return sent.map(drop),
            }
        }
    }
}

/// Whether the same request could succeed later. Only a daemon's own refusal, or the size of the request, is final.
pub fn is_transient(error: &Error) -> bool {
    error.is_outage() || !matches!(error, Error::Rpc(_) | Error::TooLarge(_))
}
