//! The webhook's URL, which is a credential: where `serve` takes it from, and how it is kept out of an agent's sight.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use remit_client::StateDir;
use remit_daemon::{WEBHOOK_URL, WebhookConfig, WebhookUrl};
use rustix::io::{FdFlags, fcntl_setfd};

use crate::failure::Failure;
use crate::flags::absolute;

const FLAG: &str = "--webhook";
/// Well over the longest URL, so that a file that was named by mistake is refused and not read whole.
const MAX_FILE_BYTES: u64 = 16 << 10;

// Where held calls are posted.
#[derive(Args)]
pub struct Webhook {
    /// Post each held call to this URL, signed with the state folder's webhook.key
    // Text, since clap would print a bad value.
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// As --webhook, with the URL in a file
    #[arg(long, value_name = "FILE", conflicts_with = "webhook")]
    webhook_file: Option<PathBuf>,
}

impl Webhook {
    /// Given `--webhook`, this process starts again without it, since `ps` shows a command line to every user.
    pub fn read(&self) -> Result<Option<WebhookConfig>, Failure> {
        if let Some(url) = &self.webhook {
            let Err(cause) = restart_with_pipe(&url.parse().map_err(Failure::new)?);
            return Err(Failure::new(format!("cannot take the URL off the command line: {cause}; use --webhook-file")));
        }
        let Some(path) = &self.webhook_file else { return Ok(None) };
        // The name is not quoted if it may be the URL itself.
        let name = if path.to_string_lossy().contains("://") { "--webhook-file".as_ref() } else { path.as_path() };
        let unusable = |cause: &dyn std::fmt::Display| Failure::new(format!("cannot use {}: {cause}", name.display()));
        let mut text = String::new();
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES).read_to_string(&mut text));
        read.map_err(|cause| unusable(&cause))?;
        let url = text.trim_start_matches('\u{feff}').parse().map_err(|cause| unusable(&cause))?;
        Ok(Some(WebhookConfig { url, file: path.is_file().then(|| path.clone()) }))
    }
}

/// The file from which a daemon in the background is to read the URL. One that came from no file is put in the state
/// folder, and any earlier one there is removed.
pub fn lasting_file(webhook: Option<&WebhookConfig>, state: &StateDir) -> Result<Option<String>, Failure> {
    let copy = state.0.join(WEBHOOK_URL);
    let unusable = |cause| Failure::new(format!("cannot use {}: {cause}", copy.display()));
    match webhook {
        Some(WebhookConfig { file: Some(file), .. }) => absolute(file).map(Some),
        Some(WebhookConfig { url, .. }) => {
            write_private(&copy, url).map_err(unusable).and_then(|()| absolute(&copy).map(Some))
        }
        None => match fs::remove_file(&copy) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(unusable(cause)),
            _ => Ok(None),
        },
    }
}

fn write_private(path: &Path, url: &WebhookUrl) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    writeln!(draft, "{}", url.reveal())?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(path).map(drop)?)
}

/// The process keeps its id. The URL is not put in the environment, which `ps` can show too.
fn restart_with_pipe(url: &WebhookUrl) -> io::Result<std::convert::Infallible> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(url.reveal().as_bytes())?;
    drop(writer);
    fcntl_setfd(&reader, FdFlags::empty())?;
    let mut words = std::env::args_os();
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0(words.next().unwrap_or_default()).args(without_url(words));
    Err(command.arg(format!("--webhook-file=/dev/fd/{}", reader.as_raw_fd())).exec())
}

fn without_url(mut words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| word.strip_prefix(FLAG)) {
            Some("") => drop(words.next()),
            Some(rest) if rest.starts_with('=') => {}
            // Nothing follows it, and it would make an operand of the flag that is added.
            _ if word == "--" => {}
            _ => kept.push(word),
        }
    }
    kept
}
