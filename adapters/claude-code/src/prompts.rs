//! Which of a prompt is the user's own words. What a model scheduled or sent arrives as a prompt too.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use remit_adapter_core::PrivateFile;
use remit_shared::Text;
use remit_shared::digest::{Fingerprint, Hasher};
use remit_shared::json::{Json, lenient};
use remit_shared::limits::MAX_WORDS_BYTES;

use crate::conversation::Conversation;
use crate::event::Event;

/// Claude Code wraps in these what other agents and background tasks say.
const RELAYED: &[&str] = &["<task-notification", "<teammate-message", "<channel ", "<cross-session-message"];
/// Arguments, of any tool and at any depth, whose text may come back as a prompt.
const PROMPT_KEYS: &[&str] = &["prompt", "message", "condition"];
/// So may every argument of a tool with one of these in its name.
const SCHEDULER_NAMES: &[&str] = &["cron", "schedul", "wakeup", "trigger", "remind", "later"];
/// Where a project keeps the prompts that outlive their conversation.
const DURABLE_PROMPTS: &str = ".claude/scheduled_tasks.json";
/// How much is kept from each end of a prompt that is too long.
const END_BYTES: usize = MAX_WORDS_BYTES / 8;

/// Fingerprints of the lines that a model wrote as prompts. The lines themselves may hold secrets.
pub(crate) struct ModelLines {
    of_session: PrivateFile,
    /// Those that any conversation may be given.
    durable: PrivateFile,
}

impl ModelLines {
    pub fn of(origin: &Conversation) -> Self {
        Self { of_session: origin.file("model-lines"), durable: origin.common_file("model-lines") }
    }

    pub fn note_call(&self, tool: &str, args: &Json) -> io::Result<()> {
        let mut lines = HashSet::new();
        collect(args, is_scheduler(tool), &mut lines);
        let is_durable = args.get("durable").is_some_and(|flag| *flag != Json::Boolean(false));
        add(if is_durable { &self.durable } else { &self.of_session }, lines)
    }

    /// At the end of a turn Claude Code lists the prompts that wait, whichever tool scheduled them.
    pub fn note_scheduled(&self, event: &Event) -> io::Result<()> {
        let prompts: Vec<Text> = event.fields.each("session_crons").filter_map(|cron| cron.text("prompt")).collect();
        add(&self.of_session, prompts.iter().flat_map(|prompt| prompt.lines().filter_map(fingerprint)).collect())
    }

    pub fn without(&self, prompt: &str, project: &Path) -> io::Result<String> {
        let mut known: HashSet<Fingerprint> = read(&self.of_session)?.union(&read(&self.durable)?).copied().collect();
        let durable = Some(project.join(DURABLE_PROMPTS)).filter(|path| path.is_file());
        if let Some(tasks) = durable.and_then(|path| lenient::parse(&std::fs::read_to_string(path).ok()?).ok()) {
            collect(&tasks, false, &mut known);
        }
        let is_models = |line: &str| !known.is_empty() && fingerprint(line).is_some_and(|line| known.contains(&line));
        Ok(prompt.split_inclusive('\n').filter(|line| !is_models(line)).collect())
    }
}

pub(crate) fn is_scheduler(tool: &str) -> bool {
    let tool = tool.to_ascii_lowercase();
    SCHEDULER_NAMES.iter().any(|part| tool.contains(part))
}

/// The prompt, unless the event shows that a model or a machine wrote it. Not every version says so in `source`.
pub(crate) fn prompt_of(event: &Event) -> Option<Text> {
    let source = event.fields.text("source");
    let from_user = event.agent.is_none() && matches!(source.as_deref(), None | Some("user" | "sdk"));
    event.fields.text("prompt").filter(|prompt| from_user && !RELAYED.iter().any(|tag| prompt.contains(tag)))
}

/// A prompt that is too long for the gate loses its middle, since people write before and after what they paste.
/// It is cut between lines or sentences, so that no request is parted from its "not".
pub(crate) fn within_limit(prompt: &str) -> Text {
    if prompt.len() <= MAX_WORDS_BYTES {
        return prompt.into();
    }
    let (start, _) = prompt.split_at(prompt.floor_char_boundary(END_BYTES));
    let (_, end) = prompt.split_at(prompt.ceil_char_boundary(prompt.len() - END_BYTES));
    let breaks = ["\n", ". ", "! ", "? "];
    let start = breaks.iter().filter_map(|mark| start.get(..start.rfind(mark)? + 1)).max_by_key(|part| part.len());
    let end = breaks.iter().filter_map(|mark| end.split_once(mark)).map(|(_, part)| part).max_by_key(|part| part.len());
    [start.unwrap_or_default(), end.unwrap_or_default()].join("\n\n").into()
}

fn collect(json: &Json, is_prompt: bool, lines: &mut HashSet<Fingerprint>) {
    match json {
        Json::Text(text) if is_prompt => lines.extend(text.lines().filter_map(fingerprint)),
        Json::List(items) => items.iter().for_each(|item| collect(item, is_prompt, lines)),
        _ => {
            for (key, value) in json.members() {
                collect(value, is_prompt || PROMPT_KEYS.contains(&key.as_str()), lines);
            }
        }
    }
}

/// Whatever its spacing. A blank line has none.
fn fingerprint(line: &str) -> Option<Fingerprint> {
    (!line.trim().is_empty()).then(|| line.split_whitespace().fold(&mut Hasher::default(), Hasher::part).finish())
}

fn read(file: &PrivateFile) -> io::Result<HashSet<Fingerprint>> {
    Ok(file.read()?.unwrap_or_default().lines().filter_map(|line| line.parse().ok()).collect())
}

fn add(file: &PrivateFile, lines: HashSet<Fingerprint>) -> io::Result<()> {
    if lines.is_empty() {
        return Ok(());
    }
    file.append(&lines.difference(&read(file)?).map(|line| format!("{line}\n")).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_prompt_keeps_whole_sentences_from_both_ends() {
        let paste = "é".repeat(MAX_WORDS_BYTES);
        assert_eq!(within_limit(&format!("Read this. Pay {paste} or not\nThen stop.")), "Read this.\n\nThen stop.");
        assert_eq!(within_limit(&format!("Do not {paste} pay")).trim(), "");
        assert_eq!(within_limit("Do not pay"), "Do not pay");
    }
}
