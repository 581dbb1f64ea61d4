//! Which of a prompt is the user's own words. What a model scheduled or sent arrives as a prompt too.

use std::collections::HashSet;
use std::io;

use remit_adapter_core::PrivateFile;
use remit_shared::Text;
use remit_shared::digest::{Fingerprint, Hasher};
use remit_shared::json::Json;

use crate::conversation::Conversation;
use crate::event::{Action, Event, ToolCall};

/// Arguments, of any tool and at any depth, whose text may come back as a prompt.
const PROMPT_KEYS: &[&str] = &["prompt", "message", "condition"];
/// So may every argument of a tool with one of these in its name.
const SCHEDULER_NAMES: &[&str] = &["cron", "schedul", "wakeup", "trigger", "remind", "later"];

/// Fingerprints of the lines that a model wrote as prompts. The lines themselves may hold secrets.
pub struct ModelLines {
    of_session: PrivateFile,
    /// Those that any conversation may be given.
    durable: PrivateFile,
}

impl ModelLines {
    pub fn of(origin: &Conversation) -> Self {
        Self { of_session: origin.file("model-lines"), durable: origin.common_file("model-lines") }
    }

    pub fn note_call(&self, event: &Event) -> io::Result<()> {
        let Action::Call(ToolCall { tool, args, .. }) = &event.action else { return Ok(()) };
        let mut lines = HashSet::new();
        collect(args, is_scheduler(tool), &mut lines);
        let is_durable = args.get("durable").is_some_and(|flag| *flag != Json::Boolean(false));
        add(if is_durable { &self.durable } else { &self.of_session }, lines)
    }

    pub fn note_prompts(&self, prompts: &[Text]) -> io::Result<()> {
        add(&self.of_session, prompts.iter().flat_map(|prompt| prompt.lines().filter_map(fingerprint)).collect())
    }

    /// `stored` holds more prompts of a model's, which the host keeps itself.
    pub fn without(&self, prompt: &str, stored: Option<Json>) -> io::Result<String> {
        let mut known: HashSet<Fingerprint> = read(&self.of_session)?.union(&read(&self.durable)?).copied().collect();
        collect(&stored.unwrap_or_default(), false, &mut known);
        let is_models = |line: &str| !known.is_empty() && fingerprint(line).is_some_and(|line| known.contains(&line));
        Ok(prompt.split_inclusive('\n').filter(|line| !is_models(line)).collect())
    }
}

pub fn is_scheduler(tool: &str) -> bool {
    let tool = tool.to_ascii_lowercase();
    SCHEDULER_NAMES.iter().any(|part| tool.contains(part))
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
