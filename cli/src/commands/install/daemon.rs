//! The daemon that hooks and proxies start in the background.

use std::path::Path;

use remit_client::StateDir;
use remit_hooks::HOSTS;

use crate::background::{Autostart, Running, StartLock};
use crate::failure::CliResult;
use crate::hooks::installed_hook;
use crate::wrapping::CLIENTS;

/// A daemon in the background that has another policy or program is stopped, for the next hook to start afresh.
pub fn set_autostart(state: &StateDir, policy: &Path) -> CliResult {
    let mut lock = StartLock::create(state)?;
    let has_policy = Autostart::read(state).is_some_and(|earlier| earlier.has_policy(policy));
    lock.write(&Autostart::new(policy.into()))?;
    let (program, running) = (std::env::current_exe()?, Running::find(state));
    let differs = |running: &Running| {
        running
            .in_background()
            .is_some_and(|process| !has_policy || process.program != program || process.is_outdated())
    };
    running.filter(differs).map_or(Ok(()), |running| running.stop(state))
}

/// Stops a daemon in the background once no host's usual settings lead to it. Any other hook starts it again.
pub fn stop_if_unused(state: &str) -> CliResult {
    let mut hooks = HOSTS.iter().filter_map(|host| installed_hook(*host, &host.default_settings()?));
    if hooks.any(|hook| hook.value_of("--state") == Some(state)) || has_proxy(state) {
        return Ok(());
    }
    let state = StateDir(state.into());
    let _lock = StartLock::take(&state)?;
    Running::find(&state).filter(|running| running.in_background().is_some()).map_or(Ok(()), |it| it.stop(&state))
}

fn has_proxy(state: &str) -> bool {
    CLIENTS.iter().any(|client| {
        let (text, mut is_found) = ((client.settings)().and_then(|path| std::fs::read_to_string(path).ok()), false);
        let _ = client.edit(&text.unwrap_or_default(), |entry| {
            is_found |= entry.is_wrapped() && entry.arguments().iter().any(|it| it == state)
        });
        is_found
    })
}
