//! What `remit mcp` adds to the median call, beside a synced write on the same disk.
//!
//! The server is this program again, and answers at once. The paths take turns, so that they meet the same noise.

mod daemon;

use std::error::Error;
use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use self::daemon::Daemon;

const ROUNDS: usize = 3000;
/// Before each call, so that the report of the last one is not timed with another path.
const THINKING: Duration = Duration::from_micros(500);
const REPLY: &str = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Total: 480"}]}}"#;
const POLICY: &str = "\
version: 1
tools:
  read_file: {effect: read, args: {path: {type: path, not_in: ['**/.env']}}}
  write_file: {effect: write, asked_by: any, args: {path: {type: path, not_in: ['**/.env']}}}
roles: {agent: {root: true, tools: ['*']}}
";

type Fallible<T> = Result<T, Box<dyn Error>>;

struct Process(Child, BufReader<ChildStdout>);

fn main() -> Fallible<()> {
    if std::env::args().any(|arg| arg == "--serve") {
        return Ok(io::stdin().lines().try_for_each(|line| line.and_then(|_| writeln!(io::stdout(), "{REPLY}")))?);
    }
    let (daemon, server) = (Daemon::start(daemon::BUILT, POLICY, &[])?, std::env::current_exe()?);
    fs::write(daemon.folder().join("invoice.txt"), "Total: 480")?;
    let remit = |args: &[&str]| daemon::remit(daemon::BUILT, daemon.folder(), args);
    let mut direct = Process::start(Command::new(&server).arg("--serve"))?;
    let mut proxied = Process::start(remit(&["mcp", "--role", "agent", "--"]).arg(&server).arg("--serve"))?;
    let mut sharing = Process::start(remit(&["mcp", "--role=agent", "--join=a", "--"]).arg(&server).arg("--serve"))?;
    // Not beside the policy, where each write would wake the daemon's watcher.
    let mut file = tempfile::tempfile_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [plain, read, joined, write, synced] = medians(|| {
        let reads = [direct.call("read_file")?, proxied.call("read_file")?, sharing.call("read_file")?];
        let (write, started) = (proxied.call("write_file")?, Instant::now());
        file.write_all(&[0; 4096]).and_then(|()| file.sync_data())?;
        Ok([reads[0], reads[1], reads[2], write, started.elapsed()])
    })?;
    println!("medians of {ROUNDS} calls\ndirect                 {plain:.3} ms");
    println!("added to a read        {:.3} ms\n  with --join          {:.3} ms", read - plain, joined - plain);
    println!("added to a write       {:.3} ms\na synced 4 KiB write   {synced:.3} ms", write - plain);
    Ok(())
}

/// In milliseconds, of each thing that a round times.
fn medians<const N: usize>(round: impl FnMut() -> Fallible<[Duration; N]>) -> Fallible<[f64; N]> {
    let rounds: Vec<_> = std::iter::repeat_with(round).take(ROUNDS).collect::<Fallible<_>>()?;
    Ok(std::array::from_fn(|column| {
        let mut times: Vec<_> = rounds.iter().filter_map(|round| round.get(column)).collect();
        times.sort();
        times.get(ROUNDS / 2).map_or(f64::NAN, |time| time.as_secs_f64() * 1e3)
    }))
}

impl Process {
    fn start(command: &mut Command) -> Fallible<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().ok_or("no output")?);
        Ok(Self(child, output))
    }

    fn call(&mut self, tool: &str) -> Fallible<Duration> {
        let params = format!(r#"{{"name":"{tool}","arguments":{{"path":"invoice.txt"}}}}"#);
        let request = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#) + "\n";
        std::thread::sleep(THINKING);
        let (mut reply, started) = (String::new(), Instant::now());
        self.0.stdin.as_mut().ok_or("no input")?.write_all(request.as_bytes())?;
        self.1.read_line(&mut reply)?;
        if reply.trim() == REPLY { Ok(started.elapsed()) } else { Err(format!("the call did not run: {reply}").into()) }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
