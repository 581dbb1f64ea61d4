//! Times one hook process from its start to its exit, under the starter policy: `cargo bench --bench hook`.

mod daemon;

use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use self::daemon::{Daemon, remit};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 301;
const POLICY: &str = include_str!("../../policies/coding-agent.yaml");

fn main() -> Fallible<()> {
    let daemon = Daemon::start(POLICY, &[])?;
    let folder = daemon.folder();
    println!("{:<34}{:>10}{:>10}", "process", "median ms", "p95 ms");
    row("no request (an event it ignores)", folder, "Notification", "", &json!({}))?;
    row("Read", folder, "PreToolUse", "Read", &json!({"file_path": "src/main.rs"}))?;
    row("Bash (waits for the disk)", folder, "PreToolUse", "Bash", &json!({"command": "cargo test 2>&1 | tail -20"}))?;
    row("the report of a Read", folder, "PostToolUse", "Read", &json!({"file_path": "src/main.rs"}))
}

fn row(name: &str, folder: &Path, event: &str, tool: &str, input: &serde_json::Value) -> Fallible<()> {
    let mut times = Vec::new();
    for run in 0..RUNS {
        let event = json!({
            "hook_event_name": event, "session_id": "bench", "cwd": folder,
            "tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool}-{run}"),
        });
        let started = Instant::now();
        let mut hook = remit(folder, &["hook", "claude-code", "--start"]).stdin(Stdio::piped()).spawn()?;
        hook.stdin.take().ok_or("the hook has no input")?.write_all(event.to_string().as_bytes())?;
        if !hook.wait()?.success() {
            return Err(format!("the hook objected to {event}").into());
        }
        times.push(started.elapsed());
    }
    times.sort();
    let at = |percent: usize| times.get(RUNS * percent / 100).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3);
    println!("{name:<34}{:>10.2}{:>10.2}", at(50), at(95));
    Ok(())
}
