//! A server that is a process, with a message on each line of its standard streams.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Event, Events, GRACE, MAX_REPLY_BYTES, Outbox, too_long};

pub fn start(
    program: &OsStr,
    args: &[OsString],
    cwd: &Path,
    outbox: Outbox,
    events: Events,
) -> Result<JoinHandle<()>, String> {
    let mut command = Command::new(program);
    command.args(args).current_dir(cwd).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|cause| format!("cannot start {}: {cause}", program.display()))?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or("cannot reach the server's streams")?;
    Ok(tokio::spawn(async move {
        tokio::join!(write(input, outbox), async {
            let cause = read(output, &mut child, &events).await;
            let _ = events.send(Event::Gone(cause)).await;
        });
    }))
}

async fn write(mut input: ChildStdin, mut outbox: Outbox) {
    while let Some(message) = outbox.recv().await {
        let _ = input.write_all((message.line + "\n").as_bytes()).await;
    }
}

/// Returns why there is no more.
async fn read(output: ChildStdout, child: &mut Child, events: &Events) -> String {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        match (&mut output).take(MAX_REPLY_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
            Ok(0) | Err(_) => break,
            Ok(length) if length > MAX_REPLY_BYTES => return too_long(),
            Ok(_) if line.trim_ascii().is_empty() => {}
            Ok(_) => _ = events.send(Event::Message(String::from_utf8_lossy(line.trim_ascii()).into())).await,
        }
    }
    match timeout(GRACE, child.wait()).await {
        Ok(Ok(status)) => format!("the server ended ({status})"),
        _ => "the server closed its output".into(),
    }
}
