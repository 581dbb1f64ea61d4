//! What `hook`, `install` and `doctor` share: a host's name, its settings, and the flags of its hook.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use remit_hooks::{Files, HOSTS, HookCommand, Host, LONGEST_HOLD};
use remit_shared::time;

use crate::failure::Failure;
use crate::flags::Access;
use crate::starter;

/// How many words of a hook's command come before its flags: `remit hook HOST`.
const LEADING_WORDS: usize = 3;

#[derive(Parser)]
// A project can set the environment of hooks, and must not choose their daemon.
#[command(mut_args = |arg| arg.env(None))]
pub struct HookFlags {
    /// The role of the session and of its sub-agents
    #[arg(long, default_value = starter::ROLE)]
    pub role: String,
    /// How long a held call waits before the model is told to retry; at most the default
    #[arg(long, value_name = "DURATION", default_value = "9m", value_parser = hold, overrides_with = "hold")]
    pub hold: Duration,
    /// Start the daemon if none is running, with the policy that `install` was given
    #[arg(long, conflicts_with = "url")]
    pub start: bool,
    /// The settings file that holds this hook, if it is in an unusual place; a policy sees it under the usual name
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    #[command(flatten)]
    pub access: Access,
}

impl HookFlags {
    /// The error is one line.
    pub fn of(command: &HookCommand) -> Result<Self, String> {
        // The parser takes the first word for the program's name.
        Self::try_parse_from(command.words().iter().skip(LEADING_WORDS - 1))
            .map_err(|error| error.to_string().trim_start_matches("error: ").lines().take(1).collect())
    }
}

/// Parses a host's name, and lists them all in the help.
pub fn host_parser() -> impl TypedValueParser<Value = &'static dyn Host> {
    let named = |name: String| HOSTS.iter().copied().find(|host| host.name() == name).ok_or("there is no such host");
    PossibleValuesParser::new(HOSTS.iter().map(|host| host.name())).try_map(named)
}

/// The given file, else the host's own, as an absolute path.
pub fn settings_file(host: &dyn Host, given: Option<&Path>) -> Result<PathBuf, Failure> {
    let path = given.map(Path::to_owned).or_else(|| host.default_settings());
    Ok(std::path::absolute(
        path.ok_or_else(|| Failure::new("there is no home folder; name the file with --settings"))?,
    )?)
}

/// `None` also if the settings cannot be read.
pub fn installed_hook(host: &dyn Host, settings: &Path) -> Option<HookCommand> {
    host.installed(&Files::default().read(settings).ok()?).ok()?
}

/// Parses the value of `--hold`.
pub fn hold(text: &str) -> Result<Duration, String> {
    let hold: Duration = text.parse::<time::Duration>().map_err(|cause| cause.to_string())?.into();
    if hold > LONGEST_HOLD {
        let hosts: Vec<&str> = HOSTS.iter().map(|host| host.title()).collect();
        return Err(format!("{} would not wait for more than {}m", hosts.join(" or "), LONGEST_HOLD.as_secs() / 60));
    }
    Ok(hold)
}
