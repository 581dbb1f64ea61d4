//! Replays a million recorded calls with the real binary: `cargo bench --bench replay`.

mod calls;
mod memory;

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use self::calls::{Fallible, record};

const RUNS: usize = 3;

fn main() -> Fallible<()> {
    let calls = std::env::var("CALLS").map_or(Ok(1_000_000), |calls| calls.parse())?;
    let policy = calls::policy();
    let folder = tempfile::tempdir()?;
    let (draft, recording) = (folder.path().join("draft.yaml"), folder.path().join("calls.jsonl"));
    std::fs::write(&draft, policy.replace("max: 200", "max: 195"))?;
    println!("{:>9}  {:<22}{:>9}{:>12}{:>8}{:>9}", "calls", "command", "seconds", "calls/s", "MB", "changed");
    for calls in [10_000, calls] {
        record(&policy, calls, &recording)?;
        // Or the system would be writing it out while the runs are timed.
        File::open(&recording)?.sync_all()?;
        let commands = [
            ("verify (reading alone)", "verify", None),
            ("replay as recorded", "replay", None),
            ("replay with an edit", "replay", Some(&draft)),
        ];
        for (name, verb, draft) in commands {
            let mut command = Command::new(env!("CARGO_BIN_EXE_remit"));
            command
                .args([verb, "--json"])
                .arg(&recording)
                .args(draft.iter().flat_map(|draft| ["--policy".as_ref(), draft.as_os_str()]));
            let report = folder.path().join("report.json");
            let megabytes = peak_megabytes(command.stdout(File::create(&report)?))?;
            let report: serde_json::Value = serde_json::from_str(&std::fs::read_to_string(report)?)?;
            let changed = report.get("changed").and_then(|changed| changed.as_array()).map_or(0, Vec::len);
            let mut runs = (0..RUNS).map(|_| time(command.stdout(Stdio::null()))).collect::<Fallible<Vec<_>>>()?;
            runs.sort();
            let seconds = runs.swap_remove(RUNS / 2).as_secs_f64();
            println!("{calls:>9}  {name:<22}{seconds:>9.3}{:>12.0}{megabytes:>8}{changed:>9}", calls as f64 / seconds);
        }
    }
    Ok(())
}

fn time(command: &mut Command) -> Fallible<Duration> {
    let started = Instant::now();
    if command.status()?.success() { Ok(started.elapsed()) } else { Err(format!("{command:?} failed").into()) }
}

/// The most resident memory, on Linux. It has a run of its own, since watching takes a core from the two that replay uses.
fn peak_megabytes(command: &mut Command) -> Fallible<u64> {
    let (mut child, mut peak) = (command.spawn()?, 0);
    while child.try_wait()?.is_none() {
        peak = peak.max(memory::megabytes(child.id(), "VmHWM:").unwrap_or(0));
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(peak)
}
