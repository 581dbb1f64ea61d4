//! `remit log`.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_shared::Text;
use remit_shared::ids::SessionId;
use remit_shared::protocol::{Check, Selection, Verdict};
use remit_shared::review::{Entry, EntryKind};
use remit_shared::time::Timestamp;
use remit_shared::visible::Visible;

use crate::failure::CliResult;
use crate::flags::Record;
use crate::output::{self, Format};
use crate::selection::{check_period, timestamp};

const FOLLOW_EVERY: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Log {
    /// Keep printing entries as they are recorded
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    #[command(flatten)]
    record: Record,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Args)]
#[command(next_help_heading = "Filters (all must hold)")]
struct Filters {
    /// From this time: 24h (ago), 2026-12-01, or 2026-12-01T09:30
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    since: Option<Timestamp>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = timestamp)]
    until: Option<Timestamp>,
    /// Of this session; may be repeated
    #[arg(long = "session", value_name = "ID")]
    sessions: Vec<Text>,
    /// Of this subject
    #[arg(long)]
    subject: Option<Text>,
    /// Of these types, with commas between them
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(EntryKind::WORDS).try_map(|word| word.parse::<EntryKind>()))]
    kinds: Vec<EntryKind>,
    /// With this verdict, or that would have had it but for audit mode; a refusal and a lapse are `deny`
    #[arg(long, value_parser = PossibleValuesParser::new(Verdict::WORDS).try_map(|word| word.parse::<Verdict>()))]
    verdict: Option<Verdict>,
    /// About calls to this tool
    #[arg(long)]
    tool: Option<Text>,
    /// About calls that this check stopped
    #[arg(long, value_parser = PossibleValuesParser::new(Check::WORDS).try_map(|word| word.parse::<Check>()))]
    check: Option<Check>,
    /// About calls that this rule stopped
    #[arg(long, value_name = "NAME")]
    rule: Option<Text>,
    /// Done with this key
    #[arg(long, value_name = "KEY")]
    by: Option<Text>,
}

impl Log {
    pub async fn run(self) -> CliResult {
        let selection = self.filters.selection();
        check_period(selection.since, selection.until)?;
        let record = self.record.reader()?;
        let mut log = record.log(selection)?;
        loop {
            while let Some(entries) = log.next_page()? {
                let mut text = String::new();
                for entry in entries.iter().filter(|entry| self.filters.hold_for(entry)) {
                    text +=
                        &if self.format.json { output::ascii_json(entry)? } else { Visible(line(entry)).to_string() };
                    text.push('\n');
                }
                io::stdout().write_all(text.as_bytes())?;
            }
            if !self.follow {
                return Ok(());
            }
            tokio::time::sleep(FOLLOW_EVERY).await;
        }
    }
}

impl Filters {
    /// The part that the store applies.
    fn selection(&self) -> Selection {
        let sessions = self.sessions.iter().cloned().map(SessionId).collect();
        Selection { sessions, subject: self.subject.clone(), since: self.since, until: self.until }
    }

    fn hold_for(&self, entry: &Entry) -> bool {
        let is_named = |rule: &Text| entry.rule.iter().chain(&entry.other_rules).any(|it| it == rule);
        let is_check = |rule: &Text| entry.check.is_some_and(|check| check.word() == rule.as_str());
        (self.kinds.is_empty() || self.kinds.contains(&entry.kind))
            && self.verdict.is_none_or(|verdict| entry.verdict == Some(verdict.word()) || entry.would == Some(verdict))
            && (self.tool.is_none() || self.tool == entry.tool)
            && (self.check.is_none() || self.check == entry.check)
            && self.rule.as_ref().is_none_or(|rule| is_named(rule) || is_check(rule))
            && (self.by.is_none() || self.by == entry.by)
    }
}

/// The time and the type, and then `name=value` for each field.
fn line(entry: &Entry) -> String {
    fn text(value: &Option<impl ToString>) -> Option<String> {
        value.as_ref().map(ToString::to_string)
    }
    let rules = entry.rule.iter().chain(&entry.other_rules).map(|rule| ("rule", Some(rule.to_string())));
    let first = [
        ("verdict", text(&entry.verdict)),
        ("would", text(&entry.would)),
        ("tool", text(&entry.tool)),
        ("key", text(&entry.key)),
        ("policy", entry.policy.map(|hash| hash.short())),
        ("by", text(&entry.by)),
        ("subject", text(&entry.subject)),
        ("check", text(&entry.check)),
    ];
    let last = [
        if entry.agent.is_some() { ("agent", text(&entry.agent)) } else { ("session", text(&entry.session)) },
        ("approval", text(&entry.approval)),
        ("detail", text(&entry.detail)),
    ];
    let mut line = format!("{} {:<8}", output::local_time(entry.at), entry.kind);
    for (name, value) in first.into_iter().chain(rules).chain(last) {
        if let Some(value) = value {
            let _ = write!(line, " {name}={}", quoted(value));
        }
    }
    line
}

/// In quotes wherever it could pass for another field.
fn quoted(value: String) -> String {
    let is_bare = !value.is_empty() && value.chars().all(|it| it.is_ascii_alphanumeric() || "-_.@:/".contains(it));
    if is_bare { value } else { format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"")) }
}
