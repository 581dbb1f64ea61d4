//! A server that is a child process, spoken to through its standard streams.
//!
//! A launcher such as `npx` or `uvx` is the server's parent, and killing it would leave the server running. So the
//! command gets a process group, and a watchdog ends that group once a pipe from this process closes. The system closes
//! the pipe however this process ends, even by SIGKILL.

use std::io;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::channel::{Event, Events, GRACE, MAX_REPLY_BYTES, Outbox, ServerError, overdue};
use crate::stdio::log;

/// `$1` is the group. The first `kill` fails if nothing is left in it.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" || exit; sleep 1; kill -s KILL -- "-$1""#;

pub fn start(
    mut command: Command,
    max_output_bytes: u64,
    outbox: Outbox,
    events: Events,
) -> Result<JoinHandle<()>, ServerError> {
    let mut process = Process::start(&mut command)
        .map_err(|cause| ServerError::Start(command.as_std().get_program().into(), cause))?;
    let (input, output) = process.child.stdin.take().zip(process.child.stdout.take()).ok_or(ServerError::NoStreams)?;
    Ok(tokio::spawn(async move {
        let mut output = BufReader::new(output);
        let reading = async {
            let cause = read(&mut output, max_output_bytes, &mut process.child, &events).await;
            let _ = events.send(Event::Gone(cause)).await;
        };
        tokio::select! {
            () = write(input, outbox) => {}
            () = reading => {}
            () = overdue(&events) => {}
        }
        // What it writes while it finishes must neither block nor fail.
        let draining = tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        process.end().await;
        draining.abort();
    }))
}

async fn write(mut input: ChildStdin, mut outbox: Outbox) {
    while let Some(message) = outbox.recv().await {
        let _ = input.write_all((message.line + "\n").as_bytes()).await;
    }
}

/// Returns why there is no more.
async fn read(output: &mut BufReader<ChildStdout>, max_bytes: u64, child: &mut Child, events: &Events) -> ServerError {
    let mut output = output.take(max_bytes);
    loop {
        let mut line = Vec::new();
        match (&mut output).take(MAX_REPLY_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            _ if output.limit() == 0 => return ServerError::TooMuchOutput(max_bytes),
            Ok(0) | Err(_) => break,
            Ok(length) if length > MAX_REPLY_BYTES => return ServerError::MessageTooLong,
            Ok(_) if line.trim_ascii().is_empty() => {}
            Ok(_) => _ = events.send(Event::Message(String::from_utf8_lossy(line.trim_ascii()).into())).await,
        }
    }
    match timeout(GRACE, child.wait()).await {
        Ok(Ok(status)) => ServerError::Ended(status),
        _ => ServerError::ClosedOutput,
    }
}

/// A running server, with whatever it has started.
struct Process {
    /// The command itself, which may be only a launcher.
    child: Child,
    watchdog: Option<Child>,
}

impl Process {
    /// Its standard input and output are pipes.
    fn start(command: &mut Command) -> io::Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).kill_on_drop(true).spawn()?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "remit-watchdog"]).args(child.id().map(|group| group.to_string()));
        // In a group of its own, so that a signal to this process's group spares it.
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let watchdog = watchdog.spawn().inspect_err(|cause| {
            log(format!("what the server starts may outlive it, since /bin/sh cannot be run: {cause}"));
        });
        Ok(Self { child, watchdog: watchdog.ok() })
    }

    /// Close its input first: it has a moment to leave by itself.
    async fn end(self) {
        let Self { mut child, watchdog } = self;
        let _ = timeout(GRACE, child.wait()).await;
        if let Some(mut watchdog) = watchdog {
            // Waiting closes its input.
            let _ = watchdog.wait().await;
        }
        let _ = child.kill().await;
    }
}
