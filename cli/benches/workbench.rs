//! From saving a draft to the frame that shows the difference, with the real console in a pseudo-terminal:
//! `cargo bench --bench workbench`.

mod calls;

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use pty_process::blocking::{Command, Pty};
use remit_shared::policy::Policy;

use self::calls::Fallible;

const CALLS: usize = 10_000;
const SAVES: usize = 50;
const ROWS: u16 = 50;
const COLUMNS: u16 = 200;
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

type Frame = (Instant, String);

fn main() -> Fallible<()> {
    let (policy, folder) = (calls::policy(), tempfile::tempdir()?);
    let (draft, recording) = (folder.path().join("draft.yaml"), folder.path().join("calls.jsonl"));
    calls::record(&policy, CALLS, &recording)?;
    std::fs::write(&draft, &policy)?;
    let (pty, terminal) = pty_process::blocking::open()?;
    pty.resize(pty_process::Size::new(ROWS, COLUMNS))?;
    let command = Command::new(env!("CARGO_BIN_EXE_remit")).arg("console").arg(recording).arg("--policy").arg(&draft);
    let mut console = command.spawn(terminal)?;
    let (sender, frames) = mpsc::channel();
    let measured = thread::scope(|scope| {
        scope.spawn(|| read_frames(&pty, sender));
        let measured = measure(&policy, &draft, &pty, &frames);
        console.kill().map(|()| measured)
    });
    console.wait()?;
    measured?
}

fn measure(policy: &str, draft: &Path, mut pty: &Pty, frames: &Receiver<Frame>) -> Fallible<()> {
    let frame_with = |text: &str| {
        let mut frames = std::iter::from_fn(|| frames.recv_timeout(Duration::from_secs(10)).ok());
        frames.find(|(_, screen)| screen.contains(text)).ok_or_else(|| format!("no frame showed {text:?}"))
    };
    frame_with("No verdict changed")?;
    pty.write_all(b"G")?;
    frame_with(&format!("after call {CALLS}"))?;
    let mut waits = Vec::new();
    for save in 0..SAVES {
        thread::sleep(Duration::from_millis(100));
        let text = policy.replace("max: 200", &format!("max: {}", 190 - save));
        let wanted = format!("under draft {}", Policy::parse(&draft.to_string_lossy(), &text)?.hash.short());
        let saved = Instant::now();
        std::fs::write(draft, text)?;
        let (shown, screen) = frame_with(&wanted)?;
        if !screen.contains(&format!("of {CALLS} calls changed")) {
            return Err("the edit changed nothing".into());
        }
        waits.push(shown - saved);
    }
    waits.sort();
    let [median, most] = [SAVES / 2, SAVES - 1].map(|at| waits.get(at).copied().unwrap_or_default());
    println!("save to frame, {CALLS} calls: median {median:.0?}, slowest {most:.0?} ({SAVES} saves)");
    Ok(())
}

fn read_frames(mut pty: &Pty, frames: Sender<Frame>) {
    let [rows, columns] = [ROWS, COLUMNS].map(|length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN));
    let (mut terminal, mut chunk) = (vt100::Parser::new(rows, columns, 0), vec![0; 1 << 16]);
    let mut unread = Vec::new();
    while let Ok(length @ 1..) = pty.read(&mut chunk) {
        unread.extend(chunk.iter().take(length));
        if unread.ends_with(END_OF_FRAME) {
            let at = Instant::now();
            terminal.process(&std::mem::take(&mut unread));
            let _ = frames.send((at, terminal.screen().contents()));
        }
    }
}
