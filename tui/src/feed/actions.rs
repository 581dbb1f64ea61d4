//! Sending what the operator has confirmed.

use futures_util::{StreamExt, stream};
use remit_client::{Client, Error};
use remit_shared::protocol::Need;

use crate::messages::{Action, Event};

/// The gate commits the requests that wait together, and no more than these go ahead of an agent's.
const MAX_IN_FLIGHT: usize = 64;

pub async fn act(client: Client, action: Action) -> Event {
    let requests: Vec<_> = action.parts().iter().map(|part| send(&client, part)).collect();
    let results: Vec<_> = stream::iter(requests).buffered(MAX_IN_FLIGHT).collect().await;
    let (sent, errors) = (results.len(), results.iter().filter_map(|result| result.as_ref().err()));
    if let Some(error) = errors.clone().max_by_key(|error| is_uncertain(error)) {
        let failed = errors.count();
        let message = match (sent, is_uncertain(error)) {
            (1, _) if matches!(action, Action::Accept(Some(_), _)) => {
                format!("The call may have been approved, but the policy may not have the line: {error}")
            }
            (1, true) => format!("That may or may not have taken effect: {error}"),
            (1, false) => format!("Not done: {error}"),
            (_, true) => format!("{} of {sent} done, and more may have been: {error}", sent - failed),
            (_, false) => format!("{} of {sent} done, and {failed} not: {error}", sent - failed),
        };
        return Event::Acted(action, Err(message));
    }
    let mut unmet = results.into_iter().flatten().filter(|needs| !needs.is_empty());
    match unmet.next() {
        Some(needs) => Event::PartlyApproved { sent, waiting: 1 + unmet.count(), needs },
        None => Event::Acted(action, Ok(())),
    }
}

/// Gives what a call that was approved still needs.
async fn send(client: &Client, action: &Action) -> Result<Vec<Need>, Error> {
    match action {
        Action::Resolve(params) => return Ok(client.request(params).await?.needs),
        Action::Revoke(params) => client.request(params).await?,
        Action::PauseSession(params) => client.request(params).await?,
        Action::PauseSubject(params) => client.request(params).await?,
        Action::PauseGate(params) => client.request(params).await?,
        Action::Brief(params) => client.request(params).await?,
        Action::Publish(params) => return client.request(params).await.map(|_| Vec::new()),
        Action::Accept(answer, edit) => {
            // Once the edit is in force the call no longer waits, and the yes could not be recorded.
            if let Some(answer) = answer {
                client.request(answer).await?;
            }
            return client.request(edit).await.map(|_| Vec::new());
        }
        Action::Restore(params) => return client.request(params).await.map(|_| Vec::new()),
        Action::RevokeLift(params) => client.request(params).await?,
        Action::Several(_) => return Err(Error::Malformed("one of several actions is itself several".into())),
    };
    Ok(Vec::new())
}

fn is_uncertain(error: &Error) -> bool {
    matches!(error, Error::Lost | Error::TimedOut(_))
}
