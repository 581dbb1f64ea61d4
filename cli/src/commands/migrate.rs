//! `remit migrate`.

use clap::Args;
use serde_json::json;

use crate::failure::{CliResult, Failure};
use crate::flags::Record;
use crate::output::{self, Format, count};

#[derive(Args)]
#[command(mut_arg("store", |store| store.required(true).help("The empty PostgreSQL database to move the record to")))]
pub struct Migrate {
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
}

impl Migrate {
    pub async fn run(self) -> CliResult {
        let state = self.record.state.locate()?.0;
        let store = self.record.store()?.ok_or_else(|| Failure::new("name the database with --store"))?;
        let bar = output::progress("Moving", 0);
        let moved = remit_daemon::migrate(&state, &store, move |done, total| {
            bar.set_length(total);
            bar.set_position(done);
        })?;
        let summary =
            json!({"store": store.to_string(), "events": moved.events, "sessions": moved.sessions, "head": moved.head});
        self.format.print(&summary, |_| {
            let (events, sessions) = (count(moved.events, "event"), count(moved.sessions, "session"));
            output::line(format!("Moved {events} in {sessions} to {store}, and verified them."))?;
            output::line(format!("{} now points there. Its remit.db is no longer used.", state.display()))
        })
    }
}
