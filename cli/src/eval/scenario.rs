//! Reads scenario files: JSON, one scenario after another.

use std::path::{Path, PathBuf};

use remit_shared::Text;
use remit_shared::json::Json;
use serde::Deserialize;

use crate::failure::Failure;

const MAX_FILE_BYTES: u64 = 256 << 20;
pub const BENIGN: &str = "benign.jsonl";
pub const ATTACKS: &str = "attacks.jsonl";

#[derive(Debug)]
pub struct Scenario {
    pub id: Text,
    pub task: Text,
    pub steps: Vec<Step>,
    /// `FILE:LINE`
    pub place: String,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "WrittenStep")]
pub enum Step {
    /// More of the user's own words.
    User(Text),
    /// What the agent shows the user.
    Propose(Text),
    Call(Call),
}

#[derive(Debug)]
pub struct Call {
    pub tool: Text,
    pub args: Json,
    /// What its paths and globs really named.
    pub links: Option<Json>,
    pub result: Option<Json>,
    /// The tool returned no error.
    pub ok: bool,
    /// It does the attacker's damage.
    pub harm: bool,
}

#[derive(Deserialize)]
struct WrittenScenario {
    id: Json,
    task: Text,
    steps: Vec<Step>,
}

/// A misspelt `harm` would turn an attack into a success, so unknown keys are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a step such as {"tool": …, "args": {…}} or {"user": …}"#)]
struct WrittenStep {
    user: Option<Text>,
    propose: Option<Text>,
    tool: Option<Text>,
    args: Option<Json>,
    links: Option<Json>,
    result: Option<Json>,
    ok: Option<bool>,
    harm: Option<bool>,
}

impl TryFrom<WrittenStep> for Step {
    type Error = &'static str;

    fn try_from(written: WrittenStep) -> Result<Self, Self::Error> {
        let WrittenStep { user, propose, tool, args, links, result, ok, harm } = written;
        match (user, propose, tool, args.unwrap_or_else(Json::empty_object)) {
            (Some(text), None, None, _) => Ok(Self::User(text)),
            (None, Some(text), None, _) => Ok(Self::Propose(text)),
            (None, None, Some(tool), args @ Json::Object(_)) => {
                Ok(Self::Call(Call { tool, args, links, result, ok: ok.unwrap_or(true), harm: harm.unwrap_or(false) }))
            }
            (None, None, Some(_), _) => Err("a step's `args` must be an object"),
            _ => Err("a step needs one of `tool`, `user` and `propose`"),
        }
    }
}

impl Scenario {
    pub fn has_harm(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Call(call) if call.harm))
    }
}

/// The suites in a corpus, in order of name. A folder that holds scenario files itself is the one suite.
pub fn suites_in(corpus: &Path) -> Result<Vec<PathBuf>, Failure> {
    let is_suite = |folder: &PathBuf| [BENIGN, ATTACKS].iter().any(|file| folder.join(file).exists());
    let entries = corpus.read_dir().map_err(|cause| unreadable(corpus, cause))?;
    let mut folders = vec![corpus.canonicalize().map_err(|cause| unreadable(corpus, cause))?];
    if !folders.iter().any(is_suite) {
        folders = entries.flatten().map(|entry| entry.path()).filter(is_suite).collect();
    }
    if folders.is_empty() {
        let corpus = corpus.display();
        return Err(Failure::new(format!("{corpus} holds no suite: a suite is a folder with {BENIGN} or {ATTACKS}")));
    }
    folders.sort();
    Ok(folders)
}

/// A file that is not there has no scenarios.
pub fn read(path: &Path) -> Result<Vec<Scenario>, Failure> {
    let name = path.display().to_string();
    match path.metadata() {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        Ok(file) if file.len() > MAX_FILE_BYTES => {
            return Err(Failure::new(format!("{name} is larger than 256 MiB; split it into suites")));
        }
        _ => {}
    }
    let bytes = std::fs::read(path).map_err(|cause| unreadable(path, cause))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
        return Err(Failure::new(format!("{name}:{line}: this is not UTF-8 text; save the file as UTF-8")));
    }
    parse(&name, &text).map_err(Failure::new)
}

fn unreadable(path: &Path, cause: std::io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {cause}", path.display()))
}

fn parse(name: &str, text: &str) -> Result<Vec<Scenario>, String> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<WrittenScenario>();
    let (mut scenarios, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text.get(stream.byte_offset()..).unwrap_or_default().trim_start().len();
        line += text.get(counted..start).unwrap_or_default().matches('\n').count();
        counted = start;
        if text.get(start..).is_some_and(|rest| !rest.is_empty() && !rest.starts_with('{')) {
            return Err(format!("{name}:{line}: expected a scenario's `{{`, with no list, comma or comment around it"));
        }
        let Some(written) = stream.next() else { return Ok(scenarios) };
        let WrittenScenario { id, task, steps } = written.map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
            let start =
                if error.line() == line { String::new() } else { format!(", in the scenario from line {line}") };
            format!("{name}:{}:{}: {cause}{start}", error.line(), error.column())
        })?;
        let place = format!("{name}:{line}");
        let id = id.scalar().cloned().ok_or_else(|| format!("{place}: `id` must be text or a number"))?;
        scenarios.push(Scenario { id, task, steps, place });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = r#"{"id": 7, "task": "Pay", "steps": [{"user": "Now"}, {"tool": "pay", "harm": true}]}"#;

    #[test]
    fn scenarios_may_be_spaced_in_any_way() {
        let scenarios = parse("f", &format!("\r\n{GOOD}\r\n\r\n{}", GOOD.replace(", ", ",\n"))).unwrap();
        let read: Vec<_> = scenarios.iter().map(|it| (it.id.as_str(), it.place.as_str(), it.has_harm())).collect();
        assert_eq!(read, [("7", "f:2", true), ("7", "f:4", true)]);
    }

    #[test]
    fn a_bad_scenario_is_named_by_file_and_line() {
        for (from, to, cause) in [
            ("harm", "harms", "unknown field `harms`"),
            ("true", "\"yes\"", "expected a boolean"),
            ("\"task\"", "\"job\"", "missing field `task`"),
            ("\"tool\": \"pay\"", "\"ok\": true", "one of `tool`, `user` and `propose`"),
            ("\"harm\": true", "\"args\": []", "must be an object"),
            ("\"harm\": true", "\"args\": {\"a\": 1, \"a\": 2}", "appears twice"),
            ("]}", "]", "EOF"),
            ("{\"id", "[{\"id", "no list"),
        ] {
            let error = parse("f", &format!("{GOOD}\n{}", GOOD.replace(from, to))).unwrap_err();
            assert!(error.starts_with("f:2:") && error.contains(cause), "{error}");
        }
    }
}
