//! The flags that pick sessions out of a record.

use clap::Args;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::protocol::Selection;
use remit_shared::time::{Duration, Timestamp};

use crate::failure::{CliResult, Failure};
use crate::output::local_time;

#[derive(Args)]
#[command(next_help_heading = "Choosing sessions (all, by default)")]
pub struct Select {
    /// Only this session; may be repeated
    #[arg(long = "session", value_name = "ID")]
    sessions: Vec<Text>,
    /// Only the sessions of this subject
    #[arg(long)]
    subject: Option<Text>,
    /// Only sessions with an event since then: 24h (ago), 2026-12-01, or 2026-12-01T09:30
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    since: Option<Timestamp>,
    /// Only sessions with an event before then
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    until: Option<Timestamp>,
}

impl TryFrom<Select> for Selection {
    type Error = Failure;

    fn try_from(Select { sessions, subject, since, until }: Select) -> Result<Self, Failure> {
        check_period(since, until)?;
        Ok(Self { sessions: sessions.into_iter().map(SessionId).collect(), subject, since, until })
    }
}

/// Fails for a period that holds no time, which would pass for one in which nothing happened.
pub fn check_period(since: Option<Timestamp>, until: Option<Timestamp>) -> CliResult {
    match since.zip(until).filter(|(since, until)| since >= until) {
        Some((since, until)) => {
            let (since, until) = (local_time(since), local_time(until));
            Err(Failure::new(format!("--since ({since}) must be earlier than --until ({until})")))
        }
        None => Ok(()),
    }
}

/// By this machine's clock.
pub fn now() -> Timestamp {
    Timestamp(jiff::Timestamp::now().as_microsecond().try_into().unwrap_or_default())
}

/// Fails if a selection found nothing, or missed a session that it names: a typo must not pass for "no change".
pub fn expect_found<'a>(selection: &Selection, found: impl Iterator<Item = &'a SessionId> + Clone) -> CliResult {
    if let Some(missing) = selection.sessions.iter().find(|wanted| !found.clone().any(|id| id == *wanted)) {
        return Err(Failure::new(format!("no session {missing} was found; `remit sessions --ended 100` lists them")));
    }
    if !selection.is_everything() && found.clone().next().is_none() {
        return Err(Failure::new("no session matches"));
    }
    Ok(())
}

/// A time without an offset is local.
pub fn timestamp(text: &str) -> Result<Timestamp, &'static str> {
    let ago = |duration: Duration| {
        jiff::Timestamp::now().checked_sub(SignedDuration::from_micros(duration.micros().cast_signed())).ok()
    };
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let time = text.parse().ok().and_then(ago).or_else(|| text.parse().ok()).or_else(local);
    let time =
        time.ok_or("write a duration such as 24h, a date such as 2026-12-01, or a time such as 2026-12-01T09:30")?;
    Ok(Timestamp(time.as_microsecond().try_into().unwrap_or_default()))
}
