//! `remit paused`.

use clap::Args;
use remit_shared::protocol::{GetStatus, ListSessions, PausedSubject};
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format, local_time};

#[derive(Args)]
pub struct Paused {
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Paused {
    pub async fn run(self) -> CliResult {
        let client = self.access.operator()?;
        let status = client.request(&GetStatus {}).await?;
        let live = client.request(&ListSessions::default()).await?.sessions;
        let sessions: Vec<_> = live.iter().filter(|it| it.paused).map(|it| &it.session).collect();
        self.format.print(
            &json!({"all": status.paused, "subjects": status.paused_subjects, "sessions": sessions}),
            |_| {
                if status.paused {
                    output::line("The whole gate is paused.")?;
                }
                if status.paused_subjects.is_empty() && sessions.is_empty() {
                    return if status.paused { Ok(()) } else { output::line("Nothing is paused.") };
                }
                let subject = |PausedSubject { subject, by, at }: &PausedSubject| {
                    ["subject".into(), subject.to_string(), local_time(*at), by.to_string()]
                };
                let sessions =
                    sessions.iter().map(|id| ["session".into(), id.to_string(), String::new(), String::new()]);
                output::table(
                    ["PAUSED", "NAME", "SINCE", "BY"],
                    status.paused_subjects.iter().map(subject).chain(sessions),
                )
            },
        )
    }
}
