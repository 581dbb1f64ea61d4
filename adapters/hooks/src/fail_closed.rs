//! Most hosts run the tool after their hook has crashed or run out of time. So a hook must end with a refusal first.

use std::io::{self, Write};
use std::time::Duration;
use std::{process, thread};

use remit_shared::json::Json;

use crate::config::TIMEOUT_SECONDS;
use crate::host::{Host, Objection, Reply};

const DEADLINE: Duration = Duration::from_secs(TIMEOUT_SECONDS - 10);

/// Ends the process with a refusal shortly before the host would give up on it. It takes a thread, since the process
/// may be stuck on a disk or a pipe.
pub fn set_deadline(host: &'static dyn Host) -> io::Result<()> {
    let refuse = move || {
        thread::sleep(DEADLINE);
        let cause = format!("it had no answer after {} seconds", DEADLINE.as_secs());
        let Reply { code, reason, output } = host.reply(Objection::undecided(cause));
        let _ = output.map(|output| writeln!(io::stdout(), "{output}"));
        let _ = writeln!(io::stderr(), "remit: {reason}");
        process::exit(code.into())
    };
    thread::Builder::new().spawn(refuse).map(drop)
}

/// A hook's entry for a host that knows `onFailure`. Without that, one that is missing, crashes or runs out of time
/// lets the tool run.
pub fn blocking_hook(command: &str, guards: bool) -> Json {
    let mut hook = vec![("type".into(), "command".into()), ("command".into(), command.into())];
    if guards {
        hook.push(("onFailure".into(), "block".into()));
        hook.push(("timeout".into(), Json::Number(TIMEOUT_SECONDS.to_string().into())));
    }
    Json::Object(hook)
}

/// A line that exits with 2 and a reason if `command` fails in any way, even to start. So a refusal must exit with 0.
///
/// A host may give it to the user's own shell, so it has nothing that fish would not understand.
pub fn command_line(command: &str) -> String {
    format!("{command} || /bin/sh -c 'echo The hook of Remit failed. Tell the user to run remit doctor. >&2; exit 2'")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(command: &str) -> (Option<i32>, bool) {
        let output = process::Command::new("sh").args(["-c", &command_line(command)]).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).contains("remit doctor"))
    }

    #[test]
    fn the_line_blocks_unless_its_command_succeeds() {
        assert_eq!(run("true"), (Some(0), false));
        for command in ["false", "/no/such/remit hook gemini", "sh -c 'kill -9 $$'"] {
            assert_eq!(run(command), (Some(2), true), "{command}");
        }
    }
}
