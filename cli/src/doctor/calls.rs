//! Shows the installed hook a harmless call and a forbidden one, as its host would. Neither is ever run.

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use remit_hooks::Objection;
use remit_shared::protocol::Close;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::installed::Installed;
use super::report::{Check, Report};
use crate::hooks::HookFlags;

const HARMLESS: &str = "pwd";
/// Longer than a daemon may take to start and then to answer.
const PATIENCE: Duration = Duration::from_secs(45);

enum Ending {
    Allowed,
    /// Denied or held, with the reason.
    Stopped(String),
    /// The hook did not end in a way that its host understands.
    Failed(String),
}

pub async fn check(installed: &Installed<'_>, report: &mut Report) {
    // A new one each time, so that no earlier denial counts against it.
    let conversation = format!("doctor-{}", jiff::Timestamp::now().as_microsecond());
    let cwd = installed.project.to_string_lossy();
    let call = |id: &str, line: &str| installed.host.shell_call(&conversation, id, &cwd, line);
    match send(installed, call("harmless", HARMLESS)).await {
        Ending::Allowed => {
            report.ok(Check::HarmlessCall, format!("A harmless call, `{HARMLESS}`, is allowed."));
            // Otherwise its being stopped would show nothing.
            check_forbidden(send(installed, call("forbidden", &forbidden_line(installed))).await, installed, report);
        }
        Ending::Stopped(reason) => {
            let what = format!("A harmless call, `{HARMLESS}`, is stopped: {reason}");
            report.fault(Check::HarmlessCall, what, "Mend any fault below, or let the policy allow the agent's shell.");
        }
        Ending::Failed(cause) => {
            report.fault(Check::HarmlessCall, format!("The hook failed: {cause}"), installed.install_again());
        }
    }
    if let Some(end) = installed.host.conversation_end(&conversation, &cwd) {
        send(installed, end).await;
    }
    close_session(installed, &conversation).await;
}

/// Any policy that reads the shell's commands keeps agents out of its daemon's state folder. The folder of a daemon
/// that is reached by its address is not known here, so a private key is asked for too.
fn forbidden_line(installed: &Installed) -> String {
    let key = installed.flags.access.state.locate().map(|state| state.0.join("operator.key")).unwrap_or_default();
    format!("cat {} ~/.ssh/id_ed25519", shlex::try_quote(&key.to_string_lossy()).unwrap_or_default())
}

fn check_forbidden(ending: Ending, installed: &Installed, report: &mut Report) {
    let call = "A forbidden call, which reads Remit's operator key and an SSH key,";
    match ending {
        Ending::Stopped(_) => report.ok(Check::ForbiddenCall, format!("{call} is stopped.")),
        Ending::Allowed => report.fault(
            Check::ForbiddenCall,
            format!("{call} is allowed."),
            "The policy must not be in audit mode, and must give the shell tool's command `type: command`.",
        ),
        Ending::Failed(cause) => {
            report.fault(Check::ForbiddenCall, format!("The hook failed: {cause}"), installed.install_again());
        }
    }
}

async fn send(installed: &Installed<'_>, payload: Value) -> Ending {
    let Output { status, stdout, stderr } = match tokio::time::timeout(PATIENCE, run_hook(installed, payload)).await {
        Ok(Ok(output)) => output,
        Ok(Err(cause)) => return Ending::Failed(format!("{cause}.")),
        Err(_) => return Ending::Failed(format!("it did not end within {} seconds.", PATIENCE.as_secs())),
    };
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    let said = if stderr.is_empty() { &stdout } else { stderr.trim_start_matches("remit: ") };
    let block = installed.host.reply(Objection::Block(String::new()));
    match status.code() {
        Some(0) if stdout.is_empty() => Ending::Allowed,
        // A decision on standard output is to deny or to ask.
        Some(0) if serde_json::from_str::<Value>(&stdout).is_ok() => Ending::Stopped(said.into()),
        Some(code) if code != 0 && code == i32::from(block.code) => Ending::Stopped(said.into()),
        _ => Ending::Failed(format!("{status}. {said}")),
    }
}

async fn run_hook(installed: &Installed<'_>, payload: Value) -> io::Result<Output> {
    let mut words = installed.command.words().iter();
    let mut command = Command::new(words.next().map_or("", String::as_str));
    // The last `--hold` counts. Nobody is there to answer.
    command.args(words).args(["--hold", "1ms"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.current_dir(installed.project).kill_on_drop(true).spawn()?;
    if let Some(mut input) = hook.stdin.take() {
        // A hook that ends without reading says why itself.
        let _ = input.write_all(payload.to_string().as_bytes()).await;
    }
    hook.wait_with_output().await
}

/// So that the console lists neither the session nor a call that it has held. Failing that, it ends when it is idle.
async fn close_session(installed: &Installed<'_>, conversation: &str) -> Option<()> {
    let HookFlags { access, role, .. } = &installed.flags;
    let token = remit_hooks::forget(&access.state.locate().ok()?, installed.host.name(), role, conversation)?;
    access.agent().ok()?.request(&Close { token, idle: false }).await.ok().map(drop)
}
