//! `remit policy changes` and `remit policy accept`.

use clap::Args;
use remit_shared::protocol::{ListChanges, PublishPolicy, Suggestions};

use super::publish::wait_until_in_force;
use crate::failure::{CliResult, Failure};
use crate::flags::Access;
use crate::output::{Format, line};

#[derive(Args)]
pub struct Changes {
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub struct Accept {
    /// As `remit policy changes` gives them; each stands for one difference
    #[arg(required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    access: Access,
}

impl Changes {
    pub async fn run(self) -> CliResult {
        let Suggestions { suggestions, notes, .. } = self.access.operator()?.request(&ListChanges {}).await?;
        self.format.print(&serde_json::json!({"changes": suggestions, "notes": notes}), |_| {
            for change in &suggestions {
                line(&change.title)?;
                change.difference.iter().try_for_each(|changed| line(format!("    {changed}")))?;
                line(format!("  To accept this: remit policy accept {}", change.id.short()))?;
                line("")?;
            }
            let nothing = (suggestions.is_empty() && notes.is_empty())
                .then_some("No tool has been found to differ from its pin.");
            notes.iter().map(|note| note.as_str()).chain(nothing).try_for_each(line)
        })
    }
}

impl Accept {
    pub async fn run(self) -> CliResult {
        let client = self.access.operator()?;
        for id in &self.ids {
            let Suggestions { base, suggestions, .. } = client.request(&ListChanges {}).await?;
            let change = suggestions.iter().find(|it| it.id.short() == *id || it.id.to_string() == *id);
            let text = change.and_then(|change| change.splice.apply(&base.text)).ok_or_else(|| {
                Failure::new(format!("there is no change {id}, or it has changed again; see `remit policy changes`"))
            })?;
            let published = client.request(&PublishPolicy { text: text.into(), base: base.fingerprint }).await?;
            wait_until_in_force(&client, published.hash).await?;
            line(format!("Accepted {id}. Policy {} is in force.", published.hash.short()))?;
        }
        Ok(())
    }
}
