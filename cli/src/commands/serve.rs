//! `remit serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use remit_client::StateDir;
use remit_daemon::{Config, Daemon, Retention, SyncMode, TlsFiles};
use remit_shared::time::Duration;
use remit_shared::visible::Visible;
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};

use crate::background::{Autostart, Process, Running, StartLock, keep_flags};
use crate::failure::{CliResult, Failure};
use crate::flags::{Record, absolute};
use crate::logging::LogFormat;
use crate::webhook::{self, Webhook};

const SIGXFSZ: SignalKind = SignalKind::from_raw(25);
const USUAL_PORT: u16 = 7341;

#[derive(Args)]
pub struct Serve {
    /// The policy, which is loaded again whenever it is saved; a shared store may have one already
    #[arg(long, value_name = "FILE", required_unless_present = "store")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    record: Record,
    /// The address; port 0 picks a free port, and any but loopback needs TLS [default: 127.0.0.1:7341]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Also listen on this Unix socket, for users who cannot enter the state folder
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Speak TLS, with this PEM certificate and any intermediate ones; it is loaded again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// Which replies wait until their record would survive a power cut
    #[arg(long, value_name = "WHEN", default_value = "effects")]
    sync: When,
    /// Erase a session's arguments and results this long after it ends, such as 30d [default: never]
    #[arg(long, value_name = "DURATION")]
    erase_after: Option<Duration>,
    /// Delete a session this long after it ends; lasting budgets and idempotency keys stay [default: never]
    #[arg(long, value_name = "DURATION")]
    prune_after: Option<Duration>,
    #[command(flatten)]
    webhook: Webhook,
    /// Leave the caller's process group and terminal, and give way to a daemon that is started by hand
    #[arg(long, hide = true)]
    background: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum When {
    /// All of them
    Always,
    /// Those that allow anything but a read, or take authority away
    Effects,
    /// None; the record still survives the daemon being killed
    Never,
}

impl Serve {
    pub async fn run(self) -> CliResult {
        let log = self.log_format;
        log.install();
        self.serve().await.map_err(|failure| log.conclude(failure))
    }

    async fn serve(self) -> CliResult {
        let webhook = self.webhook.read()?;
        if self.background {
            rustix::process::setsid().map_err(std::io::Error::from)?;
        }
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut hang_up = signal(SignalKind::hangup())?;
        // Caught, so that a write past a limit on file size fails as on a full disk, and does not end the daemon.
        let _too_large = signal(SIGXFSZ)?;
        let state = self.record.state.locate()?;
        let lasting_flags = self.lasting_flags();
        // Hooks and the console use the socket. A fixed port could be taken, as by another user's daemon.
        let usual = SocketAddr::from((Ipv4Addr::LOCALHOST, if self.background { 0 } else { USUAL_PORT }));
        let mut config = Config::new(self.policy, state.0.clone(), self.listen.unwrap_or(usual));
        config.store = self.record.store()?;
        config.socket = self.socket;
        config.webhook = webhook;
        config.sync = match self.sync {
            When::Always => SyncMode::Always,
            When::Effects => SyncMode::Effects,
            When::Never => SyncMode::Never,
        };
        config.tls = self.tls_cert.zip(self.tls_key).map(|(cert, key)| TlsFiles { cert, key });
        config.retention = Retention { erase_after: self.erase_after, prune_after: self.prune_after };
        let mut daemon = if self.background { Daemon::start(&config)? } else { start_by_hand(&config, &state)? };
        // A daemon must start on a full disk too.
        if !self.background
            && let Err(cause) = lasting_flags.and_then(|flags| keep_with_webhook(flags, &config, &state))
        {
            tracing::warn!(cause = %cause.cause(), "cannot keep these flags for a daemon that hooks start");
        }
        if let Err(cause) = Process::note(&state, self.background) {
            tracing::warn!(%cause, "cannot note which build the daemon is");
        }
        tracing::info!(url = %daemon.url(), state = %Visible(config.state.display()), "listening");
        if let Err(cause) = sd_notify::notify(&[NotifyState::Ready]) {
            tracing::warn!(%cause, "cannot tell systemd that the daemon is ready");
        }
        loop {
            tokio::select! {
                cause = daemon.failure() => return Err(cause.into()),
                _ = hang_up.recv() => daemon.reload(),
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
            }
        }
        tracing::info!("shutting down");
        Ok(())
    }

    /// The flags that a daemon in the background takes over. The state folder remembers its store by itself.
    fn lasting_flags(&self) -> Result<Vec<String>, Failure> {
        let path = |path: &Option<PathBuf>| path.as_deref().map(absolute).transpose();
        let sync = self.sync.to_possible_value().filter(|_| !matches!(self.sync, When::Effects));
        let flags = [
            ("listen", self.listen.map(|address| address.to_string())),
            ("socket", path(&self.socket)?),
            ("tls-cert", path(&self.tls_cert)?),
            ("tls-key", path(&self.tls_key)?),
            ("sync", sync.map(|when| when.get_name().into())),
            ("erase-after", self.erase_after.map(|time| time.to_string())),
            ("prune-after", self.prune_after.map(|time| time.to_string())),
        ];
        Ok(flags.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect())
    }
}

/// The other flags are kept even if the webhook's URL cannot be.
fn keep_with_webhook(mut flags: Vec<String>, config: &Config, state: &StateDir) -> CliResult {
    let file = webhook::lasting_file(config.webhook.as_ref(), state);
    flags.extend(file.iter().flatten().map(|file| format!("--webhook-file={file}")));
    keep_flags(state, &flags).and(file.map(drop))
}

/// Takes the place of a daemon that hooks started.
fn start_by_hand(config: &Config, state: &StateDir) -> Result<Daemon, Failure> {
    let lock = StartLock::take(state)?;
    if let Some(running) = Running::find(state).filter(|running| running.in_background().is_some()) {
        tracing::info!("stopping the daemon that runs in the background");
        running.stop(state)?;
    }
    let daemon = Daemon::start(config)?;
    // Otherwise, once this daemon stopped, a hook would quietly put another policy in force.
    let is_same = |autostart: Autostart| config.policy.as_ref().is_some_and(|policy| autostart.has_policy(policy));
    if let Some(lock) = lock.filter(|_| !Autostart::read(state).is_some_and(is_same)) {
        lock.remove()?;
        tracing::info!("hooks were to start a daemon with another policy, and now start none until `remit install`");
    }
    Ok(daemon)
}
