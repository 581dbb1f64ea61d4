//! `remit verify`.

use clap::Args;
use remit_daemon::StoreError;
use serde_json::json;

use super::State;
use crate::failure::{Failure, Outcome};
use crate::output::{self, Format, count};

#[derive(Args)]
pub struct Verify {
    #[command(flatten)]
    state: State,
    #[command(flatten)]
    format: Format,
}

impl Verify {
    pub fn run(self) -> Outcome {
        let reader = self.state.reader()?;
        let bar = output::progress("Verifying", reader.last_position()?);
        let cause = match reader.verify(move |position| bar.set_position(position)) {
            Ok(found) => {
                return self.format.print(
                    &json!({"ok": true, "events": found.events, "sessions": found.sessions}),
                    |_| {
                        let (events, sessions) = (count(found.events, "event"), count(found.sessions, "session"));
                        output::line(format!("The record is intact: {events} in {sessions}."))
                    },
                );
            }
            Err(cause @ (StoreError::Tampered(_) | StoreError::Unreadable(_))) => {
                format!("the record was altered: {cause}")
            }
            Err(cause) => cause.to_string(),
        };
        if !self.format.json {
            return Err(Failure::new(cause));
        }
        output::json(&json!({"ok": false, "error": cause}))?;
        Err(Failure::silent())
    }
}
