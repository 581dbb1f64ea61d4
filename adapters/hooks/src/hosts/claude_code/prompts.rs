//! The prompts that Claude Code keeps for later, which a model wrote.

use std::io;
use std::path::Path;

use remit_shared::Text;
use remit_shared::json::{Json, lenient};

use crate::event::{Action, Event};
use crate::model_lines::ModelLines;

/// Where a project keeps the prompts that outlive their conversation.
const DURABLE_PROMPTS: &str = ".claude/scheduled_tasks.json";

/// At the end of a turn Claude Code lists the prompts that wait, whichever tool scheduled them.
pub fn note_scheduled(lines: &ModelLines, event: &Event) -> io::Result<()> {
    if !matches!(event.action, Action::TurnEnded) {
        return Ok(());
    }
    let prompts: Vec<Text> = event.payload.each("session_crons").filter_map(|cron| cron.text("prompt")).collect();
    lines.note_prompts(&prompts)
}

pub fn durable(project: &Path) -> Option<Json> {
    let path = Some(project.join(DURABLE_PROMPTS)).filter(|path| path.is_file())?;
    lenient::parse(&std::fs::read_to_string(path).ok()?).ok()
}
