//! Times one hook process from its start to its exit, under the starter policy: `cargo bench --bench hook`.
//! With `-- PROGRAM POLICY`, both absolute paths, another build of `remit` takes turns with this one.

mod daemon;

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::daemon::{BUILT, Daemon, remit};

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

const RUNS: usize = 1001;
const POLICY: &str = include_str!("../../policies/coding-agent.yaml");

struct Build<'a> {
    program: &'a str,
    daemon: Daemon,
    hook_args: &'a [&'a str],
}

fn main() -> Fallible<()> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let daemon = Daemon::start(BUILT, POLICY, &[])?;
    let mut builds = vec![Build { program: BUILT, daemon, hook_args: &["hook", "claude-code", "--start"] }];
    print!("{:<34}{:>10}{:>10}", "process", "median ms", "p95 ms");
    if let [program, policy] = args.as_slice() {
        let daemon = Daemon::start(program, &std::fs::read_to_string(policy)?, &[])?;
        builds.push(Build { program, daemon, hook_args: &["hook", "claude-code"] });
        print!("{:>10}{:>10}", "other ms", "ratio");
    }
    println!();
    row("no request (an event it ignores)", &builds, "Notification", "", &json!({}))?;
    row("Read", &builds, "PreToolUse", "Read", &json!({"file_path": "src/main.rs"}))?;
    row("Bash (waits for the disk)", &builds, "PreToolUse", "Bash", &json!({"command": "cargo test 2>&1 | tail -20"}))?;
    row("the report of a Read", &builds, "PostToolUse", "Read", &json!({"file_path": "src/main.rs"}))
}

fn row(name: &str, builds: &[Build], event: &str, tool: &str, input: &Value) -> Fallible<()> {
    let mut times = vec![Vec::new(); builds.len()];
    for run in 0..RUNS {
        for (build, times) in builds.iter().zip(&mut times) {
            let event = json!({
                "hook_event_name": event, "session_id": "bench", "cwd": build.daemon.folder(),
                "tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool}-{run}"),
            });
            times.push(time(build, &event)?);
        }
    }
    times.iter_mut().for_each(|times| times.sort());
    let at = |build: usize, percent: usize| Some(times.get(build)?.get(RUNS * percent / 100)?.as_secs_f64() * 1e3);
    let (median, p95) = at(0, 50).zip(at(0, 95)).ok_or("nothing was timed")?;
    let other = at(1, 50).map(|other| format!("{other:>10.2}{:>10.2}", median / other)).unwrap_or_default();
    println!("{name:<34}{median:>10.2}{p95:>10.2}{other}");
    Ok(())
}

fn time(build: &Build, event: &Value) -> Fallible<Duration> {
    let started = Instant::now();
    let mut hook = remit(build.program, build.daemon.folder(), build.hook_args).stdin(Stdio::piped()).spawn()?;
    hook.stdin.take().ok_or("the hook has no input")?.write_all(event.to_string().as_bytes())?;
    if !hook.wait()?.success() {
        return Err(format!("the hook objected to {event}").into());
    }
    Ok(started.elapsed())
}
