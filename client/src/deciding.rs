//! Asking for a decision so that every failure is a denial.

use std::time::Duration;

use remit_shared::protocol::{Authorize, Await, Decision, Method, Verdict};
use tokio::time::{Instant, sleep};

use crate::{Client, Error};

/// How long a call whose reply was lost is sent again: enough for a daemon to restart.
const RESEND_FOR: Duration = Duration::from_secs(10);
const RESEND_EVERY: Duration = Duration::from_millis(100);

impl Client {
    /// Asks whether a call may run. Whatever goes wrong, the answer is a `deny` with no check.
    pub async fn authorize(&self, call: &Authorize) -> Decision {
        match self.request(call).await {
            // The daemon repeats its decision for the same call id, and charges nothing twice.
            Err(Error::Lost) => self.insist(call).await,
            result => result,
        }
        .unwrap_or_else(|error| denial(&error))
    }

    /// Waits for the answer to a held call, through restarts of the daemon. The verdict is never `ask`.
    pub async fn wait(&self, call: &Await) -> Decision {
        match self.insist(call).await {
            Ok(Decision { verdict: Verdict::Ask, .. }) => denial(&Error::Malformed("the call is still held".into())),
            Ok(decision) => decision,
            Err(error) => denial(&error),
        }
    }

    /// Sends a call until it is answered, or the daemon has been out of reach for [`RESEND_FOR`].
    async fn insist<M: Method<Reply = Decision>>(&self, call: &M) -> Result<Decision, Error> {
        let mut give_up = Instant::now() + RESEND_FOR;
        loop {
            let sent = Instant::now();
            match self.request(call).await {
                // The daemon was there all that while, so this is a new outage.
                Err(Error::Lost) if M::NAME == Await::NAME && sent.elapsed() >= RESEND_FOR / 2 => {
                    give_up = Instant::now() + RESEND_FOR;
                }
                Err(error) if error.is_outage() && Instant::now() < give_up => sleep(RESEND_EVERY).await,
                result => return result,
            }
        }
    }
}

fn denial(error: &Error) -> Decision {
    let advice = match error {
        Error::TooLarge(_) => "Make the call with smaller arguments.",
        _ => "Do not work around this: tell the user, and try again once they have put it right.",
    };
    let reason = format!("The call was not run, because Remit could not decide it: {error}. {advice}");
    Decision { verdict: Verdict::Deny, check: None, reason: Some(reason.into()), approval: None }
}
