//! Policy files, as the commands that need no daemon load them.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;

use miette::Diagnostic;
use remit_daemon::{Config, PolicyFileError, read_draft, read_policy, read_policy_text};
use remit_shared::engine::ActivePolicy;
use remit_shared::policy::Policy;
use remit_shared::value::Protected;
use remit_tui::Loader;
use serde_json::json;

use crate::failure::Failure;
use crate::flags::State;
use crate::output::{self, Format};

/// Loads a draft just as the daemon would.
pub const LOADER: Loader = Loader {
    read: |path| Ok(read_policy_text(path)?),
    load: |path, text| match read_draft(path, text) {
        Err(PolicyFileError::Invalid(error)) => Err(error.into()),
        other => Ok(other?),
    },
};

/// With `--json`, why a policy does not load is printed as JSON too.
pub fn load(file: &Path, format: Format) -> Result<Policy, Failure> {
    read_policy(file).map_err(|error| {
        if !format.json {
            return error.into();
        }
        let advice = error.help().map(|advice| advice.to_string());
        let _ = output::json(&json!({"ok": false, "error": error.to_string(), "advice": advice}));
        Failure::silent()
    })
}

/// The policy as a daemon would have it that served `file` from that state folder, with its own files protected.
pub fn as_served(policy: Policy, file: &Path, state: &State) -> Result<ActivePolicy, Failure> {
    let protected = protected(&policy, file, state)?;
    Ok(ActivePolicy::new(policy, protected))
}

/// The files that such a daemon would keep agents out of.
pub fn protected(policy: &Policy, file: &Path, state: &State) -> Result<Protected, Failure> {
    let config = Config::new(file.to_owned(), state.locate()?.0, SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    Ok(config.protected(policy))
}
