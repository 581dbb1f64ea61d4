//! A server that is a child process, spoken to through its standard streams.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::{Event, Events, GRACE, MAX_REPLY_BYTES, Outbox, ServerProcess, too_long};

pub fn start(
    program: &OsStr,
    args: &[OsString],
    cwd: &Path,
    outbox: Outbox,
    events: Events,
) -> Result<JoinHandle<()>, String> {
    let mut process = ServerProcess::start(Command::new(program).args(args).current_dir(cwd))
        .map_err(|cause| format!("cannot start {}: {cause}", program.display()))?;
    let streams = process.child.stdin.take().zip(process.child.stdout.take());
    let (input, output) = streams.ok_or("cannot reach the server's streams")?;
    Ok(tokio::spawn(async move {
        let mut output = BufReader::new(output);
        let reading = async {
            let cause = read(&mut output, &mut process.child, &events).await;
            let _ = events.send(Event::Gone(cause)).await;
        };
        // A server that has stopped reading must not keep the proxy from ending.
        let overdue = async {
            events.closed().await;
            sleep(GRACE).await;
        };
        tokio::select! {
            () = write(input, outbox) => {}
            () = reading => {}
            () = overdue => {}
        }
        // What it writes while it winds up must neither block nor fail.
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
async fn read(output: &mut BufReader<ChildStdout>, child: &mut Child, events: &Events) -> String {
    loop {
        let mut line = Vec::new();
        match output.take(MAX_REPLY_BYTES as u64 + 1).read_until(b'\n', &mut line).await {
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
