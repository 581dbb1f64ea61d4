//! `remit approve` and `remit deny`.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_shared::ids::ApprovalId;
use remit_shared::protocol::{Answer, Extent, Need, Resolve, Resolved};
use serde_json::json;

use crate::failure::CliResult;
use crate::flags::Access;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    held: Held,
    /// With `session`, stop asking about the same target, or the same rule and tool, in this session
    #[arg(long = "for", value_name = "EXTENT", default_value = "once")]
    #[arg(value_parser = PossibleValuesParser::new(Extent::WORDS).try_map(|word| word.parse::<Extent>()))]
    extent: Extent,
}

#[derive(Args)]
pub struct Deny {
    #[command(flatten)]
    held: Held,
}

#[derive(Args)]
struct Held {
    /// Its id, from `remit approvals`
    approval: ApprovalId,
    /// Kept in the record; with a denial, the agent receives it too
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    format: Format,
}

impl Approve {
    pub async fn run(self) -> CliResult {
        self.held.answer(Answer::Allow, Some(self.extent), "Approved").await
    }
}

impl Deny {
    pub async fn run(self) -> CliResult {
        self.held.answer(Answer::Deny, None, "Denied").await
    }
}

impl Held {
    async fn answer(self, verdict: Answer, extent: Option<Extent>, done: &str) -> CliResult {
        let Self { approval, note, access, format } = self;
        let request = Resolve { approval: approval.clone(), verdict, note: note.map(Into::into), extent };
        let Resolved { needs } = access.operator()?.request(&request).await?;
        if needs.is_empty() {
            let answered = json!({"approval": approval, "verdict": verdict});
            return format.print(&answered, |_| output::line(format!("{done} {approval}.")));
        }
        format.print(&json!({"approval": approval, "verdict": verdict, "needs": needs}), |_| {
            let needs = needs.iter().map(Need::to_string).collect::<Vec<_>>().join(", and ");
            output::line(format!("Your yes to {approval} is recorded, and the call still waits. It has {needs}."))
        })
    }
}
