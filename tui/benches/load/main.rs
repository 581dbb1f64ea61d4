//! The console under load, measured from outside: it runs as a process of its own in a pseudo-terminal, and a stand-in
//! for the daemon feeds it over a WebSocket. Memory and processor time come from `/proc`, so this needs Linux.
//!
//! It measures a stream of decisions and then a queue of held calls. The argument `decisions` or `held` picks one.

mod daemon;

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};
use std::{env, fs};

use pty_process::blocking::{Command, Pty};
use remit_client::Client;

use crate::daemon::Result;

const ROWS: u16 = 50;
const COLUMNS: u16 = 200;
const ROUNDS: u32 = 4;
const IDLE_TIME: Duration = Duration::from_secs(30);
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";
/// A row's name ends before this column, and what follows may change by itself.
const NAME_COLUMNS: u16 = 34;

fn main() -> Result<()> {
    if let Some(url) = env::args().find(|argument| argument.starts_with("ws://")) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        return Ok(runtime.block_on(remit_tui::run(Client::new(&url, "key"), Default::default()))?);
    }
    let is_named = |name| env::args().any(|argument| argument == name);
    if !is_named("held") {
        run(false)?;
    }
    if !is_named("decisions") {
        run(true)?;
    }
    Ok(())
}

fn run(holds_calls: bool) -> Result<()> {
    let daemon = daemon::start(holds_calls)?;
    let (pty, terminal) = pty_process::blocking::open()?;
    pty.resize(pty_process::Size::new(ROWS, COLUMNS))?;
    let mut console = Command::new(env::current_exe()?).arg(&daemon.url).env_remove("NO_COLOR").spawn(terminal)?;
    let (sender, frames) = mpsc::channel();
    let measured = thread::scope(|scope| {
        scope.spawn(|| read_frames(&pty, sender));
        let measure = if holds_calls { measure_held_calls } else { measure_decisions };
        let measured = Typist::new(&pty, &frames).and_then(|typist| measure(&daemon, console.id(), typist));
        console.kill().map(|()| measured)
    });
    console.wait()?;
    measured?
}

fn measure_decisions(daemon: &daemon::Handle, process: u32, mut typist: Typist) -> Result<()> {
    println!("{} sessions, {} agents, {COLUMNS}x{ROWS}", daemon::SESSIONS, daemon::SESSIONS * daemon::AGENTS_EACH);

    // Down the trees, back and forth between two views, and down the frozen stream. Each key moves a highlight.
    let keys = ["j".repeat(200), "21".repeat(50), "2".into(), "j".repeat(150), " 1".into(), "k".repeat(150)].concat();
    let mut round = |waits: &mut Vec<Duration>| typist.press(keys.chars().map(String::from), waits);

    let (mut quiet, mut loaded) = (Vec::new(), Vec::new());
    round(&mut quiet)?;
    let (start, busy) = (Instant::now(), processor_time(process)?);
    daemon.set_load(true);
    for _ in 0..ROUNDS {
        round(&mut loaded)?;
        println!("memory after {:>3} s of load: {:.1} MB", start.elapsed().as_secs(), memory_mb(process, "VmRSS")?);
    }
    daemon.set_load(false);
    println!("peak memory: {:.1} MB", memory_mb(process, "VmHWM")?);
    println!("decisions delivered: {:.0} a second", daemon.delivered() as f64 / start.elapsed().as_secs_f64());
    println!("processor under load: {:.1}% of a core", share(processor_time(process)? - busy, start.elapsed()));
    report("quiet", quiet);
    report("under load", loaded);

    // The header's rate takes five seconds to fall to nothing.
    sleep(Duration::from_secs(7));
    let busy = processor_time(process)?;
    sleep(IDLE_TIME);
    println!("processor when idle: {:.3}% of a core", share(processor_time(process)? - busy, IDLE_TIME));
    Ok(())
}

fn measure_held_calls(daemon: &daemon::Handle, process: u32, mut typist: Typist) -> Result<()> {
    println!("{} held calls, {COLUMNS}x{ROWS}", daemon::SESSIONS * daemon::HELD_EACH);
    // Into the largest group and through it, its two dialogs, down the other groups, and a filter on and off.
    let moves = ["3a\x1bd\x1b ", &"j".repeat(60), "h", &"j".repeat(120), "gD\x1b/"].concat();
    let keys = moves.chars().map(String::from).chain(["user-7\r", "\x1b", "1"].map(String::from));
    let (mut quiet, mut loaded) = (Vec::new(), Vec::new());
    typist.press(keys.clone(), &mut quiet)?;
    daemon.set_load(true);
    (0..ROUNDS).try_for_each(|_| typist.press(keys.clone(), &mut loaded))?;
    println!("peak memory: {:.1} MB", memory_mb(process, "VmHWM")?);
    report("quiet", quiet);
    report("while calls come and go", loaded);
    Ok(())
}

