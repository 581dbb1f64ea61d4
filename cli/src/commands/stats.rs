//! `remit stats`.

use clap::Args;
use remit_shared::Text;
use remit_shared::protocol::{self, GetStats, Questions};
use remit_shared::time::{Duration, Timestamp};

use crate::failure::CliResult;
use crate::flags::Record;
use crate::output::{self, Format, count};
use crate::selection::{check_period, now, timestamp};

const USUAL_PERIOD: Duration = Duration::from_secs(7 * 86_400);

#[derive(Args)]
pub struct Stats {
    /// From this time: 24h (ago), 2026-12-01, or 2026-12-01T09:30 [default: seven days before the end]
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    since: Option<Timestamp>,
    /// Before this time [default: now]
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    until: Option<Timestamp>,
    /// Only the calls of this subject
    #[arg(long)]
    subject: Option<Text>,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
}

impl Stats {
    pub async fn run(self) -> CliResult {
        let Self { since, until, subject, record, format } = self;
        check_period(since, until)?;
        let since = since.unwrap_or(until.unwrap_or_else(now) - USUAL_PERIOD);
        let stats = record.reader()?.stats(GetStats { since: Some(since), until, subject })?;
        let end = until.map_or_else(|| "now".into(), output::local_time);
        format.print(&stats, |stats| print(stats, &format!("From {} to {end}", output::local_time(since))))
    }
}

fn print(protocol::Stats { calls, questions, rules }: &protocol::Stats, period: &str) -> CliResult {
    output::line(format!("{period}: {} and {}.", count(*calls, "call"), count(questions.asked, "question")))?;
    if rules.is_empty() {
        return Ok(());
    }
    output::line("")?;
    let total = (rules.len() > 1).then(|| row("(each question once)".into(), questions));
    output::table(
        ["RULE", "ASKED", "APPROVED", "REFUSED", "LAPSED", "OTHER", "WAITING", "YES", "MEDIAN", "P90"],
        rules.iter().map(|rule| row(rule.label(), &rule.questions)).chain(total),
    )
}

fn row(label: String, questions: &Questions) -> [String; 10] {
    let Questions { asked, approved, refused, lapsed, other, waiting, .. } = *questions;
    let [asked, approved, refused, lapsed, other, waiting] =
        [asked, approved, refused, lapsed, other, waiting].map(|count| count.to_string());
    let [median, p90] = questions.waits();
    [label, asked, approved, refused, lapsed, other, waiting, questions.yes_rate(), median, p90]
}
