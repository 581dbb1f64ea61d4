//! Finds a model's files in a folder, in the Hugging Face cache or, failing both, on the Hub.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::error::LoadError;

/// How long a download may stand still, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const STALL_SECONDS: u64 = 60;
const FOLDER_ADVICE: &str = "a model's folder holds config.json, tokenizer.json and model.safetensors";
const HUB_ADVICE: &str = "check the name and the network, or name a folder that holds the model";

#[derive(Debug, PartialEq)]
pub struct ModelFiles {
    pub config: ModelFile,
    pub tokenizer: ModelFile,
    pub weights: ModelFile,
}

#[derive(Debug, PartialEq)]
pub struct ModelFile {
    pub path: PathBuf,
    modified: SystemTime,
}

impl ModelFiles {
    pub(super) fn find(name: &str, folder: &Path) -> Result<Self, LoadError> {
        let repository = name.split_once('/').filter(|(owner, model)| is_hub_word(owner) && is_hub_word(model));
        let locate = |file: &'static str| match repository {
            _ if folder.is_dir() => Ok(folder.join(file)),
            Some((owner, model)) => fetch(owner, model, file).map_err(|cause| LoadError {
                cause: format!("there is no folder {}, and the Hub gave no {file}: {cause}", folder.display()),
                advice: HUB_ADVICE,
            }),
            None => Err(LoadError {
                cause: format!("there is no folder {}", folder.display()),
                advice: "name a folder, relative to this file, or a model on the Hub as OWNER/NAME",
            }),
        };
        let find = |file| {
            let path = locate(file)?;
            match path.metadata().and_then(|metadata| metadata.modified()) {
                Ok(modified) => Ok(ModelFile { path, modified }),
                Err(error) => Err(LoadError { cause: format!("{}: {error}", path.display()), advice: FOLDER_ADVICE }),
            }
        };
        Ok(Self {
            config: find("config.json")?,
            tokenizer: find("tokenizer.json")?,
            weights: find("model.safetensors")?,
        })
    }
}

fn is_hub_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// What the thread that downloads tells the one that waits.
enum DownloadUpdate {
    Progress { done: u64, total: u64 },
    Finished(Result<PathBuf, HFError>),
}

/// The client has no timeout, so it runs on a thread that can be left behind.
fn fetch(owner: &str, model: &str, file: &'static str) -> Result<PathBuf, String> {
    let seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    let seconds = seconds.unwrap_or(STALL_SECONDS);
    let (sender, updates) = channel();
    let (owner, model) = (owner.to_owned(), model.to_owned());
    let work =
        move || sender.send(DownloadUpdate::Finished(download(owner, model, file, Reporter(sender.clone())))).is_ok();
    std::thread::Builder::new().name("download".into()).spawn(work).map_err(|error| error.to_string())?;
    let mut bar = None;
    loop {
        match updates.recv_timeout(Duration::from_secs(seconds)) {
            Ok(DownloadUpdate::Progress { done, total }) => {
                bar.get_or_insert_with(|| new_bar(file, total)).set_position(done)
            }
            Ok(DownloadUpdate::Finished(result)) => return result.map_err(|error| explain(&error)),
            Err(RecvTimeoutError::Timeout) => return Err(format!("nothing came for {seconds} seconds")),
            Err(RecvTimeoutError::Disconnected) => return Err("the download stopped".into()),
        }
    }
}

/// The cache comes first, so that a model is fetched once and does not change under a policy.
fn download(owner: String, model: String, file: &str, reporter: Reporter) -> Result<PathBuf, HFError> {
    let repository = HFClientSync::new()?.model(owner, model);
    let is_offline = std::env::var("HF_HUB_OFFLINE")
        .is_ok_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()));
    match repository.download_file().filename(file).local_files_only(true).send() {
        Ok(path) => Ok(path),
        Err(_) if is_offline => Err(HFError::Other("it is not in the cache, and HF_HUB_OFFLINE is set".into())),
        Err(_) => repository.download_file().filename(file).progress(Progress::new(reporter)).send(),
    }
}

/// With the first cause, such as a refused connection or an unknown certificate.
fn explain(error: &HFError) -> String {
    match std::iter::successors(error.source(), |error| Error::source(*error)).last() {
        Some(first) => format!("{error}: {first}"),
        None => error.to_string(),
    }
}

fn new_bar(file: &'static str, total: u64) -> ProgressBar {
    tracing::info!("fetching the model's {file}");
    let style = ProgressStyle::with_template("Fetching {msg} {wide_bar} {bytes}/{total_bytes} {eta}");
    let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_message(file).with_finish(ProgressFinish::AndClear)
}

struct Reporter(Sender<DownloadUpdate>);

impl ProgressHandler for Reporter {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) => (0, *total_bytes),
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. }) => {
                (*bytes_completed, *total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::Progress { files }) if let Some(file) = files.first() => {
                (file.bytes_completed, file.total_bytes)
            }
            _ => return,
        };
        let _ = self.0.send(DownloadUpdate::Progress { done, total });
    }
}