/// Presses keys, and times each until a frame shows it.
struct Typist<'a> {
    pty: &'a Pty,
    frames: &'a Receiver<Frame>,
    shown: Vec<(u16, String)>,
}

impl<'a> Typist<'a> {
    fn new(pty: &'a Pty, frames: &'a Receiver<Frame>) -> Result<Self> {
        Ok(Self { pty, frames, shown: frames.recv_timeout(Duration::from_secs(30))?.selection })
    }

    fn press(&mut self, keys: impl Iterator<Item = String>, waits: &mut Vec<Duration>) -> Result<()> {
        for (index, key) in (0..).zip(keys) {
            // Uneven gaps, so that keys fall at every point between two batches of updates.
            sleep(Duration::from_millis(15 + index * 7 % 31));
            let pressed = Instant::now();
            self.pty.write_all(key.as_bytes())?;
            let frame = std::iter::from_fn(|| self.frames.recv_timeout(Duration::from_secs(5)).ok())
                .take_while(|frame| frame.at < pressed + Duration::from_secs(5))
                .find(|frame| frame.selection != self.shown)
                .ok_or_else(|| format!("the key {key:?} changed nothing"))?;
            waits.push(frame.at.checked_duration_since(pressed).ok_or("the selection moved without a key")?);
            self.shown = frame.selection;
        }
        Ok(())
    }
}

struct Frame {
    at: Instant,
    /// The highlighted cells and the start of the hints, which a dialog changes, with their rows.
    selection: Vec<(u16, String)>,
}

fn read_frames(mut pty: &Pty, frames: mpsc::Sender<Frame>) {
    let [rows, columns] = [ROWS, COLUMNS].map(|length| NonZeroU16::new(length).unwrap_or(NonZeroU16::MIN));
    let mut terminal = vt100::Parser::new(rows, columns, 0);
    let (mut chunk, mut unread) = (vec![0; 1 << 16], Vec::new());
    while let Ok(length @ 1..) = pty.read(&mut chunk) {
        let at = Instant::now();
        unread.extend(chunk.iter().take(length));
        while let Some(end) = unread.windows(END_OF_FRAME.len()).position(|bytes| bytes == END_OF_FRAME) {
            terminal.process(unread.drain(..end + END_OF_FRAME.len()).as_slice());
            let places = (0..ROWS).flat_map(|row| (0..NAME_COLUMNS).map(move |column| (row, column)));
            let cells = places.filter_map(|(row, column)| Some((row, terminal.screen().cell(row, column)?)));
            let watched = cells.filter(|(row, cell)| cell.bgcolor() == vt100::Color::Idx(6) || *row == ROWS - 1);
            let _ = frames
                .send(Frame { at, selection: watched.map(|(row, cell)| (row, cell.contents().into())).collect() });
        }
    }
}

fn report(condition: &str, mut waits: Vec<Duration>) {
    waits.sort();
    let [median, p99, most] = [50, 99, 100].map(|percent| {
        waits.get((waits.len() * percent).div_ceil(100) - 1).map_or(f64::NAN, |wait| wait.as_secs_f64() * 1e3)
    });
    println!(
        "key to frame, {condition}: median {median:.1} ms, p99 {p99:.1} ms, most {most:.1} ms ({} keys)",
        waits.len()
    );
}

fn share(busy: Duration, of: Duration) -> f64 {
    busy.div_duration_f64(of) * 100.0
}

fn memory_mb(process: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find(|line| line.starts_with(field)).ok_or("no such field")?;
    Ok(line.split_whitespace().nth(1).ok_or("no figure")?.parse::<f64>()? * 1024.0 / 1e6)
}

fn processor_time(process: u32) -> Result<Duration> {
    let of_thread = |thread: std::io::Result<fs::DirEntry>| -> Result<Duration> {
        let figures = fs::read_to_string(thread?.path().join("schedstat"))?;
        Ok(Duration::from_nanos(figures.split(' ').next().ok_or("no figure")?.parse()?))
    };
    fs::read_dir(format!("/proc/{process}/task"))?.map(of_thread).sum()
}
